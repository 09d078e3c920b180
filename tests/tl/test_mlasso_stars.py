from functools import partial

import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from benchmarks import tasks
from benchmarks.scoring import score_network
from benchmarks.stars import compute_th17_overlaps
from tests.helpers.fitting import create_container, fit_edges, get_edge_pairs, simulate_tables

fit_stars = partial(fit_edges, "mlasso_stars")


def test_weight_is_signed_confidence():
    edges = fit_stars(create_container(*simulate_tables()))
    confidence = 50 * edges["stability"] + edges["partial_correlation"].abs()
    np.testing.assert_allclose(edges["weight"].abs(), confidence / 51)
    assert (edges["weight"] * edges["partial_correlation"] >= 0).all()
    assert edges["quantile"].is_monotonic_decreasing


def test_lower_bias_selects_more_prior_edges():
    expression, truth = simulate_tables()
    wrong_prior = truth.assign(source=np.roll(truth["source"], 1))
    mdata = create_container(expression, wrong_prior)
    prior_fractions = []
    for bias in (1, 0.5, 0.25):
        edges = fit_stars(mdata, activity="mrna", bias=bias).merge(truth, how="left", indicator=True)
        false_edges = edges[(edges["_merge"] == "left_only") & edges["target"].isin(truth["target"])]
        prior_fractions.append(np.average(false_edges["in_prior"], weights=false_edges["stability"]))
    assert prior_fractions[0] < 0.4 < 0.8 < prior_fractions[1] <= prior_fractions[2]


def test_self_edge_is_excluded_only_for_mrna_predictor():
    expression, truth = simulate_tables()
    mdata = create_container(expression, truth[truth["source"] != "T1"], tfs=expression.columns[:6])
    assert set(fit_stars(mdata).query("source == target")["source"]) == {"T0", "T2", "T3", "T4", "T5"}
    assert fit_stars(mdata, activity="mrna").query("source == target").empty


def test_merged_tfs_have_identical_signed_edges():
    expression, truth = simulate_tables()
    mdata = create_container(expression, pd.concat([truth, truth[truth["source"] == "T0"].assign(source="Twin")]))
    edges = fit_stars(mdata).set_index(["source", "target"])
    assert edges.index.is_unique
    pd.testing.assert_frame_equal(edges.loc["T0"], edges.loc["Twin"])
    assert edges.loc[("Twin", "g00"), "partial_correlation"] < -0.5
    assert mdata["tf"].var.loc["tf:Twin", "merged_group"] == "T0_Twin"


def test_both_activities_give_union_of_edges():
    mdata = create_container(*simulate_tables())
    from_prior, from_mrna = (get_edge_pairs(fit_stars(mdata, activity=activity)) for activity in ("prior", "mrna"))
    assert get_edge_pairs(fit_stars(mdata, activity="both")) == from_prior | from_mrna


def test_held_out_samples_do_not_affect_fit():
    expression, truth = simulate_tables()
    perturbed = expression.copy()
    perturbed.iloc[50:] = perturbed.iloc[50:, ::-1].to_numpy()
    expected, actual = (
        fit_stars(create_container(values, truth), activity="mrna", samples=values.index[:50])
        for values in (expression, perturbed)
    )
    pd.testing.assert_frame_equal(actual, expected)


def test_gene_constant_within_subsample_gives_no_nan():
    expression, truth = simulate_tables()
    expression[["T1", "g00"]] = 0.1
    expression.loc["s00", ["T1", "g00"]] = 5.3
    edges = fit_stars(create_container(expression, truth), activity="mrna")
    assert edges.notna().all(axis=None)
    assert edges.query("source == 'T1' or target == 'g00'")["stability"].max() < 0.8


@pytest.mark.parametrize(
    ("name", "value"), [("bias", 0), ("n_subsamples", 1), ("target_instability", 1), ("penalty", "tf")]
)
def test_invalid_option_raises(name, value):
    with pytest.raises(rn.InputError, match=name):
        fit_stars(create_container(*simulate_tables()), **{name: value})


def test_th17_overlaps_published_network(data):
    with_published, between_seeds = compute_th17_overlaps(data)
    assert with_published >= 0.57
    assert between_seeds >= 0.9


def test_bsubtilis_gain_on_genes_outside_prior(data):
    task = tasks.load_bsubtilis(data)
    mdata = task.create_container()
    rn.tl.mlasso_stars(mdata, key_added="network")
    assert score_network(task, mdata)["gain"].iloc[0] > 0.9 * (0.422 - 0.023)
