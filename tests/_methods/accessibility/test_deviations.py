import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from regulonet._methods.accessibility import deviations
from regulonet._methods.accessibility.deviations import compute_deviations
from regulonet._methods.accessibility.reads import PeakReads, compute_peak_totals
from regulonet._methods.accessibility.strata import MAX_STRATA, assign_peak_strata


def draw_inputs(depth):
    rng = np.random.default_rng(0)
    gc_content = rng.uniform(0.3, 0.7, 600)
    means = depth * rng.lognormal(0, 0.7, 600) * np.exp(np.outer(rng.normal(0, 3, 30), gc_content - 0.5))
    counts = rng.poisson(means).astype(float)
    counts[0] += counts.sum(axis=0) == 0
    return counts, rng.random((600, 6)) < gc_content[:, None] ** 3, gc_content


def compute_z_scores(counts, sites, gc_content, n_jobs=1):
    reads = PeakReads(matrix=counts, is_binary=False)
    totals = compute_peak_totals(reads, n_jobs)
    return compute_deviations(reads, sparse.csr_array(sites, dtype=np.int32), gc_content, totals, n_jobs)


def sample_z_scores(counts, sites, gc_content, draw_count):
    """chromVAR's definition, with each peak's replacements drawn from its stratum."""
    rng = np.random.default_rng(1)
    strata = assign_peak_strata(gc_content, [counts.sum(axis=0)])
    replacements = np.array([rng.choice(np.flatnonzero(strata == stratum), draw_count) for stratum in strata])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    sites = sites.astype(float)
    observed, *background = (
        (counts[:, peaks] @ sites) / (expected[:, peaks] @ sites) - 1 for peaks in [slice(None), *replacements.T]
    )
    return (observed - np.mean(background, axis=0)) / np.std(background, axis=0)


@pytest.mark.parametrize("depth", [0.1, 1000])
def test_closed_form_matches_sampled_background(depth):
    inputs = draw_inputs(depth)
    np.testing.assert_allclose(compute_z_scores(*inputs), sample_z_scores(*inputs, 3000), rtol=0.06, atol=0.08)


def test_storage_and_workers_do_not_change_scores(monkeypatch):
    monkeypatch.setattr(deviations, "SAMPLES_PER_CHUNK", 7)
    counts, sites, gc_content = draw_inputs(0.5)
    matrix = sparse.csr_matrix(counts.astype(np.int32))
    np.testing.assert_array_equal(
        compute_z_scores(matrix, sites, gc_content, n_jobs=3), compute_z_scores(counts, sites, gc_content)
    )
    np.testing.assert_array_equal(matrix.toarray(), counts)


def test_empty_and_proportional_samples_score_zero():
    counts, sites, gc_content = draw_inputs(50)
    assert not compute_z_scores(np.outer([1, 3, 0], counts[0]), sites, gc_content).any()


@given(st.integers(1, 3000), st.integers(1, 50), st.integers(0, 100))
def test_strata_do_not_depend_on_peak_order(peak_count, level_count, seed):
    rng = np.random.default_rng(seed)
    gc_content, totals = rng.integers(level_count, size=(2, peak_count))
    order = rng.permutation(peak_count)
    strata = assign_peak_strata(gc_content, [totals])
    np.testing.assert_array_equal(assign_peak_strata(gc_content[order], [totals[order]]), strata[order])
    assert np.bincount(strata).all()


def test_stratum_count_is_bounded():
    gc_content, totals = np.random.default_rng(0).random((2, 200_000))
    assert 0.9 * MAX_STRATA < assign_peak_strata(gc_content, [totals]).max() < MAX_STRATA
