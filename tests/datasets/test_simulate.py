import numpy as np
import pandas as pd
import pytest
from Bio import SeqIO, motifs
from scipy import sparse, stats

import regulonet as rn

SIZE_OPTIONS = {"n_genes": 300, "n_tfs": 20, "n_samples": 80}


@pytest.fixture(scope="module")
def study_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("study")
    rn.datasets.simulate(directory, **SIZE_OPTIONS)
    return directory


@pytest.fixture(scope="module")
def mdata():
    return rn.datasets.simulate(**SIZE_OPTIONS)


def read_table(directory, name, **options):
    return pd.read_csv(directory / name, sep="\t", **options)


def test_files_are_determined_by_seed(tmp_path):
    contents = []
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        rn.datasets.simulate(tmp_path / name, n_genes=20, n_tfs=3, n_samples=4, rng=seed)
        contents.append({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()})
    assert contents[0] == contents[1] != contents[2]


def test_files_match_returned_container(study_directory, mdata):
    loaded = rn.create(
        study_directory / "expression.tsv", samples=study_directory / "samples.csv", tfs=study_directory / "tfs.txt"
    )
    rn.pp.add_prior(loaded, study_directory / "prior.tsv")
    assert np.array_equal(loaded["rna"].X, mdata["rna"].X)
    assert loaded["rna"].obs.to_dict() == mdata["rna"].obs.to_dict()
    pd.testing.assert_frame_equal(rn.get.prior(loaded), rn.get.prior(mdata))


def test_regression_on_true_activity_recovers_signs(mdata):
    rna = mdata["rna"]
    truth = rn.get.network(mdata, "truth")
    activity = rna.obsm["true_activity"]
    fit = np.linalg.lstsq(activity - activity.mean(), rna.X - rna.X.mean(axis=0))[0]
    slopes = fit[activity.columns.get_indexer(truth["source"]), rna.var_names.get_indexer(truth["target"])]
    assert np.mean(np.sign(slopes) == np.sign(truth["weight"])) > 0.95
    assert 0.1 < np.mean(truth["weight"] < 0) < 0.5
    assert 0.4 < activity.corrwith(rna.to_df()).mean() < 0.8


@pytest.mark.parametrize("precision", [0.25, 1])
def test_prior_has_requested_precision(precision):
    mdata = rn.datasets.simulate(**SIZE_OPTIONS, prior_precision=precision)
    prior = rn.get.prior(mdata)
    true_edges = prior.merge(rn.get.network(mdata, "truth"), on=["source", "target"])
    assert len(true_edges) / len(prior) == pytest.approx(precision, abs=0.01)


def test_only_drivers_differ_between_treated_and_control(mdata):
    groups = dict(list(mdata["rna"].obsm["true_activity"].groupby(mdata["rna"].obs["condition"], observed=True)))
    differs = stats.ttest_ind(groups["treated"], groups["control"]).pvalue < 1e-4
    assert differs.tolist() == (rn.get.result(mdata, "true_tfs")["driver_effect"] != 0).tolist()


def test_planted_sites_match_motifs(study_directory):
    with (study_directory / "genome.fa").open() as fasta, (study_directory / "motifs.jaspar").open() as jaspar:
        genome = SeqIO.to_dict(SeqIO.parse(fasta, "fasta"))
        consensus = {motif.name: motif.consensus for motif in motifs.parse(jaspar, "jaspar")}
    agreement = []
    for site in read_table(study_directory, "true_sites.tsv").itertuples():
        sequence = genome[site.chrom].seq[site.start : site.end]
        sequence = sequence if site.strand == "+" else sequence.reverse_complement()
        agreement.append(np.mean(np.array(sequence) == np.array(consensus[site.source])))
    assert len(agreement) == len(read_table(study_directory, "prior.tsv"))
    assert np.mean(agreement) > 0.95


def test_target_peaks_are_delayed_by_planted_lag(study_directory):
    sample_table = pd.read_csv(study_directory / "timecourse_samples.csv", index_col=0)
    values = read_table(study_directory, "timecourse_expression.tsv", index_col=0).T
    means = values.groupby([sample_table["series"], sample_table["time"]]).mean()
    peaks = (means - means.xs(0, level="time")).abs().groupby("series").idxmax().map(lambda key: key[1])
    lags = read_table(study_directory, "true_lags.tsv")
    delays = (peaks[lags["target"]].to_numpy() - peaks[lags["source"]].to_numpy()).mean(axis=0)
    assert np.abs(delays - lags["lag"]).mean() < 10  # samples are 20 minutes or more apart


def test_planted_site_and_term_determine_cluster(study_directory):
    gmt_rows = [line.split("\t") for line in (study_directory / "gene_sets.gmt").read_text().splitlines()]
    sets = {term: genes for term, _, *genes in gmt_rows}
    sites = read_table(study_directory, "true_sites.tsv")
    clusters = read_table(study_directory, "clusters.tsv", index_col=0)["cluster"]
    for planted in read_table(study_directory, "true_site_terms.tsv").itertuples():
        bound = sites["target"][sites["in_promoter"] & (sites["source"] == planted.source)]
        assert (clusters.reindex(bound[bound.isin(sets[planted.term])]) == planted.cluster).mean() > 0.55


def test_cells_are_sparse_counts_from_multiple_donors(tmp_path):
    rna = rn.datasets.simulate(tmp_path, n_genes=40, n_tfs=4, n_samples=4, cells=200)["rna"]
    assert sparse.issparse(rna.X) and not (rna.X.data % 1).any()
    assert rna.obs.nunique().to_dict() == {"cell_type": 4, "donor": 8, "condition": 2}
    assert (rn.read(tmp_path / "cells.h5ad")["rna"].X != rna.X).nnz == 0


def test_existing_study_is_not_overwritten(tmp_path):
    (tmp_path / "counts.tsv").write_text("user data")
    with pytest.raises(rn.InputError, match="not simulated"):
        rn.datasets.simulate(tmp_path, n_genes=10, n_tfs=2, n_samples=4)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["user data"]


def test_repeated_simulation_replaces_only_unchanged_files(tmp_path):
    options = {"n_genes": 10, "n_tfs": 2, "n_samples": 4}
    rn.datasets.simulate(tmp_path, cells=200, **options)
    rn.datasets.simulate(tmp_path, rng=1, **options)
    assert not (tmp_path / "cells.h5ad").exists()
    (tmp_path / "counts.tsv").write_text("user data")
    contents = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(rn.InputError, match=r"counts\.tsv was not simulated"):
        rn.datasets.simulate(tmp_path, **options)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == contents


@pytest.mark.parametrize("options", [{"n_genes": 5}, {"n_samples": 3}, {"prior_precision": 0}, {"cells": -1}])
def test_invalid_options_raise(options):
    with pytest.raises(rn.InputError, match=f"{next(iter(options))} must be"):
        rn.datasets.simulate(**options)
