"""Scores of a network on a task, and of its overlap with another network."""

import numpy as np
import pandas as pd

import regulonet as rn
from benchmarks import tasks


def score_network(task, mdata, network="network"):
    """Return, for each gold standard, the average precision, its gains, and the accuracy of signs."""
    rows = {}
    for name, gold in task.gold.items():
        rn.tl.evaluate(mdata, gold, network, targets=task.scored)
        result = rn.get.result(mdata, "evaluate").iloc[0]
        precision = result["average_precision"]
        gains = {"gain": precision - result["baseline"], "specific_gain": precision - result["shuffled"]}
        gains["tf_gain"] = result["tf_gain"]
        gains["gain_outside_prior"] = result["average_precision_outside_prior"] - result["baseline_outside_prior"]
        if "sign_known" in gold:
            rn.tl.evaluate(mdata, gold[gold["sign_known"]], network, targets=task.scored)
            result = rn.get.result(mdata, "evaluate").iloc[0]
        signs = {column: result[column] for column in ("sign_accuracy", "sign_baseline")}
        rows[f"{task.name}, {name}"] = {"average_precision": precision, **gains, **signs}
    return pd.DataFrame(rows).T


def load_scored_tasks(data):
    """Return th17 and yeast, which have two gold standards each, and the five folds of bsubtilis."""
    return [tasks.load_th17(data), tasks.load_yeast(data), *(tasks.load_bsubtilis(data, fold) for fold in range(5))]


def average_scores(tables):
    """Concatenate the scores of several runs, averaging those of one task, such as its folds."""
    return pd.concat(tables).groupby(level=0, sort=False).mean()


def compute_geometric_mean(values):
    return float(np.exp(np.log(values).mean())) if (values > 0).all() else np.nan


def compute_edge_overlap(first, second):
    """Return the fraction of the edges of `first` that are in `second`."""
    return len(first[["source", "target"]].merge(second[["source", "target"]])) / len(first)
