"""Refit the selected edges on the training samples, and predict the held-out ones."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from regulonet._container.activity import ColumnStack
from regulonet._container.lazy_activity import project_expression
from regulonet._container.networks import Network
from regulonet._methods.activity.estimation import restrict_prior
from regulonet._methods.activity.least_squares import compute_projection
from regulonet._methods.regression.inputs import Regression
from regulonet._methods.regression.moments import compute_moments
from regulonet._utils.blocks import RowBlockMatrix, invert_std
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option, format_values

N_GENE_FOLDS = 5


class ScoredEdges(NamedTuple):
    """A fit's edges as indices of a `Regression`, sorted by gene. A larger `confidence` enters a smaller model."""

    gene: np.ndarray
    predictor: np.ndarray
    confidence: np.ndarray


def select_models(edges: ScoredEdges, model_sizes: Sequence[float], n_genes: int) -> tuple[list[float], np.ndarray]:
    """Return the attainable `model_sizes` (edges per gene), and a mask (sizes × edges) of each one's best edges."""
    descending = np.sort(edges.confidence)[::-1]
    sizes = [size for size in model_sizes if 1 <= round(size * n_genes) <= len(descending)]
    max_size = len(descending) / n_genes
    if not sizes:
        raise InputError(
            t"None of the model sizes ({format_values(model_sizes)}) is attainable: the fit has {max_size:.1f} edges "
            t"per gene. Pass other {Option('model_sizes')}."
        )
    if skipped := [size for size in model_sizes if size not in sizes]:
        log_info(f"Skipped the model sizes {format_values(skipped)}: the fit has {max_size:.1f} edges per gene.")
    return sizes, np.array([edges.confidence >= descending[round(size * n_genes) - 1] for size in sizes])


def compute_prediction_errors(
    regression: Regression,
    edges: ScoredEdges,
    model_masks: np.ndarray,
    test_mask: np.ndarray,
    *,
    exclude_scored: bool,
    rng: int | np.random.Generator,
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared errors over the samples in `test_mask`: of models × genes, and of each gene's training mean.

    Each row of `model_masks` selects the `edges` of one model. With `exclude_scored`, each fold of genes is predicted
    from activities that are estimated without it.
    """
    genes = regression.responses.genes
    errors = np.empty((len(model_masks), len(genes)))
    baseline_errors = np.empty(len(genes))
    folds = np.random.default_rng(rng).permutation(len(genes)) % (N_GENE_FOLDS if exclude_scored else 1)
    for fold in np.unique(folds):
        scored = np.flatnonzero(folds == fold)
        predictors = _estimate_without_genes(regression, genes[scored]) if exclude_scored else regression.predictors
        errors[:, scored], baseline_errors[scored] = _compute_fold_errors(
            predictors, regression.responses, edges, model_masks, test_mask, scored, n_jobs
        )
    return errors, baseline_errors


def _estimate_without_genes(regression: Regression, genes: pd.Index) -> RowBlockMatrix:
    """Return the predictors of `regression`, with the activities estimated from all genes except `genes`."""
    expression = regression.expressed.select_genes(regression.expressed.genes.difference(genes))
    activity_columns = regression.predictor_index.drop(regression.mrna_regulators).drop_duplicates()
    targets, prior, regulators = restrict_prior(expression, cast(Network, regression.prior), activity_columns.index)
    weights = np.zeros((targets.shape[1], len(activity_columns)))
    weights[:, activity_columns[regulators]] = compute_projection(prior)
    _, mrna = regression.predictors.parts
    return ColumnStack([project_expression(targets, weights), mrna])


def _compute_fold_errors(
    predictors: RowBlockMatrix,
    responses: RowBlockMatrix,
    edges: ScoredEdges,
    model_masks: np.ndarray,
    test_mask: np.ndarray,
    scored_genes: np.ndarray,
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the errors of `scored_genes`. They come from moments, so that each sample is read only once."""
    training_rows = np.flatnonzero(~test_mask)
    origins = (predictors[training_rows[:1]][0], responses[training_rows[:1]][0])
    training = compute_moments(predictors, responses, training_rows, origins, n_jobs)
    x_offset = training.x / len(training_rows)
    y_offset = training.y / len(training_rows)
    means = (origins[0] + x_offset, origins[1] + y_offset)
    test = compute_moments(predictors, responses, np.flatnonzero(test_mask), means, n_jobs)
    gram = training.xx - np.outer(training.x, x_offset)
    products = training.yx - np.outer(training.y, x_offset)
    scale = invert_std(np.sqrt(np.maximum(np.diag(gram), 0) / (len(training_rows) - 1)), means[0])
    gram *= np.outer(scale, scale)

    errors = np.empty((len(model_masks), len(scored_genes)))
    starts = np.searchsorted(edges.gene, scored_genes)
    stops = np.searchsorted(edges.gene, scored_genes, side="right")
    for column, (gene, start, stop) in enumerate(zip(scored_genes, starts, stops, strict=True)):
        for model, edge_mask in enumerate(model_masks[:, start:stop]):
            selected = edges.predictor[start:stop][edge_mask]
            block = np.ix_(selected, selected)
            scaled_slopes = np.linalg.lstsq(gram[block], products[gene, selected] * scale[selected], 1e-10)[0]
            slopes = scale[selected] * scaled_slopes
            errors[model, column] = test.yy[gene] + slopes @ (test.xx[block] @ slopes - 2 * test.yx[gene, selected])
    return errors, test.yy[scored_genes]
