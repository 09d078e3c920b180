from pathlib import Path

import pandas as pd
import pytest

import regulonet as rn
from regulonet._io.resources.priors import label_priors, load_named_prior
from regulonet._io.resources.r_data import read_r_data_frame
from regulonet._io.resources.species import list_protein_coding_genes
from regulonet._io.tables.edges import read_edges


def index_edges(name, species):
    return load_named_prior(name, species).set_index(["source", "target"]).sort_index()


@pytest.mark.parametrize(
    ("name", "edge_count", "regulator_count", "weights"),
    [
        ("collectri", 43_178, 1186, {-1, 1}),
        ("dorothea", 13_223, 271, {-1, 1}),
        ("trrust", 8444, 800, {-1, 1}),
        ("remap", 130_267, 297, {1}),
        ("promoter_motifs", 317_246, 627, {1}),
    ],
)
def test_human_prior_has_documented_size(resources, name, edge_count, regulator_count, weights):
    edges = load_named_prior(name, "human")
    assert (len(edges), edges["source"].nunique(), set(edges["weight"])) == (edge_count, regulator_count, weights)


@pytest.mark.parametrize("name", ["collectri", "dorothea", "trrust", "remap"])
def test_mouse_prior_has_mouse_symbols(resources, name):
    edges = index_edges(name, "mouse")
    assert ("Trp53", "Cdkn1a") in edges.index
    assert edges.index.get_level_values("target").unique().isin(list_protein_coding_genes("mouse")).mean() > 0.9


def test_collectri_keeps_complexes_in_mouse(resources):
    assert {("NFKB", "Il6"), ("AP1", "Mmp9")} <= set(index_edges("collectri", "mouse").index)


def test_trrust_merges_rows_of_one_edge(resources):
    edges = index_edges("trrust", "human")
    rows_by_edge = {}
    for line in (resources / "trrust_human.tsv").read_text().splitlines():
        source, target, mode, references = line.split("\t")
        rows_by_edge.setdefault((source, target), []).extend((mode, pmid) for pmid in references.split(";"))
    actual = dict(zip(edges.index, edges.to_numpy().tolist(), strict=True))
    for edge, rows in rows_by_edge.items():
        modes = [mode for mode, _ in rows]
        sign = -1 if modes.count("Repression") > modes.count("Activation") else 1
        assert actual[edge] == [sign, len({pmid for _, pmid in rows})]


def test_r_data_frame_matches_r(resources, rscript, tmp_path):
    path = resources / "genes_grcm38.rda"
    rscript(f'write.csv(get(load("{path}"))[1:3], "genes.csv", row.names = FALSE)', tmp_path)
    expected = pd.read_csv(tmp_path / "genes.csv").fillna({"symbol": ""})
    pd.testing.assert_frame_equal(read_r_data_frame(path).iloc[:, :3], expected)


def test_labels_are_unique():
    table = pd.DataFrame()
    labels = label_priors(["CollecTRI", "a/chip.tsv.gz", Path("b/chip.tsv"), table])
    assert list(labels) == ["collectri", "chip", "chip_3", "4"]


@pytest.mark.parametrize(
    ("priors", "message"),
    [("colectri", "one of 'collectri'"), ([], "empty"), (["remap", "remap"], "more than once"), ([3], "not 3")],
)
def test_invalid_priors_raise(priors, message):
    with pytest.raises(rn.InputError, match=message):
        label_priors(priors)


@pytest.mark.parametrize(
    ("label", "values", "expected"),
    [
        ("PMID", ["10000001;10000002", "10000002, 10000003", ""], [3, 1]),
        ("references", ["TRRUST:10000001;HTRI:10000001", "Smith 2004", "10000004|10000005"], [1, 2]),
        ("PMID", [10000001, 10000002, 10000003], [2, 1]),
        ("n_references", [2, 5, 0], [5, 1]),
    ],
)
def test_edge_table_references_are_counted(tmp_path, label, values, expected):
    table = pd.DataFrame({"source": "A", "target": ["B", "B", "C"], label: values})
    table.to_csv(tmp_path / "edges.tsv", sep="\t", index=False)
    for source in (table, tmp_path / "edges.tsv"):
        edges = read_edges(source).sort_values("target")
        assert edges["n_references"].tolist() == expected
        assert edges["weight"].tolist() == [1, 1]
