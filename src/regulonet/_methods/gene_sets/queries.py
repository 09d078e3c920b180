"""The queries of an enrichment test (gene lists, clusters or regulators' targets) and their universe."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from mudata import MuData

from regulonet._container import provenance, schema, store
from regulonet._container.genes import get_gene_names, resolve_genes
from regulonet._container.labels import format_label
from regulonet._container.networks import DEFAULT_EDGES_PER_GENE
from regulonet._io.tables.reader import NAME_LABELS, NamesLike, TableLike, find_column, read_names, read_table
from regulonet._methods.gene_sets.collection import GeneSets
from regulonet._methods.regulons.selection import find_network_or_regulons
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info, warn
from regulonet._utils.messages import Function, Option, format_values

type GenesLike = NamesLike | Mapping[str, NamesLike]
type ClustersLike = TableLike | pd.Series

CLUSTER_LABELS = ("cluster", "clusters", "cluster id", "module", "group", "class")
# The field values that mark a gene as unclustered.
UNCLUSTERED_VALUES = ("", "NA", "NaN", "nan", "#N/A")


def _is_row_numbers(column: pd.Series) -> bool:
    """Return whether `column` holds row numbers in any order, either 1-based (R) or 0-based (pandas)."""
    return set(column) <= set(map(str, range(len(column) + 1))) and column.is_unique


def _read_cluster_table(source: TableLike) -> pd.Series:
    """Return the cluster labels of a table of genes and clusters, indexed by gene name."""
    table = read_table(source, header_labels=[*NAME_LABELS, *CLUSTER_LABELS, "gene id", "x"])
    if isinstance(source, pd.DataFrame) and not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(drop=table.index.name in table)
    elif table.shape[1] > 2 and _is_row_numbers(table.iloc[:, 0]):
        table = table.iloc[:, 1:]
    if table.shape[1] < 2:
        raise InputError(
            "The cluster table requires a column of genes and one of labels; its columns are "
            f"{format_values(table.columns)}."
        )
    cluster_column = find_column(table, CLUSTER_LABELS)
    if cluster_column is None:
        # Of the first two columns, the labels have fewer distinct values.
        cluster_column = min(table.columns[[1, 0]], key=lambda column: table[column].nunique())
    remaining = table.drop(columns=cluster_column)
    gene_column = find_column(remaining, ("gene", "gene id", "orf")) or remaining.columns[0]
    return table[cluster_column].set_axis(table[gene_column].astype(str))


def _load_cluster_labels(mdata: MuData, clusters: ClustersLike) -> pd.Series:
    """Return the label of each clustered gene as a string, indexed by gene name."""
    if isinstance(clusters, pd.Series):
        labels = clusters
    elif isinstance(clusters, str) and (column := schema.read_column(mdata, "var", clusters)) is not None:
        labels = column
        # A column has no provenance, but the summary that rn.tl.cluster_genes stores with it does.
        summary_key = "cluster_genes" if clusters == "cluster" else clusters
        if summary_key in store.list_keys(mdata, schema.RESULTS):
            provenance.record_input(mdata, f"{schema.RESULTS}/{summary_key}")
    elif isinstance(clusters, str) and not Path(clusters).expanduser().exists():
        raise InputError(
            t"There is no column {clusters!r} in rna.var, and no such file. Run {Function('tl.cluster_genes')}, or "
            t"pass a table of genes and their clusters as {Option('clusters')}."
        )
    else:
        labels = _read_cluster_table(clusters)
    labels = labels.dropna().astype(object)
    labels = labels.map({label: format_label(label) for label in labels.unique()})
    return labels[~labels.isin(UNCLUSTERED_VALUES)]


def _resolve_cluster_genes(mdata: MuData, labels: pd.Series) -> pd.DataFrame:
    """Return each ``gene``, under the container's name, with its single ``cluster``."""
    pairs = pd.DataFrame({"name": labels.index.astype(str), "cluster": labels.to_numpy()}, dtype=object)
    genes = pairs["name"].map(resolve_genes(mdata, pairs["name"], "the clusters"))
    pairs = pairs.assign(gene=genes).dropna().drop_duplicates()
    if len(duplicated := pairs["name"][pairs["name"].duplicated()].unique()):
        raise InputError(f"Clusters must be disjoint, but {format_values(duplicated)} are in more than one.")
    # Older data lists the parts of a gene that the annotation has since merged. The exact name takes precedence.
    is_exact_name = pairs["name"] == pairs["gene"]
    has_exact_row = pairs["gene"].astype(object).isin(pairs["gene"][is_exact_name])
    pairs = pairs[is_exact_name | ~has_exact_row].drop_duplicates(["gene", "cluster"])
    is_conflicting = pairs["gene"].duplicated(keep=False)
    if is_conflicting.any():
        conflicting = format_values(pairs["name"][is_conflicting])
        log_info(f"Excluded {conflicting}, which are aliases of the same genes but are in different clusters.")
    return pairs[~is_conflicting]


def load_clusters(mdata: MuData, clusters: ClustersLike = "cluster") -> GeneSets:
    """Return disjoint clusters from a column of ``rna.var``, a Series indexed by gene, or a table."""
    labels = _load_cluster_labels(mdata, clusters)
    if labels.empty:
        raise InputError("No gene is in a cluster.")
    pairs = _resolve_cluster_genes(mdata, labels)
    # Sort shorter labels first, so that "2" precedes "10".
    names = schema.as_index(sorted(set(pairs["cluster"]), key=lambda label: (len(label), label)))
    if len(names) > max(10, len(pairs) / 2):
        raise InputError(
            f"{len(pairs):,} genes have {len(names):,} different labels ({format_values(names)}), too many for "
            "clusters. Name the column of cluster labels 'cluster'."
        )
    if len(case_variants := names[names.str.casefold().duplicated(keep=False)]):
        warn(f"The labels {format_values(case_variants)} differ only in letter case, and count as different clusters.")
    return GeneSets.from_pairs(get_gene_names(mdata).sort_values(), names, pairs["gene"], pairs["cluster"])


def _load_gene_lists(mdata: MuData, genes: GenesLike) -> GeneSets:
    """Return a set for each list of the dict `genes`, or one set named ``"genes"`` for a single list."""
    gene_lists = genes if isinstance(genes, Mapping) else {"genes": genes}
    records = [(str(name), gene) for name, gene_list in gene_lists.items() for gene in read_names(gene_list)]
    if not records:
        raise InputError("The gene list is empty.")
    pairs = pd.DataFrame(records, columns=["list", "gene"], dtype=object)
    resolved = pairs["gene"].map(resolve_genes(mdata, pairs["gene"], "the gene list"))
    names = schema.as_index(pairs["list"].unique())
    return GeneSets.from_pairs(get_gene_names(mdata).sort_values(), names, resolved, pairs["list"])


def _load_target_sets(mdata: MuData, key: str, edges_per_gene: float | None, group: str | None) -> GeneSets:
    """Return each regulator's targets in the network `key`, within the targets that the network tested."""
    if not isinstance(key, str):
        raise InputError(
            t"network must be the key of a stored network, not a {type(key).__name__}. Pass a list of genes as "
            t"{Option('genes')}."
        )
    network = find_network_or_regulons(mdata, key, group=group, edges_per_gene=edges_per_gene)
    return GeneSets.from_pairs(
        network.targets.sort_values(),
        network.regulators.sort_values(),
        network.edges["target"],
        network.edges["source"],
    )


def restrict_to_universe(mdata: MuData, sets: GeneSets, universe: NamesLike | None) -> GeneSets:
    """Return `sets` over the intersection of their genes with `universe`, or unchanged if that is None."""
    if universe is None:
        return sets
    universe_genes = resolve_genes(mdata, read_names(universe), "the universe")
    restricted = sets.reindex_genes(sets.genes[sets.genes.isin(universe_genes)])
    if n_excluded := len(sets.member_genes) - len(restricted.member_genes):
        log_info(f"Excluded {n_excluded:,} genes that are outside the universe.")
    return restricted


def load_queries(
    mdata: MuData,
    network: str = "network",
    *,
    genes: GenesLike | None = None,
    clusters: ClustersLike | None = None,
    universe: NamesLike | None = None,
    edges_per_gene: float | None = DEFAULT_EDGES_PER_GENE,
    group: str | None = None,
) -> GeneSets:
    """Return as sets the `genes` (a list or a dict of lists), the `clusters`, or else each regulator's targets.

    Their universe is the container's genes or the targets that the network tested, restricted to `universe`.
    """
    if genes is not None and clusters is not None:
        raise InputError(t"Pass either {Option('genes')} or {Option('clusters')}, not both.")
    if genes is not None:
        queries = _load_gene_lists(mdata, genes)
    elif clusters is not None:
        queries = load_clusters(mdata, clusters)
    else:
        queries = _load_target_sets(mdata, network, edges_per_gene, group)
    return restrict_to_universe(mdata, queries, universe)
