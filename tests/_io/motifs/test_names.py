"""The genes behind the motif names of HOCOMOCO and HOMER."""

import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.regulators import match_regulators
from regulonet._io.motifs.reader import read_motifs
from tests.helpers.text_files import write_text_file
from tests.helpers.toy_study import make_study


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("TF65_HUMAN.H11MO.0.A", "RELA"),
        ("P53.H12CORE.0.P.B", "TP53"),
        ("ZN143_MOUSE.H11MO.0.A", "ZFP143"),
        ("NKX25_HUMAN.H11MO.0.B", "NKX2-5"),
        ("NF1(CTF)/LNCAP-NF1-ChIP-Seq(Unpublished)/Homer", "NFIA/NFIB/NFIC/NFIX"),
        ("Tcf4(HMG)/Hct116-Tcf4-ChIP-Seq(SRA012054)/Homer", "TCF7L2"),
        ("TCF4(bHLH)/SHSY5Y-TCF4-ChIP-Seq(GSE96915)/Homer", "TCF4"),
        ("HNF4a(NR),DR1/HepG2-HNF4a-ChIP-Seq(GSE25021)/Homer", "HNF4a"),
        ("PU.1:IRF8(ETS:IRF)/pDC-Irf8-ChIP-Seq(GSE66899)/Homer", "SPI1::IRF8"),
        ("Nkx2.5(Homeobox)/HL1-Nkx2.5.biotin-ChIP-Seq(GSE21529)/Homer", "Nkx2-5"),
        ("NF1", "NF1"),
    ],
)
def test_motif_name_is_translated(name, expected):
    assert read_motifs({name: np.ones((6, 4))}).tfs["tf"].tolist() == [expected]


def test_hocomoco_names_agree_with_published_factors(data):
    published = pd.read_csv(data / "motifs/HOCOMOCOv11_HUMAN.motif2factors.txt", sep="\t")
    factors = published.groupby("Motif")["Factor"].agg(set)
    pairs = read_motifs(data / "motifs/HOCOMOCOv11_HUMAN.pfm.gz").tfs
    # The table has the former symbol of TBXT.
    assert [tf for motif, tf in pairs.to_numpy() if tf not in factors[motif]] == ["TBXT"]


def test_human_symbol_matches_mouse_p53():
    assert match_regulators(make_study(["Trp53", "Mdm2"]), ["TP53"], "the motifs")["regulator"].tolist() == ["Trp53"]


def test_unknown_name_is_unresolved_and_annotated_gene_is_not_measured():
    names = ["RELA", "G1", "NR3C1"]
    annotation = pd.DataFrame({"chrom": "1", "start": [300, 900, 1500], "end": [400, 1000, 1600], "strand": "+"})
    peaks = pd.DataFrame({"chrom": ["1"], "start": [800], "end": [900]})
    mdata = make_study(names[:2], annotation=annotation.assign(name=names), peaks=peaks)
    matrix = 100 * np.eye(4)[[0, 1, 2, 3, 3, 1, 0, 2, 2, 1]]
    motifs = {f"{entry}_HUMAN.H11MO.0.A": matrix for entry in ("TF65", "GCR", "XYZ9")}
    sequence = "".join(np.random.default_rng(0).choice(list("ACGT"), 2000))
    rn.pp.scan_motifs(mdata, genome={"1": f"{sequence[:850]}ACGTTCAGGC{sequence[860:]}"}, motifs=motifs)
    rn.pp.link_peaks(mdata)
    rn.pp.build_prior(mdata)
    reasons = mdata["tf"].var["left_out"]
    assert reasons[["tf:NR3C1", "tf:XYZ9"]].tolist() == ["not measured", "unresolved name"]


def test_xml_error_names_text_file(tmp_path):
    with pytest.raises(rn.InputError, match=r"Pass streme\.txt"):
        read_motifs(write_text_file(tmp_path, '<?xml version="1.0"?>\n<STREME version="5">\n', "streme.xml"))
