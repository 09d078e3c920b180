"""Simulated cells of three types, each marked by one TF and its targets, with a prior that is partly wrong."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from tests.helpers.cell_studies import prepare_study

GENES = [f"G{index}" for index in range(400)]
TF_BY_TYPE = {"A": "TFA", "B/C": "TFB", "$D$": "TFD"}
TARGETS = {"TFA": GENES[:20], "TFB": GENES[20:30], "TFD": GENES[30:35]}
# A target of TFA that it represses.
REPRESSED = GENES[35]
# TFN has no effect.
TFS = [*TARGETS, "TFN"]


def build_prior():
    """Each TF has its true targets, and 15 genes that it does not regulate."""
    edges = [(tf, gene, 1.0) for tf, genes in TARGETS.items() for gene in genes]
    edges += [(tf, gene, 1.0) for index, tf in enumerate(TFS) for gene in GENES[50 + 15 * index : 65 + 15 * index]]
    return pd.DataFrame([*edges, ("TFA", REPRESSED, -1.0)], columns=["source", "target", "weight"])


def simulate_typed_cells(n_cells=600, *, fold_change=6, seed=0):
    """Half of the cells have a quarter of the depth, whatever their type and donor."""
    rng = np.random.default_rng(seed)
    obs = pd.DataFrame(
        {
            "cell_type": rng.choice(list(TF_BY_TYPE), n_cells),
            "donor": rng.choice([f"d{index}" for index in range(6)], n_cells),
            "depth": rng.choice(["deep", "shallow"], n_cells),
        },
        index=[f"cell{index}" for index in range(n_cells)],
    )
    rates = pd.DataFrame(0.25, index=obs.index, columns=[*TFS, *GENES])
    rates[[*TFS, *GENES[:35]]] = 0.5
    rates[REPRESSED] = 4.0
    for cell_type, tf in TF_BY_TYPE.items():
        rates.loc[obs["cell_type"] == cell_type, [tf, *TARGETS[tf]]] *= fold_change
    rates.loc[obs["cell_type"] == "A", REPRESSED] /= fold_change
    # Equal totals keep one type's markers from making all other genes anticorrelated with them.
    rates[GENES[-1]] = 200 - rates.sum(axis=1)
    counts = rng.poisson(rates.to_numpy() * np.where(obs["depth"] == "deep", 1, 0.25)[:, None])
    return AnnData(sparse.csr_matrix(counts, dtype=np.float32), obs=obs, var=pd.DataFrame(index=rates.columns))


def prepare_typed_cells(*arguments, **options):
    return prepare_study(simulate_typed_cells(*arguments, **options), build_prior())
