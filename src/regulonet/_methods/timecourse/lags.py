"""The grid of lags, its prior, and correlations between time-shifted series."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, special

from regulonet._utils.blocks import standardize

# Ramsey's grid is 0, 10, …, 80 minutes, which spans four sampling intervals, and the prior's mean is 45 minutes.
N_DEFAULT_LAGS = 9
MAX_LAG_IN_INTERVALS = 4
PRIOR_MEAN_FRACTION = 45 / 80
PRIOR_SHAPE = 8
MIN_LAGGED_POINTS = 3
# Relative tolerance for comparing times, so that 0.1 + 0.2 equals 0.3 and the time unit does not change results.
TIME_TOLERANCE = 1e-6


def compute_shift_weights(times: np.ndarray, lag: float) -> np.ndarray:
    """Return the matrix that interpolates a series at t + `lag`.

    It has a column for each of `times`, and a row for each time t for which t + `lag` is inside the series.
    """
    shifted_times = times[times + lag <= times[-1] + TIME_TOLERANCE * np.ptp(times)] + lag
    return np.column_stack([np.interp(shifted_times, times, unit_vector) for unit_vector in np.eye(len(times))])


def supports_lag(times: np.ndarray, lag: float) -> bool:
    """Return whether a shift by `lag` leaves at least three times, interpolated from at least three measurements."""
    weights = compute_shift_weights(times, lag)
    n_measurements = int((weights > 100 * TIME_TOLERANCE).any(axis=0).sum())
    return len(weights) >= MIN_LAGGED_POINTS and n_measurements >= MIN_LAGGED_POINTS


def compute_default_lags(series_times: Sequence[np.ndarray]) -> np.ndarray:
    """Return nine evenly spaced lags from 0 to at most four median sampling intervals.

    The largest lag is reduced until three quarters of the series support it and retain half of their times.
    """
    interval = np.median([np.median(np.diff(times)) for times in series_times])
    for max_lag in interval * np.arange(MAX_LAG_IN_INTERVALS, 0, -0.5):
        is_supported = [
            supports_lag(times, max_lag) and 2 * len(compute_shift_weights(times, max_lag)) >= len(times)
            for times in series_times
        ]
        if np.mean(is_supported) >= 0.75:
            break
    return np.linspace(0, max_lag, N_DEFAULT_LAGS)


def compute_lag_prior(lags: np.ndarray, mean: float | None = None, shape: float = PRIOR_SHAPE) -> np.ndarray:
    """Return a gamma density at `lags`, normalised to sum to 1. `mean` defaults to 45/80 of the largest lag."""
    if len(lags) == 1:
        return np.ones(1)
    scaled_lags = lags * shape / (mean or PRIOR_MEAN_FRACTION * lags.max())
    return special.softmax(special.xlogy(shape - 1, scaled_lags) - scaled_lags)


@dataclass(frozen=True)
class LaggedProfiles:
    """For each lag, times × `regulators` at t and times × `targets` at t + lag, as centred columns of unit norm."""

    regulators: list[np.ndarray]
    targets: list[np.ndarray]

    @classmethod
    def from_series(
        cls, series_times: Sequence[np.ndarray], lags: np.ndarray, regulators: np.ndarray, targets: np.ndarray
    ) -> Self:
        """Shift `targets` against `regulators`. The rows of both are the concatenated `series_times`."""
        regulator_profiles = []
        target_profiles = []
        for lag in lags:
            weights = [compute_shift_weights(times, lag) for times in series_times]
            keep_mask = np.concatenate([np.arange(block.shape[1]) < len(block) for block in weights])
            norm = np.sqrt(keep_mask.sum())
            regulator_profiles.append(standardize(regulators[keep_mask]) / norm)
            target_profiles.append(standardize(linalg.block_diag(*weights) @ targets) / norm)
        return cls(regulator_profiles, target_profiles)

    def compute_correlations(self, regulator_slice: slice = slice(None)) -> np.ndarray:
        """Return lags × regulators × targets, in float32, which hides differences in BLAS rounding."""
        return np.stack(
            [
                (regulators[:, regulator_slice].T @ targets).astype(np.float32)
                for regulators, targets in zip(self.regulators, self.targets, strict=True)
            ]
        )
