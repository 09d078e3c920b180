"""Sum the values of transcripts to those of their genes."""

import pandas as pd

from regulonet._io.genomics.annotation import read_transcript_genes
from regulonet._io.tables.matrices import LabelledMatrix
from regulonet._io.tables.reader import TableLike, clear_placeholders, find_role_column, read_table
from regulonet._io.tables.roles import get_labels, has_role
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option, format_values

# GENCODE's FASTA header: transcript, gene, two HAVANA IDs, transcript name, symbol.
_GENCODE_NAME = r"^[^|]+\|(?P<gene>ENS[^|]+)\|(?:[^|]*\|){3}(?P<symbol>[^|]*)\|"
_TRANSCRIPT_ACCESSION = r"ENS[A-Z]*T\d|[NX][MR]_\d|FBtr\d"
# Only accessions have versions. AT1G01010.1 and AT1G01010.2 are different transcripts.
_VERSION = rf"^((?:{_TRANSCRIPT_ACCESSION})\d*)\.\d+$"
# With less of the total in transcripts that have a gene, the reference is another one.
MIN_ASSIGNED_FRACTION = 0.5


def _strip_versions(names: pd.Index) -> pd.Index:
    return names.str.replace(_VERSION, r"\1", regex=True)


def _read_transcript_map(source: TableLike, transcripts: pd.Index) -> pd.Series:
    """Return the genes in a table such as tximport's tx2gene, indexed by the column that best matches `transcripts`."""
    table = read_table(source, header_labels=get_labels("transcript_id", "gene_id", "symbol")).apply(clear_placeholders)
    column = max(table, key=lambda name: _strip_versions(pd.Index(table[name])).isin(transcripts).sum())
    others = table.drop(columns=column)
    if others.empty or has_role(column, "gene_id", "gene", "symbol"):
        return pd.Series([], index=pd.Index([], dtype=object), dtype=object)
    genes = others[find_role_column(others, "gene_id", "gene", "symbol") or others.columns[0]]
    return genes.set_axis(pd.Index(table[column]))


def _find_genes(
    matrix: LabelledMatrix, annotation: TableLike | None, gene_map: TableLike | None
) -> pd.DataFrame | None:
    """Return each row's ``gene``, NaN if it is unknown, and perhaps its ``symbol``. Return None without a source."""
    names = matrix.values.index
    if has_role(matrix.index_label, "transcript_id"):
        return pd.DataFrame({"gene": matrix.annotations[find_role_column(matrix.annotations, "gene_id")].to_numpy()})
    if names.str.match(_GENCODE_NAME).any():
        return names.str.extract(_GENCODE_NAME)
    transcripts = _strip_versions(names)
    maps = [] if gene_map is None else [_read_transcript_map(gene_map, transcripts)]
    if annotation is not None:
        maps.append(read_transcript_genes(annotation))
    if not maps:
        return None
    genes = pd.concat(maps)
    genes = genes[genes != ""]
    genes.index = _strip_versions(genes.index.astype(object))
    return pd.DataFrame({"gene": genes[~genes.index.duplicated()].reindex(transcripts).to_numpy()})


def sum_transcripts(matrix: LabelledMatrix, annotation: TableLike | None, gene_map: TableLike | None) -> LabelledMatrix:
    """Return `matrix` with a row for each gene. It is unchanged if the rows are genes, or if no source has genes."""
    names = matrix.values.index
    if not has_role(matrix.index_label, "transcript_id", "quantified_sequence"):
        return matrix
    are_accessions = names.str.match(_TRANSCRIPT_ACCESSION).mean() > 0.5
    genes = _find_genes(matrix, annotation, gene_map)
    if genes is None:
        if are_accessions:
            log_info(
                t"The rows are transcripts. To sum them to genes, pass a GTF file as {Option('annotation')}, or a "
                t"table of transcripts and genes as {Option('gene_map')}."
            )
        return matrix
    is_assigned = genes["gene"].notna().to_numpy()
    totals = matrix.values.sum(axis=1)
    assigned_fraction = totals[is_assigned].sum() / max(totals.sum(), 1)
    if assigned_fraction < MIN_ASSIGNED_FRACTION:
        if not are_accessions:
            return matrix  # the rows are genes already, as in Salmon's quant.genes.sf
        raise InputError(
            t"Only {is_assigned.sum():,} of {len(names):,} transcripts have a gene, and "
            t"{format_values(names[~is_assigned], 3)} have none. Pass the GTF file of the quantifier's index as "
            t"{Option('annotation')}, or a table of transcripts and genes as {Option('gene_map')}."
        )
    values = matrix.values.groupby(genes["gene"].to_numpy(dtype=object), sort=False).sum()
    values.index = values.index.astype(object)
    log_info(
        f"Summed {is_assigned.sum():,} transcripts to {len(values):,} genes. Dropped {(~is_assigned).sum():,} without "
        f"a gene, which have {1 - assigned_fraction:.1%} of the total."
    )
    return LabelledMatrix(values, genes.dropna(subset="gene").drop_duplicates("gene").set_index("gene"), "gene")
