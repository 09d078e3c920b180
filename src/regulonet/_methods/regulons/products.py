"""Sums of products of selected pairs of profiles. A full genes × regulators product would be mostly unused."""

import numpy as np

from regulonet._utils.jit import kernel


@kernel(fastmath={"reassoc", "contract"})
def sum_pair_products(
    references: np.ndarray,
    genes: np.ndarray,
    reference_indices: np.ndarray,
    gene_indices: np.ndarray,
    own_weights: np.ndarray,
) -> np.ndarray:
    """Return pairs × (Σxy, Σx², Σy², Σx²y²), where y is a gene and x is a reference minus ``own_weights × y``.

    `references` and `genes` have a row for each profile and a column for each sample.
    """
    sums = np.empty((len(gene_indices), 4))
    for pair in range(len(gene_indices)):
        reference = references[reference_indices[pair]]
        gene = genes[gene_indices[pair]]
        own_weight = own_weights[pair]
        xy = np.float32(0)
        xx = np.float32(0)
        yy = np.float32(0)
        xxyy = np.float32(0)
        for sample in range(len(gene)):
            y = gene[sample]
            x = reference[sample] - own_weight * y
            xy += x * y
            xx += x * x
            yy += y * y
            xxyy += (x * y) * (x * y)
        sums[pair, 0] = xy
        sums[pair, 1] = xx
        sums[pair, 2] = yy
        sums[pair, 3] = xxyy
    return sums
