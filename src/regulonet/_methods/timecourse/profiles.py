"""Statistics of one gene's profile over time: amplitude, scaling, response time and trend."""

import numpy as np
from scipy import special

from regulonet._utils.blocks import standardize

# A response begins when the magnitude of the scaled profile first exceeds this.
RESPONSE_THRESHOLD = 0.25
MIN_SERIES_TIMES = 4
MAX_TREND_DEGREE = 4


def compute_amplitudes(changes: np.ndarray) -> np.ndarray:
    """Return the value of largest magnitude in each column of `changes`, with its sign."""
    return changes[np.abs(changes).argmax(axis=0), np.arange(changes.shape[1])]


def scale_profiles(changes: np.ndarray) -> np.ndarray:
    """Scale each column of `changes` to a maximum magnitude of 1 (the signed difference ratio). Zero columns stay 0."""
    magnitudes = np.abs(changes).max(axis=0)
    return np.divide(changes, magnitudes, out=np.zeros_like(changes), where=magnitudes > 0)


def compute_response_time(times: np.ndarray, profile: np.ndarray) -> float:
    """Return the interpolated time at which the scaled `profile` first crosses ±0.25, or NaN if it never does."""
    indices = np.flatnonzero(np.abs(profile) > RESPONSE_THRESHOLD)
    if not len(indices):
        return np.nan
    first = indices[0]
    interval = slice(max(0, first - 1), first + 1)
    return float(np.interp(RESPONSE_THRESHOLD, profile[interval] * np.sign(profile[first]), times[interval]))


def compute_trend_p_values(
    times: np.ndarray, means: np.ndarray, replicates: np.ndarray, within_ss: np.ndarray
) -> np.ndarray:
    """Return each gene's p-value in the F test of a polynomial in time against a constant, on individual samples.

    `means` is times × genes, `replicates` counts the samples at each time, and `within_ss` is each gene's sum of
    squares within times. The degree is min(T − 2, 4) for T ≥ 4 times.
    """
    degree = min(len(times) - 2, MAX_TREND_DEGREE)
    sqrt_weights = np.sqrt(replicates)[:, None]
    basis = np.linalg.qr(sqrt_weights * standardize(times[:, None]) ** np.arange(degree + 1)).Q
    centred = sqrt_weights * (means - np.average(means, axis=0, weights=replicates))
    total_ss = np.square(centred).sum(axis=0) + within_ss
    explained_ss = np.square(basis.T @ centred).sum(axis=0)
    residual_fraction = np.divide(total_ss - explained_ss, total_ss, out=np.ones_like(total_ss), where=total_ss > 1e-18)
    # The F tail as an incomplete beta function, which stays finite for a perfect fit.
    return special.betainc((replicates.sum() - degree - 1) / 2, degree / 2, residual_fraction.clip(0, 1))
