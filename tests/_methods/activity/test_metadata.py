import json

import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._container.provenance import find_producing_step
from regulonet._methods.activity.metadata import METADATA_KEY, ActivityMethod, load_activity_metadata
from regulonet._methods.regression.inputs import set_up_regression
from tests.helpers.fitting import create_container, fit_edges, simulate_tables

ESTIMATION_OPTIONS = {"n_subsamples": np.int64(3), "lag": 0.5, "time": "hours"}


@pytest.fixture
def mdata():
    expression, truth = simulate_tables()
    sample_table = pd.DataFrame({"hours": np.arange(60)}, index=expression.index)
    return create_container(expression, truth[truth["source"] != "T1"], samples=sample_table, tfs=truth["source"])


def test_implicit_estimate_is_logged_like_explicit_call(mdata):
    explicit = mdata.copy()
    rn.tl.tf_activity(explicit)
    rn.tl.infer(mdata)
    assert find_producing_step(mdata, "tf/prior") == find_producing_step(explicit, "tf/prior")


def test_stale_estimate_is_repeated_with_same_settings(mdata):
    rn.tl.tf_activity(mdata, **ESTIMATION_OPTIONS)
    rn.pp.add_prior(mdata, simulate_tables()[1])
    expected = mdata.copy()
    rn.tl.tf_activity(expected, **ESTIMATION_OPTIONS)
    rn.tl.infer(mdata)
    pd.testing.assert_frame_equal(rn.get.activity(mdata, "prior"), rn.get.activity(expected, "prior"))


def test_supplied_activity_replaces_metadata_and_is_not_reestimated(mdata):
    rn.tl.tf_activity(mdata)
    supplied = mdata["rna"].to_df()[["T2", "T3"]]
    rn.pp.add_activity(mdata, supplied, key_added="prior")
    rn.tl.infer(mdata, activity="prior")
    assert load_activity_metadata(mdata, "prior").method is ActivityMethod.SUPPLIED
    np.testing.assert_allclose(rn.get.activity(mdata, "prior"), supplied)


def test_fit_does_not_read_settings_from_step_log(mdata):
    rn.tl.tf_activity(mdata, **ESTIMATION_OPTIONS)
    without_log = mdata.copy()
    without_log.uns["regulonet"] = {**mdata.uns["regulonet"], "steps": "[]"}
    pd.testing.assert_frame_equal(fit_edges("infer", without_log), fit_edges("infer", mdata))


def test_migration_recovers_metadata_from_step_log(mdata):
    rn.tl.tf_activity(mdata, **ESTIMATION_OPTIONS)
    rn.tl.tf_activity(mdata, method="mrna", prior=None, key_added="transcripts")
    rn.tl.tf_activity(mdata, key_added="overwritten")
    rn.pp.add_activity(mdata, mdata["rna"].to_df()[["T2"]], key_added="overwritten")
    format_1 = mdata.copy()
    format_1.uns["regulonet"] = {**mdata.uns["regulonet"], "format_version": 1}
    del format_1.uns["regulonet"][METADATA_KEY]
    rn.get.activity(format_1, "prior")
    assert list(json.loads(format_1.uns["regulonet"][METADATA_KEY])) == ["prior", "transcripts", "overwritten"]
    for key in ("prior", "transcripts", "overwritten"):
        assert load_activity_metadata(format_1, key) == load_activity_metadata(mdata, key)


def test_set_up_regression_does_not_write(mdata):
    rn.tl.tf_activity(mdata)
    original = mdata.copy()
    set_up_regression(mdata, activity="prior", prior="prior", layer=None)
    for modality in ("rna", "tf"):
        pd.testing.assert_frame_equal(mdata[modality].var, original[modality].var)
    assert mdata.uns["regulonet"] == original.uns["regulonet"]
