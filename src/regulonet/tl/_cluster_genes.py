"""Clusters of genes with similar expression profiles."""

from collections.abc import Sequence

import numpy as np
from mudata import MuData

from regulonet._container import schema
from regulonet._container.step import step
from regulonet._container.store import check_key, store_result
from regulonet._methods.timecourse.clustering import (
    compute_cluster_quartiles,
    compute_sample_profiles,
    compute_time_profiles,
    fit_clusters,
    summarize_responses,
)
from regulonet._methods.timecourse.data import load_time_courses, resolve_design, store_design
from regulonet._utils.logging import log_info
from regulonet._utils.validation import check_range


@step
def cluster_genes(
    mdata: MuData,
    *,
    time: str | None = None,
    series: str | Sequence[str] | None = None,
    reference: str | None = None,
    n_clusters: int | Sequence[int] | None = None,
    n_restarts: int = 8,
    layer: str | None = None,
    key_added: str = "cluster_genes",
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
) -> None:
    """Cluster the target genes by k-means, selecting the number of clusters by the BIC of Ramsey et al. (2008).

    In a time course, the changing genes are clustered on their replicate means, as differences from the reference
    scaled to a maximum magnitude of 1. If neither this step nor an earlier one received `time`, all targets are
    clustered on their z-scores across samples. BIC(K) = SSE(K)/σ² + K·M·ln N for N genes and M columns, with
    σ² = SSE(3)/(N·M).

    Parameters
    ----------
    %(mdata)s
    %(time)s
    %(series)s
    %(reference)s
    n_clusters
        The number of clusters, or the numbers to select from. None tries 3 to 50, and at most a fifth of the genes.
    n_restarts
        The number of random initialisations. Each yields a partition for every number of clusters.
    %(layer)s
    key_added
        The key of the results. A key other than the default also names the column of ``rna.var``.
    %(rng)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``rna.var["cluster"]``
        Each clustered gene's cluster. ``C1`` is the largest.
    ``uns["results"][key_added]``
        ``cluster``, ``size`` and, in a time course, the ``direction`` of the median profile and its earliest
        ``response_time``.
    ``uns["results"]["<key_added>_bic"]``
        ``n_clusters``, ``sse`` and ``bic``.
    ``uns["results"]["<key_added>_profiles"]``
        In a time course: ``cluster``, ``series``, ``time``, and the ``median``, ``lower`` and ``upper`` quartile.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> rn.tl.cluster_genes(mdata, n_clusters=3)
    >>> rn.get.result(mdata, "cluster_genes")["cluster"].tolist()
    ['C1', 'C2', 'C3']
    """
    check_key(key_added)
    check_range("n_restarts", n_restarts, 1, integer=True)
    generator = np.random.default_rng(rng)
    design = resolve_design(mdata, time, series, reference)
    if design is None:
        features = compute_sample_profiles(mdata, layer, generator)
    else:
        courses = load_time_courses(mdata, design, layer)
        profiles = compute_time_profiles(mdata, courses)
        # A time point at which no gene changes must not count as a dimension in the BIC.
        features = profiles[profiles.any(axis=1)]
    clusters, scores = fit_clusters(features, n_clusters, n_restarts, generator, n_jobs)
    summary = clusters.value_counts(sort=False).rename_axis("cluster").reset_index(name="size")
    if design is not None:
        quartiles = compute_cluster_quartiles(courses, profiles, clusters)
        summary = summary.merge(summarize_responses(quartiles), on="cluster")
        store_result(mdata, f"{key_added}_profiles", quartiles)
        store_design(mdata, design)
    schema.write_column(mdata, "var", "cluster" if key_added == "cluster_genes" else key_added, clusters)
    store_result(mdata, key_added, summary)
    store_result(mdata, f"{key_added}_bic", scores)
    log_info(f"Grouped {len(clusters):,} genes into {len(summary)} clusters.")
