"""Count reads, fragments or coverage in peaks, from BAM, fragment and bigWig files. No index file is required."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pysam
from scipy import sparse

from regulonet._genomics.chromosomes import harmonize_chromosome_names, match_chromosomes
from regulonet._genomics.intervals import find_overlaps
from regulonet._io.files import PathLike, get_extension, open_text, require_path
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Option

if TYPE_CHECKING:
    import pyBigWig

READS_PER_BLOCK = 2**20
ALIGNMENT_EXTENSIONS = {".bam", ".sam"}
BIGWIG_EXTENSIONS = {".bw", ".bigwig"}

_EXCLUDED_FLAGS = pysam.FUNMAP | pysam.FSECONDARY | pysam.FQCFAIL | pysam.FDUP | pysam.FSUPPLEMENTARY


def read_chromosome_lengths(path: PathLike) -> pd.Series | None:
    """Return the chromosome lengths in the header of a BAM or bigWig file, or None for a fragment file."""
    if get_extension(path) == ".cram":
        raise InputError(f"{path} is a CRAM file, which needs its reference. Convert it: samtools view -b -T genome.fa")
    if get_extension(path) in ALIGNMENT_EXTENSIONS:
        with _open_alignments(path) as alignments:
            return pd.Series(alignments.lengths, index=alignments.references, dtype=np.int64)
    if get_extension(path) in BIGWIG_EXTENSIONS:
        with closing(_open_bigwig(path)) as bigwig:
            return pd.Series(bigwig.chroms(), dtype=np.int64)
    return None


def _open_alignments(path: PathLike) -> pysam.AlignmentFile:
    try:
        return pysam.AlignmentFile(str(require_path(path)))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is not a complete BAM file of aligned reads: {error}.") from error


def _open_bigwig(path: PathLike) -> pyBigWig.pyBigWig:
    try:
        import pyBigWig
    except ImportError as error:
        raise InputError(f"Reading {path} requires pyBigWig: pip install pyBigWig.") from error
    try:
        # pyBigWig would treat a relative path that starts with "http" as a URL.
        bigwig = pyBigWig.open(str(require_path(path).absolute()))
    except RuntimeError as error:
        raise InputError(f"{path} is not a complete bigWig file.") from error
    if not bigwig.isBigWig():
        bigwig.close()
        raise InputError(f"{path} is a bigBed file, not a bigWig file.")
    return bigwig


def _iterate_fragments(alignments: pysam.AlignmentFile, min_mapq: int) -> Iterator[tuple[int, int, int]]:
    """Yield ``(reference_id, start, end)`` of each single read, and once of each proper pair's whole fragment."""
    for read in alignments.fetch(until_eof=True):
        flag = read.flag
        if flag & _EXCLUDED_FLAGS or read.mapping_quality < min_mapq:
            continue
        start = read.reference_start
        if flag & pysam.FPROPER_PAIR and (length := read.template_length):
            if length > 0:  # the leftmost mate
                yield read.reference_id, start, start + length
        elif not flag & pysam.FREAD2 or flag & pysam.FMUNMAP:
            yield read.reference_id, start, read.reference_end or start + 1


def _read_alignment_blocks(path: PathLike, min_mapq: int) -> Iterator[pd.DataFrame]:
    """Yield tables of ``chrom, start, end`` with up to `READS_PER_BLOCK` rows."""
    with _open_alignments(path) as alignments:
        fragments = _iterate_fragments(alignments, min_mapq)
        while values := array("q", chain.from_iterable(islice(fragments, READS_PER_BLOCK))):
            reference_ids, starts, ends = np.reshape(values, (-1, 3)).T
            chromosomes = pd.Categorical.from_codes(reference_ids, alignments.references)
            yield pd.DataFrame({"chrom": chromosomes, "start": starts, "end": ends})


def _read_fragment_blocks(path: PathLike, by_barcode: bool) -> Iterator[pd.DataFrame]:
    """Yield tables of ``chrom, start, end`` and, if `by_barcode`, ``barcode``, with up to `READS_PER_BLOCK` rows."""
    dtypes = {"chrom": "category", "start": "int64", "end": "int64"}
    if by_barcode:
        dtypes["barcode"] = "category"
    # A barcode may contain #, so only the leading comment lines are skipped.
    with open_text(path) as file:
        comment_count = sum(1 for _ in takewhile(lambda line: line.startswith("#"), file))
    with open_text(path) as file:
        yield from pd.read_csv(
            file,
            sep="\t",
            skiprows=comment_count,
            names=list(dtypes),
            usecols=range(len(dtypes)),
            dtype=dtypes,
            na_filter=False,
            chunksize=READS_PER_BLOCK,
        )


def _count_overlaps(
    blocks: Iterator[pd.DataFrame], peaks: pd.DataFrame, path: PathLike
) -> tuple[pd.Series, sparse.csr_array]:
    """Return the number of fragments by barcode (``""`` if `blocks` have none), and the barcodes × peaks counts."""
    totals = pd.Series([], dtype=float)
    barcode_rows: dict[str, int] = {}
    seen_chromosomes: set[str] = set()
    block_counts = []
    for block in blocks:
        chromosomes = block["chrom"].cat.categories
        seen_chromosomes.update(chromosomes)
        renaming = defaultdict(str, match_chromosomes(peaks["chrom"], chromosomes).to_dict())
        fragment_indices, peak_indices = find_overlaps(block, peaks.assign(chrom=peaks["chrom"].map(renaming)))
        block_totals = block["barcode"].value_counts() if "barcode" in block else pd.Series({"": len(block)})
        totals = totals.add(block_totals.set_axis(block_totals.index.astype(object)), fill_value=0)
        if "barcode" in block:
            codes, barcodes = pd.factorize(block["barcode"].iloc[fragment_indices])
        else:
            codes = np.zeros_like(fragment_indices)
            barcodes = [""]
        rows = np.array([barcode_rows.setdefault(barcode, len(barcode_rows)) for barcode in barcodes], dtype=int)[codes]
        ones = np.ones(len(rows), np.float32)
        # The conversion through CSR sums duplicate entries.
        counts = sparse.csr_array((ones, (rows, peak_indices)), shape=(len(barcode_rows), len(peaks)))
        block_counts.append(counts.tocoo())
    if not seen_chromosomes:
        raise InputError(f"There are no usable reads in {path}.")
    harmonize_chromosome_names(peaks, sorted(seen_chromosomes), "the peaks", str(path))  # raises if none matches
    values = np.concatenate([counts.data for counts in block_counts])
    rows = np.concatenate([counts.row for counts in block_counts])
    columns = np.concatenate([counts.col for counts in block_counts])
    total_counts = sparse.csr_array((values, (rows, columns)), shape=(len(barcode_rows), len(peaks)))
    return totals.reindex(pd.Index(list(barcode_rows), dtype=object)), total_counts


def _sum_coverage(path: PathLike, peaks: pd.DataFrame) -> np.ndarray:
    """Return the sum of a bigWig file's per-base values in each peak, clipped at 0."""
    totals = np.zeros(len(peaks))
    with closing(_open_bigwig(path)) as bigwig:
        lengths = bigwig.chroms()
        peaks = harmonize_chromosome_names(peaks, lengths, "the peaks", str(path))
        for row, (chrom, start, end) in enumerate(peaks[["chrom", "start", "end"]].itertuples(index=False)):
            if start < lengths.get(chrom, 0):
                runs = bigwig.intervals(chrom, start, min(end, lengths[chrom])) or ()
                totals[row] = sum(
                    value * (min(run_end, end) - max(run_start, start)) for run_start, run_end, value in runs
                )
    # A track of log ratios is negative where there is no enrichment.
    return np.fmax(totals, 0)


def count_signal(
    path: PathLike, peaks: pd.DataFrame, min_mapq: int, by_barcode: bool
) -> tuple[pd.Series, sparse.csr_array]:
    """Count the reads or fragments that overlap each peak, or sum its coverage.

    Return each row's total number of fragments (NaN for coverage), by its name, and a matrix of shape
    (n_rows, n_peaks). There is one row for each barcode if `by_barcode`, and otherwise a single row named ``""``.
    """
    extension = get_extension(path)
    if by_barcode and extension in ALIGNMENT_EXTENSIONS | BIGWIG_EXTENSIONS:
        raise InputError(t"{Option('by_barcode', True)} needs a fragment file, which {path} is not.")
    if extension in BIGWIG_EXTENSIONS:
        return pd.Series({"": np.nan}), sparse.csr_array(_sum_coverage(path, peaks)[None])
    if extension in ALIGNMENT_EXTENSIONS:
        blocks = _read_alignment_blocks(path, min_mapq)
    else:
        blocks = _read_fragment_blocks(path, by_barcode)
    try:
        return _count_overlaps(blocks, peaks, path)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read ({error}). Pass a BAM file, a bigWig file, or fragments as tab-separated "
            "chromosome, start, end and barcode."
        ) from error
