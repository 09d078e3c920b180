"""Benchmarks of compare_conditions: simulated drivers, and the Th17 knock-outs."""

from pathlib import Path

import numpy as np
import pandas as pd
from mudata import MuData

import regulonet as rn
from benchmarks.measurement import benchmark

SEEDS = range(10)
CONTRAST = ("condition", "treated", "control")
COLUMNS = ["task", "measure", "value"]
SIMULATIONS = {
    "simulated, 30 replicates": {"n_samples": 120},
    "simulated, 6 replicates": {"n_samples": 24},
    "simulated, 30 replicates, no prior": {"n_samples": 120, "with_prior": False},
    "simulated, cells of 8 donors": {"cells": 2000},
    "simulated, cells of 8 donors, no prior": {"cells": 2000, "with_prior": False},
}
# For each knock-out, regular expressions for the names of its samples and of its controls.
KNOCKOUTS = {
    "Batf (CD4 cells)": ("CD4_T_cell_Batf_ko", "CD4_T_cell_Batf_wt"),
    "Irf4 (CD4 cells)": ("CD4_T_cell_IRF4ko", "CD4_T_cell_IRF4wt"),
    "Batf": ("Th17_B-ATF_ko", "Th17_B-ATF_wt"),
    "Maf": ("Th17_c-Maf_ko", "Th17_c-Maf_wt"),
    "Fosl2": ("Th17_Fosl2_flfl", "Th17_Fosl2_pp"),
    "Hif1a": ("Th17_Hif1a_flfl", "Th17_Hif1a_pp"),
    "Irf4": ("Th17_IRF4_ko", "Th17_IRF4_wt"),
    "Rorc": ("Th17_RORg_ko.*48h", "Th17_RORg_wt.*48h"),
    "Stat3": ("Th17_STAT3_ko", "Th17_STAT3_wt"),
}


def run_comparison(mdata: MuData, network: str | None = None, **options: str) -> pd.DataFrame:
    rn.tl.compare_conditions(mdata, network, contrast=CONTRAST, **options)
    return rn.get.result(mdata, "compare_conditions")


def find_significant_tfs(mdata: MuData, network: str | None = None, **options: str) -> set[str]:
    return set(run_comparison(mdata, network, **options).query("q_value < 0.05")["tf"])


def add_shuffled_prior(mdata: MuData, seed: int) -> None:
    edges = rn.get.prior(mdata)
    genes = mdata["rna"].var_names
    permutation = dict(zip(genes, np.random.default_rng(seed).permutation(genes), strict=True))
    rn.pp.add_prior(mdata, edges.assign(target=edges["target"].map(permutation)), key_added="shuffled")


def permute_labels(mdata: MuData, seed: int) -> None:
    samples = mdata["rna"].obs
    is_compared = samples["condition"].isin(CONTRAST[1:])
    samples.loc[is_compared, "condition"] = np.random.default_rng(seed).permutation(samples["condition"][is_compared])


def assign_conditions(mdata: MuData, test_pattern: str, reference_pattern: str) -> None:
    names = mdata["rna"].obs_names
    masks = [names.str.match(test_pattern), names.str.match(reference_pattern)]
    mdata["rna"].obs["condition"] = np.select(masks, CONTRAST[1:], "")


def score_simulation(seed: int, *, with_prior: bool = True, **size: int) -> dict[str, float]:
    mdata = rn.datasets.simulate(rng=seed, **size)
    true_drivers = set(rn.get.result(mdata, "true_tfs").query("driver_effect != 0")["tf"])
    options = {"replicate": "donor"} if "cells" in size else {}
    if not with_prior:
        del mdata.uns["priors"]
    significant = find_significant_tfs(mdata, **options)
    scores = {
        "recall": len(significant & true_drivers) / len(true_drivers),
        "false calls": len(significant - true_drivers),
    }
    if with_prior:
        add_shuffled_prior(mdata, seed)
        scores["calls with a shuffled prior"] = len(find_significant_tfs(mdata, "shuffled", **options))
    if "cells" in size:
        # Compare half of the untreated donors with the other half.
        levels = {"donor1": "treated", "donor3": "treated", "donor5": "control", "donor7": "control"}
        mdata["rna"].obs["condition"] = mdata["rna"].obs["donor"].astype(str).map(levels)
        scores["calls with donor effects alone"] = len(find_significant_tfs(mdata, **options))
    else:
        permute_labels(mdata, seed)
        scores["calls with permuted labels"] = len(find_significant_tfs(mdata))
    return scores


@benchmark("accuracy")
def measure_simulated_drivers(data: Path) -> pd.DataFrame:
    """Measure the recall of simulated drivers and the calls on null data, as means over `SEEDS`."""
    records = []
    for task, options in SIMULATIONS.items():
        means = pd.DataFrame([score_simulation(seed, **options) for seed in SEEDS]).mean()
        records += [(task, measure, value) for measure, value in means.items()]
    return pd.DataFrame(records, columns=COLUMNS)


@benchmark("accuracy")
def measure_th17_knockouts(data: Path) -> pd.DataFrame:
    """Measure the rank of each knocked-out TF in the Th17 data, and the calls on null data."""
    mdata = rn.create(data / "th17/expression_vsd_254.tsv.gz")
    rn.pp.add_prior(mdata, data / "th17/prior_atac_th17.tsv.gz")
    records = []
    shuffled_counts = []
    for seed, (name, patterns) in enumerate(KNOCKOUTS.items()):
        assign_conditions(mdata, *patterns)
        table = run_comparison(mdata).reset_index().set_index("tf")
        tf = name.split()[0]
        row = table.loc[tf]
        task = f"Th17, {name} knock-out"
        records += [
            (task, f"rank of {len(table)}", row["index"] + 1),
            (task, "TFs called", (table["q_value"] < 0.05).sum()),
        ]
        add_shuffled_prior(mdata, seed)
        shuffled_counts.append(len(find_significant_tfs(mdata, "shuffled")))
    permuted_counts = []
    for seed in SEEDS:
        assign_conditions(mdata, "Th17_.*48h", "Th0_.*48h")
        permute_labels(mdata, seed)
        permuted_counts.append(len(find_significant_tfs(mdata)))
    records.append(("Th17, all knock-outs", "calls with a shuffled prior", np.mean(shuffled_counts)))
    records.append(("Th17 against Th0", "calls with permuted labels", np.mean(permuted_counts)))
    return pd.DataFrame(records, columns=COLUMNS)
