import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regulonet._methods.timecourse.lags import LaggedProfiles, compute_default_lags, compute_lag_prior, supports_lag

PUBLISHED_LAGS = np.arange(0.0, 81, 10)
PUBLISHED_TIMES = np.array([0.0, 20, 40, 60, 80, 120, 240])


def correlate_all_pairs(series_times, lags, profiles):
    return LaggedProfiles.from_series(series_times, lags, profiles, profiles).compute_correlations()


def test_lag_prior_matches_published_values():
    expected = [0, 0.0034, 0.0736, 0.2125, 0.2690, 0.2168, 0.1313, 0.0653, 0.0281]
    np.testing.assert_allclose(compute_lag_prior(PUBLISHED_LAGS), expected, atol=5e-5)
    np.testing.assert_allclose(compute_lag_prior(PUBLISHED_LAGS / 60, mean=0.75), expected, atol=5e-5)


def test_default_lags_match_published_grid():
    np.testing.assert_allclose(compute_default_lags([PUBLISHED_TIMES]), PUBLISHED_LAGS)


def test_supports_lag_requires_three_times_and_three_measurements():
    assert supports_lag(PUBLISHED_TIMES, 80)
    assert not supports_lag(np.array([0.0, 20, 60, 80, 90]), 80)
    assert not supports_lag(np.array([0.0, 10, 20, 1000]), 80)


@given(st.lists(st.integers(1, 60), min_size=3, max_size=10), st.sampled_from([1 / 60, 0.1, 1 / 1440, 60]))
def test_lags_and_correlations_are_invariant_to_time_unit(intervals, unit):
    times = np.cumsum([0.0, *intervals])
    lags = compute_default_lags([times])
    np.testing.assert_allclose(compute_default_lags([times * unit]), lags * unit)
    profiles = np.random.default_rng(0).normal(size=(len(times), 3))
    expected = correlate_all_pairs([times], lags, profiles)
    np.testing.assert_allclose(correlate_all_pairs([times * unit], lags * unit, profiles), expected, atol=1e-6)


def test_correlations_match_corrcoef_and_are_zero_for_constant_gene():
    series_times = [np.array([0.0, 5, 20, 45, 60, 100]), np.array([10.0, 30, 35, 70, 90])]
    profiles = np.column_stack([np.random.default_rng(0).normal(size=(11, 2)), np.full(11, 0.3)])
    actual = correlate_all_pairs(series_times, np.array([0, 25.0]), profiles)
    for lag_index, lag in enumerate([0, 25]):
        pairs = [
            (course[row, 0], np.interp(time + lag, times, course[:, 1]))
            for times, course in zip(series_times, np.split(profiles, [6]), strict=True)
            for row, time in enumerate(times)
            if time + lag <= times[-1]
        ]
        assert actual[lag_index, 0, 1] == pytest.approx(np.corrcoef(np.transpose(pairs))[0, 1], abs=1e-6)
    assert not actual[:, 2].any()
    assert not actual[:, :, 2].any()
