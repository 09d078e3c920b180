import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import regulonet as rn
from tests.helpers.peak_studies import GC_CONTENT, GENOME, MOTIFS, PEAK_WIDTH, create_scanned_study, draw_peak_study


def score_study(rna, atac, **options):
    mdata = create_scanned_study(rna, atac, **options)
    rn.tl.score_motifs(mdata)
    return mdata


@pytest.fixture(scope="module")
def scored():
    return score_study(*draw_peak_study())


def test_scan_stores_gc_content(scored):
    np.testing.assert_allclose(scored.uns["motif_hits"]["peaks"]["gc_content"], GC_CONTENT)


def test_roles_and_acting_family_member_are_recovered(scored):
    tfs = rn.get.result(scored, "motifs_tfs").set_index("tf")
    assert tfs["role"][tfs["role"] != ""].to_dict() == {"Opener": "activator", "Closer": "repressor"}
    assert list(tfs.index[tfs["is_acting"]]) == ["Opener", "Closer"]
    assert tfs.loc["Paralog", "family"] == tfs.loc["Opener", "family"]


def test_correlations_match_scipy(scored):
    activity = rn.get.activity(scored, "motifs")
    for row in rn.get.result(scored, "motifs_tfs").itertuples():
        expected = stats.pearsonr(activity[row.tf].astype(float), scored["rna"].to_df()[row.tf])
        assert (row.correlation, row.p_value) == pytest.approx(tuple(expected), rel=1e-3)


def test_gc_bias_gives_no_activity():
    mdata = score_study(*draw_peak_study(effect=0, gc_bias=4))
    assert rn.get.result(mdata, "motifs")["variability"].max() < 1.5
    assert not rn.get.result(mdata, "motifs_tfs")["is_acting"].any()


def test_order_of_samples_and_peaks_has_no_effect(scored):
    rna, atac = draw_peak_study()
    mdata = create_scanned_study(rna, atac)
    mdata.mod["atac"] = mdata["atac"][::-1, ::-1].copy()
    mdata["atac"].X = sparse.csc_matrix(mdata["atac"].X)
    rn.tl.score_motifs(mdata)
    pd.testing.assert_frame_equal(rn.get.activity(mdata, "motifs"), rn.get.activity(scored, "motifs"), atol=1e-4)


def test_unpaired_rna_samples_have_no_activity():
    rna, atac = draw_peak_study()
    activity = rn.get.activity(score_study(rna, atac[2:].copy()), "motifs")
    assert list(activity.index[activity["Opener"].isna()]) == ["s0", "s1"]


def test_replicates_that_share_peaks_are_one_observation():
    rna, atac = draw_peak_study()
    atac = atac[[0, -1]].copy()
    atac.obs_names = ["control", "treated"]
    mdata = score_study(rna, atac)
    assert rn.get.activity(mdata, "motifs")["Opener"].nunique() == 2
    assert rn.get.result(mdata, "motifs_tfs")["p_value"].isna().all()


def test_unscanned_peaks_are_excluded():
    _, atac = draw_peak_study()
    partial = score_study(None, atac, genome={"chr1": GENOME["chr1"][: 1000 * PEAK_WIDTH]}, check_build=False)
    subset = score_study(None, atac[:, :1000].copy())
    pd.testing.assert_frame_equal(rn.get.motif_activity(partial), rn.get.motif_activity(subset), atol=1e-4)


def test_scores_survive_saving_and_peaks_on_disk(tmp_path):
    rna, atac = draw_peak_study()
    atac.X = sparse.csr_matrix(atac.X)
    mdata = score_study(rna, atac, motifs={"Opener/Paralog": MOTIFS["Opener"], "Idle": MOTIFS["Idle"]})
    rn.write(mdata, tmp_path / "study.h5mu")
    stored = rn.read(tmp_path / "study.h5mu", on_disk=True)
    rn.tl.score_motifs(stored, key_added="again")
    for key in ("motifs", "again"):
        pd.testing.assert_frame_equal(rn.get.motif_activity(stored, key), rn.get.motif_activity(mdata))


@pytest.mark.parametrize("last_type", ["Peaks", "Gene Expression"])
def test_create_leaves_a_file_of_peaks_on_disk(tmp_path, last_type):
    _, atac = draw_peak_study()
    atac.X = sparse.csr_matrix(atac.X)
    atac.var["feature_types"] = [*["Peaks"] * (atac.n_vars - 1), last_type]
    atac.write_h5ad(tmp_path / "atac.h5ad")
    mdata = rn.create(peaks=tmp_path / "atac.h5ad", on_disk=True)
    assert sparse.issparse(mdata["atac"].X) == (last_type != "Peaks")
    rn.pp.scan_motifs(mdata, genome=GENOME, motifs=MOTIFS, p_value=1e-6)
    rn.tl.score_motifs(mdata)
    pd.testing.assert_frame_equal(rn.get.motif_activity(mdata), rn.get.motif_activity(score_study(None, atac)))


def test_invalid_inputs_name_their_cause():
    rna, atac = draw_peak_study()
    with pytest.raises(rn.InputError, match="scan_motifs"):
        rn.tl.score_motifs(rn.create(rna, peaks=atac))
    with pytest.raises(rn.InputError, match="only 's0'"):
        score_study(None, atac[:1].copy())
    with pytest.raises(rn.InputError, match="are not the peaks"):
        score_study(None, atac, regions=pd.DataFrame({"chrom": ["chr1"], "start": [5], "end": [5000]}))
    mdata = create_scanned_study(rna, atac)
    with pytest.raises(rn.InputError, match="score_motifs"):
        rn.get.motif_activity(mdata)
    del mdata.uns["motif_hits"]["peaks"]["gc_content"]
    with pytest.raises(rn.InputError, match="lacks the regions' GC content"):
        rn.tl.score_motifs(mdata)
