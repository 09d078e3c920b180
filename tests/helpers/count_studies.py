"""Small simulated studies of counts and of two conditions."""

import numpy as np
import pandas as pd
from anndata import AnnData

import regulonet as rn

CONTRAST = ("condition", "treated", "control")


def make_names(prefix, count):
    return [f"{prefix}{index:03}" for index in range(count)]


def make_sample_table(n_samples, **columns):
    conditions = np.repeat(["control", "treated"], n_samples // 2)
    return pd.DataFrame({"condition": conditions, **columns}, index=make_names("s", n_samples))


def simulate_bulk_counts(n_samples=8, n_genes=300, seed=0):
    """Return negative binomial counts, with the first 20 genes four times higher in the second half of the samples."""
    rng = np.random.default_rng(seed)
    means = np.outer(rng.uniform(0.5, 2, n_samples), rng.lognormal(5, 1, n_genes))
    means[n_samples // 2 :, :20] *= 4
    counts = rng.poisson(rng.gamma(25, means / 25))
    return pd.DataFrame(counts, index=make_names("s", n_samples), columns=make_names("g", n_genes))


def simulate_cell_counts(n_cells=240, n_genes=120, seed=0):
    """Return cells of six donors. The treated donors' cells have twice the depth, and there is no treatment effect."""
    rng = np.random.default_rng(seed)
    donor = np.arange(n_cells) % 6
    means = rng.lognormal(-0.5, 1, n_genes) * rng.lognormal(0, 0.3, (6, n_genes))[donor]
    counts = rng.poisson(means * np.where(donor < 3, 1, 2)[:, None])
    columns = {"donor": [f"d{index}" for index in donor], "condition": np.where(donor < 3, "control", "treated")}
    obs = pd.DataFrame(columns, index=make_names("c", n_cells))
    var = pd.DataFrame(index=make_names("g", n_genes))
    return AnnData(counts.astype(np.float32), obs=obs, var=var)


def simulate_regulated_expression(n_samples=20, shifts=(), signs=1, seed=0):
    """Return log values and an unsigned prior for twelve TFs, g000 to g011, with 30 targets each.

    `shifts` is added to the first TFs' activities in the treated half, and `signs` multiplies the first TF's edges.
    """
    rng = np.random.default_rng(seed)
    activity = rng.normal(size=(n_samples, 12))
    activity[n_samples // 2 :, : len(shifts)] += shifts
    regulator = np.repeat(np.arange(12), 30)
    weights = np.where(regulator == 0, np.resize(signs, 360), 1)
    signal = np.column_stack([2 * activity, activity[:, regulator] * weights, np.zeros((n_samples, 128))])
    values = rng.uniform(5, 10, 500) + 0.5 * (signal + rng.normal(size=signal.shape))
    genes = np.array(make_names("g", 500))
    prior = pd.DataFrame({"source": genes[regulator], "target": genes[12:372], "weight": 1.0})
    return pd.DataFrame(values, index=make_names("s", n_samples), columns=genes), prior


def make_condition_study(values, prior=None, sample_table=None, **options):
    mdata = rn.create(
        values, samples=make_sample_table(len(values)) if sample_table is None else sample_table, **options
    )
    if prior is not None:
        rn.pp.add_prior(mdata, prior)
    return mdata


def load_pasilla(data):
    directory = data / "deseq2_counts"
    return rn.create(directory / "pasilla_gene_counts.tsv.gz", samples=directory / "pasilla_sample_annotation.csv")


def simulate_null_counts(seed=0):
    """Return eight samples of negative binomial counts without any difference between groups."""
    rng = np.random.default_rng(seed)
    means = np.outer(rng.uniform(0.7, 1.4, 8), rng.lognormal(5, 1.5, 500))
    return pd.DataFrame(rng.poisson(rng.gamma(25, means / 25)), index=make_names("s", 8), columns=make_names("g", 500))


def count_discoveries(mdata, **options):
    rn.tl.differential_expression(mdata, contrast=CONTRAST, **options)
    return (rn.get.result(mdata, "differential_expression")["q_value"] < 0.05).sum()
