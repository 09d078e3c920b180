"""The default links: by activity and distance."""

import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from benchmarks.links import CRISPR_SIGNALS, score_crispr_links
from regulonet._utils.exceptions import InputError
from tests.helpers.toy_locus import (
    GENES,
    SITES,
    TADS,
    format_peak_name,
    get_edge_pairs,
    make_intervals,
    make_locus_study,
    make_scanned_locus_study,
)

PEAKS = make_intervals(SITES)


def get_weights(mdata, **options):
    rn.pp.link_peaks(mdata, check_build=False, **options)
    return rn.get.links(mdata).set_index(["region", "gene"])["weight"].sort_index()


def get_weight_ratios(actual, baseline, gene):
    return (actual / baseline).xs(gene, level="gene").dropna()


@pytest.mark.parametrize("seed", range(3))
def test_weights_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    genes = make_intervals(rng.choice(3_000_000, 30, replace=False), 9000).assign(
        chrom=rng.choice(["1", "2"], 30),
        strand=rng.choice(["+", "-"], 30),
        name=[f"G{index}" for index in range(30)],
        biotype=rng.choice(["protein_coding", "lncRNA"], 30),
    )
    peaks = make_intervals(1000 * rng.choice(3000, 60, replace=False)).assign(
        chrom=rng.choice(["chr1", "chr2", "chrUn"], 60), DNase=rng.gamma(1, 3, 60), H3K27ac=rng.gamma(1, 3, 60)
    )
    expected = {}
    for peak in peaks.itertuples():
        activity = (peak.DNase / peaks["DNase"].mean() + 0.01) ** 0.5
        activity *= (peak.H3K27ac / peaks["H3K27ac"].mean() + 0.1) ** 0.25
        contacts = {}
        for gene in genes[genes["chrom"] == peak.chrom.removeprefix("chr")].itertuples():
            tss = gene.start if gene.strand == "+" else gene.end
            if (distance := max(peak.start - tss, tss - peak.end, 5000)) < 1_000_000:
                contacts[gene] = 5000 / distance
        for gene, contact in contacts.items():
            total = sum(value for other, value in contacts.items() if other == gene or other.biotype != "lncRNA")
            if (weight := activity * contact / total**0.5) >= 0.02:
                expected[f"{peak.chrom}:{peak.start}-{peak.end}", gene.name] = weight
    assert get_weights(rn.create(annotation=genes, peaks=peaks)).to_dict() == pytest.approx(expected, rel=1e-5)


def test_signal_of_called_peaks_equals_table_of_signals():
    signal = np.array([1.5, 40, 7, 3, 12, 9])
    called = get_weights(make_locus_study(PEAKS.assign(signalValue=signal)))
    pd.testing.assert_series_equal(called, get_weights(make_locus_study(PEAKS.assign(liver=signal))), rtol=1e-5)


def test_library_depth_does_not_change_weights():
    first = np.array([10, 400, 70, 30, 120, 90])
    expected = get_weights(make_locus_study(PEAKS.assign(x=first, y=first[::-1])))
    actual = get_weights(make_locus_study(PEAKS.assign(x=first, y=50 * first[::-1])))
    pd.testing.assert_series_equal(actual, expected, rtol=1e-5)


def test_h3k27ac_beside_peak_raises_its_weight():
    mark = make_intervals([200_500], chrom="1")
    ratios = get_weight_ratios(get_weights(make_locus_study(), h3k27ac=mark), get_weights(make_locus_study()), "Near")
    assert ratios.pop(format_peak_name(200_000)) == pytest.approx(6.1**0.25)
    np.testing.assert_allclose(ratios, 0.1**0.25)


def test_unusable_h3k27ac_is_rejected():
    with pytest.raises(InputError, match="No peak has any signal"):
        get_weights(make_locus_study(), h3k27ac=make_intervals([50_000]))
    with pytest.raises(InputError, match="needs method="):
        get_weights(make_locus_study(), h3k27ac=PEAKS, method="body")


def test_tad_boundary_halves_contact():
    region = format_peak_name(143_000)
    ratios = get_weights(make_locus_study(), tads=TADS)[region] / get_weights(make_locus_study())[region]
    assert ratios["Tfb"] / ratios["Near"] == pytest.approx(0.5)
    assert ratios["Far"] == pytest.approx(ratios["Near"])


def test_loop_adds_prior_link_beyond_window():
    mdata = make_locus_study()
    loops = pd.DataFrame([["1", 11_000, 13_000, "1", 259_000, 261_000]])
    rn.pp.link_peaks(mdata, loops=loops, window=50_000)
    link = rn.get.links(mdata, genes=["far"]).set_index("region").loc[format_peak_name(12_000)]
    assert link["in_prior"]
    assert link["distance"] == 247_600


def test_prior_and_explanation_use_only_marked_links():
    mdata = make_scanned_locus_study()
    for min_fraction, has_edge in ((0.5, False), (0, True)):
        rn.pp.link_peaks(mdata, min_fraction=min_fraction)
        rn.pp.build_prior(mdata)
        assert (("Tfa", "Tfa") in get_edge_pairs(rn.get.prior(mdata))) == has_edge
        assert rn.get.explain(mdata, "Tfa", "Tfa").query("step == 'site'")["passed"].any() == has_edge


def test_unmeasured_gene_keeps_its_promoter_peak():
    mdata = make_locus_study(annotation=pd.concat([GENES, GENES.tail(1).assign(start=200_100, name="Unmeasured")]))
    rn.pp.link_peaks(mdata)
    links = rn.get.links(mdata).set_index("region").loc[format_peak_name(200_000)]
    assert len(links) > 1
    assert not links["in_prior"].any()


def test_correlation_promotes_distant_link():
    rng = np.random.default_rng(0)
    samples = [f"s{index}" for index in range(60)]
    counts = pd.DataFrame(rng.poisson(100, (60, 6)), index=samples, columns=map(format_peak_name, SITES))
    region = format_peak_name(200_000)
    counts[region] = rng.poisson(rng.uniform(10, 100, 60))
    values = pd.DataFrame(rng.normal(5, 0.2, (60, 5)), index=samples, columns=list(GENES["name"]))
    values["Silent"] += np.log2(counts[region])
    mdata = rn.create(values, annotation=GENES, peaks=counts)
    baseline = get_weights(mdata, use_correlation=False)
    assert not rn.get.links(mdata).set_index(["region", "gene"]).loc[(region, "Silent"), "in_prior"]
    weights = get_weights(mdata)
    link = rn.get.links(mdata).set_index(["region", "gene"]).loc[region, "Silent"]
    assert link["in_prior"]
    depths = counts.sum(axis=1)
    expected = np.corrcoef(np.log2(1 + counts[region] * depths.median() / depths), values["Silent"])[0, 1]
    assert link["correlation"] == pytest.approx(expected)
    assert (weights / baseline)[region, "Silent"] == pytest.approx(np.exp(2 * expected * 60 / 80))


def test_links_are_sorted_and_survive_saving(tmp_path):
    mdata = make_locus_study()
    rn.pp.link_peaks(mdata)
    rn.write(mdata, tmp_path / "study.h5mu")
    links = rn.get.links(rn.read(tmp_path / "study.h5mu"))
    pd.testing.assert_frame_equal(links, rn.get.links(mdata))
    assert list(links.columns[:4]) == ["region", "gene", "distance", "weight"]
    assert links["weight"].is_monotonic_decreasing


def test_default_links_predict_crispr_pairs(data):
    assert score_crispr_links(data, CRISPR_SIGNALS["DNase"])["average_precision"] > 0.55
