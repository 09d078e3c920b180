"""Rank the edges that subsampling selected, as Miraldi et al. (2019) do.

A *level* is the set of edges that the same number of subsamples selected.
"""

from typing import NamedTuple

import numpy as np

from regulonet._methods.stars.correlation import Correlations, compute_partial_correlations
from regulonet._utils.logging import warn

# The paper's network size, which bounds the partial correlations and the quantiles. It is not the export default.
PUBLISHED_EDGES_PER_GENE = 15


class RankedEdges(NamedTuple):
    """Every edge that any subsample selected, sorted by gene."""

    gene: np.ndarray
    predictor: np.ndarray
    n_selected: np.ndarray
    partial_correlation: np.ndarray
    sign: np.ndarray
    quantile: np.ndarray

    @property
    def confidence(self) -> np.ndarray:
        """The number of subsamples, with ties broken by the partial correlation."""
        return self.n_selected + np.abs(self.partial_correlation)


def _count_at_or_above(n_selected: np.ndarray) -> np.ndarray:
    """Return the number of edges at or above each level, followed by a 0."""
    return np.append(np.cumsum(np.bincount(n_selected)[::-1])[::-1], 0)


def select_top_levels(n_selected: np.ndarray, network_size: int) -> np.ndarray:
    """Return a mask of the whole levels that total under `network_size` edges. The top level is always included."""
    return (_count_at_or_above(n_selected)[n_selected] < network_size) | (n_selected == n_selected.max(initial=0))


def compute_quantiles(n_selected: np.ndarray, confidence: np.ndarray, network_size: int) -> np.ndarray:
    """Space each level's distinct confidences evenly over its interval of (0, 1]. Edges beyond `network_size` get 0."""
    n_at_or_above = _count_at_or_above(n_selected)
    quantiles = np.zeros(len(n_selected))
    for level in np.unique(n_selected[select_top_levels(n_selected, network_size)]):
        members = np.flatnonzero(n_selected == level)
        distinct, rank = np.unique(-confidence[members], return_inverse=True)
        upper = 1 - n_at_or_above[level + 1] / network_size
        lower = 1 - n_at_or_above[level] / network_size
        quantiles[members] = np.maximum(upper - rank * (upper - lower) / len(distinct), 0)
    return quantiles


def rank_edges(counts: np.ndarray, correlations: Correlations) -> RankedEdges:
    """Return the non-zero entries of `counts` (genes × predictors), with partial correlations, signs and quantiles."""
    gene, predictor = np.nonzero(counts)
    n_selected = counts[gene, predictor].astype(np.int64)
    network_size = PUBLISHED_EDGES_PER_GENE * int(counts.any(axis=1).sum())
    is_top = select_top_levels(n_selected, network_size)
    partial = np.zeros(len(gene))
    partial[is_top] = compute_partial_correlations(correlations, gene[is_top], predictor[is_top])
    if (is_singular := np.isnan(partial)).any():
        warn(
            f"For {len(np.unique(gene[is_singular])):,} genes the selected regulators are too many or too collinear "
            "for partial correlations. Those are set to 0, and the signs come from marginal correlations."
        )
        partial[is_singular] = 0
    signed_correlation = np.where(partial == 0, correlations.with_genes[gene, predictor], partial)
    return RankedEdges(
        gene=gene,
        predictor=predictor,
        n_selected=n_selected,
        partial_correlation=partial,
        sign=np.where(signed_correlation < 0, -1.0, 1.0),
        quantile=compute_quantiles(n_selected, n_selected + np.abs(partial), network_size),
    )
