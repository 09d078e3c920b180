"""Every step that reads times or predecessors accepts the same sample tables."""

import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._utils.exceptions import InputError

MINUTES = 10 * np.arange(12)


def make_container(times):
    """Return one series of samples named 1 to 12. Its `previous` column is float, because the first value is NaN."""
    study = rn.datasets.simulate(n_genes=80, n_tfs=4, n_samples=12)
    values = study["rna"].to_df().set_axis([str(number) for number in range(1, 13)])
    sample_table = pd.DataFrame({"time": times, "previous": [np.nan, *range(1, 12)]}, index=values.index)
    mdata = rn.create(values, samples=sample_table)
    rn.pp.add_prior(mdata, rn.get.prior(study))
    return mdata


def run_bbsr(mdata, **options):
    rn.tl.bbsr(mdata, time="time", n_bootstraps=3, **options)
    return rn.get.network(mdata, "bbsr")


def run_tf_activity(mdata, **options):
    rn.tl.tf_activity(mdata, time="time", lag=5, key_added="shifted", **options)
    return rn.get.activity(mdata, "shifted")


def run_lagged_correlation(mdata):
    rn.tl.lagged_correlation(mdata, time="time")
    return rn.get.network(mdata, "lagged_correlation")


@pytest.mark.parametrize("run_step", [run_bbsr, run_tf_activity, run_lagged_correlation])
@pytest.mark.parametrize("template", ["{} min", "{}"])
def test_times_as_text_equal_numeric_times(run_step, template):
    actual = run_step(make_container([template.format(minutes) for minutes in MINUTES]))
    pd.testing.assert_frame_equal(actual, run_step(make_container(MINUTES)))


@pytest.mark.parametrize("run_step", [run_bbsr, run_tf_activity, run_lagged_correlation])
def test_invalid_time_raises_same_error(run_step):
    with pytest.raises(InputError, match=r"The time column 'time' .* 'late'"):
        run_step(make_container([*(f"{minutes} min" for minutes in MINUTES[:-1]), "late"]))


@pytest.mark.parametrize("run_step", [run_bbsr, run_tf_activity])
def test_numeric_predecessor_names_match_samples(run_step):
    actual = run_step(make_container(MINUTES), previous="previous")
    pd.testing.assert_frame_equal(actual, run_step(make_container(MINUTES)))
