import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from regulonet._stats.kmeans import compute_bic, fit_partitions


def compute_sum_of_squares(points, labels):
    return sum(np.square(points[labels == k] - points[labels == k].mean(axis=0)).sum() for k in set(labels))


@given(st.integers(0, 1000), st.integers(4, 30), st.integers(1, 4))
def test_partition_is_local_optimum(seed, n_points, n_columns):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 4, (n_points, n_columns)).astype(float)
    partitions = fit_partitions(points, [1, 3, 4], 1, rng, n_jobs=1)
    for count, error, labels in zip(*partitions, strict=True):
        assert len(set(labels)) == count
        assert error == pytest.approx(compute_sum_of_squares(points, labels), abs=1e-4)
    labels = partitions.labels[1]
    neighbors = [
        np.where(np.arange(n_points) == point, other, labels) for point in range(n_points) for other in set(labels)
    ]
    assert min(compute_sum_of_squares(points, neighbor) for neighbor in neighbors) > partitions.errors[1] - 1e-3


def test_error_matches_scikit_learn_and_is_independent_of_n_jobs():
    points = np.random.default_rng(0).normal(size=(400, 8))
    serial, parallel = (fit_partitions(points, [5, 20], 8, np.random.default_rng(0), n_jobs) for n_jobs in (1, 2))
    np.testing.assert_array_equal(serial.labels, parallel.labels)
    for count, error in zip(serial.counts, serial.errors, strict=True):
        assert error < 1.005 * KMeans(count, n_init=20, random_state=0).fit(points).inertia_


def test_bic_matches_formula_and_recovers_small_clusters():
    rng = np.random.default_rng(0)
    truth = np.repeat(range(7), [100, 100, 60, 30, 20, 8, 8])
    points = rng.normal(size=(7, 10))[truth] + rng.normal(0, 0.2, (len(truth), 10))
    partitions = fit_partitions(points, range(3, 15), 2, rng)
    scores = compute_bic(partitions, 10)
    assert scores[0] == pytest.approx(points.size + 3 * 10 * np.log(len(points)))
    assert (
        partitions.counts[scores.argmin()] == len(set(zip(truth, partitions.labels[scores.argmin()], strict=True))) == 7
    )
