"""The groups of samples that a ranking compares."""

import pandas as pd
from mudata import MuData

from regulonet._container.labels import format_label
from regulonet._container.samples import get_sample_column
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import format_values

MAX_GROUPS = 1000


def load_group_labels(mdata: MuData, column: str, samples: pd.Index) -> pd.Series:
    """Return the categorical text label of each of `samples` that has one. Categories keep the column's order."""
    labels = get_sample_column(mdata, column)[samples]
    if unlabelled_count := labels.isna().sum():
        log_info(f"Excluded {unlabelled_count:,} samples without a label in {column!r}.")
    labels = labels.dropna().astype("category").cat.remove_unused_categories()
    names = labels.cat.categories
    if not 2 <= len(names) <= min(MAX_GROUPS, len(labels) - 1):
        raise InputError(
            f"The column {column!r} has {len(names):,} labels for {len(labels):,} samples: {format_values(names)}. "
            f"A ranking requires 2 to {MAX_GROUPS:,} groups, and fewer groups than samples."
        )
    return labels.cat.rename_categories(format_label)
