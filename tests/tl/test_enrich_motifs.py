import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regulonet as rn
from tests.helpers.peak_studies import CONTRAST, GC_CONTENT, PEAKS, SITES, create_scanned_study, draw_peak_study


@pytest.fixture(scope="module")
def study():
    return create_scanned_study(*draw_peak_study(gc_bias=3))


@pytest.fixture(scope="module")
def peak_files(data):
    lines = ("GM12878", "K562", "HeLa-S3", "HUVEC")
    return {line: data / f"human_chr20_hg19/{line}_DNase.narrowPeak.gz" for line in lines}


@pytest.fixture(scope="module")
def cell_lines(data, peak_files):
    mdata = rn.create(peaks=peak_files)
    motifs = data / "motifs/JASPAR2024_CORE_vertebrates.jaspar"
    rn.pp.scan_motifs(mdata, genome=data / "human_chr20_hg19/chr20.fa.gz", motifs=motifs)
    return mdata


def run_enrichment(mdata, peaks, **options):
    rn.tl.enrich_motifs(mdata, peaks, **options)
    return rn.get.result(mdata, "enrich_motifs")


def test_differential_peaks_reveal_their_motif_despite_gc_bias(study):
    rn.tl.differential_expression(study, contrast=CONTRAST, modality="atac", key_added="differential_peaks")
    tests = run_enrichment(study, "differential_peaks")
    enriched = tests[tests["q_value"] < 0.05]
    assert set(enriched["motif"][enriched["query"] == "up"]) == {"Opener", "Paralog"}


def test_gc_rich_set_is_enriched_only_without_matching(study):
    is_member = GC_CONTENT > 0.6
    assert stats.fisher_exact(pd.crosstab(is_member, SITES["GcRich"])).pvalue < 1e-20
    assert run_enrichment(study, is_member)["q_value"].min() > 0.05


def test_forms_of_a_set_are_equivalent(study, tmp_path):
    mask = SITES["Idle"] | SITES["Closer"]
    starts = 100 * np.flatnonzero(mask)
    intervals = pd.DataFrame({"chrom": "1", "start": starts + 10, "end": starts + 20})
    intervals.to_csv(tmp_path / "set.bed", sep="\t", header=False, index=False)
    respelled = PEAKS[mask].str.replace(":", "-")
    expected = run_enrichment(study, PEAKS[mask])
    assert set(expected["motif"][:2]) == {"Idle", "Closer"}
    for peaks in (mask[::-1], mask.to_numpy(), respelled, intervals, tmp_path / "set.bed"):
        pd.testing.assert_frame_equal(run_enrichment(study, peaks), expected)


def test_background_restricts_the_comparison(study):
    tests = run_enrichment(study, PEAKS[SITES["Idle"]][::2], background=SITES["Idle"])
    assert tests.set_index("motif").loc["Idle", "p_value"] == 1


@pytest.mark.parametrize(
    ("peaks", "message"),
    [
        ([], "no peaks in"),
        ({}, "empty dict"),
        (["Stat3"], "No name in"),
        ([True, False], "2 values for 1,500 peaks"),
        (PEAKS, "leaves no background"),
        (["chr1:900000-900100"], "No interval"),
        ("absent", "differential_expression"),
    ],
)
def test_invalid_set_is_rejected(study, peaks, message):
    with pytest.raises(rn.InputError, match=message):
        rn.tl.enrich_motifs(study, peaks)


def test_test_of_genes_is_rejected(study):
    rn.tl.differential_expression(study, contrast=CONTRAST)
    with pytest.raises(rn.InputError, match="not a test of the scanned peaks"):
        rn.tl.enrich_motifs(study, "differential_expression")


@pytest.mark.parametrize(("line", "pattern"), [("K562", "GATA"), ("GM12878", "IRF|SPI")])
def test_cell_lines_have_their_lineage_factors(cell_lines, peak_files, line, pattern):
    rn.tl.score_motifs(cell_lines)
    by_activity = rn.get.motif_activity(cell_lines).loc[line].sort_values(ascending=False).index
    motifs = rn.get.result(cell_lines, "motifs").set_index("motif")
    for ranking in (motifs.loc[by_activity], run_enrichment(cell_lines, peak_files[line])):
        assert ranking.drop_duplicates("family")["tfs"][:3].str.contains(pattern, case=False).any()


def test_random_and_gc_selected_real_peaks_have_no_enrichment(cell_lines):
    rng = np.random.default_rng(0)
    gc_ranks = pd.Series(cell_lines.uns["motif_hits"]["peaks"]["gc_content"]).rank(pct=True).to_numpy()
    probabilities = [0.005, 0.05, 0.3, gc_ranks**4, (1 - gc_ranks) ** 4, gc_ranks > 0.9, gc_ranks < 0.2]
    masks = [rng.random(len(gc_ranks)) < probability for probability in 3 * probabilities]
    tests = run_enrichment(cell_lines, dict(enumerate(masks)))
    assert tests["query"][tests["q_value"] < 0.05].nunique() <= 1
    assert (tests["p_value"] < 0.01).mean() < 0.01
