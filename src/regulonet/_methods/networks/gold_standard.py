"""A gold standard, and the tables that score a network against it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.genes import match_genes, resolve_genes
from regulonet._container.networks import DEFAULT_EDGES_PER_GENE, Network, find_network, load_prior
from regulonet._container.regulators import get_regulator_identifiers, match_regulators
from regulonet._io.tables.edges import read_edges
from regulonet._io.tables.reader import NamesLike, TableLike, read_names
from regulonet._methods.networks.evaluation import (
    PrecisionRecallCurve,
    Ranking,
    compute_confusion_scores,
    compute_shuffled_precision,
)
from regulonet._utils.arrays import get_indexer
from regulonet._utils.blocks import select_evenly_spaced
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import format_values

N_SHUFFLES = 20
MAX_CURVE_POINTS = 2000
# A TF with fewer known targets is too noisy for the mean over TFs.
MIN_TF_GOLD_EDGES = 5


@dataclass(frozen=True)
class GoldStandard:
    """The pairs that are scored. `truth` is the Boolean `tfs` × `targets` matrix of known edges."""

    tfs: pd.Index
    targets: pd.Index
    truth: np.ndarray
    # Like `truth`: −1 or 1 for an edge with a sign, else 0.
    signs: np.ndarray

    def locate_edges(self, network: Network) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the row, the column and the score of each edge of `network` that is a scored pair."""
        rows = get_indexer(self.tfs, network.edges["source"])
        columns = get_indexer(self.targets, network.edges["target"])
        is_scored = (rows >= 0) & (columns >= 0)
        scores = np.abs(network.edges["weight"].to_numpy(dtype=float)[is_scored])
        return rows[is_scored], columns[is_scored], scores

    def reindex_targets(self, targets: pd.Index) -> Self:
        """Return the gold standard over `targets`. A new target has no known edges."""
        columns = self.targets.get_indexer(targets)
        is_present = columns >= 0
        return type(self)(self.tfs, targets, self.truth[:, columns] & is_present, self.signs[:, columns] * is_present)


def _load_gold_edges(mdata: MuData, gold: TableLike) -> pd.DataFrame:
    """Return the edges of `gold` under the container's names. Unlike a prior, it keeps edges into unmeasured genes."""
    if store.find_slot(mdata, gold, schema.NETWORKS, schema.PRIORS) is not None:
        network = find_network(mdata, str(gold))
        return store.to_plain_table(network.edges).assign(
            sign=np.sign(network.edges["weight"]) * network.get_known_signs()
        )
    edges = read_edges(gold, get_regulator_identifiers(mdata)).astype({"source": object, "target": object})
    gene_by_name = resolve_genes(mdata, edges["target"], "the gold standard").to_dict()
    regulators = match_regulators(mdata, edges["source"], "the gold standard")
    edges = edges.merge(regulators, left_on="source", right_on="name")
    targets = [gene_by_name.get(name, name) for name in edges["target"]]
    signs = np.sign(edges["weight"]) * (edges["weight"] < 0).any()
    return pd.DataFrame({"source": edges["regulator"], "target": targets, "sign": signs})


def load_gold_standard(mdata: MuData, gold: TableLike, targets: NamesLike | None) -> GoldStandard:
    """Read `gold`, a stored key or a table, over the genes `targets`. None uses the targets of its edges."""
    edges = _load_gold_edges(mdata, gold)
    gold_targets = schema.as_index(edges["target"]).unique()
    scored_targets = gold_targets
    if targets is not None:
        names = read_names(targets)
        gene_by_name = match_genes(mdata, names, "the scored targets").to_dict()
        scored_targets = schema.as_index(gene_by_name.get(name, name) for name in names).unique()
    edges = edges[schema.as_index(edges["target"]).isin(scored_targets)]
    if edges.empty:
        raise InputError(
            f"The gold standard has no edge into {format_values(scored_targets)}. Its targets are "
            f"{format_values(gold_targets)}."
        )
    tfs = schema.as_index(edges["source"]).unique().sort_values()
    truth = np.zeros((len(tfs), len(scored_targets)), dtype=bool)
    signs = np.zeros(truth.shape, dtype=np.int8)
    pairs = (get_indexer(tfs, edges["source"]), get_indexer(scored_targets, edges["target"]))
    truth[pairs] = True
    signs[pairs] = edges["sign"]
    return GoldStandard(tfs, scored_targets, truth, signs)


def score_network(
    gold: GoldStandard, network: Network, rng: np.random.Generator
) -> tuple[dict[str, float], PrecisionRecallCurve]:
    """Return the scores of `network` over all pairs of `gold`, and its precision-recall curve."""
    rows, columns, scores = gold.locate_edges(network)
    is_correct = gold.truth[rows, columns]
    n_true = gold.truth.sum()
    curve = Ranking(scores, gold.truth.size).compute_curve(is_correct, n_true)
    summary = {
        "average_precision": curve.average_precision,
        "baseline": curve.baseline,
        "shuffled": compute_shuffled_precision(gold.truth, rows, columns, scores, N_SHUFFLES, rng),
        "aupr": curve.aupr,
        "gold_edges": n_true,
        "predicted": len(scores),
        "recovered": is_correct.sum(),
        "tfs": len(gold.tfs),
        "targets": len(gold.targets),
    }
    return summary, curve


def score_signs(gold: GoldStandard, network: Network) -> dict[str, float]:
    """Return how many of the best edges have a sign in `gold`, the fraction that match it, and that activate there."""
    edges = network.select_best_edges(DEFAULT_EDGES_PER_GENE).edges
    rows = get_indexer(gold.tfs, edges["source"])
    columns = get_indexer(gold.targets, edges["target"])
    expected = gold.signs[rows, columns] * ((rows >= 0) & (columns >= 0) & network.signed)
    actual = np.sign(edges["weight"].to_numpy())[expected != 0]
    expected = expected[expected != 0]
    return {
        "sign_edges": len(expected),
        "sign_accuracy": np.mean(actual == expected) if len(expected) else np.nan,
        "sign_baseline": np.mean(expected > 0) if len(expected) else np.nan,
    }


def score_by_prior_membership(mdata: MuData, gold: GoldStandard, network: Network) -> dict[str, float]:
    """Score the pairs inside and outside the prior that `network` was fitted with, each as a ranking of its own."""
    in_prior = np.zeros_like(gold.truth)
    if (prior_key := network.details.get("prior")) in store.list_keys(mdata, schema.PRIORS):
        prior_rows, prior_columns, _ = gold.locate_edges(load_prior(mdata, prior_key))
        in_prior[prior_rows, prior_columns] = True
    rows, columns, scores = gold.locate_edges(network)
    if "in_prior" in network.edges:
        # The prior may have been replaced or removed since the fit.
        flagged_rows, flagged_columns, _ = gold.locate_edges(network.take(np.flatnonzero(network.edges["in_prior"])))
        in_prior[rows, columns] = False
        in_prior[flagged_rows, flagged_columns] = True
    summary: dict[str, float] = {}
    for suffix, pair_mask in (("in_prior", in_prior), ("outside_prior", ~in_prior)):
        n_true = int(gold.truth[pair_mask].sum())
        is_selected = pair_mask[rows, columns]
        ranking = Ranking(scores[is_selected], int(pair_mask.sum()))
        curve = ranking.compute_curve(gold.truth[rows, columns][is_selected], n_true) if n_true else None
        summary[f"gold_edges_{suffix}"] = n_true
        summary[f"average_precision_{suffix}"] = curve.average_precision if curve else np.nan
        summary[f"baseline_{suffix}"] = curve.baseline if curve else np.nan
    return summary


def compute_tf_gain(tf_scores: pd.DataFrame) -> float:
    """Compute the mean gain in average precision within the TFs that have at least `MIN_TF_GOLD_EDGES`."""
    selected = tf_scores[tf_scores["gold_edges"] >= MIN_TF_GOLD_EDGES]
    return float((selected["average_precision"] - selected["baseline"]).mean())


def _score_tf_rankings(gold: GoldStandard, network: Network) -> pd.DataFrame:
    """Return the areas under each TF's precision-recall curve, or the baseline with fewer than two predictions."""
    rows, columns, scores = gold.locate_edges(network)
    edge_indices_by_row = pd.Series(rows).groupby(rows).indices
    records = []
    for row, truth in enumerate(gold.truth):
        edge_indices = edge_indices_by_row.get(row, rows[:0])
        curve = Ranking(scores[edge_indices], len(truth)).compute_curve(truth[columns[edge_indices]], truth.sum())
        areas = (curve.average_precision, curve.aupr) if len(edge_indices) > 1 else (curve.baseline, curve.baseline)
        records.append((gold.tfs[row], truth.sum(), len(edge_indices), *areas, curve.baseline))
    table = pd.DataFrame(records, columns=["tf", "gold_edges", "predicted", "average_precision", "aupr", "baseline"])
    return table.assign(
        log2_gain=np.log2(table["average_precision"] / table["baseline"]),
        log2_aupr_gain=np.log2(table["aupr"] / table["baseline"]),
    )


def _score_tf_target_sets(gold: GoldStandard, network: Network) -> dict[str, np.ndarray]:
    """Return the confusion scores of each TF's targets as an unordered set."""
    rows, columns, _ = gold.locate_edges(network)
    n_predicted = np.bincount(rows, minlength=len(gold.tfs))
    n_correct = np.bincount(rows[gold.truth[rows, columns]], minlength=len(gold.tfs))
    return compute_confusion_scores(n_correct, n_predicted, gold.truth.sum(axis=1), len(gold.targets))


def build_tf_score_table(gold: GoldStandard, network: Network, tested_targets: pd.Index) -> pd.DataFrame:
    """Return each TF's scores, by descending gain. The set scores have `tested_targets` as their universe."""
    set_scores = _score_tf_target_sets(gold.reindex_targets(tested_targets), network)
    table = _score_tf_rankings(gold, network).assign(**set_scores)
    return table.sort_values("log2_gain", ascending=False, kind="stable")


def build_curve_table(curve: PrecisionRecallCurve) -> pd.DataFrame:
    """Return the points at and before each increase in recall, subsampled evenly to about `MAX_CURVE_POINTS`."""
    recall_increases = np.diff(curve.n_correct, prepend=0) > 0
    corners = np.flatnonzero(recall_increases | np.append(recall_increases[1:], True))
    indices = np.union1d(corners[select_evenly_spaced(len(corners), MAX_CURVE_POINTS)], corners[-2:])
    return pd.DataFrame(
        {
            "threshold": curve.threshold[indices],
            "predicted": curve.n_predicted[indices],
            "precision": curve.precision[indices],
            "recall": curve.recall[indices],
        }
    )
