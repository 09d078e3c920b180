import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from regulonet._methods.llm3d.loglinear import compute_degrees_of_freedom, compute_deviances, select_models
from regulonet._methods.llm3d.model_selection import compute_score_variances

LOGLIN_SCRIPT = """
margins <- list(list(1, 2, 3), list(1:2, 3), list(c(1, 3), 2), list(2:3, 1), list(1:2, c(1, 3)), list(1:2, 2:3),
                list(c(1, 3), 2:3), list(1:2, c(1, 3), 2:3), list(1:3))
for (counts in strsplit(readLines("tables.txt"), " ")) {
  table <- aperm(array(as.numeric(counts), c(length(counts) / 4, 2, 2)))
  fits <- lapply(margins, function(m) suppressWarnings(loglin(table, m, eps = 1e-10, iter = 20000, print = FALSE)))
  cat(format(c(sapply(fits, `[[`, "lrt"), sapply(fits, `[[`, "df")), digits = 15), "\n")
}
"""


def test_deviances_match_worked_example():
    actual = compute_deviances(np.array([[[[20, 5, 15], [30, 35, 95]], [[80, 70, 450], [270, 290, 2640]]]]))
    expected = [105.2625, 102.8981, 36.2914, 76.5775, 33.9270, 74.2131, 7.6064, 7.0217, 0]
    np.testing.assert_allclose(actual[0], expected, atol=5e-5)
    assert select_models(actual, 3) == [8]


def test_deviances_match_r_loglin(rscript, tmp_path):
    rng = np.random.default_rng(0)
    tables = [
        rng.poisson(rng.lognormal(level, 2, (2, 2, k))) for k in (2, 3, 7) for level in (0, 2, 4) for _ in range(25)
    ]
    tables = [table for table in tables if table.any()]
    assert sum(not table.all() for table in tables) > 100
    (tmp_path / "tables.txt").write_text("".join(" ".join(map(str, table.ravel())) + "\n" for table in tables))
    for table, expected in zip(tables, np.loadtxt(io.StringIO(rscript(LOGLIN_SCRIPT, tmp_path))), strict=True):
        actual = compute_deviances(table[None])[0]
        # Where the odds ratio is 0 or infinite, M7 fits exactly, and loglin's G² converges slowly to 0.
        tolerance = np.where((np.arange(9) == 7) & (actual == 0), 0.02, 1e-7)
        assert (np.abs(actual - expected[:9]) <= tolerance).all(), table
        assert list(compute_degrees_of_freedom(table.shape[2])) == list(expected[9:])


@given(arrays(np.int64, (1, 2, 2, 3), elements=st.integers(0, 3) | st.integers(0, 20_000)))
def test_nested_models_have_ordered_deviances(table):
    actual = compute_deviances(table)[0]
    submodels = {1: [0], 2: [0], 3: [0], 4: [1, 2], 5: [1, 3], 6: [2, 3], 7: [4, 5, 6]}
    for model, nested in submodels.items():
        assert 0 <= actual[model] <= actual[nested].min() + 1e-7
    np.testing.assert_allclose(compute_deviances(table[:, ::-1, :, ::-1])[0], actual, atol=1e-7)


def test_aic_tie_selects_simpler_model():
    assert select_models(np.array([[90, 90, 90, 90, 90, 90, 6, 4 - 1e-12, 0]]), 3) == [6]


def test_score_variance_averages_over_cluster_pairs():
    residuals = np.random.default_rng(0).normal(size=(6, 3))
    actual = compute_score_variances(np.array([0, 0, 0, 0, 0, 2]), residuals, 3)
    pairs = [np.var(residuals[:5, a] - residuals[:5, b], ddof=1) for a, b in [(0, 1), (0, 2), (1, 2)]]
    assert actual[0] == pytest.approx(np.mean(pairs))
    assert np.isnan(actual[1:]).all()
