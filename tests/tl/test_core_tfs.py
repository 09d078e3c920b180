import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._utils.exceptions import InputError
from tests.helpers.supplied_networks import (
    make_gene_names,
    make_network_container,
    make_random_edges,
    read_published_th17,
    write_and_read,
)

UP = make_gene_names(130, 100)
DOWN = make_gene_names(160, 130)


@pytest.fixture
def mdata():
    rows = [
        (source, target, weight)
        for source, targets, weight in [("Act", UP, 1), ("Rep", DOWN[:20], -1), ("Opp", UP, -1), ("Act", ["Rep"], 1)]
        for target in targets
    ]
    return make_network_container([*rows, *make_random_edges(10, 400, 600).to_numpy().tolist()], genes=DOWN)


def find_core_tfs(mdata, **options):
    rn.tl.core_tfs(mdata, **options)
    return rn.get.result(mdata, "core_tfs").query("is_core")["source"].tolist()


def test_matches_published_th17_analysis(golden):
    directory = golden / "th17/core"
    up, down = (line.split()[2].split("|") for line in (directory / "Th17sets.txt").read_text().splitlines())
    background = (directory / "union_Th17genesMM10_Th17vTh0_FC0p58_FDR10.txt").read_text().split()
    mdata = make_network_container(read_published_th17(golden), genes=[*background, *up, *down])
    core = find_core_tfs(mdata, up=up, down=down, background=background, edges_per_gene=None)
    assert len(core) == 128
    assert "2,294 tests in 3,747 genes" in mdata.uns["regulonet"]["steps"]
    assert len({*core[:30]} & {*next(directory.glob("*top30*")).read_text().split()}) == 29

    tests = rn.get.result(mdata, "core_tfs_tests").set_index(["source", "effect", "direction"])
    published = pd.read_csv(next(directory.glob("*Praw0p1*")), sep="\t")
    effects = published["Direction"].map({"up": "activates", "down": "represses"})
    actual = tests.loc[list(zip(published["TF"], effects, published["GeneSetName"].str[5:-4], strict=True))]
    assert len(actual) == len(tests.query("p_value < 0.1 and overlap >= 2")) == 602
    counts = published[["# in overlap", "#TF targets", "#Set genes"]]
    np.testing.assert_array_equal(actual[["overlap", "n_targets", "n_genes"]], counts)
    np.testing.assert_allclose(actual["p_value"], published["P_raw"], atol=1e-11, rtol=0)
    assert tests.loc[("Maf", "activates", "up"), "p_value"] == pytest.approx(4.47e-40, rel=1e-3, abs=0)
    assert (
        len(find_core_tfs(mdata, up=up, down=down, background=background, edges_per_gene=None, correction="holm")) == 74
    )


def test_core_excludes_regulators_that_oppose_signature(mdata, tmp_path):
    assert find_core_tfs(mdata, up=[gene.upper() for gene in UP], down=DOWN) == ["Act", "Rep"]
    edges = rn.get.result(write_and_read(mdata, tmp_path), "core_tfs_edges")
    assert edges["direction"].value_counts().to_dict() == {"up": 30, "down": 20}
    assert edges[edges["direction"].isna()][["source", "target"]].to_numpy().tolist() == [["Act", "Rep"]]
    assert find_core_tfs(mdata, down=UP) == ["Opp"]
    assert find_core_tfs(mdata, up=make_gene_names(400, 300)) == []


@pytest.mark.parametrize("columns", [("log2FoldChange", "padj"), ("logFC", "adj.P.Val"), ("avg_log2FC", "p_val_adj")])
def test_external_table_matches_equivalent_gene_lists(mdata, columns, tmp_path):
    genes = mdata["rna"].var_names
    change = 2.0 * genes.isin(UP) - genes.isin(DOWN) + 0.1
    table = pd.DataFrame({columns[0]: change, columns[1]: np.where(genes == "Opp", np.nan, 0.01)}, index=genes)
    table.to_csv(tmp_path / "de.csv", na_rep="NA")
    rn.tl.core_tfs(mdata, up=UP, down=DOWN, key_added="lists")
    for signature in (table, str(tmp_path / "de.csv"), table.loc[UP + DOWN]):
        rn.tl.core_tfs(mdata, signature=signature)
        pd.testing.assert_frame_equal(rn.get.result(mdata, "core_tfs"), rn.get.result(mdata, "lists"))


def test_stored_contrast_identifies_changed_regulators():
    mdata = rn.datasets.simulate(n_genes=600, n_tfs=12)
    activity = mdata["rna"].obsm["true_activity"]
    condition = mdata["rna"].obs["condition"]
    reference, test = condition.unique()[:2]
    rn.tl.differential_expression(mdata, contrast=("condition", test, reference))
    shift = activity[condition == test].mean() - activity[condition == reference].mean()
    core = find_core_tfs(mdata, network="truth")
    assert shift.idxmax() in core
    assert (shift[core] > 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "differential_expression"),
        ({"up": UP, "down": UP}, "both up and down"),
        ({"up": UP[:3]}, "at least min_size=5 genes"),
        ({"up": ["x", "y"]}, "Only 0 of the 2"),
        ({"up": UP, "signature": "de"}, "not both"),
        ({"signature": pd.DataFrame({"gene": UP, "score": 1})}, "log2 fold changes"),
        ({"signature": pd.DataFrame({"gene": UP * 2, "logFC": 1, "FDR": 0})}, "one contrast"),
    ],
)
def test_invalid_signature_raises(mdata, options, message):
    with pytest.raises(InputError, match=message):
        rn.tl.core_tfs(mdata, **options)


def test_unsigned_network_raises():
    with pytest.raises(InputError, match="a signed network"):
        rn.tl.core_tfs(make_network_container(make_random_edges(10, 200, 600).assign(weight=1)), up=UP)
