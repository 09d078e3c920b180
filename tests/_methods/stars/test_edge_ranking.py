import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._methods.stars.correlation import compute_correlations, compute_partial_correlations
from regulonet._methods.stars.edge_ranking import compute_quantiles, rank_edges, select_top_levels
from regulonet._utils import blocks


def test_quantiles_equal_published_values(golden):
    published = pd.read_csv(golden / "th17/combine/ATAC_Th17_bias0p5_TFmRNA_sp.tsv", sep="\t")
    confidence = published.iloc[:, 3].to_numpy()
    actual = compute_quantiles(confidence.astype(int), confidence, 53_670)
    np.testing.assert_allclose(actual, published["SignedQuantile"].abs(), atol=1e-5)


def test_level_reaching_network_size_is_dropped_unless_top():
    n_selected = np.array([5, 5, 4, 4, 4, 1])
    assert select_top_levels(n_selected, 5).tolist() == [True] * 2 + [False] * 4
    assert select_top_levels(n_selected, 6).tolist() == [True] * 5 + [False]
    assert select_top_levels(n_selected, 1).tolist() == [True] * 2 + [False] * 4


def test_blockwise_correlations_equal_numpy(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ELEMENTS", 100)
    values = 1e6 + np.random.default_rng(0).normal(size=(60, 9))
    actual = compute_correlations(values[:, :4], values[:, 4:])
    np.testing.assert_allclose(np.vstack(actual), np.corrcoef(values.T)[:, :4], atol=1e-9)


def test_partial_correlations_match_precision_matrix():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 7)) @ rng.normal(size=(7, 7))
    selected = np.array([0, 2, 3, 5])
    precision = np.linalg.inv(np.corrcoef(values[:, [6, *selected]].T))
    correlations = compute_correlations(values[:, :6], values[:, 6:])
    actual = compute_partial_correlations(correlations, np.zeros(4, dtype=int), selected)
    np.testing.assert_allclose(actual, -precision[0, 1:] / np.sqrt(precision[0, 0] * np.diag(precision)[1:]))


def test_singular_fit_warns_and_uses_marginal_signs():
    x = np.random.default_rng(0).normal(size=(20, 2))
    correlations = compute_correlations(np.c_[x, x.sum(axis=1)], -x[:, :1] - x[:, 1:] ** 3)
    with pytest.warns(rn.RegulonetWarning, match="partial correlations"):
        edges = rank_edges(np.full((1, 3), 9), correlations)
    assert edges.partial_correlation.tolist() == [0, 0, 0]
    assert edges.sign.tolist() == np.sign(correlations.with_genes[0]).tolist()
