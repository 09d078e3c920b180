"""Selection of the part of a network to analyse or export, and the degrees of its nodes."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.genes import resolve_genes
from regulonet._container.networks import Network, find_network
from regulonet._container.store import load_result
from regulonet._io.tables.reader import NamesLike, read_names
from regulonet._utils.arrays import get_indexer
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Function, format_values


def _load_phenotype_genes(mdata: MuData, phenotype: str) -> pd.Index:
    """Return the genes that `rn.tl.disease_genes` stored for `phenotype`, which is matched case-insensitively."""
    table = load_result(mdata, "disease_genes_genes", t"Run {Function('tl.disease_genes')} first.")
    genes = table["gene"][table["phenotype"].map(str.casefold) == phenotype.casefold()]
    if genes.empty:
        similar = get_close_matches(phenotype, table["phenotype"].unique(), n=5, cutoff=0)
        raise InputError(
            f"No genes are stored for the phenotype {phenotype!r}. The nearest phenotypes are {format_values(similar)}."
        )
    return schema.as_index(genes)


def _select_targets(network: Network, genes: pd.Index) -> Network:
    """Return the subnetwork of the edges into `genes`."""
    targets = network.targets[network.targets.isin(genes)]
    if targets.empty:
        raise InputError(f"None of the genes {format_values(genes)} is a target of the network.")
    rows = np.flatnonzero(get_indexer(targets, network.edges["target"]) >= 0)
    return replace(network, targets=targets).take(rows)


def load_subnetwork(
    mdata: MuData,
    key: str,
    edges_per_gene: float | None,
    group: str | None,
    targets: NamesLike | None = None,
    phenotype: str | None = None,
) -> Network:
    """Return the best edges of a network or prior, then restricted to `targets` and to the genes of `phenotype`."""
    network = find_network(mdata, key, group=group, edges_per_gene=edges_per_gene)
    return restrict_network(mdata, network, targets, phenotype)


def restrict_network(mdata: MuData, network: Network, targets: NamesLike | None, phenotype: str | None) -> Network:
    """Return the edges of `network` into `targets` and into the genes of `phenotype`. None is no restriction."""
    if targets is not None:
        genes = resolve_genes(mdata, read_names(targets), "the target list")
        network = _select_targets(network, schema.as_index(genes))
    if phenotype is not None:
        network = _select_targets(network, _load_phenotype_genes(mdata, phenotype))
    return network


def build_node_table(network: Network) -> pd.DataFrame:
    """Return the ``out_degree`` and ``in_degree`` of each node that has an edge, indexed and sorted by name."""
    names = network.regulators.union(network.targets).sort_values()

    def count_edges(endpoint: str) -> np.ndarray:
        return np.bincount(get_indexer(names, network.edges[endpoint]), minlength=len(names))

    nodes = pd.DataFrame({"out_degree": count_edges("source"), "in_degree": count_edges("target")}, index=names)
    return nodes[nodes.any(axis=1)]
