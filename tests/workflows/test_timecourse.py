import numpy as np
import pytest

import regulonet as rn
from regulonet._utils.exceptions import InputError
from tests.helpers.planted_courses import BACKGROUND_GENES, DESIGN_OPTIONS, LAGS, TARGETS, TFS, make_course_tables


@pytest.fixture(scope="module")
def gasch(data):
    yeast = data / "yeast"
    return rn.workflows.timecourse(
        yeast / "gasch2000_expression.tsv.gz",
        samples=yeast / "gasch2000_samples.tsv",
        series="series",
        time="time_min",
        genome=yeast / "genome_R64.fa.gz",
        annotation=yeast / "genes.gtf.gz",
        motifs=yeast / "motifs_cisbp.meme",
    )


def test_yeast_stress_regulators_are_accepted(gasch):
    pairs = rn.get.result(gasch, "network")
    accepted = set(pairs["source_symbol"][pairs["accepted"]])
    assert accepted >= {"MSN2", "MSN4", "RAP1", "DOT6", "TOD6", "STB3"}
    assert len(accepted) < pairs["source"].nunique() / 2


def test_false_positive_rate_is_calibrated(gasch, data):
    rna = gasch["rna"]
    tfs = (data / "yeast" / "tf_names.txt").read_text().split()
    non_regulators = rna.var_names[rna.var["is_changing"]].difference(tfs)
    mdata = rn.create(rna, tfs=np.random.default_rng(0).choice(non_regulators, 400, replace=False))
    rn.tl.lagged_correlation(mdata, series="series", time="time_min", null_genes=non_regulators, max_edges=1)
    rn.tl.timecourse_network(mdata)
    assert 0.03 < (rn.get.result(mdata, "timecourse_network")["p_expression"] < 0.05).mean() < 0.07


@pytest.mark.parametrize(
    ("directory", "series", "regulator"),
    [("th17_yosef_timecourse", "series", "Rorc"), ("macrophage_isb", ["strain", "stimulus"], "Atf3")],
)
def test_mouse_courses_run_without_motifs(data, directory, series, regulator):
    files = {"samples": data / directory / "samples.tsv", "tfs": ["Rorc", "Atf3", "Irf1", "Stat1", "Rel"]}
    expression = data / directory / "expression_log2.tsv.gz"
    mdata = rn.workflows.timecourse(expression, **files, series=series, time="time_min", n_clusters=8)
    pairs = rn.get.result(mdata, "network")
    assert pairs["p_value"].between(0, 1, inclusive="right").all()
    assert (pairs["source"] == regulator).sum() == 8


def test_macrophage_regulators_are_found_without_a_genome(data, resources):
    directory = data / "macrophage_isb"
    design = {"samples": directory / "samples.tsv", "series": ["strain", "stimulus"], "time": "time_min"}
    mdata = rn.workflows.timecourse(directory / "expression_log2.tsv.gz", **design, species="mouse")
    accepted = rn.get.result(mdata, "network").query("accepted")["source"].unique()
    assert {"Rel", "Nfkb1", "Irf1"} <= set(accepted[:10])
    assert (mdata["tf"].var["left_out"][["tf:Spdef", "tf:Lef1", "tf:Pitx3"]] == "no trend over time").all()


def test_counts_are_normalized_and_unexpressed_genes_excluded():
    values, sample_table = make_course_tables()
    rng = np.random.default_rng(0)
    counts = (2**values).apply(lambda gene: rng.poisson(gene * np.linspace(1, 3, len(gene))))
    counts["Unexpressed"] = (np.arange(len(counts)) % 9 == 0).astype(int)
    mdata = rn.workflows.timecourse(
        counts, samples=sample_table, tfs=[*TFS, "Unexpressed"], **DESIGN_OPTIONS, n_clusters=10
    )
    edges = rn.get.network(mdata, "lagged_correlation", edges_per_gene=None)
    assert "Unexpressed" not in {*edges["source"], *edges["target"]}
    for tf in LAGS:
        assert edges["target"][edges["source"] == tf].head(10).isin(TARGETS[tf]).all()


def test_specified_targets_are_clustered():
    values, sample_table = make_course_tables()
    mdata = rn.workflows.timecourse(
        values, samples=sample_table, tfs=TFS, targets=BACKGROUND_GENES, **DESIGN_OPTIONS, n_clusters=4
    )
    assert set(mdata["rna"].var["cluster"].dropna().index) == set(BACKGROUND_GENES)


@pytest.mark.parametrize(("options", "message"), [({"genome": "genome.fa"}, "all three"), ({}, "a list of TFs")])
def test_incomplete_inputs_raise_before_reading(options, message):
    with pytest.raises(InputError, match=message):
        rn.workflows.timecourse("absent.tsv", time="time", **options)
