"""Strata of similar peaks. The peaks of a stratum are each other's background."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

PEAKS_PER_STRATUM = 50
# Deviations cost samples × strata × motifs.
MAX_STRATA = 1024


def _split_by_quantile(groups: np.ndarray, values: np.ndarray, bin_counts: np.ndarray) -> np.ndarray:
    """Split each group into at most ``bin_counts[group]`` groups of similar size. Tied `values` stay together."""
    midranks = pd.Series(values).groupby(groups).rank().to_numpy() - 0.5
    bins = (midranks / np.bincount(groups)[groups] * bin_counts[groups]).astype(np.int64)
    return np.unique(groups * bin_counts.max() + bins, return_inverse=True)[1]


def assign_peak_strata(gc_content: np.ndarray, covariates: Sequence[np.ndarray]) -> np.ndarray:
    """Return each peak's stratum index, from quantiles of each of `covariates` in turn and then of `gc_content`.

    GC content has the finest bins, because it affects motif sites the most. The order of the peaks has no effect.
    """
    stratum_size = max(PEAKS_PER_STRATUM, len(gc_content) / MAX_STRATA)
    stratum_count = len(gc_content) / stratum_size
    covariate_bin_count = max(1, round((stratum_count / 2) ** (1 / (len(covariates) + 1))))
    groups = np.zeros(len(gc_content), dtype=np.int64)
    for values in covariates:
        groups = _split_by_quantile(groups, values, np.full(groups.max() + 1, covariate_bin_count))
    gc_bin_counts = np.maximum(1, np.bincount(groups) // stratum_size).astype(np.int64)
    return _split_by_quantile(groups, gc_content, gc_bin_counts)
