"""k-means clustering of gene profiles, and summaries of the clusters over time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container.expression import open_log_expression
from regulonet._container.genes import get_target_genes
from regulonet._methods.timecourse.data import TimeCourses
from regulonet._methods.timecourse.gene_selection import resolve_modelled_genes
from regulonet._methods.timecourse.profiles import compute_amplitudes, compute_response_time, scale_profiles
from regulonet._stats.kmeans import BIC_BASELINE_CLUSTERS, compute_bic, fit_partitions
from regulonet._stats.pca import compute_randomized_components
from regulonet._utils.blocks import standardize
from regulonet._utils.exceptions import InputError

MAX_DEFAULT_CLUSTERS = 50
MIN_GENES_PER_CLUSTER = 5
# With more samples than this, genes are clustered on their leading principal components.
MAX_SAMPLES_WITHOUT_PCA = 300
N_COMPONENTS = 50
N_POWER_ITERATIONS = 3


def compute_time_profiles(mdata: MuData, courses: TimeCourses) -> pd.DataFrame:
    """Return time points × modelled genes, with each gene's changes scaled to a maximum magnitude of 1."""
    changes = courses.changes[resolve_modelled_genes(mdata, courses)]
    return pd.DataFrame(scale_profiles(changes.to_numpy()), columns=changes.columns)


def compute_sample_profiles(mdata: MuData, layer: str | None, rng: np.random.Generator) -> pd.DataFrame:
    """Return the z-scores of samples × targets or, with many samples, their leading components × targets."""
    values = open_log_expression(mdata, layer)
    values = values.select_genes(values.usable_genes.intersection(get_target_genes(mdata)).sort_values())
    if values.shape[0] <= MAX_SAMPLES_WITHOUT_PCA:
        return pd.DataFrame(standardize(values[:]), columns=values.genes)
    components = compute_randomized_components(
        values,
        values.statistics["mean"].to_numpy(),
        values.statistics["sd"].to_numpy(),
        n_components=N_COMPONENTS,
        n_iterations=N_POWER_ITERATIONS,
        rng=rng,
    )
    return pd.DataFrame(components, columns=values.genes)


def _resolve_cluster_counts(n_clusters: int | Sequence[int] | None, n_genes: int) -> list[int]:
    """Return the numbers of clusters among which the BIC selects."""
    if n_genes < BIC_BASELINE_CLUSTERS:
        raise InputError(f"Clustering needs at least {BIC_BASELINE_CLUSTERS} genes that vary, and there are {n_genes}.")
    if n_clusters is None:
        max_clusters = np.clip(n_genes // MIN_GENES_PER_CLUSTER, BIC_BASELINE_CLUSTERS, MAX_DEFAULT_CLUSTERS)
        return list(range(BIC_BASELINE_CLUSTERS, max_clusters + 1))
    counts = np.ravel(n_clusters)
    if not len(counts) or not np.isin(counts, np.arange(1, n_genes + 1)).all():
        raise InputError(f"n_clusters must be integers from 1 to {n_genes:,}, the number of genes, not {n_clusters!r}.")
    return counts.astype(int).tolist()


def _name_clusters(labels: np.ndarray, genes: pd.Index) -> pd.Series:
    """Return each gene's cluster as ``C1``, ``C2``, …, numbered by decreasing size."""
    codes = pd.factorize(labels)[0]
    size_rank = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    names = [f"C{index + 1}" for index in range(len(size_rank))]
    return pd.Series(pd.Categorical.from_codes(size_rank[codes], names), index=genes)


def fit_clusters(
    profiles: pd.DataFrame,
    n_clusters: int | Sequence[int] | None,
    n_restarts: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> tuple[pd.Series, pd.DataFrame]:
    """Cluster the columns of `profiles` (features × genes).

    Returns each gene's cluster in the partition of lowest BIC, and a table of ``n_clusters``, ``sse`` and ``bic``.
    """
    n_features, n_genes = profiles.shape
    counts = _resolve_cluster_counts(n_clusters, n_genes)
    partitions = fit_partitions(profiles.to_numpy().T, [BIC_BASELINE_CLUSTERS, *counts], n_restarts, rng, n_jobs)
    scores = pd.DataFrame(
        {"n_clusters": partitions.counts, "sse": partitions.errors, "bic": compute_bic(partitions, n_features)}
    )
    scores = scores[np.isin(partitions.counts, counts)]
    return _name_clusters(partitions.labels[scores["bic"].idxmin()], profiles.columns), scores


def compute_cluster_quartiles(courses: TimeCourses, profiles: pd.DataFrame, clusters: pd.Series) -> pd.DataFrame:
    """Return the ``median``, ``lower`` and ``upper`` quartile of `profiles` by ``cluster``, ``series`` and ``time``."""
    tables = []
    for cluster, members in profiles.T.groupby(clusters):
        lower, median, upper = np.quantile(members, [0.25, 0.5, 0.75], axis=0)
        tables.append(courses.points.assign(cluster=cluster, median=median, lower=lower, upper=upper))
    return pd.concat(tables)[["cluster", "series", "time", "median", "lower", "upper"]]


def summarize_responses(quartiles: pd.DataFrame) -> pd.DataFrame:
    """Return the ``direction`` of each ``cluster``'s median profile, and its earliest ``response_time`` in a series."""
    rows = []
    for cluster, profile in quartiles.groupby("cluster"):
        response_times = [
            compute_response_time(course["time"].to_numpy(), course["median"].to_numpy())
            for _, course in profile.groupby("series")
        ]
        is_induced = compute_amplitudes(profile[["median"]].to_numpy())[0] > 0
        rows.append((cluster, "induced" if is_induced else "repressed", pd.Series(response_times).min()))
    return pd.DataFrame(rows, columns=["cluster", "direction", "response_time"])
