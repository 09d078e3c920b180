import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import regulonet as rn
from regulonet._methods.networks.betweenness import compute_betweenness
from tests.helpers.supplied_networks import make_network_container, make_random_edges, write_and_read


def compute_networkx_betweenness(graph):
    n_pairs = sum(len(nx.descendants(graph, node)) for node in graph)
    return pd.Series(nx.betweenness_centrality(graph, normalized=False)) / max(1, n_pairs)


@given(st.integers(0, 10**6), st.integers(1, 20), st.floats(0, 0.6))
def test_betweenness_matches_networkx(seed, n_nodes, density):
    adjacency = np.random.default_rng(seed).random((n_nodes, n_nodes)) < density
    expected = compute_networkx_betweenness(nx.from_numpy_array(adjacency, create_using=nx.DiGraph))
    np.testing.assert_allclose(compute_betweenness(sparse.csr_array(adjacency), 1), expected, atol=1e-14)


def test_stored_result_matches_graph_for_any_worker_count(tmp_path):
    mdata = make_network_container(make_random_edges(100, 200, 900))
    rn.tl.centrality(mdata, n_jobs=1, key_added="serial")
    rn.tl.centrality(mdata, n_jobs=2)
    table = rn.get.result(write_and_read(mdata, tmp_path), "centrality")
    graph = rn.get.graph(mdata)
    pd.testing.assert_frame_equal(table, rn.get.result(mdata, "serial"), check_exact=True)
    np.testing.assert_allclose(table["betweenness"], compute_networkx_betweenness(graph)[table["source"]])
    assert table["out_degree"].tolist() == [graph.out_degree(tf) for tf in table["source"]]
    assert table["in_degree"].tolist() == [graph.in_degree(tf) for tf in table["source"]]


def test_chain_and_subnetwork_match_expected_values():
    mdata = make_network_container([("A", "B", 1), ("B", "x", 1), ("B", "y", -1)], targets=["B", "x", "y", "z"])
    rn.tl.centrality(mdata)
    assert rn.get.result(mdata, "centrality").to_numpy().tolist() == [["B", 2, 1, 0.5, 0.4], ["A", 1, 0, 0.25, 0]]
    rn.tl.centrality(mdata, targets=["x"], key_added="subnetwork")
    assert rn.get.result(mdata, "subnetwork").to_numpy().tolist() == [["B", 1, 0, 1, 0]]
    assert mdata["tf"].var.loc["tf:B", "betweenness"] == pytest.approx(0.4)
