"""Random access to a genome in a FASTA file or in memory. No index is written beside the user's file."""

import functools
import os
import re
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pysam

from regulonet._io.files import PathLike, open_text, require_path
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import format_values

# A file is copied in blocks of this size, which fit in the processor's cache.
BLOCK_CHARACTERS = 2**18
# Intervals share one read if they start in the same window and are less than a bgzip block apart,
# because every read decompresses whole blocks.
_READ_WINDOW_BASES = 2**22
_BGZIP_BLOCK_BYTES = 2**16
# This many leading letters distinguish DNA from protein or other text.
_INSPECTED_BASES = 1000
_IUPAC_CODES = b"ACGTUNRYSWKMBDHVXacgtunryswkmbdhvx-.*"


@dataclass(frozen=True)
class Genome:
    """The chromosomes of a genome, and access to their sequences."""

    lengths: pd.Series  # indexed by chromosome name
    read: Callable[[str, int, int], bytes]  # (chromosome, start, end) -> bases, in their original letter case

    def fetch(self, chroms: Iterable[str], starts: Iterable[int], ends: Iterable[int]) -> list[bytes]:
        """Return the sequence of each interval, in input order. `chroms` must be names in `lengths`."""
        chrom_codes = self.lengths.index.get_indexer(pd.Index(list(chroms), dtype=object))
        starts = np.fromiter(starts, np.int64)
        ends = np.fromiter(ends, np.int64)
        if not len(starts):
            return []
        order = np.lexsort((starts, chrom_codes))
        in_same_window = (np.diff(chrom_codes[order]) == 0) & (np.diff(starts[order] // _READ_WINDOW_BASES) == 0)
        shares_read = in_same_window & (starts[order][1:] - ends[order][:-1] < _BGZIP_BLOCK_BYTES)
        sequences = [b""] * len(order)
        for first, stop in pairwise([0, *(np.flatnonzero(~shares_read) + 1), len(order)]):
            rows = order[first:stop]
            offset = int(starts[rows[0]])
            span = self.read(self.lengths.index[chrom_codes[rows[0]]], offset, int(ends[rows].max()))
            for row, start, end in np.column_stack([rows, starts[rows] - offset, ends[rows] - offset]).tolist():
                sequences[row] = span[start:end]
        return sequences


type GenomeLike = PathLike | Mapping[str, str] | Genome


def open_genome(source: GenomeLike) -> Genome:
    """Open a FASTA file (plain, gzip or bgzip), or a mapping from chromosome names to their sequences."""
    if isinstance(source, Genome):
        return source
    if isinstance(source, Mapping):
        return _wrap_sequences(
            {str(name): sequence if isinstance(sequence, bytes) else str(sequence) for name, sequence in source.items()}
        )
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"The genome must be a FASTA file or a dict of sequences, not {type(source).__name__}.")
    path = require_path(source)
    if _has_current_index(path):
        return _open_indexed(path)
    status = path.stat()
    return _open_unindexed(path.resolve(), (status.st_mtime_ns, status.st_size))


def _make_length_series(names: Iterable[str], lengths: Iterable[int], source_name: str) -> pd.Series:
    """Return `lengths` indexed by `names`, or raise `InputError` if they are all zero or a name is repeated."""
    series = pd.Series(list(lengths), index=pd.Index(list(names), dtype=object), dtype=np.int64)
    if not series.sum():
        raise InputError(f"There is no sequence in {source_name}.")
    if not series.index.is_unique:
        duplicates = series.index[series.index.duplicated()]
        raise InputError(f"In {source_name}, several sequences are named {format_values(duplicates)}.")
    return series


def _check_dna(sequence: bytes, source_name: str | Path) -> None:
    if invalid_codes := sequence[:_INSPECTED_BASES].translate(None, _IUPAC_CODES):
        letters = format_values(dict.fromkeys(map(chr, invalid_codes)))
        raise InputError(f"{source_name} is not DNA: its sequence contains {letters}.")


def _wrap_sequences(sequences: Mapping[str, str | bytes]) -> Genome:
    def read_interval(chrom: str, start: int, end: int) -> bytes:
        sequence = sequences[chrom][start:end]
        bases = sequence if isinstance(sequence, bytes) else sequence.encode("ascii", "replace")
        _check_dna(bases, f"Chromosome {chrom!r} of the genome")
        return bases

    return Genome(_make_length_series(sequences, map(len, sequences.values()), "the genome"), read_interval)


def _has_current_index(path: Path) -> bool:
    """Return whether a samtools index exists, is not older than the file, and is consistent with the file's size."""
    is_compressed = path.suffix.lower() in {".gz", ".bgz"}
    index_paths = [Path(f"{path}{suffix}") for suffix in ((".fai", ".gzi") if is_compressed else (".fai",))]
    if not all(index.exists() and int(index.stat().st_mtime) >= int(path.stat().st_mtime) for index in index_paths):
        return False
    last_record = re.search(rb"\t(\d+)\t(\d+)\t([1-9]\d*)\t(\d+)\s*\Z", index_paths[0].read_bytes())
    if last_record is None or is_compressed:
        return last_record is not None
    length, offset, line_bases, line_bytes = map(int, last_record.groups())
    sequence_end = offset + length + (length - 1) // line_bases * (line_bytes - line_bases)
    return 0 <= path.stat().st_size - sequence_end <= len(b"\r\n\r\n")


def _open_indexed(path: Path) -> Genome:
    mismatch_message = f"{path} does not match its index. If the file is complete, delete {path.name}.fai."
    try:
        fasta = pysam.FastaFile(str(path))
    except (OSError, ValueError) as error:
        raise InputError(mismatch_message) from error
    lock = threading.Lock()

    def read_interval(chrom: str, start: int, end: int) -> bytes:
        try:
            with lock:
                bases = fasta.fetch(chrom, start, end).encode()
        except (OSError, ValueError) as error:
            raise InputError(mismatch_message) from error
        if b"\n" in bases or b">" in bases:
            raise InputError(mismatch_message)
        _check_dna(bases, path)
        return bases

    return Genome(_make_length_series(fasta.references, fasta.lengths, str(path)), read_interval)


def _iterate_blocks(path: Path) -> Iterator[str]:
    """Yield blocks that never end inside a header. Sequence lines are split, as one may be a whole chromosome."""
    with open_text(path) as file:
        while block := file.read(BLOCK_CHARACTERS):
            ends_in_header = block.startswith(">", block.rfind("\n") + 1)
            yield block + file.readline() if ends_in_header else block


def _extract_bases(lines: str) -> bytes:
    return lines.encode("ascii", "replace").replace(b"\n", b"").replace(b" ", b"").replace(b"\t", b"")


def _copy_bases(path: Path, output: IO[bytes]) -> pd.Series:
    """Write the concatenated bases of all chromosomes to `output`, and return the chromosomes' lengths."""
    names: list[str] = []
    offsets: list[int] = []
    for block in _iterate_blocks(path):
        continuation, *records = f"\n{block}".split("\n>") if ">" in block else [block]
        if not names and continuation.strip():
            raise InputError(f"{path} is not a FASTA file: it does not start with a line such as '>chr1'.")
        output.write(_extract_bases(continuation))
        for record in records:
            header, _, lines = record.partition("\n")
            names.append(next(iter(header.split()), ""))
            offsets.append(output.tell())
            bases = _extract_bases(lines)
            _check_dna(bases, path)
            output.write(bases)
    return _make_length_series(names, np.diff([*offsets, output.tell()]), str(path))


@functools.lru_cache(maxsize=1)
def _open_unindexed(path: Path, _file_version: tuple[int, int]) -> Genome:
    """Open a file through a temporary copy of its bases, which is cached until `_file_version` changes."""
    temporary_file = tempfile.TemporaryFile()  # noqa: SIM115  (closed by the finalizer below)
    lock = threading.Lock()

    def read_interval(chrom: str, start: int, end: int) -> bytes:
        with lock:
            temporary_file.seek(offsets[chrom] + start)
            return temporary_file.read(end - start)

    weakref.finalize(read_interval, temporary_file.close)
    lengths = _copy_bases(path, temporary_file)
    offsets = (lengths.cumsum() - lengths).to_dict()
    return Genome(lengths, read_interval)
