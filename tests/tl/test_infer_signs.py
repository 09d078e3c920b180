"""The signs of the default network, and the marking of those that are undetermined."""

import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from tests.helpers.fitting import create_container, fit_edges, simulate_tables


def sign_edges(truth):
    return truth.assign(weight=np.where(truth["source"] == "T0", -1.0, 1.0))


def create_study_without_informative_mrna():
    """Return a container with an unsigned prior, in which the mRNA of the repressor T0 is noise."""
    expression, truth = simulate_tables(n_targets=120)
    expression["T0"] = np.random.default_rng(1).normal(8, 1, len(expression))
    return create_container(expression, truth, targets=truth["target"]), truth


def test_signed_prior_overrides_anticorrelated_mrna():
    expression, truth = simulate_tables(n_targets=120)
    expression[["T0", "T1"]] = 16 - expression[["T0", "T1"]]
    expected = sign_edges(truth)
    edges = fit_edges("infer", create_container(expression, expected[:90]))
    actual = expected.merge(edges, on=["source", "target"], suffixes=("_expected", ""))
    np.testing.assert_array_equal(np.sign(actual["weight"]), actual["weight_expected"])
    assert actual["sign_known"].all()


def test_prior_sign_changes_only_on_strong_evidence():
    expression, truth = simulate_tables(n_targets=120)
    expression["g02"] = np.random.default_rng(1).normal(8, 1, len(expression))
    prior = sign_edges(truth)
    prior.loc[prior["target"].isin(["g01", "g02"]), "weight"] = -1
    weights = fit_edges("infer", create_container(expression, prior)).set_index(["source", "target"])["weight"]
    assert weights["T1", "g01"] > 0
    assert weights["T2", "g02"] < 0


def test_collinear_regulators_keep_prior_signs():
    """Least squares gives regulators with nearly the same targets large activities of opposite signs."""
    expression, truth = simulate_tables(n_targets=120)
    prior = sign_edges(truth)
    copies = [prior[prior["source"] == "T1"].iloc[index:].assign(source=f"U{index}") for index in (1, 2, 3)]
    prior = pd.concat([prior, *copies])
    edges = fit_edges("infer", create_container(expression, prior)).merge(prior, on=["source", "target"])
    np.testing.assert_array_equal(np.sign(edges["weight_x"]), edges["weight_y"])


@pytest.mark.parametrize("method", ["infer", "mlasso_stars", "bbsr"])
def test_sign_is_undetermined_without_signed_prior_or_mrna(method):
    mdata, truth = create_study_without_informative_mrna()
    edges = fit_edges(method, mdata).merge(truth)
    assert edges["source"].nunique() == 6
    np.testing.assert_array_equal(edges["sign_known"], edges["source"] != "T0")


def test_known_signs_are_correct_with_few_samples():
    mdata = rn.datasets.simulate(n_samples=24)
    truth = rn.get.network(mdata, "truth", edges_per_gene=None)
    rn.pp.add_prior(mdata, rn.get.prior(mdata)[["source", "target"]])
    with pytest.warns(rn.RegulonetWarning, match="poorly constrained"):
        rn.tl.infer(mdata)
    edges = rn.get.network(mdata, edges_per_gene=2).merge(truth, on=["source", "target"])
    known = edges[edges["sign_known"]]
    assert len(known) > 0.3 * len(edges)
    assert (known["weight_x"] * known["weight_y"] > 0).mean() > 0.97


def test_exports_and_plots_mark_undetermined_signs(tmp_path):
    mdata, _ = create_study_without_informative_mrna()
    rn.tl.infer(mdata)
    graph = rn.get.graph(mdata, edges_per_gene=1)
    assert graph.edges["T0", "g00"]["interaction"] == "regulates"
    assert graph.edges["T1", "g01"]["interaction"] == "activates"
    rn.get.export(mdata, tmp_path / "network.gmt", edges_per_gene=1)
    set_names = [line.split("\t")[0] for line in (tmp_path / "network.gmt").read_text().splitlines()]
    assert set_names == ["T0", "T1(+)", "T2(+)", "T3(+)", "T4(+)", "T5(+)"]
    labels = [label.get_text() for label in rn.pl.evidence(mdata, tf="T0", n_edges=3).get_yticklabels()]
    assert all(label.startswith("T0 — ") for label in labels)
    legend = rn.pl.network(mdata, genes=["T0", "T1"], max_edges=6).get_legend()
    assert "sign undetermined" in [text.get_text() for text in legend.get_texts()]


def test_combined_network_knows_signs_that_either_member_determines():
    mdata, truth = create_study_without_informative_mrna()
    edges = fit_edges("mlasso_stars", mdata, activity="both", n_subsamples=5).merge(truth)
    assert edges["sign_known"][edges["source"] != "T0"].all()
    assert edges["sign_known"][edges["source"] == "T0"].mean() < 0.3
