"""Select the lasso's penalty by the stability of edges across subsamples (Liu et al. 2010; Müller et al. 2016)."""

from dataclasses import dataclass
from math import ceil, isqrt
from typing import NamedTuple

import numpy as np

from regulonet._methods.stars.paths import SubsamplePaths, fit_paths
from regulonet._utils.blocks import RowBlockMatrix, load_if_small
from regulonet._utils.logging import log_info

BRACKET_SUBSAMPLES = 5
# Grid points for each decade of λ.
BRACKET_STEPS = 10
FINAL_STEPS = 25
# The number of grid points by which the final search extends at a time.
EXTENSION_STEPS = 4
# With few samples the maximum instability is low, and the target is limited to this fraction of it.
MAX_TARGET_FRACTION = 1 / 3


class InstabilityCurve(NamedTuple):
    """Network-wide instability, its upper bound, and the mean number of predictors in a fit, at descending λ.

    The field names are public result columns.
    """

    penalty: np.ndarray
    instability: np.ndarray
    upper_bound: np.ndarray
    model_size: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The edges at the selected λ, and the curves that led to it."""

    # Genes × predictors: the number of subsamples that select each edge.
    counts: np.ndarray
    # Each gene's λ.
    penalty: np.ndarray
    target: float
    # None if λ is selected for each gene.
    bracket: InstabilityCurve | None
    final: InstabilityCurve


def compute_subsample_size(n_samples: int) -> int:
    """Return 63% of `n_samples`, as published for bulk data, but at most max(1000, 10√n)."""
    return min(63 * n_samples // 100, max(1000, isqrt(100 * n_samples)))


def draw_subsamples(
    n_samples: int, n_subsamples: int, rng: np.random.Generator
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return independent subsamples for the bracket, and `n_subsamples` that include every sample equally often.

    Each balanced subsample is distributed like an independent one, but together they vary less from seed to seed.
    """
    size = compute_subsample_size(n_samples)
    independent = [np.sort(rng.choice(n_samples, size, replace=False)) for _ in range(BRACKET_SUBSAMPLES)]
    balanced = []
    usage_counts = np.zeros(n_samples)
    for _ in range(n_subsamples):
        rows = np.sort(np.argpartition(usage_counts + rng.random(n_samples), size)[:size])
        usage_counts[rows] += 1
        balanced.append(rows)
    return independent, balanced


def _build_grid(highest: float, lowest: float, steps_per_decade: int) -> np.ndarray:
    """Return descending, logarithmically spaced λ that end exactly at `lowest` and start at or above `highest`."""
    n_steps = ceil(steps_per_decade * np.log10(highest / lowest) - 1e-9)
    return lowest * 10 ** (np.arange(n_steps, -1, -1) / steps_per_decade)


@dataclass(frozen=True, kw_only=True)
class _PenaltySearch:
    """The search for the λ whose instability is nearest `target`. It fits consecutive *segments* of a grid."""

    predictors: RowBlockMatrix
    responses: RowBlockMatrix
    weights: np.ndarray
    # Genes × 1: the number of predictors with a finite weight.
    n_allowed: np.ndarray
    target: float
    n_jobs: int | None

    def fit_segment(self, subsamples: list[np.ndarray], grid: np.ndarray) -> SubsamplePaths:
        """Fit every subsample along `grid`."""
        return fit_paths(self.predictors, self.responses, self.weights, subsamples, grid, self.n_jobs)

    def compute_curve(self, segments: list[SubsamplePaths]) -> InstabilityCurve:
        """Average `segments` over the network, with the instability made monotone in λ."""
        model_size = np.hstack([segment.model_size for segment in segments])
        total = np.hstack([segment.total_instability for segment in segments]).sum(axis=0)
        total_bound = np.sum(2 * model_size * (1 - model_size / self.n_allowed), axis=0)
        instability, upper_bound = np.maximum.accumulate([total, total_bound], axis=1) / self.n_allowed.sum()
        penalty = np.hstack([segment.grid for segment in segments])
        return InstabilityCurve(penalty, instability, upper_bound, model_size.mean(axis=0))

    def find_nearest_index(self, instability: np.ndarray, model_size: np.ndarray) -> np.ndarray:
        """Return the grid index nearest the target, along the last axis, avoiding empty models. Ties take larger λ."""
        return np.argmin(np.abs(instability - self.target) + (model_size == 0), axis=-1)

    def find_bracket_indices(self, curve: InstabilityCurve) -> np.ndarray:
        """Return the two grid indices at which the upper bound, and the instability, are nearest the target."""
        return self.find_nearest_index(np.array([curve.upper_bound, curve.instability]), curve.model_size)

    def trace_bracket(self, subsamples: list[np.ndarray]) -> InstabilityCurve:
        """Return the curves of bStARS from λ = 1 toward 0.01, extended by a decade if the target lies beyond an end.

        Small λ cost the most, so the curves stop where they pass the target.
        """
        segments = [self.fit_segment(subsamples, _build_grid(1, 0.1, BRACKET_STEPS))]
        if self.find_bracket_indices(self.compute_curve(segments))[0] == 0:
            segments.insert(0, self.fit_segment(subsamples, _build_grid(10, 1, BRACKET_STEPS)[:-1]))
        remaining = _build_grid(0.1, 0.001, BRACKET_STEPS)[1:]
        while (curve := self.compute_curve(segments)).instability[-1] < self.target and len(remaining):
            is_at_default_end = len(remaining) == BRACKET_STEPS
            if is_at_default_end and self.find_bracket_indices(curve)[1] < len(curve.penalty) - 1:
                break
            # Instability grows a little more slowly than 1/λ.
            expected_crossing = curve.penalty[-1] * (curve.instability[-1] / self.target) ** 1.2
            steps_left_in_decade = len(remaining) % BRACKET_STEPS or BRACKET_STEPS
            n_steps = min(np.count_nonzero(remaining > expected_crossing) + 1, steps_left_in_decade)
            segments.append(self.fit_segment(subsamples, remaining[:n_steps]))
            remaining = remaining[n_steps:]
        return curve

    def refine_bracket(self, subsamples: list[np.ndarray], bracket: InstabilityCurve) -> list[SubsamplePaths]:
        """Fit only as much of the fine grid within `bracket` as determines which λ is nearest the target."""
        lowest, highest = np.sort(bracket.penalty[self.find_bracket_indices(bracket)])
        grid = _build_grid(highest, lowest, FINAL_STEPS)
        # S independent subsamples show (S − 1)/S of the instability, which predicts where the fine curve crosses.
        unbiased = bracket.instability / (1 - 1 / BRACKET_SUBSAMPLES)
        if unbiased[-1] < self.target:
            return [self.fit_segment(subsamples, grid)]
        expected = np.interp(-np.log(grid), -np.log(bracket.penalty), unbiased)
        crossing_index = int(np.argmin(np.abs(expected - self.target)))
        start = max(0, crossing_index - 1)
        stop = crossing_index + 2
        segments = [self.fit_segment(subsamples, grid[start:stop])]
        while start > 0 and self.compute_curve(segments).instability[0] >= self.target:
            new_start = max(0, start - EXTENSION_STEPS)
            segments.insert(0, self.fit_segment(subsamples, grid[new_start:start]))
            start = new_start
        while stop < len(grid) and self.compute_curve(segments).instability[-1] < self.target:
            segments.append(self.fit_segment(subsamples, grid[stop : stop + EXTENSION_STEPS]))
            stop += EXTENSION_STEPS
        return segments


def _limit_target(target: float, subsample_size: int, n_predictors: int) -> float:
    """Return `target`, lowered if it is unattainable because a fit has fewer predictors than samples."""
    max_frequency = min(0.5, (subsample_size - 1) / n_predictors)
    limit = MAX_TARGET_FRACTION * 2 * max_frequency * (1 - max_frequency)
    if limit < target:
        log_info(
            f"With {subsample_size} samples in a subsample and {n_predictors:,} regulators, the instability target is "
            f"lowered from {target:g} to {limit:.3g}, a third of the maximum."
        )
    return min(target, limit)


def select_edges(
    predictors: RowBlockMatrix,
    responses: RowBlockMatrix,
    weights: np.ndarray,
    *,
    n_subsamples: int,
    target: float,
    per_gene: bool,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Selection:
    """Count how often the weighted lasso selects each edge, at the λ whose instability is nearest `target`.

    `weights` are penalty factors, genes × predictors, and infinite where an edge is excluded.
    """
    n_samples, n_predictors = predictors.shape
    bracket_subsamples, subsamples = draw_subsamples(n_samples, n_subsamples, rng)
    search = _PenaltySearch(
        predictors=load_if_small(predictors),
        responses=load_if_small(responses),
        weights=weights,
        n_allowed=np.maximum(np.isfinite(weights).sum(axis=1, keepdims=True), 1),
        target=_limit_target(target, compute_subsample_size(n_samples), n_predictors),
        n_jobs=n_jobs,
    )
    if per_gene:
        bracket = None
        paths = search.fit_segment(subsamples, _build_grid(1, 0.01, FINAL_STEPS))
        curve = search.compute_curve([paths])
        gene_instability = np.maximum.accumulate(paths.total_instability / search.n_allowed, axis=1)
        grid_indices = search.find_nearest_index(gene_instability, paths.model_size)
    else:
        bracket = search.trace_bracket(bracket_subsamples)
        segments = search.refine_bracket(subsamples, bracket)
        curve = search.compute_curve(segments)
        penalty = curve.penalty[search.find_nearest_index(curve.instability, curve.model_size)]
        paths = next(segment for segment in segments if penalty in segment.grid)
        grid_indices = np.full(len(weights), np.argmax(paths.grid == penalty))
    return Selection(
        counts=paths.count_selections(grid_indices),
        penalty=paths.grid[grid_indices],
        target=search.target,
        bracket=bracket,
        final=curve,
    )
