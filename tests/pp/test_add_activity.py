import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from tests.helpers.toy_study import make_expression, make_study

SAMPLES = ["1-a", "1-b", "2-a"]
ACTIVITY = make_expression(["STAT3", "Tfdp1_Tfdp2"], SAMPLES)


@pytest.fixture
def mdata():
    return make_study(["Stat3", "Tfdp1", "g1", "g2"], SAMPLES, tfs=["Stat3", "Tfdp1", "Tfdp2"])


@pytest.mark.parametrize("table", [ACTIVITY, ACTIVITY.T, ACTIVITY[::-1].set_axis(["X2.a", "X1.b", "X1.a"]).T])
def test_activities_are_aligned_by_name_and_merged_names_are_split(mdata, tmp_path, table):
    table.to_csv(tmp_path / "activity.csv")
    rn.pp.add_activity(mdata, tmp_path / "activity.csv")
    assert np.array_equal(rn.get.activity(mdata)[["Stat3", "Tfdp1", "Tfdp2"]], ACTIVITY.iloc[:, [0, 1, 1]])


def test_single_name_takes_precedence_over_merged_name(mdata):
    rn.pp.add_activity(mdata, ACTIVITY.assign(Tfdp2=[1, 2, 3]))
    assert rn.get.activity(mdata)["Tfdp2"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (ACTIVITY[:2], "lack the samples '2-a'"),
        (ACTIVITY.assign(STAT3=[1, None, 3]), "'STAT3' are missing for some samples"),
        (pd.concat([ACTIVITY, ACTIVITY], axis=1), "more than once"),
        (ACTIVITY.set_axis(["ENSG01", "ENSG02"], axis=1), "None of the regulators"),
    ],
)
def test_invalid_activities_raise(mdata, table, message):
    with pytest.raises(rn.InputError, match=message):
        rn.pp.add_activity(mdata, table)
