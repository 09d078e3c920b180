from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.networks import load_network, load_prior, store_prior
from regulonet.cli import main
from tests.helpers.cell_studies import IGNORE_WEAK_PRIOR_WARNING, prepare_study, simulate_cells_and_prior

pytestmark = IGNORE_WEAK_PRIOR_WARNING

METHOD_OPTIONS = {"infer": {}, "mlasso_stars": {"n_subsamples": 5, "activity": "both"}, "bbsr": {"n_bootstraps": 2}}


@pytest.fixture
def study():
    mdata = rn.datasets.simulate(n_genes=150, n_tfs=8, n_samples=126)
    mdata["rna"].obs["type"] = np.r_[np.tile(["B", "B", "CD4/CD8", "CD4/CD8"], 30), ["rare"] * 5, [None]]
    return mdata


def extract_group(mdata, group, prior):
    """Return a new container of the samples of `group`."""
    subset = rn.create(mdata["rna"][(mdata["rna"].obs["type"] == group).to_numpy()], covariates=["batch"])
    rn.pp.add_prior(subset, prior)
    return subset


@pytest.mark.parametrize("method", METHOD_OPTIONS)
def test_group_network_equals_separate_fit(study, method, tmp_path, caplog):
    fit = getattr(rn.tl, method)
    fit(study, groupby="type", key_added="network", **METHOD_OPTIONS[method])
    assert "Skipped 1 groups with under 6 samples, less covariates: 'rare'" in caplog.text
    study.write(tmp_path / "result.h5mu")
    study = rn.read(tmp_path / "result.h5mu")
    network = load_network(study, "network")
    assert network.groups.tolist() == ["B", "CD4/CD8"]
    assert network.details["skipped_groups"] == ["rare"]
    for group in network.groups:
        subset = extract_group(study, group, rn.get.prior(study))
        fit(subset, key_added="network", **METHOD_OPTIONS[method])
        for size in (2, None):
            actual = rn.get.network(study, group=group, edges_per_gene=size)
            pd.testing.assert_frame_equal(actual, rn.get.network(subset, edges_per_gene=size))
        assert network.select_group(group).samples.tolist() == subset.obs_names.tolist()
    all_edges = pd.concat(rn.get.network(study, group=group, edges_per_gene=None) for group in network.groups)
    strongest = all_edges.sort_values("weight", key=abs, ascending=False).drop_duplicates(["source", "target"])
    np.testing.assert_array_equal(rn.get.network(study, edges_per_gene=None)["weight"].abs(), strongest["weight"].abs())


def test_group_uses_group_specific_prior(study):
    prior = load_prior(study)
    weights = np.repeat(prior.edges[["weight"]].to_numpy(), 2, axis=1)
    weights[::3, 0] = 0
    weights[1::3, 1] = 0
    store_prior(study, "prior", replace(prior, groups=pd.Index(["B", "CD4/CD8"]), by_group={"weight": weights}))
    rn.tl.infer(study, groupby="type")
    subset = extract_group(study, "B", rn.get.prior(study, group="B"))
    rn.tl.infer(subset)
    pd.testing.assert_frame_equal(rn.get.network(study, group="B"), rn.get.network(subset))


def test_group_excludes_rarely_detected_genes_and_tfs():
    adata, prior = simulate_cells_and_prior()
    tf = prior["source"].iloc[0]
    gene = prior["target"].iloc[-1]
    counts = adata.X.toarray()
    columns = adata.var_names.get_indexer([tf, gene])
    control_rows = np.flatnonzero(adata.obs["condition"] == "control")
    counts[np.ix_(control_rows, columns)] = 0
    counts[control_rows[0], columns] = 1
    adata.X = counts
    mdata = prepare_study(adata, prior, tfs=prior["source"].unique())
    rn.tl.infer(mdata, groupby="condition", max_edges=600)
    control, treated = (load_network(mdata, "network", group=name) for name in ("control", "treated"))
    assert tf in treated.regulators and gene in treated.targets
    assert tf not in control.regulators and gene not in control.targets
    assert len(control.edges) == len(treated.edges) == 300
    assert len(rn.get.network(mdata, group="control", edges_per_gene=1)) == len(control.targets)


def test_only_small_groups_raise(study):
    with pytest.raises(rn.InputError, match="No group of 'replicate' has the 6 samples"):
        rn.tl.infer(study, groupby="replicate")


def test_cli_writes_edges_of_each_group(tmp_path):
    adata, prior = simulate_cells_and_prior()
    adata.write(tmp_path / "cells.h5ad")
    prior.to_csv(tmp_path / "prior.csv", index=False)
    paths = ["--expression", tmp_path / "cells.h5ad", "--prior", tmp_path / "prior.csv", "--out", tmp_path]
    assert main(["infer", *map(str, paths), "--groupby", "condition", "--on-disk", "--edges-per-gene", "2"]) == 0
    written = pd.read_csv(tmp_path / "network.tsv", sep="\t")
    mdata = rn.read(tmp_path / "result.h5mu")
    assert written["group"].unique().tolist() == ["control", "treated"]
    for group, edges in written.groupby("group"):
        np.testing.assert_allclose(edges["weight"], rn.get.network(mdata, group=group, edges_per_gene=2)["weight"])
