"""Reading times and finding predecessors, as every time-series method does."""

import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.samples import get_sample_names
from regulonet._container.time_points import find_predecessors, read_times
from tests.helpers.toy_study import make_study

GENES = [f"g{number}" for number in range(20)]


def make_series(samples, **columns):
    mdata = make_study(GENES, samples, tfs=GENES[:2])
    for name, values in columns.items():
        mdata["rna"].obs[name] = values
    return mdata, get_sample_names(mdata)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 1 / 3, np.nan], [0, 1 / 3, np.nan]),
        (np.array([0.1, 2, 3], dtype=np.float32), [0.1, 2, 3]),
        (pd.Categorical(["0", " 1.5", None]), [0, 1.5, np.nan]),
        (["0", "10 min", "1,5h"], [0, 10, 90]),
        (["30 s", "2 Days", None], [0.5, 2880, np.nan]),
        ([None, None, None], [np.nan] * 3),
    ],
)
def test_times_are_numbers_or_durations_in_minutes(values, expected):
    mdata, samples = make_series(3, time=values)
    np.testing.assert_array_equal(read_times(mdata, "time", samples), expected)


@pytest.mark.parametrize("values", [["0", "5", "10 min"], ["0", "early", "late"], [0, 1, np.inf]])
def test_invalid_times_raise(values):
    mdata, samples = make_series(3, time=values)
    with pytest.raises(rn.InputError, match="time column 'time' must hold numbers"):
        read_times(mdata, "time", samples)


def test_predecessors_are_all_replicates_at_previous_time_of_series():
    mdata, samples = make_series(5, time=[0, 0, 4, 1, 3], series=list("aaabb"))
    pairs = find_predecessors(mdata, samples, time="time", series="series", previous=None)
    assert pairs.to_numpy().tolist() == [["s2", "s0", 4], ["s2", "s1", 4], ["s4", "s3", 2]]


@pytest.mark.parametrize("names", [["1", "2", "3"], ["1.0", "2.0", "3.0"]])
def test_float_column_names_numbered_predecessors(names):
    mdata, samples = make_series(names, time=[0, 1, 3], previous=[np.nan, 1, 2])
    pairs = find_predecessors(mdata, samples, time="time", series=None, previous="previous")
    assert pairs.to_numpy().tolist() == [[names[1], names[0], 1], [names[2], names[1], 2]]


def test_unknown_predecessor_is_logged_and_skipped(caplog):
    mdata, samples = make_series(3, time=[0, 1, 3], previous=["", "removed", "s1"])
    pairs = find_predecessors(mdata, samples, time="time", series=None, previous="previous")
    assert pairs.to_numpy().tolist() == [["s2", "s1", 2]]
    assert "predecessors of 's1' are not among" in caplog.text


@pytest.mark.parametrize("times", [[1, 1], [2, 1], [np.nan, 1]])
def test_nonpositive_gap_raises(times):
    mdata, samples = make_series(2, time=times, previous=[None, "s0"])
    with pytest.raises(rn.InputError, match="'s1' are missing or not later"):
        find_predecessors(mdata, samples, time="time", series=None, previous="previous")


@pytest.mark.filterwarnings("ignore::regulonet.RegulonetWarning")
def test_activity_and_bbsr_accept_durations_and_numbered_predecessors():
    names = [str(number) for number in range(1, 13)]
    minutes = 10 * np.arange(12)
    durations = [f"{minute} min" for minute in minutes]
    results = []
    for columns in (
        {"time": minutes, "previous": [None, *names[:-1]]},
        {"time": durations, "previous": [np.nan, *range(1, 12)]},
    ):
        mdata, _ = make_series(names, **columns)
        rn.tl.bbsr(mdata, time="time", previous="previous", n_bootstraps=2, key_added="network")
        rn.tl.tf_activity(mdata, method="mrna", lag=5, time="time", previous="previous")
        results.append((rn.get.network(mdata), rn.get.activity(mdata)))
    for expected, actual in zip(*results, strict=True):
        assert len(expected)
        pd.testing.assert_frame_equal(actual, expected)
