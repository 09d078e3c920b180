"""The table of a contrast's drivers: their order, q-values and direction, and the targets behind each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container.genes import add_symbol_columns, get_gene_symbols, has_symbols
from regulonet._container.networks import Network
from regulonet._container.regulators import get_candidate_regulators
from regulonet._methods.conditions.contrast import ContrastFit
from regulonet._methods.conditions.driver_scores import (
    MIN_TARGETS,
    DriverScores,
    assign_strata,
    center_in_strata,
    score_drivers,
)
from regulonet._methods.conditions.motif_evidence import add_motif_scores
from regulonet._methods.conditions.regulons import build_regulon_matrix
from regulonet._methods.conditions.replicate_tests import run_replicate_tests
from regulonet._stats.multiple_testing import adjust_p_values
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info

# The number of best TFs that are compared with each other and whose targets are listed.
N_EXPLAINED_TFS = 50
N_LISTED_TARGETS = 25
N_SUMMARY_TARGETS = 5
# A TF's evidence could be another's if shared targets carry at least this fraction of it.
MIN_SHARED_FRACTION = 2 / 3
# The z-score from which the targets determine a direction, and from which they can explain another TF's.
MIN_SHIFT = 2
MIN_EXPLAINING_SCORE = 4
# The mRNA score from which the mRNA determines the direction without agreement from the targets.
MIN_DECISIVE_MRNA_SCORE = 2.5


def _build_weights(genes: pd.Index, tfs: pd.Index, priors: Sequence[Network]) -> list[sparse.csc_array]:
    """Return genes × TFs for each prior, with the regulons of fewer than `MIN_TARGETS` genes emptied."""
    matrices = []
    for prior in priors:
        weights = build_regulon_matrix(prior, genes, tfs)
        weights = sparse.csc_array(weights * (np.diff(weights.indptr) >= MIN_TARGETS))
        weights.eliminate_zeros()
        if not weights.nnz:
            raise InputError(
                f"No TF of a prior has at least {MIN_TARGETS} targets among the {len(genes):,} tested genes."
            )
        matrices.append(weights)
    return matrices


def _compare_evidence(scores: DriverScores, adjacency: sparse.csc_array, symbols: pd.Series) -> pd.DataFrame:
    """Return each TF's ``similar_tfs``, ``explained_by``, and the ``unique_fraction`` of its evidence.

    TFs are similar if the evidence of each lies in targets of the other. A TF is explained if that holds only for its
    own evidence, and the other TF has the higher score; it then counts among that TF's similar ones.
    """
    columns = {"similar_tfs": "", "explained_by": "", "unique_fraction": 1.0}
    table = pd.DataFrame(columns, index=range(len(symbols)))
    best = np.argsort(-scores.target_score - scores.mrna_score, kind="stable")[:N_EXPLAINED_TFS]
    best = best[scores.target_score[best] >= MIN_SHIFT]
    contributions = scores.contributions[:, best].maximum(0)
    shared = (contributions.T @ adjacency[:, best]).toarray() / np.maximum(contributions.sum(axis=0), 1e-9)[:, None]
    np.fill_diagonal(shared, 0)
    is_shared = shared >= MIN_SHARED_FRACTION
    is_similar = is_shared & is_shared.T
    is_explaining = np.tril(is_shared & ~is_similar) & (scores.target_score[best] >= MIN_EXPLAINING_SCORE)
    for row, tf in enumerate(best):
        table.loc[tf, "similar_tfs"] = ", ".join(symbols.iloc[best[is_similar[row] | is_explaining[:, row]]])
        if is_explaining[row].any():
            column = is_explaining[row].argmax()
            table.loc[tf, ["explained_by", "unique_fraction"]] = (
                symbols.index[best[column]],
                max(0, 1 - shared[row, column]),
            )
    return table


def _compute_activity_change(table: pd.DataFrame, mrna_change: np.ndarray, is_signed: np.ndarray) -> np.ndarray:
    """Return the targets' change where signed edges orient it, else the mRNA's change where it decides, else NaN."""
    shift = table["shift"].abs().fillna(0)
    is_shifted = (shift >= MIN_SHIFT) & (np.sign(table["shift"]) == np.sign(table["target_change"]))
    is_confirmed = (table["mrna_q_value"] < 0.05) & (np.sign(mrna_change) == np.sign(table["target_change"]))
    is_oriented = is_shifted & (is_signed | is_confirmed)
    is_mrna_decisive = table["mrna_score"] >= np.maximum(MIN_DECISIVE_MRNA_SCORE, shift * is_oriented)
    return np.select([is_mrna_decisive, is_oriented], [mrna_change, table["target_change"]], np.nan)


def _list_targets(
    scores: DriverScores, weights: sparse.csc_array, responses: pd.DataFrame, tfs: pd.Series
) -> pd.DataFrame:
    """Return the targets that contribute most to each of `tfs`, which is indexed by column of `weights`."""
    contributions = scores.contributions[:, tfs.index].tocoo()
    targets = responses.iloc[contributions.row][["log2_fold_change", "statistic", "q_value"]].reset_index(
        names="target"
    )
    targets.insert(0, "tf", tfs.to_numpy()[contributions.col])
    targets.insert(2, "contribution", contributions.data)
    targets.insert(3, "edge_sign", np.sign(weights[:, tfs.index].toarray()[contributions.coords]))
    targets = targets.iloc[np.lexsort((-contributions.data, contributions.col))]
    return targets[targets["contribution"] > 0].groupby("tf").head(N_LISTED_TARGETS)


def _summarize_targets(targets: pd.DataFrame, symbols: pd.Series) -> pd.Series:
    """Return text such as ``FKBP5 (+4.0), PER1 (+3.2)`` for each TF."""
    best = targets.groupby("tf").head(N_SUMMARY_TARGETS)
    changes = [
        ("up" if statistic > 0 else "down") if np.isnan(change) else f"{change:+.1f}"
        for change, statistic in zip(best["log2_fold_change"], best["statistic"], strict=True)
    ]
    labels = [f"{symbols[gene]} ({change})" for gene, change in zip(best["target"], changes, strict=True)]
    return pd.Series(labels, index=best["tf"], dtype=object).groupby("tf").agg(", ".join)


def find_drivers(
    mdata: MuData,
    responses: pd.DataFrame,
    priors: Sequence[Network],
    fit: ContrastFit | None,
    rng: np.random.Generator,
    motif_shifts: pd.Series | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of TFs, best first, and that of the best TFs' targets. `fit` enables the replicate test."""
    genes = responses.index
    tfs = get_candidate_regulators(mdata, [name for prior in priors for name in prior.regulators])
    regulons = _build_weights(genes, tfs, priors)
    adjacency = sparse.csc_array(sum(abs(weights) for weights in regulons) > 0, dtype=float)
    is_testable = (np.diff(adjacency.indptr) > 0) | tfs.isin(genes)
    tfs = tfs[is_testable]
    adjacency = adjacency[:, is_testable]
    regulons = [weights[:, is_testable] for weights in regulons]

    strata = assign_strata(responses["mean_expression"].to_numpy(), regulons)
    tf_gene_indices = genes.get_indexer(tfs)
    scores = score_drivers(responses, regulons, tf_gene_indices, strata, rng)
    tf_symbols = get_gene_symbols(mdata, tfs)
    overlaps = _compare_evidence(scores, adjacency, tf_symbols)
    score = scores.target_score * overlaps["unique_fraction"].to_numpy() + scores.mrna_score
    motif_columns = {}
    if motif_shifts is not None:
        # A family's motif is no evidence for a member that is not expressed.
        shifts = motif_shifts.reindex(tfs).where(tf_gene_indices >= 0).to_numpy()
        scores, motif_score = add_motif_scores(scores, shifts, rng)
        score += motif_score
        motif_columns = {"motif_shift": shifts, "motif_score": motif_score}
    p_values = scores.compute_p_values(score)
    q_values = adjust_p_values(p_values)
    mrna = responses.reindex(tfs)
    if fit is not None:
        replicate_p_values = run_replicate_tests(
            fit.expression.to_numpy(), fit.design, fit.gene_tests, regulons, tf_gene_indices, strata
        )
        p_values = np.maximum(p_values, replicate_p_values)
        q_values = np.maximum(q_values, adjust_p_values(replicate_p_values))

    # Each TF is described by its most informative prior, among the signed ones if it has any.
    is_signed = np.array([prior.signed for prior in priors])[:, None] & np.isfinite(scores.shift)
    priority = np.where(is_signed.any(axis=0) & ~is_signed, -1, np.nan_to_num(np.abs(scores.shift), nan=-1))
    best_prior = priority.argmax(axis=0)
    weights = sparse.csc_array(sum(matrix * (best_prior == index) for index, matrix in enumerate(regulons)))
    has_fold_changes = responses["log2_fold_change"].notna().any()
    change_column = "log2_fold_change" if has_fold_changes else "statistic"
    changes = center_in_strata(np.nan_to_num(responses[change_column].to_numpy(), posinf=0, neginf=0), strata)
    total_weights = abs(weights).sum(axis=0)
    table = pd.DataFrame(
        {
            "tf": tfs,
            "q_value": q_values,
            "p_value": p_values,
            "score": score,
            "n_targets": np.diff(adjacency.indptr),
            "target_change": weights.T @ changes / np.where(total_weights > 0, total_weights, np.nan),
            "shift": np.choose(best_prior, scores.shift),
            "magnitude": np.choose(best_prior, scores.magnitude),
            "mrna_change": mrna["log2_fold_change"].to_numpy(),
            "mrna_q_value": mrna["q_value"].to_numpy(),
            "mrna_score": scores.mrna_score,
            **motif_columns,
        }
    ).join(overlaps[["explained_by", "similar_tfs"]])
    activity_change = _compute_activity_change(table, mrna[change_column].to_numpy(), is_signed.any(axis=0))
    table.insert(3, "activity_change", activity_change)

    has_regulon = table["n_targets"] > 0
    log_info(
        f"{has_regulon.sum():,} TFs have at least {MIN_TARGETS} tested targets. "
        f"{(~has_regulon).sum():,} are judged by their mRNA alone."
    )
    table = table[has_regulon | (table["score"] > 0)]
    table = table.sort_values(["q_value", "score"], ascending=[True, False], kind="stable")
    symbols = get_gene_symbols(mdata)
    targets = _list_targets(scores, weights, responses, table["tf"].head(N_EXPLAINED_TFS))
    table["top_targets"] = table["tf"].map(_summarize_targets(targets, symbols)).fillna("")
    table["rank_with_mrna"] = 1 + np.arange(len(table))
    if has_symbols(symbols):
        table.insert(len(table.columns), "symbol", table["tf"].map(tf_symbols))
        targets = add_symbol_columns(
            targets, pd.concat([symbols, tf_symbols[~tfs.isin(symbols.index)]]), symbol="tf", target_symbol="target"
        )
    return table, targets
