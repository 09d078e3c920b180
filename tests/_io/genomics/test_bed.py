import pandas as pd
import pytest

from regulonet._io.genomics.bed import (
    detect_genome_build,
    parse_peak_signal,
    read_interval_table,
    read_intervals,
    read_loops,
)
from regulonet._utils.exceptions import InputError
from tests.helpers.text_files import write_text_file

PEAKS = [["1", 100, 200], ["X", 5000, 5400]]


@pytest.mark.parametrize(
    "text",
    [
        "1\t100\t200\nX\t5000\t5400\n",
        "\ufeff1\t100\t200\r\n\r\nX\t5000\t5400",
        "1 100 200\nX  5000 5400\n",
        'browser position 1:1-9\ntrack name="a b" description="c"\n1\t100\t200\ntrack name=d\nX\t5000\t5400\n',
        "# made by hand\n1\t100\t200\nX\t5e+03\t5400\n",
        "#chrom\tchromStart\tchromEnd\n1\t100\t200\nX\t5000\t5400\n",
        "PeakID,Chr,Start,End\np,1,100,200\nq,X,5000,5400\n",
        "seqnames\tstart\tend\twidth\n1\t101\t200\t100\nX\t5001\t5400\t400\n",
        "1:100-200\nX:5000-5400\n",
        "peak\n1-100-200\nX-5000-5400\n",
        "1\t100\t200\t.\t0\t.\t5.5\t-1\t-1\t50\nX\t5000\t5400\t.\t0\t.\t2\t-1\t-1\t9\n",
    ],
)
def test_peaks_are_independent_of_file_format(tmp_path, text):
    assert read_intervals(write_text_file(tmp_path, text, "peaks.bed.gz")).to_numpy()[:, :3].tolist() == PEAKS


def test_first_row_on_chr1_is_not_header(tmp_path):
    assert read_intervals(write_text_file(tmp_path, "chr1\t1\t9\nchr2\t1\t9\n"))["name"].tolist() == [
        "chr1:1-9",
        "chr2:1-9",
    ]


def test_first_row_on_chromosome_x_is_not_header(tmp_path):
    result = read_intervals(write_text_file(tmp_path, "X\t1\t9\tNA\n1\t1\t9\t007\n2\t1\t9\t.\n"))
    assert result["name"].tolist() == ["NA", "007", "2:1-9"]


@pytest.mark.parametrize("columns", [["V1", "V2", "V3"], [0, 1, 2], ["Chromosome", "Start", "End"]])
def test_intervals_are_read_from_data_frames(columns):
    table = pd.DataFrame(PEAKS, columns=columns).astype({columns[0]: "category", columns[1]: float})
    assert read_intervals(table).to_numpy()[:, :3].tolist() == PEAKS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\t100\t200\n1\t300\t250\n", "interval 2"),
        ("1\t100\t200\n1\t-3\t250\n", "interval 2"),
        ("1\t100\t200\n1\t300\n", "interval 2"),
        ("1\t100\t200\n1\tabc\t250\n", "'abc'"),
        ("1\t50.000\t125.000\n", "'50.000' has a point"),
        ("gene\tvalue\nStat3\t4\n", "no coordinates"),
        ("chrom\tstart\tend\n", "no intervals"),
    ],
)
def test_invalid_intervals_raise(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_intervals(write_text_file(tmp_path, text))


def test_signal_is_read_only_from_peak_formats(tmp_path):
    broad = "1\t100\t200\t.\t0\t.\t5.5\t3\t-1\n"
    bed9 = "1\t100\t200\t.\t0\t.\t100\t200\t0\n"
    assert parse_peak_signal(read_interval_table(write_text_file(tmp_path, broad)), "").tolist() == [5.5]
    assert pd.isna(parse_peak_signal(read_interval_table(write_text_file(tmp_path, bed9)), "")).all()


@pytest.mark.parametrize("header", ["", "#chr1\tx1\tx2\tchr2\ty1\ty2\tname\n"])
def test_loops_are_read_from_bedpe(tmp_path, header):
    loops = read_loops(write_text_file(tmp_path, header + "1\t10\t20\t1\t500\t600\ta\n", "loops.bedpe"))
    assert loops.to_numpy().tolist() == [["1", 10, 20, "1", 500, 600]]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("name", ["peaks.bed", "peaks.bed.gz"])
def test_peaks_and_build_are_independent_of_encoding(tmp_path, name, encoding):
    text = "track db=hg38\r\n1\t100\t200\tGrün\r\nX\t5000\t5400\tb\r\n"
    path = write_text_file(tmp_path, text, name, encoding)
    assert read_intervals(path).to_numpy().tolist() == [[*PEAKS[0], "Grün"], [*PEAKS[1], "b"]]
    assert detect_genome_build(path) == "hg38"
