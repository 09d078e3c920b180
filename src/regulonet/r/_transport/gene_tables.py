"""Read a table of DESeq2, edgeR or limma as a list of genes, for a parameter that expects one."""

import pandas as pd

from regulonet._io.tables.statistics import read_gene_statistics
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info

MAX_Q_VALUE = 0.05
# The default threshold of DESeq2's ``results``. A table without larger q-values has been filtered already.
MAX_FILTERED_Q_VALUE = 0.1

# The sign of the changes that each parameter selects, or 0 for both.
_DIRECTIONS = {"genes": 0, "targets": 0, "up": 1, "up_genes": 1, "down": -1, "down_genes": -1}
_BACKGROUND_PARAMETERS = {"universe", "background"}


def select_table_genes(parameter: str, table: pd.DataFrame) -> pd.DataFrame | list[str]:
    """Return the significant genes of `table` or, for a background, the tested ones. Other tables are unchanged."""
    if parameter not in {*_DIRECTIONS, *_BACKGROUND_PARAMETERS} or isinstance(table.index, pd.RangeIndex):
        return table
    try:
        statistics = read_gene_statistics(table).dropna(subset="q_value")
    except InputError:
        return table
    if statistics.empty:
        raise InputError(f"The table passed as {parameter} has no adjusted p-values. Pass its row names instead.")
    if parameter in _BACKGROUND_PARAMETERS:
        return statistics.index.tolist()
    q_values = statistics["q_value"]
    threshold = MAX_Q_VALUE if q_values.max() > MAX_FILTERED_Q_VALUE else MAX_FILTERED_Q_VALUE
    is_selected = (q_values <= threshold) & ~(_DIRECTIONS[parameter] * statistics["log2_fold_change"] < 0)
    log_info(f"{parameter}: {is_selected.sum():,} of the table's {len(table):,} genes, at q ≤ {threshold:g}.")
    return statistics.index[is_selected].tolist()
