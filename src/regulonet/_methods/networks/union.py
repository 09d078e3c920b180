"""The union of several networks' edges, and the position of each network's edges in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from regulonet._container.networks import Network, build_edge_table
from regulonet._container.schema import as_index
from regulonet._utils.arrays import get_indexer

# Up to this many possible pairs per edge, a lookup table over all pairs is faster than a binary search.
_MAX_PAIRS_PER_EDGE = 16


@dataclass(frozen=True, kw_only=True)
class EdgeUnion:
    """The distinct edges of several networks."""

    regulators: pd.Index
    targets: pd.Index
    samples: pd.Index
    # ``regulator index × len(targets) + target index`` of each distinct edge, ascending.
    codes: np.ndarray
    # For each network, the index in `codes` of each of its edges.
    rows: list[np.ndarray]

    def __len__(self) -> int:
        return len(self.codes)

    def to_edge_table(self, rows: np.ndarray | slice = slice(None), /, **columns: object) -> pd.DataFrame:
        """Return the edges at `rows` as a table of ``source``, ``target`` and `columns`."""
        regulator_indices, target_indices = np.divmod(self.codes[rows], len(self.targets))
        return build_edge_table(self.regulators, self.targets, regulator_indices, target_indices, **columns)


def encode_edges(network: Network, regulators: pd.Index, targets: pd.Index) -> np.ndarray:
    """Return ``regulator index × len(targets) + target index`` for each edge, or -1 if either name is absent."""
    regulator_indices = get_indexer(regulators, network.edges["source"])
    target_indices = get_indexer(targets, network.edges["target"])
    is_known = (regulator_indices >= 0) & (target_indices >= 0)
    return np.where(is_known, regulator_indices * len(targets) + target_indices, -1)


def _merge_names(indexes: Sequence[pd.Index]) -> pd.Index:
    return reduce(lambda merged, index: merged.union(index, sort=False), indexes)


def _factorize_codes(codes: Sequence[np.ndarray], n_pairs: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the sorted distinct values of all arrays in `codes`, and each array as indices into them."""
    all_codes = np.concatenate(codes)
    if n_pairs <= _MAX_PAIRS_PER_EDGE * len(all_codes):
        is_present = np.zeros(n_pairs, dtype=bool)
        is_present[all_codes] = True
        counts = np.cumsum(is_present, dtype=np.int32)
        return np.flatnonzero(is_present), [counts[part] - 1 for part in codes]
    all_codes.sort()
    distinct = all_codes[np.diff(all_codes, prepend=-1) > 0]
    return distinct, [np.searchsorted(distinct, part).astype(np.int32) for part in codes]


def build_edge_union(networks: Sequence[Network], *, sort_names: bool = False) -> EdgeUnion:
    """Return the union of `networks`. Regulators and targets are in order of appearance, unless `sort_names`."""
    regulators = _merge_names([network.regulators for network in networks])
    targets = _merge_names([network.targets for network in networks])
    samples = _merge_names([network.samples for network in networks])
    if sort_names:
        regulators = as_index(sorted(regulators))
        targets = as_index(sorted(targets))
    codes_by_network = [encode_edges(network, regulators, targets) for network in networks]
    codes, rows = _factorize_codes(codes_by_network, len(regulators) * len(targets))
    return EdgeUnion(regulators=regulators, targets=targets, samples=samples, codes=codes, rows=rows)
