import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.provenance import get_step_log
from regulonet._container.regulators import get_regulator_table
from regulonet._methods.motifs.storage import iterate_sites, load_hits, load_motif_regulators, load_motif_table
from tests.helpers.motif_reference import (
    FACTORS,
    MOTIFS,
    PLANTED,
    WORDS,
    make_consensus_counts,
    make_planted_genome,
    make_planted_study,
    make_scanned_study,
)

GENOME = make_planted_genome()


def make_regions(*rows):
    return pd.DataFrame(rows, columns=["chrom", "start", "end", "name"])


def run_scan(mdata=None, **options):
    mdata = rn.create() if mdata is None else mdata
    rn.pp.scan_motifs(mdata, **{"genome": GENOME, "motifs": MOTIFS, "background": "uniform"} | options)
    return mdata


def collect_sites(mdata, genome=GENOME, **options):
    return pd.concat(iterate_sites(mdata, "peaks", genome, **options), ignore_index=True)


def get_last_messages(mdata):
    return " ".join(get_step_log(mdata)[-1]["notes"])


@pytest.fixture(scope="module")
def study():
    return make_scanned_study()


def test_planted_sites_are_found_at_their_positions(study):
    sites = collect_sites(study)
    assert sites[["start", "strand", "motif"]].to_numpy().tolist() == [
        [100_750, "+", "M1"],
        [100_800, "-", "M2"],
        [100_900, "+", "M1"],
        [120_800, "+", "M3"],
    ]
    assert [GENOME["chr1"][site.start : site.end] for site in sites.itertuples()] == [
        PLANTED[start] for start in sites["start"]
    ]
    hits = load_hits(study)
    assert hits.to_matrix("count")[5:].toarray().tolist() == [[2, 1, 0, 0], [0, 0, 1, 0]]
    assert hits.to_matrix("position")[5, 0] == 100_750
    assert hits.to_matrix("best_score")[5, 0] == pytest.approx(sites["score"][0])
    assert collect_sites(study, regions=["chr1:100700-101000"], motifs=["M2"])["start"].tolist() == [100_800]


def test_motif_is_assigned_to_all_its_tfs(study):
    pairs = load_motif_regulators(study).to_numpy().tolist()
    assert pairs == [["M1", "Stat3"], ["M2", "Fos"], ["M2", "Jun"], ["M3", "Stat3"], ["M4", "Short"]]


def test_tfs_with_near_identical_motifs_form_family():
    motifs = {"Stat3": MOTIFS["M1"], "Maf": MOTIFS["M1"][:0:-1, ::-1], "Fos": MOTIFS["M2"]}
    families = get_regulator_table(run_scan(make_planted_study(), motifs=motifs))["motif_family"]
    assert families.dropna().to_dict() == {"Maf": "Maf, Stat3", "Stat3": "Maf, Stat3"}


@pytest.mark.parametrize("suffix", ["h5mu", "zarr"])
def test_scan_round_trips_through_storage(study, tmp_path, suffix):
    path = tmp_path / f"study.{suffix}"
    (study.write_zarr if suffix == "zarr" else study.write_h5mu)(path)
    reloaded = rn.read(path)
    pd.testing.assert_frame_equal(collect_sites(reloaded), collect_sites(study))
    assert (load_hits(reloaded).to_matrix("mean_score") != load_hits(study).to_matrix("mean_score")).nnz == 0


def test_site_recomputation_requires_same_genome(study):
    renamed = {"1": GENOME["chr1"].lower(), "extra": "ACGT"}
    pd.testing.assert_frame_equal(collect_sites(study, renamed), collect_sites(study))
    for other in ({"chr1": "A" + GENOME["chr1"]}, {"chr1": GENOME["chr1"][:5000]}, {"chr2": GENOME["chr1"]}):
        with pytest.raises(rn.InputError, match="not the genome that was scanned"):
            collect_sites(study, other)


def test_best_word_is_accepted_only_with_default_p_value():
    # Under a uniform background their best words have p = 6e-5 and 2e-4.
    motifs = {
        "seven": make_consensus_counts(WORDS["M1"][:7]),
        "six": make_consensus_counts(WORDS["M1"][:6]),
        "long": MOTIFS["M1"],
    }
    default, strict = (run_scan(make_planted_study(), motifs=motifs, p_value=p_value) for p_value in (None, 1e-5))
    assert load_motif_table(default)["can_match"].tolist() == [True, False, True]
    assert load_motif_table(strict)["can_match"].tolist() == [False, False, True]
    assert "too short to reach p < 1e-05: 'six'" in get_last_messages(default)
    assert {100_750, 100_900} <= set(collect_sites(default, motifs=["seven"])["start"])


def test_compact_genome_without_peaks_scans_promoters_at_larger_p_value():
    starts = 1000 * np.arange(1, 21)
    genes = pd.DataFrame({"gene_id": [f"g{n}" for n in starts], "chrom": "1", "start": starts, "end": starts + 700})
    mdata = run_scan(rn.create(annotation=genes.assign(strand="+")), motifs={"M": MOTIFS["M1"] + np.eye(12, 4)})
    assert load_hits(mdata).regions["name"].tolist() == genes["gene_id"].tolist()
    assert 1e-5 < load_motif_table(mdata)["p_value"].iloc[0] < 1e-4


def test_chromosome_names_are_matched_and_missing_ones_logged():
    genome = {"Chr1": GENOME["chr1"], "MT": "TT" + WORDS["M3"]}
    regions = make_regions(("1", 100_700, 100_790, "a"), ("chrM", 0, 500, "b"), ("chrUn_7", 0, 100, "c"))
    mdata = run_scan(genome=genome, regions=regions, p_value=1e-6)
    assert collect_sites(mdata, genome)[["chrom", "start", "peak"]].to_numpy().tolist() == [
        ["1", 100_750, "a"],
        ["chrM", 2, "b"],
    ]
    assert "Skipped 1 regions on sequences missing from the genome: 'chrUn_7'" in get_last_messages(mdata)
    with pytest.raises(rn.InputError, match=r"'scaffold'.*'chr1'"):
        run_scan(regions=make_regions(("scaffold", 0, 100, "a")))


def test_overlapping_adjacent_unsorted_and_duplicate_regions(tmp_path):
    rows = ["100756\t100790\tright", "100700\t100756\tleft", "100740\t100770\tover", "100740\t100770\tover"]
    (tmp_path / "peaks.bed").write_text("track name=peaks\n" + "".join(f"chr1\t{row}\n" for row in rows))
    assert collect_sites(run_scan(regions=tmp_path / "peaks.bed", p_value=1e-6))["peak"].tolist() == ["over"]


def test_sites_exclude_unknown_and_masked_bases():
    word = WORDS["M1"]
    genome = {"chr1": "TT".join([word, word.lower(), word.replace("A", "N", 1), word.replace("A", "R", 1)])}
    options = {"genome": genome, "regions": make_regions(("chr1", 0, 54, "a")), "p_value": 1e-5}
    assert collect_sites(run_scan(**options), genome)["start"].tolist() == [0, 14]
    assert collect_sites(run_scan(**options, mask_repeats=True), genome)["start"].tolist() == [0]


def test_out_of_bounds_regions_raise_unless_check_is_disabled():
    regions = make_regions(("chr1", 100_700, 101_000, "a"), ("chr1", 900_000, 900_300, "b"))
    with pytest.raises(rn.InputError, match="check_build=False"):
        run_scan(regions=regions)
    assert load_hits(run_scan(regions=regions, check_build=False)).regions["name"].tolist() == ["a"]


def test_thresholds_are_calibrated_on_named_regions():
    rng = np.random.default_rng(0)
    counts = MOTIFS["M1"] + 20 * rng.random((12, 4))
    genome = GENOME | {"rich": (WORDS["M1"] + "TTTT") * 200}
    regions = make_regions(("chr1", 0, 100_000, "silent"), ("rich", 0, 3200, "active"))
    mdata = run_scan(
        genome=genome, motifs={"M": counts}, regions=regions, hits_per_kb=0.5, calibration_regions=["silent"]
    )
    site_counts = collect_sites(mdata, genome)["peak"].value_counts()
    assert abs(site_counts["silent"] - 50) <= 1
    assert site_counts["active"] >= 200
    assert load_motif_table(mdata)["calibrated_hits_per_kb"].iloc[0] == pytest.approx(site_counts["silent"] / 100)


def test_scan_without_sites_can_be_stored_and_read(tmp_path):
    with pytest.warns(rn.RegulonetWarning, match="too short to reach"):
        mdata = run_scan(make_planted_study(), motifs={"M4": MOTIFS["M4"]}, motif_tfs=FACTORS)
    mdata.write(tmp_path / "empty.h5mu")
    reloaded = rn.read(tmp_path / "empty.h5mu")
    assert load_hits(reloaded).to_matrix().shape == (7, 1)
    assert collect_sites(reloaded).empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p_value": 0}, "p_value must be"),
        ({"p_value": 5}, "p_value must be"),
        ({"p_value": float("nan")}, "p_value must be"),
        ({"p_value": 1e-4, "hits_per_kb": 1}, "not both"),
        ({"calibration_regions": ["a"]}, "only with hits_per_kb"),
        ({"hits_per_kb": 1, "calibration_regions": ["b"]}, r"'b'.*'a'"),
        ({"background": "order2"}, "background must be"),
        ({"genome": {"chr1": "N" * 500}}, "no known base"),
        ({"regions": None}, "needs peaks"),
    ],
)
def test_invalid_options_raise_before_storage(options, message):
    mdata = rn.create()
    with pytest.raises(rn.InputError, match=message):
        run_scan(mdata, **{"regions": make_regions(("chr1", 0, 500, "a"))} | options)
    assert "motifs" not in mdata.uns
