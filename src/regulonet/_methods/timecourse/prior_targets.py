"""A prior's edges as the evidence that a regulator binds a cluster's genes, and the choice between prior and scan."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container import schema, store
from regulonet._container.networks import load_prior
from regulonet._methods.gene_sets.degree_matching import MIN_REGULATORS_FOR_DEGREES, compute_degree_matched_p_values
from regulonet._methods.timecourse.cluster_statistics import apply_sidak_correction
from regulonet._methods.timecourse.profiles import scale_profiles
from regulonet._stats.hypergeometric import binarize_sets, compute_overlaps
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option, format_values

# A regulator with edges to most genes, as in a dense matrix of scores, is tested on its strongest edges.
MAX_TARGET_FRACTION = 0.5
STRONG_TARGET_FRACTION = 0.1
# A cluster's neighbourhood has twice its size and at least this many genes, but at most this fraction of all genes.
MIN_NEIGHBOURHOOD_SIZE = 200
MAX_NEIGHBOURHOOD_FRACTION = 0.25
# The neighbourhood counts only for a cluster whose own enrichment has a p-value below this.
MAX_CLUSTER_P_VALUE = 0.05


def resolve_binding_keys(mdata: MuData, hits: str | None, prior: str | None) -> tuple[str | None, str | None]:
    """Return the keys of the promoter scan and of the prior to test, of which at least one is None."""
    if hits and prior:
        raise InputError(t"Pass either {Option('hits')} or {Option('prior')} as the binding evidence, not both.")
    if hits or prior:
        return hits, prior
    scans = store.list_keys(mdata, schema.MOTIF_HITS)
    if "promoters" in scans:
        return "promoters", None
    # The default scan of peaks has no promoters. It serves through the prior that is built from it.
    if "prior" in store.list_keys(mdata, schema.PRIORS) and set(scans) <= {"peaks"}:
        return None, "prior"
    if len(scans) > 1:
        raise InputError(
            t"There are several scans: {format_values(scans)}. Pass the promoter scan as {Option('hits')}."
        )
    if scans:
        return scans[0], None
    log_info(
        "There is no motif scan and no prior, so only expression is tested. "
        "It cannot distinguish a regulator from a co-expressed gene."
    )
    return None, None


def _prune_dense_columns(weights: sparse.csc_array) -> sparse.csc_array:
    """Keep the strongest tenth, with its ties, of each column of `weights` that covers most genes."""
    weights = weights.copy()
    n_genes = weights.shape[0]
    for column in np.flatnonzero(np.diff(weights.indptr) > MAX_TARGET_FRACTION * n_genes):
        values = weights.data[weights.indptr[column] : weights.indptr[column + 1]]
        magnitudes = np.abs(values)
        values[magnitudes < np.sort(magnitudes)[-int(np.ceil(STRONG_TARGET_FRACTION * n_genes))]] = 0
    weights.eliminate_zeros()
    return weights


def find_neighbourhoods(changes: np.ndarray, is_member: np.ndarray) -> np.ndarray:
    """Extend each cluster of `is_member` (genes × clusters) by the genes of `changes` that respond most like it.

    Genes rank by their projection on the cluster's mean profile, times the fraction of their response that it explains.
    """
    projections = changes.T @ (scale_profiles(changes) @ is_member)
    sums_of_squares = np.square(changes).sum(axis=0)[:, None]
    scores = np.divide(projections**3, sums_of_squares, out=np.zeros_like(projections), where=projections > 0)
    sizes = np.maximum(2 * is_member.sum(axis=0), MIN_NEIGHBOURHOOD_SIZE)
    sizes = np.minimum(sizes, MAX_NEIGHBOURHOOD_FRACTION * len(is_member))
    ranks = np.argsort(np.argsort(-scores, axis=0, kind="stable"), axis=0)
    return is_member | ((ranks < sizes) & (scores > 0))


def _compute_target_p_values(targets: sparse.csc_array, gene_sets: np.ndarray) -> np.ndarray:
    """Return the enrichment of each column of `targets` in each of `gene_sets`, as regulators × sets.

    Genes are matched on their number of regulators: well-studied and long genes both respond more and have more edges.
    """
    is_matched = targets.shape[1] >= MIN_REGULATORS_FOR_DEGREES
    is_tested = targets.sum(axis=1) > 0 if is_matched else np.ones(len(gene_sets), dtype=bool)
    targets = binarize_sets(targets[is_tested])
    sets = binarize_sets(gene_sets[is_tested])
    overlaps = compute_overlaps(targets, sets)
    p_values = np.ones((targets.shape[1], sets.shape[1]))
    p_values[overlaps.a, overlaps.b] = (
        compute_degree_matched_p_values(overlaps, targets, sets) if is_matched else overlaps.p_value
    )
    return p_values


@dataclass(frozen=True, kw_only=True)
class PriorTargets:
    """A prior's edges into the expressed genes."""

    genes: pd.Index
    regulators: pd.Index
    # Genes × regulators.
    weights: sparse.csc_array
    # Time points × genes.
    changes: np.ndarray

    @classmethod
    def from_prior(cls, mdata: MuData, key: str, changes: pd.DataFrame, clustered_genes: pd.Index) -> Self:
        """Load the prior `key`, for the genes of `changes` (time points × expressed genes)."""
        prior = load_prior(mdata, key)
        if not clustered_genes.isin(prior.targets).any():
            raise InputError(f"The prior {key!r} has no edge to any clustered gene ({format_values(clustered_genes)}).")
        weights = _prune_dense_columns(prior.to_matrix(changes.columns, prior.regulators))
        has_targets = np.diff(weights.indptr) > 0
        return cls(
            genes=changes.columns,
            regulators=prior.regulators[has_targets],
            weights=weights[:, has_targets],
            changes=changes.to_numpy(),
        )

    def get_edge_signs(self, genes: pd.Index, pairs: pd.DataFrame) -> np.ndarray:
        """Return `genes` × `pairs`: the sign of the edge from the pair's ``source``, or 0 without an edge."""
        columns = self.regulators.get_indexer(schema.as_index(pairs["source"]))
        return np.sign(self.weights[:, columns][self.genes.get_indexer(genes)].toarray()) * (columns >= 0)

    def compute_evidence(self, pairs: pd.DataFrame, membership: pd.DataFrame) -> pd.DataFrame:
        """Return ``p_scan``, ``n_hit`` and ``fraction_hit`` for each ``source`` and ``cluster`` of `pairs`.

        ``p_scan`` is NaN for a regulator without targets. Clustering splits a regulator's targets among similar
        clusters, so each cluster is tested both alone and with its neighbourhood.
        """
        if not self.regulators.isin(pairs["source"]).any():
            raise InputError(
                f"None of the regulators ({format_values(pairs['source'].unique())}) has a target in the prior, whose "
                f"regulators are {format_values(self.regulators)}."
            )
        targets = binarize_sets(self.weights)
        is_member = membership.reindex(self.genes, fill_value=False).to_numpy(dtype=bool)
        gene_sets = np.hstack([is_member, find_neighbourhoods(self.changes, is_member)])
        p_cluster, p_neighbourhood = np.hsplit(_compute_target_p_values(targets, gene_sets), 2)
        p_best = np.where(p_cluster < MAX_CLUSTER_P_VALUE, np.minimum(p_cluster, p_neighbourhood), p_cluster)

        rows = self.regulators.get_indexer(schema.as_index(pairs["source"]))
        columns = membership.columns.get_indexer(schema.as_index(pairs["cluster"]))
        n_hit = np.where(rows >= 0, (targets.T @ is_member)[rows, columns], 0)
        p_scan = np.where(rows >= 0, apply_sidak_correction(p_best, 2)[rows, columns], np.nan)
        fraction_hit = n_hit / is_member.sum(axis=0)[columns]
        return pd.DataFrame({"p_scan": p_scan, "n_hit": n_hit, "fraction_hit": fraction_hit}, index=pairs.index)
