"""Best subsets on bootstrap samples, and their combination by rank into one weight for each edge."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regulonet._methods.bbsr.best_subset import compute_size_penalties, fit_best_subsets
from regulonet._methods.bbsr.clr import compute_clr
from regulonet._utils.blocks import invert_std
from regulonet._utils.parallel import split_range

GENES_PER_BLOCK = 512


@dataclass(frozen=True, kw_only=True)
class BbsrProblem:
    """The inputs that all bootstraps share."""

    # Observations × genes.
    responses: np.ndarray
    # Observations × regulators.
    predictors: np.ndarray
    # Genes × regulators.
    in_prior: np.ndarray
    # The gene that each regulator may not regulate, or -1.
    regulator_gene_index: np.ndarray
    prior_weight: float


def _normalize_columns(values: np.ndarray, sample_counts: np.ndarray) -> np.ndarray:
    """Centre and scale `values` so that inner products of columns are correlations, weighted by `sample_counts`."""
    mean = sample_counts @ values / sample_counts.sum()
    centred = (values - mean) * np.sqrt(sample_counts)[:, None]
    centred *= invert_std(np.sqrt(np.einsum("ij,ij->j", centred, centred)), mean)
    return centred


def fit_bootstrap(sample_indices: np.ndarray, problem: BbsrProblem) -> pd.DataFrame:
    """Fit every gene on the rows `sample_indices`, which may repeat.

    Returns a row for each selected edge: ``gene``, ``regulator``, ``coefficient`` and ``importance``.
    """
    rows, sample_counts = np.unique(sample_indices, return_counts=True)
    responses = problem.responses[rows]
    predictors = problem.predictors[rows]
    clr = compute_clr(responses, predictors, sample_counts, problem.regulator_gene_index)
    predictors = _normalize_columns(predictors, sample_counts)
    gram = predictors.T @ predictors
    penalties = compute_size_penalties(len(sample_indices))
    fits = []
    for genes in split_range(responses.shape[1], GENES_PER_BLOCK):
        correlations = _normalize_columns(responses[:, genes], sample_counts).T @ predictors
        is_self = np.arange(genes.start, genes.stop)[:, None] == problem.regulator_gene_index
        in_prior = np.ascontiguousarray(problem.in_prior[genes])
        fits.append(
            fit_best_subsets(gram, correlations, clr[genes], in_prior, is_self, problem.prior_weight, penalties)
        )
    regulators, coefficients, importances = map(np.concatenate, zip(*fits, strict=True))
    selected = np.nonzero(importances > 0)
    return pd.DataFrame(
        {
            "gene": selected[0],
            "regulator": regulators[selected],
            "coefficient": coefficients[selected],
            "importance": importances[selected],
        }
    )


def combine_bootstraps(fits: Iterable[pd.DataFrame], n_pairs: int) -> pd.DataFrame:
    """Return the ``weight``, ``stability`` and mean ``importance`` of each ``gene, regulator`` that a fit selected.

    Importances are ranked over all `n_pairs` pairs, with the unselected ones tied for the lowest rank. The weight is an
    edge's rank sum, scaled from 0 (never selected) to 1 (always first), with the majority sign of its coefficients.
    """
    ranked_fits = []
    max_rank_sum = 0.0
    for fit in fits:
        n_unselected = n_pairs - len(fit)
        lowest_rank = (n_unselected + 1) / 2
        rank = n_unselected + fit["importance"].rank() - lowest_rank
        ranked_fits.append(fit.assign(rank=rank, sign=np.sign(fit["coefficient"]), count=1))
        max_rank_sum += n_pairs - lowest_rank
    sums = pd.concat(ranked_fits).groupby(["gene", "regulator"], as_index=False).sum()
    is_negative = np.where(sums["sign"] == 0, sums["coefficient"], sums["sign"]) < 0
    return sums[["gene", "regulator"]].assign(
        weight=np.where(is_negative, -1, 1) * sums["rank"] / max_rank_sum,
        stability=sums["count"] / len(ranked_fits),
        importance=sums["importance"] / len(ranked_fits),
    )
