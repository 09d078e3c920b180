import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_score

import regulonet as rn
from regulonet._methods.networks.module_clustering import compute_mean_silhouettes
from regulonet._utils.exceptions import InputError
from tests.helpers.supplied_networks import (
    make_gene_names,
    make_network_container,
    make_random_edges,
    read_published_th17,
    write_and_read,
)


def get_partition(table):
    return {frozenset(members) for _, members in table.groupby("module")["source"]}


@pytest.fixture(scope="module")
def th17(golden):
    return make_network_container(read_published_th17(golden))


@pytest.fixture
def mdata():
    """Three families of four, whose members each lack three of 40 genes. C3 represses what its family activates."""
    rows = [
        (f"{family}{member}", gene, -1 if (family, member) == ("C", 3) else 1)
        for index, family in enumerate("ABC")
        for member in range(4)
        for number, gene in enumerate(make_gene_names(40 * index + 40, 40 * index))
        if number // 3 != member
    ]
    return make_network_container(rows, targets=make_gene_names(300))


def test_reproduces_published_th17_modules(th17, golden):
    directory = golden / "th17/modules"
    published = pd.read_csv(directory / "Th17_orderedTFs.txt", sep="\t", names=["first", "source"])
    rn.tl.tf_modules(th17, edges="unsigned", regulators=published["source"], n_clusters=50, edges_per_gene=None)
    table = rn.get.result(th17, "tf_modules")
    upper = table.assign(source=table["source"].str.upper())
    assert get_partition(upper) == get_partition(published.assign(module=published["first"].cumsum()))
    top = {frozenset(line.split()) for line in (directory / "top15_modules.tsv").read_text().splitlines()}
    assert get_partition(table[table["is_top"]]) == top
    assert table.set_index("source").loc["Hif1a", ["module", "score"]].tolist() == pytest.approx([1, -6.8833], abs=1e-4)
    assert rn.get.result(th17, "tf_modules_similarity")["similarity"].max() == pytest.approx(15.7426, abs=1e-4)
    silhouettes = rn.get.result(th17, "tf_modules_silhouette").set_index("n_clusters")["silhouette"]
    assert silhouettes[50] == pytest.approx(0.0749, abs=1e-4)


def test_signed_th17_overlaps_select_318_regulators(th17):
    rn.tl.tf_modules(th17, edges="signed", edges_per_gene=None)
    assert len(rn.get.result(th17, "tf_modules")) == 318


def test_silhouettes_match_sklearn():
    distances = pdist(np.random.default_rng(0).normal(size=(30, 3)))
    tree = hierarchy.linkage(distances, "ward")
    square = squareform(distances)
    expected = [
        silhouette_score(square, hierarchy.fcluster(tree, k, "maxclust"), metric="precomputed") for k in range(2, 19)
    ]
    np.testing.assert_allclose(compute_mean_silhouettes(square, tree, 18), expected)


@pytest.mark.parametrize(("edges", "family_c_size"), [(None, 3), ("signed", 3), ("unsigned", 4)])
def test_simulated_families_are_recovered(mdata, edges, family_c_size, tmp_path):
    rn.tl.tf_modules(mdata, edges=edges)
    loaded = write_and_read(mdata, tmp_path)
    sizes = {"A": 4, "B": 4, "C": family_c_size}
    expected = {frozenset(f"{family}{member}" for member in range(size)) for family, size in sizes.items()}
    assert get_partition(rn.get.result(loaded, "tf_modules")) == expected
    assert loaded["tf"].var["module"].count() == 8 + family_c_size


@pytest.mark.parametrize(("rule", "count"), [("any", 40), ("two", 34), ("most", 34)])
def test_module_targets_follow_rule(mdata, rule, count):
    rn.tl.tf_modules(mdata, regulators=["A0", "A1", "B0", "B1"], n_clusters=2, targets_of=rule)
    sizes = rn.get.result(mdata, "tf_modules_targets").groupby("module").size()
    assert sizes.tolist() == [count, count]


def test_top_modules_are_tested_for_enrichment(mdata):
    sets = {"first": make_gene_names(30), "second": make_gene_names(70, 40), "rest": make_gene_names(300, 70)}
    rn.tl.tf_modules(mdata, gene_sets=sets)
    module = rn.get.result(mdata, "tf_modules").set_index("source")["module"]
    enriched = rn.get.result(mdata, "tf_modules_enrichment").query("`p.adjust` < 1e-10")
    assert dict(zip(enriched["ID"], enriched["query"], strict=True)) == {
        "first": str(module["A0"]),
        "second": str(module["B0"]),
    }
    rn.tl.tf_modules(mdata, n_clusters=2)
    assert "tf_modules_enrichment" not in mdata.uns["results"]


def test_random_network_raises():
    with pytest.raises(InputError, match="0 have a significant overlap"):
        rn.tl.tf_modules(make_network_container(make_random_edges(30, 400, 3000)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_targets": 50}, "0 have at least 50 targets"),
        ({"n_clusters": 99}, "n_clusters"),
        ({"regulators": ["A0", "A1", "Zz"]}, "no regulators 'Zz'"),
        ({"edges": "up"}, "edges must be"),
    ],
)
def test_invalid_arguments_raise(mdata, options, message):
    with pytest.raises(InputError, match=message):
        rn.tl.tf_modules(mdata, **options)


def test_unsigned_network_raises_only_for_signed_edge_selection(mdata):
    unsigned = make_network_container(rn.get.network(mdata).assign(weight=1), targets=make_gene_names(300))
    rn.tl.tf_modules(unsigned)
    assert len(rn.get.result(unsigned, "tf_modules")) == 12
    with pytest.raises(InputError, match="a signed network"):
        rn.tl.tf_modules(unsigned, edges="positive")
