import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.networks import load_network
from regulonet._utils.exceptions import InputError, RegulonetWarning
from tests.helpers.planted_courses import (
    BACKGROUND_GENES,
    DESIGN_OPTIONS,
    LAG_GRID,
    LAGS,
    SIGNS,
    TARGETS,
    TFS,
    make_course_container,
    make_course_tables,
)


def compute_edges(mdata, **options):
    rn.tl.lagged_correlation(mdata, **DESIGN_OPTIONS | options)
    return rn.get.network(mdata, "lagged_correlation", edges_per_gene=None)


def get_null_genes(mdata):
    return load_network(mdata, "lagged_correlation").details["null_genes"]


@pytest.mark.parametrize("n_replicates", [1, 3])
def test_planted_lags_and_signs_are_recovered(n_replicates):
    edges = compute_edges(make_course_container(*make_course_tables(n_replicates)), lags=LAG_GRID)
    assert edges["p_value"].is_monotonic_increasing
    assert not (edges["source"] == edges["target"]).any()
    for tf, lag in LAGS.items():
        best = edges[edges["source"] == tf].head(15)
        assert set(best["target"]) == set(TARGETS[tf])
        assert best["lag"].median() == lag
        assert (np.sign(best["weight"]) == SIGNS[tf]).all()


def test_result_is_invariant_to_order_n_jobs_and_time_unit():
    values, sample_table = make_course_tables()
    minutes = compute_edges(make_course_container(values, sample_table), n_jobs=1)
    hours = compute_edges(
        make_course_container(values.iloc[::-1, ::-1], sample_table.assign(minutes=sample_table["minutes"] / 60)),
        n_jobs=2,
    )
    pd.testing.assert_frame_equal(minutes, hours.assign(lag=60 * hours["lag"]))


def test_batch_covariate_removes_shift():
    values, sample_table = make_course_tables(2)
    sample_table["batch"] = ["x", "y"] * (len(sample_table) // 2)
    shifted = values + np.outer(sample_table["batch"] == "y", np.random.default_rng(0).normal(size=values.shape[1]))
    expected = compute_edges(make_course_container(values, sample_table, covariates=["batch"]))
    actual = compute_edges(make_course_container(shifted, sample_table, covariates=["batch"]))
    pd.testing.assert_frame_equal(actual, expected)


def test_exclusion_reasons_and_missing_values():
    values, sample_table = make_course_tables(3)
    values = values.assign(Flat=5.0, Noise=np.random.default_rng(0).normal(5, 1, len(values)))
    values.iloc[::17, ::5] = np.nan
    mdata = make_course_container(values, sample_table, tfs=[*TFS, "Flat", "Noise", "Absent"])
    edges = compute_edges(mdata)
    reasons = mdata["tf"].var["left_out"][["tf:TfA", "tf:Flat", "tf:Noise", "tf:Absent"]]
    assert reasons.tolist() == ["", "constant or mostly missing", "no trend over time", "not measured"]
    assert edges.notna().all(axis=None)
    assert "Flat" not in set(edges["target"])
    assert "Noise" in set(compute_edges(mdata, regulator_fdr=None)["source"])


def test_null_genes_exclude_regulators():
    values, sample_table = make_course_tables()
    mdata = make_course_container(values.rename(columns={"Other0": "Zfp36"}), sample_table)
    compute_edges(mdata)
    assert set(mdata["rna"].var_names) - set(get_null_genes(mdata)) == {*TFS, "Zfp36"}
    rn.pp.add_gene_sets(
        mdata, {"a": BACKGROUND_GENES, "b": BACKGROUND_GENES[1:80], "c": [*TFS, *BACKGROUND_GENES[20:]]}
    )
    compute_edges(mdata, gene_sets="gene_sets")
    assert set(get_null_genes(mdata)) == set(BACKGROUND_GENES[20:80])
    with pytest.warns(RegulonetWarning, match="with 12 null genes"):
        compute_edges(mdata, null_genes=["TfA", *BACKGROUND_GENES[1:13]])


def test_short_series_is_excluded():
    values, sample_table = make_course_tables()
    keep_mask = (sample_table["stimulus"] != "heat") | (sample_table["minutes"] <= 60)
    mdata = make_course_container(values[keep_mask], sample_table[keep_mask])
    compute_edges(mdata, lags=LAG_GRID)
    assert load_network(mdata, "lagged_correlation").details["series"] == ["CD4/CD8", "LPS", "cold"]


@pytest.mark.parametrize(
    ("create_options", "options", "message"),
    [
        ({}, {"lags": [0, 600]}, "same unit"),
        ({}, {"lags": [-10, 0]}, "negative"),
        ({}, {"prior_fraction": 1}, "prior_fraction"),
        ({}, {"time": None, "series": None}, "Pass time="),
        ({}, {"null_genes": BACKGROUND_GENES[:3]}, "at least 10"),
        ({"tfs": None}, {}, "no regulators"),
        ({"tfs": ["Absent"]}, {}, "None of the regulators"),
    ],
)
def test_invalid_input_raises(create_options, options, message):
    with pytest.raises(InputError, match=message):
        compute_edges(make_course_container(**create_options), **options)


def test_default_lags_require_four_times():
    values, sample_table = make_course_tables()
    with pytest.raises(InputError, match="at least 4 times"):
        compute_edges(make_course_container(values[sample_table["minutes"] <= 20], sample_table))
