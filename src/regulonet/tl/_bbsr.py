"""Bayesian best-subset regression, the Inferelator's method."""

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container.networks import MAX_EDGES, Network
from regulonet._container.samples import get_sample_names
from regulonet._container.step import step
from regulonet._io.tables.reader import NamesLike
from regulonet._methods.bbsr.network import build_problem, check_sample_count, fit_bbsr_network
from regulonet._methods.bbsr.time_design import INFERELATOR_TAU, build_time_design, find_time_steps
from regulonet._methods.regression.fitting import fit_network
from regulonet._methods.regression.inputs import Regression
from regulonet._utils.validation import check_range


@step
def bbsr(
    mdata: MuData,
    *,
    activity: str | None = None,
    prior: str | None = "prior",
    prior_weight: float = 1.1,
    n_bootstraps: int = 50,
    time_series: bool = True,
    time: str | None = None,
    series: str | None = None,
    previous: str | None = None,
    tau: float | None = None,
    min_gap: float = 0,
    max_gap: float | None = None,
    samples: NamesLike | None = None,
    groupby: str | None = None,
    max_edges: int = MAX_EDGES,
    layer: str | None = None,
    key_added: str = "bbsr",
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
) -> None:
    """Infer a signed network by Bayesian best-subset regression (Greenfield et al. 2013; Arrieta-Ortiz et al. 2015).

    In each bootstrap sample, a gene's candidates are its prior regulators and the ten best by CLR. They are reduced to
    ten, and the subset with the lowest expected BIC under a g-prior is fitted. Edges are ranked by the fraction of the
    residual variance that they explain, and the ranks are summed over the bootstraps.

    Parameters
    ----------
    %(mdata)s
    activity
        The predictors: ``"prior"`` (activities estimated from the prior), ``"mrna"``, ``"both"`` (one network from
        each, combined), or the key of a stored activity. None uses ``"prior"`` if there is one, else ``"mrna"``.
    prior
        The key of the prior. None uses no prior.
    prior_weight
        The g of prior edges; other edges have g = 1. The values 1, 1.1 and 1.5 are no, moderate and strong
        reinforcement.
    n_bootstraps
        The number of bootstrap samples, at most 1,000.
    time_series
        If False, treat every sample as a steady state, regardless of the sample table.
    time
        The column of the sample table that holds the times: numbers in any one unit, or durations such as ``30 min``.
        None uses the Inferelator's columns ``prevCol`` and ``del.t``, if the table has them.
    series
        The column that identifies each series. A sample's predecessor is the mean of the samples at the preceding
        time of its series. None means a single series.
    previous
        The column that names each sample's predecessor. It takes precedence over `series`.
    tau
        The time constant τ, in the unit of the times: a step of length Δ from x to x′ has the response
        ``x + (τ/Δ)(x′ − x)``. None uses the Inferelator's 45 minutes with ``del.t``, and the median gap with `time`.
    min_gap
        The shortest step. A shorter one is extended back to an earlier sample.
    max_gap
        The longest step. None uses 8τ/3, which is 120 for τ = 45.
    samples
        The samples to fit. None uses all.
    groupby
        A column of the sample table, to fit one network for each of its values. None fits a single network.
    %(max_edges)s
    %(layer)s
    %(key_added)s
    %(rng)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``uns["networks"][key_added]``
        Edges with ``weight`` (the signed rank sum, scaled to a magnitude of at most 1), ``stability`` (the fraction
        of bootstraps that selected the edge), the mean ``importance`` and ``in_prior``.
    ``rna.var["left_out"]``, ``tf.var["left_out"]``
        The reason for each excluded gene and regulator.

    An activity that had to be estimated is stored too.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> rn.tl.bbsr(mdata, n_bootstraps=5)
    >>> list(rn.get.network(mdata, "bbsr").columns[:5])
    ['source', 'target', 'weight', 'stability', 'importance']
    """
    check_range("n_bootstraps", n_bootstraps, 1, 1000)
    check_range("prior_weight", prior_weight, 1, 1000)
    if groupby is None:
        check_sample_count(get_sample_names(mdata, samples))

    def fit_regression(regression: Regression, _max_edges: int) -> tuple[Network, pd.DataFrame]:
        sample_names = regression.responses.samples
        check_sample_count(sample_names)
        design = None
        if time_series:
            steps = find_time_steps(mdata, sample_names, time=time, series=series, previous=previous)
            if steps is not None:
                default_tau = INFERELATOR_TAU if time is None else steps["gap"].median()
                design = build_time_design(sample_names, steps, default_tau if tau is None else tau, min_gap, max_gap)
        problem = build_problem(regression, design, prior_weight)
        network = fit_bbsr_network(regression, problem, int(n_bootstraps), np.random.default_rng(rng), n_jobs)
        return network, pd.DataFrame()

    fit_network(
        mdata,
        fit_regression,
        activity=activity,
        prior=prior,
        samples=samples,
        groupby=groupby,
        max_edges=max_edges,
        layer=layer,
        key_added=key_added,
        n_jobs=n_jobs,
    )
