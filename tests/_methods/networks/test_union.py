import pytest

from regulonet._methods.networks import union as union_module
from regulonet._methods.networks.union import build_edge_union, encode_edges
from tests.helpers.toy_study import make_edges, make_network

NETWORKS = [
    make_network(make_edges(("B", "g2", 3), ("B", "g3", 2), ("C", "g2", 1))),
    make_network(make_edges(("A", "g1", 2), ("B", "g3", 1))),
]


def get_pairs(edges):
    return list(zip(edges["source"], edges["target"], strict=True))


@pytest.mark.parametrize("sort_names", [False, True])
@pytest.mark.parametrize("max_pairs_per_edge", [0, 100], ids=["binary_search", "lookup_table"])
def test_rows_locate_each_edge_in_union(monkeypatch, sort_names, max_pairs_per_edge):
    monkeypatch.setattr(union_module, "_MAX_PAIRS_PER_EDGE", max_pairs_per_edge)
    union = build_edge_union(NETWORKS, sort_names=sort_names)
    assert list(union.regulators) == (["A", "B", "C"] if sort_names else ["B", "C", "A"])
    assert len(union) == 4
    for network, rows in zip(NETWORKS, union.rows, strict=True):
        assert get_pairs(union.to_edge_table(rows)) == get_pairs(network.edges)


def test_edge_with_unknown_name_is_encoded_as_negative():
    first, second = NETWORKS
    assert (encode_edges(second, first.regulators, first.targets) >= 0).tolist() == [False, True]
