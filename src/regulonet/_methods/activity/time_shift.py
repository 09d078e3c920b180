"""Shift activities back in time, so that they precede the expression of their targets."""

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container.time_points import find_predecessors
from regulonet._methods.activity.metadata import TimeShift
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import warn
from regulonet._utils.messages import Option, format_values
from regulonet._utils.validation import check_range


def shift_in_time(mdata: MuData, values: pd.DataFrame, shift: TimeShift) -> pd.DataFrame:
    """Return `values` (samples × regulators) as they were ``shift.lag`` earlier.

    Each sample is interpolated linearly toward the mean of its predecessors. A sample without any is unchanged.
    """
    check_range("lag", shift.lag, 0)
    if shift.time is None:
        raise InputError(t"{Option('lag', shift.lag)} requires {Option('time')}, the time column of the sample table.")
    samples = values.index
    pairs = find_predecessors(mdata, samples, time=shift.time, series=shift.series, previous=shift.previous)
    rows = samples.get_indexer(pairs["sample"])
    columns = samples.get_indexer(pairs["before"])
    intervals = np.zeros(len(samples))
    intervals[rows] = pairs["gap"].to_numpy()
    if len(extrapolated := np.unique(rows[intervals[rows] < shift.lag])):
        warn(
            t"{Option('lag', shift.lag)} exceeds the time since the predecessors of "
            t"{format_values(samples[extrapolated])}, so their values are extrapolated."
        )

    averaging = sparse.csr_array((1 / np.bincount(rows)[rows], (rows, columns)), shape=(len(samples), len(samples)))
    original = values.to_numpy()
    successors = np.flatnonzero(intervals > 0)
    changes = original[successors] - (averaging @ original)[successors]
    shifted = original.copy()
    shifted[successors] -= (shift.lag / intervals[successors])[:, None] * changes
    return pd.DataFrame(shifted, index=samples, columns=values.columns)
