"""Saving, subsetting, provenance and settings of a container."""

import json

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container import provenance, schema, store
from regulonet._container.networks import load_prior
from tests.helpers.toy_study import get_edge_weights, make_edges, make_expression, make_study

GENES = ["NA", "nan", "None", "7SK", "Su(H)", "HLA-DRB1/3", "20848", "<script>", "=SUM(A1)"]
PRIOR = make_edges(*(("NA" if n % 2 else "7SK", gene, n + 1.0) for n, gene in enumerate(GENES)))


@pytest.fixture
def mdata():
    table = make_expression(GENES, 8)
    sample_table = pd.DataFrame({"CD4/CD8": ["a/b", None] * 4, "batch": list("xxyy") * 2}, index=table.index)
    mdata = rn.create(table, samples=sample_table, tfs=["NA", "7SK", "Unmeasured"], covariates=["batch"])
    rn.pp.add_prior(mdata, PRIOR)
    rn.pp.add_activity(mdata, table[["NA", "7SK"]])
    rn.pp.check(mdata)
    return mdata


@pytest.mark.parametrize("suffix", ["h5mu", "zarr"])
def test_round_trip_preserves_results_and_fingerprints(mdata, tmp_path, suffix):
    getattr(mdata, f"write_{suffix}")(tmp_path / f"a.{suffix}")
    loaded = rn.read(tmp_path / f"a.{suffix}")
    assert list(loaded["rna"].var_names) == GENES
    assert loaded["rna"].obs["CD4_CD8"].isna().tolist() == [False, True] * 4
    for read in (rn.get.prior, rn.get.activity, lambda stored: rn.get.result(stored, "check")):
        pd.testing.assert_frame_equal(read(loaded), read(mdata))
    assert provenance.get_step_log(loaded) == provenance.get_step_log(mdata)


def test_reordering_preserves_alignment_and_fingerprints(mdata):
    before = rn.get.activity(mdata)
    schema.set_modality(mdata, "rna", mdata["rna"][::-1, ::-1].copy())
    assert get_edge_weights(rn.get.prior(mdata)) == get_edge_weights(PRIOR)
    pd.testing.assert_frame_equal(rn.get.activity(mdata), before[::-1])
    assert provenance.find_changed_inputs(mdata, "results/check") == []


def test_subsetting_drops_edges_of_removed_genes(mdata):
    subset = mdata[:, ["20848", "nan", "tf:NA"]].copy()
    genes = schema.as_index(["20848", "nan"])
    assert load_prior(subset).to_matrix(genes, schema.as_index(["NA", "7SK"])).toarray().tolist() == [[0, 7], [2, 0]]


CHANGES = {
    "rna/X": lambda mdata: mdata["rna"].X.__setitem__((0, 0), 1.5),
    "priors/prior": lambda mdata: rn.pp.add_prior(mdata, PRIOR[:4]),
}


@pytest.mark.parametrize("item", CHANGES)
def test_result_is_stale_from_input_change_until_rerun(mdata, item):
    CHANGES[item](mdata)
    with pytest.warns(rn.RegulonetWarning, match=f"before '{item}' changed. Run check again"):
        rn.get.result(mdata, "check")
    rn.pp.check(mdata)
    assert len(rn.get.result(mdata, "check"))


@pytest.mark.parametrize("subset", [np.s_[:6, :], np.s_[:, 1:]])
def test_result_is_stale_after_subsetting(mdata, subset):
    with pytest.warns(rn.RegulonetWarning, match="rna/X"):
        rn.get.result(mdata[subset].copy(), "check")


def test_step_log_records_file_names_without_directories(mdata, tmp_path):
    PRIOR.to_csv(tmp_path / "prior.csv", index=False)
    rn.pp.add_prior(mdata, tmp_path / "prior.csv", key_added="other")
    record = provenance.get_step_log(mdata)[-1]
    assert (record["step"], record["outputs"]) == ("add_prior", ["priors/other"])
    assert record["parameters"] == {"edges": "prior.csv", "key_added": "other"}


def test_view_raises_and_copy_is_independent(mdata):
    with pytest.raises(rn.InputError, match="view"):
        rn.pp.add_prior(mdata[:4], PRIOR, key_added="other")
    steps = provenance.get_step_log(mdata)
    rn.pp.add_prior(mdata.copy(), PRIOR, key_added="other")
    assert list(mdata.uns["priors"]) == ["prior"]
    assert provenance.get_step_log(mdata) == steps


def test_newer_format_version_raises(mdata, tmp_path):
    mdata.uns["regulonet"]["format_version"] += 1
    mdata.write(tmp_path / "a.h5mu")
    for read in (lambda: rn.get.prior(mdata), lambda: rn.get.activity(mdata), lambda: rn.read(tmp_path / "a.h5mu")):
        with pytest.raises(rn.InputError, match="Upgrade"):
            read()


def test_key_with_slash_raises(mdata):
    with pytest.raises(rn.InputError, match="slash"):
        rn.pp.add_prior(mdata, PRIOR, key_added="CD4/CD8")


@pytest.mark.parametrize("other", [ad.AnnData(np.ones((2, 2))), md.MuData({"gex": ad.AnnData(np.ones((2, 2)))})])
def test_non_container_objects_raise(other):
    with pytest.raises(rn.InputError, match=r"rn\.create|named 'rna'"):
        rn.pp.add_prior(other, PRIOR)


def test_steps_do_not_modify_user_data():
    adata = ad.AnnData(make_expression(GENES, 8), obsm={"X_umap": np.ones((8, 2))})
    adata.obs["group"] = list("ab") * 4
    adata.var["is_target"] = "user"
    adata.raw = adata
    before = adata.copy()
    mdata = md.MuData({"rna": adata})
    columns = list(mdata.obs.columns)
    rn.create(adata, targets=["NA"], samples=pd.DataFrame({"group": 1}, index=adata.obs_names))
    rn.pp.add_prior(mdata, PRIOR)
    rn.pp.check(mdata)
    assert np.array_equal(adata.X, before.X) and np.array_equal(adata.raw.X, before.X)
    assert adata.obs.equals(before.obs) and adata.var.equals(before.var)
    assert (list(mdata.obs.columns), list(adata.obsm)) == (columns, ["X_umap"])


def test_user_column_is_not_overwritten():
    mdata = make_study(GENES)
    mdata["rna"].var["cluster"] = "user"
    schema.write_column(mdata, "var", "cluster", pd.Series("package", index=GENES))
    assert set(mdata["rna"].var["cluster"]) == {"user"}
    assert set(schema.read_column(mdata, "var", "cluster")) == {"package"}


def test_modifying_returned_table_does_not_change_container(mdata):
    for table in (rn.get.prior(mdata), rn.get.activity(mdata)):
        table.iloc[:, -1] = 0.0
    assert get_edge_weights(rn.get.prior(mdata)) == get_edge_weights(PRIOR)
    assert rn.get.activity(mdata).all(axis=None)


def test_only_declared_settings_are_stored(mdata):
    schema.update_settings(mdata, cells=False)
    assert json.loads(mdata.uns["regulonet"]["settings"]) == {"covariates": ["batch"], "cells": False}
    assert schema.get_settings(mdata) == schema.Settings(covariates=["batch"], cells=False)
    with pytest.raises(TypeError, match="celss"):
        schema.update_settings(mdata, celss=True)


@pytest.mark.parametrize("format_version", [1, 2])
def test_default_activity_is_last_stored(mdata, format_version):
    activity = rn.get.activity(mdata)
    for key, factor in (("first", 1), ("second", 2), ("third", 3), ("second", 4)):
        rn.pp.add_activity(mdata, factor * activity, key_added=key)
    metadata = mdata.uns["regulonet"]
    metadata["format_version"] = format_version
    # Format 1 has only the step log, and format 2 must not need it.
    del metadata["latest_activity" if format_version == 1 else "steps"]
    pd.testing.assert_frame_equal(rn.get.activity(mdata), 4 * activity)


def test_stored_key_takes_precedence_over_file(mdata, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("prior", "edges"):
        (tmp_path / name).touch()
    assert store.find_slot(mdata, "prior", schema.NETWORKS, schema.PRIORS) == schema.PRIORS
    for source in ("prior", "misspelled"):
        assert store.is_key(mdata, source, schema.PRIORS)
    for source in ("edges", "missing.tsv", "directory/missing", tmp_path / "prior", PRIOR):
        assert not store.is_key(mdata, source, schema.PRIORS)
