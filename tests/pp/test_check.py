import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulonet as rn
from tests.helpers.toy_study import make_edges, make_study


@pytest.fixture(scope="module")
def simulated_rna():
    return rn.datasets.simulate(n_genes=300, n_tfs=10, n_samples=48)["rna"]


def convert_to_scale(rna, scale):
    log_values = rna.to_df().copy()
    return (
        log_values
        if scale == "log"
        else pd.DataFrame(np.random.default_rng(0).poisson(2**log_values), log_values.index, log_values.columns)
    )


def run_check(mdata, topic=None):
    rn.pp.check(mdata)
    table = rn.get.result(mdata, "check")
    return table if topic is None else table[table["topic"] == topic]


@pytest.mark.parametrize("scale", ["log", "counts"])
def test_valid_study_has_no_warnings(simulated_rna, scale):
    assert set(run_check(rn.create(convert_to_scale(simulated_rna, scale)))["level"]) == {"info"}


@pytest.mark.parametrize("scale", ["log", "counts"])
@pytest.mark.parametrize("failure", ["empty", "missing", "permuted"])
def test_failed_library_is_reported(simulated_rna, scale, failure, caplog):
    table = convert_to_scale(simulated_rna, scale).astype(float)
    table.iloc[5] = {"empty": 0, "missing": np.nan}.get(failure, np.random.default_rng(0).permutation(table.iloc[5]))
    assert run_check(rn.create(table), "failed_library")["subject"].tolist() == [table.index[5]]
    assert table.index[5] in caplog.text


def test_low_depth_library_is_reported(simulated_rna):
    counts = convert_to_scale(simulated_rna, "counts")
    counts.iloc[7] //= 40
    assert run_check(rn.create(counts), "failed_library")["subject"].tolist() == [counts.index[7]]


@pytest.mark.parametrize(("scale", "factor"), [("log", 1), ("log", 1.001), ("counts", 1), ("counts", 2)])
def test_duplicate_sample_is_reported(simulated_rna, scale, factor):
    table = convert_to_scale(simulated_rna, scale)
    table.iloc[9] = table.iloc[2] * factor
    (message,) = run_check(rn.create(table), "duplicate_sample")["message"]
    assert table.index[9] in message and table.index[2] in message


def test_only_column_with_effect_is_reported(simulated_rna):
    rng = np.random.default_rng(1)
    sample_table = pd.DataFrame(
        {"sex": rng.choice(["f", "m"], 48), "age": rng.random(48)}, index=simulated_rna.obs_names
    )
    sample_table = sample_table.assign(
        barcode=sample_table.index.str.upper(), site="one", cage=[None, *rng.choice(list("abc"), 47)]
    )
    table = simulated_rna.to_df() + np.outer(sample_table["sex"] == "f", rng.normal(size=300))
    findings = run_check(rn.create(table, samples=sample_table), "component")
    assert findings["subject"].tolist() == ["sex"]
    assert "PC1" in findings["message"].item()


def test_excluded_genes_are_reported(simulated_rna):
    table = simulated_rna.to_df().assign(zero=0.0, flat=3.5)
    table["incomplete"] = table.iloc[:10, 0]
    findings = run_check(rn.create(table), "left_out").set_index("subject")["message"]
    assert findings.str.extract("'(.*)'")[0].to_dict() == {
        "constant": "flat",
        "not expressed": "zero",
        "too many missing values": "incomplete",
    }


@pytest.mark.parametrize("n_samples", [1, 3])
def test_too_few_samples_are_reported_without_error(n_samples):
    assert "too few" in run_check(make_study(["A", "g"], n_samples), "samples")["message"].item()


def test_name_mismatches_are_stored():
    mdata = make_study(["A", "B", "C", "g"], tfs=["A", "B", "Unmeasured"])
    rn.pp.add_prior(mdata, make_edges(("A", "g", 1), ("C", "g", 1), ("A", "Absent", 1)))
    text = " ".join(run_check(mdata)["message"])
    for expected in ("not measured: 'Absent'", "do not: 'Unmeasured'", "their mRNA: 'B'.", "used: 'C'"):
        assert expected in text


def test_tfs_only_in_raw_are_reported(simulated_rna):
    adata = ad.AnnData(simulated_rna.to_df())
    adata.raw = adata
    findings = run_check(rn.create(adata[:, 1:].copy(), tfs=simulated_rna.var_names[:5]), "regulators")
    assert "only in .raw: 'SimTF001'" in findings["message"].iloc[-1]


def test_duplicates_are_found_beyond_subsample_of_sparse_cells():
    rna = rn.datasets.simulate(n_genes=100, n_tfs=10, cells=2100)["rna"]
    rna.X = rna.X[np.r_[0:2099, 10]]
    mdata = rn.create(rna)
    findings = run_check(mdata)
    assert findings.loc[findings["level"] == "warning", "subject"].tolist() == ["cell02100"]
    assert "cell_type" in set(findings["subject"])
    assert sparse.issparse(mdata["rna"].X)


def test_pasilla_library_type_is_reported(data):
    directory = data / "deseq2_counts"
    mdata = rn.create(directory / "pasilla_gene_counts.tsv.gz", samples=directory / "pasilla_sample_annotation.csv")
    assert "type" in set(run_check(mdata, "component")["subject"])
