"""Detection of samples that differ by counting noise alone, as the sequencing runs of one library do."""

import numpy as np
from scipy.sparse.csgraph import connected_components

# Biological variation exceeds counting noise most clearly in the genes with the highest counts.
MAX_GENES = 1000
MIN_GENES = 50
MIN_MEAN_COUNT = 5
# Variance as a multiple of the Poisson variance: the most within a library, and the least between two.
MAX_TECHNICAL_VARIANCE = 1.5
MIN_BIOLOGICAL_VARIANCE = 2


def group_by_library(counts: np.ndarray) -> np.ndarray:
    """Return a library number for each row of samples × genes. Rows share one if they differ by Poisson noise alone.

    Without any two rows that differ by more, a library cannot be told from a noise-free group, and none is shared.
    """
    separate_libraries = np.arange(len(counts))
    means = counts.mean(axis=0)
    genes = np.flatnonzero(means >= MIN_MEAN_COUNT)
    counts = counts[:, genes[np.argsort(-means[genes], kind="stable")[:MAX_GENES]]]
    totals = counts.sum(axis=1)
    if counts.shape[1] < MIN_GENES or not totals.all():
        return separate_libraries
    # Twice the square root of a Poisson proportion has the variance 1 / total.
    roots = 2 * np.sqrt(counts / totals[:, None])
    products = roots @ roots.T / counts.shape[1]
    squared_distances = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    variance_ratios = squared_distances / np.add.outer(1 / totals, 1 / totals)
    _, libraries = connected_components(variance_ratios < MAX_TECHNICAL_VARIANCE)
    between_libraries = variance_ratios[libraries[:, None] != libraries]
    if not between_libraries.size or np.median(between_libraries) < MIN_BIOLOGICAL_VARIANCE:
        return separate_libraries
    return libraries
