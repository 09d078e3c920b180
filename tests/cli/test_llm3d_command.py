import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet.cli import main

CONSENSUS = "ACGGTCATTGCA"
N_GENES = 300
SPACING = 1200


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Write a compact genome whose first 30 genes have a term, a cluster and an upstream site in common."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    bases = rng.choice(list("ACGT"), (N_GENES + 1) * SPACING)
    starts = np.arange(1, N_GENES + 1) * SPACING
    for start in starts[:30]:
        bases[start - 100 : start - 100 + len(CONSENSUS)] = list(CONSENSUS)
    genes = [f"g{index}" for index in range(N_GENES)]
    counts = "".join(f"{base} [ {' '.join('20' if b == base else '0' for b in CONSENSUS)} ]\n" for base in "ACGT")
    files = {
        "genome.fa": f">chrI\n{''.join(bases)}\n",
        "genes.gtf": "".join(
            f'chrI\tx\tgene\t{start + 1}\t{start + 800}\t.\t+\t.\tgene_id "{gene}";\n'
            for gene, start in zip(genes, starts, strict=True)
        ),
        "motifs.jaspar": f">M1 FOS::JUN\n{counts}",
        "clusters.tsv": "".join(
            f"{gene}\t{'up' if index < 80 else 'down'}\n" for index, gene in enumerate(genes[:160])
        ),
        "sets.gmt": "\t".join(["planted", "", *genes[:30], *genes[100:200:4]]) + "\n",
        "conserved.bed": "".join(
            f"I\t{start - offset}\t{start - offset + 60}\n"
            for index, start in enumerate(starts)
            for offset in ((120, 400) if index < 20 else (400,))
        ),
        "sites.tsv": "".join(f"FOS\t{gene}\n" for gene in genes[:30]),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return "llm3d --clusters clusters.tsv --gene-sets sets.gmt --annotation genes.gtf --out out --no-report "


@pytest.mark.parametrize(
    ("options", "sources", "n_targets"),
    [
        ("--genome genome.fa --motifs motifs.jaspar --contrast up down", ["FOS", "JUN"], 30),
        ("--genome genome.fa --motifs motifs.jaspar --conserved conserved.bed", ["FOS", "JUN"], 20),
        ("--sites sites.tsv", ["FOS"], 30),
    ],
)
def test_planted_sites_become_edges(command, options, sources, n_targets):
    assert main((command + options).split()) == 0
    edges = pd.read_csv("out/network.tsv", sep="\t").query("cluster == 'up'")
    assert edges.groupby("source")["target"].agg(set).to_dict() == {
        source: {f"g{index}" for index in range(n_targets)} for source in sources
    }
    associations = pd.read_csv("out/associations.tsv", sep="\t")
    assert associations[["source", "term"]].to_numpy().tolist() == [[source, "planted"] for source in sources]
    assert (associations["q_value"] < 1e-6).all()


def test_default_universe_excludes_pseudogenes(command):
    """Half of the coding genes have the site, regardless of term or cluster, and no pseudogene has it."""
    genes = pd.DataFrame(
        {"gene_id": [f"g{index}" for index in range(1000)], "chrom": "I", "start": np.arange(1000) * 2000}
    )
    genes = genes.assign(end=genes["start"] + 500, strand="+", gene_type="protein_coding")
    genes.loc[N_GENES:, "gene_type"] = "processed_pseudogene"
    sites = pd.DataFrame({"source": "FOS", "target": genes["gene_id"][1:N_GENES:2]})
    gene_sets = {"term": genes["gene_id"][20:120]}

    def count_accepted_pairs(**options):
        return len(
            rn.get.result(
                rn.workflows.llm3d("clusters.tsv", gene_sets, annotation=genes, sites=sites, **options), "network"
            )
        )

    assert count_accepted_pairs() == 0
    assert count_accepted_pairs(universe=genes["gene_id"]) == 1


def test_negative_upstream_is_rejected(command, capsys):
    assert main((command + "--genome genome.fa --motifs motifs.jaspar --upstream -200 --downstream 500").split()) == 1
    assert "without a sign" in capsys.readouterr().err


def test_genome_without_motifs_is_rejected(command, capsys):
    assert main((command + "--genome genome.fa").split()) == 1
    assert "--motifs" in capsys.readouterr().err


def test_rap1_ranks_high_in_yeast_metabolic_cycle(data):
    yeast = data / "yeast"
    mdata = rn.workflows.llm3d(
        yeast / "ymc_clusters_DERIVED.tsv",
        yeast / "go_annotations_direct.tsv.gz",
        ontology=data / "reference/go_from_GOdb.obo.gz",
        genome=yeast / "genome_R64.fa.gz",
        annotation=yeast / "genes.gtf.gz",
        motifs=yeast / "motifs_cisbp.meme",
    )
    assert "RAP1" in set(rn.get.result(mdata, "network_sites").query("rank <= 10")["source_symbol"])
    rn.tl.mgsi(mdata, sites="promoters")
    scores = {}
    for key in ("network", "mgsi"):
        rn.tl.evaluate(mdata, yeast / "gold_MacIsaac2006.tsv", key)
        scores[key] = rn.get.result(mdata, "evaluate_tfs")[["sensitivity", "ppv"]].mean()
    assert scores["network"]["sensitivity"] > 3 * scores["mgsi"]["sensitivity"]
    # A random gene is a target of a given TF with a probability of 0.008.
    assert scores["network"]["ppv"] > 0.03
