"""Quality control on arrays: outlying and duplicated samples, and the variables that explain principal components."""

import numpy as np
from scipy import linalg, special

from regulonet._stats.pca import decompose_gram_matrix
from regulonet._utils.blocks import standardize

# Distances are 1 − r. An outlier's distance to its nearest neighbour exceeds this multiple of the median...
OUTLIER_DISTANCE_RATIO = 3
# ...and this absolute value.
MIN_OUTLIER_DISTANCE = 0.4
# A duplicate is this many times closer to its original than the median sample is to its neighbours.
DUPLICATE_DISTANCE_RATIO = 50


def correlate_samples(profiles: np.ndarray) -> np.ndarray:
    """Return the Pearson correlations between the rows of samples × genes, with −1 on the diagonal."""
    z_scores = standardize(profiles.T)
    correlations = z_scores.T @ z_scores / len(z_scores)
    np.fill_diagonal(correlations, -1)
    return correlations


def flag_outliers(correlations: np.ndarray) -> np.ndarray:
    """Return a mask of the samples that are far from all others, relative to the median sample."""
    nearest_distance = 1 - correlations.max(axis=1)
    return nearest_distance > max(MIN_OUTLIER_DISTANCE, OUTLIER_DISTANCE_RATIO * np.median(nearest_distance))


def find_duplicates(correlations: np.ndarray) -> np.ndarray:
    """Return rows of (original, duplicate) indices, for samples that correlate far better than replicates do."""
    # The second nearest neighbour sets the scale, since the nearest may be a duplicate.
    median_distance = 1 - np.median(np.sort(correlations, axis=1)[:, -2])
    is_duplicate_pair = np.tril(1 - correlations < median_distance / DUPLICATE_DISTANCE_RATIO)
    duplicates = np.flatnonzero(is_duplicate_pair.any(axis=1))
    return np.column_stack([is_duplicate_pair[duplicates].argmax(axis=1), duplicates])


def compute_principal_components(profiles: np.ndarray, n_components: int) -> tuple[np.ndarray, np.ndarray]:
    """Return samples × at most `n_components` of samples × genes, and the fraction of variance that each explains."""
    centered = profiles - profiles.mean(axis=0)
    gram = centered @ centered.T
    singular_values, components = decompose_gram_matrix(gram, n_components)
    return components, singular_values**2 / np.trace(gram)


def compute_explained_variance(design: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Regress each column of `values` on `design` and an intercept. Return R² and the p-value of its F test."""
    basis = linalg.orth(standardize(design))
    n_samples, rank = basis.shape
    r_squared = (np.square(basis.T @ standardize(values)).sum(axis=0) / n_samples).clip(0, 1)
    return r_squared, special.betaincc(rank / 2, (n_samples - rank - 1) / 2, r_squared)
