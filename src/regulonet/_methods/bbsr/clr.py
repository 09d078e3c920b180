"""Mutual information on equal-width bins, and the context likelihood of relatedness (CLR)."""

import numpy as np

from regulonet._utils.blocks import invert_std
from regulonet._utils.jit import kernel

N_BINS = 10
# The contingency tables of one gene with this many regulators fit in the L1 cache.
_TILE_SIZE = 64


@kernel
def discretize_columns(values: np.ndarray) -> np.ndarray:
    """Return the equal-width bin of each element of `values` (samples × variables), as variables × samples."""
    minimum = values[0].copy()
    maximum = values[0].copy()
    for row in values:
        for variable in range(len(row)):
            minimum[variable] = min(minimum[variable], row[variable])
            maximum[variable] = max(maximum[variable], row[variable])
    value_range = np.nextafter(maximum - minimum, np.inf)
    bins = np.empty(values.shape[::-1], np.uint8)
    for sample, row in enumerate(values):
        for variable in range(len(row)):
            fraction = (row[variable] - minimum[variable]) / value_range[variable]
            bins[variable, sample] = min(int(fraction * N_BINS), N_BINS - 1)
    return bins


@kernel
def _sum_marginal_terms(bins: np.ndarray, sample_counts: np.ndarray, x_log_x: np.ndarray) -> np.ndarray:
    """Return Σ c ln c over the bin counts c of each row of `bins`."""
    sums = np.zeros(len(bins))
    for variable in range(len(bins)):
        bin_counts = np.zeros(N_BINS, np.int64)
        for sample in range(len(sample_counts)):
            bin_counts[bins[variable, sample]] += sample_counts[sample]
        for count in bin_counts:
            sums[variable] += x_log_x[count]
    return sums


@kernel
def _sum_joint_terms(
    gene_bins: np.ndarray, indicators: np.ndarray, x_log_x: np.ndarray, tables: np.ndarray, sums: np.ndarray
) -> None:
    """Write to `sums` the Σ c ln c of one gene's contingency table with each regulator of a tile.

    `tables` is a buffer of zeros, and is reset to zeros.
    """
    for sample in range(len(gene_bins)):
        row = tables[gene_bins[sample]]
        increments = indicators[sample]
        for element in range(N_BINS * _TILE_SIZE):
            row[element] += increments[element]
    for regulator in range(_TILE_SIZE):
        sums[regulator] = 0.0
    for row in tables:
        for regulator in range(_TILE_SIZE):
            total = 0.0
            for regulator_bin in range(N_BINS):
                total += x_log_x[row[regulator_bin * _TILE_SIZE + regulator]]
            sums[regulator] += total
        row[:] = 0


@kernel
def compute_mutual_information(
    gene_bins: np.ndarray, regulator_bins: np.ndarray, sample_counts: np.ndarray
) -> np.ndarray:
    """Return the mutual information in nats, as genes × regulators.

    `sample_counts` holds each sample's multiplicity, and sums to at most 65,535. Adding a sample's row of bin
    indicators to a gene's tables updates many regulators in one SIMD instruction.
    """
    n = sample_counts.sum()
    x_log_x = np.arange(n + 1) * np.log(np.maximum(np.arange(n + 1), 1))
    gene_terms = _sum_marginal_terms(gene_bins, sample_counts, x_log_x)
    regulator_terms = _sum_marginal_terms(regulator_bins, sample_counts, x_log_x)
    information = np.empty((len(gene_bins), len(regulator_bins)), np.float32)
    tables = np.zeros((N_BINS, N_BINS * _TILE_SIZE), np.uint16)
    joint_terms = np.empty(_TILE_SIZE)
    for start in range(0, len(regulator_bins), _TILE_SIZE):
        size = min(_TILE_SIZE, len(regulator_bins) - start)
        indicators = np.zeros((len(sample_counts), N_BINS * _TILE_SIZE), np.uint16)
        for offset in range(size):
            for sample in range(len(sample_counts)):
                indicators[sample, regulator_bins[start + offset, sample] * _TILE_SIZE + offset] = sample_counts[sample]
        for gene in range(len(gene_bins)):
            _sum_joint_terms(gene_bins[gene], indicators, x_log_x, tables, joint_terms)
            for offset in range(size):
                total = joint_terms[offset] - gene_terms[gene] - regulator_terms[start + offset] + x_log_x[n]
                information[gene, start + offset] = total / n
    return information


def _compute_positive_z_scores(information: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Standardise each column of `information` by the same column of `background`, and clip at 0."""
    mean = background.mean(axis=0, dtype=np.float64)
    # One name for both large arrays, so that the first is freed.
    scores = background - mean.astype(np.float32)
    sum_of_squares = np.square(scores, out=scores).sum(axis=0, dtype=np.float64)
    std = np.sqrt(sum_of_squares / max(1, len(background) - 1))
    scores = information - mean.astype(np.float32)
    scores *= invert_std(std, mean).astype(np.float32)
    return np.maximum(scores, 0, out=scores)


def compute_clr(
    responses: np.ndarray, predictors: np.ndarray, sample_counts: np.ndarray, regulator_gene_index: np.ndarray
) -> np.ndarray:
    """Return the CLR scores of genes × regulators.

    The mutual information is standardised twice: against the regulator's with all genes, and with all regulators.
    `regulator_gene_index` holds the gene that each regulator may not regulate, or -1.
    """
    regulator_bins = discretize_columns(predictors)
    information = compute_mutual_information(discretize_columns(responses), regulator_bins, sample_counts)
    is_gene = regulator_gene_index >= 0
    information[regulator_gene_index[is_gene], np.flatnonzero(is_gene)] = 0
    background = compute_mutual_information(regulator_bins, regulator_bins, sample_counts)
    np.fill_diagonal(background, 0)
    scores = _compute_positive_z_scores(information, information) ** 2
    scores += _compute_positive_z_scores(information, background) ** 2
    return np.sqrt(scores, out=scores)
