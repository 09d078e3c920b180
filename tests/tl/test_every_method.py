"""Behaviour common to every method that fits a network to expression."""

from functools import partial

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulonet as rn
from regulonet._container.networks import load_network
from tests.helpers.fitting import create_container, fit_edges, get_edge_pairs, simulate_tables

METHOD_OPTIONS = {"infer": {}, "mlasso_stars": {}, "bbsr": {"n_bootstraps": 10}}


@pytest.fixture(params=METHOD_OPTIONS)
def method(request):
    return request.param


@pytest.fixture
def fit(method):
    return partial(fit_edges, method, **METHOD_OPTIONS[method])


def count_true_edges(edges, truth):
    """Return how many of the best ``len(truth)`` edges are true."""
    return len(get_edge_pairs(edges.head(len(truth))) & get_edge_pairs(truth))


def test_true_edges_rank_first_with_correct_signs(fit):
    expression, truth = simulate_tables()
    best = fit(create_container(expression, truth[:42], targets=truth["target"])).head(60)
    assert get_edge_pairs(best) == get_edge_pairs(truth)
    assert ((best["weight"] < 0) == (best["source"] == "T0")).all()
    assert best["in_prior"].sum() == 42


def test_mrna_is_used_without_prior(fit):
    expression, truth = simulate_tables()
    edges = fit(create_container(expression, tfs=truth["source"], targets=truth["target"]))
    assert count_true_edges(edges, truth) >= 58


def test_only_resampling_methods_consume_rng(fit, method):
    is_stochastic = method != "infer"
    generator = np.random.default_rng(1)
    initial_state = generator.bit_generator.state
    from_generator, same_seed, other_seed = (
        fit(create_container(*simulate_tables()), rng=rng) for rng in (generator, 1, 2)
    )
    pd.testing.assert_frame_equal(from_generator, same_seed, check_exact=True)
    assert (generator.bit_generator.state != initial_state) == is_stochastic
    assert (not other_seed.equals(same_seed)) == is_stochastic


def test_result_is_invariant_to_order_storage_and_unmatched_edges(fit):
    expression, truth = simulate_tables()
    expected = fit(create_container(expression, truth))
    unmatched = pd.DataFrame({"source": ["T1"], "target": ["unmeasured"]})
    shuffled_prior = pd.concat([truth, unmatched]).sample(frac=1, random_state=0)
    prior_matrix = pd.crosstab(truth["target"], truth["source"]).rename_axis(index=None, columns=None)
    sparse_expression = ad.AnnData(expression)
    sparse_expression.X = sparse.csr_matrix(sparse_expression.X)
    for mdata in (
        create_container(expression.iloc[:, ::-1], shuffled_prior),
        create_container(expression, prior_matrix),
        create_container(sparse_expression, truth),
    ):
        pd.testing.assert_frame_equal(fit(mdata, n_jobs=2), expected, atol=1e-4)


def test_degenerate_genes_are_excluded_with_reasons(fit):
    expression, truth = simulate_tables()
    expression = expression.assign(g00=0.0, g01=3.3)
    expression.loc[expression.index[:30], "g02"] = np.nan
    expression.loc["s00", "g03"] = np.nan
    mdata = create_container(expression, truth, tfs=[*truth["source"], "Absent", "g01"])
    edges = fit(mdata)
    assert edges.notna().all(axis=None)
    assert set(edges["target"]) & {"g00", "g01", "g02", "g03"} == {"g03"}
    reasons = mdata["rna"].var.loc[["g00", "g01", "g02"], "left_out"]
    assert reasons.tolist() == ["not expressed", "constant", "too many missing values"]
    assert mdata["tf"].var.loc[["tf:Absent", "tf:g01"], "left_out"].tolist() == ["not measured", "constant"]


def test_declared_batch_effect_is_removed(fit):
    expression, truth = simulate_tables()
    sample_table = pd.DataFrame({"batch": np.arange(60) % 3 + 1}, index=expression.index)
    batch_effects = 3 * np.random.default_rng(0).normal(size=(4, expression.shape[1]))
    expected, actual = (
        fit(create_container(values, truth, samples=sample_table, covariates=["batch"]))
        for values in (expression, expression + batch_effects[sample_table["batch"]])
    )
    pd.testing.assert_frame_equal(actual, expected, atol=1e-4)


def test_counts_and_linear_values_raise(fit):
    expression, truth = simulate_tables()
    for values in (2**expression, np.round(2**expression)):
        with pytest.raises(rn.InputError, match="normalize"):
            fit(create_container(values, truth))


def test_three_samples_raise(fit):
    with pytest.raises(rn.InputError, match="at least 6 samples"):
        fit(create_container(*simulate_tables(n_samples=3)))


def test_single_regulator(fit):
    expression, truth = simulate_tables()
    edges = fit(create_container(expression, tfs=["T1"]))
    assert get_edge_pairs(edges.head(10)) == get_edge_pairs(truth[truth["source"] == "T1"])


def test_fewer_samples_than_regulators_warn(fit):
    expression, truth = simulate_tables(n_samples=24, n_tfs=650, n_targets=650)
    with pytest.warns(rn.RegulonetWarning) as records:
        edges = fit(create_container(expression, tfs=truth["source"], targets=truth["target"]))
    assert any("poorly constrained by 24 samples" in str(record.message) for record in records)
    assert count_true_edges(edges, truth) > 200


def test_stale_activity_is_reestimated(fit):
    expression, truth = simulate_tables()
    mdata = create_container(expression, truth[:30])
    fit(mdata)
    rn.pp.add_prior(mdata, truth)
    pd.testing.assert_frame_equal(fit(mdata), fit(create_container(expression, truth)))
    subset = mdata[expression.index[:45]].copy()
    with pytest.warns(rn.RegulonetWarning, match="computed before"):
        rn.get.network(subset, "fit")
    pd.testing.assert_frame_equal(fit(subset), fit(create_container(expression[:45], truth)))


def test_supplied_activity_covers_merged_tfs_and_others_use_mrna(fit):
    expression, truth = simulate_tables()
    mdata = create_container(expression.drop(columns="T1"), tfs=["T1", "Twin", "T2"])
    rn.pp.add_activity(mdata, expression[["T1"]].rename(columns={"T1": "T1_Twin"}).T)
    best = fit(mdata, activity="supplied").head(30)
    assert best["source"].value_counts().to_dict() == {"T1": 10, "Twin": 10, "T2": 10}
    assert get_edge_pairs(best.query("source != 'Twin'")) <= get_edge_pairs(truth)


def test_max_edges_truncates_and_logs(fit, caplog):
    mdata = create_container(*simulate_tables())
    pd.testing.assert_frame_equal(fit(mdata, max_edges=20), fit(mdata).head(20))
    assert "Stored the best 20" in caplog.text


def test_six_samples_recover_most_edges(fit):
    expression, truth = simulate_tables(n_samples=6, n_targets=300)
    assert count_true_edges(fit(create_container(expression, truth)), truth) > 200


def test_genes_detected_in_few_cells_have_no_edges(fit, method):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(0.5, (300, 40))).rename(index=str, columns="g{}".format)
    counts[["g0", "g1"]] = 0
    counts.iloc[:4, :2] = 1
    mdata = create_container(counts)
    rn.pp.normalize(mdata)
    edges = fit(mdata)
    detected_genes = set(counts.columns[2:])
    network = load_network(mdata, "fit")
    assert set(network.regulators) == set(network.targets) == detected_genes
    connected_genes = {*edges["source"], *edges["target"]}
    # On noise, BBSR selects the empty model for some genes.
    assert connected_genes <= detected_genes if method == "bbsr" else connected_genes == detected_genes


def test_table_as_prior_key_raises(fit):
    expression, truth = simulate_tables()
    with pytest.raises(rn.InputError, match="add_prior"):
        fit(create_container(expression), prior=truth)


def test_empty_network_warns(fit):
    expression, _ = simulate_tables()
    with pytest.warns(rn.RegulonetWarning, match="no edge"):
        assert fit(create_container(expression, tfs=["T1"], targets=["T1"])).empty


def test_noise_has_no_strong_edges(fit, method):
    # BBSR's weight is a rank, so its scale does not depend on the data.
    strength = "importance" if method == "bbsr" else "weight"
    expression, truth = simulate_tables()
    signal_edges = fit(create_container(expression, tfs=truth["source"]))
    expression[:] = np.random.default_rng(0).normal(8, 1, expression.shape)
    noise_edges = fit(create_container(expression, tfs=truth["source"]))
    assert noise_edges[strength].abs().max() < signal_edges[strength].abs()[:60].median()


def test_group_too_small_for_covariates_is_skipped(fit, caplog):
    expression, truth = simulate_tables()
    sample_table = pd.DataFrame(
        {"batch": np.arange(60) % 3, "kind": ["rare"] * 7 + ["common"] * 53}, index=expression.index
    )
    mdata = create_container(expression, truth, samples=sample_table, covariates=["batch"])
    fit(mdata, groupby="kind")
    assert list(mdata.uns["networks"]["fit"]["info"]["groups"]) == ["common"]
    assert "'rare'" in caplog.text
