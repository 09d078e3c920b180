import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse

import regulonet as rn
from regulonet._utils.exceptions import InputError
from tests.helpers.planted_courses import DESIGN_OPTIONS, TARGETS, make_course_container, make_course_tables


def test_planted_modules_are_recovered_regardless_of_order_and_n_jobs():
    values, sample_table = make_course_tables()
    first = make_course_container(values, sample_table)
    second = make_course_container(values.iloc[::-1, ::-1], sample_table)
    rn.tl.cluster_genes(first, **DESIGN_OPTIONS, n_jobs=1)
    rn.tl.cluster_genes(second, **DESIGN_OPTIONS, n_jobs=2)
    clusters = first["rna"].var["cluster"]
    assert clusters.to_dict() == second["rna"].var["cluster"].to_dict()
    assert sorted(clusters[genes].nunique() for genes in TARGETS.values()) == [1, 1, 1]
    assert clusters[[genes[0] for genes in TARGETS.values()]].is_unique
    summary = rn.get.result(first, "cluster_genes")
    scores = rn.get.result(first, "cluster_genes_bic")
    assert summary["size"].is_monotonic_decreasing
    assert len(summary) == scores["n_clusters"][scores["bic"].idxmin()]


def test_profiles_and_response_times():
    shapes = {"early": [0, 1, 1, 1], "late": [0, 0, 0, 1], "down": [0, 0, -0.5, -1]}
    genes = {f"{name}{size}": 9 + size * np.array(shape) for name, shape in shapes.items() for size in (1.5, 2, 3)}
    values = pd.DataFrame(genes | {"flat": 3.5}, index=list("abcd"))
    mdata = rn.create(values, samples=pd.DataFrame({"time": [0, 10, 20, 60]}, index=values.index))
    rn.tl.cluster_genes(mdata, time="time")
    clusters = mdata["rna"].var["cluster"]
    summary = rn.get.result(mdata, "cluster_genes").set_index("cluster").loc[clusters[["early2", "late2", "down2"]]]
    assert summary["response_time"].tolist() == [2.5, 30, 15]
    assert summary["direction"].tolist() == ["induced", "induced", "repressed"]
    profiles = rn.get.result(mdata, "cluster_genes_profiles")
    assert profiles["median"][profiles["cluster"] == clusters["down2"]].tolist() == shapes["down"]
    assert pd.isna(clusters["flat"])
    assert rn.get.result(mdata, "cluster_genes_bic")["bic"].item() == pytest.approx(3 * 3 * np.log(9), abs=1e-2)


@pytest.mark.parametrize("n_samples", [20, 400])
def test_clustering_without_time_course(n_samples):
    rng = np.random.default_rng(0)
    truth = np.repeat(range(5), 20)
    values = rng.normal(size=(n_samples, 5))[:, truth] * rng.uniform(1, 3, 100) + rng.normal(8, 0.2, (n_samples, 100))
    mdata = rn.create(AnnData(sparse.csr_matrix(values)))
    mdata["rna"].var["cluster"] = "user label"
    rn.tl.cluster_genes(mdata)
    clusters = mdata["rna"].var["regulonet_cluster"]
    assert clusters.nunique() == len(set(zip(truth, clusters, strict=True))) == 5
    assert (mdata["rna"].var["cluster"] == "user label").all()
    rn.tl.cluster_genes(mdata, n_clusters=2, key_added="halves")
    assert mdata["rna"].var["halves"].nunique() == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 1000}, "n_clusters must be integers"),
        ({"n_restarts": 0}, "n_restarts must be an integer >= 1"),
        ({"series": "stimulus"}, "needs time="),
        ({"time": "hours"}, "no column 'hours'"),
    ],
)
def test_invalid_options_raise(options, message):
    with pytest.raises(InputError, match=message):
        rn.tl.cluster_genes(make_course_container(), **options)
