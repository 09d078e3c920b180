import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulonet as rn
from regulonet._io.tables.edges import read_edges
from regulonet._methods.activity.least_squares import compute_median_activity, find_identical_columns
from tests.helpers.fitting import create_container, simulate_tables


def estimate_activity(mdata, **options):
    rn.tl.tf_activity(mdata, **options)
    return rn.get.activity(mdata)


def test_activity_equals_pseudoinverse_solution_for_rank_deficient_prior():
    expression, _ = simulate_tables()
    rng = np.random.default_rng(0)
    prior = pd.DataFrame(rng.choice([0, 0, 1, -2], size=(60, 4)), index=expression.columns[6:], columns=list("ABCD"))
    prior["D"] = prior["A"] + prior["B"]
    expected = expression[prior.index] @ np.linalg.pinv(prior).T
    np.testing.assert_allclose(estimate_activity(create_container(expression, prior)), expected, atol=1e-9)


def test_activity_requires_four_targets():
    expression, edges = simulate_tables()
    rank = edges.groupby("source").cumcount()
    prior = edges[rank < np.where(edges["source"] == "T1", 3, 4)]
    assert list(estimate_activity(create_container(expression, prior))) == ["T0", "T2", "T3", "T4", "T5"]


def test_sign_comes_from_mrna_or_is_flagged_unknown():
    expression, edges = simulate_tables()
    expression["T1"] = 8 + np.random.default_rng(5).normal(size=60)
    mdata = create_container(expression.drop(columns="T2"), edges)
    assert estimate_activity(mdata)["T0"].corr(expression["T0"]) > 0.8
    assert mdata["tf"].var["sign_known"].tolist() == [True, False, False, True, True, True]


def test_subsample_uses_63_percent_of_edges():
    values = np.ones((3, 100))
    values[:, 0] = 1e3
    prior = sparse.csc_array(np.ones((100, 1)))
    estimates = [compute_median_activity(values, prior, 1, np.random.default_rng(seed))[0, 0] for seed in range(30)]
    assert set(np.round(estimates, 6)) == {1, round((1e3 + 62) / 63, 6)}


def test_median_of_subsamples_approximates_single_estimate():
    expression, edges = simulate_tables()
    single, median = (estimate_activity(create_container(expression, edges), n_subsamples=count) for count in (0, 25))
    assert 0.98 < single.corrwith(median).min() < 1


@pytest.fixture
def time_course():
    expression, _ = simulate_tables(n_samples=5)
    columns = {"series": list("aaabb"), "hours": [0, 1, 3, 2, 4], "before": [None, "s00", "s01", None, "s03"]}
    return create_container(expression, samples=pd.DataFrame(columns, index=expression.index), tfs=["T1"])


@pytest.mark.parametrize("options", [{"series": "series"}, {"previous": "before"}])
def test_lag_interpolates_toward_unshifted_predecessor(time_course, options):
    x = time_course["rna"].to_df()["T1"].to_numpy()
    expected = [x[0], (x[0] + x[1]) / 2, x[2] - (x[2] - x[1]) / 4, x[3], x[4] - (x[4] - x[3]) / 4]
    actual = estimate_activity(time_course, method="mrna", lag=0.5, time="hours", **options)
    np.testing.assert_allclose(actual["T1"], expected)


def test_lag_accepts_times_with_units(time_course):
    expected = estimate_activity(time_course, method="mrna", lag=0.5, time="hours", series="series")
    time_course["rna"].obs["duration"] = ["0 min", "60 min", "3 h", "2 h", "4 h"]
    actual = estimate_activity(time_course, method="mrna", lag=30, time="duration", series="series")
    pd.testing.assert_frame_equal(actual, expected)


def test_lag_beyond_predecessor_warns(time_course):
    with pytest.warns(rn.RegulonetWarning, match=r"lag=1.5 exceeds the time since the predecessors of 's01'"):
        estimate_activity(time_course, method="mrna", lag=1.5, time="hours", series="series")


def test_predecessor_at_later_time_raises(time_course):
    time_course["rna"].obs["hours"] = [5, 1, 3, 2, 4]
    with pytest.raises(rn.InputError, match="not later"):
        estimate_activity(time_course, method="mrna", lag=0.5, time="hours", previous="before")


@pytest.mark.parametrize(
    ("options", "message"), [({"lag": 1}, "requires time="), ({"lag": -1, "time": "hours"}, "lag must be")]
)
def test_invalid_lag_raises(time_course, options, message):
    with pytest.raises(rn.InputError, match=message):
        estimate_activity(time_course, method="mrna", **options)


def test_identical_trrust_tfs_merge_as_published(golden):
    edges = read_edges(golden / "th17/merge/TRRUST_sp.tsv")
    matrix = edges.pivot(index="target", columns="source", values="weight").fillna(0)
    first_identical = find_identical_columns(sparse.csc_array(matrix.to_numpy()))
    groups = matrix.columns.to_series().groupby(first_identical).agg(frozenset)
    published = pd.read_csv(golden / "th17/merge/TRRUST_mergedTfs.txt", sep="\t", header=None)[1]
    assert (matrix.shape[1], len(groups)) == (719, 678)
    assert {group for group in groups if len(group) > 1} == {frozenset(names.split(", ")) for names in published}
