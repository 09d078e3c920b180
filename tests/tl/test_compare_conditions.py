import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.networks import Network, store_network
from regulonet._utils.exceptions import InputError, RegulonetWarning
from tests.helpers.count_studies import (
    CONTRAST,
    make_condition_study,
    make_names,
    make_sample_table,
    simulate_cell_counts,
    simulate_regulated_expression,
)


def run_comparison(mdata, network=None, **options):
    rn.tl.compare_conditions(mdata, network, contrast=CONTRAST, **options)
    return rn.get.result(mdata, "compare_conditions").set_index("tf")


def find_significant_tfs(mdata, **options):
    return set(run_comparison(mdata, **options).query("q_value < 0.05").index)


def test_simulated_drivers_rank_first_with_correct_direction():
    table = run_comparison(make_condition_study(*simulate_regulated_expression(20, [4, -4])))
    assert set(table.index[table["q_value"] < 0.05]) == set(table.index[:2]) == {"g000", "g001"}
    assert table["q_value"].is_monotonic_increasing
    assert table.loc["g000", "target_change"] > 1 > -1 > table.loc["g001", "target_change"]
    assert table.loc["g000", "activity_change"] > 0 > table.loc["g001", "activity_change"]
    assert table.loc["g000", "mrna_change"] == pytest.approx(4, abs=1.5)


def test_mixed_sign_driver_is_detected_without_signs_or_mrna():
    values, prior = simulate_regulated_expression(20, [4], signs=[1, -1])
    table = run_comparison(make_condition_study(values.drop(columns="g000"), prior))
    assert list(table.index[table["q_value"] < 0.05]) == ["g000"]
    assert abs(table.loc["g000", "shift"]) < 2 < table.loc["g000", "magnitude"]
    assert np.isnan(table.loc["g000", "mrna_change"])


@pytest.mark.parametrize("n_samples", [6, 20])
def test_correlated_targets_without_effect_are_not_significant(n_samples):
    studies = (make_condition_study(*simulate_regulated_expression(n_samples, seed=seed)) for seed in range(6))
    assert sum(len(find_significant_tfs(mdata)) for mdata in studies) <= 1


def test_shuffled_prior_yields_no_drivers():
    values, prior = simulate_regulated_expression(20, [4] * 8)
    prior["target"] = np.random.default_rng(0).permutation(values.columns)[:360]
    assert not find_significant_tfs(make_condition_study(values.iloc[:, 12:], prior))


def test_partial_overlap_is_explained_and_family_member_is_retained():
    values, prior = simulate_regulated_expression(20, [5])
    overlapping = pd.concat([prior[:16], prior[100:110]]).assign(source="overlapping")
    paralog = prior[:28].assign(source="paralog")
    table = run_comparison(make_condition_study(values, pd.concat([prior[:150], overlapping, paralog])))
    assert set(table.index[table["q_value"] < 0.05]) == {"g000", "paralog"}
    assert table.loc["overlapping", "shift"] > 3
    assert table.loc["overlapping", "explained_by"] in {"g000", "paralog"}
    assert "paralog" in table.loc["g000", "similar_tfs"]


def test_declared_batch_effect_yields_no_drivers():
    values, prior = simulate_regulated_expression(40)
    batch = np.repeat([0, 1, 0, 1], [17, 3, 3, 17])
    values.iloc[:, 12:42] += 3 * batch[:, None]
    sample_table = make_sample_table(40, batch=batch)
    assert find_significant_tfs(make_condition_study(values, prior, sample_table)) == {"g000"}
    assert not find_significant_tfs(make_condition_study(values, prior, sample_table, covariates=["batch"]))
    confounded_table = sample_table.assign(batch=sample_table["condition"])
    with pytest.raises(InputError, match="confounded"):
        find_significant_tfs(make_condition_study(values, prior, confounded_table, covariates=["batch"]))


@pytest.mark.parametrize("with_prior", [True, False])
def test_cell_depth_and_donor_effects_yield_no_drivers(with_prior):
    cells = simulate_cell_counts(600)
    mdata = rn.create(cells, tfs=make_names("g", 12), covariates=["donor"])
    if with_prior:
        genes_by_count = cells.var_names[np.argsort(cells.X.sum(axis=0))]
        rn.pp.add_prior(mdata, pd.DataFrame({"source": np.repeat(make_names("g", 12), 10), "target": genes_by_count}))
    assert not find_significant_tfs(mdata, replicate="donor")
    with pytest.raises(InputError, match="cells are not replicates"):
        find_significant_tfs(mdata)


def test_coexpression_regulons_are_independent_of_contrast():
    values, _ = simulate_regulated_expression(60, [4])
    values.loc[values.index[30:], "g400"] += 3
    table = run_comparison(make_condition_study(values, tfs=[*make_names("g", 12), "g400"]))
    assert table.index[0] == "g000"
    assert abs(table.loc["g400", "shift"]) < table.loc["g000", "shift"] / 2
    assert table.loc["g400", "mrna_q_value"] < 1e-10


def test_network_fitted_to_compared_samples_warns():
    values, prior = simulate_regulated_expression(20, [4])
    mdata = make_condition_study(values)
    regulators = pd.Index(prior["source"].unique())
    store_network(mdata, "fitted", Network(prior, "test", True, regulators, values.columns, samples=values.index))
    with pytest.warns(RegulonetWarning, match="fitted to the samples being compared"):
        assert run_comparison(mdata, "fitted").index[0] == "g000"


def test_result_is_invariant_to_input_order():
    values, prior = simulate_regulated_expression(40, [2])
    shuffled = make_condition_study(values.iloc[::-1, ::-1], prior[::-1], make_sample_table(40))
    pd.testing.assert_frame_equal(run_comparison(shuffled), run_comparison(make_condition_study(values, prior)))


def make_rewired_study():
    values, prior = simulate_regulated_expression(80, [3])
    values.iloc[40:, 42:46] = 16 - values.iloc[40:, 42:46]
    mdata = make_condition_study(values, prior)
    run_comparison(mdata)
    return mdata


def test_reversed_slopes_are_detected():
    edges = rn.get.result(make_rewired_study(), "compare_conditions_edges")
    assert set(edges["target"][:4]) == {"g042", "g043", "g044", "g045"}
    assert (edges["reference_slope"][:4] > 0).all()
    assert (edges["test_slope"][:4] < 0).all()
    assert 4 <= (edges["q_value"] < 0.05).sum() <= 6


def test_plots_show_drivers_and_edge_changes():
    mdata = make_rewired_study()
    ax = rn.pl.drivers(mdata, n_tfs=5)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(run_comparison(mdata).index[:5])
    ax = rn.pl.edge_changes(mdata)
    assert sum(len(points.get_offsets()) for points in ax.collections) == 360
    assert "g001 → g042" in [text.get_text() for text in ax.texts]


def test_few_replicates_yield_drivers_and_empty_edge_table_after_round_trip(tmp_path):
    mdata = make_condition_study(*simulate_regulated_expression(6, [9]))
    expected = run_comparison(mdata)
    mdata.write_h5mu(tmp_path / "study.h5mu")
    mdata.write_zarr(tmp_path / "study.zarr")
    for name in "study.h5mu", "study.zarr":
        stored = rn.read(tmp_path / name)
        pd.testing.assert_frame_equal(rn.get.result(stored, "compare_conditions").set_index("tf"), expected)
        with pytest.raises(InputError, match="too few replicates"):
            rn.pl.edge_changes(stored)
    assert expected.index[0] == "g000"


@pytest.mark.parametrize("sign", [1, -1])
def test_direction_follows_signed_prior_and_is_undetermined_without_signs_or_mrna(sign):
    values, prior = simulate_regulated_expression(20, [4], signs=sign)
    values = values.drop(columns="g000")
    assert np.isnan(run_comparison(make_condition_study(values, prior)).loc["g000", "activity_change"])
    prior.loc[prior["source"] == "g000", "weight"] = sign
    prior.loc[359, "weight"] = -1
    assert run_comparison(make_condition_study(values, prior)).loc["g000", "activity_change"] > 1


def test_swapping_conditions_negates_direction_only():
    mdata = make_condition_study(*simulate_regulated_expression(12, [4, -3]))
    expected = run_comparison(mdata)
    rn.tl.compare_conditions(mdata, contrast=("condition", "control", "treated"))
    actual = rn.get.result(mdata, "compare_conditions").set_index("tf")
    pd.testing.assert_series_equal(actual["q_value"], expected["q_value"])
    pd.testing.assert_series_equal(actual["activity_change"], -expected["activity_change"])


def test_tf_without_regulon_is_listed_if_its_mrna_collapses():
    values, prior = simulate_regulated_expression(12)
    values.loc[values.index[6:], "g400"] -= 5
    table = run_comparison(make_condition_study(values, prior, tfs=[*make_names("g", 12), "g400", "g401"]))
    assert table.index[0] == "g400"
    assert table.loc["g400", "n_targets"] == 0
    assert table.loc["g400", "activity_change"] == pytest.approx(-5, abs=1)
    assert "g401" not in table.index


def test_targets_table_lists_the_changed_targets():
    values, prior = simulate_regulated_expression(20, [4])
    values.loc[values.index[10:], "g020"] += 6
    mdata = make_condition_study(values, prior)
    assert run_comparison(mdata).loc["g000", "top_targets"].startswith("g020 (+")
    targets = rn.get.result(mdata, "compare_conditions_targets").query("tf == 'g000'")
    assert set(targets["target"]) <= set(prior["target"][:30])
    assert targets["contribution"].is_monotonic_decreasing
    difference = values["g020"][10:].mean() - values["g020"][:10].mean()
    assert targets["log2_fold_change"].iloc[0] == pytest.approx(difference)


def test_second_prior_adds_evidence():
    values, prior = simulate_regulated_expression(20, [3])
    mdata = make_condition_study(values.drop(columns="g000"), prior[::2])
    rn.pp.add_prior(mdata, prior[1::2], key_added="second")
    single = run_comparison(mdata).loc["g000"]
    both = run_comparison(mdata, ["prior", "second"]).loc["g000"]
    assert both["n_targets"] == 2 * single["n_targets"]
    assert both["score"] > 1.3 * single["score"]


def test_integer_covariate_of_donors_is_continuous_for_cells():
    cells = simulate_cell_counts(600)
    cells.obs["age"] = cells.obs["donor"].map(
        dict(zip(cells.obs["donor"].unique(), [31, 45, 58, 36, 49, 62], strict=True))
    )
    prior = pd.DataFrame({"source": np.repeat(make_names("g", 12), 10), "target": cells.var_names})
    tables = []
    for offset in (0, 0.5):
        mdata = rn.create(cells, samples=cells.obs.assign(years=cells.obs["age"].astype(int) + offset))
        rn.pp.add_prior(mdata, prior)
        tables.append(run_comparison(mdata, replicate="donor", covariates=["years"]))
    pd.testing.assert_frame_equal(*tables)
