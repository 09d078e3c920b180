import pandas as pd
import pyBigWig
import pytest

from regulonet import InputError
from regulonet._io.genomics.read_counts import count_signal, read_chromosome_lengths
from tests.helpers.text_files import write_text_file


def make_peaks(*rows):
    return pd.DataFrame(rows, columns=["chrom", "start", "end"])


@pytest.fixture
def bigwig_path(tmp_path):
    path = tmp_path / "coverage.bw"
    bigwig = pyBigWig.open(str(path), "w")
    bigwig.addHeader([("1", 1000), ("2", 500)])
    bigwig.addEntries(["1"] * 4, [100, 200, 600, 900], ends=[200, 300, 700, 1000], values=[0.5, 2.0, -1.0, 3.0])
    bigwig.close()
    return path


@pytest.mark.parametrize(
    ("peak", "expected"),
    [
        pytest.param(("chr1", 150, 210), 45, id="two partial runs"),
        pytest.param(("chr1", 300, 600), 0, id="between runs"),
        pytest.param(("chr1", 600, 700), 0, id="negative values"),
        pytest.param(("chr1", 990, 1200), 30, id="across chromosome end"),
        pytest.param(("chr1", 1000, 1200), 0, id="after chromosome end"),
        pytest.param(("chr2", 0, 500), 0, id="chromosome without values"),
        pytest.param(("chr3", 0, 500), 0, id="unknown chromosome"),
    ],
)
def test_bigwig_values_are_summed_in_peak(bigwig_path, peak, expected):
    _, counts = count_signal(bigwig_path, make_peaks(("chr1", 100, 200), peak), min_mapq=0, by_barcode=False)
    assert counts.toarray().tolist() == [[50, expected]]


def test_chromosome_lengths_are_read_from_bigwig(bigwig_path):
    assert read_chromosome_lengths(bigwig_path).to_dict() == {"1": 1000, "2": 500}


def test_invalid_bigwig_raises(tmp_path):
    with pytest.raises(InputError, match="not a complete bigWig file"):
        read_chromosome_lengths(write_text_file(tmp_path, "chr1\t0\t9\t1\n", "coverage.bw"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_fragments_are_independent_of_encoding(tmp_path, encoding):
    path = write_text_file(tmp_path, "# id=x\nchr1\t90\t110\tA\nchr1\t0\t9\tB\n", "fragments.tsv.gz", encoding)
    totals, counts = count_signal(path, make_peaks(("chr1", 100, 200)), min_mapq=0, by_barcode=True)
    assert totals.to_dict() == {"A": 1}
    assert counts.toarray().tolist() == [[1]]
