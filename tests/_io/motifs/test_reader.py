import gzip

import numpy as np
import pandas as pd
import pytest

from regulonet import InputError
from regulonet._io.motifs.reader import read_motifs

COUNTS = np.array([[4, 16, 0, 0], [19, 0, 1, 0], [0, 20, 0, 0], [1, 2, 3, 14], [0, 0, 0, 20]], dtype=float)
PROBABILITIES = COUNTS / 20


def format_rows(matrix, prefixes=None, suffix="", separator="\t"):
    rows = [separator.join(f"{value:g}" for value in row) + suffix for row in matrix]
    return "".join(f"{prefix}{row}\n" for prefix, row in zip(prefixes or [""] * len(rows), rows, strict=True))


NUMBERED = format_rows(PROBABILITIES, [f"{number}\t" for number in range(1, 6)])
MEME = "MEME version 4\n\nALPHABET= ACGT\n\nMOTIF M1 Arnt\n\nletter-probability matrix: alength= 4 w= 5 {}\n{}\nURL x\n"
FORMATS = {
    "jaspar": ">M1\tArnt\n" + format_rows(COUNTS.T, ["A  [ ", "C  [", "G [ ", "T  [ "], " ]", " "),
    "raw jaspar": ">M1 Arnt\n" + format_rows(COUNTS.T),
    "pfm": "# a comment\n>M1 Arnt\n" + format_rows(PROBABILITIES),
    "decimal commas": ">M1 Arnt\n" + format_rows(PROBABILITIES, separator=";").replace(".", ","),
    "commas": ">M1 Arnt\n" + format_rows(COUNTS, separator=","),
    "from R": '>M1 Arnt\n"","a","c","g","t"\n' + format_rows(COUNTS, [f'"{n}",' for n in range(1, 6)], separator=","),
    "other order": ">M1 Arnt\n" + format_rows(COUNTS.T[::-1], ["T: ", "G: ", "C: ", "A: "]),
    "meme": MEME.format("nsites= 20 E= 0", format_rows(PROBABILITIES)),
    "meme without sites": MEME.format("", format_rows(PROBABILITIES)),
    "transfac": "VV 1\n//\nAC M1\nXX\nID V$ARNT_01\nNA Arnt\nP0  A  C  G  T\n"
    + format_rows(COUNTS, [f"0{number}  " for number in range(1, 6)], "  N")
    + "XX\n//\n",
    "cisbp": f"TF\tT1\nTF Name\tArnt\nMotif\tM1\nPos\tA\tC\tG\tT\n{NUMBERED}\n\nMotif\tEmpty\nPos\tA\tC\tG\tT\n",
}
ENCODERS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "blank lines": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def read_from_text(tmp_path, text, name="motifs.txt", tfs=None):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_motifs(tmp_path / name, tfs)


def get_pairs(motifs):
    return sorted(map(tuple, motifs.tfs.to_numpy()))


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("name", FORMATS)
def test_motif_is_independent_of_file_format(tmp_path, name, encoder):
    motifs = read_from_text(tmp_path, ENCODERS[encoder](FORMATS[name]))
    assert get_pairs(motifs) == [("M1", "Arnt")]
    np.testing.assert_allclose(motifs.counts["M1"], COUNTS)


def test_meme_probabilities_are_not_rounded_to_counts(tmp_path):
    motifs = read_from_text(tmp_path, MEME.format("nsites= 7", "0.97 0.01 0.01 0.01\n" * 5))
    np.testing.assert_allclose(motifs.counts["M1"][0], [6.79, 0.07, 0.07, 0.07])


def test_homer_header_is_parsed(tmp_path):
    name = "Oct4:Sox17(POU,Homeobox)/F9-Sox17-ChIP-Seq(GSE44553)/Homer"
    motifs = read_from_text(tmp_path, f">CACT\t{name}\t6.04\t-1e3\t0\tT:1.0(2%)\n{format_rows(PROBABILITIES[:4])}")
    assert get_pairs(motifs) == [(name, "POU5F1::Sox17")]
    np.testing.assert_allclose(motifs.counts[name], COUNTS[:4])


def test_unnamed_motifs_in_directory_take_file_names(tmp_path):
    (tmp_path / "M1_2.00.txt").write_text("Pos\tA\tC\tG\tT\n" + NUMBERED)
    (tmp_path / "M2_2.00.txt").write_text("Pos\tA\tC\tG\tT\n")
    (tmp_path / "MA1.1.pfm").write_text(format_rows(COUNTS.T))
    motifs = read_motifs(tmp_path)
    assert list(motifs.counts) == ["M1_2.00", "MA1.1"]
    np.testing.assert_allclose(*motifs.counts.values())


@pytest.mark.parametrize(
    ("header", "factor"),
    [
        ("MA0085.1 Su(H)", "Su(H)"),
        ("MA1 NKX2-1", "NKX2-1"),
        ("MA1 NA", "NA"),
        ("MA1 FOS::JUN(var.2)", "FOS::JUN"),
        ("MA0002.3 MA0002.3.Runx1", "Runx1"),
        ("M1_2.00 (Abf1)_(Ashbya_gossypii)_(DBD_0.97)", "Abf1"),
        ("AHR_HUMAN.H11MO.0.B", "AHR"),
        ("AHR.H12CORE.0.P.B", "AHR"),
        ("V$MYOD_01", "MYOD"),
    ],
)
def test_tf_name_is_extracted(tmp_path, header, factor):
    assert read_from_text(tmp_path, f">{header}\n{format_rows(COUNTS)}").tfs["tf"].tolist() == [factor]


def test_repeated_identifiers_are_disambiguated(tmp_path):
    motifs = read_from_text(
        tmp_path, f">M1 A1\n{format_rows(COUNTS)}>M1 A2\n{format_rows(COUNTS)}>M1 A3\n{format_rows(COUNTS[::-1])}"
    )
    assert get_pairs(motifs) == [("M1", "A1"), ("M1", "A2"), ("M1#2", "A3")]


@pytest.mark.parametrize("width", [4, 5])
def test_in_memory_matrix_accepts_either_orientation(width):
    counts = COUNTS[:width]
    frame = pd.DataFrame(counts, columns=list("ACGT"))[list("TGCA")]
    for matrix in (counts, counts.T, counts / 20, counts.tolist(), frame, frame.T, frame.to_dict("list")):
        np.testing.assert_allclose(read_motifs({"Arnt": matrix}).counts["Arnt"], counts)


def test_square_matrix_follows_orientation_of_file(tmp_path):
    square = np.roll(20 * np.eye(4), 1, axis=1)
    for orient in (np.asarray, np.transpose):
        motifs = read_from_text(tmp_path, f">M1\n{format_rows(orient(COUNTS))}>M2\n{format_rows(orient(square))}")
        np.testing.assert_array_equal(motifs.counts["M2"], square)


@pytest.mark.parametrize(
    "table",
    [
        "M1\tFos\nM1\tJun\nM9\tMyc\n",
        "TF_ID,Motif_ID,TF_Name\nT1,M1,Fos\nT2,M1,Jun\nT3,.,Myc\n",
        "factor\tmotif\nFos; Jun\tM1\n",
    ],
)
def test_tf_table_overrides_tf_names(tmp_path, table):
    (tmp_path / "tfs.txt").write_text(table)
    motifs = read_from_text(
        tmp_path, f">M1 Arnt\n{format_rows(COUNTS)}>M2 Max\n{format_rows(COUNTS)}", tfs=tmp_path / "tfs.txt"
    )
    assert get_pairs(motifs) == [("M1", "Fos"), ("M1", "Jun"), ("M2", "Max")]


def test_tf_table_without_matching_motifs_raises():
    with pytest.raises(InputError, match=r"none of the motifs.*'X1'.*'M1'"):
        read_motifs({"M1": COUNTS}, pd.DataFrame({"motif": ["X1"], "tf": ["Fos"]}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Found 0 motifs"),
        (">chr1\nACGTACGT\n", "where numbers should be"),
        ("chr1\t100\t200\n", "where numbers should be"),
        (">M1\n" + format_rows(COUNTS - 1), "not log-odds"),
        (">M1\n" + format_rows(np.ones((5, 20))), "needs A, C, G and T"),
        (">M1\n" + format_rows(np.ones((500, 4))), "1 to 200 positions"),
        (">M1\n" + format_rows(COUNTS) + "1 2 3\n", "different lengths"),
        (MEME.format("", format_rows(PROBABILITIES[:3])), "should have 5 positions"),
        (FORMATS["transfac"].replace("03  0", "03  x"), "where numbers should be"),
        (FORMATS["transfac"].replace("A  C  G  T", "T  G  C  A"), "must be A, C, G and T"),
        ("Pos A C G T\n" + format_rows(COUNTS[:, :3], ["1 ", "2 ", "3 ", "4 ", "5 "]), "is 5 × 3"),
        (">M1\n" + format_rows(COUNTS.T[:3], ["A ", "C ", "G "]), "where numbers should be"),
    ],
    ids=range(12),
)
def test_invalid_motif_file_raises(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_from_text(tmp_path, text)


def test_jaspar_query_equals_pyjaspar():
    from pyjaspar import jaspardb

    motifs = read_motifs("jaspar:insects:2024")
    expected = jaspardb(release="JASPAR2024").fetch_motifs(collection="CORE", tax_group=["insects"])
    assert set(motifs.counts) == {motif.matrix_id for motif in expected}
    for motif in expected:
        np.testing.assert_array_equal(motifs.counts[motif.matrix_id].T, [motif.counts[base] for base in "ACGT"])
    assert "Su(H)" in motifs.tfs["tf"].tolist()


@pytest.mark.parametrize("name", ["jaspar", "jaspar:mammals", "jaspar:fungi:1999"])
def test_unknown_jaspar_collection_raises(name):
    with pytest.raises(InputError, match="must be one of"):
        read_motifs(name)


@pytest.mark.parametrize(
    ("path", "n_motifs", "pair"),
    [
        ("motifs/JASPAR2024_CORE_vertebrates.jaspar", 879, ("MA0006.2", "Ahr::Arnt")),
        ("motifs/HOCOMOCOv11_HUMAN.pfm.gz", 401, ("AIRE_HUMAN.H11MO.0.C", "AIRE")),
        ("motifs/mouse_jaspar_hocomoco.transfac", 445, ("MA0099.2", "FOS::JUN")),
        ("motifs/mouse_Miraldi_mm9_em.meme.gz", 858, ("M1737_1.01", "Gata1")),
        ("motifs/sample_cisbp_M00799_2.00.txt", 1, ("sample_cisbp_M00799_2.00",) * 2),
        ("motifs/sample_homer.motif", 1, ("M00799_2.00",) * 2),
        ("yeast/motifs_cisbp.meme", 282, ("M00001_2.00", "ABF1")),
    ],
)
def test_public_collections_are_read(data, path, n_motifs, pair):
    motifs = read_motifs(data / path)
    assert len(motifs.counts) == n_motifs
    assert pair in get_pairs(motifs)
