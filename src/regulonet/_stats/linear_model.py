"""A linear model for each gene, with variances moderated towards a trend in the mean (Smyth 2004; Law et al. 2014)."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from regulonet._utils.blocks import standardize


@dataclass(frozen=True)
class TwoGroupDesign:
    """The design of a comparison between a test group and a reference group, with covariates."""

    is_test: np.ndarray
    # Samples × rank: an orthonormal basis of the intercept and the covariates.
    nuisance: np.ndarray
    # The residual of `is_test` after regression on `nuisance`.
    adjusted_indicator: np.ndarray

    @property
    def residual_df(self) -> int:
        """The residual degrees of freedom."""
        return len(self.is_test) - self.nuisance.shape[1] - 1

    @property
    def is_confounded(self) -> bool:
        """Whether the group indicator is a linear combination of the covariates."""
        return bool(self.adjusted_indicator @ self.adjusted_indicator < 1e-8)

    @property
    def basis(self) -> np.ndarray:
        """An orthonormal basis of the full model, with the direction of the contrast last."""
        return np.column_stack([self.nuisance, self.adjusted_indicator / linalg.norm(self.adjusted_indicator)])


def build_two_group_design(is_test: np.ndarray, covariates: np.ndarray) -> TwoGroupDesign:
    """Return the design for the mask `is_test` and samples × `covariates`, which may be collinear."""
    nuisance = linalg.orth(np.column_stack([np.ones(len(is_test)), standardize(covariates)]), rcond=1e-10)
    return TwoGroupDesign(is_test, nuisance, is_test - nuisance @ (nuisance.T @ is_test))


def fit_spline_trend(values: np.ndarray, covariate: np.ndarray) -> tuple[np.ndarray, int]:
    """Fit `values` by a natural cubic spline with up to four knots, at quantiles of `covariate`.

    Return the fitted values and the number of parameters.
    """
    from scipy.interpolate import CubicSpline

    n_knots = 1 + int(np.searchsorted([3, 6, 30], len(values), side="right"))
    knots = np.unique(np.quantile(covariate, np.linspace(0, 1, n_knots)))
    if len(knots) < 2:
        return np.full(len(values), values.mean()), 1
    basis = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(covariate)
    coefficients, _, rank, _ = np.linalg.lstsq(basis, values)
    return basis @ coefficients, int(rank)


def _fit_variance_prior(variances: np.ndarray, residual_df: int, covariate: np.ndarray) -> tuple[np.ndarray, float]:
    """Return each gene's prior variance and the prior degrees of freedom, by matching moments of the log variances."""
    from scipy.optimize import brentq

    half_df = residual_df / 2
    floored = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    log_variances = np.log(floored) - special.digamma(half_df) + np.log(half_df)
    trend, n_parameters = fit_spline_trend(log_variances, covariate)
    trend_df = len(log_variances) - n_parameters
    if trend_df <= 0:
        return variances, 0.0
    # The variance around the trend, beyond that of χ² sampling.
    excess_variance = ((log_variances - trend) ** 2).sum() / trend_df - special.polygamma(1, half_df)
    if excess_variance < 1e-9:
        return np.exp(trend), np.inf
    half_prior_df = brentq(lambda x: special.polygamma(1, x) - excess_variance, 1e-6, 1e10, rtol=1e-12)
    return np.exp(trend + special.digamma(half_prior_df) - np.log(half_prior_df)), 2 * half_prior_df


@dataclass(frozen=True, kw_only=True)
class ModeratedTest:
    """For each gene: the difference between the groups, its moderated t and p-value, and the prior variance."""

    effect: np.ndarray
    statistic: np.ndarray
    p_value: np.ndarray
    prior_variance: np.ndarray
    prior_df: float


def run_moderated_test(
    values: np.ndarray, design: TwoGroupDesign, covariate: np.ndarray | None = None
) -> ModeratedTest:
    """Test each column of replicates × genes. The variances follow a trend in `covariate`, by default the mean."""
    basis = design.basis
    residual_df = design.residual_df
    means = values.mean(axis=0)
    residuals = values - means
    coordinates = basis.T @ residuals
    residuals -= basis @ coordinates
    variances = np.einsum("ij,ij->j", residuals, residuals) / residual_df

    prior_variance, prior_df = _fit_variance_prior(variances, residual_df, means if covariate is None else covariate)
    data_weight = residual_df / (residual_df + prior_df)
    posterior_std = np.sqrt(data_weight * variances + (1 - data_weight) * prior_variance)
    statistic = np.divide(coordinates[-1], posterior_std, out=np.zeros_like(posterior_std), where=posterior_std > 0)
    total_df = min(residual_df + prior_df, residual_df * len(means))
    return ModeratedTest(
        effect=coordinates[-1] / linalg.norm(design.adjusted_indicator),
        statistic=statistic,
        p_value=2 * special.stdtr(total_df, -np.abs(statistic)),
        prior_variance=prior_variance,
        prior_df=prior_df,
    )
