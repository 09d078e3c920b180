"""Ramsey's test of a gene pair: the correlation at the best lag, compared with all pairs of null genes."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from regulonet._methods.timecourse.lags import LaggedProfiles
from regulonet._utils.jit import kernel
from regulonet._utils.parallel import map_chunks, split_range

# Looking up ρ² in equal-width buckets is several times faster than a binary search.
N_BUCKETS = 2**17
REGULATORS_PER_CHUNK = 128


class PairStatistics(NamedTuple):
    """Regulators × targets: the index of the best lag, the correlation at that lag, and the p-value."""

    lag_index: np.ndarray
    correlation: np.ndarray
    p_value: np.ndarray


@kernel
def _find_best_lags(
    correlations: np.ndarray, null_squares: np.ndarray, bucket_starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the best lag's index, tail count and ρ for each column of `correlations` (lags × pairs).

    The tail count is the number of null pairs with at least the same ρ², and the best lag minimises it. Ties go to
    the larger ρ², then to the smaller lag.
    """
    n_pairs = correlations.shape[1]
    n_null_pairs = null_squares.shape[1]
    best_lags = np.zeros(n_pairs, dtype=np.int16)
    min_counts = np.full(n_pairs, n_null_pairs + 1)
    best_correlations = np.zeros(n_pairs, dtype=np.float32)
    for lag in range(len(correlations)):
        for pair, rho in enumerate(correlations[lag]):
            square = rho * rho
            bucket = int(square * N_BUCKETS)
            n_smaller = bucket_starts[lag, bucket]
            bucket_end = bucket_starts[lag, bucket + 1]
            while n_smaller < bucket_end and null_squares[lag, n_smaller] < square:
                n_smaller += 1
            count = n_null_pairs - n_smaller
            if count < min_counts[pair] or (count == min_counts[pair] and abs(rho) > abs(best_correlations[pair])):
                best_lags[pair] = lag
                min_counts[pair] = count
                best_correlations[pair] = rho
    return best_lags, min_counts, best_correlations


def _compute_lag_ratio(null_lag_indices: np.ndarray, prior: np.ndarray, prior_fraction: float) -> np.ndarray:
    """Return R(τ) = P(τ) / [(1 − π₁)P(τ) + π₁h(τ)].

    P is the distribution of the null pairs' best lags, h is `prior` and π₁ is `prior_fraction`.
    """
    counts = np.bincount(null_lag_indices, minlength=len(prior))
    null_probability = (1 + counts) / (len(prior) + len(null_lag_indices))
    return null_probability / ((1 - prior_fraction) * null_probability + prior_fraction * prior)


@dataclass(frozen=True)
class NullDistribution:
    """Lookup tables built from all ordered pairs of null genes."""

    # Lags × pairs: ρ², ascending within each lag.
    squares: np.ndarray
    # Lags × buckets: the index in `squares` at which each bucket starts.
    bucket_starts: np.ndarray
    # Lags × tail counts: a pair's p-value depends only on its best lag and its tail count at that lag.
    p_values: np.ndarray

    @classmethod
    def from_profiles(cls, null_profiles: LaggedProfiles, prior: np.ndarray, prior_fraction: float) -> Self:
        """Build the tables from `null_profiles`, which has the null genes as both regulators and targets."""
        correlations = null_profiles.compute_correlations()
        is_distinct = ~np.eye(correlations.shape[1], dtype=bool).ravel()
        correlations = correlations.reshape(len(prior), -1).compress(is_distinct, axis=1)
        squares = np.sort(np.square(correlations), axis=1)
        bucket_edges = np.arange(N_BUCKETS + 2, dtype=np.float32) / N_BUCKETS
        bucket_starts = np.array([np.searchsorted(row, bucket_edges) for row in squares], dtype=np.int32)
        lag_indices, tail_counts, _ = _find_best_lags(correlations, squares, bucket_starts)
        n_pairs = len(tail_counts)
        # The paper's ξ·R(θ), up to a constant factor. Its statistic σ decreases with this score.
        scores = np.outer(_compute_lag_ratio(lag_indices, prior, prior_fraction), 1 + np.arange(n_pairs + 1))
        n_as_extreme = np.searchsorted(np.sort(scores[lag_indices, tail_counts]), scores, side="right")
        return cls(squares, bucket_starts, (1 + n_as_extreme) / (1 + n_pairs))


def _compute_chunk_statistics(
    regulator_slice: slice, profiles: LaggedProfiles, null: NullDistribution
) -> PairStatistics:
    correlations = profiles.compute_correlations(regulator_slice)
    n_lags, *shape = correlations.shape
    lag_indices, tail_counts, best_correlations = _find_best_lags(
        correlations.reshape(n_lags, -1), null.squares, null.bucket_starts
    )
    return PairStatistics(
        lag_index=lag_indices.reshape(shape),
        correlation=best_correlations.reshape(shape),
        p_value=null.p_values[lag_indices, tail_counts].reshape(shape),
    )


def compute_pair_statistics(
    profiles: LaggedProfiles, null: NullDistribution, n_jobs: int | None = None
) -> PairStatistics:
    """Test every regulator of `profiles` against every target."""
    chunks = split_range(profiles.regulators[0].shape[1], REGULATORS_PER_CHUNK)
    results = map_chunks(_compute_chunk_statistics, chunks, profiles, null, n_jobs=n_jobs, description="Correlating")
    return PairStatistics(*map(np.concatenate, zip(*results, strict=True)))


def draw_balanced_sample(is_induced: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Return at most `size` sorted indices, with equally many induced and repressed until one class is exhausted."""
    order = rng.permutation(len(is_induced))
    shuffled = is_induced[order]
    rank_in_class = np.where(shuffled, np.cumsum(shuffled), np.cumsum(~shuffled))
    return np.sort(order[np.argsort(rank_in_class, kind="stable")[:size]])
