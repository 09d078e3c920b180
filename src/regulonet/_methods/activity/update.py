"""Estimate and store an activity: on request, or when a fit finds it missing or stale."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import provenance, schema
from regulonet._container.activity import list_activity_keys, store_activity, store_projection
from regulonet._container.expression import open_log_expression, resolve_fit_layer
from regulonet._container.lazy_activity import Activity, fits_storage_limit
from regulonet._container.networks import load_prior
from regulonet._container.regulators import annotate_regulators
from regulonet._container.step import step
from regulonet._methods.activity.candidates import get_available_regulators, load_optional_prior
from regulonet._methods.activity.estimation import estimate_from_prior
from regulonet._methods.activity.metadata import (
    ActivityMetadata,
    ActivityMethod,
    TimeShift,
    load_activity_metadata,
    store_activity_metadata,
)
from regulonet._methods.activity.time_shift import shift_in_time
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Function, Option


def update_activity(
    mdata: MuData, key: str, settings: ActivityMetadata, *, rng: int | np.random.Generator, n_jobs: int | None
) -> None:
    """Estimate an activity with `settings`, and store both under `key`."""
    layer = resolve_fit_layer(mdata, settings.layer)
    expression = open_log_expression(mdata, layer, n_jobs=n_jobs)
    if settings.method is ActivityMethod.MRNA:
        candidates = get_available_regulators(mdata, expression, load_optional_prior(mdata, settings.prior))
        regulators = candidates.intersection(expression.usable_genes)
        column_indices = pd.Series(np.arange(len(regulators)), index=regulators)
        activity = Activity(expression.select_genes(regulators), expression.samples, column_indices)
    else:
        prior = load_prior(mdata, settings.prior or "prior")
        candidates = get_available_regulators(mdata, expression, prior)
        estimate = estimate_from_prior(expression, prior, candidates, settings.n_subsamples, rng)
        annotate_regulators(mdata, prior_targets=estimate.n_targets, sign_known=estimate.sign_known)
        activity = estimate.activity

    if settings.time_shift is not None:
        store_activity(mdata, key, shift_in_time(mdata, activity.to_frame(n_jobs), settings.time_shift))
    elif isinstance(activity.values, np.ndarray) or fits_storage_limit(*activity.values.shape):
        store_activity(mdata, key, activity.to_frame(n_jobs))
    else:
        store_projection(mdata, key, activity, layer)
    store_activity_metadata(mdata, key, replace(settings, layer=layer))


@step
def _tf_activity(
    mdata: MuData,
    *,
    method: str,
    prior: str | None,
    n_subsamples: int = 0,
    lag: float = 0,
    time: str | None = None,
    series: str | None = None,
    previous: str | None = None,
    layer: str | None,
    key_added: None = None,
    rng: int = 0,
    n_jobs: int | None,
) -> None:
    """Estimate an activity for a fit, as a step that is logged exactly as a call of `tl.tf_activity` would be."""
    time_shift = TimeShift(lag=lag, time=time, series=series, previous=previous) if lag else None
    settings = ActivityMetadata(
        method=ActivityMethod(method), prior=prior, layer=layer, n_subsamples=n_subsamples, time_shift=time_shift
    )
    update_activity(mdata, key_added or method, settings, rng=rng, n_jobs=n_jobs)


def ensure_activity(mdata: MuData, key: str, *, prior: str | None, layer: str | None, n_jobs: int | None) -> None:
    """Estimate the activity ``"prior"`` or ``"mrna"``, unless the stored one is supplied or up to date.

    A stale estimate is repeated with its original subsampling and time shift. Any other `key` is left as it is.
    """
    if key not in (ActivityMethod.PRIOR, ActivityMethod.MRNA):
        return
    if key == ActivityMethod.PRIOR and load_optional_prior(mdata, prior) is None:
        raise InputError(
            t"{Option('activity', 'prior')} needs a prior. Add one with {Function('pp.add_prior')}, "
            t"or pass {Option('activity', 'mrna')}."
        )
    stored = load_activity_metadata(mdata, key) if key in list_activity_keys(mdata) else None
    if stored is None:
        _tf_activity(mdata, method=key, prior=prior, layer=layer, n_jobs=n_jobs)
        return
    if stored.method in (ActivityMethod.SUPPLIED, ActivityMethod.MOTIFS, ActivityMethod.REGULONS):
        return
    has_same_inputs = stored.layer == resolve_fit_layer(mdata, layer) and stored.prior == prior
    if has_same_inputs and not provenance.find_changed_inputs(mdata, f"{schema.TF}/{key}"):
        return
    log_info(f"The inputs of the {key!r} activity have changed, so it is estimated again.")
    timing = {} if stored.time_shift is None else asdict(stored.time_shift)
    _tf_activity(mdata, method=key, prior=prior, n_subsamples=stored.n_subsamples, layer=layer, n_jobs=n_jobs, **timing)
