"""Out-of-sample prediction of expression by a network."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.samples import get_sample_names
from regulonet._container.step import step
from regulonet._container.store import store_result
from regulonet._io.tables.reader import NamesLike
from regulonet._methods.activity.update import ensure_activity
from regulonet._methods.bbsr.network import build_problem, check_sample_count, fit_bbsr_edges
from regulonet._methods.regression.fitting import resolve_activity_keys, store_exclusions
from regulonet._methods.regression.inputs import set_up_regression
from regulonet._methods.regression.prediction import ScoredEdges, compute_prediction_errors, select_models
from regulonet._methods.stars.fit import MIN_BIAS, fit_stars
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Option
from regulonet._utils.validation import check_choice, check_range


@step
def predict_expression(
    mdata: MuData,
    held_out: NamesLike,
    *,
    method: Literal["mlasso_stars", "bbsr"] = "mlasso_stars",
    model_sizes: Sequence[float] = (1, 2, 3, 5, 7, 10, 15, 20, 30),
    exclude_scored: bool = False,
    activity: str | None = None,
    prior: str | None = "prior",
    bias: float = 0.5,
    prior_weight: float = 1.1,
    n_bootstraps: int = 50,
    layer: str | None = None,
    key_added: str = "predict_expression",
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
) -> None:
    """Fit mLASSO-StARS or BBSR without some samples, and score its predictions of them (Miraldi et al. 2019).

    For each model size, the most confident edges are refitted by least squares on the training samples.
    ``R²pred = 1 − Σ(x − x̂)²/Σ(x − x̄)²`` over the held-out samples, where x̄ is the training mean.

    Parameters
    ----------
    %(mdata)s
    held_out
        The samples to predict.
    method
        The method that selects the edges. ``"bbsr"`` treats every sample as a steady state.
    model_sizes
        Mean numbers of regulators per gene. Sizes that need more edges than were selected are skipped.
    exclude_scored
        Predict each fifth of the genes from activities that are estimated without them. Otherwise activities from a
        prior are computed from the expression that is predicted, which inflates the score.
    activity
        ``"prior"``, ``"mrna"`` or the key of a stored activity. None is ``"prior"`` if there is a prior, and otherwise
        ``"mrna"``.
    prior
        The key of the prior. None uses no prior.
    bias
        The penalty factor of prior edges, as in `rn.tl.mlasso_stars`.
    prior_weight
        The weight of prior edges, as in `rn.tl.bbsr`.
    n_bootstraps
        The number of bootstrap samples, as in `rn.tl.bbsr`.
    %(layer)s
    %(key_added)s
    %(rng)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``uns["results"][key_added]``
        A row for each ``model_size``, with ``n_edges`` and ``r2_pred`` over all genes.
    ``uns["results"][key_added + "_genes"]``
        ``r2_pred`` for each ``model_size`` and ``gene``.
    ``mdata["rna"].var``
        ``r2_pred`` at the best model size.

    Activities and ``left_out`` are written as by `rn.tl.mlasso_stars`.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> rn.tl.predict_expression(mdata, mdata["rna"].obs_names[:10], model_sizes=[0.5, 1])
    >>> rn.get.result(mdata, "predict_expression")["model_size"].tolist()
    [0.5, 1.0]
    """
    check_choice("method", method, ("mlasso_stars", "bbsr"))
    check_range("prior_weight", prior_weight, 1, 1000)
    check_range("n_bootstraps", n_bootstraps, 1, 1000, integer=True)
    check_range("bias", bias, MIN_BIAS, 1)
    activity_key, *other_keys = resolve_activity_keys(mdata, activity, prior)
    if other_keys:
        raise InputError(t"{Option('activity', activity)} is not supported here. Pass one activity.")
    if exclude_scored and activity_key != "prior":
        raise InputError(t"{Option('exclude_scored')} requires {Option('activity', 'prior')}, not {activity_key!r}.")
    ensure_activity(mdata, activity_key, prior=prior, layer=layer, n_jobs=n_jobs)
    samples = get_sample_names(mdata)
    test_samples = get_sample_names(mdata, held_out)
    if test_samples.empty:
        raise InputError(t"{Option('held_out')} must name at least one sample.")

    set_up = partial(set_up_regression, mdata, activity=activity_key, prior=prior, layer=layer, n_jobs=n_jobs)
    training = set_up(samples=samples.difference(test_samples))
    store_exclusions(mdata, training)
    if method == "bbsr":
        check_sample_count(training.responses.samples)
        problem = build_problem(training, None, prior_weight)
        table = fit_bbsr_edges(problem, n_bootstraps, np.random.default_rng(rng), n_jobs)
        edges = ScoredEdges(table["gene"].to_numpy(), table["regulator"].to_numpy(), table["weight"].abs().to_numpy())
    else:
        ranked = fit_stars(training, bias=bias, rng=rng, n_jobs=n_jobs).edges
        edges = ScoredEdges(ranked.gene, ranked.predictor, ranked.confidence)
    genes = training.responses.genes
    sizes, model_masks = select_models(edges, model_sizes, len(genes))
    errors, baseline_errors = compute_prediction_errors(
        set_up(), edges, model_masks, samples.isin(test_samples), exclude_scored=exclude_scored, rng=rng, n_jobs=n_jobs
    )

    overall_r2 = 1 - errors.sum(axis=1) / baseline_errors.sum()
    gene_r2 = 1 - np.divide(errors, baseline_errors, out=np.full_like(errors, np.nan), where=baseline_errors > 0)
    summary = pd.DataFrame({"model_size": sizes, "n_edges": model_masks.sum(axis=1), "r2_pred": overall_r2})
    by_gene = pd.DataFrame(
        {"model_size": np.repeat(sizes, len(genes)), "gene": np.tile(genes, len(sizes)), "r2_pred": gene_r2.ravel()}
    )
    store_result(mdata, key_added, summary)
    store_result(mdata, f"{key_added}_genes", by_gene)
    schema.write_column(mdata, "var", "r2_pred", pd.Series(gene_r2[np.argmax(overall_r2)], index=genes))
