"""The number of publications that support each edge of an edge list."""

import re

import numpy as np
import pandas as pd

from regulonet._io.tables.reader import find_role_column

# A PubMed ID is a run of at least five digits, which a year is not. It may have a prefix, as in "TRRUST:10022128".
_PUBMED_ID = re.compile(r"\d{5,}")


def count_references(edges: pd.DataFrame, references: pd.Series) -> np.ndarray:
    """Return, for each row of `edges`, the number of distinct PubMed IDs in all rows of that edge, and at least 1."""
    pairs = list(zip(edges["source"].tolist(), edges["target"].tolist(), strict=True))
    ids_by_pair: dict[tuple[str, str], set[str]] = {pair: set() for pair in pairs}
    for pair, text in zip(pairs, references.tolist(), strict=True):
        ids_by_pair[pair].update(_PUBMED_ID.findall(str(text)))
    return np.array([len(ids_by_pair[pair]) or 1 for pair in pairs], dtype=int)


def add_reference_counts(edges: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Return `edges` with ``n_references`` if `table`, which has the same rows, has such counts or PubMed IDs."""
    if (column := find_role_column(table, "reference_count")) is not None:
        counts = pd.to_numeric(table[column], errors="coerce").to_numpy(dtype=float, na_value=1)
        return edges.assign(n_references=np.nan_to_num(counts, posinf=1).clip(min=1).astype(int))
    if (column := find_role_column(table, "references")) is not None:
        return edges.assign(n_references=count_references(edges, table[column]))
    return edges
