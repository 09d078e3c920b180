"""LLM3D and MGSI, on the yeast metabolic cycle and on a simulated mammalian study."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from mudata import MuData

import regulonet as rn
from benchmarks.measurement import benchmark, time_job
from regulonet._methods.llm3d import loglinear
from regulonet._methods.llm3d.inputs import load_site_study
from regulonet._methods.motifs.storage import load_hits

# The size of the simulated study.
N_GENES = 20_000
N_SITES = 1000
N_CLUSTERS = 3

N_PERMUTATIONS = 10
# The method, its options, and the ASP that Geeven et al. report for their clusters, sites and gold standard.
METHODS = {
    "LLM3D": (rn.tl.llm3d, {}, 0.34),
    "LLM3D, the paper's gate and ranking": (rn.tl.llm3d, {"gate": "paper", "rank_by": "variance"}, 0.34),
    "MGSI": (rn.tl.mgsi, {}, 0.24),
}

N_LOGLIN_TABLES = 2000
LOGLIN_SCRIPT = """
margins <- list(list(1, 2, 3), list(1:2, 3), list(c(1, 3), 2), list(2:3, 1), list(1:2, c(1, 3)), list(1:2, 2:3),
                list(c(1, 3), 2:3), list(1:2, c(1, 3), 2:3), list(1:3))
as_table <- function(counts) aperm(array(as.numeric(counts), c(length(counts) / 4, 2, 2)))
tables <- lapply(strsplit(readLines("stdin"), " "), as_table)
fit_all <- function() for (table in tables) for (m in margins) loglin(table, m, eps = 1e-8, iter = 1000, print = FALSE)
cat(median(replicate(3, sum(system.time(suppressWarnings(fit_all()))[1:2]))))
"""


def run_metabolic_cycle(data: Path) -> MuData:
    """Run the workflow with its defaults. The sites are stored as "promoters"."""
    yeast = data / "yeast"
    return rn.workflows.llm3d(
        yeast / "ymc_clusters_DERIVED.tsv",
        yeast / "go_annotations_direct.tsv.gz",
        ontology=data / "reference/go_from_GOdb.obo.gz",
        genome=yeast / "genome_R64.fa.gz",
        annotation=yeast / "genes.gtf.gz",
        motifs=yeast / "motifs_cisbp.meme",
        n_jobs=1,
    )


def simulate_mammalian_study(n_terms: int) -> MuData:
    """Simulate clusters, gene sets and sites. The sites are stored as "prior"."""
    rng = np.random.default_rng(0)
    genes = np.array([f"gene{index}" for index in range(N_GENES)], dtype=object)
    cluster = rng.integers(N_CLUSTERS + 3, size=N_GENES)

    def sample_genes(size, cluster_weight):
        weights = np.where(cluster == rng.integers(N_CLUSTERS), cluster_weight, 1.0)
        return genes[rng.choice(N_GENES, size, replace=False, p=weights / weights.sum())]

    mdata = rn.create(pd.DataFrame(np.full((2, N_GENES), 0.5), ["a", "b"], genes))
    mdata["rna"].var["cluster"] = np.where(cluster < N_CLUSTERS, cluster, np.nan)
    # Half of the terms and a quarter of the sites favour a cluster, so that as in real data many pairs are accepted.
    rn.pp.add_gene_sets(mdata, {f"term{index}": sample_genes(100, 1 if index % 2 else 3) for index in range(n_terms)})
    targets = np.concatenate([sample_genes(2000, 1 if index % 4 else 1.5) for index in range(N_SITES)])
    sources = np.array([f"tf{index}" for index in range(N_SITES)], dtype=object).repeat(2000)
    rn.pp.add_prior(mdata, pd.DataFrame({"source": sources, "target": targets}))
    return mdata


def permute_sites(mdata: MuData, seed: int) -> pd.DataFrame:
    hits = load_hits(mdata, "promoters")
    genes = np.random.default_rng(seed).permutation(hits.regions["name"].to_numpy())
    return pd.DataFrame({"source": hits.motifs[hits.table["motif"]], "target": genes[hits.table["region"]]})


def score_network(mdata: MuData, key: str, gold: pd.DataFrame) -> dict:
    """Return the mean scores of network `key`, over the TFs of `gold` that have a motif and a clustered target."""
    rn.tl.evaluate(mdata, gold, key)
    info = mdata.uns["networks"][key]["info"]
    testable = gold[gold["tf"].isin(info["regulators"]) & gold["target"].isin(info["targets"])]
    scores = rn.get.result(mdata, "evaluate_tfs").set_index("tf").loc[testable["tf"].unique()]
    return {
        "tfs": len(scores),
        "tfs_predicted": scores["ppv"].notna().sum(),
        **scores[["sensitivity", "ppv", "asp", "cc"]].mean(),
        "chance_ppv": len(testable) / len(scores) / len(info["targets"]),
    }


@benchmark("accuracy")
def measure_accuracy(data: Path) -> pd.DataFrame:
    """Score both methods against MacIsaac's targets, and count their findings with the sites permuted among genes."""
    mdata = run_metabolic_cycle(data)
    gold = pd.read_csv(data / "yeast/gold_MacIsaac2006.tsv", sep="\t")
    null_mdata = mdata.copy()
    for seed in range(N_PERMUTATIONS):
        rn.pp.add_prior(null_mdata, permute_sites(mdata, seed), key_added=f"permutation{seed}")
    rows = []
    for name, (method, options, paper_asp) in METHODS.items():
        method(mdata, sites="promoters", key_added="scored", **options)
        findings = rn.get.result(mdata, "scored").drop(columns=["source", "source_symbol"]).drop_duplicates()
        scores = score_network(mdata, "scored", gold)
        row = {"method": name, "findings": len(findings), **scores, "paper_asp": paper_asp}
        if method is rn.tl.llm3d:
            row["rap1_rank"] = rn.get.result(mdata, "scored_sites").query("source_symbol == 'RAP1'")["rank"].min()
        null_counts = []
        for seed in range(N_PERMUTATIONS):
            method(null_mdata, sites=f"permutation{seed}", key_added="null", **options)
            null_counts.append(len(rn.get.result(null_mdata, "null")))
        rows.append(row | {"shuffled_median": np.median(null_counts), "shuffled_max": max(null_counts)})
    return pd.DataFrame(rows)


def time_loglin(tables: np.ndarray) -> float:
    """Return the seconds that R's loglin needs for all `tables`, extrapolated from a sample."""
    sample = tables[np.random.default_rng(0).choice(len(tables), N_LOGLIN_TABLES, replace=False)]
    text = "".join(" ".join(map(str, table.ravel())) + "\n" for table in sample)
    process = subprocess.run(["Rscript", "-e", LOGLIN_SCRIPT], input=text, capture_output=True, text=True, check=True)
    return float(process.stdout) * len(tables) / N_LOGLIN_TABLES


def time_study(name: str, mdata: MuData, sites: str) -> list[dict]:
    study = load_site_study(
        mdata,
        sites=sites,
        clusters="cluster",
        gene_sets="gene_sets",
        universe=None,
        unclustered=True,
        min_size=10,
        max_size=None,
    )
    tables = study.classification.count_tables(slice(None))
    peer = {"peer": "R loglin", "peer_seconds": time_loglin(tables)}
    note = f"loglin fits nine models to {N_LOGLIN_TABLES:,} precomputed tables of the {len(tables):,}, and is scaled."
    return [
        {
            "job": f"LLM3D, {name}: the nine models of every pair",
            **peer,
            "regulonet_seconds": time_job(lambda: loglinear.compute_deviances(tables), repeats=5),
            "note": f"{note} Both start from the same tables.",
        },
        {
            "job": f"LLM3D, {name}: the whole step",
            **peer,
            "regulonet_seconds": time_job(lambda: rn.tl.llm3d(mdata, sites=sites, n_jobs=1), repeats=5),
            "note": f"{note} regulonet also matches names, counts genes, finds the targets and stores the results.",
        },
    ]


@benchmark("speed")
def measure_speed(data: Path) -> list[dict]:
    """Time LLM3D against a call of R's loglin for each pair and model."""
    return [
        *time_study("yeast", run_metabolic_cycle(data), "promoters"),
        *time_study("simulated", simulate_mammalian_study(2000), "prior"),
    ]


@benchmark("memory")
def measure_memory(data: Path) -> str:
    """Run both methods on ten times the pairs of a mammalian study."""
    n_terms = 5000
    mdata = simulate_mammalian_study(n_terms)
    rn.tl.llm3d(mdata, sites="prior", n_jobs=1)
    rn.tl.mgsi(mdata, sites="prior", n_jobs=1)
    n_accepted = len(mdata.uns["results"]["llm3d"])
    size = f"{N_SITES:,} sites × {n_terms:,} terms, {N_GENES:,} simulated genes"
    return f"LLM3D and MGSI: {size}, {n_accepted:,} accepted"
