from fractions import Fraction
from math import comb, log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from regulonet._stats.hypergeometric import (
    compute_hypergeometric_tail,
    compute_log_hypergeometric_tail,
    compute_overlaps,
)


def compute_exact_tail(overlap, universe, a, b):
    n_draws = sum(comb(a, k) * comb(universe - a, b - k) for k in range(max(overlap, 0), min(a, b) + 1))
    return Fraction(n_draws, comb(universe, b))


@given(st.data())
def test_tail_matches_exact_arithmetic(data):
    universe = data.draw(st.integers(0, 60))
    a = data.draw(st.integers(0, universe))
    b = data.draw(st.integers(0, universe))
    overlaps = range(-1, min(a, b) + 2)
    expected = [float(compute_exact_tail(overlap, universe, a, b)) for overlap in overlaps]
    np.testing.assert_allclose(compute_hypergeometric_tail(overlaps, universe, a, b), expected, rtol=1e-12)


@pytest.mark.parametrize("overlap", [1, 20, 30, 31, 60, 200, 300])
def test_tail_has_twelve_significant_digits_in_large_universe(overlap):
    expected = float(compute_exact_tail(overlap, 20_000, 2000, 300))
    assert compute_hypergeometric_tail(overlap, 20_000, 2000, 300) == pytest.approx(expected, rel=1e-12, abs=0)


def test_log_tail_does_not_underflow():
    assert compute_log_hypergeometric_tail(500, 20_000, 500, 500) == pytest.approx(-log(comb(20_000, 500)), rel=1e-13)


def test_counts_broadcast_and_invalid_sizes_return_nan():
    tails = compute_hypergeometric_tail(np.ones((2, 3)), 10, np.array([[2], [11]]), np.array([1, 2, 3], dtype=np.uint8))
    np.testing.assert_allclose(tails[0], [float(compute_exact_tail(1, 10, 2, b)) for b in (1, 2, 3)])
    assert np.isnan(tails[1]).all()
    assert compute_hypergeometric_tail([], 10, 2, 2).shape == (0,)


def test_overlaps_match_set_intersections():
    rng = np.random.default_rng(0)
    sets_a = rng.normal(size=(40, 5)) * (rng.random((40, 5)) < 0.2)
    sets_b = rng.random((40, 7)) < 0.15
    expected = [
        (a, b, len(x & y), len(x), len(y), float(compute_exact_tail(len(x & y), 40, len(x), len(y))))
        for a, x in enumerate(set(np.flatnonzero(column)) for column in sets_a.T)
        for b, y in enumerate(set(np.flatnonzero(column)) for column in sets_b.T)
        if x & y
    ]
    np.testing.assert_allclose(np.column_stack(compute_overlaps(sparse.csr_array(sets_a), sets_b)), expected)
