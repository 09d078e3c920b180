"""Test whether a TF's targets differ between the conditions by more than they vary between replicates.

The targets of a TF are correlated, so a comparison with other genes overstates the evidence. These tests hold for any
correlation between genes.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from regulonet._methods.conditions.driver_scores import center_in_strata, normalize_regulons
from regulonet._stats.linear_model import ModeratedTest, TwoGroupDesign, run_moderated_test

# Further residual directions add negligible power, and the cost is quadratic in their number.
MAX_RESIDUAL_DIRECTIONS = 32

_BISECTION_STEPS = 40
# A floor that prevents division by zero.
_TINY = 1e-300


def compute_quadratic_form_tail(weights: np.ndarray) -> np.ndarray:
    """Return P(Σ weight × χ²₁ ≥ 0) for each row of `weights`, by the saddlepoint approximation (Kuonen 1999).

    The result is 1 where the mean of the sum is not negative, since only small probabilities matter.
    """
    weights = weights / np.maximum(np.abs(weights).max(axis=1, keepdims=True), _TINY)
    # The saddlepoint is the root of K′, where K is the cumulant generating function.
    lower = np.zeros(len(weights))
    upper = 0.5 / np.maximum(weights.max(axis=1), 1e-12)
    for _ in range(_BISECTION_STEPS):
        saddlepoint = (lower + upper) / 2
        derivative_terms = weights / (1 - 2 * saddlepoint[:, None] * weights)
        is_above_root = derivative_terms.sum(axis=1) > 0
        lower = np.where(is_above_root, lower, saddlepoint)
        upper = np.where(is_above_root, saddlepoint, upper)
    # As in Kuonen's formula, w = √(−2K) and v = saddlepoint × √K″.
    w = np.sqrt(np.maximum(np.log1p(-2 * saddlepoint[:, None] * weights).sum(axis=1), 1e-8))
    v = np.maximum(saddlepoint * np.sqrt(2 * (derivative_terms**2).sum(axis=1)), 1e-8)
    is_in_tail = (weights.sum(axis=1) < 0) & (w > 0.1)
    return np.where(is_in_tail, special.ndtr(-w - np.log(v / w) / w), 1)


def _compute_scaled_residuals(expression: np.ndarray, design: TwoGroupDesign, gene_tests: ModeratedTest) -> np.ndarray:
    """Return `expression` without the covariates' effects, divided by a moderated SD that ignores the conditions."""
    residuals = expression - design.nuisance @ (design.nuisance.T @ expression)
    residual_df = design.residual_df + 1
    data_weight = residual_df / (residual_df + gene_tests.prior_df)
    variances = data_weight * (residuals**2).sum(axis=0) / residual_df + (1 - data_weight) * gene_tests.prior_variance
    return residuals / np.sqrt(np.maximum(variances, _TINY))


def _build_rotation_basis(design: TwoGroupDesign) -> np.ndarray:
    """Return orthonormal replicates × directions: the contrast's direction, then residual directions."""
    # Cosines give directions to which every replicate contributes.
    frequencies = 1 + np.arange(min(design.residual_df, MAX_RESIDUAL_DIRECTIONS))
    cosines = np.cos(np.outer(np.arange(len(design.is_test)), frequencies))
    basis, _ = np.linalg.qr(np.column_stack([design.basis, cosines]))
    return basis[:, design.nuisance.shape[1] :]


def _compute_rotation_p_values(lower_triangles: np.ndarray, n_directions: int) -> np.ndarray:
    """Test for a change in either direction, given the lower triangle of a matrix G for each TF.

    The sum of the targets' squared changes along a direction v is vᵀGv. Under the null hypothesis, the contrast is a
    uniformly random direction.
    """
    quadratic_forms = np.zeros((len(lower_triangles), n_directions, n_directions))
    quadratic_forms[:, *np.tril_indices(n_directions)] = lower_triangles
    observed = quadratic_forms[:, :1, 0]
    return compute_quadratic_form_tail(np.linalg.eigvalsh(quadratic_forms) - observed)


def _compute_mrna_p_values(expression: np.ndarray, design: TwoGroupDesign) -> np.ndarray:
    """Return unmoderated t-test p-values. TFs vary more than most genes, so moderation would understate them."""
    centred = expression - expression.mean(axis=0)
    coordinates = design.basis.T @ centred
    variances = ((centred - design.basis @ coordinates) ** 2).sum(axis=0) / design.residual_df
    return 2 * special.stdtr(design.residual_df, -np.abs(coordinates[-1]) / np.sqrt(np.maximum(variances, _TINY)))


def run_replicate_tests(
    expression: np.ndarray,
    design: TwoGroupDesign,
    gene_tests: ModeratedTest,
    regulons: Sequence[sparse.csc_array],
    tf_gene_indices: np.ndarray,
    strata: np.ndarray,
) -> np.ndarray:
    """Return each TF's p-value: the Bonferroni-corrected minimum over the tests of its targets and of its mRNA.

    `expression` is replicates × genes, and `tf_gene_indices` each TF's column of it, or -1. Each of `regulons` is
    genes × TFs, and is tested for a signed and for an absolute change.
    """
    residuals = _compute_scaled_residuals(expression, design, gene_tests).T
    projections = residuals @ _build_rotation_basis(design)
    n_directions = projections.shape[1]
    rows, columns = np.tril_indices(n_directions)
    products = center_in_strata(projections[:, rows] * projections[:, columns], strata)
    residuals = center_in_strata(residuals, strata)

    p_values = np.full((len(regulons), 2, regulons[0].shape[1]), np.nan)
    for (shift_p_values, magnitude_p_values), weights in zip(p_values, regulons, strict=True):
        has_regulon = np.diff(weights.indptr) > 0
        weights = weights[:, has_regulon]
        sums = residuals.T @ normalize_regulons(weights, strata)
        shift_p_values[has_regulon] = run_moderated_test(sums, design, covariate=np.zeros(sums.shape[1])).p_value
        magnitude_p_values[has_regulon] = _compute_rotation_p_values(abs(weights).T @ products, n_directions)
    mrna_p_values = np.maximum(gene_tests.p_value, _compute_mrna_p_values(expression, design))
    tests = np.vstack([*p_values, np.where(tf_gene_indices >= 0, mrna_p_values[tf_gene_indices], np.nan)])
    return np.minimum(1, np.fmin.reduce(tests) * np.isfinite(tests).sum(axis=0))
