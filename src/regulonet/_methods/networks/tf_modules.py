"""TF–TF modules: the selection of the regulators to cluster, and the result tables."""

from typing import Literal

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container.networks import Network
from regulonet._container.regulators import resolve_regulators
from regulonet._io.tables.reader import NamesLike
from regulonet._methods.networks.module_clustering import ModuleClustering, count_overlaps, has_significant_overlap
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option, format_values

type EdgeSelection = Literal["positive", "negative", "signed", "unsigned"]
type TargetRule = Literal["any", "two", "most"]

# Two regulators have a single overlap, which cannot be standardised.
MIN_REGULATORS = 3
# Several dense regulators × regulators matrices are held in memory.
MAX_REGULATORS = 5000
OVERLAP_ALPHA = 0.1


def build_target_matrix(network: Network, regulators: pd.Index, edges: EdgeSelection) -> sparse.csc_array:
    """Return Boolean targets × `regulators`. For ``"signed"``, the positive edges are stacked above the negative."""
    weights = network.to_matrix(network.targets, regulators)
    if edges == "unsigned":
        return weights != 0
    network.require_signed(f"edges={edges!r}")
    match edges:
        case "positive":
            return weights > 0
        case "negative":
            return weights < 0
        case "signed":
            return sparse.vstack([weights > 0, weights < 0], format="csc")


def _check_regulator_count(n_regulators: int, criterion: str) -> None:
    if not MIN_REGULATORS <= n_regulators <= MAX_REGULATORS:
        raise InputError(
            t"Modules require {MIN_REGULATORS} to {MAX_REGULATORS:,} regulators, and {n_regulators:,} {criterion}. "
            t"Change {Option('min_targets')} or {Option('edges_per_gene')}, or pass {Option('regulators')}."
        )


def select_overlapping_regulators(network: Network, edges: EdgeSelection, min_targets: int) -> pd.Index:
    """Return the sorted regulators that have `min_targets` targets and a significant overlap with another."""
    regulators = network.regulators.sort_values()
    candidates = regulators[build_target_matrix(network, regulators, edges).sum(axis=0) >= min_targets]
    _check_regulator_count(len(candidates), f"have at least {min_targets} targets")
    target_matrix = build_target_matrix(network, candidates, edges)
    selected = candidates[has_significant_overlap(count_overlaps(target_matrix), target_matrix.shape[0], OVERLAP_ALPHA)]
    _check_regulator_count(len(selected), "have a significant overlap with another")
    log_info(
        f"{len(selected):,} of the {len(candidates):,} regulators with at least {min_targets} targets overlap "
        "significantly with another."
    )
    return selected


def select_specified_regulators(mdata: MuData, network: Network, names: NamesLike) -> pd.Index:
    """Return the sorted regulators that `names` specifies. Raise `InputError` if `network` lacks any."""
    regulators = resolve_regulators(mdata, names)
    if len(missing := regulators.difference(network.regulators)):
        raise InputError(f"The network has no regulators {format_values(missing)}.")
    _check_regulator_count(len(regulators), "are specified")
    return regulators.sort_values()


def build_module_table(
    regulators: pd.Index, overlaps: np.ndarray, clustering: ModuleClustering, n_top: int
) -> pd.DataFrame:
    """Return a row for each of `regulators`, by module and then in the order of the dendrogram."""
    table = pd.DataFrame(
        {
            "source": regulators,
            "module": clustering.labels,
            "score": clustering.scores,
            "is_top": (clustering.labels <= n_top) & ~np.isnan(clustering.scores),
            "n_targets": overlaps.diagonal(),
        }
    )
    return table.iloc[clustering.leaf_order].sort_values("module", kind="stable")


def build_module_target_table(
    target_matrix: sparse.csc_array, labels: np.ndarray, genes: pd.Index, rule: TargetRule
) -> pd.DataFrame:
    """Return each module's targets: the rows of `target_matrix` with enough of its regulators for `rule`."""
    membership = sparse.csc_array((np.ones(len(labels), dtype=int), (np.arange(len(labels)), labels)))
    counts = (target_matrix @ membership).tocoo()
    module_sizes = np.bincount(labels)[counts.col]
    min_regulators = {"any": 1, "two": 2, "most": module_sizes // 2 + 1}[rule]
    # A signed matrix has two rows for each gene.
    targets = genes[counts.row % len(genes)]
    table = pd.DataFrame({"module": counts.col, "target": targets, "n_regulators": counts.data})
    table = table[counts.data >= min_regulators]
    table = table.sort_values(["module", "n_regulators", "target"], ascending=[True, False, True])
    return table.drop_duplicates(["module", "target"])


def build_similarity_table(regulators: pd.Index, overlaps: np.ndarray, clustering: ModuleClustering) -> pd.DataFrame:
    """Return the overlap and the similarity of each pair of `regulators`."""
    first, second = np.triu_indices(len(regulators), 1)
    return pd.DataFrame(
        {
            "first": pd.Categorical.from_codes(first, regulators),
            "second": pd.Categorical.from_codes(second, regulators),
            "shared": overlaps[first, second],
            "similarity": clustering.similarities[first, second].astype(np.float32),
        }
    )
