"""Interval arithmetic on tables with the columns ``chrom``, ``start`` and ``end``: 0-based and half-open."""

import numpy as np
import pandas as pd

# Offset between consecutive chromosomes on the linear axis. It is over twice the length of any chromosome.
_CHROMOSOME_STRIDE = 2**36


def _linearize_coordinates(*tables: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each table's starts and ends on one axis, along which the chromosomes are sorted by name."""
    factorized = [pd.factorize(table["chrom"]) for table in tables]
    chromosomes = pd.Index(sorted({name for _, names in factorized for name in names}), dtype=object)
    coordinates = []
    for table, (codes, names) in zip(tables, factorized, strict=True):
        offsets = chromosomes.get_indexer(names.astype(object))[codes] * _CHROMOSOME_STRIDE
        starts = offsets + table["start"].to_numpy(dtype=np.int64)
        ends = offsets + table["end"].to_numpy(dtype=np.int64)
        coordinates.append((starts, ends))
    return coordinates


def format_interval_names(intervals: pd.DataFrame) -> pd.Index:
    """Return a name of the form ``chr1:100-200`` for each interval."""
    rows = zip(*(intervals[column].tolist() for column in ("chrom", "start", "end")), strict=True)
    return pd.Index([f"{chrom}:{start}-{end}" for chrom, start, end in rows], dtype=object)


def compute_preceding_gaps(intervals: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the row indices in genomic order and, in that order, the length of the gap before each interval.

    A gap is negative where intervals overlap, and infinite before the first interval of a chromosome.
    """
    ((starts, ends),) = _linearize_coordinates(intervals)
    order = np.lexsort((ends, starts))
    preceding_ends = np.append(-_CHROMOSOME_STRIDE, np.maximum.accumulate(ends[order]))[:-1]
    gap_lengths = starts[order] - preceding_ends
    return order, np.where(gap_lengths > _CHROMOSOME_STRIDE // 2, np.inf, gap_lengths)


def merge_intervals(intervals: pd.DataFrame, gap: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Merge intervals that are at most `gap` bases apart.

    Return the merged intervals, sorted and with a ``name`` column, and the merged row of each input row.
    """
    order, gap_lengths = compute_preceding_gaps(intervals)
    starts_group = gap_lengths > gap
    group_starts = np.flatnonzero(starts_group)
    merged = intervals[["chrom", "start"]].iloc[order[group_starts]].reset_index(drop=True)
    merged["end"] = np.maximum.reduceat(intervals["end"].to_numpy()[order], group_starts)
    merged_rows = np.empty(len(order), dtype=np.int64)
    merged_rows[order] = np.cumsum(starts_group) - 1
    return merged.assign(name=format_interval_names(merged)), merged_rows


def expand_ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the arrays of ``i`` and of ``value`` for every ``value in range(starts[i], stops[i])``."""
    sizes = np.maximum(stops - starts, 0)
    range_indices = np.repeat(np.arange(len(sizes)), sizes)
    output_offsets = np.cumsum(sizes) - sizes
    return range_indices, np.arange(len(range_indices)) + np.repeat(starts - output_offsets, sizes)


def find_overlaps(first: pd.DataFrame, second: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows in `first` and in `second` of all overlapping pairs, sorted by the former, then the latter."""
    (first_starts, first_ends), (second_starts, second_ends) = _linearize_coordinates(first, second)
    first_order = np.argsort(first_starts)
    second_order = np.argsort(second_starts)
    # Two intervals overlap if and only if one starts inside the other. Equal starts count in the first case only.
    first_outer, second_inner = expand_ranges(*np.searchsorted(second_starts[second_order], [first_starts, first_ends]))
    second_outer, first_inner = expand_ranges(
        *np.searchsorted(first_starts[first_order], [second_starts + 1, second_ends])
    )
    first_rows = np.append(first_outer, first_order[first_inner])
    second_rows = np.append(second_order[second_inner], second_outer)
    pair_order = np.argsort(first_rows * len(second) + second_rows)
    return first_rows[pair_order], second_rows[pair_order]


def has_overlap(first: pd.DataFrame, second: pd.DataFrame) -> np.ndarray:
    """Return whether each interval of `first` overlaps any interval of `second`."""
    merged, _ = merge_intervals(second)
    overlapping_rows, _ = find_overlaps(first, merged)
    return np.bincount(overlapping_rows, minlength=len(first)) > 0


def find_covering_domains(
    intervals: pd.DataFrame, domains: pd.DataFrame, fraction: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the interval and domain rows of all pairs whose domain covers at least `fraction` of the interval."""
    interval_rows, domain_rows = find_overlaps(intervals, domains)
    starts = intervals["start"].to_numpy()[interval_rows]
    ends = intervals["end"].to_numpy()[interval_rows]
    overlap_starts = np.maximum(starts, domains["start"].to_numpy()[domain_rows])
    overlap_ends = np.minimum(ends, domains["end"].to_numpy()[domain_rows])
    is_covered = (overlap_ends - overlap_starts) / (ends - starts) >= fraction
    return interval_rows[is_covered], domain_rows[is_covered]


def find_nearest_points(intervals: pd.DataFrame, points: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return interval rows and, for each, the row of `points` whose ``start`` is nearest to the interval's midpoint.

    Intervals on a chromosome without points are omitted.
    """
    (starts, ends), (positions, _) = _linearize_coordinates(intervals, points)
    order = np.argsort(positions, kind="stable")
    midpoints = (starts + ends) // 2
    insertion_indices = np.searchsorted(positions[order], midpoints)
    # Shape (2, n_intervals): the points to the left and to the right of each midpoint.
    neighbors = order[np.clip([insertion_indices - 1, insertion_indices], 0, len(order) - 1)]
    distances = np.abs(positions[neighbors] - midpoints)
    interval_rows = np.flatnonzero(distances.min(axis=0) < _CHROMOSOME_STRIDE // 2)
    return interval_rows, neighbors[distances.argmin(axis=0)[interval_rows], interval_rows]


def get_tss_positions(genes: pd.DataFrame) -> np.ndarray:
    """Return each gene's TSS: ``start`` on the + strand and ``end`` on the − strand."""
    return np.where(genes["strand"] == "-", genes["end"], genes["start"])


def make_tss_windows(genes: pd.DataFrame, upstream: int, downstream: int) -> pd.DataFrame:
    """Return `genes` with each interval replaced by a strand-aware window around the TSS, clipped at position 0."""
    tss = get_tss_positions(genes)
    is_reverse = (genes["strand"] == "-").to_numpy()
    starts = np.maximum(tss - np.where(is_reverse, downstream, upstream), 0)
    return genes.assign(start=starts, end=tss + np.where(is_reverse, upstream, downstream))
