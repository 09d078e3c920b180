"""Real contrasts with a known driver, against decoupler's ULM and Fisher's exact test.

A contrast's rank is that of its first accepted TF, at most `MAX_RANK`. Ranks are averaged geometrically within each
study, and then across studies.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import stats

import regulonet as rn
from benchmarks.conditions import add_shuffled_prior
from benchmarks.measurement import benchmark, get_child_cpu_time, time_job

MAX_RANK = 700
N_RELABELLINGS = 3
LIST_LENGTH = 500
MIN_CHANGED_GENES = 50


def find_rank(tfs, accepted) -> int:
    matches = np.flatnonzero(pd.Index(tfs).isin(accepted))
    return min(MAX_RANK, matches[0] + 1) if len(matches) else MAX_RANK


def average_ranks(table: pd.DataFrame) -> pd.Series:
    return np.exp(np.log(table.filter(like="rank")).groupby(table["study"]).mean().mean())


def compare(mdata, network=None, **options) -> pd.DataFrame:
    rn.tl.compare_conditions(mdata, network, **options)
    return rn.get.result(mdata, "compare_conditions")


def count_calls(drivers: pd.DataFrame) -> int:
    return int((drivers["q_value"] < 0.05).sum())


def run_ulm(statistic: pd.Series, prior: pd.DataFrame) -> pd.DataFrame:
    """Return each TF's ULM ``score`` and ``q_value``, by decreasing magnitude."""
    import decoupler

    scores, q_values = decoupler.mt.ulm(statistic.dropna().to_frame("t").T, prior[["source", "target", "weight"]])
    table = pd.DataFrame({"score": scores.iloc[0], "q_value": q_values.iloc[0]})
    return table.sort_values("score", key=abs, ascending=False)


def rank_by_fisher(genes: pd.Index, n_background: int, prior: pd.DataFrame) -> pd.Index:
    overlaps = prior["target"].isin(genes).groupby(prior["source"]).agg(["sum", "size"]).query("size >= 5")
    log_p_values = stats.hypergeom.logsf(overlaps["sum"] - 1, n_background, len(genes), overlaps["size"])
    return overlaps.index[np.argsort(log_p_values, kind="stable")]


def relabel_balanced(samples: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    """Swap the labels of half of the blocks or, without blocks, of half of each group."""
    if "block" in samples:
        blocks = rng.permutation(samples["block"].unique())
        is_swapped = samples["block"].isin(blocks[: len(blocks) // 2])
    else:
        order = pd.Series(rng.random(len(samples)), index=samples.index)
        is_swapped = order.groupby(samples["group"]).rank(pct=True) <= 0.5
    first, second = samples["group"].unique()
    return samples["group"].mask(is_swapped, samples["group"].map({first: second, second: first}))


def score_contrast(directory: Path, contrast, rng: np.random.Generator) -> dict:
    samples = pd.read_table(directory / "samples.tsv", index_col=0).query(
        "group in [@contrast.case, @contrast.control]"
    )
    counts = pd.read_table(directory / "counts.tsv.gz", index_col=0)[samples.index]
    design = {
        "contrast": ("group", contrast.case, contrast.control),
        "replicate": "block" if "block" in samples else None,
    }
    mdata = rn.workflows.find_drivers(counts.T, samples=samples, species=contrast.organism, **design)
    accepted = [contrast.tf, *contrast.also_accept.split()]
    drivers = rn.get.result(mdata, "compare_conditions")
    driver = drivers[drivers["tf"].isin(accepted)].reset_index().reindex([0]).iloc[0]
    statistic = rn.get.result(mdata, "differential_expression").set_index("gene")["statistic"].dropna()
    prior = rn.get.prior(mdata)
    prior = prior[prior["target"].isin(statistic.index)]
    ulm = run_ulm(statistic, prior)
    lists = {"up_genes": statistic.nlargest(LIST_LENGTH).index, "down_genes": statistic.nsmallest(LIST_LENGTH).index}
    from_lists = rn.workflows.find_drivers(**lists, species=contrast.organism)
    fisher = rank_by_fisher(lists["up_genes"].append(lists["down_genes"]), len(statistic), prior)
    add_shuffled_prior(mdata, 0)
    record = {
        "study": contrast.study,
        "case": contrast.case,
        "rank": find_rank(drivers["tf"], accepted),
        "ULM's rank": find_rank(ulm.index, accepted),
        "rank from lists": find_rank(rn.get.result(from_lists, "compare_conditions")["tf"], accepted),
        "Fisher's rank": find_rank(fisher, accepted),
        "is called": driver["q_value"] < 0.05,
        "wrong direction": driver["activity_change"] * contrast.sign < 0,
        "calls": count_calls(drivers),
        "ULM's calls": count_calls(ulm),
        "calls from shuffled targets": count_calls(compare(mdata, "shuffled", **design).query("mrna_score == 0")),
    }
    null_calls = []
    for _ in range(N_RELABELLINGS):
        mdata["rna"].obs["group"] = relabel_balanced(samples, rng)
        null_calls.append(count_calls(compare(mdata, **design)))
    return record | {"relabellings with a call": np.mean(np.array(null_calls) > 0)}


@benchmark("accuracy")
def measure_contrasts(data: Path) -> pd.DataFrame:
    """Score each of the 18 contrasts. The last row has the mean ranks, the median calls and the other means."""
    rng = np.random.default_rng(0)
    contrasts = pd.read_table(data / "contrasts/contrasts.tsv").fillna("")
    table = pd.DataFrame([score_contrast(data / "contrasts" / row.study, row, rng) for row in contrasts.itertuples()])
    summary = {**table.mean(numeric_only=True), **table[["calls", "ULM's calls"]].median(), **average_ranks(table)}
    return pd.concat([table.astype(object), pd.DataFrame([{"study": "all", **summary}])])


@benchmark("accuracy")
def measure_morphic_knockouts(data: Path) -> pd.DataFrame:
    """Rank the knocked-out gene from DESeq2's statistics, where at least `MIN_CHANGED_GENES` genes changed."""
    directory = data / "knockouts_morphic"
    experiments = pd.read_table(directory / "experiments.tsv").query("sign < 0 and n_padj05 >= @MIN_CHANGED_GENES")
    wald, changes = (pd.read_table(directory / f"{name}.tsv.gz", index_col=0) for name in ("wald_stat", "log2fc"))
    mdata = rn.workflows.find_drivers(statistics=wald.iloc[:, 0].to_frame("stat"), species="human")
    prior = rn.get.prior(mdata)
    records = []
    for row in experiments.itertuples():
        statistics = pd.DataFrame({"stat": wald[row.experiment], "log2FoldChange": changes[row.experiment]})
        rank = find_rank(compare(mdata, statistics=statistics)["tf"], [row.tf])
        records.append((row.tf, rank, find_rank(run_ulm(statistics["stat"], prior).index, [row.tf])))
    return average_ranks(pd.DataFrame(records, columns=["study", "rank", "ULM's rank"])).to_frame().T


@benchmark("accuracy")
def measure_ecoli_deletions(data: Path) -> pd.DataFrame:
    """Rank the deleted regulator, with RegulonDB as the prior, where both conditions have replicates."""
    samples = pd.read_table(data / "ecoli/samples.tsv", index_col=0)[["group"]]
    mdata = rn.create(data / "ecoli/expression_log2tpm.tsv.gz", samples=samples)
    rn.pp.add_prior(mdata, pd.read_table(data / "ecoli/gold.tsv.gz")[["source", "target", "weight"]])
    prior = rn.get.prior(mdata)
    records = []
    for row in pd.read_table(data / "ecoli/knockouts.tsv").query("n_case > 1 and n_control > 1").itertuples():
        contrast = ("group", row.case, row.control)
        rn.tl.differential_expression(mdata, contrast=contrast)
        statistic = rn.get.result(mdata, "differential_expression").set_index("gene")["statistic"]
        rank = find_rank(compare(mdata, contrast=contrast)["tf"], [row.tf])
        records.append((row.tf, rank, find_rank(run_ulm(statistic, prior).index, [row.tf])))
    return average_ranks(pd.DataFrame(records, columns=["study", "rank", "ULM's rank"])).to_frame().T


@benchmark("speed")
def measure_airway_speed(data: Path) -> list[dict]:
    """Time the whole command, and a script that does the same job with pydeseq2 and decoupler."""
    resources = data / "resources"

    def time_command(*command, repeats):
        def run_command():
            subprocess.run([sys.executable, *command], check=True, capture_output=True)

        return time_job(run_command, repeats, get_child_cpu_time)

    options = ["--species", "human", "--contrast", "dex", "treated", "control", "--replicate", "celltype"]
    files = ["--expression", resources / "airway_rawcounts.csv", "--samples", resources / "airway_metadata.csv"]
    with TemporaryDirectory() as out:
        seconds = time_command("-m", "regulonet", "find-drivers", *files, *options, "--out", out, repeats=3)
    peer_seconds = time_command("-m", "benchmarks.peers.pydeseq2_decoupler", resources, repeats=1)
    return [
        {"job": "airway", "peer": "pydeseq2, decoupler", "peer_seconds": peer_seconds, "regulonet_seconds": seconds}
    ]
