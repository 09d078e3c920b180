import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regulonet._methods.timecourse.lags import LaggedProfiles, compute_lag_prior
from regulonet._methods.timecourse.pair_statistics import (
    NullDistribution,
    compute_pair_statistics,
    draw_balanced_sample,
)

SERIES_TIMES = [np.arange(0.0, 100, 10), np.array([0.0, 5, 20, 40, 70, 90])]
LAGS = np.array([0.0, 10, 25])


def shift_profiles(regulators, targets):
    return LaggedProfiles.from_series(SERIES_TIMES, LAGS, regulators, targets)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_pair_statistics_match_definition(seed):
    prior = compute_lag_prior(LAGS)
    null_genes, regulators = np.random.default_rng(seed).normal(size=(2, 16, 8)).cumsum(axis=1)
    regulators[:, 0] = 0
    regulators[:, 1] = null_genes[:, 0]
    null_profiles = shift_profiles(null_genes, null_genes)
    null_correlations = null_profiles.compute_correlations()[:, ~np.eye(8, dtype=bool)]

    def find_best_lag(rho):
        tails = (1 + (null_correlations**2 >= rho[:, None] ** 2).sum(axis=1)) / (1 + null_correlations.shape[1])
        lag = min(range(3), key=lambda index: (tails[index], -abs(rho[index]), index))
        return lag, tails[lag]

    null_lags, null_tails = map(np.array, zip(*map(find_best_lag, null_correlations.T), strict=True))
    null_probability = (1 + np.bincount(null_lags, minlength=3)) / (3 + len(null_lags))
    ratio = null_probability / (0.92 * null_probability + 0.08 * prior)
    null_sigma = -np.log10(null_tails * ratio[null_lags])
    profiles = shift_profiles(regulators, null_genes)
    actual = compute_pair_statistics(profiles, NullDistribution.from_profiles(null_profiles, prior, 0.08), n_jobs=1)
    for pair in np.ndindex(8, 8):
        rho = profiles.compute_correlations()[:, *pair]
        lag, tail = find_best_lag(rho)
        assert (actual.lag_index[pair], actual.correlation[pair]) == (lag, rho[lag])
        n_as_extreme = (null_sigma >= -np.log10(tail * ratio[lag]) - 1e-12).sum()
        assert actual.p_value[pair] == pytest.approx((1 + n_as_extreme) / (1 + len(null_sigma)))


def test_p_values_of_independent_random_walks_are_uniform():
    null_genes, regulators, targets = np.random.default_rng(0).normal(size=(3, 16, 200)).cumsum(axis=1)
    null = NullDistribution.from_profiles(shift_profiles(null_genes, null_genes), compute_lag_prior(LAGS), 0.08)
    p_values = compute_pair_statistics(shift_profiles(regulators, targets), null).p_value
    assert [np.mean(p_values < level) for level in (0.05, 0.5)] == pytest.approx([0.05, 0.5], rel=0.2)


def test_sample_is_balanced_until_one_class_is_exhausted():
    is_induced = np.arange(100) < 80
    rng = np.random.default_rng(0)
    assert is_induced[draw_balanced_sample(is_induced, 30, rng)].sum() == 15
    assert is_induced[draw_balanced_sample(is_induced, 60, rng)].sum() == 40
