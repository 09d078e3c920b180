"""Read the sample table in the header of a GEO series matrix."""

import csv
from collections import defaultdict
from itertools import takewhile

import pandas as pd

from regulonet._io.files import PathLike, get_extension, open_text
from regulonet._io.tables.reader import TableLike, read_table

_SAMPLE_PREFIX = "!Sample_"


def _read_sample_rows(path: PathLike) -> list[list[str]]:
    """Return the fields of the ``!Sample_`` lines at the start of a file."""
    with open_text(path) as file:
        header = takewhile(lambda line: line.lstrip('"').startswith("!") or not line.strip(), file)
        return [row for row in csv.reader(header, delimiter="\t") if row and row[0].startswith(_SAMPLE_PREFIX)]


def read_sample_table(source: TableLike) -> pd.DataFrame:
    """Read a table, or the ``!Sample_`` rows of a series matrix. Each ``key: value`` characteristic is a column."""
    if isinstance(source, pd.DataFrame) or get_extension(source) not in {".txt", ".tsv"}:
        return read_table(source)
    columns: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for label, *fields in _read_sample_rows(source):
        for index, field in enumerate(fields):
            # GEO does not align characteristics between samples, so each field is assigned by its own key.
            key, separator, value = field.partition(": ")
            if not (separator and label.startswith(f"{_SAMPLE_PREFIX}characteristics")):
                key = label.removeprefix(_SAMPLE_PREFIX)
                value = field
            if value:
                columns[key].setdefault(index, value.strip())
    return pd.DataFrame(columns, dtype=object).sort_index().reset_index(drop=True) if columns else read_table(source)
