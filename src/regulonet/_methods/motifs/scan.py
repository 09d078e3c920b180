"""Chunked scans of many regions with many motifs: every site, a summary by region, or thresholds for a site rate."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from regulonet._methods.motifs.kmer_search import search_sites
from regulonet._methods.motifs.scoring import STEPS_PER_BIT, UNKNOWN_BASE, Background, MotifScorer, make_p_value_scorer
from regulonet._utils.parallel import map_chunks

# Limits of a chunk, so that its index fits the CPU cache and its expected sites need little memory.
BASES_PER_CHUNK = 2**20
SITES_PER_CHUNK = 2**20
# Calibration considers only the words with at most this p-value.
MAX_CALIBRATION_P_VALUE = 0.5

type SiteColumns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Sequences:
    """Encoded regions, concatenated. One unknown base follows each region, so that no site spans two."""

    bases: np.ndarray
    # The start of each region in `bases`, followed by the total length.
    starts: np.ndarray

    @classmethod
    def encode(cls, texts: Sequence[bytes], *, mask_repeats: bool = False) -> Self:
        """Encode the letters of each region. With `mask_repeats`, lower-case letters are unknown bases."""
        letters = b"ACGT" if mask_repeats else b"ACGTacgt"
        codes = bytes(letters.index(byte) % 4 if byte in letters else UNKNOWN_BASE for byte in range(256))
        bases = np.frombuffer(bytearray(b"N").join([*texts, b""]).translate(codes), np.uint8)
        return cls(bases, np.cumsum([0, *(len(text) + 1 for text in texts)]))

    @property
    def n_known(self) -> int:
        """The number of bases that can be part of a site."""
        return int(np.count_nonzero(self.bases != UNKNOWN_BASE))

    def compute_gc_content(self) -> np.ndarray:
        """Return the fraction of G and C among the known bases of each region, or NaN if it has none."""
        fractions = []
        # In chunks, because `reduceat` converts its whole input to integers.
        for _, chunk in self.split_chunks(BASES_PER_CHUNK):
            gc_counts = np.add.reduceat((chunk.bases == 1) | (chunk.bases == 2), chunk.starts[:-1])
            known_counts = np.add.reduceat(chunk.bases != UNKNOWN_BASE, chunk.starts[:-1])
            fractions.append(gc_counts / np.where(known_counts > 0, known_counts, np.nan))
        return np.concatenate(fractions)

    def split_chunks(self, size: float) -> list[tuple[int, Self]]:
        """Return chunks of whole regions and about `size` bases, each with the index of its first region."""
        n_chunks = 1 + int(len(self.bases) / size)
        region_bounds = np.unique(self.starts.searchsorted(np.linspace(0, len(self.bases), n_chunks + 1)))
        chunks = []
        for first_region, stop_region in pairwise(region_bounds):
            starts = self.starts[first_region : stop_region + 1]
            chunks.append((int(first_region), type(self)(self.bases[starts[0] : starts[-1]], starts - starts[0])))
        return chunks


class _ScoreTable:
    """The concatenated tables of all scorers, for vectorised look-ups by motif index and loss."""

    def __init__(self, scorers: Sequence[MotifScorer]) -> None:
        self.scorers = scorers
        self.best_scores = np.array([scorer.best_score for scorer in scorers])
        self.p_values = np.concatenate([scorer.p_values for scorer in scorers])
        self.bounds = np.cumsum([0, *(len(scorer.p_values) for scorer in scorers)])

    def get_scores(self, motif: np.ndarray, loss: np.ndarray) -> np.ndarray:
        return (self.best_scores[motif] - loss) / STEPS_PER_BIT

    def get_p_values(self, motif: np.ndarray, loss: np.ndarray) -> np.ndarray:
        return self.p_values[self.bounds[motif] + loss]


type _SiteReducer[T] = Callable[[SiteColumns, _ScoreTable], T]


def _scan_chunk[T](chunk: tuple[int, Sequences], table: _ScoreTable, reduce_sites: _SiteReducer[T]) -> T:
    first_region, sequences = chunk
    motif, start, is_reverse, loss = search_sites(sequences.bases, table.scorers)
    lengths = np.diff(sequences.starts)
    region = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[start]
    sites = {
        "region": region + first_region,
        "motif": motif,
        "offset": start - sequences.starts[region],
        "is_reverse": is_reverse,
        "loss": loss,
    }
    return reduce_sites(sites, table)


def _scan_sequences[T](
    sequences: Sequences, scorers: Sequence[MotifScorer], reduce_sites: _SiteReducer[T], n_jobs: int | None
) -> Iterator[T]:
    """Yield `reduce_sites` of each chunk's sites, which are sorted by motif and then by position."""
    sites_per_base = 2 * sum(scorer.p_value for scorer in scorers)
    chunks = sequences.split_chunks(BASES_PER_CHUNK / max(1, BASES_PER_CHUNK * sites_per_base / SITES_PER_CHUNK))
    return map_chunks(_scan_chunk, chunks, _ScoreTable(scorers), reduce_sites, n_jobs=n_jobs, description="Scanning")


def _sort_and_score_sites(sites: SiteColumns, table: _ScoreTable) -> SiteColumns:
    order = np.argsort(sites["region"].astype(np.int64) << 32 | sites["offset"], kind="stable")
    sorted_sites = {name: values[order] for name, values in sites.items()}
    motif = sorted_sites["motif"]
    loss = sorted_sites.pop("loss")
    return sorted_sites | {"score": table.get_scores(motif, loss), "p_value": table.get_p_values(motif, loss)}


def iterate_site_chunks(
    sequences: Sequences, scorers: Sequence[MotifScorer], n_jobs: int | None = None
) -> Iterator[SiteColumns]:
    """Yield every site, one chunk of regions at a time, sorted by region and position.

    The columns are ``region``, ``motif``, ``offset`` within the region, ``is_reverse``, ``score`` and ``p_value``.
    """
    return _scan_sequences(sequences, scorers, _sort_and_score_sites, n_jobs)


def _summarise_chunk(sites: SiteColumns, table: _ScoreTable) -> SiteColumns:
    run_bounds = np.flatnonzero(np.diff(sites["motif"] << 32 | sites["region"], prepend=-1, append=-1))
    run_starts = run_bounds[:-1]
    counts = np.diff(run_bounds)
    motif = sites["motif"][run_starts]
    # The best site has the lowest loss, with ties broken by position.
    best_site = np.minimum.reduceat(sites["loss"] << 32 | sites["offset"], run_starts)
    best_loss = best_site >> 32
    mean_loss = np.add.reduceat(sites["loss"], run_starts) / counts
    return {
        "region": sites["region"][run_starts],
        "motif": motif.astype(np.int32),
        "offset": (best_site & 0xFFFFFFFF).astype(np.int32),
        "count": counts.astype(np.int32),
        "best_score": table.get_scores(motif, best_loss).astype(np.float32),
        "mean_score": table.get_scores(motif, mean_loss).astype(np.float32),
        "p_value": np.maximum(table.get_p_values(motif, best_loss), np.finfo(np.float32).tiny).astype(np.float32),
    }


def summarise_sites(sequences: Sequences, scorers: Sequence[MotifScorer], n_jobs: int | None = None) -> SiteColumns:
    """Return a row for each ``region`` and ``motif`` with a site.

    The other columns are ``count``, ``mean_score``, and the best site's ``offset``, ``best_score`` and ``p_value``.
    """
    # A bytearray grows in place, whereas concatenating the chunks at the end would double the memory.
    buffers: defaultdict[tuple[str, np.dtype], bytearray] = defaultdict(bytearray)
    for chunk in _scan_sequences(sequences, scorers, _summarise_chunk, n_jobs):
        for name, values in chunk.items():
            buffers[name, values.dtype] += values.tobytes()
    return {name: np.frombuffer(buffer, dtype) for (name, dtype), buffer in buffers.items()}


def _count_losses(sites: SiteColumns, table: _ScoreTable) -> np.ndarray:
    return np.bincount(table.bounds[sites["motif"]] + sites["loss"], minlength=len(table.p_values))


def _count_sites_by_max_loss(
    sequences: Sequences, scorers: Sequence[MotifScorer], n_jobs: int | None
) -> list[np.ndarray]:
    """Return, for each scorer, the number of sites with a loss of at most x, for each x up to its `max_loss`."""
    counts = functools.reduce(np.add, _scan_sequences(sequences, scorers, _count_losses, n_jobs))
    return [np.cumsum(motif_counts) for motif_counts in np.split(counts, _ScoreTable(scorers).bounds[1:-1])]


def calibrate_scorers(
    sequences: Sequences, matrices: Sequence[np.ndarray], background: Background, rate: float, n_jobs: int | None = None
) -> tuple[list[MotifScorer], np.ndarray]:
    """Return the scorers whose thresholds come nearest to `rate` sites per known base, and their actual rates.

    The best word is always a site, so a short motif may exceed `rate`.
    """
    n_known = sequences.n_known
    target_count = rate * n_known
    scorers: dict[int, MotifScorer] = {}
    actual_rates = np.zeros(len(matrices))
    # On two strands of background sequence this p-value yields twice the rate, which suffices for most motifs.
    p_value = min(rate, MAX_CALIBRATION_P_VALUE)
    while pending := [motif for motif in range(len(matrices)) if motif not in scorers]:
        trials = [make_p_value_scorer(matrices[motif], background, p_value, np.inf) for motif in pending]
        trial_counts = _count_sites_by_max_loss(sequences, trials, n_jobs)
        for motif, trial, site_counts in zip(pending, trials, trial_counts, strict=True):
            if site_counts[-1] >= target_count or p_value == MAX_CALIBRATION_P_VALUE:
                max_loss = int(np.abs(site_counts - target_count).argmin())
                scorers[motif] = replace(trial, p_values=trial.p_values[: max_loss + 1])
                actual_rates[motif] = site_counts[max_loss] / n_known
        p_value = min(4 * p_value, MAX_CALIBRATION_P_VALUE)
    return [scorers[motif] for motif in range(len(matrices))], actual_rates
