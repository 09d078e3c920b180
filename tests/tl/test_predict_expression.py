import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import regulonet as rn
from regulonet._container.expression import open_log_expression
from tests.helpers.fitting import create_container, fit_edges, simulate_tables


def test_r2_equals_explicit_refit():
    expression, truth = simulate_tables()
    mdata = create_container(expression, truth)
    train = expression[:45]
    test = expression[45:]
    rn.tl.predict_expression(mdata, test.index, activity="mrna", model_sizes=[0.5, 1, 500])
    edges = fit_edges("mlasso_stars", mdata, activity="mrna", samples=train.index)
    result = rn.get.result(mdata, "predict_expression")
    assert result["model_size"].tolist() == [0.5, 1]
    for row in result.itertuples():
        predicted = pd.DataFrame(train.mean().to_dict(), index=test.index)
        for gene, tfs in edges.head(round(row.model_size * 66)).groupby("target")["source"]:
            predicted[gene] = LinearRegression().fit(train[tfs], train[gene]).predict(test[tfs])
        expected = 1 - ((test - predicted) ** 2).sum().sum() / ((test - train.mean()) ** 2).sum().sum()
        assert row.r2_pred == pytest.approx(expected)
    assert mdata["rna"].var["r2_pred"].median() > 0.5


def test_exclude_scored_prevents_leakage_on_noise():
    expression, truth = simulate_tables(n_samples=200, n_tfs=12)
    expression[:] = np.random.default_rng(0).normal(size=expression.shape)
    mdata = create_container(expression, truth, targets=truth["target"])
    r2 = {}
    for exclude in (False, True):
        rn.tl.predict_expression(mdata, expression.index[:60], model_sizes=[1], exclude_scored=exclude)
        r2[exclude] = rn.get.result(mdata, "predict_expression")["r2_pred"][0]
    assert r2[False] > 0.1
    assert r2[True] < 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"activity": "both"}, "Pass one activity"),
        ({"activity": "mrna", "exclude_scored": True}, "requires activity='prior'"),
        ({"model_sizes": [500]}, "None of the model sizes"),
        ({"bias": 0}, "bias must be"),
    ],
)
def test_invalid_option_raises(options, message):
    expression, truth = simulate_tables()
    with pytest.raises(rn.InputError, match=message):
        rn.tl.predict_expression(create_container(expression, truth), expression.index[:10], **options)


def test_bbsr_prediction_equals_least_squares_on_its_training_edges():
    mdata = rn.datasets.simulate(n_genes=60, n_tfs=6)
    samples = mdata["rna"].obs_names
    options = {"activity": "mrna", "n_bootstraps": 5}
    rn.tl.predict_expression(mdata, samples[:10], method="bbsr", model_sizes=[0.5], **options)
    rn.tl.bbsr(mdata, samples=samples[10:], **options)
    edges = rn.get.network(mdata, "bbsr", edges_per_gene=None).head(
        rn.get.result(mdata, "predict_expression")["n_edges"].item()
    )
    values = open_log_expression(mdata, None).to_frame()
    values -= values.loc[samples[10:]].mean()
    training = values.loc[samples[10:]]
    test = values.loc[samples[:10]]
    for gene, group in edges.groupby("target", observed=True):
        regulators = list(group["source"])
        errors = test[gene] - test[regulators] @ np.linalg.lstsq(training[regulators], training[gene])[0]
        assert mdata["rna"].var["r2_pred"][gene] == pytest.approx(1 - (errors**2).sum() / (test[gene] ** 2).sum())
    assert len(edges) >= 25
