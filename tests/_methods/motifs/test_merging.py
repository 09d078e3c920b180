import pandas as pd

from regulonet._io.motifs.reader import read_motifs
from regulonet._methods.motifs.merging import drop_redundant_motifs
from tests.helpers.toy_locus import MOTIFS

FIRST = {"a1": MOTIFS["Tfa"], "a1_copy": MOTIFS["Tfa"], "b1": MOTIFS["Tfb"]}
SECOND = {"a2": MOTIFS["Tfa"][::-1, ::-1] + 1, "a3": MOTIFS["Tfb"], "c1": MOTIFS["Tfa"]}
TFS = pd.DataFrame({"motif": [*FIRST, *SECOND], "tf": ["Tfa", "Tfa", "Tfb", "TFA", "TFA", "Tfc"]})


def test_only_later_near_copy_of_same_tf_is_dropped():
    merged = drop_redundant_motifs(read_motifs([FIRST, SECOND], TFS))
    assert list(merged.counts) == ["a1", "a1_copy", "b1", "a3", "c1"]
    assert set(merged.tfs["motif"]) == set(merged.counts)


def test_single_collection_is_unchanged():
    assert len(drop_redundant_motifs(read_motifs(FIRST | SECOND, TFS)).counts) == 6


def test_different_matrices_with_one_identifier_are_both_kept():
    merged = drop_redundant_motifs(read_motifs([{"Tfa": MOTIFS["Tfa"]}, {"Tfa": MOTIFS["Tfb"]}]))
    assert merged.tfs.to_numpy().tolist() == [["Tfa", "Tfa"], ["Tfa#2", "Tfa"]]
