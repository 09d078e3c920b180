"""Assignment of the SNPs of a GWAS catalog to genes."""

import numpy as np
import pandas as pd

from regulonet._container.annotation import is_coding
from regulonet._genomics.chromosomes import harmonize_chromosome_names
from regulonet._genomics.intervals import find_nearest_points, find_overlaps
from regulonet._io.genomics.annotation import read_annotation
from regulonet._io.genomics.gwas import MAX_DISTANCE, parse_mapped_genes, parse_snp_positions
from regulonet._io.tables.reader import TableLike
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Option

# Fewer SNPs cannot show that the catalog and the annotation are of different genome builds.
MIN_SNPS_FOR_BUILD_CHECK = 20
MIN_AGREEMENT_FRACTION = 0.5


def _find_nearest_genes(snps: pd.DataFrame, genes: pd.DataFrame) -> pd.Series:
    """Return the symbols of the `genes` that contain each of `snps`, or else of the nearest, indexed by catalog row."""
    genic_snps, containing_genes = find_overlaps(snps, genes)
    boundaries = pd.concat([genes.assign(end=genes["start"] + 1), genes.assign(start=genes["end"] - 1)])
    snp_indices, boundary_indices = find_nearest_points(snps, boundaries)
    distances = np.abs(boundaries["start"].to_numpy()[boundary_indices] - snps["start"].to_numpy()[snp_indices])
    keep_mask = (distances <= MAX_DISTANCE) & ~np.isin(snp_indices, genic_snps)
    catalog_rows = snps["row"].to_numpy()[np.append(genic_snps, snp_indices[keep_mask])]
    gene_indices = np.append(containing_genes, boundary_indices[keep_mask] % len(genes))
    return pd.Series(genes["symbol"].to_numpy()[gene_indices], index=catalog_rows, dtype=object)


def _check_genome_build(nearest_genes: pd.Series, catalog_genes: pd.Series, annotated_symbols: pd.Series) -> None:
    """Raise `InputError` if `nearest_genes` disagrees with `catalog_genes` in most of the comparable catalog rows."""
    is_comparable = catalog_genes.isin(annotated_symbols).to_numpy() & catalog_genes.index.isin(nearest_genes.index)
    catalog_genes = catalog_genes[is_comparable]
    catalog_pairs = pd.MultiIndex.from_arrays([catalog_genes.index, catalog_genes])
    pair_agrees = pd.Series(catalog_pairs.isin(list(nearest_genes.items())), index=catalog_genes.index)
    row_agrees = pair_agrees.groupby(level=0).any()
    if len(row_agrees) >= MIN_SNPS_FOR_BUILD_CHECK and row_agrees.mean() < MIN_AGREEMENT_FRACTION:
        raise InputError(
            t"The annotation assigns only {row_agrees.mean():.0%} of the SNPs to the catalog's mapped genes, so they "
            t"appear to be of different genome builds. The current GWAS Catalog uses GRCh38. Omit "
            t"{Option('annotation')} to use the catalog's genes, or pass {Option('check_build', False)}."
        )


def assign_snp_genes(associations: pd.DataFrame, annotation: TableLike | None, *, check_build: bool) -> pd.Series:
    """Return gene names indexed by row of `associations`: from `annotation`, or else the catalog's mapped genes."""
    catalog_genes = parse_mapped_genes(associations)
    if annotation is None:
        if catalog_genes.empty:
            raise InputError(
                t"The catalog has no mapped genes. To assign genes by position, pass {Option('annotation')}."
            )
        return catalog_genes
    genes = read_annotation(annotation).genes
    snps = parse_snp_positions(associations)
    if snps.empty:
        raise InputError(
            t"The catalog has no positions (CHR_ID and CHR_POS). Omit {Option('annotation')} to use its mapped genes."
        )
    genes = genes[is_coding(genes)]
    snps = harmonize_chromosome_names(snps, genes["chrom"], "the catalog", "the annotation")
    nearest_genes = _find_nearest_genes(snps, genes)
    if check_build:
        _check_genome_build(nearest_genes, catalog_genes, genes["symbol"])
    return nearest_genes
