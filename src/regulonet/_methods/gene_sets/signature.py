"""A signature of upregulated and downregulated genes, and its enrichment in regulators' signed targets.

A signature is a Series of ``"up"`` and ``"down"``, indexed by gene.
"""

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.genes import get_gene_names, resolve_genes
from regulonet._io.tables.reader import NamesLike, TableLike, read_names
from regulonet._io.tables.statistics import read_gene_statistics
from regulonet._methods.gene_sets.enrichment import Correction, group_genes, run_target_enrichment
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Function, format_values


def read_list_signature(mdata: MuData, up: NamesLike | None, down: NamesLike | None) -> pd.Series:
    """Return the signature of the gene lists `up` and `down`, of which one may be None."""
    parts = []
    for direction, names in (("up", up), ("down", down)):
        if names is not None:
            genes = schema.as_index(resolve_genes(mdata, read_names(names), f"the {direction} list")).unique()
            parts.append(pd.Series(direction, index=genes, dtype=object))
    directions = pd.concat(parts)
    if len(duplicated := directions.index[directions.index.duplicated()]):
        raise InputError(f"The genes {format_values(duplicated)} are in both up and down.")
    return directions


def load_gene_statistics(mdata: MuData, source: TableLike) -> pd.DataFrame:
    """Return `read_gene_statistics` of `source`: the key of a stored result, a file or a DataFrame."""
    if store.is_key(mdata, source, schema.RESULTS):
        source = store.load_result(mdata, str(source), t"Run {Function('tl.differential_expression')} first.")
    return read_gene_statistics(source)


def read_table_signature(
    mdata: MuData, source: TableLike, min_log2_fold_change: float, max_q_value: float
) -> tuple[pd.Series, pd.Index]:
    """Return the signature of the differential-expression table `source`, and the genes that were tested."""
    table = load_gene_statistics(mdata, source)[["log2_fold_change", "q_value"]]
    if table.isna().all().any():
        raise InputError(
            "The signature requires a column of log2 fold changes and one of adjusted p-values, such as "
            "log2FoldChange and padj."
        )
    names = schema.as_index(table.index.astype(str))
    if names.has_duplicates:
        duplicated = format_values(names[names.duplicated()].unique())
        raise InputError(f"The signature has several rows for {duplicated}. Pass the table of one contrast.")
    fold_changes, q_values = table.to_numpy().T
    is_changed = (q_values <= max_q_value) & (abs(fold_changes) >= min_log2_fold_change)
    # An unchanged gene has the direction "", and an untested gene NaN.
    directions = pd.Series("", index=names, dtype=object).where(~np.isnan(q_values))
    directions = directions.mask(is_changed & (fold_changes > 0), "up").mask(is_changed & (fold_changes < 0), "down")

    genes = resolve_genes(mdata, names, "the signature")
    directions = directions[genes.index].set_axis(schema.as_index(genes))
    directions = directions[~directions.index.duplicated()].dropna()
    log_info(
        f"The signature has {(directions == 'up').sum():,} genes up and {(directions == 'down').sum():,} down, "
        f"at q ≤ {max_q_value:g} and |log2 fold change| ≥ {min_log2_fold_change:g}."
    )
    # A table of only the significant genes omits the other tested ones, so all genes are assumed tested.
    tested_genes = directions.index if (q_values > max_q_value).any() else get_gene_names(mdata)
    return directions[directions != ""], tested_genes


def run_signature_enrichment(
    edges: pd.DataFrame, directions: pd.Series, universe: pd.Index, min_size: int, correction: Correction
) -> tuple[pd.DataFrame, int]:
    """Test each regulator's activated and repressed targets in `edges` against the genes of each of `directions`.

    Returns the tests with an overlap, by ascending p-value, and the number of tests.
    """
    direction_sizes = directions[directions.index.isin(universe)].value_counts()
    if not (direction_sizes >= min_size).any():
        raise InputError(
            f"The signature requires at least min_size={min_size} genes up or down among the {len(universe):,} tested."
        )
    # Prefix each regulator with the edge's sign, so that it has one target set for each sign.
    signed_sources = np.where(edges["weight"] > 0, "+", "-").astype(object) + edges["source"]
    targets = group_genes(universe, edges["target"], signed_sources)
    signature = group_genes(universe, directions.index.to_series(), directions)
    tests, n_tests = run_target_enrichment(targets, signature, min_size, correction=correction)
    tests = store.to_plain_table(tests).rename(columns={"set": "direction"})
    tests.insert(1, "effect", tests["source"].str[0].map({"+": "activates", "-": "represses"}))
    return tests.assign(source=tests["source"].str[1:]), n_tests
