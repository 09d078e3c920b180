"""Evidence that a regulator binds near a cluster's genes: motifs in promoters, or genes known to be bound."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container import schema
from regulonet._container.genes import resolve_genes
from regulonet._container.networks import import_network
from regulonet._io.tables.reader import NamesLike, TableLike, read_names
from regulonet._methods.gene_sets.collection import load_promoter_sites
from regulonet._methods.motifs.storage import load_motif_regulators
from regulonet._methods.timecourse.cluster_statistics import apply_sidak_correction
from regulonet._stats.hypergeometric import compute_hypergeometric_tail
from regulonet._stats.multiple_testing import adjust_p_values
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info, warn
from regulonet._utils.messages import format_values


@dataclass(frozen=True, kw_only=True)
class PromoterSites:
    """The motifs in the promoter of each expressed gene."""

    genes: pd.Index
    motifs: pd.Index
    # Boolean genes × motifs.
    sites: sparse.csr_array
    # A row for each `motif` and its `regulator`.
    motif_regulators: pd.DataFrame

    @classmethod
    def from_scan(cls, mdata: MuData, key: str, expressed_genes: pd.Index, clustered_genes: pd.Index) -> Self:
        """Load the scan `key`, whose regions are named after their genes."""
        scan = load_promoter_sites(mdata, key)
        genes = expressed_genes.intersection(scan.genes)
        missing = clustered_genes.difference(genes)
        if len(missing) == len(clustered_genes):
            raise InputError(
                f"The scan {key!r} has no promoter of any clustered gene ({format_values(clustered_genes)})."
            )
        if len(missing):
            log = warn if len(missing) > len(clustered_genes) / 2 else log_info
            log(f"{len(missing):,} clustered genes have no scanned promoter, so no edges: {format_values(missing)}.")
        return cls(
            genes=genes,
            motifs=scan.terms,
            sites=scan.reindex_genes(genes).members.tocsr(),
            motif_regulators=load_motif_regulators(mdata, key),
        )

    def get_edge_signs(self, genes: pd.Index, pairs: pd.DataFrame) -> np.ndarray:
        """Return `genes` × `pairs`: 1 if the promoter has a site of the pair's ``motif``, and 0 otherwise."""
        rows = self.genes.get_indexer(genes)
        columns = self.motifs.get_indexer(schema.as_index(pairs["motif"]))
        return (self.sites[rows][:, columns].toarray() & (rows >= 0)[:, None] & (columns >= 0)).astype(float)

    def compute_evidence(self, pairs: pd.DataFrame, membership: pd.DataFrame) -> pd.DataFrame:
        """Return ``p_scan``, the best ``motif``, ``n_hit`` and ``fraction_hit`` for each row of `pairs`.

        `pairs` has the columns ``source`` and ``cluster``, and `membership` is Boolean genes × clusters. ``p_scan`` is
        NaN for a regulator without a motif.
        """
        regulators = self.motif_regulators["regulator"]
        if not regulators.isin(pairs["source"]).any():
            raise InputError(
                f"None of the regulators ({format_values(pairs['source'].unique())}) has a motif. The motifs belong to "
                f"{format_values(regulators.unique())}; a gene map or an ortholog table can translate these names."
            )
        tests = _compute_enrichment(self.sites, self.motifs, membership.reindex(self.genes, fill_value=False))
        tests = tests.merge(self.motif_regulators, left_on="source", right_on="motif").sort_values(["p_value", "motif"])
        motif_counts = tests["regulator"].map(regulators.value_counts())
        tests["p_scan"] = apply_sidak_correction(tests["p_value"], motif_counts)
        best = tests.drop_duplicates(["regulator", "cluster"]).set_index(["regulator", "cluster"])
        best = best.reindex(pd.MultiIndex.from_frame(pairs[["source", "cluster"]])).set_axis(pairs.index)
        return pd.DataFrame(
            {
                "p_scan": best["p_scan"],
                "motif": best["motif"],
                "n_hit": best["overlap"].fillna(0).astype(int),
                "fraction_hit": (best["overlap"] / best["size"]).fillna(0),
            }
        )


def _compute_enrichment(is_bound: sparse.sparray, sources: pd.Index, membership: pd.DataFrame) -> pd.DataFrame:
    """Test each column of `is_bound` (genes × `sources`) in each cluster, with all of these genes as the universe."""
    indicators = membership.to_numpy(dtype=np.int64)
    n_genes, n_clusters = indicators.shape
    pairs = pd.MultiIndex.from_product([sources, membership.columns], names=["source", "cluster"])
    table = pairs.to_frame(index=False).assign(
        overlap=(is_bound.T @ indicators).ravel(),
        size=np.tile(indicators.sum(axis=0), len(sources)),
        n_bound=np.repeat(is_bound.sum(axis=0), n_clusters),
        universe=n_genes,
    )
    return table.assign(p_value=compute_hypergeometric_tail(table["overlap"], n_genes, table["n_bound"], table["size"]))


def compute_bound_enrichment(
    mdata: MuData,
    bound: TableLike | Mapping[str, Iterable[str]],
    universe: NamesLike | None,
    membership: pd.DataFrame,
    expressed_genes: pd.Index,
) -> pd.DataFrame:
    """Test each TF's `bound` genes in each cluster, among the genes of `universe` or else `expressed_genes`."""
    if isinstance(bound, Mapping):
        edges = [(tf, gene) for tf, genes in bound.items() for gene in read_names(genes)]
        bound = pd.DataFrame(edges, columns=["source", "target"])
    network = import_network(mdata, bound, "the bound genes")
    genes = expressed_genes
    if universe is not None:
        genes = schema.as_index(resolve_genes(mdata, read_names(universe), "the assayed genes").unique())
    is_bound = network.to_matrix(genes, network.regulators) != 0
    table = _compute_enrichment(is_bound, network.regulators, membership.reindex(genes, fill_value=False))
    return table.assign(q_value=adjust_p_values(table["p_value"]))
