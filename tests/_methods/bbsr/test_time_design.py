import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.samples import get_sample_names
from regulonet._methods.bbsr.time_design import build_time_design, find_time_steps
from regulonet._utils.exceptions import InputError


def make_design(columns, time=None, **gap_limits):
    """Return the design, at τ = 45, of samples s0, s1, … with these `columns` in their sample table."""
    sample_table = pd.DataFrame(columns).rename(index="s{}".format)
    values = np.random.default_rng(0).normal(size=(len(sample_table), 3))
    mdata = rn.create(pd.DataFrame(values, sample_table.index, ["g0", "g1", "g2"]), samples=sample_table)
    samples = get_sample_names(mdata)
    steps = find_time_steps(mdata, samples, time=time, series=None, previous=None)
    return build_time_design(samples, steps, 45, **gap_limits)


def test_steps_steady_states_and_gap_limits():
    columns = {"prevCol": [None, "s0", "s1", "s2", "absent"], "del.t": [np.nan, 15, 30, 200, 10]}
    values = np.array([[1.0], [2], [4], [8], [16]])
    design = make_design(columns)
    assert design.extrapolate_values(values, 0).ravel().tolist() == [1, 2, 8, 16]
    assert design.extrapolate_values(values, 1).ravel().tolist() == [4, 5, 8, 16]
    assert design.extrapolate_values(values, 0.5).ravel().tolist() == [2.5, 3.5, 8, 16]
    assert make_design(columns, min_gap=40).extrapolate_values(values, 1).ravel().tolist() == [2, 4, 8, 16]
    with pytest.raises(InputError, match="'s1' are missing or not later"):
        make_design(columns | {"del.t": [np.nan, 0, 30, 200, 10]})


def test_predecessor_replicates_are_averaged():
    design = make_design({"t": [0, 0, 45, 45]}, time="t")
    values = np.array([[1.0], [3], [5], [7]])
    assert design.extrapolate_values(values, np.array([0, 1])).tolist() == [[2, 5], [2, 7]]
