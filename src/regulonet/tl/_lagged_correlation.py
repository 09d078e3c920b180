"""Time-lagged correlation between regulators and target genes."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from mudata import MuData

from regulonet._container import store
from regulonet._container.labels import ExclusionReason
from regulonet._container.networks import MAX_EDGES, Network, store_network
from regulonet._container.regulators import annotate_regulators
from regulonet._container.step import step
from regulonet._io.tables.reader import NamesLike
from regulonet._methods.timecourse.correlation import (
    build_lagged_edges,
    draw_null_genes,
    find_candidate_regulators,
    find_exclusion_reasons,
    find_null_candidates,
    resolve_lags,
    select_supported_series,
)
from regulonet._methods.timecourse.data import load_time_courses, require_design, store_design
from regulonet._methods.timecourse.gene_selection import resolve_modelled_genes, select_varying_genes
from regulonet._methods.timecourse.lags import PRIOR_SHAPE, compute_lag_prior
from regulonet._methods.timecourse.model import METHOD_NAME, LagModel
from regulonet._utils.logging import log_info
from regulonet._utils.validation import check_range


@step
def lagged_correlation(
    mdata: MuData,
    *,
    time: str | None = None,
    series: str | Sequence[str] | None = None,
    reference: str | None = None,
    lags: Sequence[float] | None = None,
    lag_mean: float | None = None,
    lag_shape: float = PRIOR_SHAPE,
    prior_fraction: float = 0.08,
    regulator_fdr: float | None = 0.05,
    null_genes: NamesLike | None = None,
    gene_sets: str | None = None,
    max_edges: int | None = MAX_EDGES,
    layer: str | None = None,
    key_added: str = "lagged_correlation",
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
) -> None:
    """Test every regulator against every changing gene by time-lagged correlation (Ramsey et al. 2008).

    The regulator at time t is correlated with the target at t + τ, over all series jointly. The best lag is the one
    whose ρ² has the smallest tail probability among pairs of null genes. That probability is weighted by a prior on
    the lag and compared with the same statistic of the null pairs, so the p-value accounts for the choice of lag.

    Parameters
    ----------
    %(mdata)s
    %(time)s
    %(series)s
    %(reference)s
    lags
        The lags to test, in the unit of the times. None uses nine lags from 0 to four sampling intervals, or to less
        if the series are short. A series that is too short or too sparse for the largest lag is excluded.
    lag_mean
        The mean of the gamma prior on the lag. None uses 45/80 of the largest lag, as in the paper.
    lag_shape
        The shape of that prior, at least 1.
    prior_fraction
        The expected fraction of true pairs, which sets the weight of the prior.
    regulator_fdr
        Correlate only the regulators that have a trend at this FDR or, if most time points have no replicates, that
        change twofold or as much as the median target. None correlates all regulators that vary.
    null_genes
        Genes known not to be regulators, of which up to 500 are drawn. None uses the other changing genes.
    gene_sets
        The key of stored gene sets, such as GO terms. Null genes must then be in at least three sets, because a gene
        of unknown function may be a regulator. None applies no filter.
    max_edges
        The maximum number of edges to store. None stores all.
    %(layer)s
    %(key_added)s
    %(rng)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``uns["networks"][key_added]``
        Edges with ``weight`` (−log₁₀ p, signed by ρ, with ties broken by ρ²), ``lag``, ``correlation``, ``p_value``
        and ``q_value``.
    ``tf.var["left_out"]``
        The reason for each regulator that was not tested.

    Examples
    --------
    >>> import numpy as np, pandas as pd, regulonet as rn
    >>> values = np.random.default_rng(0).normal(size=(30, 60)).cumsum(axis=0) + 50
    >>> values[2:, 1] = values[:-2, 0]  # g1 repeats g0 two hours later
    >>> table = pd.DataFrame(values).rename(index="s{}".format, columns="g{}".format)
    >>> samples = pd.DataFrame({"hours": range(30)}, index=table.index)
    >>> mdata = rn.create(table, samples=samples, tfs=["g0"], scale="log")
    >>> rn.tl.lagged_correlation(mdata, time="hours", lags=[0, 1, 2, 3])
    >>> rn.get.network(mdata, "lagged_correlation").loc[:0, ["source", "target", "lag"]]
      source target  lag
    0     g0     g1  2.0
    """
    store.check_key(key_added)
    check_range("prior_fraction", prior_fraction, 0, 1, closed="left")
    check_range("lag_shape", lag_shape, 1)
    if lag_mean is not None:
        check_range("lag_mean", lag_mean, 0, closed="right")
    design = require_design(mdata, time, series, reference)
    all_courses = load_time_courses(mdata, design, layer)
    candidates = find_candidate_regulators(mdata)
    lag_grid = resolve_lags(all_courses, lags)
    series_names = select_supported_series(all_courses, lag_grid[-1])
    courses = all_courses.select_series(series_names)

    targets = select_varying_genes(courses, resolve_modelled_genes(mdata, all_courses))
    exclusion_reasons = find_exclusion_reasons(mdata, courses, candidates, targets, regulator_fdr)
    regulators = candidates[exclusion_reasons == ExclusionReason.NONE]
    null_candidates = find_null_candidates(mdata, targets, null_genes, gene_sets).difference(candidates)
    model = LagModel(
        design=design,
        layer=layer,
        series=series_names,
        lags=lag_grid.tolist(),
        lag_prior=compute_lag_prior(lag_grid, lag_mean, lag_shape).tolist(),
        prior_fraction=float(prior_fraction),
        null_genes=draw_null_genes(courses, null_candidates, np.random.default_rng(rng)).tolist(),
        unchanged_regulators=candidates[exclusion_reasons == ExclusionReason.NO_TREND].tolist(),
    )
    edges = build_lagged_edges(
        model, model.compute_statistics(courses, regulators, targets, n_jobs), regulators, targets
    )

    network = Network(
        edges=edges,
        method=METHOD_NAME,
        signed=True,
        regulators=regulators,
        targets=targets,
        samples=courses.samples,
        details=asdict(model),
    )
    store_network(mdata, key_added, network, max_edges=max_edges)
    annotate_regulators(mdata, left_out=exclusion_reasons)
    store_design(mdata, design)
    log_info(
        f"Correlated {len(regulators):,} regulators with {len(targets):,} genes "
        f"at lags {lag_grid[0]:g} to {lag_grid[-1]:g}."
    )
