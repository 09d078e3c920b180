"""k-means for a range of k at once, and Ramsey's BIC to choose k.

Each restart derives the partition for k − 1 from that for k by a merge. This was measured as faster than fitting
scikit-learn's `KMeans` for each k, at the same sum of squares.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regulonet._utils.jit import kernel
from regulonet._utils.parallel import map_chunks

# The BIC estimates the noise variance from the partition with this number of clusters.
BIC_BASELINE_CLUSTERS = 3
# A restart begins with extra clusters, so that its largest requested partition also results from merges.
N_EXTRA_CLUSTERS = 10
MAX_SWEEPS = 100


class Partitions(NamedTuple):
    """For each number of clusters in `counts`: the within-cluster sum of squared `errors`, and the points' `labels`."""

    counts: np.ndarray
    errors: np.ndarray
    labels: np.ndarray


@kernel(fastmath=True)
def _compute_squared_distance(point: np.ndarray, center: np.ndarray) -> float:
    total = np.float32(0)
    for axis in range(len(point)):
        total += (point[axis] - center[axis]) ** 2
    return float(total)


@kernel
def _refine_partition(
    points: np.ndarray,
    labels: np.ndarray,
    centers: np.ndarray,
    sizes: np.ndarray,
    distances: np.ndarray,
    is_stale: np.ndarray,
) -> None:
    """Reassign single points, in place, while that lowers the sum of squares (Hartigan's rule).

    `distances` (points × clusters) is a cache that persists between calls. A column is recomputed only if its cluster
    `is_stale`, or its centre has moved since the last sweep.
    """
    n_points = len(points)
    nonempty = np.flatnonzero(sizes)
    center_updated_step = np.where(is_stale, -1, -n_points - 1)
    last_move_step = -1
    for step in range(MAX_SWEEPS * n_points):
        if step - last_move_step > n_points:
            return
        point = step % n_points
        current = labels[point]
        for cluster in nonempty:
            if center_updated_step[cluster] >= step - n_points:
                distances[point, cluster] = _compute_squared_distance(points[point], centers[cluster])
        if sizes[current] == 1:
            continue
        best = current
        # The tolerance prevents rounding error from moving a point back and forth.
        best_cost = distances[point, current] * sizes[current] / (sizes[current] - 1) * (1 - 1e-5) - 1e-9
        for cluster in nonempty:
            if cluster != current and distances[point, cluster] * sizes[cluster] < best_cost * (sizes[cluster] + 1):
                best = cluster
                best_cost = distances[point, cluster] * sizes[cluster] / (sizes[cluster] + 1)
        if best != current:
            for cluster, change in ((current, -1), (best, 1)):
                sizes[cluster] += change
                for axis in range(points.shape[1]):
                    centers[cluster, axis] += change * (points[point, axis] - centers[cluster, axis]) / sizes[cluster]
                center_updated_step[cluster] = step
            last_move_step = step
            labels[point] = best


@kernel
def _compute_centers(points: np.ndarray, labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(sizes), points.shape[1]))
    for point, cluster in enumerate(labels):
        for axis in range(points.shape[1]):
            sums[cluster, axis] += points[point, axis]
    return sums / np.maximum(sizes, 1).reshape(-1, 1)


def _find_best_merge(centers: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the two clusters whose union adds least to the sum of squares (Ward's rule)."""
    nonempty = np.flatnonzero(sizes)
    gram = centers[nonempty] @ centers[nonempty].T
    squared_distances = np.diag(gram)[:, None] + np.diag(gram) - 2 * gram
    cost = squared_distances / (1 / sizes[nonempty, None] + 1 / sizes[nonempty])
    np.fill_diagonal(cost, np.inf)
    return nonempty[np.array(np.unravel_index(cost.argmin(), cost.shape))]


def _run_restart(initial_labels: np.ndarray, points: np.ndarray, counts: np.ndarray) -> Partitions:
    """Alternate refinement and merging from `initial_labels`, and return the partitions for the ascending `counts`."""
    labels = initial_labels.copy()
    sizes = np.bincount(labels)
    distances = np.empty((len(points), len(sizes)), dtype=np.float32)
    is_stale = sizes > 0
    total_squares = np.square(points, dtype=float).sum()
    partitions = Partitions(counts, np.empty(len(counts)), np.empty((len(counts), len(points)), dtype=np.int32))
    for count in range(len(sizes), counts[0] - 1, -1):
        centers = _compute_centers(points, labels, sizes)
        _refine_partition(points, labels, centers.astype(np.float32), sizes, distances, is_stale)
        centers = _compute_centers(points, labels, sizes)
        partitions.errors[counts == count] = max(0, total_squares - sizes @ np.square(centers).sum(axis=1))
        partitions.labels[counts == count] = labels
        destination, source = _find_best_merge(centers, sizes)
        labels[labels == source] = destination
        sizes = np.bincount(labels, minlength=len(sizes))
        is_stale = np.arange(len(sizes)) == destination
    return partitions


def fit_partitions(
    points: np.ndarray, counts: Sequence[int], n_restarts: int, rng: np.random.Generator, n_jobs: int | None = None
) -> Partitions:
    """Partition the rows of `points` into each number of clusters in `counts`, keeping the best of `n_restarts`."""
    sorted_counts = np.unique(counts)
    centered = np.ascontiguousarray(points - points.mean(axis=0), dtype=np.float32)
    initial_labels = [rng.permutation(len(points)) % (sorted_counts[-1] + N_EXTRA_CLUSTERS) for _ in range(n_restarts)]
    restarts = map_chunks(
        _run_restart, initial_labels, centered, sorted_counts, n_jobs=n_jobs, description="Clustering"
    )
    best = next(restarts)
    for restart in restarts:
        is_better = restart.errors < best.errors
        best.errors[is_better] = restart.errors[is_better]
        best.labels[is_better] = restart.labels[is_better]
    return best


def compute_bic(partitions: Partitions, n_columns: int) -> np.ndarray:
    """Return SSE(K)/σ² + K·M·ln N, with σ² = SSE(3)/(N·M), for N points in M columns. The K must include 3."""
    n_points = partitions.labels.shape[1]
    baseline_error = partitions.errors[partitions.counts == BIC_BASELINE_CLUSTERS][0]
    variance = max(baseline_error / (n_points * n_columns), 1e-12)
    return partitions.errors / variance + partitions.counts * n_columns * np.log(n_points)
