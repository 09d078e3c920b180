"""Checks that the peaks, the annotation and the genome are of the same build."""

import json
from typing import NoReturn

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.annotation import (
    ANNOTATION,
    GENES,
    get_annotated_genes,
    has_annotation,
    is_coding,
    is_compact_genome,
)
from regulonet._container.peaks import get_peak_table, has_peaks
from regulonet._genomics.chromosomes import BUILDS, harmonize_chromosome_names, match_chromosomes
from regulonet._genomics.intervals import has_overlap, make_tss_windows
from regulonet._io.genomics.fasta import Genome
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Option, format_values

# Nearly every intron has canonical splice sites, against about 1 in 200 by chance. These are the first and last two
# bases of GT…AG and GC…AG, on both strands.
CANONICAL_SPLICE_SITES = frozenset({b"GTAG", b"GCAG", b"CTAC", b"CTGC"})
MIN_INTRON_COUNT = 10
MIN_CANONICAL_FRACTION = 0.5

# Padding or a circular chromosome can put an interval this many bp past the end. Another build moves it much further.
MAX_OVERHANG = 1000
# A single interval out of bounds is a defect of the file. Another build gives several, or a large fraction.
MAX_OUT_OF_BOUNDS_COUNT = 2
MAX_OUT_OF_BOUNDS_FRACTION = 0.2

# Open chromatin overlaps TSSs many times more often than shifted control windows, or far less often if promoters were
# removed. A ratio within this range indicates no relation.
CHANCE_RATIO_RANGE = (0.5, 1.75)
MIN_PEAK_COUNT = 1000
MIN_EXPECTED_OVERLAPS = 30
# In bp.
TSS_FLANK = 500
CONTROL_SHIFTS = (-41_000, -29_000, -17_000, 17_000, 29_000, 41_000)


def _raise_build_mismatch(evidence: str) -> NoReturn:
    raise InputError(
        t"{evidence}, so the builds seem to differ. Pass files of one genome build, or skip this check with "
        t"{Option('check_build', False)}."
    )


def _infer_genome_build(genome: Genome) -> str:
    """Return the build whose chromosome 1 has the same length as in `genome`, or ""."""
    lengths = genome.lengths[match_chromosomes(["1"], genome.lengths.index)].to_numpy()
    return next((build for build, (_, length) in BUILDS.items() if length in lengths), "")


def _check_declared_builds(mdata: MuData, annotation_build: str, genome: Genome | None) -> None:
    build_by_source = {"the annotation": annotation_build, **schema.get_settings(mdata).peak_builds}
    if genome is not None:
        build_by_source["the genome"] = _infer_genome_build(genome)
    source_by_build = {build: source for source, build in build_by_source.items() if build}
    if len(source_by_build) > 1:
        declarations = " and ".join(f"{source} is {build}" for build, source in source_by_build.items())
        _raise_build_mismatch(f"The files declare that {declarations}")


def _check_chromosome_lengths(annotation_lengths: dict[str, int], genome_lengths: pd.Series) -> None:
    for name, genome_name in match_chromosomes(annotation_lengths, genome_lengths.index).items():
        # Some tools declare only the range that holds features, so a shorter length is no evidence.
        if annotation_lengths[name] > genome_lengths[genome_name]:
            _raise_build_mismatch(
                f"{name!r} has {annotation_lengths[name]:,} bp in the annotation and "
                f"{genome_lengths[genome_name]:,} in the genome"
            )


def check_interval_bounds(intervals: pd.DataFrame, lengths: pd.Series, description: str) -> None:
    """Raise `InputError` if several `intervals` start well past the end of their chromosome in `lengths`."""
    intervals = harmonize_chromosome_names(intervals, lengths.index, description, "the genome")
    invalid = intervals[intervals["start"] > intervals["chrom"].map(lengths).astype(float) + MAX_OVERHANG]
    if len(invalid) > MAX_OUT_OF_BOUNDS_COUNT or len(invalid) > MAX_OUT_OF_BOUNDS_FRACTION * len(intervals):
        names = format_values(invalid["name"], 3)
        _raise_build_mismatch(f"{len(invalid):,} of {description} lie past the end of their chromosome ({names})")


def _check_splice_sites(introns: pd.DataFrame, genome: Genome) -> None:
    introns = introns.assign(chrom=introns["chrom"].map(match_chromosomes(introns["chrom"], genome.lengths.index)))
    introns = introns[introns["end"] <= introns["chrom"].map(genome.lengths).astype(float)]
    chromosomes = introns["chrom"].to_numpy()
    starts = introns["start"].to_numpy()
    ends = introns["end"].to_numpy()
    first_bases = genome.fetch(chromosomes, starts, starts + 2)
    last_bases = genome.fetch(chromosomes, ends - 2, ends)
    sites = [(first + last).upper() for first, last in zip(first_bases, last_bases, strict=True)]
    sites = [site for site in sites if b"N" not in site]
    canonical_count = sum(site in CANONICAL_SPLICE_SITES for site in sites)
    if len(sites) >= MIN_INTRON_COUNT and canonical_count < MIN_CANONICAL_FRACTION * len(sites):
        _raise_build_mismatch(
            f"Only {canonical_count:,} of {len(sites):,} annotated introns have GT-AG splice sites in the genome"
        )


def _check_tss_enrichment(peaks: pd.DataFrame, genes: pd.DataFrame) -> None:
    windows = make_tss_windows(genes[is_coding(genes)], TSS_FLANK, TSS_FLANK)
    peaks = harmonize_chromosome_names(peaks, windows["chrom"], "the peaks", "the annotation")

    def count_overlaps(shift: int) -> int:
        return has_overlap(windows.assign(start=windows["start"] + shift, end=windows["end"] + shift), peaks).sum()

    observed = count_overlaps(0)
    expected = np.median([count_overlaps(shift) for shift in CONTROL_SHIFTS])
    # Peaks that cover much of the genome cannot be enriched anywhere.
    is_informative = len(peaks) >= MIN_PEAK_COUNT and MIN_EXPECTED_OVERLAPS <= expected < len(windows) / 3
    if is_informative and CHANCE_RATIO_RANGE[0] < observed / expected < CHANCE_RATIO_RANGE[1]:
        _raise_build_mismatch(f"The peaks overlap {observed:,} TSSs, and {expected:,.0f} are expected by chance")


def check_builds(mdata: MuData, genome: Genome | None = None) -> None:
    """Raise `InputError` if the container's peaks, its annotation and `genome` appear to be of different builds."""
    annotation = store.load_entry(mdata, ANNOTATION, GENES) if GENES in store.list_keys(mdata, ANNOTATION) else {}
    peaks = get_peak_table(mdata) if has_peaks(mdata) else None
    genes = get_annotated_genes(mdata) if has_annotation(mdata) else None
    _check_declared_builds(mdata, str(annotation.get("build", "")), genome)
    if genome is not None:
        _check_chromosome_lengths(json.loads(annotation.get("lengths", "{}")), genome.lengths)
        if peaks is not None:
            check_interval_bounds(peaks, genome.lengths, "the peaks")
        if genes is not None:
            check_interval_bounds(genes, genome.lengths, "the annotated genes")
        if "introns" in annotation:
            _check_splice_sites(store.to_plain_table(annotation["introns"]), genome)
    if peaks is not None and genes is not None and not is_compact_genome(mdata):
        _check_tss_enrichment(peaks, genes)
