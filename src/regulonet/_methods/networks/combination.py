"""Combination of several networks by rank, and of several priors by weight."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from regulonet._container.networks import Network
from regulonet._methods.networks.union import EdgeUnion, build_edge_union
from regulonet._utils.exceptions import InputError
from regulonet._utils.validation import check_choice

type CombinationMethod = Literal["max", "rank"]

# The quantile reaches 0 at this many edges per gene, as in Miraldi et al. (2019).
QUANTILE_EDGES_PER_GENE = 15


def _check_network_count(networks: Sequence[Network]) -> None:
    if len(networks) < 2:
        raise InputError(f"Combining requires at least two networks or priors, not {len(networks)}.")


def _align_values(union: EdgeUnion, values_by_network: Sequence[np.ndarray]) -> np.ndarray:
    """Return each network's edge values as networks × edges of `union`, with 0 where a network lacks the edge."""
    aligned = np.zeros((len(union.rows), len(union)))
    for output, rows, values in zip(aligned, union.rows, values_by_network, strict=True):
        # Assign in reverse, so that the first copy of a duplicated edge takes precedence.
        output[rows[::-1]] = values[::-1]
    return aligned


def _align_column(union: EdgeUnion, networks: Sequence[Network], column: str) -> np.ndarray:
    return _align_values(union, [network.edges[column].to_numpy(dtype=float) for network in networks])


def _build_combined_network(
    union: EdgeUnion, networks: Sequence[Network], columns: dict[str, np.ndarray], *, method: str, signed: bool
) -> Network:
    return Network(
        edges=union.to_edge_table(**columns),
        method=method,
        signed=signed,
        regulators=union.regulators,
        targets=union.targets,
        samples=union.samples,
        details={"methods": [network.method for network in networks]},
    )


def _rank_descending(scores: np.ndarray) -> np.ndarray:
    """Return, for each of `scores`, the number of scores that are at least as high."""
    _, inverse, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    return np.cumsum(counts)[inverse]


def _reduce_networks(values: np.ndarray, method: CombinationMethod) -> np.ndarray:
    """Reduce networks × edges to each edge's mean, or to its value of largest magnitude (the positive on a tie)."""
    if method == "rank":
        return values.mean(axis=0)
    maximum = values.max(axis=0)
    minimum = values.min(axis=0)
    return np.where(maximum >= -minimum, maximum, minimum)


def _combine_columns(
    union: EdgeUnion, networks: Sequence[Network], method: CombinationMethod, *, signed: bool
) -> dict[str, np.ndarray]:
    """Return the edge columns of the combined network, ``weight`` first."""
    weights = _align_column(union, networks, "weight")
    # The score is 1 − rank/U, multiplied by U = len(union) so that ties are exact.
    scores = _align_values(
        union, [len(union) - _rank_descending(np.abs(network.edges["weight"].to_numpy())) for network in networks]
    )
    ranks = _rank_descending(_reduce_networks(scores, method))
    columns = {"confidence": _reduce_networks(np.abs(weights), method)}
    # Adding 1 preserves the sign of a score of 0.
    signed_scores = _reduce_networks(np.copysign(scores + 1, weights, out=scores) * (weights != 0), method)
    del weights, scores

    common_columns = set.intersection(*(set(network.edges.columns) for network in networks))
    for name in ("stability", "partial_correlation"):
        if name in common_columns:
            columns[name] = _reduce_networks(_align_column(union, networks, name), method)
    n_targets = np.count_nonzero(np.bincount(union.codes % len(union.targets)))
    columns["quantile"] = np.maximum(0, 1 - ranks / (QUANTILE_EDGES_PER_GENE * n_targets))
    if "in_prior" in common_columns:
        columns["in_prior"] = _align_column(union, networks, "in_prior").any(axis=0)

    weight = 1 - (ranks - 1) / len(union)
    if signed:
        correlation = columns.get("partial_correlation", signed_scores)
        is_negative = np.where(correlation != 0, correlation, signed_scores) < 0
        weight[is_negative] *= -1
        if any("sign_known" in network.edges for network in networks):
            known_weights = [network.edges["weight"].to_numpy() * network.get_known_signs() for network in networks]
            columns["sign_known"] = (_align_values(union, known_weights) * weight > 0).any(axis=0)
    return {"weight": weight, **columns}


def combine_networks(networks: Sequence[Network], method: CombinationMethod = "max") -> Network:
    """Return the union of the edges, ordered by each edge's best rank (``"max"``) or mean rank (``"rank"``)."""
    check_choice("method", method, ("max", "rank"))
    _check_network_count(networks)
    union = build_edge_union(networks)
    signed = all(network.signed for network in networks)
    columns = _combine_columns(union, networks, method, signed=signed)
    combined = _build_combined_network(union, networks, columns, method=f"{method}-combined", signed=signed)
    # Release the unsorted columns before the sorted copy is allocated.
    del columns
    return combined.rank_edges()


def combine_evidence(priors: Sequence[Network]) -> Network:
    """Return the sum of `priors`, each scaled by its number of TFs over its Frobenius norm.

    Only the signed priors determine an edge's sign.
    """
    _check_network_count(priors)
    union = build_edge_union(priors)
    weights = _align_column(union, priors, "weight")
    n_tfs = np.array([prior.edges["source"].nunique() for prior in priors])
    norms = np.linalg.norm(weights, axis=1).clip(min=np.finfo(float).tiny)
    weights *= (n_tfs / norms)[:, None]
    signed_weights = weights[[prior.signed for prior in priors]]
    signs = np.where(signed_weights.any(axis=0), np.sign(signed_weights.sum(axis=0)), 1)
    weight = signs * np.abs(weights).sum(axis=0)
    if not weight.any():
        raise InputError("The signs of the priors cancel in every edge, so the combined prior would be empty.")
    columns = {"weight": weight * len(priors) / np.abs(weight).max()}
    signed = any(prior.signed for prior in priors)
    return _build_combined_network(union, priors, columns, method="combined", signed=signed).rank_edges()
