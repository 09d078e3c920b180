from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.metrics import mutual_info_score

from regulonet._methods.bbsr.bootstrap import BbsrProblem, combine_bootstraps, fit_bootstrap
from regulonet._methods.bbsr.clr import compute_clr, compute_mutual_information, discretize_columns


def simulate_regression(seed, n_samples=40, n_genes=6, n_regulators=7):
    rng = np.random.default_rng(seed)
    predictors = rng.normal(size=(n_samples, n_regulators)) + rng.normal(size=(n_samples, 1))
    effects = rng.normal(size=(n_regulators, n_genes)) * (rng.random((n_regulators, n_genes)) < 0.3)
    return predictors @ effects + 0.5 * rng.normal(size=(n_samples, n_genes)), predictors, rng


def make_problem(responses, predictors, prior_weight, in_prior=None):
    """Return a problem without self-edges. By default every edge is in the prior."""
    shape = (responses.shape[1], predictors.shape[1])
    return BbsrProblem(
        responses=responses,
        predictors=predictors,
        in_prior=np.ones(shape, bool) if in_prior is None else in_prior,
        regulator_gene_index=np.full(predictors.shape[1], -1),
        prior_weight=prior_weight,
    )


def bin_values(values):
    return np.digitize(values, np.linspace(values.min(), values.max(), 11)[1:-1])


def compute_reference_information(first, second):
    return np.array([[mutual_info_score(bin_values(a), bin_values(b)) for b in second.T] for a in first.T])


def fit_least_squares(z, y, subset):
    """Return the coefficients and the residual sum of squares."""
    beta = np.linalg.lstsq(z[:, list(subset)], y)[0]
    return beta, np.sum((y - z[:, list(subset)] @ beta) ** 2)


def compute_bic(z, y, subset, g):
    n = len(y)
    if not subset:
        return n * np.log(y.var(ddof=1))
    beta, residual = fit_least_squares(z, y, subset)
    shrunk = z[:, list(subset)] @ (beta / np.sqrt(1 + g[list(subset)]))
    return n * (np.log((residual + shrunk @ shrunk) / 2) - special.digamma(n / 2)) + len(subset) * np.log(n)


def search_exhaustively(z, y, candidates, g):
    if len(candidates) > 10:
        bic_sums = {k: sum(compute_bic(z, y, sorted({k, other}), g) for other in candidates) for k in candidates}
        candidates = sorted(sorted(candidates, key=bic_sums.get)[:10])
    subsets = [subset for size in range(len(candidates) + 1) for subset in combinations(candidates, size)]
    return min(subsets, key=lambda subset: compute_bic(z, y, subset, g))


def test_weighted_mutual_information_matches_sklearn():
    responses, predictors, rng = simulate_regression(0, n_genes=2, n_regulators=70)
    counts = rng.integers(1, 4, len(responses))
    actual = compute_mutual_information(discretize_columns(responses), discretize_columns(predictors), counts)
    expected = compute_reference_information(responses.repeat(counts, 0), predictors.repeat(counts, 0))
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_clr_standardizes_against_genes_and_regulators():
    responses, predictors, _ = simulate_regression(1)
    responses[:, 2] = predictors[:, 4]
    information = compute_reference_information(responses, predictors)
    information[2, 4] = 0
    regulator_information = compute_reference_information(predictors, predictors) * (1 - np.eye(7))
    z_scores = [
        np.maximum(0, (information - background.mean(axis=0)) / background.std(axis=0, ddof=1))
        for background in (information, regulator_information)
    ]
    actual = compute_clr(responses, predictors, np.ones(40, dtype=int), np.array([-1, -1, -1, -1, 2, -1, -1]))
    np.testing.assert_allclose(actual, np.hypot(*z_scores), atol=1e-4)


def assert_matches_exhaustive_search(seed, prior_weight, prior_density, *, n_samples, n_regulators):
    responses, predictors, rng = simulate_regression(seed, n_samples, 3, n_regulators)
    in_prior = rng.random((3, n_regulators)) < prior_density
    rows = rng.integers(n_samples, size=n_samples)
    problem = make_problem(responses, predictors, prior_weight, in_prior)
    fit = fit_bootstrap(rows, problem)
    clr = compute_clr(responses[rows], predictors[rows], np.ones(n_samples, dtype=int), problem.regulator_gene_index)
    z = stats.zscore(predictors[rows])
    for gene, y in enumerate(stats.zscore(responses[rows]).T):
        candidates = {k for k in np.argsort(-clr[gene])[:10] if clr[gene, k] > 0} | {*np.flatnonzero(in_prior[gene])}
        subset = search_exhaustively(z, y, sorted(candidates), np.where(in_prior[gene], prior_weight, 1))
        beta, residual = fit_least_squares(z, y, subset)
        importances = [1 - residual / fit_least_squares(z, y, {*subset} - {k})[1] for k in subset]
        actual = fit[fit["gene"] == gene].sort_values("regulator")
        assert tuple(actual["regulator"]) == subset
        np.testing.assert_allclose(actual["coefficient"], beta)
        np.testing.assert_allclose(actual["importance"], importances)


@given(st.integers(0, 10**6), st.sampled_from([1.0, 1.1, 1.5, 20.0]), st.integers(20, 200))
def test_subsets_match_exhaustive_search(seed, prior_weight, n_samples):
    assert_matches_exhaustive_search(seed, prior_weight, 0.5, n_samples=n_samples, n_regulators=6)


@pytest.mark.parametrize("prior_weight", [1.0, 1.5])
def test_candidates_are_reduced_to_ten(prior_weight):
    assert_matches_exhaustive_search(3, prior_weight, 0.7, n_samples=300, n_regulators=24)


def test_collinear_and_constant_predictors_are_ignored():
    responses, predictors, _ = simulate_regression(4, n_samples=100, n_regulators=14)
    padded = np.column_stack([predictors, -2 * predictors[:, :5], np.full(100, 0.1)])
    expected = fit_bootstrap(np.arange(100), make_problem(responses, predictors, 1.0))
    assert len(expected) > 6
    pd.testing.assert_frame_equal(fit_bootstrap(np.arange(100), make_problem(responses, padded, 1.0)), expected)


def test_exact_fits_and_constant_genes_produce_no_nan():
    _, predictors, _ = simulate_regression(5)
    predictors[:, 2] = predictors[:, 0] + predictors[:, 1]
    responses = np.column_stack([predictors[:, 3], np.full(40, 0.3)])
    fit = fit_bootstrap(np.arange(40), make_problem(responses, predictors, 1.1))
    np.testing.assert_allclose(fit, [[0, 3, 1, 1]])


def test_weight_is_scaled_rank_sum_over_all_pairs():
    rng = np.random.default_rng(6)
    importances = rng.integers(1, 9, (4, 5, 6)) / 10 * (rng.random((4, 5, 6)) < 0.3)
    coefficients = rng.normal(size=importances.shape) * (importances > 0)
    fits = [
        pd.DataFrame(np.argwhere(importance), columns=["gene", "regulator"]).assign(
            coefficient=coefficient[importance > 0], importance=importance[importance > 0]
        )
        for importance, coefficient in zip(importances, coefficients, strict=True)
    ]
    rank_sums = stats.rankdata(importances.reshape(4, 30), axis=1).sum(axis=0).reshape(5, 6)
    expected_weights = (rank_sums - rank_sums.min()) / (4 * 30 - rank_sums.min())
    edges = combine_bootstraps(fits, 30)
    index = (edges["gene"], edges["regulator"])
    assert len(edges) == importances.any(axis=0).sum()
    np.testing.assert_allclose(edges["weight"].abs(), expected_weights[index])
    np.testing.assert_allclose(edges["stability"], (importances > 0).mean(axis=0)[index])
    assert (edges["weight"] * np.sign(coefficients).sum(axis=0)[index] >= 0).all()
