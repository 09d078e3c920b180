import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import regulonet as rn
from regulonet._utils.exceptions import InputError
from regulonet.r._session import call_r
from tests.helpers.count_studies import (
    CONTRAST,
    load_pasilla,
    make_condition_study,
    make_sample_table,
    simulate_bulk_counts,
    simulate_cell_counts,
)
from tests.helpers.r_packages import skip_without_r_packages

# The analysis as DESeq2's vignette writes it.
REFERENCE_SOURCE = """
function(counts, type, condition) {
  sample_table <- data.frame(type = factor(type), condition = relevel(factor(condition), "untreated"))
  study <- DESeq2::DESeq(DESeq2::DESeqDataSetFromMatrix(counts, sample_table, ~ type + condition))
  values <- SummarizedExperiment::assay(DESeq2::varianceStabilizingTransformation(study))
  c(as.list(DESeq2::results(study)), list(factors = study$sizeFactor, values = values))
}
"""

TREATMENT = ("condition", "treated", "untreated")


@pytest.fixture(scope="module", autouse=True)
def r_installation():
    skip_without_r_packages("DESeq2")


@pytest.fixture(scope="module")
def pasilla_subset(data):
    return load_pasilla(data)["rna"][:, ::8].copy()


@pytest.fixture(scope="module")
def reference(pasilla_subset):
    sample_table = pasilla_subset.obs
    return call_r(REFERENCE_SOURCE, pasilla_subset.X.T, sample_table["type"], sample_table["condition"])


def get_result(mdata, key="deseq2", modality="rna"):
    return rn.get.result(mdata, key).set_index("gene").loc[mdata[modality].var_names]


def test_deseq2_matches_direct_r_analysis(pasilla_subset, reference):
    mdata = rn.create(pasilla_subset)
    rn.r.deseq2(mdata, design="~ type + condition", contrast=TREATMENT)
    np.testing.assert_allclose(mdata["rna"].obs["size_factor"], reference["factors"], rtol=1e-12)
    np.testing.assert_allclose(mdata["rna"].layers["regulonet"].ravel(), reference["values"], rtol=1e-10)
    table = get_result(mdata)
    for column, deseq2_column in {"log2_fold_change": "log2FoldChange", "p_value": "pvalue", "q_value": "padj"}.items():
        np.testing.assert_allclose(table[column], reference[deseq2_column], rtol=1e-8)


def test_native_functions_agree_with_deseq2(pasilla_subset, reference):
    mdata = rn.create(pasilla_subset)
    rn.pp.normalize(mdata)
    rn.tl.differential_expression(mdata, contrast=TREATMENT, covariates=["type"])
    np.testing.assert_allclose(mdata["rna"].obs["size_factor"], reference["factors"], atol=1e-8, rtol=0)
    np.testing.assert_allclose(mdata["rna"].layers["regulonet"].ravel(), reference["values"], atol=0.01, rtol=0)
    assert (get_result(mdata, "differential_expression")["q_value"][reference["padj"] < 0.1] < 0.1).mean() >= 0.85


def test_without_design_only_unfiltered_samples_are_normalized():
    counts = simulate_bulk_counts().astype(float)
    counts.iloc[:, ::2] += 0.2
    counts.iloc[0] = 0
    mdata = make_condition_study(counts)
    rounded = rn.create(simulate_bulk_counts()[1:])
    rn.pp.filter_samples(mdata)
    rn.r.deseq2(mdata)
    rn.pp.normalize(rounded)
    assert "results" not in mdata.uns
    np.testing.assert_allclose(mdata["rna"].obs["size_factor"][1:], rounded["rna"].obs["size_factor"])


def test_unusual_names_are_not_evaluated_and_peaks_match_genes():
    unusual_column = 'a b; stop("x")'
    counts = simulate_bulk_counts()
    sample_table = make_sample_table(8, **{unusual_column: ["NA+1", "CD4/CD8"] * 4})
    atac = AnnData(counts[::-1].set_axis([f"chr1:{index}00-{index}50" for index in range(1, 301)], axis=1))
    mdata = make_condition_study(counts.rename(columns={"g000": "NA"}), sample_table=sample_table, peaks=atac)
    rn.r.deseq2(mdata, design=f"~ `{unusual_column}` + condition")
    rn.r.deseq2(mdata, design=[unusual_column], contrast=CONTRAST, modality="atac", key_added="peaks")
    assert get_result(mdata).loc["NA", "log2_fold_change"] == pytest.approx(2, abs=0.6)
    np.testing.assert_allclose(get_result(mdata, "peaks", "atac"), get_result(mdata), rtol=1e-3, atol=1e-4)
    pd.testing.assert_series_equal(
        mdata["atac"].obs["size_factor"][::-1], mdata["rna"].obs["size_factor"], check_index_type=False
    )
    rn.tl.differential_expression(mdata, contrast=CONTRAST)
    assert list(get_result(mdata, "differential_expression")) == list(get_result(mdata))


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ("~ batch + condition", "confounded"),
        ("~ batch:condition", "lower-order terms"),
        ('~ stop("x")', "has no column"),
        ("batch", "Select two"),
    ],
)
def test_invalid_design_raises(design, message):
    with pytest.raises(InputError, match=message):
        rn.r.deseq2(
            make_condition_study(simulate_bulk_counts(), sample_table=make_sample_table(8, batch=list("aabbccdd"))),
            design=design,
        )


def test_single_cells_and_log_values_raise():
    with pytest.raises(InputError, match="pseudobulk"):
        rn.r.deseq2(rn.create(simulate_cell_counts()))
    # Exact logarithms of counts would be decoded.
    intensities = np.log2(simulate_bulk_counts() + 1) + np.random.default_rng(0).normal(0, 0.1, (8, 300))
    with pytest.raises(InputError, match="needs raw counts"):
        rn.r.deseq2(rn.create(intensities))


def test_interaction_and_size_factors_match_direct_r_analysis(pasilla_subset):
    source = """
    function(counts, type, condition, factors) {
      type <- factor(type, rev(sort(unique(type))))
      dds <- DESeq2::DESeqDataSetFromMatrix(counts, data.frame(type, condition = factor(condition)), ~ type * condition)
      DESeq2::sizeFactors(dds) <- factors
      as.list(DESeq2::results(DESeq2::DESeq(dds), c("condition", "treated", "untreated")))
    }
    """
    mdata = rn.create(pasilla_subset[:, :300].copy())
    samples = mdata["rna"].obs
    samples["type"] = pd.Categorical(samples["type"].astype(str), sorted(set(samples["type"]), reverse=True))
    samples["sizeFactor"] = np.where(samples["condition"] == "treated", 2.0, 1.0)
    expected = call_r(source, mdata["rna"].X.T, samples["type"], samples["condition"], samples["sizeFactor"])
    rn.r.deseq2(mdata, design="~ type * condition", contrast=TREATMENT)
    is_expressed = expected["baseMean"] > 20
    actual = get_result(mdata)["log2_fold_change"]
    np.testing.assert_allclose(actual[is_expressed], expected["log2FoldChange"][is_expressed], atol=1e-3)
