"""Creating a container: sources, orientation, duplicates and scale."""

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulonet as rn
from regulonet._container.expression import open_log_expression
from regulonet._container.genes import get_target_genes
from regulonet._container.measurements import get_scale
from tests.helpers.toy_study import make_expression, make_study

GENES = ["Stat3", "Rorc", "Maf", "Il17a"]
TABLE = make_expression(GENES, 3)


def has_expression(mdata, table):
    return mdata["rna"].to_df().to_dict() == table.to_dict()


def test_all_source_formats_give_equal_expression(tmp_path):
    adata = ad.AnnData(TABLE)
    TABLE.T.to_csv(tmp_path / "a.csv")
    TABLE.T.to_excel(tmp_path / "a.xlsx")
    adata.write_h5ad(tmp_path / "a.h5ad")
    rn.create(TABLE).write(tmp_path / "a.h5mu")
    for source in (TABLE, adata, md.MuData({"rna": adata}), *tmp_path.iterdir()):
        assert has_expression(rn.create(source), TABLE)


@pytest.mark.parametrize("n_samples", [3, 4])
@pytest.mark.parametrize("hint", ["tfs", "samples", "corner", "explicit"])
def test_transposed_file_is_detected_from_hints(tmp_path, n_samples, hint):
    table = make_expression(GENES, n_samples)
    table.to_csv(tmp_path / "a.csv", index_label="sample" if hint == "corner" else "")
    options = {
        "tfs": {"tfs": ["STAT3"]},
        "samples": {"samples": pd.DataFrame({"id": table.index, "group": "a"})},
        "explicit": {"orientation": "samples_by_genes"},
    }
    assert has_expression(rn.create(tmp_path / "a.csv", **options.get(hint, {})), table)


def test_transposed_file_is_detected_from_common_symbols(tmp_path):
    table = make_expression(["Rps6", "Slc2a1", "Stat3"], 20)
    table.to_csv(tmp_path / "a.csv")
    assert has_expression(rn.create(tmp_path / "a.csv"), table)


def test_square_matrix_without_hint_raises():
    with pytest.raises(rn.InputError, match="orientation="):
        rn.create(make_expression(GENES, 4))


def test_duplicate_genes_raise_unless_merge_rule_is_passed():
    table = pd.DataFrame([[1, 10, 5], [2, 20, 6]], index=["a", "b"], columns=["1-Mar", "1-Mar", "Maf"])
    with pytest.raises(rn.InputError, match=r"'1-Mar'.*duplicates='sum'"):
        rn.create(table)
    assert rn.create(table, duplicates="sum")["rna"].X.tolist() == [[11, 5], [22, 6]]
    assert rn.create(table, duplicates="highest")["rna"].X.tolist() == [[10, 5], [20, 6]]


def test_duplicate_samples_raise():
    with pytest.raises(rn.InputError, match="'a' occur more than once"):
        make_study(GENES, ["a", "a", "b"])


def test_targets_are_matched_by_name():
    assert list(get_target_genes(make_study(GENES, targets=["IL17A", "Rorc", "absent"]))) == ["Rorc", "Il17a"]


@pytest.mark.parametrize(
    ("scale", "transform"),
    [
        ("counts", np.round),
        ("counts", lambda values: np.where(values > 200, values, np.round(values))),
        ("linear", lambda values: 1e6 * values / values.sum(axis=1, keepdims=True)),
        ("linear", lambda values: values),
    ],
)
def test_non_log_values_raise_before_fit(scale, transform):
    table = make_expression([f"g{n}" for n in range(50)])
    mdata = rn.create(pd.DataFrame(transform(2 ** table.to_numpy()), table.index, table.columns))
    assert get_scale(mdata, "X") == scale
    with pytest.raises(rn.InputError, match="normalize"):
        open_log_expression(mdata)


@pytest.mark.parametrize("table", [TABLE, TABLE.round() - 9])
def test_logs_declared_as_counts_raise(table):
    with pytest.raises(rn.InputError, match="scale='counts' was passed"):
        rn.create(table, scale="counts")


def test_degenerate_genes_are_excluded_and_missing_values_are_imputed():
    table = make_expression(["complete", "one_missing", "three_missing"], 8).assign(zero=0.0, constant=0.1)
    table.iloc[0, 1] = np.nan
    table.iloc[:3, 2] = np.nan
    values = open_log_expression(rn.create(table))
    assert values.statistics["left_out"].tolist() == ["", "", "too many missing values", "not expressed", "constant"]
    assert values[:][0, 1] == pytest.approx(table["one_missing"].mean())
    assert np.isfinite(values[:]).all()


def test_sparse_and_dense_storage_give_equal_values():
    adata = ad.AnnData(TABLE)
    adata.X = sparse.csc_matrix(adata.X)
    assert np.array_equal(open_log_expression(rn.create(adata))[:], TABLE)


def test_infinite_value_error_names_gene_and_sample():
    adata = ad.AnnData(TABLE.replace(TABLE.iloc[1, 2], -np.inf))
    with pytest.raises(rn.InputError, match="'Maf' is infinite in sample 's1'"):
        open_log_expression(rn.create(adata))


def test_invalid_expression_source_raises(tmp_path):
    (tmp_path / "a.h5ad").write_text("text")
    for source, message in ((np.ones((3, 3)), "not ndarray"), (tmp_path / "a.h5ad", "cannot be opened")):
        with pytest.raises(rn.InputError, match=message):
            rn.create(source)
