"""A simulated multiome: cells of four types, in which each gene has a promoter peak and a distant enhancer."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

import regulonet as rn

N_GENES = 120
GENE_SPACING = 100_000
# Closer to the next gene than to the enhancer's own.
ENHANCER_OFFSET = 60_000
TSS = GENE_SPACING * np.arange(1, N_GENES + 1)
GENES = pd.DataFrame({"chrom": "chr1", "start": TSS, "end": TSS + 5000, "strand": "+"})
GENES["name"] = [f"G{index}" for index in range(N_GENES)]
PROMOTERS = [f"chr1:{start - 200}-{start + 200}" for start in TSS]
ENHANCERS = [f"chr1:{start}-{start + 400}" for start in TSS + ENHANCER_OFFSET]


def simulate_modalities(n_cells=800, effect=4.0, seed=0):
    """Return RNA and ATAC counts. Gene i and its enhancer are `effect` times as high in the cell type i mod 4."""
    rng = np.random.default_rng(seed)
    obs = pd.DataFrame(
        {"cell_type": rng.choice(list("ABCD"), n_cells), "donor": rng.choice(["d1", "d2"], n_cells)},
        index=[f"cell{index}" for index in range(n_cells)],
    )
    is_marker = obs[["cell_type"]].to_numpy(dtype=object) == np.array(list("ABCD"))[np.arange(N_GENES) % 4]
    rates = np.where(is_marker, effect, 1)
    depths = rng.lognormal(0, 0.5, (n_cells, 1))
    rna_counts = rng.poisson(0.3 * depths * rates)
    atac_counts = rng.poisson(0.1 * depths * np.hstack([np.full(rates.shape, 3), rates]))
    return [
        AnnData(sparse.csr_matrix(counts, dtype=np.float32), obs=obs.copy(), var=pd.DataFrame(index=list(names)))
        for counts, names in ((rna_counts, GENES["name"]), (atac_counts, PROMOTERS + ENHANCERS))
    ]


def make_multiome(rna=None, atac=None, **options):
    if rna is None:
        rna, atac = simulate_modalities()
    return rn.create(rna, peaks=atac, annotation=GENES, **options)
