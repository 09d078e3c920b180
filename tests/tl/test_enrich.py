import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

import regulonet as rn
from regulonet._utils.exceptions import InputError
from tests.helpers.functional_sites import make_gene_container


@pytest.fixture(scope="module")
def reference(golden):
    def read_reference(name):
        return pd.read_csv(golden / "enrichment" / name, sep="\t", dtype={"gene": str, "geneID": str})

    lists = read_reference("gene_lists.tsv").groupby("list")["gene"].agg(list)
    universe = read_reference("universe.tsv")["gene"]
    mdata = make_gene_container(sorted({*universe, *read_reference("term2gene_BP.tsv.gz")["gene"]}))
    rn.pp.add_gene_sets(mdata, golden / "enrichment/term2gene_small.tsv", key_added="small")
    rn.pp.add_gene_sets(mdata, golden / "enrichment/term2gene_BP.tsv.gz", key_added="bp")
    return mdata, lists, universe, lambda name: read_reference(name).set_index("ID")


def assert_same_table(actual, expected):
    actual = actual.set_index("ID")
    assert sorted(actual.index) == sorted(expected.index)
    assert actual["pvalue"].is_monotonic_increasing
    actual = actual.loc[expected.index]
    for column in ("pvalue", "p.adjust", "qvalue"):
        np.testing.assert_allclose(actual[column], expected[column], rtol=1e-10)
    for column in ("GeneRatio", "BgRatio", "Count"):
        assert list(actual[column]) == list(expected[column])
    assert list(actual["geneID"].str.split("/").map(set)) == list(expected["geneID"].str.split("/").map(set))


@pytest.mark.parametrize(("sets", "file"), [("small", "enricher_4.6.2_{}.tsv"), ("bp", "enrichGO_4.6.2_{}.tsv.gz")])
def test_matches_cluster_profiler(reference, sets, file):
    mdata, lists, universe, read_expected = reference
    rn.tl.enrich(mdata, genes=lists[["up", "down"]].to_dict(), gene_sets=sets, universe=universe)
    result = rn.get.result(mdata, "enrich")
    for name in ("up", "down"):
        assert_same_table(result[result["query"] == name], read_expected(file.format(name)))


def test_matches_cluster_profiler_without_universe(reference):
    mdata, lists, _, read_expected = reference
    rn.tl.enrich(mdata, genes=lists["up"], gene_sets="small", min_size=5, max_size=50)
    assert_same_table(rn.get.result(mdata, "enrich"), read_expected("enricher_4.6.2_up_nouniverse_5_50.tsv"))


def test_genes_outside_universe_match_enrichit(reference):
    mdata, lists, universe, read_expected = reference
    rn.tl.enrich(mdata, genes=lists["outside"], gene_sets="small", universe=universe)
    actual = rn.get.result(mdata, "enrich").set_index("ID")
    expected = read_expected("enrichit_0.1.5_outside.tsv")
    expected = expected[expected["Count"] > 0]
    assert sorted(actual.index) == sorted(expected.index)
    for column in ("pvalue", "FoldEnrichment"):
        np.testing.assert_allclose(actual.loc[expected.index, column], expected[column], rtol=1e-10)


GENES = np.array([f"g{index}" for index in range(1500)])
SETS = {f"set{index}": GENES[index * 50 : index * 50 + 50] for index in range(30)}


def test_var_clusters_match_equivalent_gene_lists():
    mdata = make_gene_container(GENES)
    mdata["rna"].var["cluster"] = [2.0] * 40 + [10.0] * 80 + [np.nan] * 1380
    rn.tl.enrich(mdata, clusters="cluster", gene_sets=SETS)
    rn.tl.enrich(mdata, genes={"2": GENES[:40], "10": GENES[40:120]}, gene_sets=SETS, key_added="lists")
    pd.testing.assert_frame_equal(rn.get.result(mdata, "enrich"), rn.get.result(mdata, "lists"))


def test_network_universe_is_its_tested_targets():
    mdata = make_gene_container(GENES)
    edges = [("A", gene) for gene in GENES[:30]] + [("B", gene) for gene in GENES[30:400]]
    rn.pp.add_prior(mdata, pd.DataFrame(edges, columns=["source", "target"]))
    rn.tl.enrich(mdata, "prior", gene_sets=SETS)
    best = rn.get.result(mdata, "enrich").iloc[0]
    assert list(best[["query", "ID", "GeneRatio", "BgRatio"]]) == ["A", "set0", "30/30", "50/400"]
    assert best["pvalue"] == pytest.approx(hypergeom.sf(29, 400, 50, 30), rel=1e-9, abs=0)
    assert best["p.adjust"] == pytest.approx(best["pvalue"] * 2 * 8, rel=1e-9, abs=0)


def test_degree_matching_removes_length_bias_and_retains_true_regulon():
    rng = np.random.default_rng(0)
    lengths = np.sort(rng.lognormal(0, 1, len(GENES)))
    is_edge = rng.random((60, len(GENES))) < 1 - np.exp(-np.outer(np.geomspace(0.02, 0.5, 60), lengths))
    is_edge[0, 500:530] = True
    regulators, targets = np.nonzero(is_edge)
    mdata = make_gene_container(GENES)
    rn.pp.add_prior(mdata, pd.DataFrame({"source": [f"tf{index}" for index in regulators], "target": GENES[targets]}))

    def find_enriched_pairs(**options):
        rn.tl.enrich(mdata, "prior", gene_sets=SETS, edges_per_gene=None, **options)
        result = rn.get.result(mdata, "enrich")
        return result.loc[result["p.adjust"] <= 0.05, ["query", "ID"]].to_numpy().tolist()

    assert len(find_enriched_pairs(match_degrees=False)) > 100
    assert find_enriched_pairs() == [["tf0", "set10"]]


@pytest.mark.parametrize("genes", [GENES[:20], GENES[-1:]])
def test_result_round_trips_even_if_empty(tmp_path, genes):
    mdata = make_gene_container(GENES)
    rn.tl.enrich(mdata, genes={"CD4/CD8": genes}, gene_sets={"a/b": GENES[:50], "tiny": GENES[-2:]})
    mdata.write(tmp_path / "saved.h5mu")
    result = rn.get.result(rn.read(tmp_path / "saved.h5mu"), "enrich")
    assert list(result["query"]) == ["CD4/CD8"] * (len(genes) > 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"genes": []}, "empty"),
        ({"genes": ["Stat3"]}, "Only 0 of the 1 genes"),
        ({"genes": ["g1"], "clusters": "cluster"}, "not both"),
        ({"clusters": "cluster"}, "rn.tl.cluster_genes"),
        ({"network": ["g1"]}, "genes="),
        ({"genes": ["g1"], "min_size": 60}, "they have 50 to 50"),
        ({"genes": ["g1"], "universe": ["g2"]}, "None of the genes"),
        ({"genes": ["g1"], "gene_sets": "gene_sets"}, "rn.pp.add_gene_sets"),
    ],
)
def test_invalid_input_raises(options, message):
    with pytest.raises(InputError, match=message):
        rn.tl.enrich(make_gene_container(GENES), **{"gene_sets": SETS} | options)
