"""Python fixtures for the R tests, and an exact comparison of containers."""

from collections.abc import Mapping

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
from scipy import sparse

from regulonet._io.expression.backed import is_on_disk

SLOTS = ("obs", "var", "uns", "obsm", "varm", "obsp", "varp")


def assert_identical(expected, actual, path="container"):
    """Assert that two nested structures of containers, tables and arrays have equal values and types."""
    if isinstance(expected, md.MuData | ad.AnnData):
        for slot in (*SLOTS, *(["mod"] if isinstance(expected, md.MuData) else ["X", "layers", "raw"])):
            assert_identical(getattr(expected, slot), getattr(actual, slot), f"{path}.{slot}")
    elif isinstance(expected, ad.Raw):
        assert_identical({"X": expected.X, "var": expected.var}, {"X": actual.X, "var": actual.var}, path)
    elif isinstance(expected, Mapping):
        assert set(expected) == set(actual), (path, list(expected), list(actual))
        for key in expected:
            assert_identical(expected[key], actual[key], f"{path}[{key!r}]")
    elif isinstance(expected, pd.DataFrame):
        options = {"check_index_type": False, "check_column_type": False}
        pd.testing.assert_frame_equal(expected, actual, check_exact=True, obj=path, **options)
    elif sparse.issparse(expected):
        assert type(expected) is type(actual), path
        assert_identical(expected.toarray(), actual.toarray(), path)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(expected, actual, path, strict=True)
    else:
        expected = expected.item() if isinstance(expected, np.generic) else expected
        assert type(expected) is type(actual) and expected == actual, (path, expected, actual)
    return True


def is_expression_on_disk(mdata):
    """Return whether the RNA's `X` is a reference to a file."""
    return is_on_disk(mdata["rna"].X)


def make_edge_case_container(genes):
    """Return a container with unpaired modalities and every supported type in every slot."""
    rng = np.random.default_rng(0)
    n_genes = len(genes)
    obs = pd.DataFrame(
        {
            "level": pd.Categorical(["b", "NA", None, "b"], ["b", "unused", "NA"], ordered=True),
            "a b; system('x')": ["NA", "", "é", "x"],
            "flag": pd.array([True, None, False, True], "boolean"),
            "count": pd.array([1, None, 3, 4], "Int64"),
            "large": [2**40, 1, 2, 3],
            "leiden": pd.Categorical([1, 2, 1, 10]),
        },
        index=pd.Index(["1", "2", "NA", "s-4"], name="barcode"),
    )
    coordinates = {
        "chrom": pd.Categorical(["2", None, *["1"] * (n_genes - 2)]),
        "start": [0, np.nan, *range(n_genes - 2)],
    }
    var = pd.DataFrame(coordinates | {"end": [1, np.nan, *[50] * (n_genes - 2)], "score": np.float32(0.1)}, index=genes)
    rna = ad.AnnData(sparse.csr_matrix(rng.poisson(1, (4, n_genes)).astype(np.float32)), obs, var)
    rna.layers["dense"] = rng.integers(0, 9, (4, n_genes), dtype=np.int16)
    rna.obsm["X_umap"] = rng.random((4, 2), np.float32)
    rna.varm["PCs"] = rng.random((n_genes, 1))
    rna.obsp["distances"] = sparse.csr_array(rng.random((4, 4)))
    rna.raw = rna
    rna.uns["ranked"] = np.rec.fromarrays([[0.5, 1.5], [2.5, 3.5]], names="a,b")
    peaks = pd.DataFrame(index=["chr1:0-100"])
    atac = ad.AnnData(sparse.csc_matrix([[1.0], [0.0]]), pd.DataFrame(index=["other", "2"]), peaks)
    mdata = md.MuData({"rna": rna, "atac": atac})
    mdata.obs["site"] = rng.random(5)
    mdata.obsm["X_joint"] = rng.random((5, 2))
    mdata.uns["edge_cases"] = {
        "single": np.array(["NA"], dtype=object),
        "none": None,
        "empty": {},
        "empty_array": np.zeros(0, dtype=np.int8),
        "no rows": pd.DataFrame({"x": np.zeros(0), "y": pd.Categorical([])}),
        "cube": rng.random((2, 3, 4)),
        "flags": np.eye(2, dtype=bool),
        "strings": np.array([["a", "b", "c"], ["d", "e", "f"]], dtype=object),
        "list": ["a", "b"],
        "scalars": {"int": 5, "float": 5.0, "bool": True, "text": "NA"},
    }
    return mdata
