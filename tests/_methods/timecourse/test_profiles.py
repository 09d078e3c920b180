import numpy as np
import pytest

from regulonet._methods.timecourse.profiles import compute_response_time, compute_trend_p_values, scale_profiles


def test_scaled_profiles_have_unit_amplitude_or_stay_zero():
    scaled = scale_profiles(np.array([[0.0, 0, 0], [1, -4, 0], [2, 1, 0]]))
    assert scaled.T.tolist() == [[0, 0.5, 1], [0, -1, 0.25], [0, 0, 0]]


@pytest.mark.parametrize(
    ("profile", "expected"),
    [([0, 0.1, 0.4], 20), ([0, -0.5, -1], 5), ([0, 0.25, -0.75], 20), ([0.5, 1, 1], 0), ([0, 0.2, 0.1], np.nan)],
)
def test_response_time(profile, expected):
    assert compute_response_time(np.array([0, 10, 30]), np.array(profile)) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("replicates", [[1, 1, 1, 1], [3, 1, 2, 2, 4], [2] * 8])
def test_trend_p_values_match_r_anova(replicates, rscript, tmp_path):
    times = 10.0 * np.arange(len(replicates)) ** 1.5
    sample_times = np.repeat(times, replicates)
    values = np.random.default_rng(0).normal(size=(len(sample_times), 4)) + np.outer(sample_times / 50, range(4))
    np.savetxt(tmp_path / "values.txt", np.column_stack([sample_times, values]))
    r_output = rscript(
        f"""x <- read.table("values.txt")
        for (y in x[-1]) cat(format(anova(lm(y ~ poly(x$V1, {min(len(times) - 2, 4)})))[1, 5], digits = 15), "")""",
        tmp_path,
    )
    means = np.array([values[sample_times == time].mean(axis=0) for time in times])
    within_ss = np.square(values - np.repeat(means, replicates, axis=0)).sum(axis=0)
    actual = compute_trend_p_values(times, means, np.array(replicates), within_ss)
    np.testing.assert_allclose(actual, np.array(r_output.split(), dtype=float), rtol=1e-8)


def test_trend_p_values_of_constant_and_exact_line():
    times = np.arange(5.0)
    actual = compute_trend_p_values(times, np.column_stack([np.full(5, 0.1), times]), np.ones(5), np.zeros(2))
    assert actual == pytest.approx([1, 0], abs=1e-6)
