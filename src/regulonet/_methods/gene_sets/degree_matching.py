"""Adjustment of enrichment tests for each gene's in-degree, since long genes have more edges from every regulator."""

import numpy as np
from scipy import sparse

from regulonet._stats.hypergeometric import Overlaps, compute_hypergeometric_tail

# With fewer regulators, a gene with a bias towards edges is indistinguishable from one that is truly co-regulated.
MIN_REGULATORS_FOR_DEGREES = 10
MAX_ITERATIONS = 500


def _fit_edge_probabilities(out_degrees: np.ndarray, in_degrees: np.ndarray, gene_counts: np.ndarray) -> np.ndarray:
    """Return regulators × distinct `in_degrees`: edge probabilities whose expected degrees equal the observed ones.

    The odds of an edge are a regulator factor times a gene factor. `gene_counts` has the number of genes of each
    in-degree.
    """
    scale = np.sqrt(out_degrees.sum())
    regulator_factors = out_degrees / scale
    gene_factors = in_degrees / scale

    def compute_non_edge_probabilities() -> np.ndarray:
        return 1 / (1 + np.outer(regulator_factors, gene_factors))

    for _ in range(MAX_ITERATIONS):
        previous_gene_factors = gene_factors
        regulator_factors = out_degrees / (compute_non_edge_probabilities() @ (gene_counts * gene_factors))
        gene_factors = in_degrees / (regulator_factors @ compute_non_edge_probabilities())
        if np.allclose(previous_gene_factors, gene_factors, rtol=1e-4, atol=0):
            break
    return 1 - compute_non_edge_probabilities()


def compute_degree_matched_p_values(pairs: Overlaps, targets: sparse.csc_array, sets: sparse.csc_array) -> np.ndarray:
    """Retest `pairs` of `targets` (genes × regulators) and `sets` (genes × sets) against a degree-matched network.

    Each set's size is replaced by an effective size: that of a set of average genes with the same expected number of
    the regulator's edges. The effective size is never below the actual size.
    """
    n_genes = targets.shape[0]
    in_degrees, degree_indices, gene_counts = np.unique(targets.sum(axis=1), return_inverse=True, return_counts=True)
    probabilities = _fit_edge_probabilities(np.diff(targets.indptr), in_degrees, gene_counts)
    degree_indicator = sparse.csr_array((np.ones(n_genes), (degree_indices, np.arange(n_genes))))
    expected_overlaps = (probabilities @ (degree_indicator @ sets).toarray())[pairs.a, pairs.b]
    effective_sizes = np.clip(np.round(n_genes * expected_overlaps / pairs.size_a), pairs.size_b, n_genes)
    return compute_hypergeometric_tail(pairs.overlap, n_genes, pairs.size_a, effective_sizes)
