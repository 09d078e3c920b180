"""Corrections for multiple testing. They are a few lines each, and importing statsmodels for them takes a second."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike


def adjust_p_values(
    p_values: ArrayLike, method: Literal["fdr_bh", "holm"] = "fdr_bh", *, n_tests: int | None = None
) -> np.ndarray:
    """Adjust `p_values` of any shape as one family, by Benjamini–Hochberg or Holm. NaN is kept and is not a test.

    `n_tests` is the size of the family if some of its members, all with a p-value of 1, are omitted from `p_values`.
    """
    adjusted = np.array(p_values, dtype=float)
    is_tested = ~np.isnan(adjusted)
    n_values = int(is_tested.sum())
    if not n_values:
        return adjusted
    n_tests = n_tests or n_values
    order = np.flatnonzero(is_tested)[np.argsort(adjusted[is_tested])]
    ascending = adjusted.flat[order]
    ranks = np.arange(1, n_values + 1)
    if method == "fdr_bh":
        corrected = np.minimum.accumulate((ascending / (ranks / n_tests))[::-1])[::-1]
    else:
        corrected = np.maximum.accumulate(ascending * (n_tests + 1 - ranks))
    adjusted.flat[order] = np.minimum(1, corrected)
    return adjusted
