"""The two expression clusters of Geeven et al. (2011): genes that respond more in one series than in another."""

import numpy as np
import pandas as pd

from regulonet._methods.timecourse.data import TimeCourses
from regulonet._methods.timecourse.gene_selection import MIN_LOG2_CHANGE, has_trend
from regulonet._methods.timecourse.profiles import MIN_SERIES_TIMES


def summarize_response(course: TimeCourses, genes: pd.Index, fdr: float) -> pd.DataFrame:
    """Return each gene's ``mean`` change in the one series of `course`, and its ``direction``: ±1, or 0 if unregulated.

    The direction is the sign of the gene's score on the first principal component of the regulated genes. The changes
    are not centred, so that a score of 0 is no response.
    """
    changes = course.changes[genes].to_numpy()
    if course.is_replicated and len(changes) >= MIN_SERIES_TIMES:
        is_regulated = has_trend(course, genes, fdr)
    else:
        is_regulated = np.abs(changes).max(axis=0) >= MIN_LOG2_CHANGE
    regulated = changes[:, is_regulated]
    component = np.linalg.eigh(regulated @ regulated.T).eigenvectors[:, -1]
    component *= np.copysign(1, component.sum())
    # The baseline's own point is 0 for every gene.
    n_points = max(changes.any(axis=1).sum(), 1)
    columns = {"mean": changes.sum(axis=0) / n_points, "direction": np.sign(component @ changes) * is_regulated}
    return pd.DataFrame(columns, index=genes).astype({"direction": int})


def compare_responses(first: pd.DataFrame, second: pd.DataFrame, min_difference: float) -> pd.Series:
    """Return 1 for the genes that respond more in `first`, −1 for those that do in `second`, and 0 for the others.

    Both are results of `summarize_response`. Genes that are regulated in the same direction in both compare by mean.
    """
    difference = first["mean"] - second["mean"]
    by_mean = np.sign(difference) * (difference.abs() >= min_difference)
    is_concordant = first["direction"] * second["direction"] > 0
    return np.sign(first["direction"] - second["direction"]).mask(is_concordant, by_mean)
