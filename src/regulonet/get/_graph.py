"""A network as a graph."""

import networkx as nx
import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container.genes import get_gene_symbols
from regulonet._container.networks import DEFAULT_EDGES_PER_GENE, Network
from regulonet._container.store import to_plain_table
from regulonet._io.tables.reader import NamesLike
from regulonet._methods.networks.subnetworks import build_node_table, restrict_network
from regulonet._methods.regulons.selection import find_network_or_regulons
from regulonet._utils.docs import expand_docstring


def load_graph_network(
    mdata: MuData,
    key: str,
    edges_per_gene: float | None,
    group: str | None,
    targets: NamesLike | None,
    phenotype: str | None,
) -> Network:
    """Return the edges that `graph` selects with these arguments."""
    network = find_network_or_regulons(mdata, key, group=group, edges_per_gene=edges_per_gene)
    return restrict_network(mdata, network, targets, phenotype)


def build_graph_tables(mdata: MuData, network: Network) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the edge and node tables, with the column names that Cytoscape expects."""
    edges = to_plain_table(network.edges)
    degrees = build_node_table(network)
    effects = np.where(edges["weight"] > 0, "activates", "represses")
    edges["interaction"] = np.where(network.get_known_signs(), effects, "regulates")
    nodes = pd.DataFrame({"symbol": get_gene_symbols(mdata, degrees.index), "is_regulator": degrees["out_degree"] > 0})
    return edges, nodes.join(degrees).reset_index(names="name")


def _build_graph(edges: pd.DataFrame, nodes: pd.DataFrame) -> nx.DiGraph:
    """Build a graph whose attributes are the non-missing values of the tables."""

    def to_attributes(table: pd.DataFrame) -> list[dict]:
        names = table.columns.tolist()
        columns = [column.tolist() for _, column in table.items()]
        records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
        for row, column in np.argwhere(table.isna().to_numpy()):
            del records[row][names[column]]
        return records

    result = nx.DiGraph()
    result.add_nodes_from(zip(nodes["name"], to_attributes(nodes.drop(columns="name")), strict=True))
    values = to_attributes(edges.drop(columns=["source", "target"]))
    result.add_edges_from(zip(edges["source"], edges["target"], values, strict=True))
    return result


@expand_docstring
def graph(
    mdata: MuData,
    network: str = "network",
    *,
    edges_per_gene: float | None = DEFAULT_EDGES_PER_GENE,
    group: str | None = None,
    targets: NamesLike | None = None,
    phenotype: str | None = None,
) -> nx.DiGraph:
    """Return a network as a directed networkx graph.

    Parameters
    ----------
    %(mdata)s
    network
        ``"regulons"`` for the confident edges of `rn.get.regulons`, or the key of a stored network or prior.
    %(edges_per_gene)s
    %(group)s
    %(targets)s
    %(phenotype)s

    Returns
    -------
    A graph of the genes that have an edge, named as in the expression data, with the attributes ``symbol``,
    ``is_regulator``, ``out_degree`` and ``in_degree``. Edges have the network's columns, and ``interaction``:
    activates, represses or, if the sign is absent or undetermined, regulates.
    """
    return _build_graph(
        *build_graph_tables(mdata, load_graph_network(mdata, network, edges_per_gene, group, targets, phenotype))
    )
