import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._methods.timecourse.data import TimeCourseDesign, load_time_courses

LEVELS = {"wt": 8.0, "ko": 5.0, "other": 6.0}


def load_changes(rows, series):
    """Return the changes of a gene that is constant in each strain and of one that rises by 1 an hour."""
    table = pd.DataFrame(rows, columns=["strain", "stimulus", "time"]).rename(index="s{}".format)
    table["name"] = table["strain"] + "_" + table["stimulus"]
    levels = table["strain"].map(LEVELS)
    mdata = rn.create(pd.DataFrame({"Flat": levels, "Up": levels + table["time"]}), samples=table, scale="log")
    courses = load_time_courses(mdata, TimeCourseDesign("time", series))
    return courses.points.join(courses.changes)


def make_rows(strains, times, stimulus="LPS"):
    return [(strain, stimulus, time) for strain in strains for time in times]


@pytest.mark.parametrize("series", [["strain", "stimulus"], ["stimulus", "strain"], "name"])
@pytest.mark.parametrize("control", ["none", None, "LPS"])
def test_each_strain_starts_from_its_own_control(series, control):
    changes = load_changes(make_rows(["wt", "ko"], [0], control) + make_rows(["wt", "ko"], [1, 2]), series)
    assert (changes["Flat"] == 0).all()
    np.testing.assert_allclose(changes["Up"], changes["time"])
    assert (changes.groupby("series")["time"].min() == 0).all()


def test_strains_without_time_zero_start_from_their_earliest_samples():
    changes = load_changes(make_rows(["wt", "ko"], [1, 2]), "strain")
    assert changes["Flat"].tolist() == [0, 0, 0, 0]
    assert changes["Up"].tolist() == [0, 1, 0, 1]


def test_strain_without_control_does_not_borrow_one():
    rows = make_rows(["wt"], [0], "none") + make_rows(["wt", "other"], [1, 2])
    changes = load_changes(rows, ["strain", "stimulus"])
    assert (changes["Flat"] == 0).all()
    assert changes.query("series == 'other LPS'")["time"].tolist() == [1, 2]


def test_stimuli_share_the_only_time_zero():
    rows = make_rows(["wt"], [0, 1]) + make_rows(["wt"], [2, 3], "PAM3")
    assert load_changes(rows, "stimulus")["Up"].tolist() == [0, 1, 0, 2, 3]
