"""The degree and betweenness centrality of regulators."""

import numpy as np
from mudata import MuData

from regulonet._container.networks import DEFAULT_EDGES_PER_GENE
from regulonet._container.regulators import annotate_regulators
from regulonet._container.step import step
from regulonet._container.store import store_result
from regulonet._io.tables.reader import NamesLike
from regulonet._methods.networks.betweenness import compute_betweenness
from regulonet._methods.networks.subnetworks import build_node_table, load_subnetwork
from regulonet._utils.arrays import build_pair_matrix


@step
def centrality(
    mdata: MuData,
    network: str = "network",
    *,
    edges_per_gene: float | None = DEFAULT_EDGES_PER_GENE,
    group: str | None = None,
    targets: NamesLike | None = None,
    phenotype: str | None = None,
    key_added: str = "centrality",
    n_jobs: int | None = None,
) -> None:
    """Measure each regulator's degree and betweenness, as in Miraldi et al. (2019).

    The graph is directed and unweighted. The betweenness of v is Σ σ_st(v) / σ_st, where σ counts the shortest paths
    from s to t, divided by the number of ordered pairs that a path connects.

    Parameters
    ----------
    %(mdata)s
    %(network)s
    %(edges_per_gene)s
    %(group)s
    %(targets)s
    %(phenotype)s
    %(key_added)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``uns["results"][key_added]``
        A row for each regulator that has a target, by decreasing out-degree: ``source``, ``out_degree``,
        ``in_degree``, ``degree`` (the fraction of the target genes that it regulates) and ``betweenness``.
    ``mdata["tf"].var``
        ``degree`` and ``betweenness``, unless `group`, `targets` or `phenotype` is set.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> rn.tl.infer(mdata)
    >>> rn.tl.centrality(mdata, edges_per_gene=2)
    >>> int(rn.get.result(mdata, "centrality")["out_degree"].sum())
    400
    """
    graph = load_subnetwork(mdata, network, edges_per_gene, group, targets, phenotype)
    nodes = build_node_table(graph)
    edges = graph.edges
    is_edge = np.ones(len(edges), dtype=bool)
    adjacency = build_pair_matrix(nodes.index, nodes.index, edges["source"], edges["target"], is_edge).tocsr()
    nodes["degree"] = nodes["out_degree"] / len(graph.targets)
    nodes["betweenness"] = compute_betweenness(adjacency, n_jobs)
    table = nodes[nodes["out_degree"] > 0].sort_values("out_degree", ascending=False, kind="stable")
    store_result(mdata, key_added, table.reset_index(names="source"))
    if targets is None and phenotype is None and group is None:
        annotate_regulators(mdata, degree=table["degree"], betweenness=table["betweenness"])
