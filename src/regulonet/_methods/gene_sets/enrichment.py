"""Hypergeometric tests of gene sets in queries: gene lists, clusters or regulators' targets."""

from typing import Literal

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container.schema import as_index
from regulonet._methods.gene_sets.collection import GeneSets
from regulonet._methods.gene_sets.degree_matching import MIN_REGULATORS_FOR_DEGREES, compute_degree_matched_p_values
from regulonet._methods.gene_sets.enrichment_table import build_enrichment_table
from regulonet._stats.hypergeometric import Overlaps, compute_overlaps
from regulonet._stats.multiple_testing import adjust_p_values
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info

type Correction = Literal["fdr_bh", "holm"]

# clusterProfiler estimates the fraction of true null hypotheses from the p-values above this one.
STOREY_LAMBDA = 0.05


def group_genes(universe: pd.Index, genes: pd.Series, labels: pd.Series) -> GeneSets:
    """Return a set of `genes` for each distinct value of `labels`, sorted by label, within `universe`."""
    return GeneSets.from_pairs(universe, as_index(labels.unique()).sort_values(), genes, labels)


def _run_overlap_tests(queries: GeneSets, sets: GeneSets, *, match_degrees: bool) -> Overlaps:
    """Test the pairs of `queries` and `sets` that overlap. Degrees are matched only if there are enough queries."""
    pairs = compute_overlaps(queries.members, sets.members)
    if match_degrees and len(queries.terms) >= MIN_REGULATORS_FOR_DEGREES:
        return pairs._replace(p_value=compute_degree_matched_p_values(pairs, queries.members, sets.members))
    return pairs


def _compute_fold_enrichment(pairs: Overlaps, universe_size: int) -> np.ndarray:
    return pairs.overlap / pairs.size_a * universe_size / pairs.size_b


def run_target_enrichment(
    targets: GeneSets, sets: GeneSets, min_size: int, *, correction: Correction = "fdr_bh", match_degrees: bool = False
) -> tuple[pd.DataFrame, int]:
    """Test each regulator's `targets` against each of `sets`, if both have `min_size` genes, as one family of tests.

    Returns the pairs that overlap, by ascending p-value, and the number of tests.
    """
    targets = targets.take(targets.sizes >= max(1, min_size))
    sets = sets.filter_by_size(min_size, None)
    if targets.terms.empty:
        raise InputError(
            f"No regulator has at least min_size={min_size} targets among the {len(targets.genes):,} genes tested."
        )
    pairs = _run_overlap_tests(targets, sets, match_degrees=match_degrees)
    n_tests = len(targets.terms) * len(sets.terms)
    table = pd.DataFrame(
        {
            "source": pd.Categorical.from_codes(pairs.a, targets.terms),
            "set": pd.Categorical.from_codes(pairs.b, sets.terms),
            "overlap": pairs.overlap,
            "n_targets": pairs.size_a,
            "n_genes": pairs.size_b,
            "fold_enrichment": _compute_fold_enrichment(pairs, len(sets.genes)),
            "p_value": pairs.p_value,
            "q_value": adjust_p_values(pairs.p_value, correction, n_tests=n_tests),
        }
    )
    return table.iloc[np.argsort(pairs.p_value, kind="stable")], n_tests


def _adjust_family(p_values: np.ndarray, n_tests: int) -> np.ndarray:
    """Return tests × (Benjamini–Hochberg p-value, Storey q-value). The q-values are NaN if no test appears null."""
    adjusted = adjust_p_values(p_values, n_tests=n_tests)
    fraction_below_lambda = (p_values < STOREY_LAMBDA).sum() / max(1, n_tests)
    null_fraction = min(1, (1 - fraction_below_lambda) / (1 - STOREY_LAMBDA))
    return np.column_stack([adjusted, adjusted * (null_fraction or np.nan)])


def _find_overlap_genes(pairs: Overlaps, queries: GeneSets, sets: GeneSets) -> list[np.ndarray]:
    """Return the sorted gene indices of the overlap of each of `pairs`, which must be ordered by query."""
    set_members = sets.members.tocsr()
    overlap_genes = []
    for query in np.unique(pairs.a):
        query_genes = np.sort(queries.members[:, [query]].indices)
        overlaps = set_members[query_genes][:, pairs.b[pairs.a == query]].tocsc()
        overlap_genes += np.split(query_genes[overlaps.indices], overlaps.indptr[1:-1])
    return overlap_genes


def run_enrichment(
    mdata: MuData,
    queries: GeneSets,
    sets: GeneSets,
    *,
    min_size: int,
    max_size: int | None,
    max_p_value: float,
    is_network: bool,
    match_degrees: bool,
) -> pd.DataFrame:
    """Return clusterProfiler's table for `queries`, within the genes of their universe that are in any of `sets`.

    If `is_network`, all queries form one family of tests and `match_degrees` applies. Otherwise each query is a family.
    """
    queries = queries.reindex_genes(queries.genes[queries.genes.isin(sets.member_genes)])
    if not queries.members.nnz:
        raise InputError("None of the genes to test is both in the universe and in a gene set.")
    queries = queries.take(queries.sizes > 0)
    sets = sets.reindex_genes(queries.genes).filter_by_size(min_size, max_size)

    pairs = _run_overlap_tests(queries, sets, match_degrees=is_network and match_degrees)
    if is_network:
        adjusted = _adjust_family(pairs.p_value, len(queries.terms) * len(sets.terms))
    else:
        families = np.split(pairs.p_value, np.flatnonzero(np.diff(pairs.a)) + 1)
        adjusted = np.concatenate([_adjust_family(family, len(family)) for family in families])
    adjusted_p_values, q_values = adjusted.T
    universe_size = len(sets.genes)
    log_info(
        f"Tested {len(sets.terms):,} gene sets within {universe_size:,} annotated genes: "
        f"{(adjusted_p_values <= 0.05).sum():,} enrichments have an adjusted p-value of at most 0.05."
    )

    rows = np.flatnonzero(pairs.p_value <= max_p_value)
    rows = rows[np.lexsort((pairs.p_value[rows], pairs.a[rows]))]
    pairs = pairs.take(rows)
    statistics = pd.DataFrame(
        {
            "query": pairs.a,
            "ID": pairs.b,
            "GeneRatio": pd.Series(map("{}/{}".format, pairs.overlap, pairs.size_a, strict=True), dtype=object),
            "BgRatio": pd.Series([f"{size}/{universe_size}" for size in pairs.size_b], dtype=object),
            "FoldEnrichment": _compute_fold_enrichment(pairs, universe_size),
            "pvalue": pairs.p_value,
            "p.adjust": adjusted_p_values[rows],
            "qvalue": q_values[rows],
            "Count": pairs.overlap,
        }
    )
    return build_enrichment_table(mdata, queries, sets, statistics, _find_overlap_genes(pairs, queries, sets))
