"""One network for each cell type or condition: splitting the samples, and merging the networks into one entry."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container import schema
from regulonet._container.expression import build_covariate_basis
from regulonet._container.networks import Network
from regulonet._container.peak_samples import format_group_labels
from regulonet._container.samples import get_sample_column
from regulonet._methods.networks.union import build_edge_union
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import format_values

MAX_GROUPS = 200


def split_into_groups(
    mdata: MuData, groupby: str, samples: pd.Index, min_size: int
) -> tuple[dict[str, pd.Index], list[str]]:
    """Return the members of each group of at least `min_size` samples, sorted by name, and the other groups' names."""
    labels = get_sample_column(mdata, groupby).loc[samples]
    if labels.isna().any():
        log_info(f"{labels.isna().sum():,} samples have no {groupby!r}, and are in no group.")
    labels = format_group_labels(labels)
    members = {name: labels.index[rows] for name, rows in labels.groupby(labels).indices.items()}
    sizes = labels.value_counts().sort_index()
    # Each term of the covariates costs one degree of freedom.
    for name in sizes.index[sizes >= min_size][:MAX_GROUPS]:
        sizes[name] -= build_covariate_basis(mdata, members[name]).shape[1]
    selected = sizes.index[sizes >= min_size]
    skipped = sizes.index[sizes < min_size]
    if selected.empty:
        raise InputError(
            f"No group of {groupby!r} has the {min_size} samples that a network needs: {format_values(skipped)}. "
            "Use a coarser column."
        )
    if len(selected) > MAX_GROUPS:
        raise InputError(f"{groupby!r} has {len(selected):,} groups; the limit is {MAX_GROUPS}. Use a coarser column.")
    if len(skipped):
        log_info(
            f"Skipped {len(skipped):,} groups with under {min_size} samples, less covariates: "
            f"{format_values(skipped, 20)}."
        )
    return {name: members[name] for name in selected}, list(skipped)


def merge_group_networks(networks: Mapping[str, Network], details: Mapping[str, object]) -> Network:
    """Merge `networks`, keyed by group. The summary of an edge is its row in the group where it is strongest."""
    group_networks = list(networks.values())
    union = build_edge_union(group_networks)
    # For each row of each group's edges: its row in the union, and its group.
    union_rows = np.concatenate(union.rows)
    group_indices = np.repeat(np.arange(len(networks)), [len(rows) for rows in union.rows])

    tables = [network.edges.drop(columns=["source", "target"]) for network in group_networks]
    stacked = pd.concat(tables, ignore_index=True)
    # A group whose prior was ignored lacks the score components that come from the prior.
    stacked = stacked.fillna({name: 0 for name in stacked if any(name not in table for table in tables)})
    by_group = {
        name: sparse.csc_matrix((values.to_numpy(), (union_rows, group_indices)), shape=(len(union), len(networks)))
        for name, values in stacked.items()
    }
    by_group["weight"] = by_group["weight"].toarray()

    order = np.lexsort((-np.abs(stacked["weight"].to_numpy()), union_rows))
    strongest_rows = order[np.searchsorted(union_rows[order], np.arange(len(union)))]
    summary = {name: values.to_numpy()[strongest_rows] for name, values in stacked.items()}
    tested = {
        axis: np.column_stack([getattr(union, axis).isin(getattr(network, axis)) for network in group_networks])
        for axis in ("regulators", "targets", "samples")
    }
    return Network(
        edges=union.to_edge_table(**summary),
        method=group_networks[0].method,
        signed=group_networks[0].signed,
        regulators=union.regulators,
        targets=union.targets,
        samples=union.samples,
        details={**details, "groups": {name: dict(network.details) for name, network in networks.items()}},
        groups=schema.as_index(networks),
        by_group=by_group,
        tested=tested,
    )
