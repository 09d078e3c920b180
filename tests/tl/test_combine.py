import numpy as np
import pytest

import regulonet as rn
from regulonet._container.networks import store_network
from regulonet._methods.networks.combination import combine_networks
from tests.helpers.toy_study import get_edge_weights, make_edges, make_network, make_study, read_published_network


def test_max_combination_reproduces_published_th17_network(golden):
    activity, mrna, expected = (
        read_published_network(golden / f"th17/combine/ATAC_Th17_{name}_sp.tsv")
        for name in ("bias50", "bias0p5_TFmRNA", "bias50_maxComb")
    )
    combined = combine_networks([make_network(activity), make_network(mrna)], "max").edges
    selected = combined[combined["quantile"] > 0].astype({"source": str, "target": str})
    merged = selected.merge(expected, on=["source", "target"], suffixes=("", "_published"))
    assert len(selected) == len(merged) == len(expected) == 53_643
    assert (merged["confidence"] == merged["confidence_published"]).all()
    assert np.abs(merged["quantile"] - merged["quantile_published"].abs()).max() < 0.003
    assert (np.sign(merged["weight"]) == np.sign(merged["weight_published"])).sum() >= 53_630
    assert (merged["partial_correlation"].abs() > 0.01).sum() == 53_379


FIRST = make_edges(("A", "g1", 0.9), ("A", "g2", -0.5), ("B", "g1", 0.1))
SECOND = make_edges(("B", "g2", -300), ("A", "g2", -200), ("B", "g3", 100))


@pytest.fixture
def mdata():
    mdata = make_study(["A", "B", "g1", "g2", "g3"])
    store_network(mdata, "first", make_network(FIRST))
    store_network(mdata, "second", make_network(SECOND))
    return mdata


def test_max_combination_is_invariant_to_weight_scale(mdata):
    rn.tl.combine(mdata, ["first", "second"])
    assert get_edge_weights(rn.get.network(mdata, "combine")) == pytest.approx(
        {("A", "g1"): 0.8, ("B", "g2"): -0.8, ("A", "g2"): -0.6, ("B", "g1"): 0.2, ("B", "g3"): 0.2}
    )


def test_mean_rank_favors_shared_edges(mdata):
    rn.tl.combine(mdata, ["first", "second"], method="rank", key_added="mean")
    assert rn.get.network(mdata, "mean").iloc[0].tolist()[:3] == ["A", "g2", -1]


def test_largest_partial_correlation_determines_sign():
    extra = ("stability", "partial_correlation", "in_prior")
    first = make_edges(("A", "g1", 0.9, 0.9, 0.1, True), ("A", "g2", -0.1, 0.1, 0.0, False), extra=extra)
    second = make_edges(("A", "g1", -0.4, 0.4, -0.3, False), extra=extra)
    combined = combine_networks([make_network(first), make_network(second)]).edges
    assert combined[["weight", *extra]].to_numpy().tolist() == [[-1, 0.9, -0.3, True], [-0.5, 0.1, 0, False]]


def test_unsigned_input_yields_unsigned_result():
    combined = combine_networks([make_network(FIRST), make_network(SECOND.assign(weight=1.0), signed=False)])
    assert not combined.signed
    assert (combined.edges["weight"] > 0).all()


@pytest.mark.parametrize(
    ("keys", "method", "message"),
    [("first", "max", "at least two"), (["first", "third"], "max", "no 'third'"), (["first"] * 2, "sum", "one of")],
)
def test_invalid_arguments_raise(mdata, keys, method, message):
    with pytest.raises(rn.InputError, match=message):
        rn.tl.combine(mdata, keys, method=method)
