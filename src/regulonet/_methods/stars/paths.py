"""Fit the lasso along a grid of λ in each subsample, and count how often each edge is selected."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from regulonet._stats.lasso.solver import Supports, solve_lasso_path
from regulonet._utils.blocks import RowBlockMatrix, standardize
from regulonet._utils.jit import kernel
from regulonet._utils.parallel import map_chunks, split_range

GENES_PER_PRODUCT = 256
GENES_PER_TASK = 32 * GENES_PER_PRODUCT
# This many subsamples, or fewer, would leave threads idle, so the genes are split in two as well.
MAX_SUBSAMPLES_TO_SPLIT = 5


@dataclass(frozen=True, kw_only=True)
class SubsamplePaths:
    """Every gene's supports in every subsample, along a descending `grid` of λ."""

    grid: np.ndarray
    n_predictors: int
    # Each chunk of genes with its supports, whose `offsets` have a row for each subsample.
    chunks: list[tuple[slice, Supports]]
    # Genes × λ: the mean number of predictors in a fit, and the sum of the edges' instabilities.
    model_size: np.ndarray
    total_instability: np.ndarray

    def count_selections(self, grid_indices: np.ndarray) -> np.ndarray:
        """Return how many subsamples select each edge (genes × predictors), at each gene's index into `grid`."""
        return np.concatenate(
            [_count_selections(supports, self.n_predictors, grid_indices[genes]) for genes, supports in self.chunks]
        )


def compute_cross_products(predictors: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardise as glmnet does, and return ``ZᵀZ/m`` and, in single precision, ``YᵀZ/m``."""
    design = standardize(predictors)
    scaled_design = (design / len(design)).astype(np.float32)
    correlations = np.empty((responses.shape[1], design.shape[1]), dtype=np.float32)
    for genes in split_range(responses.shape[1], GENES_PER_PRODUCT):
        standardized = standardize(responses[:, genes], ddof=1).astype(np.float32)
        np.matmul(standardized.T, scaled_design, out=correlations[genes])
    design /= np.sqrt(len(design))
    return design.T @ design, correlations


def _fit_subsample(
    task: tuple[np.ndarray, slice],
    predictors: RowBlockMatrix,
    responses: RowBlockMatrix,
    weights: np.ndarray,
    grid: np.ndarray,
) -> Supports:
    rows, genes = task
    gram, correlations = compute_cross_products(predictors[rows], responses[rows][:, genes])
    supports = solve_lasso_path(gram, correlations, weights[genes], grid, rank=len(rows) - 1)
    # The coefficients are not needed, and would take most of the memory.
    return supports._replace(coefficient=np.empty(0))


@kernel
def _sum_selection_counts(supports: Supports, n_predictors: int, n_lambdas: int) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each gene and λ, the sum of its edges' selection counts, and the sum of their squares."""
    n_genes = supports.offsets.shape[1] - 1
    sums = np.zeros((n_genes, n_lambdas))
    squared_sums = np.zeros((n_genes, n_lambdas))
    for gene in range(n_genes):
        # A difference array along the grid, which the second loop accumulates into counts.
        counts = np.zeros((n_lambdas + 1, n_predictors), dtype=np.int32)
        for offsets in supports.offsets:
            for row in range(offsets[gene], offsets[gene + 1]):
                counts[supports.start[row], supports.predictor[row]] += 1
                counts[supports.stop[row], supports.predictor[row]] -= 1
        for grid_index in range(n_lambdas):
            total = 0
            squared_total = 0
            for predictor in range(n_predictors):
                count = counts[grid_index, predictor]
                counts[grid_index + 1, predictor] += count
                total += count
                squared_total += count * count
            sums[gene, grid_index] = total
            squared_sums[gene, grid_index] = squared_total
    return sums, squared_sums


@kernel
def _count_selections(supports: Supports, n_predictors: int, grid_indices: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(grid_indices), n_predictors), dtype=np.uint16)
    for gene, grid_index in enumerate(grid_indices):
        for offsets in supports.offsets:
            for row in range(offsets[gene], offsets[gene + 1]):
                counts[gene, supports.predictor[row]] += supports.start[row] <= grid_index < supports.stop[row]
    return counts


def _stack_supports(fits: list[Supports]) -> Supports:
    """Concatenate the `fits` of one chunk of genes, into supports whose `offsets` have a row for each subsample."""
    first_rows = np.cumsum([0, *(len(fit.predictor) for fit in fits[:-1])])
    offsets = np.stack([fit.offsets + first_row for fit, first_row in zip(fits, first_rows, strict=True)])
    _, *columns = zip(*fits, strict=True)
    return Supports(offsets, *(np.concatenate(column) for column in columns))


def fit_paths(
    predictors: RowBlockMatrix,
    responses: RowBlockMatrix,
    weights: np.ndarray,
    subsamples: list[np.ndarray],
    grid: np.ndarray,
    n_jobs: int | None,
) -> SubsamplePaths:
    """Fit each of `subsamples` (row indices) along `grid`, with the penalty `weights` (genes × predictors)."""
    n_genes, n_predictors = weights.shape
    n_subsamples = len(subsamples)
    min_chunks = 2 if n_subsamples <= MAX_SUBSAMPLES_TO_SPLIT else 1
    products_per_chunk = ceil(n_genes / min_chunks / GENES_PER_PRODUCT)
    gene_chunks = split_range(n_genes, min(GENES_PER_TASK, products_per_chunk * GENES_PER_PRODUCT))
    tasks = [(rows, genes) for genes in gene_chunks for rows in subsamples]
    fits = list(
        map_chunks(_fit_subsample, tasks, predictors, responses, weights, grid, n_jobs=n_jobs, description="Lasso fits")
    )
    stacked = [_stack_supports(fits[chunk]) for chunk in split_range(len(tasks), n_subsamples)]
    chunk_sums = [_sum_selection_counts(supports, n_predictors, len(grid)) for supports in stacked]
    sums, squared_sums = np.concatenate(chunk_sums, axis=1)
    # An edge selected with frequency θ has instability 2θ(1 − θ), so a gene's total is 2(Σθ − Σθ²).
    model_size = sums / n_subsamples
    return SubsamplePaths(
        grid=grid,
        n_predictors=n_predictors,
        chunks=list(zip(gene_chunks, stacked, strict=True)),
        model_size=model_size,
        total_instability=2 * (model_size - squared_sums / n_subsamples**2),
    )
