import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

import regulonet as rn
from regulonet._io import graphml
from regulonet._utils.exceptions import InputError
from tests.helpers.supplied_networks import make_network_container

SPECIAL_NAMES = ["=SUM(A1)", "<script>", "NA", "007", "1-Mar", "#N/A", "HLA-DRB1/3", 'a,"b"']


@pytest.fixture
def mdata():
    return make_network_container(
        [("Rorc", name, 0.9 - index / 10) for index, name in enumerate(SPECIAL_NAMES)] + [("=SUM(A1)", "Rorc", -1)]
    )


def test_graphml_round_trips_graph(mdata, tmp_path):
    mdata["rna"].var["symbol"] = mdata["rna"].var_names.str.upper()
    rn.get.export(mdata, tmp_path / "net.GraphML")
    graph = rn.get.graph(mdata)
    assert graph.edges["=SUM(A1)", "Rorc"] == {"weight": -1, "interaction": "represses"}
    assert graph.nodes["Rorc"] == {"symbol": "RORC", "is_regulator": True, "out_degree": 8, "in_degree": 1}
    reloaded = nx.read_graphml(tmp_path / "net.GraphML")
    assert dict(reloaded.nodes) == dict(graph.nodes)
    assert dict(reloaded.edges) == dict(graph.edges)


def test_graphml_preserves_types_and_omits_missing_values(tmp_path, monkeypatch):
    monkeypatch.setattr(graphml, "ROWS_PER_BLOCK", 2)
    edges = pd.DataFrame({"source": "A&'é", "target": ["x", "y", "z"], "in_prior": [True, False, True]})
    edges["q"] = [1e-300, np.nan, np.inf]
    edges["rank"] = pd.array([1, None, 3], dtype="Int64")
    edges['a "note"'] = [None, "]]>", "007"]
    graphml.write_graphml(tmp_path / "net.graphml", edges, pd.DataFrame({"name": ["A&'é", "x", "y", "z"], "size": 1}))
    assert dict(nx.read_graphml(tmp_path / "net.graphml")["A&'é"]) == {
        "x": {"in_prior": True, "q": 1e-300, "rank": 1},
        "y": {"in_prior": False, 'a "note"': "]]>"},
        "z": {"in_prior": True, "q": np.inf, "rank": 3, 'a "note"': "007"},
    }


def test_tsv_export_writes_edge_and_node_tables(mdata, tmp_path):
    rn.get.export(mdata, tmp_path / "net.tsv")
    edges, nodes = (
        pd.read_csv(tmp_path / name, sep="\t", keep_default_na=False) for name in ("net.tsv", "net.nodes.tsv")
    )
    assert list(edges) == ["source", "target", "weight", "interaction"]
    assert edges["target"].str.removeprefix("'").tolist() == ["Rorc", *SPECIAL_NAMES]
    assert set(nodes["name"]) == set(edges["target"])


@pytest.mark.parametrize("name", ["net.tsv", "net.gmt"])
def test_tab_separated_export_escapes_formulas(mdata, tmp_path, name):
    rn.get.export(mdata, tmp_path / name)
    fields = (tmp_path / name).read_text().replace("\n", "\t").split("\t")
    assert "'=SUM(A1)" in fields
    assert not any(field.startswith("=") for field in fields)


def test_csv_escapes_formulas(mdata, tmp_path):
    rn.get.export(mdata, tmp_path / "net.csv")
    assert (tmp_path / "net.csv").read_text().splitlines()[1] == "'=SUM(A1),Rorc,-1.0,represses"
    assert "\n=" not in (tmp_path / "net.nodes.csv").read_text()


def test_workbook_stores_names_as_text(mdata, tmp_path):
    rn.get.export(mdata, tmp_path / "net.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "net.xlsx")
    assert [cell.value for cell in workbook["edges"]["B"]] == ["target", "Rorc", *SPECIAL_NAMES]
    assert {cell.data_type for worksheet in workbook for column in "AB" for cell in worksheet[column]} == {"s"}
    assert workbook["edges"]["C2"].value == -1


def test_gmt_splits_signed_regulons(tmp_path):
    for weight, expected in [(-2, {"A(+)": ["z", "x"], "A(-)": ["y"]}), (2, {"A": ["z", "y", "x"]})]:
        rn.get.export(make_network_container([("A", "x", 1), ("A", "y", weight), ("A", "z", 3)]), tmp_path / "net.gmt")
        rows = [line.split("\t") for line in (tmp_path / "net.gmt").read_text().splitlines()]
        assert {row[0]: row[2:] for row in rows} == expected


def test_graph_respects_size_and_targets(mdata):
    assert rn.get.graph(mdata, edges_per_gene=1 / 3).number_of_edges() == 3
    assert list(rn.get.graph(mdata, targets=["RORC"]).edges) == [("=SUM(A1)", "Rorc")]


def test_failed_export_preserves_existing_file(mdata, tmp_path, monkeypatch):
    (path := tmp_path / "net.graphml").write_text("earlier")
    with pytest.raises(InputError, match=r"extension must be one of '\.graphml'"):
        rn.get.export(mdata, tmp_path / "net.pdf")
    with pytest.raises(InputError, match="control characters"):
        rn.get.export(make_network_container([("A", "x\ty", 1)]), path)

    def raise_disk_full(temporary_path, edges, nodes):
        temporary_path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("regulonet.get._export.write_graphml", raise_disk_full)
    with pytest.raises(InputError, match="No space left"):
        rn.get.export(mdata, path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("net.graphml", "earlier")]


def test_decoupler_accepts_exported_network(tmp_path):
    import decoupler

    mdata = rn.datasets.simulate(n_genes=400, n_tfs=10)
    rn.tl.bbsr(mdata, n_bootstraps=5)
    rn.get.export(mdata, tmp_path / "net.tsv", "bbsr")
    expression = mdata["rna"].to_df() - mdata["rna"].to_df().mean()
    scores, from_file = (
        decoupler.mt.ulm(expression, net)[0]
        for net in (rn.get.network(mdata, "bbsr"), pd.read_csv(tmp_path / "net.tsv", sep="\t"))
    )
    np.testing.assert_allclose(scores, from_file, rtol=1e-5)
    assert scores.corrwith(mdata["rna"].obsm["true_activity"]).median() > 0.8
