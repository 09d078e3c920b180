import numpy as np
import pytest
from scipy import stats

from regulonet._methods.conditions.replicate_tests import compute_quadratic_form_tail


@pytest.mark.parametrize(
    ("numerator_df", "denominator_df", "statistic"), [(1, 4, 20), (1, 30, 25), (5, 20, 8), (2, 2, 1e4)]
)
def test_saddlepoint_approximation_matches_f_distribution(numerator_df, denominator_df, statistic):
    weights = np.array([[1 / numerator_df] * numerator_df + [-statistic / denominator_df] * denominator_df])
    expected = stats.f.sf(statistic, numerator_df, denominator_df)
    assert compute_quadratic_form_tail(weights)[0] == pytest.approx(expected, rel=0.2)


def test_degenerate_forms_are_not_significant():
    assert compute_quadratic_form_tail(np.array([[0.0, 0, 0], [1, 1, -1]])).tolist() == [1, 1]
