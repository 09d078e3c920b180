import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regulonet as rn
from benchmarks import regulons as benchmark
from regulonet._container import lazy_activity
from regulonet._utils import blocks
from tests.helpers.cell_studies import prepare_study
from tests.helpers.typed_cells import GENES, TF_BY_TYPE, build_prior, prepare_typed_cells, simulate_typed_cells

PRIOR = build_prior()


def score(mdata, regulons=PRIOR, **options):
    rn.tl.score_regulons(mdata, regulons=regulons, **options)
    return rn.get.activity(mdata, "regulons")


def compute_expected_scores(values, regulons):
    weights = regulons.pivot(index="target", columns="source", values="weight").fillna(0)
    z_scores = (values - values.mean()) / values.std()
    return z_scores[weights.index] @ (weights / weights.abs().sum())


def compute_proportions(cells):
    counts = cells.to_df().astype(float)
    return counts.div(counts.sum(axis=1), axis=0)


def test_cell_scores_equal_weighted_mean_of_standardised_proportions():
    regulons = PRIOR.assign(weight=PRIOR["weight"] * np.linspace(0.2, 1, len(PRIOR)))
    self_edge = pd.DataFrame({"source": ["TFA"], "target": ["TFA"], "weight": [1.0]})
    actual = score(prepare_typed_cells(), pd.concat([regulons, self_edge]))
    expected = compute_expected_scores(compute_proportions(simulate_typed_cells()), regulons)
    np.testing.assert_allclose(actual[expected.columns], expected, atol=1e-4)


def test_bulk_scores_use_adjusted_log_values():
    mdata = rn.datasets.simulate(n_genes=200, n_tfs=6, n_samples=30)
    regulons = rn.get.prior(mdata).query("source != target")
    values = mdata["rna"].to_df().astype(float)
    expected = compute_expected_scores(values - values.groupby(mdata["rna"].obs["batch"]).transform("mean"), regulons)
    np.testing.assert_allclose(score(mdata, regulons)[expected.columns], expected, atol=1e-4)


@pytest.mark.parametrize("base", [2, np.e, 10])
def test_log_normalised_input_gives_scores_of_counts(base):
    cells = simulate_typed_cells()
    cells.X = np.log1p(1e4 * compute_proportions(cells).to_numpy()) / np.log(base)
    np.testing.assert_allclose(score(rn.create(cells)), score(prepare_typed_cells()), atol=1e-3)


def test_mean_score_of_each_type_is_independent_of_depth():
    mdata = prepare_typed_cells(3000)
    scores = score(mdata)
    obs = mdata["rna"].obs
    for cell_type, tf in TF_BY_TYPE.items():
        cell_type_scores = scores[tf][obs["cell_type"] == cell_type]
        deep, shallow = (group for _, group in cell_type_scores.groupby(obs["depth"]))
        assert stats.ttest_ind(deep, shallow, equal_var=False).pvalue > 0.005


def test_covariates_are_removed():
    mdata = prepare_study(simulate_typed_cells(), PRIOR, covariates=["cell_type"])
    assert score(mdata).groupby(mdata["rna"].obs["cell_type"]).mean().abs().max(axis=None) < 1e-4


@pytest.mark.parametrize("fitted_by_id", [False, True])
def test_regulons_score_another_data_set_with_fewer_genes(fitted_by_id):
    cells = simulate_typed_cells()
    if fitted_by_id:
        ids = [f"ENSG{index:011}" for index in range(cells.n_vars)]
        cells.var = pd.DataFrame({"symbol": cells.var_names.to_numpy()}, index=ids)
    regulons = rn.get.regulons(prepare_study(cells, PRIOR), "prior")
    other = simulate_typed_cells(seed=1)
    other = rn.create(other[:, ~other.var_names.isin([*TF_BY_TYPE.values(), *GENES[:5]])][:, ::-1].copy())
    rn.pp.normalize(other)
    means = score(other, regulons).groupby(other["rna"].obs["cell_type"]).mean()
    assert means.idxmax(axis=1).to_dict() == TF_BY_TYPE


def test_streamed_scores_equal_stored_ones_after_saving(tmp_path, monkeypatch):
    expected = score(prepare_typed_cells())
    monkeypatch.setattr(lazy_activity, "MAX_STORED_ELEMENTS", 100)
    monkeypatch.setattr(blocks, "BLOCK_ELEMENTS", 2**13)
    simulate_typed_cells().write_h5ad(tmp_path / "cells.h5ad")
    mdata = prepare_study(tmp_path / "cells.h5ad", PRIOR, on_disk=True)
    serial = score(mdata, n_jobs=1)
    assert "regulons" in mdata.uns["projections"] and serial.equals(score(mdata, n_jobs=3))
    rn.write(mdata, tmp_path / "result.h5mu")
    actual = rn.get.activity(rn.read(tmp_path / "result.h5mu"), "regulons", regulators=["TFD", "TFA"])
    np.testing.assert_allclose(actual[["TFD", "TFA"]], expected[["TFD", "TFA"]], atol=1e-4)


def test_scores_add_no_candidate_regulators_to_later_fit():
    mdata = prepare_typed_cells()
    score(mdata, PRIOR.assign(source="Other" + PRIOR["source"]))
    rn.tl.tf_activity(mdata, method="mrna")
    assert set(rn.get.activity(mdata, "mrna").columns) == set(PRIOR["source"])


def test_missing_regulons_raise_errors_that_name_the_cause():
    with pytest.raises(rn.InputError, match="No regulator of 'prior' has 3 targets"):
        rn.tl.score_regulons(prepare_typed_cells(fold_change=1), "prior")
    with pytest.raises(rn.InputError, match="min_targets=50"):
        score(prepare_typed_cells(), min_targets=50)
    with pytest.raises(rn.InputError, match=r"pp\.normalize"):
        score(rn.create(simulate_typed_cells()))


@pytest.mark.filterwarnings("ignore::regulonet.RegulonetWarning")
def test_interferon_tf_is_among_first_three_of_every_type(data):
    cells = benchmark.load_cells(data, benchmark.INTERFERON)
    scores = benchmark.score_with_regulonet(benchmark.prepare_study(data, cells))
    assert all(rank <= 3 for rank in benchmark.summarize_interferon(scores, cells.obs).values())


def test_lineage_tfs_rank_first_in_blood_cells(data):
    cells = benchmark.load_cells(data, benchmark.PBMC)
    mdata = benchmark.prepare_study(data, cells)
    rn.tl.score_regulons(mdata, "prior")
    summary = benchmark.summarize_lineages(rn.get.activity(mdata, "regulons"), cells.obs)
    assert summary["in top 10, of 14"] >= 10 and summary["other lineages' TFs in a top 10"] <= 2
    assert summary["mean AUC"] > 0.88 and summary["lowest AUC"] > 0.6
