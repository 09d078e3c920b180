import math

import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.networks import load_network
from regulonet._methods.motifs.storage import load_hits
from regulonet._methods.priors.links import load_links
from regulonet._methods.trenco.enhancers import compute_enhancer_density, find_enhancers, has_only_calls
from regulonet._utils.exceptions import InputError, RegulonetWarning
from regulonet.cli import main
from tests.helpers.toy_locus import (
    GENES,
    MOTIFS,
    SITES,
    TADS,
    format_peak_name,
    get_edge_pairs,
    make_expression,
    make_genome,
    make_intervals,
    make_locus_study,
)

COUNTS = make_intervals(SITES).assign(a1=[9, 5, 40, 10, 7, 99], a2=[3, 8, 20, 0, 7, 99], b1=[0, 5, 0, 0, 50, 1], b2=4)


def run_trenco(mdata, **options):
    rn.tl.trenco(mdata, **{"genome": make_genome(), "motifs": MOTIFS, "tads": TADS, "p_value": 1e-7} | options)
    return mdata


def get_group_weights(mdata, group):
    return rn.get.network(mdata, "trenco", edges_per_gene=None, group=group).set_index(["source", "target"])["weight"]


def test_edge_weights_match_manual_calculation():
    mdata = run_trenco(make_locus_study(COUNTS), groupby="tissue")
    g = np.log2(1 + make_expression().loc[["a1", "a2"]]).mean()
    reads = COUNTS[["a1", "a2"]][:5]  # the last peak is at a TSS
    e = np.log2(1 + 1e6 * reads / reads.sum()).mean(axis=1)
    # The second TAD has the distances 5,200, 6,800 and 50,200 to Near, and 59,800, 104,800 and 116,800 to Far.
    w = 1 / np.log2([6800, 5200, 104_800])
    decay = (w[:2] - w[2]) / (w[1] - w[2])
    scores = load_hits(mdata, "trenco_enhancers").to_matrix("mean_score").toarray()
    distal = (scores[2:4, 0] / scores.max() * decay * np.sqrt(e[2:4] * g["Near"])).sum()
    t = g["Tfa"] / g[["Tfa", "Tfb"]].max()
    actual = get_group_weights(mdata, "liver")
    assert actual["Tfa", "Near"] == pytest.approx(t * math.atan(distal) / math.pi, rel=1e-5)
    assert actual["Tfa", "Far"] == pytest.approx(t * math.atan(g["Far"]) / math.pi, rel=1e-5)
    assert set(actual.index.get_level_values("source")) == {"Tfa", "Tfb"}
    assert format_peak_name(143_000) in set(load_links(mdata, "trenco_enhancers")["region"])


def test_tss_proximal_peaks_are_dropped_before_merging():
    calls = {"a1": make_intervals([152_400, 160_000]), "b1": make_intervals([152_700, 160_550, 161_101])}
    names = find_enhancers(make_locus_study(calls))["name"].tolist()
    assert names == [format_peak_name(152_700), "chr1:160000-160950", format_peak_name(161_101)]


def test_density_uses_signal_column_or_presence():
    calls = {"a1": make_intervals([5000, 9000]).assign(signal=[2, 6]), "b1": make_intervals([5200]).assign(signal=3)}
    for peaks, expected in ((calls, [[4 / 3, 6], [2, 0]]), (calls | {"b1": make_intervals([5200])}, [[1, 1], [1, 0]])):
        mdata = make_locus_study(peaks)
        np.testing.assert_allclose(compute_enhancer_density(mdata, find_enhancers(mdata)).toarray(), expected)


def test_weights_are_independent_of_order_subsets_and_workers():
    complete = run_trenco(make_locus_study(COUNTS), n_jobs=1)
    shuffled = rn.create(
        make_expression().iloc[::-1, ::-1],
        scale="linear",
        annotation=GENES[::-1],
        peaks=COUNTS[::-1].assign(chrom="1"),
        targets=["Near"],
    )
    expected = get_group_weights(complete, "b1").xs("Near", level="target", drop_level=False)
    pd.testing.assert_series_equal(get_group_weights(run_trenco(shuffled, n_jobs=2), "b1"), expected)


def test_max_edges_keeps_top_edges_and_round_trips(tmp_path):
    complete = run_trenco(make_locus_study(COUNTS))
    truncated = run_trenco(make_locus_study(COUNTS), max_edges=2)
    truncated.write_zarr(tmp_path / "truncated.zarr")
    best = rn.get.network(rn.read(tmp_path / "truncated.zarr"), "trenco")
    pd.testing.assert_frame_equal(best, rn.get.network(complete, "trenco").head(2))


def test_unpaired_samples_do_not_use_other_samples_peaks():
    with pytest.warns(RegulonetWarning, match="'b1', 'b2' have no peaks"):
        mdata = run_trenco(make_locus_study({"liver_H3K27ac": make_intervals(SITES)}))
    assert list(load_network(mdata, "trenco").groups) == ["a1", "a2"]
    with pytest.warns(RegulonetWarning, match="all networks use them"):
        run_trenco(make_locus_study({"x": make_intervals(SITES), "y": make_intervals(SITES)}))
    with pytest.raises(InputError, match=r"'a1'.*'x1'"):
        run_trenco(make_locus_study(COUNTS.rename(columns={"a1": "x1", "a2": "x2", "b1": "y1", "b2": "y2"})))


def test_only_promoters_contribute_without_shared_tad(tmp_path):
    with pytest.warns(RegulonetWarning, match="promoters alone"):
        mdata = run_trenco(make_locus_study(), tads=make_intervals([300_000]))
    mdata.write(tmp_path / "study.h5mu")
    assert get_edge_pairs(rn.get.network(rn.read(tmp_path / "study.h5mu"), "trenco")) == {("Tfa", "Far")}


def test_unsuitable_inputs_raise():
    with pytest.raises(InputError, match="no enhancer"):
        run_trenco(make_locus_study(make_intervals([150_000])))
    with pytest.raises(InputError, match="tads="):
        run_trenco(make_locus_study(), tads=None)
    with pytest.raises(InputError, match="log ratios"):
        run_trenco(rn.create(np.log2(make_expression() / 65 + 1e-3), annotation=GENES, peaks=make_intervals(SITES)))


def test_workflow_counts_reads_in_enhancers(tmp_path):
    for sample in ("a1", "a2", "b1", "b2"):
        fragments = make_intervals(np.repeat(COUNTS["start"], COUNTS[sample]), 100)
        fragments.to_csv(tmp_path / f"{sample}.tsv", sep="\t", header=False, index=False)
    inputs = {"tads": TADS, "genome": make_genome(), "annotation": GENES, "motifs": MOTIFS, "p_value": 1e-7}
    mdata = rn.workflows.trenco(
        make_expression(), peaks=make_intervals(SITES), reads=sorted(tmp_path.iterdir()), scale="linear", **inputs
    )
    assert rn.get.network(mdata).equals(rn.get.network(run_trenco(make_locus_study(COUNTS)), "trenco"))


def test_counted_reads_are_recorded_outside_step_log_and_migrated(tmp_path):
    mdata = make_locus_study()
    assert has_only_calls(mdata)
    make_intervals(SITES, 100).to_csv(tmp_path / "a1.tsv", sep="\t", header=False, index=False)
    rn.pp.count_peaks(mdata, tmp_path / "a1.tsv")
    metadata = mdata.uns["regulonet"]

    mdata.uns["regulonet"] = metadata | {"steps": "[]"}
    assert not has_only_calls(mdata)

    mdata.uns["regulonet"] = {"format_version": 1, "steps": metadata["steps"]}
    assert not has_only_calls(mdata)
    assert mdata.uns["regulonet"]["has_counted_reads"]


def test_command_recovers_cell_line_specific_tfs(data, tmp_path):
    directory = data / "human_chr20_hg19"
    (tmp_path / "samples.csv").write_text("sample,group\nE116,GM12878\nE122,HUVEC\nE123,K562\n")
    records = (data / "motifs" / "JASPAR2024_CORE_vertebrates.jaspar").read_text().split(">")[1:]
    selected = [record for record in records if record.split()[1].upper() in {"EBF1", "ERG", "GATA1::TAL1"}]
    (tmp_path / "motifs.jaspar").write_text("".join(f">{record}" for record in selected))
    files = {
        "expression": directory / "roadmap_rpkm.tsv.gz",
        "samples": tmp_path / "samples.csv",
        "tads": directory / "GM12878_TADs.bed",
        "genome": directory / "chr20.fa.gz",
        "annotation": directory / "genes.gtf",
        "gene-map": directory / "gene_ids_all_chromosomes.tsv.gz",
        "motifs": tmp_path / "motifs.jaspar",
        "out": tmp_path / "out",
    }
    options = [f"--{name}={path}" for name, path in files.items()]
    assert main(["trenco", *options, "--no-report", "--peaks", *map(str, directory.glob("*_H3K27ac.*"))]) == 0
    edges = pd.read_csv(tmp_path / "out" / "group_networks.tsv", sep="\t")
    strongest = edges.pivot_table("weight", "source_symbol", "group", "sum").idxmax(axis=1)
    assert strongest[["EBF1", "ERG", "GATA1"]].tolist() == ["GM12878", "HUVEC", "K562"]
    assert get_edge_pairs(pd.read_csv(tmp_path / "out" / "network.tsv", sep="\t")) == get_edge_pairs(edges)
