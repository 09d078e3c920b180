import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.genes import get_gene_names, get_target_genes
from regulonet._container.regulators import get_regulator_table, get_specified_regulators
from regulonet._utils.exceptions import InputError
from tests.helpers.count_studies import (
    CONTRAST,
    make_condition_study,
    make_names,
    simulate_bulk_counts,
    simulate_cell_counts,
)


def make_counts_with_unexpressed_genes():
    counts = simulate_bulk_counts()
    counts["g100"] = 0
    counts["g101"] = [1, 0] * 4
    counts["g102"] = [0] * 7 + [400]
    return counts


def test_default_drops_only_barely_expressed_genes():
    mdata = rn.create(
        make_counts_with_unexpressed_genes(), tfs=["g100", "g102", "unmeasured"], targets=make_names("g", 200)
    )
    rn.pp.select_genes(mdata)
    assert set(get_target_genes(mdata)) == set(make_names("g", 200)) - {"g100", "g101"}
    assert set(get_specified_regulators(mdata)) == {"g102", "unmeasured"}
    assert get_regulator_table(mdata).loc["g100", "not_selected"] == "barely expressed"


def test_prior_regulators_are_candidates_without_tf_list():
    prior = {"source": ["g101", "g102", "unmeasured"], "target": "g001"}
    mdata = make_condition_study(make_counts_with_unexpressed_genes(), pd.DataFrame(prior))
    rn.pp.select_genes(mdata)
    assert set(get_specified_regulators(mdata)) == {"g102", "unmeasured"}


@pytest.mark.parametrize("name", ["th17/expression_vsd_254", "bsubtilis/expression", "yeast/spellman1998_expression"])
def test_log_values_drop_only_constant_genes(data, name):
    mdata = rn.create(data / f"{name}.tsv.gz")
    rn.pp.select_genes(mdata)
    dropped = mdata["rna"].to_df()[get_gene_names(mdata).difference(get_target_genes(mdata))]
    assert dropped.shape[1] <= 2
    assert (dropped.nunique() == 1).all()


def test_contrast_selects_differential_genes_and_second_call_resets():
    mdata = make_condition_study(simulate_bulk_counts(), tfs=["g000", "g200"], targets=make_names("g", 250)[5:])
    rn.pp.normalize(mdata)
    rn.pp.select_genes(mdata, contrast=CONTRAST)
    assert set(make_names("g", 20)[5:]) <= set(get_target_genes(mdata))
    assert len(get_target_genes(mdata)) <= 18
    assert list(get_specified_regulators(mdata)) == ["g000"]
    rn.pp.select_genes(mdata, contrast=[CONTRAST], keep_regulators=True)
    assert list(get_specified_regulators(mdata)) == ["g000", "g200"]
    rn.pp.select_genes(mdata)
    assert list(get_target_genes(mdata)) == make_names("g", 250)[5:]


def test_n_variable_limits_targets_and_regulators():
    values = np.log2(0.37 * simulate_bulk_counts() + 1)
    mdata = rn.create(values, tfs=make_names("g", 300)[280:])
    rn.pp.select_genes(mdata, n_variable=10)
    assert set(get_target_genes(mdata)) == set(values.std().nlargest(10).index)
    assert set(get_specified_regulators(mdata)) == set(values.std().iloc[280:].nlargest(10).index)


def test_rare_cell_marker_is_expressed_and_variable():
    cells = simulate_cell_counts()
    cells.X[:, :2] = 0
    cells.X[:8, 0] = 30
    cells.X[0, 1] = 1
    mdata = rn.create(cells)
    rn.pp.normalize(mdata)
    rn.pp.select_genes(mdata, n_variable=3)
    assert "g000" in get_target_genes(mdata)
    assert mdata["rna"].var.loc["g001", "not_selected"] == "barely expressed"


def test_empty_selection_raises():
    mdata = rn.create(make_counts_with_unexpressed_genes(), tfs=["g100"])
    with pytest.raises(InputError, match="No regulators pass"):
        rn.pp.select_genes(mdata)
    assert "is_target" not in mdata["rna"].var
