"""Small simulated studies for the tests of the regression methods."""

import numpy as np
import pandas as pd

import regulonet as rn


def simulate_tables(seed=0, n_samples=60, n_tfs=6, n_targets=60):
    """Return expression in which TF ``g % n_tfs`` regulates gene g, and those edges, unsigned. T0 is a repressor."""
    rng = np.random.default_rng(seed)
    activity = rng.normal(size=(n_samples, n_tfs))
    regulator_index = np.arange(n_targets) % n_tfs
    tfs = [f"T{index}" for index in range(n_tfs)]
    genes = [f"g{index:02}" for index in range(n_targets)]
    values = np.c_[activity, activity[:, regulator_index] * np.where(regulator_index == 0, -1, 1)]
    expression = pd.DataFrame(8 + values + 0.4 * rng.normal(size=values.shape), columns=tfs + genes)
    edges = pd.DataFrame({"source": np.array(tfs)[regulator_index], "target": genes})
    return expression.rename(index="s{:02}".format), edges


def create_container(expression, prior=None, **options):
    mdata = rn.create(expression, **options)
    if prior is not None:
        rn.pp.add_prior(mdata, prior)
    return mdata


def get_edge_pairs(edges):
    return set(zip(edges["source"], edges["target"], strict=True))


def fit_edges(method, mdata, **options):
    """Run the function `method` of `rn.tl` with the key ``"fit"``, and return all edges."""
    getattr(rn.tl, method)(mdata, key_added="fit", **options)
    return rn.get.network(mdata, "fit", edges_per_gene=None)
