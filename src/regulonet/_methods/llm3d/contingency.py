"""Genes classified by site, term and cluster: the counts that LLM3D and MGSI test, and the implied targets."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from regulonet._utils.jit import kernel
from regulonet._utils.parallel import split_range

CHUNK_ELEMENTS = 2**19


class SiteTargets(NamedTuple):
    """Edges from a `site` to a `gene`, with the strongest association that implies each and the number that do."""

    site: np.ndarray
    gene: np.ndarray
    best_association: np.ndarray
    n_associations: np.ndarray


@kernel
def _match_associations(
    n_genes: int,
    site_indptr: np.ndarray,
    site_genes: np.ndarray,
    intersection_indptr: np.ndarray,
    intersection_genes: np.ndarray,
    association_indptr: np.ndarray,
    association_intersections: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each entry of `site_genes`, return the first of its site's associations to contain the gene, and their count.

    The array pairs are compressed sparse lists: the genes of each site, the genes of each intersection, and the
    intersections that are associated with each site.
    """
    first_association = np.zeros_like(site_genes)
    counts = np.zeros_like(site_genes)
    entry_by_gene = np.full(n_genes, -1)
    for site in range(len(site_indptr) - 1):
        for entry in range(site_indptr[site], site_indptr[site + 1]):
            entry_by_gene[site_genes[entry]] = entry
        for association in range(association_indptr[site], association_indptr[site + 1]):
            intersection = association_intersections[association]
            for gene in intersection_genes[intersection_indptr[intersection] : intersection_indptr[intersection + 1]]:
                entry = entry_by_gene[gene]
                # Smaller entries are stale, from earlier sites.
                if entry >= site_indptr[site]:
                    if counts[entry] == 0:
                        first_association[entry] = association
                    counts[entry] += 1
    return first_association, counts


@dataclass(frozen=True)
class GeneClassification:
    """Boolean genes × `sites` and genes × `terms`, and each gene's `layer`: its cluster, or last if it has none."""

    sites: sparse.csc_array
    terms: sparse.csc_array
    layer: np.ndarray

    @property
    def n_genes(self) -> int:
        """The number of classified genes."""
        return len(self.layer)

    @property
    def n_layers(self) -> int:
        """The number of clusters, plus one if there are unclustered genes."""
        return len(self.layer_sizes)

    @cached_property
    def layer_sizes(self) -> np.ndarray:
        """The number of genes in each layer."""
        return np.bincount(self.layer)

    @cached_property
    def intersections(self) -> sparse.csc_array:
        """Genes × (term, layer), where the column of a term and a layer is ``term × n_layers + layer``."""
        genes, terms = self.terms.nonzero()
        columns = terms * self.n_layers + self.layer[genes]
        shape = (self.n_genes, self.terms.shape[1] * self.n_layers)
        return sparse.csc_array((np.ones(len(genes), np.int32), (genes, columns)), shape)

    def split_sites(self) -> list[slice]:
        """Return chunks of sites whose contingency tables have a bounded size."""
        return split_range(self.sites.shape[1], max(1, CHUNK_ELEMENTS // max(self.intersections.shape)))

    def count_tables(self, sites: slice, permutation: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Count genes as (site, term) × in the term or not × with the site or not × layer.

        With a `permutation`, gene i takes the sites of gene ``permutation[i]``.
        """
        has_site = np.ascontiguousarray(self.sites[:, sites].toarray()[permutation], dtype=np.int32)
        in_layer = sparse.csc_array((np.ones(self.n_genes, np.int32), self.layer, np.arange(self.n_genes + 1)))
        # These broadcast to sites × terms × layers.
        n_site = (in_layer @ has_site).T[:, None, :]
        n_term = np.diff(self.intersections.indptr).reshape(-1, self.n_layers)
        n_both = np.ascontiguousarray((self.intersections.T @ has_site).T).reshape(has_site.shape[1], -1, self.n_layers)
        counts = [n_both, n_term - n_both, n_site - n_both, self.layer_sizes - n_term - n_site + n_both]
        return np.stack(counts, axis=2).reshape(-1, 2, 2, self.n_layers)

    def find_targets(
        self, site: np.ndarray, term: np.ndarray, cluster: np.ndarray, strength: np.ndarray
    ) -> SiteTargets:
        """Return the genes that have the `site`, the `term` and the `cluster` of any of these associations."""
        order = np.lexsort((-strength, site))
        arrays = (
            self.sites.indptr,
            self.sites.indices,
            self.intersections.indptr,
            self.intersections.indices,
            np.searchsorted(site[order], np.arange(self.sites.shape[1] + 1)),
            (term * self.n_layers + cluster)[order],
        )
        first_association, counts = _match_associations(self.n_genes, *(array.astype(np.int64) for array in arrays))
        entries = np.flatnonzero(counts)
        best_association = order[first_association[entries]]
        return SiteTargets(site[best_association], self.sites.indices[entries], best_association, counts[entries])
