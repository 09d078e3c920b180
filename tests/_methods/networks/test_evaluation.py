import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from regulonet._methods.networks.evaluation import Ranking, compute_confusion_scores, compute_shuffled_precision

LABELED_SCORES = st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=1, max_size=40).filter(
    lambda rows: any(true for true, _ in rows)
)


@given(LABELED_SCORES)
def test_average_precision_matches_sklearn_with_ties_and_unpredicted_pairs(rows):
    truth, scores = map(np.array, zip(*rows, strict=True))
    curve = Ranking(scores[scores > 0], len(scores)).compute_curve(truth[scores > 0], truth.sum())
    assert curve.average_precision == pytest.approx(metrics.average_precision_score(truth, scores))
    assert curve.baseline == pytest.approx(truth.mean())


def test_single_correct_edge_inflates_aupr_but_not_average_precision():
    curve = Ranking(np.ones(1), 26 * 3530).compute_curve(np.array([True]), 9037)
    assert curve.aupr == pytest.approx(0.549, abs=5e-4)
    assert curve.average_precision == pytest.approx(0.0986, abs=5e-5)


def test_shuffling_rows_preserves_precision_of_column_only_scores():
    rng = np.random.default_rng(0)
    edge_probabilities = rng.random(50)
    truth = rng.random((8, 50)) < edge_probabilities
    rows, columns = np.indices(truth.shape).reshape(2, -1)
    shuffled = compute_shuffled_precision(truth, rows, columns, edge_probabilities[columns], 5, rng)
    assert shuffled == pytest.approx(metrics.average_precision_score(truth.ravel(), edge_probabilities[columns]))


def test_confusion_scores_match_sklearn():
    truth, predicted = np.random.default_rng(0).random((2, 200)) < 0.3
    scores = compute_confusion_scores((truth & predicted).sum(), predicted.sum(), truth.sum(), 200)
    assert scores["sensitivity"] == pytest.approx(metrics.recall_score(truth, predicted))
    assert scores["ppv"] == pytest.approx(metrics.precision_score(truth, predicted))
    assert scores["cc"] == pytest.approx(metrics.matthews_corrcoef(truth, predicted))


def test_undefined_ratios_are_nan():
    scores = compute_confusion_scores(0, 0, 5, 10)
    assert scores["sensitivity"] == 0
    assert np.isnan([scores["ppv"], scores["asp"], scores["cc"]]).all()
