"""Simulated cells with sparse counts, and the standard analysis of them."""

from functools import cache

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulonet as rn

# The simulation has too few genes for the test of the prior against shuffled priors.
IGNORE_WEAK_PRIOR_WARNING = pytest.mark.filterwarnings("ignore:.*Against priors with shuffled genes")


@cache
def _simulate_study(n_cells):
    mdata = rn.datasets.simulate(n_genes=150, n_tfs=8, cells=n_cells)
    return mdata["rna"], rn.get.prior(mdata)


def simulate_cells_and_prior(n_cells=400, n_silent=600):
    """Return counts and a prior. `n_silent` all-zero genes are appended, so that every block is sparse."""
    rna, prior = _simulate_study(n_cells)
    counts = sparse.hstack([rna.X, sparse.csr_matrix((n_cells, n_silent))], format="csr", dtype=np.float32)
    var = pd.DataFrame(index=[*rna.var_names, *(f"Silent{n}" for n in range(n_silent))])
    return ad.AnnData(counts, obs=rna.obs[["cell_type", "donor", "condition"]].copy(), var=var), prior.copy()


def prepare_study(source, prior, **options):
    mdata = rn.create(source, **options)
    rn.pp.normalize(mdata)
    rn.pp.add_prior(mdata, prior)
    return mdata


def infer_network(source, prior, **options):
    mdata = prepare_study(source, prior, **options)
    rn.tl.infer(mdata)
    return rn.get.network(mdata, edges_per_gene=None)
