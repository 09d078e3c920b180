import pytest

import regulonet as rn
from tests.helpers.toy_study import get_edge_weights, make_edges, make_study


def compute_combined_weights(*priors):
    mdata = make_study(["A", "B", "g1", "g2", "g3"])
    for index, prior in enumerate(priors):
        rn.pp.add_prior(mdata, prior, key_added=str(index))
    rn.pp.combine_priors(mdata, [str(index) for index in range(len(priors))])
    return get_edge_weights(rn.get.prior(mdata))


MOTIFS = make_edges(("A", "g1", 1), ("A", "g2", 1), ("B", "g1", 1), ("B", "g2", 1))  # c = 2/2
KNOCKOUT = make_edges(("A", "g1", -3), ("A", "g3", 4))  # c = 1/5


def test_magnitudes_are_summed_and_signed_sources_determine_sign():
    expected = {("A", "g1"): -1.6, ("A", "g2"): 1, ("B", "g1"): 1, ("B", "g2"): 1, ("A", "g3"): 0.8}
    assert compute_combined_weights(MOTIFS, KNOCKOUT) == pytest.approx(
        {edge: 2 * value / 1.6 for edge, value in expected.items()}
    )


def test_result_is_invariant_to_source_scale():
    assert compute_combined_weights(MOTIFS.assign(weight=1000), KNOCKOUT) == pytest.approx(
        compute_combined_weights(MOTIFS, KNOCKOUT)
    )


def test_exactly_cancelled_edge_is_dropped():
    assert ("A", "g1") not in compute_combined_weights(MOTIFS, KNOCKOUT, make_edges(("A", "g1", 3), ("A", "g2", -4)))
    with pytest.raises(rn.InputError, match="cancel"):
        compute_combined_weights(KNOCKOUT, KNOCKOUT.assign(weight=-KNOCKOUT["weight"]))
