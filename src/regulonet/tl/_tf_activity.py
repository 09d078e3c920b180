"""Estimate the activity of each regulator in each sample."""

from typing import Literal

import numpy as np
from mudata import MuData

from regulonet._container.step import step
from regulonet._methods.activity.metadata import ActivityMetadata, ActivityMethod, TimeShift
from regulonet._methods.activity.update import update_activity
from regulonet._utils.validation import check_choice


@step
def tf_activity(
    mdata: MuData,
    *,
    method: Literal["prior", "mrna"] = "prior",
    prior: str | None = "prior",
    n_subsamples: int = 0,
    lag: float = 0,
    time: str | None = None,
    series: str | None = None,
    previous: str | None = None,
    layer: str | None = None,
    key_added: str | None = None,
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
) -> None:
    """Estimate TF activities from the expression of their targets, or take their mRNA (Miraldi et al. 2019).

    With expression X and prior P, the activities A minimise ``‖X − PA‖²``. A TF needs at least four measured targets.
    An unsigned prior cannot distinguish an active repressor from an inactive activator, so an activity that is
    significantly anticorrelated with its TF's mRNA is negated. Without a significant correlation of either sign,
    ``sign_known`` is false.

    Parameters
    ----------
    %(mdata)s
    method
        ``"prior"`` solves for the activities. ``"mrna"`` takes the expression of each TF's gene.
    prior
        The key of the prior. None is the default prior for ``method="prior"``, and no prior for ``method="mrna"``,
        where a prior only supplies candidate regulators.
    n_subsamples
        Take the median of this many estimates, each from 63% of every TF's prior edges. 0 uses all edges, once.
    lag
        Shift the activities back in time by this much, in the unit of `time`, so that they precede their targets.
    time
        The column of the sample table that holds each sample's time. Required with a `lag`.
    series
        The column that assigns samples to time series. A sample's predecessor is the mean of the samples at the
        preceding time of its series. None makes all samples one series.
    previous
        The column that names each sample's predecessor, instead of `series`.
    %(layer)s
    key_added
        The key under which the activity is stored. None uses the name of the `method`.
    %(rng)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``mdata["tf"].layers[key_added]``, ``mdata["tf"].X``
        Samples × regulators.
    ``uns["projections"][key_added]``
        Instead of the layer, beyond 16 million samples × regulators: the weights that map expression to activities.
        `rn.get.activity` reads either form.
    ``mdata["tf"].var``
        With ``method="prior"``: ``prior_targets`` (the number of measured targets) and ``sign_known``.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10, n_samples=30)
    >>> rn.tl.tf_activity(mdata)
    >>> rn.get.activity(mdata, "prior").shape
    (30, 10)
    """
    check_choice("method", method, ("prior", "mrna"))
    time_shift = TimeShift(lag=lag, time=time, series=series, previous=previous) if lag else None
    settings = ActivityMetadata(
        method=ActivityMethod(method), prior=prior, layer=layer, n_subsamples=n_subsamples, time_shift=time_shift
    )
    update_activity(mdata, key_added or method, settings, rng=rng, n_jobs=n_jobs)
