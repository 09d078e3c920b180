"""The inputs of a time-lagged network (regulators, lags, series and null genes), and its edge table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.genes import format_species_hint, get_gene_names, get_gene_symbols, resolve_genes
from regulonet._container.labels import ExclusionReason
from regulonet._container.networks import build_edge_table, load_prior
from regulonet._container.regulators import get_candidate_regulators, get_specified_regulators
from regulonet._io.tables.reader import NamesLike, read_names
from regulonet._methods.gene_sets.collection import load_gene_sets
from regulonet._methods.motifs.storage import load_motif_regulators
from regulonet._methods.timecourse.data import TimeCourses
from regulonet._methods.timecourse.gene_selection import get_unexpressed_genes, is_responsive, select_varying_genes
from regulonet._methods.timecourse.lags import MIN_LAGGED_POINTS, compute_default_lags, supports_lag
from regulonet._methods.timecourse.model import LagModel
from regulonet._methods.timecourse.pair_statistics import PairStatistics, draw_balanced_sample
from regulonet._methods.timecourse.profiles import MIN_SERIES_TIMES, compute_amplitudes
from regulonet._stats.multiple_testing import adjust_p_values
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info, warn
from regulonet._utils.messages import Function, Option, format_values

MAX_LAGS = 100
MIN_NULL_GENES = 10
RECOMMENDED_NULL_GENES = 50
MAX_NULL_GENES = 500
MIN_TERMS_PER_NULL_GENE = 3
# Zinc-finger genes are probably regulators, even if the TF list omits them.
_ZINC_FINGER_PATTERN = r"(?i)z(?:fp|nf)\d"


def find_candidate_regulators(mdata: MuData) -> pd.Index:
    """Return the specified TFs or, without a TF list, the regulators of every stored motif scan and prior."""
    known_regulators: list[str] = []
    if get_specified_regulators(mdata) is None:
        for key in store.list_keys(mdata, schema.MOTIF_HITS):
            known_regulators += list(load_motif_regulators(mdata, key)["regulator"])
        for key in store.list_keys(mdata, schema.PRIORS):
            known_regulators += list(load_prior(mdata, key).regulators)
    candidates = get_candidate_regulators(mdata, known_regulators)
    if candidates.empty:
        raise InputError(
            t"There are no regulators. Pass {Option('tfs')} to {Function('create')}, "
            t"or run {Function('pp.scan_motifs')} first.{format_species_hint(mdata)}"
        )
    return candidates


def resolve_lags(courses: TimeCourses, lags: Sequence[float] | None) -> np.ndarray:
    """Return `lags` validated and sorted or, for None, the default lags for the sampling times of `courses`."""
    if lags is None:
        series_times = courses.series_times
        max_length = max(map(len, series_times))
        if max_length < MIN_SERIES_TIMES:
            raise InputError(
                f"Default lags need a series of at least {MIN_SERIES_TIMES} times, and the longest has {max_length}."
            )
        return compute_default_lags([times for times in series_times if len(times) >= MIN_SERIES_TIMES])
    grid = np.unique(np.asarray(lags, dtype=float))
    if not 1 <= len(grid) <= MAX_LAGS or not np.isfinite(grid).all() or grid[0] < 0:
        raise InputError(f"lags must be 1 to {MAX_LAGS} finite, non-negative numbers, not {format_values(grid)}.")
    return grid


def select_supported_series(courses: TimeCourses, max_lag: float) -> list[str]:
    """Return the names of the series that support a shift by `max_lag`."""
    is_supported = {name: supports_lag(times, max_lag) for name, _, times in courses.iterate_series()}
    if not any(is_supported.values()):
        times = courses.points["time"]
        raise InputError(
            t"max(lags)={max_lag:g} leaves fewer than {MIN_LAGGED_POINTS} usable time points in every series (time "
            t"range: {times.min():g} to {times.max():g}). Pass smaller {Option('lags')}, in the same unit as the times."
        )
    if excluded := [name for name in is_supported if not is_supported[name]]:
        log_info(
            f"{len(excluded):,} series are too short or too sparse for a lag of {max_lag:g}: {format_values(excluded)}."
        )
    return [name for name in is_supported if is_supported[name]]


def find_exclusion_reasons(
    mdata: MuData, courses: TimeCourses, candidates: pd.Index, targets: pd.Index, fdr: float | None
) -> pd.Series:
    """Return the `ExclusionReason` value of each of `candidates`. Raise `InputError` if all are excluded."""
    measured_genes = get_gene_names(mdata)
    unexpressed = candidates.intersection(get_unexpressed_genes(mdata))
    usable = select_varying_genes(courses, candidates.difference(unexpressed))
    reasons = pd.Series(ExclusionReason.NOT_MEASURED.value, index=candidates, dtype=object)
    reasons[candidates.isin(measured_genes)] = ExclusionReason.CONSTANT_OR_MISSING.value
    reasons[unexpressed] = ExclusionReason.NOT_EXPRESSED.value
    reasons[usable] = ExclusionReason.NONE.value
    if fdr is not None:
        reasons[usable[~is_responsive(courses, usable, targets, fdr)]] = ExclusionReason.NO_TREND.value
    is_excluded = reasons != ExclusionReason.NONE
    for reason, regulators in reasons[is_excluded].groupby(reasons).groups.items():
        symbols = get_gene_symbols(mdata, regulators)
        log_info(f"Excluded {len(regulators):,} regulators ({reason}): {format_values(symbols)}.")
    if is_excluded.all():
        raise InputError(
            f"None of the regulators can be tested ({format_values(reasons.unique())}). They are "
            f"{format_values(candidates)}; the expression data has {format_values(measured_genes)}."
        )
    return reasons


def find_null_candidates(
    mdata: MuData, targets: pd.Index, null_genes: NamesLike | None, gene_sets: str | None
) -> pd.Index:
    """Return `null_genes` or else the `targets` that are not zinc fingers, restricted to genes in `gene_sets`."""
    if null_genes is None:
        is_zinc_finger = get_gene_symbols(mdata, targets).str.match(_ZINC_FINGER_PATTERN).to_numpy(dtype=bool)
        genes = targets[~is_zinc_finger]
    else:
        genes = schema.as_index(resolve_genes(mdata, read_names(null_genes), "the null genes").unique())
    if gene_sets is not None:
        term_counts = load_gene_sets(mdata, gene_sets).reindex_genes(genes).members.sum(axis=1)
        genes = genes[term_counts >= MIN_TERMS_PER_NULL_GENE]
    return genes


def draw_null_genes(courses: TimeCourses, candidates: pd.Index, rng: np.random.Generator) -> pd.Index:
    """Draw up to `MAX_NULL_GENES` of the `candidates` that vary, balanced between induced and repressed."""
    genes = select_varying_genes(courses, candidates)
    if len(genes) < MIN_NULL_GENES:
        raise InputError(
            t"The null distribution needs at least {MIN_NULL_GENES} changing genes that are not regulators, and "
            t"there are {len(genes)}. Select more genes, or pass {Option('null_genes')}."
        )
    if len(genes) < RECOMMENDED_NULL_GENES:
        warn(f"P-values are imprecise with {len(genes)} null genes (recommended: at least {RECOMMENDED_NULL_GENES}).")
    is_induced = compute_amplitudes(courses.changes[genes].to_numpy()) > 0
    return genes[draw_balanced_sample(is_induced, MAX_NULL_GENES, rng)]


def build_lagged_edges(
    model: LagModel, statistics: PairStatistics, regulators: pd.Index, targets: pd.Index
) -> pd.DataFrame:
    """Return an edge for each pair of `regulators` × `targets`, except a gene with itself."""
    is_distinct = targets.get_indexer(regulators)[:, None] != np.arange(len(targets))
    lag_index, correlation, p_value = (values[is_distinct] for values in statistics)
    # With n null genes, distinct p-values differ by at least 1/n², so this offset only orders the ties.
    tie_breaker = np.square(correlation, dtype=float) / (2 * len(model.null_genes) ** 2)
    return build_edge_table(
        regulators,
        targets,
        *np.nonzero(is_distinct),
        weight=-np.log10(p_value - tie_breaker) * np.sign(correlation),
        lag=np.array(model.lags)[lag_index],
        correlation=correlation,
        p_value=p_value,
        q_value=adjust_p_values(p_value),
    )
