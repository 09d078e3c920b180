"""Time columns of the sample table, and each sample's predecessor in its series."""

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container.labels import format_label
from regulonet._container.samples import get_sample_column, match_samples
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import format_values

_DURATION = r"^(?P<number>-?\d+(?:\.\d+|,\d\d?)?)\s*(?P<unit>s|sec(?:ond)?s?|min(?:ute)?s?|h|hrs?|hours?|d|days?)$"
# Keyed by the first letter of the unit.
_MINUTES_PER_UNIT = {"s": 1 / 60, "m": 1.0, "h": 60.0, "d": 1440.0}


def read_times(mdata: MuData, column: str, samples: pd.Index, *, allow_infinite: bool = False) -> pd.Series:
    """Return the times of `samples` from a column of the sample table, as floats, with NaN where a time is missing.

    Plain numbers keep their unit. Durations such as ``30 min`` and ``2h`` are converted to minutes.
    """
    values = get_sample_column(mdata, column).loc[samples]
    present = values.dropna()
    # Single precision is parsed as text, so that 0.1 does not become 0.10000000149.
    is_exact = pd.api.types.is_numeric_dtype(present) and present.dtype != np.float32
    times = present.astype(float) if is_exact else _parse_times(present.astype(str).str.strip())
    is_valid = times.notna() if allow_infinite else np.isfinite(times)
    if not is_valid.all():
        raise InputError(
            f"The time column {column!r} must hold numbers in one unit, or durations that all have a unit, as in "
            f"'30 min' and '2 h'. It has {format_values(present[~is_valid].unique())}."
        )
    return times.reindex(values.index)


def _parse_times(text: pd.Series) -> pd.Series:
    """Parse `text` as numbers if all of it is numeric, and otherwise as durations in minutes. Invalid text is NaN."""
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    if numbers.notna().all():
        return numbers
    parts = text.str.lower().str.extract(_DURATION)
    minutes = parts["number"].str.replace(",", ".").astype(float) * parts["unit"].str[0].map(_MINUTES_PER_UNIT)
    # Zero needs no unit.
    return minutes.astype(float).mask(numbers == 0, 0.0)


def find_predecessors(
    mdata: MuData, samples: pd.Index, *, time: str, series: str | None, previous: str | None
) -> pd.DataFrame:
    """Return a table of each ``sample``, a predecessor ``before`` it, and the positive time ``gap`` between them.

    `time`, `series` and `previous` are columns of the sample table. If `previous` is given, it names each sample's
    predecessor. Otherwise the predecessors are all samples at the preceding time of the same series.
    """
    times = read_times(mdata, time, samples, allow_infinite=True)
    pairs = read_predecessors(mdata, samples, previous) if previous else _pair_consecutive_times(mdata, times, series)
    pairs["gap"] = times.loc[pairs["sample"]].to_numpy() - times.loc[pairs["before"]].to_numpy()
    check_time_gaps(pairs)
    return pairs


def read_predecessors(mdata: MuData, samples: pd.Index, column: str) -> pd.DataFrame:
    """Return a table of each ``sample`` and the predecessor ``before`` it that `column` names, if among `samples`."""
    values = get_sample_column(mdata, column).loc[samples].dropna().astype(object)
    values = values[values != ""]
    predecessors = pd.Series(np.nan, index=values.index, dtype=object)
    # The float 1.0 can stand for a sample named "1" or for one named "1.0".
    for to_text in (format_label, str):
        names = values.map(to_text)
        predecessors = predecessors.where(predecessors.notna(), names.map(match_samples(samples, names)))
    if len(unmatched := predecessors.index[predecessors.isna()]):
        log_info(f"The predecessors of {format_values(unmatched)} are not among the samples in use.")
    return pd.DataFrame({"sample": predecessors.index, "before": predecessors.to_numpy()}, dtype=object).dropna()


def _pair_consecutive_times(mdata: MuData, times: pd.Series, series: str | None) -> pd.DataFrame:
    """Pair each ``sample`` with every sample of its series at the time ``before``."""
    labels = "" if series is None else get_sample_column(mdata, series).loc[times.index].astype(object)
    points = pd.DataFrame({"sample": times.index, "series": labels, "time": times}).dropna()
    points["rank"] = points.groupby("series")["time"].rank(method="dense")
    predecessors = points.assign(rank=points["rank"] + 1).rename(columns={"sample": "before"})
    return points.merge(predecessors, on=["series", "rank"])[["sample", "before"]]


def check_time_gaps(pairs: pd.DataFrame) -> None:
    """Raise `InputError` unless the ``gap`` from each ``sample`` back to its predecessor is positive."""
    if len(invalid := pairs["sample"][~(pairs["gap"] > 0)].unique()):
        raise InputError(
            f"The times of the samples {format_values(invalid)} are missing or not later than their predecessor's. "
            "Correct the times or the predecessors in the sample table."
        )
