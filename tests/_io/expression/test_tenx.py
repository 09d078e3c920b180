import gzip

import h5py
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import io, sparse

import regulonet as rn
from regulonet._container.expression import open_log_expression
from regulonet._io.expression.backed import is_on_disk
from regulonet._utils.exceptions import InputError

FEATURES = np.array(
    [
        ["ENSG01", "STAT3", "Gene Expression"],
        ["ENSG02", "NA", "Gene Expression"],
        ["ENSG03", "NA", "Gene Expression"],
        ["chr1:10-200", "chr1:10-200", "Peaks"],
        ["chr2:10-200", "chr2:10-200", "Peaks"],
        ["CD4", "CD4", "Antibody Capture"],
    ]
)
BARCODES = [f"AAAC{n}-1" for n in range(60)]
COUNTS = np.random.default_rng(0).poisson([1, 2, 1, 50, 50, 300], (60, 6))


def write_mtx_directory(directory, prefix="", features="features", columns=3):
    lines_by_stem = {"barcodes": BARCODES, features: ["\t".join(row[:columns]) for row in FEATURES]}
    for name, lines in lines_by_stem.items():
        (directory / f"{prefix}{name}.tsv.gz").write_bytes(gzip.compress(("\n".join(lines) + "\n").encode()))
    with gzip.open(directory / f"{prefix}matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.coo_matrix(COUNTS.T))
    return directory


def write_h5(directory):
    counts = sparse.csc_matrix(COUNTS.T)
    with h5py.File(directory / "filtered_feature_bc_matrix.h5", "w") as file:
        for name in ("data", "indices", "indptr", "shape"):
            file[f"matrix/{name}"] = getattr(counts, name)
        file["matrix/barcodes"] = np.array(BARCODES, dtype="S")
        for name, column in zip(("id", "name", "feature_type"), FEATURES.T, strict=True):
            file[f"matrix/features/{name}"] = column.astype("S")
    return directory / "filtered_feature_bc_matrix.h5"


@pytest.mark.parametrize(("write", "on_disk"), [(write_mtx_directory, None), (write_h5, None), (write_h5, True)])
def test_features_are_split_by_type_before_normalization(write, on_disk, tmp_path):
    mdata = rn.create(write(tmp_path), tfs=["Stat3"], on_disk=on_disk)
    assert is_on_disk(mdata["rna"].X) == bool(on_disk)
    assert mdata["rna"].obs_names.tolist() == BARCODES and mdata["rna"].var["symbol"].tolist() == ["STAT3", "NA", "NA"]
    assert mdata["tf"].var_names.tolist() == ["tf:ENSG01"]
    assert mdata["atac"].var_names.tolist() == ["chr1:10-200", "chr2:10-200"]
    np.testing.assert_array_equal(mdata["atac"].X[:].toarray(), COUNTS[:, 3:5])
    rn.pp.normalize(mdata)
    totals = COUNTS[:, :3].sum(axis=1, keepdims=True)
    expected = np.log2(1 + COUNTS[:, :3] * np.median(totals) / np.maximum(totals, 1))
    np.testing.assert_allclose(open_log_expression(mdata)[:], expected, rtol=1e-6)


def test_anndata_peak_features_move_to_atac():
    var = pd.DataFrame({"feature_types": FEATURES[:5, 2]}, index=FEATURES[:5, 0])
    mdata = rn.create(AnnData(COUNTS[:, :5], var=var))
    np.testing.assert_array_equal(mdata["rna"].X, COUNTS[:, :3])
    np.testing.assert_array_equal(mdata["atac"].X, COUNTS[:, 3:5])


def test_legacy_and_prefixed_files_are_found_by_matrix_name(tmp_path):
    write_mtx_directory(tmp_path, "GSM1_", "genes", columns=2)
    write_mtx_directory(tmp_path, "GSM2_")
    np.testing.assert_array_equal(rn.create(tmp_path / "GSM1_matrix.mtx.gz")["rna"].X.toarray(), COUNTS)
    with pytest.raises(InputError, match=r"has one matrix\.mtx.*GSM1_matrix.*GSM2_matrix"):
        rn.create(tmp_path)


@pytest.mark.parametrize("line", ["{},{},{}", "{};{};{}", "{}\t{}\t\tx"])
def test_malformed_feature_file_raises(line, tmp_path):
    (write_mtx_directory(tmp_path) / "features.tsv").write_text("\n".join(line.format(*row) for row in FEATURES))
    with pytest.raises(InputError, match="separated by tabs"):
        rn.create(tmp_path)


def test_missing_or_mismatched_barcode_file_raises(tmp_path):
    (write_mtx_directory(tmp_path) / "barcodes.tsv.gz").unlink()
    with pytest.raises(InputError, match=r"no barcodes\.tsv"):
        rn.create(tmp_path)
    (tmp_path / "barcodes.tsv").write_text("\n".join(["barcode", *BARCODES]))
    with pytest.raises(InputError, match=r"has 61 rows.* needs 60"):
        rn.create(tmp_path)
