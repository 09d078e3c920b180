"""Selection of the genes that change over a time course."""

from typing import Literal

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.genes import get_gene_names, get_target_genes
from regulonet._container.labels import ExclusionReason
from regulonet._methods.timecourse.data import TimeCourses
from regulonet._methods.timecourse.profiles import MIN_SERIES_TIMES, compute_trend_p_values
from regulonet._stats.multiple_testing import adjust_p_values
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info

type SelectionMethod = Literal["auto", "trend", "amplitude"]

CHANGING_COLUMN = "is_changing"
DEFAULT_TREND_FDR = 1e-4
MIN_LOG2_CHANGE = 1.0
# With fewer genes, both the clusters and the null distribution are unreliable.
MIN_GENES = 300
MAX_GENES = 2000


def get_unexpressed_genes(mdata: MuData) -> pd.Index:
    """Return the genes that `pp.select_genes` excluded for low expression."""
    genes = get_gene_names(mdata)
    reasons = schema.read_column(mdata, "var", "not_selected")
    if reasons is None:
        return genes[:0]
    return genes[(reasons == ExclusionReason.BARELY_EXPRESSED.value).to_numpy(dtype=bool)]


def has_trend(courses: TimeCourses, genes: pd.Index, fdr: float) -> np.ndarray:
    """Return whether each of `genes` has a trend in any series, with the FDR controlled within each series."""
    is_significant = np.zeros(len(genes), dtype=bool)
    changes = courses.changes[genes].to_numpy()
    replicates = courses.points["replicates"].to_numpy().clip(1)
    for name, rows, times in courses.iterate_series():
        if len(times) >= MIN_SERIES_TIMES:
            within_ss = courses.within_ss.loc[name, genes].to_numpy()
            p_values = compute_trend_p_values(times, changes[rows], replicates[rows], within_ss)
            is_significant |= adjust_p_values(p_values) <= fdr
    return is_significant


def is_responsive(courses: TimeCourses, genes: pd.Index, targets: pd.Index, fdr: float) -> np.ndarray:
    """Return whether each of `genes` has a trend or, without replicates, changes twofold or as much as most `targets`.

    Without replicates, the trend test has power only in long series.
    """
    is_significant = has_trend(courses, genes, fdr)
    if courses.is_replicated:
        return is_significant
    amplitudes = courses.changes.abs().max()
    return is_significant | (amplitudes[genes].to_numpy() >= min(MIN_LOG2_CHANGE, amplitudes[targets].median()))


def select_varying_genes(courses: TimeCourses, genes: pd.Index) -> pd.Index:
    """Return those of `genes` that are usable and not constant over `courses`, sorted."""
    usable_genes = courses.changes.columns
    return usable_genes[usable_genes.isin(genes) & (np.ptp(courses.changes.to_numpy(), axis=0) > 0)]


def find_changing_genes(
    courses: TimeCourses,
    genes: pd.Index,
    method: SelectionMethod = "auto",
    fdr: float = DEFAULT_TREND_FDR,
    n_genes: int | None = None,
) -> pd.Index:
    """Select among `genes` by their trend or by their largest change from the reference, and return them sorted."""
    genes = select_varying_genes(courses, genes)
    amplitudes = courses.changes[genes].abs().max().sort_values(ascending=False, kind="stable")
    if method == "trend" or (method == "auto" and courses.is_replicated):
        significant = genes[has_trend(courses, genes, fdr)]
        log_info(f"{len(significant):,} of {len(genes):,} genes have a trend at FDR {fdr:g}.")
        if method == "trend" or len(significant) >= MIN_GENES:
            return amplitudes.index[amplitudes.index.isin(significant)][:n_genes].sort_values()
    n_selected = n_genes or np.clip((amplitudes >= MIN_LOG2_CHANGE).sum(), MIN_GENES, MAX_GENES)
    selected = amplitudes.iloc[:n_selected]
    log_info(
        f"Selected the {len(selected):,} of {len(genes):,} genes that change most (by {selected.min():.2g} or more)."
    )
    return selected.index.sort_values()


def _are_targets_specified(mdata: MuData, targets: pd.Index) -> bool:
    """Return whether `targets` result from a list or a filter, rather than being all expressed genes."""
    if schema.read_column(mdata, "var", "not_selected") is None:
        return schema.read_column(mdata, "var", "is_target") is not None
    return len(targets) + len(get_unexpressed_genes(mdata)) < len(get_gene_names(mdata))


def resolve_modelled_genes(mdata: MuData, courses: TimeCourses) -> pd.Index:
    """Return the genes to model, sorted: those marked as changing, else the specified targets, else a default set."""
    is_changing = schema.read_column(mdata, "var", CHANGING_COLUMN)
    targets = get_target_genes(mdata)
    if is_changing is not None:
        changing_genes = get_gene_names(mdata)[is_changing.to_numpy(dtype=bool)]
        genes = select_varying_genes(courses, targets.intersection(changing_genes))
    elif _are_targets_specified(mdata, targets):
        genes = select_varying_genes(courses, targets)
    else:
        genes = find_changing_genes(courses, targets)
    if genes.empty:
        raise InputError("None of the target genes changes over the time courses.")
    return genes
