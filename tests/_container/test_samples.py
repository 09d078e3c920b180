"""Aligning the sample table, and encoding covariates."""

import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.expression import open_log_expression
from regulonet._container.samples import build_design_matrix, get_sample_names, match_samples
from tests.helpers.toy_study import make_expression

SAMPLE_TABLE = pd.DataFrame({"sample": ["1A-2", "1B-2", "wt 3", "wt 4"], "group": list("aabb"), "dose": [0.5, 1, 2, 4]})


def create_with_samples(names, sample_table, **options):
    return rn.create(make_expression(["g1", "g2", "g3"], names), samples=sample_table, **options)


@pytest.mark.parametrize(
    "names",
    [
        ["1A-2", "1B-2", "wt 3", "wt 4"],
        ["X1A.2", "X1B.2", "wt.3", "wt.4"],
        ["bam/1A-2.sorted.bam", "bam/1B-2.sorted.bam", "wt_3.bam", "wt_4Aligned.sortedByCoord.out.bam"],
        ["1A-2_counts", "1B-2_counts", "wt 3_counts", "wt 4_counts"],
    ],
)
def test_reordered_table_is_joined_by_normalized_name(names):
    obs = create_with_samples(names, SAMPLE_TABLE.iloc[::-1, ::-1])["rna"].obs
    assert obs["dose"].to_dict() == dict(zip(names, SAMPLE_TABLE["dose"], strict=True))


def test_similar_names_are_not_matched():
    assert match_samples(["1_ctl", "2_ctl"], ["1_ko", "2_ko"]).empty
    assert match_samples(["CD4.", "other"], ["CD4+", "CD4-"]).empty


def test_row_numbers_are_not_matched_to_numbered_samples(tmp_path):
    (tmp_path / "samples.csv").write_text('"","mouse","group"\n"1","2","b"\n"2","1","a"\n')
    with pytest.raises(rn.InputError, match="row numbers and the column 'mouse'"):
        create_with_samples(["1", "2"], tmp_path / "samples.csv")
    (tmp_path / "samples.csv").write_text('"","sample","group"\n"1","2","b"\n"2","1","a"\n')
    assert create_with_samples(["1", "2"], tmp_path / "samples.csv")["rna"].obs["group"].tolist() == ["a", "b"]


def test_index_takes_precedence_over_matching_column():
    sample_table = pd.DataFrame({"time": [1, 0]}, index=["0", "1"])
    assert create_with_samples(["0", "1"], sample_table)["rna"].obs["time"].tolist() == [1, 0]


def test_lanes_collapse_and_conflicts_warn():
    lanes = pd.concat([SAMPLE_TABLE.assign(lane=1), SAMPLE_TABLE.assign(lane=2)], ignore_index=True)
    assert create_with_samples(SAMPLE_TABLE["sample"], lanes)["rna"].obs["group"].tolist() == list("aabb")
    lanes.loc[0, "group"] = "b"
    with pytest.warns(rn.RegulonetWarning, match="'1A-2' disagree on 'group'"):
        assert create_with_samples(SAMPLE_TABLE["sample"], lanes)["rna"].obs["group"].isna().tolist() == [
            True,
            False,
            False,
            False,
        ]


def test_sample_without_row_warns():
    with pytest.warns(rn.RegulonetWarning, match="no row in the sample table: 'wt 4'"):
        create_with_samples(SAMPLE_TABLE["sample"], SAMPLE_TABLE[:3])


def test_labels_differing_in_case_warn():
    with pytest.warns(rn.RegulonetWarning, match="'A', 'a'"):
        create_with_samples(SAMPLE_TABLE["sample"], SAMPLE_TABLE.assign(group=list("aAbb")))


def test_table_is_not_joined_by_position():
    with pytest.raises(rn.InputError, match=r"Only 0 of 4.*'1A-2'.*'p'"):
        create_with_samples(list("pqrs"), SAMPLE_TABLE)


def test_table_without_header_raises(tmp_path):
    SAMPLE_TABLE.to_csv(tmp_path / "samples.csv", index=False, header=False)
    with pytest.raises(rn.InputError, match="Add a header"):
        create_with_samples(SAMPLE_TABLE["sample"], tmp_path / "samples.csv")


@pytest.mark.parametrize(
    ("values", "column_count"),
    [([1, 1, 1, 2, 2, 3], 2), ([10, 10, 20, 20, 40, 40], 2), ([31, 45, 45, 52, 60, 71], 1), (list("aabbcc"), 2)],
)
def test_integer_codes_are_categorical_and_measurements_continuous(values, column_count):
    mdata = create_with_samples(list("pqrstu"), pd.DataFrame({"x": values}, index=list("pqrstu")), covariates=["x"])
    assert build_design_matrix(mdata, get_sample_names(mdata)).shape == (6, column_count)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("absent", "no column 'absent'"),
        ("tube", "'tube' has a different label for every sample"),
        ("incomplete", "empty for"),
    ],
)
def test_invalid_covariate_raises(column, message):
    with pytest.raises(rn.InputError, match=message):
        create_with_samples(
            SAMPLE_TABLE["sample"],
            SAMPLE_TABLE.assign(tube=list("wxyz"), incomplete=[1, 2, 3, None]),
            covariates=[column],
        )


def test_batch_shift_is_removed_by_covariate():
    table = make_expression(["g1", "g2", "g3"], SAMPLE_TABLE["sample"])
    unshifted, shifted = (
        open_log_expression(rn.create(values, samples=SAMPLE_TABLE, covariates=["group"]))[:]
        for values in (table, table + np.outer([-1, -1, 1, 1], [1, 2, 3]))
    )
    assert shifted == pytest.approx(unshifted)
