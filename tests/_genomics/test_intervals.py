import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regulonet._genomics.chromosomes import find_declared_build, match_chromosomes
from regulonet._genomics.intervals import find_nearest_points, find_overlaps, merge_intervals

tables = st.lists(st.tuples(st.sampled_from(["1", "2", "X"]), st.integers(0, 60), st.integers(1, 25)), min_size=1).map(
    lambda rows: pd.DataFrame(
        [(chrom, start, start + width) for chrom, start, width in rows], columns=["chrom", "start", "end"]
    )
)


def list_base_sets(table, padding=0):
    return [
        {(chrom, position) for position in range(start, end + padding)} for chrom, start, end in table.to_numpy()[:, :3]
    ]


@given(tables, tables)
def test_overlaps_equal_brute_force(first, second):
    expected = [
        (i, j) for i, a in enumerate(list_base_sets(first)) for j, b in enumerate(list_base_sets(second)) if a & b
    ]
    assert list(zip(*find_overlaps(first, second), strict=True)) == expected


@given(tables, st.integers(0, 5))
def test_merge_joins_intervals_within_gap(table, gap):
    merged, rows = merge_intervals(table, gap)
    assert set().union(*list_base_sets(merged, gap)) == set().union(*list_base_sets(table, gap))
    assert all(bases <= list_base_sets(merged)[row] for bases, row in zip(list_base_sets(table), rows, strict=True))
    assert not ((merged["start"] - merged.groupby("chrom")["end"].shift()) <= gap).any()


@given(tables, tables)
def test_nearest_points_equal_brute_force(table, points):
    midpoints = ((table["start"] + table["end"]) // 2).to_numpy()
    is_same_chromosome = table["chrom"].to_numpy()[:, None] == points["chrom"].to_numpy()
    distances = np.where(is_same_chromosome, np.abs(midpoints[:, None] - points["start"].to_numpy()), np.inf)
    rows, point_rows = find_nearest_points(table, points)
    assert list(rows) == list(np.flatnonzero(is_same_chromosome.any(axis=1)))
    assert list(distances[rows, point_rows]) == list(distances[rows].min(axis=1))


@pytest.mark.parametrize(
    ("names", "known", "expected"),
    [
        (["chr1", "chrM", "chrX", "chr9"], ["1", "MT", "X", "10"], {"chr1": "1", "chrM": "MT", "chrX": "X"}),
        (["1", "Mito", "10"], ["Chr01", "chrmt", "Chr10"], {"1": "Chr01", "Mito": "chrmt", "10": "Chr10"}),
        (["chrUn_GL000220v1"], ["GL000220.1"], {"chrUn_GL000220v1": "GL000220.1"}),
        (["chr2", "chr10"], ["I", "II", "X"], {"chr2": "II", "chr10": "X"}),
        (["chrX"], ["chr1", "chr10"], {}),
        (["chr1"], ["1", "chr1"], {"chr1": "chr1"}),
    ],
)
def test_chromosomes_match_across_conventions(names, known, expected):
    assert match_chromosomes(names, known).to_dict() == expected


@pytest.mark.parametrize(
    ("text", "build"),
    [
        ("genome (GRCm38), M25", "mm10"),
        ("peaks_hg38.bed", "hg38"),
        ("hg19 to GRCh38", ""),
        ("mm9_lifted", ""),
        ("mm100", ""),
    ],
)
def test_only_unambiguous_build_is_declared(text, build):
    assert find_declared_build(text) == build
