"""Align activities that were estimated elsewhere with the container's samples and regulators."""

import pandas as pd
from mudata import MuData

from regulonet._container.samples import get_sample_names, log_renamed_samples, match_samples
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import format_values


def align_samples(mdata: MuData, table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` as samples × regulators, with the container's sample names and without all-NaN regulators."""
    samples = get_sample_names(mdata)
    table = max(table, table.T, key=lambda oriented: len(match_samples(samples, oriented.index)))
    for names in (table.index, table.columns):
        if not names.is_unique:
            duplicates = names[names.duplicated()].unique()
            raise InputError(f"The activities name {format_values(duplicates)} more than once. Remove the duplicates.")
    matches = match_samples(samples, table.index)
    if len(missing := samples.difference(matches)):
        raise InputError(
            f"The activities lack the samples {format_values(missing)}. They have {format_values(table.index)}."
        )
    log_renamed_samples(matches, "the activities")
    table = table.loc[matches.index].set_axis(pd.Index(matches), axis=0).dropna(axis=1, how="all")
    if len(incomplete := table.columns[table.isna().any()]):
        raise InputError(
            f"The activities of {format_values(incomplete)} are missing for some samples. "
            "Fill in the values, or remove these regulators."
        )
    return table


def align_regulators(table: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """Return `table` (samples × names) with a column for each ``regulator`` that `matches` pairs with a ``name``."""
    # A regulator's own column takes precedence over one that it shares with others.
    n_regulators_per_name = matches.groupby("name")["name"].transform("size")
    matches = matches.iloc[n_regulators_per_name.argsort(kind="stable")].drop_duplicates("regulator")
    return table[matches["name"]].set_axis(pd.Index(matches["regulator"]), axis=1)
