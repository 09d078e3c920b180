"""The inputs of LLM3D and MGSI: genes classified by site, term and cluster, with the names of all three."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.genes import get_gene_names, get_gene_symbols
from regulonet._container.networks import import_network, load_prior
from regulonet._container.regulators import get_candidate_regulators
from regulonet._io.gene_sets import GeneSetsLike
from regulonet._io.tables.reader import NamesLike, TableLike
from regulonet._methods.gene_sets.collection import (
    GeneSets,
    build_membership_matrix,
    load_gene_sets,
    load_promoter_sites,
)
from regulonet._methods.gene_sets.queries import ClustersLike, load_clusters, restrict_to_universe
from regulonet._methods.llm3d.contingency import GeneClassification
from regulonet._methods.motifs.storage import load_motif_regulators
from regulonet._utils.arrays import get_indexer
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Function, Option, format_values


@dataclass(frozen=True, kw_only=True)
class SiteStudy:
    """A `classification` of genes, with the names of its sites, terms and clusters."""

    classification: GeneClassification
    sites: GeneSets
    terms: GeneSets
    clusters: pd.Index
    # Sorted pairs of indices: a ``site``, and a ``source`` in `regulators` that binds it.
    site_regulators: pd.DataFrame
    regulators: pd.Index
    regulator_symbols: pd.Series

    @property
    def n_clusters(self) -> int:
        """The number of clusters, which are the first layers of the classification."""
        return len(self.clusters)

    def get_contrast_layers(self, contrast: Sequence[str] | None) -> np.ndarray:
        """Return the layers that the score compares. A single cluster is compared with the unclustered genes."""
        if contrast is None:
            return np.arange(max(2, self.n_clusters))
        names = [contrast] if isinstance(contrast, str) else [str(name) for name in contrast]
        layers = self.clusters.get_indexer(names)
        if len(layers) != 2 or layers[0] == layers[1] or layers.min() < 0:
            raise InputError(
                f"contrast must name two of the clusters {format_values(self.clusters, 20)}, not {contrast!r}."
            )
        return layers


def _load_sites(mdata: MuData, sites: TableLike) -> tuple[GeneSets, pd.DataFrame]:
    """Return the genes that have each site, and a table of ``motif`` and ``regulator``."""
    slots = (schema.MOTIF_HITS, schema.PRIORS)
    if not store.is_key(mdata, sites, *slots):
        network = import_network(mdata, sites, "the table of sites")
    elif (slot := store.find_slot(mdata, sites, *slots)) == schema.MOTIF_HITS:
        site_sets = load_promoter_sites(mdata, str(sites))
        return site_sets.take(site_sets.terms.argsort()), load_motif_regulators(mdata, str(sites))
    elif slot == schema.PRIORS:
        network = load_prior(mdata, str(sites))
    else:
        keys = [*store.list_keys(mdata, schema.MOTIF_HITS), *store.list_keys(mdata, schema.PRIORS)]
        raise InputError(
            t"{Option('sites', sites)} is neither a file nor the key of a scan or prior ({format_values(keys)}). "
            t"Run {Function('pp.scan_motifs')}, or pass a table of regulators and the genes that have their site."
        )
    # Without motifs, each regulator is its own site.
    genes = get_gene_names(mdata).sort_values()
    regulators = network.regulators.sort_values()
    members = build_membership_matrix(genes, regulators, network.edges["target"], network.edges["source"])
    motif_regulators = pd.DataFrame({"motif": regulators, "regulator": regulators})
    return GeneSets(genes=genes, terms=regulators, descriptions=regulators, members=members), motif_regulators


def _restrict_to_scanned_genes(clusters: GeneSets, scanned_genes: pd.Index, include_unclustered: bool) -> GeneSets:
    """Return the non-empty `clusters`, over the genes to classify."""
    is_clustered = clusters.members.sum(axis=1) > 0
    is_scanned = clusters.genes.isin(scanned_genes)
    if len(unscanned := clusters.genes[is_clustered & ~is_scanned]):
        log_info(f"Excluded {len(unscanned):,} clustered genes that were not scanned: {format_values(unscanned)}.")
    clusters = clusters.reindex_genes(clusters.genes[is_scanned & (is_clustered | include_unclustered)])
    return clusters.take(clusters.sizes > 0)


def _assign_layers(clusters: GeneSets) -> np.ndarray:
    """Return each gene's cluster index, or the number of clusters if it is in none."""
    n_clusters = len(clusters.terms)
    layer = np.full(len(clusters.genes), n_clusters)
    layer[clusters.members.indices] = np.repeat(np.arange(n_clusters), clusters.sizes)
    if len(np.unique(layer)) < 2:
        raise InputError(
            "clusters must define at least two clusters, or one cluster and some unclustered genes. "
            f"The {len(layer):,} tested genes are in {format_values(clusters.terms)}."
        )
    return layer


def _drop_constant_sets(sets: GeneSets, description: str) -> GeneSets:
    """Drop the sets that contain all genes or none, which cannot be tested."""
    is_constant = (sets.sizes == 0) | (sets.sizes == len(sets.genes))
    if is_constant.all():
        raise InputError(f"Each of the {description} covers all of the {len(sets.genes):,} tested genes or none.")
    if is_constant.any():
        log_info(
            f"Skipped {is_constant.sum():,} {description} that cover all genes or none: "
            f"{format_values(sets.terms[is_constant])}."
        )
    return sets.take(~is_constant)


def load_site_study(
    mdata: MuData,
    *,
    sites: TableLike,
    clusters: ClustersLike,
    gene_sets: GeneSetsLike,
    universe: NamesLike | None,
    unclustered: bool,
    min_size: int,
    max_size: int | None,
) -> SiteStudy:
    """Classify the genes whose sites are known. The parameters are those of `rn.tl.llm3d`."""
    site_sets, bindings = _load_sites(mdata, sites)
    cluster_sets = restrict_to_universe(mdata, load_clusters(mdata, clusters), universe)
    cluster_sets = _restrict_to_scanned_genes(cluster_sets, site_sets.genes, unclustered)
    layer = _assign_layers(cluster_sets)
    genes = cluster_sets.genes

    is_candidate = bindings["regulator"].isin(get_candidate_regulators(mdata, bindings["regulator"]))
    if not is_candidate.any():
        raise InputError(
            f"None of the sites' regulators ({format_values(bindings['regulator'].unique())}) is in the TF list."
        )
    bindings = bindings[is_candidate]
    site_sets = site_sets.take(site_sets.terms.isin(bindings["motif"]))
    site_sets = _drop_constant_sets(site_sets.reindex_genes(genes), "sites")
    term_sets = load_gene_sets(mdata, gene_sets).reindex_genes(genes).filter_by_size(min_size, max_size)
    term_sets = _drop_constant_sets(term_sets, "terms")

    bindings = bindings[bindings["motif"].isin(site_sets.terms)]
    regulators = schema.as_index(bindings["regulator"].unique()).sort_values()
    site_regulators = pd.DataFrame(
        {
            "site": get_indexer(site_sets.terms, bindings["motif"]),
            "source": get_indexer(regulators, bindings["regulator"]),
        }
    )
    return SiteStudy(
        classification=GeneClassification(site_sets.members, term_sets.members, layer),
        sites=site_sets,
        terms=term_sets,
        clusters=cluster_sets.terms,
        site_regulators=site_regulators.sort_values(["site", "source"]),
        regulators=regulators,
        regulator_symbols=get_gene_symbols(mdata, regulators),
    )
