"""Ward clustering of regulators by the overlaps of their target sets (Miraldi et al. 2019)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.special import ndtri

from regulonet._stats.hypergeometric import binarize_sets, compute_hypergeometric_tail
from regulonet._stats.multiple_testing import adjust_p_values
from regulonet._utils.blocks import standardize

# The silhouette is evaluated up to this many clusters per regulator.
MAX_CLUSTER_FRACTION = 0.6


@dataclass(frozen=True, kw_only=True)
class ModuleClustering:
    """An assignment of regulators to modules."""

    # Each regulator's module. Modules are numbered from 1, by ascending score.
    labels: np.ndarray
    # The score of each regulator's module. Lower is more cohesive, and a singleton has NaN.
    scores: np.ndarray
    # Regulators × regulators.
    similarities: np.ndarray
    # The regulators' indices in the order of the dendrogram's leaves.
    leaf_order: np.ndarray
    # The mean silhouette, indexed by the number of clusters.
    silhouettes: pd.Series


def count_overlaps(target_matrix: sparse.sparray) -> np.ndarray:
    """Return regulators × regulators: the number of rows that two columns share. The diagonal has the set sizes."""
    members = binarize_sets(target_matrix)
    return (members.T @ members).toarray()


def has_significant_overlap(overlaps: np.ndarray, universe_size: int, alpha: float) -> np.ndarray:
    """Return whether each regulator's overlap with any other has a Holm-adjusted p-value below `alpha`."""
    first, second = np.triu_indices(len(overlaps), 1)
    sizes = overlaps.diagonal()
    p_values = compute_hypergeometric_tail(overlaps[first, second], universe_size, sizes[first], sizes[second])
    is_significant = adjust_p_values(p_values, "holm") < alpha
    return np.isin(np.arange(len(overlaps)), [first[is_significant], second[is_significant]])


def _compute_similarities(overlaps: np.ndarray) -> np.ndarray:
    """Return the signed norm of each pair's two row-wise z-scores in `overlaps`, or 0 if their signs differ."""
    n_regulators = len(overlaps)
    is_off_diagonal = ~np.eye(n_regulators, dtype=bool)
    off_diagonal = overlaps[is_off_diagonal].reshape(n_regulators, n_regulators - 1)
    z_scores = np.zeros(overlaps.shape)
    z_scores[is_off_diagonal] = standardize(off_diagonal.T.astype(float), ddof=1).T.ravel()
    return np.where(z_scores * z_scores.T > 0, np.sign(z_scores) * np.hypot(z_scores, z_scores.T), 0)


def compute_mean_silhouettes(distances: np.ndarray, linkage: np.ndarray, max_clusters: int) -> pd.Series:
    """Return the mean silhouette of each cut of `linkage` into 2 to `max_clusters` clusters.

    The sums of `distances` (points × points) are updated at each merge, so all cuts take one pass over the tree.
    """
    n_points = len(distances)
    points = np.arange(n_points)
    # The matrices are clusters × points. Each cluster uses the row of one of its members.
    row_by_point = points.copy()
    row_by_node = list(points)
    distance_sums = distances.copy()
    sizes = np.ones(n_points)
    # Infinite for a cluster's members and in unused rows, so that a column's minimum is the nearest other cluster.
    mean_distances = np.where(np.eye(n_points, dtype=bool), np.inf, distances)
    nearest = mean_distances.min(axis=0)
    silhouettes = {}
    for n_clusters, (left, right) in zip(range(n_points - 1, 1, -1), linkage[:, :2].astype(int), strict=False):
        merged_row = row_by_node[left]
        removed_row = row_by_node[right]
        is_stale = np.minimum(mean_distances[merged_row], mean_distances[removed_row]) <= nearest
        row_by_node.append(merged_row)
        row_by_point[row_by_point == removed_row] = merged_row
        distance_sums[merged_row] += distance_sums[removed_row]
        sizes[merged_row] += sizes[removed_row]
        merged_means = distance_sums[merged_row] / sizes[merged_row]
        mean_distances[merged_row] = np.where(row_by_point == merged_row, np.inf, merged_means)
        mean_distances[removed_row] = np.inf
        nearest[is_stale] = mean_distances[:, is_stale].min(axis=0)
        if n_clusters <= max_clusters:
            n_other_members = sizes[row_by_point] - 1
            within = distance_sums[row_by_point, points] / np.maximum(n_other_members, 1)
            scale = np.maximum(within, nearest)
            is_defined = (n_other_members > 0) & (scale > 0)
            widths = np.divide(nearest - within, scale, out=np.zeros(n_points), where=is_defined)
            silhouettes[n_clusters] = widths.mean()
    return pd.Series(silhouettes, dtype=float).sort_index()


def _score_clusters(similarities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return, for each 0-based label, √size × the mean normal quantile of its pairs' descending similarity ranks."""
    first, second = np.triu_indices(len(labels), 1)
    pair_similarities = similarities[first, second]
    n_pairs = len(pair_similarities)
    is_same_cluster = labels[first] == labels[second]
    ranks = n_pairs - np.searchsorted(np.sort(pair_similarities), pair_similarities[is_same_cluster])
    quantiles = ndtri(np.minimum(ranks, n_pairs - 0.5) / n_pairs)
    sizes = np.bincount(labels)
    mean_quantiles = pd.Series(quantiles).groupby(labels[first[is_same_cluster]]).mean().reindex(range(len(sizes)))
    return np.sqrt(sizes) * mean_quantiles.to_numpy()


def cluster_regulators(overlaps: np.ndarray, n_clusters: int | None = None) -> ModuleClustering:
    """Cut the Ward tree of `overlaps` into `n_clusters`. None selects the cut with the highest mean silhouette."""
    similarities = _compute_similarities(overlaps)
    distances = np.abs(similarities).max() - similarities
    np.fill_diagonal(distances, 0)
    linkage = hierarchy.linkage(squareform(distances), "ward")
    silhouettes = compute_mean_silhouettes(distances, linkage, round(MAX_CLUSTER_FRACTION * len(overlaps)))
    if n_clusters is None:
        n_clusters = int(silhouettes.idxmax()) if len(silhouettes) else 1
    # Cutting by merge order gives exactly `n_clusters`, even if merge heights tie.
    merge_order = np.arange(len(linkage), dtype=float)
    labels = hierarchy.fcluster(linkage, len(linkage) - n_clusters + 0.5, "monocrit", monocrit=merge_order) - 1
    scores = _score_clusters(similarities, labels)
    score_ranks = np.argsort(np.argsort(scores, kind="stable"))
    return ModuleClustering(
        labels=score_ranks[labels] + 1,
        scores=scores[labels],
        similarities=similarities,
        leaf_order=hierarchy.leaves_list(linkage),
        silhouettes=silhouettes,
    )
