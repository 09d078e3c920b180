"""The edge weights of TReNCo (Bennett et al. 2022), on arrays. Symbols follow docs/methods/trenco.md."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from regulonet._utils.arrays import find_kth_largest

# Buffered edges are pruned when their number exceeds this multiple of the limit.
_PRUNING_FACTOR = 1.2


@dataclass(frozen=True, kw_only=True)
class TrencoModel:
    """The inputs from which the networks of all groups are computed."""

    promoter_scores: sparse.csr_array  # P: genes × motifs
    enhancer_scores: sparse.csr_array  # M: enhancers × motifs
    decay: sparse.csr_array  # D: gene copies × enhancers, with a copy for each TAD that covers the gene
    copy_genes: np.ndarray  # the gene index of each copy, ascending
    tf_motifs: sparse.csr_array  # TFs × motifs, 1 where the TF has the motif
    gene_expression: np.ndarray  # g: groups × genes
    enhancer_signal: np.ndarray  # e: groups × enhancers
    tf_expression: np.ndarray  # g of the TFs: groups × TFs


def compute_enhancer_signal(density: sparse.csr_array) -> sparse.csr_array:
    """Return e = log₂(1 + 10⁶ρ/Σρ) for the density ρ, as samples × enhancers."""
    totals = density.sum(axis=1)
    return (sparse.diags_array(1e6 / np.where(totals > 0, totals, 1)) @ density).log1p() / np.log(2)


def normalize_motif_scores(scores: sparse.csr_array) -> sparse.csr_array:
    """Return `scores` clipped at 0 and divided by their maximum."""
    clipped = np.maximum(scores.data, 0, dtype=np.float32)
    return sparse.csr_array((clipped / (clipped.max(initial=0) or 1), scores.indices, scores.indptr), scores.shape)


def normalize_rows(membership: sparse.csr_array) -> sparse.csr_array:
    """Return `membership` with each row scaled to sum to 1, so that a product with it averages the members."""
    return sparse.csr_array(sparse.diags_array(1 / membership.sum(axis=1)) @ membership)


def compute_edge_weights(genes: slice, model: TrencoModel) -> np.ndarray:
    """Return t·[arctan(P·g) + arctan(M·D·√(e·g))]/π for a range of `genes`, as genes × TFs × groups."""
    copies = slice(*np.searchsorted(model.copy_genes, [genes.start, genes.stop]))
    copy_genes = model.copy_genes[copies]
    n_copies = len(copy_genes)
    decay = model.decay[copies]
    # Only the enhancers in these genes' TADs are made dense.
    enhancers = np.unique(decay.indices)
    decay = decay[:, enhancers]
    promoter_scores = model.promoter_scores[copy_genes].toarray()
    enhancer_scores = model.enhancer_scores[enhancers].toarray().astype(float)
    copy_membership = sparse.csr_array((np.ones(n_copies), (copy_genes - genes.start, np.arange(n_copies))))
    copy_averaging = normalize_rows(copy_membership)
    motif_averaging = normalize_rows(model.tf_motifs)

    n_groups, n_tfs = model.tf_expression.shape
    weights = np.empty((genes.stop - genes.start, n_tfs, n_groups), dtype=np.float32)
    for group in range(n_groups):
        expression = model.gene_expression[group, copy_genes, None]
        signal = model.enhancer_signal[group, enhancers]
        tf_expression = model.tf_expression[group]
        distal_scores = decay @ sparse.diags_array(np.sqrt(signal)) @ enhancer_scores if len(enhancers) else 0
        promoter_term = np.arctan(promoter_scores * expression)
        enhancer_term = np.arctan(distal_scores * np.sqrt(expression))
        motif_weights = copy_averaging @ (promoter_term + enhancer_term)
        tf_factors = tf_expression / (np.pi * (tf_expression.max() or 1))
        weights[:, :, group] = (motif_averaging @ motif_weights.T).T * tf_factors
    return weights


def select_top_edges(chunks: Iterable[np.ndarray], limit: int | None) -> tuple[np.ndarray, np.ndarray, int]:
    """Select the `limit` edges of largest mean weight from consecutive `chunks` of genes × TFs × groups.

    Returns their flat indices in genes × TFs, their weights as edges × groups, and the number of all nonzero edges.
    """
    # The flat indices, weights and mean weights of each chunk's candidate edges.
    buffers: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
    offset = 0
    n_edges = 0
    threshold = 0.0
    for chunk in chunks:
        chunk_weights = chunk.reshape(-1, chunk.shape[-1])
        chunk_means = chunk_weights.mean(axis=1)
        rows = np.flatnonzero(chunk_means > threshold)
        buffers.append((offset + rows, chunk_weights[rows], chunk_means[rows]))
        offset += len(chunk_means)
        n_edges += int(np.count_nonzero(chunk_means))
        # Incremental pruning keeps the memory near the size of the result.
        if limit is not None and sum(len(indices) for indices, _, _ in buffers) > _PRUNING_FACTOR * limit:
            threshold = float(find_kth_largest(np.concatenate([means for _, _, means in buffers]), limit))
            for buffer_index, (indices, weights, means) in enumerate(buffers):
                keep_mask = means >= threshold
                buffers[buffer_index] = (indices[keep_mask], weights[keep_mask], means[keep_mask])
    indices, weights, means = map(np.concatenate, zip(*buffers, strict=True))
    buffers.clear()
    if limit is None or len(indices) <= limit:
        return indices, weights, n_edges
    top_rows = np.argsort(-means, kind="stable")[:limit]
    return indices[top_rows], weights[top_rows], n_edges
