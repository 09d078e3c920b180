import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.samples import get_sample_names
from regulonet._utils.exceptions import InputError
from tests.helpers.count_studies import simulate_bulk_counts, simulate_cell_counts


def get_exclusion_reasons(source, **options):
    mdata = rn.create(source)
    rn.pp.filter_samples(mdata, **options)
    assert mdata["rna"].shape == source.shape
    assert mdata["rna"].obs["is_kept"].dtype == bool
    return mdata["rna"].obs["not_kept"].drop(get_sample_names(mdata)).to_dict()


def test_numeric_threshold_applies_published_rule_once():
    rng = np.random.default_rng(0)
    values = pd.DataFrame(10 + rng.normal(size=400) + rng.normal(size=(12, 400)) * np.linspace(0.1, 0.7, 12)[:, None])
    values = values.add_prefix("g").add_prefix("s", axis=0)
    mean_r_squared = ((values.T.corr() ** 2).sum() - 1) / 11
    assert 0 < (mean_r_squared <= 0.7).sum() < 12
    assert set(get_exclusion_reasons(values, min_r_squared=0.7)) == set(mean_r_squared.index[mean_r_squared <= 0.7])


def test_single_outlier_among_few_samples_is_excluded_alone():
    counts = simulate_bulk_counts(4)
    counts.iloc[1] = np.random.default_rng(0).permutation(counts.iloc[1])
    assert get_exclusion_reasons(counts) == {"s001": "unlike the other samples"}


def test_distinct_tissues_and_log_ratios_are_kept():
    tissues = pd.concat([simulate_bulk_counts(2, seed=seed).add_prefix(str(seed), axis=0) for seed in range(4)])
    ratios = pd.DataFrame(np.random.default_rng(0).normal(size=tissues.shape), tissues.index, tissues.columns)
    assert get_exclusion_reasons(tissues) == get_exclusion_reasons(ratios) == {}


def test_low_depth_and_user_excluded_samples_have_reasons():
    counts = simulate_bulk_counts()
    counts.iloc[2] //= 300
    assert get_exclusion_reasons(counts, exclude=["s005"]) == {"s002": "too few counts", "s005": "excluded"}


def test_cells_are_filtered_by_gene_count():
    cells = simulate_cell_counts()
    assert set(get_exclusion_reasons(cells, min_genes=50)) == set(cells.obs_names[(cells.X > 0).sum(axis=1) < 50])
    with pytest.raises(InputError, match="for bulk samples"):
        get_exclusion_reasons(cells, min_r_squared=0.7)


def test_second_call_replaces_first():
    mdata = rn.create(simulate_bulk_counts())
    rn.pp.filter_samples(mdata, exclude=["s000"])
    rn.pp.filter_samples(mdata)
    assert len(get_sample_names(mdata)) == 8


@pytest.mark.parametrize(("options", "message"), [({"min_counts": 1e12}, "No sample"), ({"exclude": ["x"]}, "'x'")])
def test_invalid_options_raise(options, message):
    with pytest.raises(InputError, match=message):
        get_exclusion_reasons(simulate_bulk_counts(), **options)
