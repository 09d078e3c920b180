import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regulonet as rn
from benchmarks import tasks
from benchmarks.stars import GLMNET_SUPPORTS_SCRIPT, compute_glmnet_agreement, expand_supports, prepare_glmnet_problem
from regulonet._methods.stars.paths import compute_cross_products
from regulonet._stats.lasso.solver import MAX_PREDICTORS, check_predictor_count, solve_lasso_path
from regulonet._utils.blocks import standardize


@settings(max_examples=300)
@given(
    seed=st.integers(0, 10**6),
    n_samples=st.integers(4, 40),
    n_predictors=st.sampled_from([1, 2, 7, 30, 64, 150]),
    kind=st.sampled_from(["independent", "collinear", "duplicates", "near duplicates", "ties", "constant"]),
    min_lambda=st.sampled_from([0.3, 0.03, 0.001]),
)
def test_solution_satisfies_kkt_conditions(seed, n_samples, n_predictors, kind, min_lambda):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_samples, n_predictors))
    y = rng.normal(size=(n_samples, 8))
    if kind == "collinear":
        x = rng.normal(size=(n_samples, 3)) @ rng.normal(size=(3, n_predictors)) + 0.01 * x
    elif kind.endswith("duplicates"):
        copies = x[:, rng.integers(max(1, n_predictors // 3), size=n_predictors)] * rng.choice([-1, 1], n_predictors)
        x = copies + (1e-6 * x if kind == "near duplicates" else 0)
    elif kind == "ties":
        x = (x > 0) * 1.0
        y = (y > 0) * 1.0
    elif kind == "constant":
        x[:, ::3] = 0.1
        y[:, 0] = 0.7
    y[:, 1] = x[:, -1]
    weights = rng.choice(np.float32([1, 1, 0.5, np.inf]), size=(8, n_predictors))
    gram, correlations = compute_cross_products(x, y)
    fit = solve_lasso_path(gram, correlations, weights, np.geomspace(1, min_lambda, 4), rank=n_samples - 1)

    beta = np.zeros(weights.shape)
    np.add.at(beta, (np.repeat(np.arange(8), np.diff(fit.offsets)), fit.predictor), fit.coefficient)
    z = standardize(x)
    gradient = (standardize(y, ddof=1) - z @ beta.T).T @ z / n_samples
    for gene, is_allowed in enumerate(np.isfinite(weights)):
        assert not beta[gene, ~is_allowed].any()
        if is_allowed.any():
            limit = min_lambda * weights[gene, is_allowed] / weights[gene, is_allowed].mean(dtype=float)
            slope = gradient[gene, is_allowed]
            value = beta[gene, is_allowed]
            assert np.all(np.abs(slope) <= limit + 2e-6)
            np.testing.assert_allclose(slope[value != 0], (limit * np.sign(value))[value != 0], atol=2e-6)


def test_support_is_independent_of_warm_start():
    rng = np.random.default_rng(0)
    problem = compute_cross_products(rng.normal(size=(30, 50)), rng.normal(size=(200, 30)).T)
    weights = np.ones((200, 50), dtype=np.float32)
    grid = np.geomspace(1, 0.01, 12)
    full_path = expand_supports(solve_lasso_path(*problem, weights, grid, rank=29), 50, 12)
    for index in (3, 7, 11):
        single_lambda = expand_supports(solve_lasso_path(*problem, weights, grid[index : index + 1], rank=29), 50, 1)
        np.testing.assert_array_equal(single_lambda[:, :, 0], full_path[:, :, index])


def test_too_many_predictors_raise():
    with pytest.raises(rn.InputError, match="exceed the limit"):
        check_predictor_count(MAX_PREDICTORS + 1)


@pytest.mark.parametrize("load_task", [tasks.load_th17, tasks.load_bsubtilis])
def test_supports_equal_glmnet(load_task, data, rscript, tmp_path):
    supports = prepare_glmnet_problem(load_task(data), tmp_path, n_genes=40)
    rscript(GLMNET_SUPPORTS_SCRIPT, tmp_path, ["glmnet"])
    assert compute_glmnet_agreement(supports, tmp_path) >= 0.999
