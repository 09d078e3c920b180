import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from mudata import MuData
from scipy import sparse

import regulonet as rn
from regulonet._container.regulators import get_specified_regulators
from regulonet._methods.activity.metadata import load_activity_metadata
from regulonet._utils.exceptions import InputError
from tests.helpers.count_studies import simulate_cell_counts


def sum_by_donor(adata, values=None):
    return pd.DataFrame(adata.X if values is None else values).groupby(adata.obs["donor"].to_numpy()).sum().to_numpy()


def make_atac(cells, values, barcodes=None):
    var = pd.DataFrame(index=[f"chr1:{start}-{start + 50}" for start in range(100, 100 * values.shape[1] + 1, 100)])
    return AnnData(values, obs=pd.DataFrame(index=cells.obs_names if barcodes is None else barcodes), var=var)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_counts_are_summed_across_blocks_without_overflow(storage, monkeypatch):
    monkeypatch.setattr("regulonet._utils.blocks.BLOCK_ELEMENTS", 2000)
    cells = simulate_cell_counts()
    expected = sum_by_donor(cells)
    cells.X = storage(cells.X.astype(np.uint8))
    np.testing.assert_array_equal(rn.pp.pseudobulk(rn.create(cells), "donor")["rna"].X.toarray(), expected)


def test_backed_counts_are_summed(tmp_path):
    cells = simulate_cell_counts()
    AnnData(sparse.csr_matrix(cells.X), obs=cells.obs, var=cells.var).write_h5ad(tmp_path / "cells.h5ad")
    mdata = MuData({"rna": read_h5ad(tmp_path / "cells.h5ad", backed="r")})
    np.testing.assert_array_equal(rn.pp.pseudobulk(mdata, "donor")["rna"].X.toarray(), sum_by_donor(cells))


def test_result_retains_valid_columns_regulators_and_prior(tmp_path, caplog):
    cells = simulate_cell_counts()
    cells.obs["type"] = ["B"] * 12 + ["CD4/CD8"] * 228
    cells.obs["depth"] = cells.X.sum(axis=1)
    mdata = rn.create(cells, tfs=["g001"], covariates=["depth"])
    rn.pp.add_prior(mdata, pd.DataFrame({"source": ["g001"], "target": ["g002"]}))
    rn.pp.normalize(mdata)
    rn.pp.filter_samples(mdata, exclude=["c100"])
    original_metadata = mdata.uns["regulonet"].copy()
    summed = rn.pp.pseudobulk(mdata, ["donor", "type"])
    assert mdata.uns["regulonet"] == original_metadata
    assert "6 groups with under 10 cells: 'd0_B'" in caplog.text
    assert list(summed["rna"].obs) == ["donor", "condition", "type", "n_cells"]
    assert summed["rna"].obs["n_cells"].tolist() == [38, 38, 38, 38, 37, 38]
    rn.pp.normalize(summed)
    summed.write(tmp_path / "summed.h5mu")
    summed = rn.read(tmp_path / "summed.h5mu")
    assert list(get_specified_regulators(summed)) == ["g001"]
    assert len(rn.get.prior(summed)) == 1
    assert summed["rna"].obs_names[0] == "d0_CD4/CD8"


def test_result_has_no_metadata_of_cell_activities():
    mdata = rn.datasets.simulate(cells=200, n_genes=100, n_tfs=10)
    rn.pp.normalize(mdata)
    rn.tl.tf_activity(mdata, key_added="estimate")
    assert load_activity_metadata(mdata, "estimate") is not None
    assert load_activity_metadata(rn.pp.pseudobulk(mdata, "donor"), "estimate") is None


def test_atac_is_summed_by_barcode_and_tf_idf_is_binarized():
    cells = simulate_cell_counts()
    counts = cells.X[:, :30]
    atac = make_atac(cells, counts * np.linspace(0.1, 2.3, 30))[::-1].copy()
    summed = rn.pp.pseudobulk(rn.create(cells, peaks=atac), "donor")
    np.testing.assert_array_equal(summed["atac"].X.toarray(), sum_by_donor(cells, counts > 0))
    atac.layers["counts"] = counts[::-1]
    summed = rn.pp.pseudobulk(rn.create(cells, peaks=atac), "donor")
    np.testing.assert_array_equal(summed["atac"].X.toarray(), sum_by_donor(cells, counts))


def test_unpaired_atac_requires_label_columns():
    cells = simulate_cell_counts()
    atac = make_atac(cells, cells.X[:, :30], barcodes=cells.obs_names + "_s1")
    with pytest.raises(InputError, match=r"'c000_s1'.*'c000'"):
        rn.pp.pseudobulk(rn.create(cells, peaks=atac), "donor")
    atac.obs["donor"] = cells.obs["donor"].to_numpy()
    summed = rn.pp.pseudobulk(rn.create(cells, peaks=atac), "donor")
    np.testing.assert_array_equal(summed["atac"].X.toarray(), sum_by_donor(cells)[:, :30])


def test_bulk_peaks_are_copied():
    peak_calls = pd.DataFrame({"chrom": ["chr1"], "start": [5], "end": [90]})
    assert rn.pp.pseudobulk(rn.create(simulate_cell_counts(), peaks=peak_calls), "donor")["atac"].shape == (1, 1)


def test_log_values_raise():
    cells = simulate_cell_counts()
    cells.X = np.log1p(1e4 * cells.X / cells.X.sum(axis=1, keepdims=True))
    with pytest.raises(InputError, match="needs raw counts"):
        rn.pp.pseudobulk(rn.create(cells), "donor")
