import gzip
import os

import numpy as np
import pysam
import pytest

from regulonet import InputError
from regulonet._io.genomics import fasta
from regulonet._io.genomics.fasta import open_genome

rng = np.random.default_rng(0)
SEQUENCES = {name: "".join(rng.choice(list("ACGTacgtNR"), size)) for name, size in (("chr1", 1500), ("2", 333))}


def format_fasta(width=60):
    lines = []
    for name, text in SEQUENCES.items():
        lines += [f">{name} a description", *(text[start : start + width] for start in range(0, len(text), width))]
    return "\n".join(lines) + "\n"


def assert_genome_matches(genome):
    assert genome.lengths.to_dict() == {name: len(text) for name, text in SEQUENCES.items()}
    intervals = [("2", 300, 333), ("chr1", 1400, 1500), ("chr1", 0, 700), ("chr1", 55, 65), ("2", 0, 1), ("2", 0, 1)]
    expected = [SEQUENCES[chrom][start:end].encode() for chrom, start, end in intervals]
    assert genome.fetch(*zip(*intervals, strict=True)) == expected
    assert genome.fetch([], [], []) == []


FILES = {
    "plain.fa": format_fasta().encode(),
    "one_line.fa": format_fasta(10**6).rstrip().encode(),
    "windows.fa": b"\xef\xbb\xbf" + format_fasta().replace("\n", "\r\n").encode(),
    "utf16.fa": format_fasta().encode("utf-16"),
    "mac.fa": format_fasta().replace("\n", "\r").encode(),
    "ragged.fa": ("\n" + format_fasta().replace("AC", "A \n\nC")).encode(),
    "arrow.fa": format_fasta().replace("a description", "A>G").encode(),
    "zipped.fa.gz": gzip.compress(format_fasta().encode()),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("block", [97, 2**22])
def test_sequence_is_independent_of_file_format(tmp_path, monkeypatch, name, block):
    monkeypatch.setattr(fasta, "BLOCK_CHARACTERS", block)
    (tmp_path / name).write_bytes(FILES[name])
    assert_genome_matches(open_genome(tmp_path / name))


@pytest.mark.parametrize("indexed", [False, True])
def test_bgzip_is_read_in_read_only_directory(tmp_path, indexed):
    (tmp_path / "genome.fa").write_text(format_fasta())
    path = tmp_path / "genome.fa.gz"
    pysam.tabix_compress(str(tmp_path / "genome.fa"), str(path))
    if indexed:
        pysam.faidx(str(path))
    before = sorted(tmp_path.iterdir())
    tmp_path.chmod(0o555)
    try:
        assert_genome_matches(open_genome(path))
    finally:
        tmp_path.chmod(0o755)
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize("index_is_newer", [False, True])
def test_stale_index_is_ignored(tmp_path, index_is_newer):
    path = tmp_path / "genome.fa"
    path.write_text(format_fasta(50))
    pysam.faidx(str(path))
    path.write_text(format_fasta(70))
    os.utime(path if index_is_newer else f"{path}.fai", (0, 0))
    assert_genome_matches(open_genome(path))


def test_modified_file_invalidates_cache(tmp_path):
    path = tmp_path / "genome.fa"
    path.write_text(">old\nACGT\n")
    assert list(open_genome(path).lengths.index) == ["old"]
    path.write_text(format_fasta())
    assert_genome_matches(open_genome(path))


def test_sequences_are_read_from_memory():
    assert_genome_matches(open_genome(SEQUENCES))
    with pytest.raises(InputError, match="not DNA"):
        open_genome({"chr1": "ACGT\nACGT"}).fetch(["chr1"], [0], [9])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no sequence"),
        (b">chr1\n", "no sequence"),
        (b"chr1\t1\t100\n", "not a FASTA file"),
        (b">p53\nMEEPQSDPSVEPPLSQ\n", "not DNA"),
        (b">chr1\nACGT\n>chr1\nACGT\n", "several sequences are named 'chr1'"),
        (gzip.compress(format_fasta().encode())[:-40], "cannot be read"),
    ],
    ids=["empty", "header", "bed", "protein", "repeated", "truncated"],
)
def test_invalid_fasta_raises(tmp_path, content, message):
    (tmp_path / "genome").write_bytes(content)
    with pytest.raises(InputError, match=message):
        open_genome(tmp_path / "genome")
