import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from regulonet._stats.multiple_testing import adjust_p_values


@pytest.mark.parametrize(("method", "expected"), [("fdr_bh", [0.03, 0.04, 0.04]), ("holm", [0.03, 0.06, 0.06])])
def test_nan_is_not_counted_as_test(method, expected):
    adjusted = adjust_p_values([[0.01, np.nan], [0.04, 0.03]], method)
    np.testing.assert_allclose(adjusted, [[expected[0], np.nan], expected[1:]])
    assert adjust_p_values([], method).shape == (0,)


@pytest.mark.parametrize("method", ["fdr_bh", "holm"])
def test_omitted_tests_count_as_p_value_one(method):
    p_values = np.random.default_rng(0).random(30) ** 6
    np.testing.assert_allclose(
        adjust_p_values(p_values, method, n_tests=50), adjust_p_values([*p_values, *[1] * 20], method)[:30]
    )


@pytest.mark.parametrize("method", ["fdr_bh", "holm"])
def test_adjustment_matches_statsmodels_for_any_memory_layout(method):
    p_values = (np.random.default_rng(0).random((20, 10)) ** 6).round(4).T
    expected = multipletests(p_values.ravel(), method=method)[1].reshape(p_values.shape)
    np.testing.assert_allclose(adjust_p_values(p_values, method), expected)
