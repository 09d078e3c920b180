import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulonet as rn
from regulonet._utils.exceptions import InputError
from tests.helpers.supplied_networks import make_gene_names, write_and_read

TFS = make_gene_names(8)


def infer_edges(mdata, n_bootstraps=5, **options):
    rn.tl.bbsr(mdata, n_bootstraps=n_bootstraps, **options)
    return rn.get.network(mdata, "bbsr", edges_per_gene=None)


def make_noise(n_samples=60, n_genes=30):
    values = np.random.default_rng(0).normal(size=(n_samples, n_genes))
    return pd.DataFrame(values, index=[f"s{row}" for row in range(n_samples)], columns=make_gene_names(n_genes))


def get_stability(edges, source, target):
    return edges["stability"][(edges["source"] == source) & (edges["target"] == target)].sum()


@pytest.mark.parametrize("activity", ["prior", "mrna", "both"])
def test_recovers_simulated_network(activity, tmp_path):
    mdata = rn.datasets.simulate(n_genes=200, n_tfs=12)
    edges = infer_edges(mdata, activity=activity)
    truth = rn.get.network(mdata, "truth", edges_per_gene=None)
    true_positives = edges.head(100).merge(truth, on=["source", "target"])
    assert len(true_positives) >= 70
    assert (true_positives["weight_x"] * true_positives["weight_y"] > 0).mean() > 0.75
    assert edges["weight"].abs().between(0, 1, inclusive="right").all()
    pd.testing.assert_frame_equal(rn.get.network(write_and_read(mdata, tmp_path), "bbsr", edges_per_gene=None), edges)


def test_result_depends_on_seed_but_not_on_order_sparsity_or_n_jobs():
    values = make_noise().abs()
    expected = infer_edges(rn.create(values, tfs=TFS, scale="log"), n_jobs=1)
    reordered = rn.create(values.iloc[::-1, ::-1], tfs=TFS[::-1], scale="log")
    reordered["rna"].X = sparse.csr_matrix(reordered["rna"].X)
    pd.testing.assert_frame_equal(infer_edges(reordered, n_jobs=2), expected)
    assert not infer_edges(reordered, rng=1).equals(expected)


def test_noise_yields_no_stable_edges_or_self_edges():
    edges = infer_edges(rn.create(make_noise(200), tfs=TFS), 50)
    assert edges["stability"].max() < 0.8
    assert (edges["source"] != edges["target"]).all()


def test_single_regulator_with_constant_genes():
    # `spike` is constant in the bootstraps that omit the first sample.
    values = make_noise().assign(flat=1.0, spike=np.eye(60)[0], g1=lambda table: table["g1"] / 5 - table["g0"])
    edges = infer_edges(rn.create(values, tfs=["g0"]), 20)
    assert edges.iloc[0][["target", "stability"]].tolist() == ["g1", 1]
    assert edges["weight"][0] == -1
    assert "flat" not in set(edges["target"])
    assert edges.notna().all(axis=None)


def test_batch_covariate_removes_spurious_edge():
    values = make_noise(200)
    batch = np.arange(200) % 2
    values[["g0", "g20"]] += 6 * batch[:, None]
    sample_table = pd.DataFrame({"batch": batch}, index=values.index)
    unadjusted = infer_edges(rn.create(values, samples=sample_table, tfs=TFS, covariates=[]), 10)
    adjusted = infer_edges(rn.create(values, samples=sample_table, tfs=TFS, covariates=["batch"]), 10)
    assert get_stability(unadjusted, "g0", "g20") == 1
    assert get_stability(adjusted, "g0", "g20") < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_bootstraps": 0}, "n_bootstraps"),
        ({"prior_weight": 0.5}, "prior_weight"),
        ({"samples": ["s0", "s1", "s2"]}, "at least 6 samples"),
        ({"series": "course"}, "needs time="),
        ({"time": "course"}, "must hold numbers"),
        ({"time": "minutes", "tau": 0}, "tau must be a number > 0"),
        ({"time": "minutes", "min_gap": 5, "max_gap": 2}, "min_gap=5 must be between 0 and max_gap=2"),
    ],
)
def test_invalid_options_raise(options, message):
    values = make_noise()
    sample_table = pd.DataFrame({"course": "a", "minutes": np.arange(60)}, index=values.index)
    with pytest.raises(InputError, match=message):
        rn.tl.bbsr(rn.create(values, samples=sample_table, tfs=["g0"]), **options)


def test_time_series_recover_delayed_edge_from_either_table_format():
    values = make_noise(120)
    values["g20"] = values["g20"] / 5 + np.roll(values["g0"], 1)
    course, step = np.divmod(np.arange(120), 10)
    time_table = pd.DataFrame({"course": course, "hours": step * 0.75}, index=values.index)
    predecessor_table = pd.DataFrame({"prevCol": np.roll(values.index, 1), "del.t": 45}, index=values.index)
    expected = infer_edges(rn.create(values, samples=time_table, tfs=TFS), series="course", time="hours")
    mdata = rn.create(values, samples=predecessor_table.where(time_table["hours"] > 0), tfs=TFS)
    pd.testing.assert_frame_equal(infer_edges(mdata), expected)
    assert expected.iloc[0, :3].tolist() == ["g0", "g20", 1]
    assert get_stability(infer_edges(mdata, time_series=False), "g0", "g20") < 0.5
