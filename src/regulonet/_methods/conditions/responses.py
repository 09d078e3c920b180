"""Each gene's response to a contrast, from a table of statistics or from lists of genes.

A response table is indexed by gene, sorted, and has the `RESPONSE_COLUMNS`. Only ``statistic`` is never NaN.
"""

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container.genes import get_gene_names, resolve_genes
from regulonet._io.tables.reader import NamesLike, TableLike
from regulonet._methods.conditions.contrast import MIN_MEAN_COUNT
from regulonet._methods.gene_sets.signature import load_gene_statistics, read_list_signature
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option, format_values

RESPONSE_COLUMNS = ["statistic", "log2_fold_change", "mean_expression", "p_value", "q_value"]
# A table in which a larger fraction of the rows repeat a gene holds several contrasts.
MAX_REPEATED_FRACTION = 0.3


def check_one_input(contrast: object, statistics: object, up_genes: object, down_genes: object) -> None:
    """Raise `InputError` unless exactly one kind of input describes the difference between the conditions."""
    if (contrast is not None) + (statistics is not None) + (up_genes is not None or down_genes is not None) != 1:
        raise InputError(
            t"Pass exactly one of: {Option('contrast')}, with expression and a sample table; {Option('statistics')}; "
            t"or {Option('up_genes')} and {Option('down_genes')}."
        )


def load_table_responses(mdata: MuData, source: TableLike) -> pd.DataFrame:
    """Return the response table for a differential-expression table, or for the key of a stored one."""
    table = load_gene_statistics(mdata, source)
    if table["statistic"].isna().all():
        table["statistic"] = table["log2_fold_change"]
    table["mean_expression"] = table["mean_expression"].fillna(np.log2(table["mean_count"] + 1))
    table = table[np.isfinite(table["statistic"]) & ~(table["mean_count"] < MIN_MEAN_COUNT)]
    if table.empty:
        raise InputError(t"No gene of {Option('statistics')} has a statistic.")
    is_repeated = table.index.duplicated()
    if is_repeated.mean() > MAX_REPEATED_FRACTION:
        raise InputError(
            t"{Option('statistics')} repeats {format_values(table.index[is_repeated].unique())}. "
            t"Pass one contrast, with one row for each gene."
        )
    table.index = table.index.map(resolve_genes(mdata, table.index, "the table of statistics"))
    table = table[table.index.notna()].sort_values(["mean_expression", "statistic"], ascending=False)
    if (is_repeated := table.index.duplicated()).any():
        log_info(f"Used the most expressed row of {format_values(table.index[is_repeated].unique())}.")
    return table.loc[~is_repeated, RESPONSE_COLUMNS].sort_index()


def load_list_responses(mdata: MuData, up_genes: NamesLike | None, down_genes: NamesLike | None) -> pd.DataFrame:
    """Return a response table whose statistic is 1 for `up_genes`, -1 for `down_genes` and 0 for all other genes."""
    directions = read_list_signature(mdata, up_genes, down_genes)
    statistic = directions.map({"up": 1.0, "down": -1.0}).reindex(get_gene_names(mdata).sort_values(), fill_value=0.0)
    return statistic.astype(float).to_frame("statistic").reindex(columns=RESPONSE_COLUMNS)
