import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._utils.exceptions import InputError
from tests.helpers.count_studies import (
    CONTRAST,
    load_pasilla,
    make_condition_study,
    make_sample_table,
    simulate_bulk_counts,
    simulate_cell_counts,
    simulate_regulated_expression,
)

LIMMA = """
values <- as.matrix(read.csv("values.csv", row.names = 1))
sample_table <- read.csv("samples.csv")
fit <- eBayes(lmFit(values, model.matrix(~ type + I(condition == "treated"), sample_table)), trend = TRUE)
write.csv(topTable(fit, 3, Inf, sort.by = "none"), "limma.csv")
"""


def run_differential_expression(mdata, contrast=CONTRAST, **options):
    rn.tl.differential_expression(mdata, contrast=contrast, **options)
    return rn.get.result(mdata, "differential_expression").set_index("gene")


def test_matches_limma(data, rscript, tmp_path):
    mdata = load_pasilla(data)
    rn.pp.normalize(mdata)
    actual = run_differential_expression(mdata, ("condition", "treated", "untreated"), covariates=["type"]).dropna()
    mdata["rna"].to_df("regulonet")[actual.index].T.to_csv(tmp_path / "values.csv")
    mdata["rna"].obs.to_csv(tmp_path / "samples.csv")
    rscript(LIMMA, tmp_path, ["limma"])
    expected = pd.read_csv(tmp_path / "limma.csv")[["AveExpr", "logFC", "t", "P.Value", "adj.P.Val"]]
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-12)


def test_null_p_values_are_uniform():
    noise = np.random.default_rng(0).normal(8, 1, (6, 4000))
    values = pd.DataFrame(noise, index=make_sample_table(6).index).add_prefix("g")
    p_values = run_differential_expression(make_condition_study(values))["p_value"]
    assert (p_values < 0.05).mean() == pytest.approx(0.05, abs=0.012)


def test_counts_require_normalization_and_low_count_genes_are_untested():
    mdata = make_condition_study(simulate_bulk_counts().assign(g299=[0, 1] * 4))
    with pytest.raises(InputError, match=r"rn\.pp\.normalize"):
        run_differential_expression(mdata)
    rn.pp.normalize(mdata)
    table = run_differential_expression(mdata)
    assert set(table.index[:20]) == set(simulate_bulk_counts().columns[:20])
    assert table["log2_fold_change"][:20].median() == pytest.approx(2, abs=0.4)
    assert table.loc["g299"].isna().all()


def test_cell_aggregation_matches_pseudobulk():
    mdata = rn.create(simulate_cell_counts())
    with pytest.raises(InputError, match="cells are not replicates"):
        run_differential_expression(mdata)
    pseudobulk = rn.pp.pseudobulk(mdata, "donor")
    rn.pp.normalize(pseudobulk)
    pd.testing.assert_frame_equal(
        run_differential_expression(mdata, replicate="donor"), run_differential_expression(pseudobulk)
    )


def test_technical_replicates_do_not_change_result():
    values, _ = simulate_regulated_expression(6, [3])
    duplicated_values = pd.concat([values, values.add_suffix("b", axis=0)])
    sample_table = make_sample_table(6, mouse=list("abcdef"))
    doubled = make_condition_study(
        duplicated_values, sample_table=pd.concat([sample_table, sample_table.add_suffix("b", axis=0)])
    )
    pd.testing.assert_frame_equal(
        run_differential_expression(doubled, replicate="mouse"),
        run_differential_expression(make_condition_study(values)),
    )


def test_donors_with_both_conditions_are_paired():
    mdata = make_condition_study(
        simulate_regulated_expression(8, [3])[0], sample_table=make_sample_table(8, donor=list("abcdabcd"))
    )
    pd.testing.assert_frame_equal(
        run_differential_expression(mdata, replicate="donor"), run_differential_expression(mdata, covariates=["donor"])
    )


def test_string_levels_match_numbers_and_booleans():
    mdata = make_condition_study(
        simulate_regulated_expression(8)[0],
        sample_table=make_sample_table(8, dose=[0.0] * 4 + [2.0] * 4, on=[False] * 4 + [True] * 4),
    )
    for contrast in ("dose", "2", "0"), ("on", "TRUE", "FALSE"):
        pd.testing.assert_frame_equal(run_differential_expression(mdata, contrast), run_differential_expression(mdata))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariates": ["batch"]}, "confounded with 'batch'"),
        ({"replicate": "condition"}, "at least 2 replicates"),
        ({"contrast": ("condition", "treted", "control")}, "'treted'. Its values are 'control', 'treated'"),
        ({"contrast": ("condition", "control", "control")}, "both 'control'"),
        ({"contrast": "condition"}, "column, test level, reference level"),
    ],
)
def test_invalid_contrast_raises(options, message):
    values, _ = simulate_regulated_expression(8)
    mdata = make_condition_study(values, sample_table=make_sample_table(8, batch=list("aabbccdd")))
    with pytest.raises(InputError, match=message):
        run_differential_expression(mdata, **options)
