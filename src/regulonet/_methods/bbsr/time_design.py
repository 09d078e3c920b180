"""The Inferelator's design for time series, in which regulators precede their targets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container import schema
from regulonet._container.time_points import check_time_gaps, find_predecessors, read_predecessors, read_times
from regulonet._io.tables.reader import find_column
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option
from regulonet._utils.validation import check_range

# The Inferelator's defaults, in minutes, the unit of its `del.t` column.
INFERELATOR_TAU = 45
INFERELATOR_MAX_GAP = 120


@dataclass(frozen=True)
class TimeDesign:
    """The map from samples to observations. An observation is a time step or, with equal ends, a steady state."""

    # Observations × samples: the weights that average the samples at each end of a step.
    start_weights: sparse.csr_array
    end_weights: sparse.csr_array
    # The time constant τ, divided by each observation's gap.
    tau_over_gap: np.ndarray

    def extrapolate_values(self, values: np.ndarray, tau_fraction: float | np.ndarray) -> np.ndarray:
        """Return `values` (samples × variables) at ``tau_fraction × τ`` after the start of each step, linearly."""
        start = self.start_weights @ values
        return start + self.tau_over_gap[:, None] * tau_fraction * (self.end_weights @ values - start)


def find_time_steps(
    mdata: MuData, samples: pd.Index, *, time: str | None, series: str | None, previous: str | None
) -> pd.DataFrame | None:
    """Return each ``sample``, a predecessor ``before`` it and their ``gap``, or None if there is no time series.

    Without `time`, the Inferelator's columns ``del.t`` and ``prevCol`` are used if the sample table has them.
    """
    if time is not None:
        steps = find_predecessors(mdata, samples, time=time, series=series, previous=previous)
        if steps.empty:
            raise InputError(f"No sample has a predecessor: no series has two different values of {time!r}.")
        return steps
    sample_table = mdata.mod[schema.RNA].obs
    gap_column = find_column(sample_table, ["del.t"]) if series is None else None
    if gap_column and (previous_column := previous or find_column(sample_table, ["prevCol"])):
        steps = read_predecessors(mdata, samples, previous_column)
        steps["gap"] = read_times(mdata, gap_column, samples, allow_infinite=True).loc[steps["sample"]].to_numpy()
        check_time_gaps(steps)
        return steps
    if series is None and previous is None:
        return None
    raise InputError(t"A time series needs {Option('time')}, the column of the sample table that holds the times.")


def _apply_gap_limits(steps: pd.DataFrame, min_gap: float, max_gap: float) -> pd.DataFrame:
    """Extend each step backward until its gap reaches `min_gap`, and drop the steps whose gap is then out of range."""
    preceding_steps = steps.set_axis(["before", "earlier", "earlier_gap"], axis=1)
    for _ in range(steps["sample"].nunique()):
        if not (is_short := steps["gap"] < min_gap).any():
            break
        extended = steps[is_short].merge(preceding_steps, on="before")
        extended = extended.assign(before=extended["earlier"], gap=extended["gap"] + extended["earlier_gap"])
        steps = pd.concat([steps[~is_short], extended[steps.columns]]).drop_duplicates(["sample", "before"])
    return steps[steps["gap"].between(min_gap, max_gap)]


def build_time_design(
    samples: pd.Index, steps: pd.DataFrame, tau: float, min_gap: float = 0, max_gap: float | None = None
) -> TimeDesign:
    """Return an observation for each sample that ends a step, and for each sample that is in no step.

    A sample's predecessors are averaged. Observations are sorted by name, so the result is independent of the order
    of `samples`.
    """
    check_range("tau", tau, 0, closed="right")
    if max_gap is None:
        max_gap = tau * INFERELATOR_MAX_GAP / INFERELATOR_TAU
    if not 0 <= min_gap <= max_gap:
        raise InputError(t"{Option('min_gap', min_gap)} must be between 0 and {Option('max_gap', max_gap)}.")
    steps = _apply_gap_limits(steps, min_gap, max_gap)
    steady_samples = samples[~samples.isin([*steps["sample"], *steps["before"]])]
    log_info(
        f"The time series have {steps['sample'].nunique():,} steps with gaps of {min_gap:g} to {max_gap:g}, and "
        f"τ = {tau:g}. The other {len(steady_samples):,} samples are treated as steady states."
    )
    steady_states = pd.DataFrame({"sample": steady_samples, "before": steady_samples, "gap": float(tau)})
    pairs = pd.concat([steps, steady_states])
    rows, observation_names = pd.factorize(pairs["sample"].to_numpy(dtype=object), sort=True)
    weights = 1 / np.bincount(rows)[rows]
    shape = (len(observation_names), len(samples))
    mean_gaps = np.bincount(rows, weights * pairs["gap"].to_numpy(dtype=float))
    return TimeDesign(
        start_weights=sparse.csr_array((weights, (rows, samples.get_indexer(pairs["before"]))), shape=shape),
        end_weights=sparse.csr_array((weights, (rows, samples.get_indexer(pairs["sample"]))), shape=shape),
        tau_over_gap=tau / mean_gaps,
    )
