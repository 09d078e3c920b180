import numpy as np
import pytest
from sklearn.linear_model import LassoLars

from regulonet._methods.stars import paths
from regulonet._methods.stars.selection import compute_subsample_size, draw_subsamples, select_edges
from regulonet._utils.blocks import standardize


def simulate_problem(seed, n_samples=50, n_predictors=14, n_genes=25):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_samples, n_predictors)) + rng.normal(size=(n_samples, 1))
    effects = rng.normal(size=(n_predictors, n_genes)) * (rng.random((n_predictors, n_genes)) < 0.15)
    weights = rng.choice(np.float32([1, 1, 1, 0.5, np.inf]), size=(n_genes, n_predictors))
    return x, x @ effects + 0.7 * rng.normal(size=(n_samples, n_genes)), weights


def run_selection(x, y, weights, **options):
    options = {"n_subsamples": 8, "target": 0.05, "per_gene": False, "n_jobs": 1} | options
    return select_edges(x, y, weights, rng=np.random.default_rng(1), **options)


def count_reference_selections(x, y, weights, subsamples, grid):
    """Return selection counts (genes × predictors × λ), from scikit-learn's exact path on rescaled columns."""
    counts = np.zeros((*weights.shape, len(grid)))
    for rows in subsamples:
        for gene, is_allowed in enumerate(np.isfinite(weights)):
            design = standardize(x[rows][:, is_allowed]) / (
                weights[gene, is_allowed] / weights[gene, is_allowed].mean(dtype=float)
            )
            path = LassoLars(grid.min() / 2, fit_intercept=False).fit(design, standardize(y[rows], ddof=1)[:, gene])
            values = [np.interp(-grid, -path.alphas_, row) for row in path.coef_path_]
            counts[gene, is_allowed] += np.abs(values) > 1e-12
    return counts


def compute_instability(theta, weights):
    n_allowed = np.isfinite(weights).sum(axis=1)[:, None]
    mean = theta.sum(axis=1) / n_allowed
    curves = ((2 * theta * (1 - theta)).sum(axis=(0, 1)), (2 * mean * (1 - mean) * n_allowed).sum(axis=0))
    return [np.maximum.accumulate(curve / n_allowed.sum()) for curve in curves]


def draw_reference_subsamples():
    return draw_subsamples(50, 8, np.random.default_rng(1))


def test_subsamples_include_every_sample_equally_often():
    subsamples = draw_subsamples(50, 50, np.random.default_rng(0))[1]
    assert {len(set(rows)) for rows in subsamples} == {31}
    assert set(np.bincount(np.concatenate(subsamples))) == {31}


@pytest.mark.parametrize("seed", range(4))
def test_selection_equals_exhaustive_published_search(seed):
    x, y, weights = simulate_problem(seed)
    bracket_subsamples, subsamples = draw_reference_subsamples()
    coarse = np.geomspace(1, 0.01, 21)
    lower, upper = compute_instability(
        count_reference_selections(x, y, weights, bracket_subsamples, coarse) / 5, weights
    )
    low, high = (coarse[np.argmin(np.abs(curve - 0.05))] for curve in (lower, upper))
    fine = (low * 10 ** (np.arange(np.ceil(25 * np.log10(high / low) - 1e-9) + 1) / 25))[::-1]
    counts = count_reference_selections(x, y, weights, subsamples, fine)
    grid_index = np.argmin(np.abs(compute_instability(counts / 8, weights)[0] - 0.05))

    selection = run_selection(x, y, weights)
    np.testing.assert_allclose(selection.penalty, fine[grid_index])
    np.testing.assert_array_equal(selection.counts, counts[:, :, grid_index])


def test_per_gene_penalty_equals_reference():
    x, y, weights = simulate_problem(0)
    grid = np.geomspace(1, 0.01, 51)
    counts = count_reference_selections(x, y, weights, draw_reference_subsamples()[1], grid)
    selection = run_selection(x, y, weights, per_gene=True)
    for gene in range(len(weights)):
        curve = compute_instability(counts[[gene]] / 8, weights[[gene]])[0]
        grid_index = np.argmin(np.abs(curve - 0.05).round(12) + ~counts[gene].any(axis=0))
        assert selection.penalty[gene] == pytest.approx(grid[grid_index])
        np.testing.assert_array_equal(selection.counts[gene], counts[gene, :, grid_index])


def test_unattainable_target_is_lowered(caplog):
    selection = run_selection(*simulate_problem(0, n_samples=24, n_predictors=650))
    assert selection.target == pytest.approx(0.042 / 3, rel=0.01)
    assert selection.penalty.min() > 0.05
    assert "lowered" in caplog.text


@pytest.mark.parametrize("per_gene", [False, True])
def test_edges_with_zero_instability_are_selected(per_gene):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 1))
    selection = run_selection(
        x, x + 0.1 * rng.normal(size=(40, 30)), np.ones((30, 1), dtype=np.float32), per_gene=per_gene
    )
    assert selection.counts.min() > 0


def test_result_is_invariant_to_chunks_and_threads(monkeypatch):
    x, y, weights = simulate_problem(0, n_genes=600)
    expected = run_selection(x, y, weights)
    monkeypatch.setattr(paths, "GENES_PER_TASK", paths.GENES_PER_PRODUCT)
    np.testing.assert_array_equal(run_selection(x, y, weights, n_jobs=2).counts, expected.counts)


@pytest.mark.parametrize(("n_samples", "size"), [(100, 63), (254, 160), (2000, 1000), (100_000, 3162)])
def test_subsample_size(n_samples, size):
    assert compute_subsample_size(n_samples) == size
