"""The variance-stabilising transform of negative binomial counts (Love, Huber and Anders 2014), blind to any design."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from regulonet._stats.normalization import flag_failed_libraries
from regulonet._utils.blocks import select_evenly_spaced, split_rows

# A smaller dispersion is indistinguishable from Poisson, and is excluded from the trend.
MIN_DISPERSION = 1e-6
# The trend has two parameters, so a large study is subsampled to this many elements of the count matrix...
MAX_TREND_ELEMENTS = 2**19
# ...but to no fewer genes than this.
MIN_TREND_GENES = 2000
N_BISECTIONS = 13
MAX_TREND_ITERATIONS = 100


class DispersionTrend(NamedTuple):
    """The parameters of dispersion = asymptote + extra_poisson / mean."""

    asymptote: float
    extra_poisson: float


def _estimate_moment_dispersions(normalized: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Return the smaller of DESeq2's two method-of-moments estimates, for each column of samples × genes."""
    mean = normalized.mean(axis=0)
    floored_mean = np.maximum(mean, 1)
    rough = ((normalized - floored_mean) ** 2 - floored_mean).sum(axis=0) / floored_mean**2 / (len(factors) - 1)
    moments = (normalized.var(axis=0, ddof=1) - np.mean(1 / factors) * mean) / mean**2
    return np.minimum(rough, moments)


def _estimate_likelihood_dispersions(counts: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Maximise each gene's Cox–Reid adjusted likelihood, by bisection on the sign of its gradient."""
    lower = np.log(MIN_DISPERSION / 2)
    upper = np.log(max(10, len(counts)))
    log_dispersion = np.full(counts.shape[1], (lower + upper) / 2)
    step = (upper - lower) / 4
    for _ in range(N_BISECTIONS):
        # The negative binomial's parameters.
        size = np.exp(-log_dispersion)
        p = fitted / (fitted + size)
        terms = digamma(size) - digamma(counts + size) - np.log1p(-p) + (counts - fitted) / (fitted + size)
        gradient = size * terms.sum(axis=0) + 0.5 * (p**2).sum(axis=0) / p.sum(axis=0)
        log_dispersion += step * np.sign(gradient)
        step /= 2
    return np.exp(log_dispersion)


def _fit_trend(means: np.ndarray, dispersions: np.ndarray) -> DispersionTrend:
    """Fit the trend with gamma errors, excluding outliers. If a coefficient is not positive, the trend is constant."""
    design = np.column_stack([np.ones(len(means)), 1 / means])
    coefficients = np.array([0.1, 1.0])
    for _ in range(MAX_TREND_ITERATIONS):
        fitted = design @ coefficients
        ratios = dispersions / fitted
        is_inlier = (ratios > 1e-4) & (ratios < 15)
        previous = coefficients
        coefficients = np.linalg.lstsq((design / fitted[:, None])[is_inlier], ratios[is_inlier])[0]
        if (coefficients <= 0).any():
            return DispersionTrend(float(dispersions.mean()), 0.0)
        if np.allclose(coefficients, previous, rtol=1e-6, atol=0):
            break
    return DispersionTrend(float(coefficients[0]), float(coefficients[1]))


def _estimate_dispersion_trend(counts: np.ndarray, factors: np.ndarray) -> DispersionTrend | None:
    """Estimate the trend from samples × genes and the size `factors`. Return None if no gene is overdispersed."""
    if len(counts) < 2:
        return None
    means = (1 / factors) @ counts / len(counts)
    genes = np.flatnonzero(means > 0)
    genes = genes[np.argsort(means[genes], kind="stable")]
    genes = genes[select_evenly_spaced(len(genes), max(MIN_TREND_GENES, MAX_TREND_ELEMENTS // len(counts)))]
    genes = genes[_estimate_moment_dispersions(counts[:, genes] / factors[:, None], factors) > MIN_DISPERSION]
    fitted = np.maximum(np.outer(factors, means[genes]), 0.5)
    dispersions = _estimate_likelihood_dispersions(counts[:, genes], fitted)
    is_overdispersed = dispersions > MIN_DISPERSION
    if not is_overdispersed.any():
        return None
    return _fit_trend(means[genes][is_overdispersed], dispersions[is_overdispersed])


def _apply_transform(normalized: np.ndarray, trend: DispersionTrend) -> np.ndarray:
    """Transform depth-normalised counts to constant variance under `trend`. For large counts this tends to log₂."""
    scaled = trend.asymptote * normalized
    return 2 * np.log2(np.sqrt(scaled) + np.sqrt(1 + trend.extra_poisson + scaled)) - np.log2(4 * trend.asymptote)


def stabilize_counts(counts: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Divide samples × genes by the size `factors` and transform them. Without overdispersion, this is log₂(1 + x)."""
    sample_mask = ~flag_failed_libraries(np.nansum(counts, axis=1))
    trend = _estimate_dispersion_trend(counts[sample_mask], factors[sample_mask])
    values = counts / factors[:, None]
    for rows in split_rows(*values.shape):
        values[rows] = np.log2(1 + values[rows]) if trend is None else _apply_transform(values[rows], trend)
    return values
