"""Precision and recall of a ranking, and the scores of a binary prediction."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PrecisionRecallCurve:
    """One point for each distinct score, highest first. The last point includes every pair, predicted or not."""

    threshold: np.ndarray
    # Cumulative counts of the pairs at or above each threshold.
    n_predicted: np.ndarray
    n_correct: np.ndarray

    @property
    def precision(self) -> np.ndarray:
        """The fraction of the predictions that are correct."""
        return self.n_correct / self.n_predicted

    @property
    def recall(self) -> np.ndarray:
        """The fraction of the true pairs that are predicted."""
        return self.n_correct / self.n_correct[-1]

    @property
    def baseline(self) -> float:
        """The precision of a random ranking."""
        return float(self.precision[-1])

    @property
    def average_precision(self) -> float:
        """Σ Δrecall × precision."""
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    @property
    def aupr(self) -> float:
        """The trapezoidal area. It interpolates across the unpredicted pairs, which overestimates a sparse network."""
        has_recall = self.n_correct > 0
        precision = self.precision[has_recall]
        return float(np.trapezoid(np.r_[precision[0], precision], np.r_[0, self.recall[has_recall]]))


class Ranking:
    """Predictions with positive `scores`, among `n_pairs` pairs of which the others tie at 0."""

    def __init__(self, scores: np.ndarray, n_pairs: int) -> None:
        negated_thresholds, self._threshold_indices, counts = np.unique(
            -scores, return_inverse=True, return_counts=True
        )
        self._thresholds = -negated_thresholds
        self._n_predicted = np.cumsum(counts)
        if n_pairs > len(scores):
            self._thresholds = np.append(self._thresholds, 0)
            self._n_predicted = np.append(self._n_predicted, n_pairs)

    def compute_curve(self, is_correct: np.ndarray, n_true: int) -> PrecisionRecallCurve:
        """Return the curve, given the mask of the correct predictions and the total number of true pairs."""
        n_correct = np.cumsum(np.bincount(self._threshold_indices[is_correct], minlength=len(self._thresholds)))
        n_correct[-1] = n_true
        return PrecisionRecallCurve(self._thresholds, self._n_predicted, n_correct)


def compute_shuffled_precision(
    truth: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    scores: np.ndarray,
    n_shuffles: int,
    rng: np.random.Generator,
) -> float:
    """Return the mean average precision of the `scores` at (`rows`, `columns`), over row permutations of `truth`."""
    ranking = Ranking(scores, truth.size)
    n_true = int(truth.sum())
    precisions = []
    for _ in range(n_shuffles):
        permutation = np.argsort(rng.permutation(len(truth)))
        precisions.append(ranking.compute_curve(truth[permutation[rows], columns], n_true).average_precision)
    return float(np.mean(precisions))


def compute_confusion_scores(
    n_correct: np.ndarray, n_predicted: np.ndarray, n_true: np.ndarray, n_total: int
) -> dict[str, np.ndarray]:
    """Return the sensitivity, positive predictive value, their mean, and Matthews' correlation; NaN where undefined."""
    n_correct, n_predicted, n_true = (np.asarray(count, dtype=float) for count in (n_correct, n_predicted, n_true))
    with np.errstate(invalid="ignore"):
        sensitivity = n_correct / n_true
        ppv = n_correct / n_predicted
        margin_product = n_predicted * n_true * (n_total - n_predicted) * (n_total - n_true)
        correlation = (n_correct * n_total - n_predicted * n_true) / np.sqrt(margin_product)
    return {"sensitivity": sensitivity, "ppv": ppv, "asp": (sensitivity + ppv) / 2, "cc": correlation}
