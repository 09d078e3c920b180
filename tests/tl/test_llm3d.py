import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, false_discovery_control, hypergeom

import regulonet as rn
from regulonet._container.genes import add_aliases
from regulonet._methods.gene_sets.queries import load_clusters
from regulonet._methods.llm3d import contingency
from regulonet._utils.exceptions import InputError, RegulonetWarning
from tests.helpers.functional_sites import make_gene_container, make_planted_site_study, make_worked_example

PLANTED_GENES = {f"g{index}" for index in range(40)}


def get_edges(mdata, key="llm3d"):
    return rn.get.network(mdata, key, edges_per_gene=None)


def get_term_members(mdata):
    return mdata.uns["gene_sets"]["gene_sets"]["members"].astype(str).groupby("term")["gene"].agg(set)


def test_worked_example_with_paper_gate():
    mdata, options = make_worked_example()
    rn.tl.llm3d(mdata, **options, gate="paper", contrast=(1, 2))
    pair = rn.get.result(mdata, "llm3d").iloc[0]
    assert list(pair[["source", "term", "model", "cluster", "n_targets"]]) == ["tf", "term", "M8", "1", 25]
    assert pair["p_value"] == pytest.approx(chi2.sf(105.2625, 7), rel=1e-4, abs=0)
    assert pair["score"] == pytest.approx(9.3915 - 1.0062, abs=1e-4)
    np.testing.assert_allclose(rn.get.result(mdata, "llm3d_residuals")["residual"], [9.3915, 1.0062], atol=5e-5)
    assert get_edges(mdata)["cluster"].value_counts().to_dict() == {"1": 20, "2": 5}


def test_worked_example_with_default_gate():
    mdata, options = make_worked_example()
    rn.tl.llm3d(mdata, **options)
    assert rn.get.result(mdata, "llm3d")["p_value"].item() == pytest.approx(chi2.sf(36.2914, 5), rel=1e-4)
    assert list(rn.get.result(mdata, "llm3d_residuals")["expected"]) == [8, 6.4]
    np.testing.assert_allclose(get_edges(mdata)["weight"], [np.sqrt(2 * (20 * np.log(20 / 8) - 12))] * 20)
    assert len(mdata.uns["networks"]["llm3d"]["info"]["targets"]) == 800


def test_worked_example_with_mgsi():
    mdata, options = make_worked_example()
    rn.tl.mgsi(mdata, **options, fdr=0.9)
    np.testing.assert_allclose(rn.get.result(mdata, "mgsi")["p_value"], [3.640e-5, 0.7903], rtol=2e-4)


@pytest.mark.parametrize("method", ["llm3d", "mgsi"])
def test_planted_effect_is_recovered_and_saved(method, tmp_path):
    mdata, sites = make_planted_site_study()
    getattr(rn.tl, method)(mdata, sites=sites)
    mdata.write(tmp_path / "saved.h5mu")
    mdata = rn.read(tmp_path / "saved.h5mu")
    assert list(rn.get.result(mdata, method).loc[0, ["source", "term", "cluster"]]) == ["tf0", "t0", "A"]
    best = get_edges(mdata, method).head(50)
    assert set(best.loc[best["source"] == "tf0", "target"]) >= PLANTED_GENES


def test_edges_are_genes_of_accepted_pairs_in_enriched_clusters():
    mdata, sites = make_planted_site_study()
    rn.tl.llm3d(mdata, sites=sites, gate="paper")
    members = get_term_members(mdata)
    cluster = mdata["rna"].var["cluster"]
    bound = sites.groupby("source")["target"].agg(set)
    expected = {}
    for row in rn.get.result(mdata, "llm3d_residuals").query("residual > 0").itertuples():
        genes = [gene for gene in members[row.term] & bound[row.site] if cluster[gene] == row.cluster]
        assert len(genes) == row.observed
        expected |= {(row.site, gene): max(row.strength, expected.get((row.site, gene), 0)) for gene in genes}
    assert len({site for site, _ in expected}) > 2
    assert get_edges(mdata).set_index(["source", "target"])["weight"].to_dict() == expected


def test_mgsi_matches_individual_fisher_tests():
    mdata, sites = make_planted_site_study()
    rn.tl.mgsi(mdata, sites=sites, fdr=0.5)
    cluster = mdata["rna"].var["cluster"]
    groups = {
        (t, k): genes & set(cluster.index[cluster == k]) for t, genes in get_term_members(mdata).items() for k in "AB"
    }
    counts = {
        (site, *name): (len(genes & bound) - 1, 3000, len(genes), len(bound))
        for site, bound in sites.groupby("source")["target"].agg(set).items()
        for name, genes in groups.items()
    }
    q_values = false_discovery_control(hypergeom.sf(*np.transpose(list(counts.values()))))
    expected = {name: q for name, q in zip(counts, q_values, strict=True) if q <= 0.5}
    actual = rn.get.result(mdata, "mgsi").set_index(["source", "term", "cluster"])["q_value"].to_dict()
    assert actual == pytest.approx(expected, rel=1e-9, abs=0)


def test_permuted_sites_pass_only_paper_gate(tmp_path):
    mdata, sites = make_planted_site_study()
    genes = mdata["rna"].var_names
    sites["target"] = sites["target"].map(dict(zip(genes, np.random.default_rng(1).permutation(genes), strict=True)))
    rn.tl.llm3d(mdata, sites=sites, gate="paper", key_added="paper")
    rn.tl.llm3d(mdata, sites=sites, keep="all", key_added="all", n_permutations=99)
    rn.tl.llm3d(mdata, sites=sites)
    rn.tl.mgsi(mdata, sites=sites)
    mdata.write(tmp_path / "saved.h5mu")
    mdata = rn.read(tmp_path / "saved.h5mu")
    assert len(rn.get.result(mdata, "paper")) >= 5
    assert [len(rn.get.result(mdata, "llm3d")), len(get_edges(mdata)), len(get_edges(mdata, "mgsi"))] == [0, 0, 0]
    tested = rn.get.result(mdata, "all")
    assert len(tested) == 400
    assert 0.01 < (tested["p_value"] < 0.05).mean() < 0.09
    assert (tested["p_value"] - tested["permutation_p_value"]).abs().mean() < 0.06
    assert 0 < tested["is_sparse"].sum() < 400


def test_result_is_independent_of_order_chunk_size_and_n_jobs(monkeypatch):
    mdata, sites = make_planted_site_study()
    rn.tl.llm3d(mdata, sites=sites, gate="paper", n_jobs=1)
    reordered = rn.create(mdata["rna"][:, ::-1].copy())
    rn.pp.add_gene_sets(reordered, get_term_members(mdata)[::-1].to_dict())
    rn.pp.add_prior(
        reordered, sites[::-1].apply(lambda column: column.str.upper() if column.name == "target" else column)
    )
    monkeypatch.setattr(contingency, "CHUNK_ELEMENTS", 10_000)
    rn.tl.llm3d(reordered, sites="prior", gate="paper", n_jobs=2)
    pd.testing.assert_frame_equal(get_edges(reordered), get_edges(mdata))
    pd.testing.assert_frame_equal(rn.get.result(reordered, "llm3d"), rn.get.result(mdata, "llm3d"))


def test_sites_rank_by_strength_or_variance():
    mdata, sites = make_planted_site_study()
    for rank_by in ("strength", "variance"):
        rn.tl.llm3d(mdata, sites=sites, gate="paper", contrast=("A", "B"), rank_by=rank_by)
        ranking = rn.get.result(mdata, "llm3d_sites").set_index("site")
        assert ranking.index[0] == "tf0"
        assert ranking[rank_by].fillna(-9).is_monotonic_decreasing
    variances = rn.get.result(mdata, "llm3d").groupby("site")["score"].var()
    np.testing.assert_allclose(ranking["variance"], variances[ranking.index])


def test_constant_sites_terms_and_unclustered_genes_are_excluded():
    mdata, sites = make_planted_site_study()
    genes = mdata["rna"].var_names
    sites = pd.concat([sites, pd.DataFrame({"source": "everywhere", "target": genes})])
    rn.tl.llm3d(
        mdata, sites=sites, gene_sets={"t0": get_term_members(mdata)["t0"], "all": genes}, keep="all", unclustered=False
    )
    tested = rn.get.result(mdata, "llm3d")
    assert len(tested) == 20
    np.testing.assert_allclose(tested["p_value"], chi2.sf(tested["g_squared"], 3))


def test_labels_differing_only_in_case_warn():
    mdata, sites = make_planted_site_study(n_genes=500)
    mdata["rna"].var.loc["g0", "cluster"] = "a"
    with pytest.warns(RegulonetWarning, match="'A', 'a' differ only in letter case"):
        rn.tl.mgsi(mdata, sites=sites)


def test_new_clusters_make_result_stale():
    mdata = rn.datasets.simulate(n_genes=100, n_tfs=10)
    sites = rn.get.network(mdata, "truth")
    rn.tl.cluster_genes(mdata, n_clusters=2)
    rn.tl.llm3d(mdata, sites=sites, gene_sets={"term": mdata["rna"].var_names[:40]})
    rn.tl.cluster_genes(mdata, n_clusters=3)
    with pytest.warns(RegulonetWarning, match="Run llm3d again"):
        get_edges(mdata)


def test_new_gene_sets_make_result_stale():
    mdata, sites = make_planted_site_study()
    rn.tl.llm3d(mdata, sites=sites)
    rn.pp.add_gene_sets(mdata, {"other": ["g1"]})
    with pytest.warns(RegulonetWarning, match="Run llm3d again"):
        get_edges(mdata)


@pytest.mark.parametrize(
    "text",
    [
        "gene\tcluster\n{rows}",
        "{rows}",
        "Clusters of 2020\n\nID,Cluster\n{commas}",
        '"","x"\n{commas}',
        "{rows}g99\tNA\n",
        "{swapped}",
        ",symbol,kmeans\n{numbered}",
    ],
)
def test_cluster_file_layouts_are_equivalent(tmp_path, text):
    mdata, options = make_worked_example()
    labels = options.pop("clusters").drop("g99", errors="ignore")
    rows = labels.to_csv(sep="\t", header=False)
    table = labels.reset_index()
    layouts = {"swapped": table.iloc[:, ::-1].to_csv(header=False, index=False), "numbered": table.to_csv(header=False)}
    (tmp_path / "clusters.txt").write_text(text.format(rows=rows, commas=rows.replace("\t", ","), **layouts))
    rn.tl.llm3d(mdata, **options, clusters=tmp_path / "clusters.txt")
    rn.tl.llm3d(mdata, **options, clusters=labels.to_frame("cluster"), key_added="frame")
    pd.testing.assert_frame_equal(rn.get.result(mdata, "llm3d"), rn.get.result(mdata, "frame"))


def test_aliases_in_different_clusters_are_resolved():
    mdata = make_gene_container(["current", "conflicting", "consistent"])
    add_aliases(mdata, ["a", "b", "c", "d", "e"], ["current", "conflicting", "conflicting", "consistent", "consistent"])
    labels = pd.Series({"a": "B", "current": "A", "b": "A", "c": "B", "d": "B", "e": "B"})
    assert load_clusters(mdata, labels).to_pairs().to_numpy().tolist() == [["A", "current"], ["B", "consistent"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sites": "peaks"}, "rn.pp.scan_motifs"),
        ({"clusters": pd.DataFrame({"gene": ["g1", "g1"], "cluster": ["A", "B"]})}, "disjoint, but 'g1'"),
        ({"clusters": pd.Series("A", ["g1", "g2"]), "unclustered": False}, "at least two clusters"),
        ({"clusters": pd.Series("A", ["Stat3"])}, "Only 0 of the 1 genes in the clusters"),
        (
            {"clusters": pd.DataFrame({"id": sorted(PLANTED_GENES), "r": range(40), "phase": "A"})},
            "too many for clusters",
        ),
        ({"contrast": ("A", "Z")}, "two of the clusters 'A', 'B'"),
        ({"models": ["M9"]}, "'M8'"),
        ({"fdr": 10}, "fdr must be a number > 0 and <= 1"),
    ],
)
def test_invalid_options_raise(options, message):
    mdata, sites = make_planted_site_study(n_genes=500)
    with pytest.raises(InputError, match=message):
        rn.tl.llm3d(mdata, **{"sites": sites} | options)
