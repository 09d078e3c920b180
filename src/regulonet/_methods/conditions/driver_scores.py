"""Score each TF by the response of its targets and of its mRNA, and compare the scores with those of permuted genes.

The constants were selected on the real studies of ``benchmarks/drivers.py``. None is critical.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from regulonet._utils.arrays import build_group_indicator

MIN_TARGETS = 5
GENES_PER_STRATUM = 50
MAX_BINS = 6
# With fewer TFs, a gene's in-degree mostly identifies its regulator, so matching on it would remove the signal.
MIN_TFS_FOR_DEGREE_STRATA = 10

# Weights in the score, relative to the z-score of the targets' signed response.
MAGNITUDE_WEIGHT = 0.75
MRNA_WEIGHT = 1.25
# The mRNA contributes only if the TF is among this fraction of the genes with the largest statistics.
MRNA_TOP_FRACTION = 0.05
# Large regulons belong to TFs that often drive responses, and small ones score high by one outlying gene.
SIZE_EXPONENT = 0.2
# A TF that is not among the tested genes is probably not expressed, but may be a complex or missing from the table.
UNTESTED_TF_WEIGHT = 0.7
# With this many TFs, the median and SD of their z-scores have the same weight as the theoretical 0 and 1.
EMPIRICAL_NULL_TFS = 50

N_PERMUTATIONS = 200
# Beyond this many of the largest null scores, the null distribution is extrapolated as exponential.
N_TAIL_SCORES = 50


@dataclass(frozen=True, kw_only=True)
class DriverScores:
    """The evidence about each TF."""

    # Priors × TFs: z-scores of the targets' signed and absolute response against matched genes. NaN without a regulon.
    shift: np.ndarray
    magnitude: np.ndarray
    # The two terms of each TF's score.
    target_score: np.ndarray
    mrna_score: np.ndarray
    # Genes × TFs: each target's term in the z-scores, summed over the priors.
    contributions: sparse.csc_array
    # The scores of all TFs in all permutations, ascending.
    null_scores: np.ndarray

    def compute_p_values(self, scores: np.ndarray) -> np.ndarray:
        """Return the probability that a random TF reaches each of `scores` when the genes are permuted."""
        null = self.null_scores
        p_values = 1 - np.searchsorted(null, scores - 1e-9) / len(null)
        threshold = null[-N_TAIL_SCORES]
        # The floor applies where ties compress the tail, as with few genes.
        tail_scale = max(null[-N_TAIL_SCORES:].mean() - threshold, 0.1)
        tail = N_TAIL_SCORES / len(null) * np.exp(-np.maximum(scores - threshold, 0) / tail_scale)
        return np.where(scores > threshold + 1e-9, tail, p_values)


def assign_strata(mean_expression: np.ndarray, regulons: Sequence[sparse.csc_array]) -> np.ndarray:
    """Return each gene's stratum index. The genes of a stratum have similar `mean_expression` and in-degree."""
    n_bins = int(np.clip(np.sqrt(len(mean_expression) / GENES_PER_STRATUM), 1, MAX_BINS))

    def assign_bins(values: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.quantile(values, np.arange(1, n_bins) / n_bins), values)

    bins = assign_bins(np.nan_to_num(mean_expression)) * n_bins
    adjacency = sparse.hstack(regulons, format="csc")
    if np.count_nonzero(np.diff(adjacency.indptr)) >= MIN_TFS_FOR_DEGREE_STRATA:
        degrees = np.bincount(adjacency.indices, minlength=len(bins))
        # Genes without a regulator may be the majority, and must not use up the bins.
        bins += np.where(degrees > 0, assign_bins(degrees), 0)
    return np.unique(bins, return_inverse=True)[1]


def center_in_strata(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Return `values` (genes, or genes × features) minus the mean of each gene's stratum."""
    membership = build_group_indicator(strata)
    return values - ((membership @ values).T / np.bincount(strata)).T[strata]


def normalize_regulons(regulons: sparse.csc_array, strata: np.ndarray) -> sparse.csc_array:
    """Scale each column of `regulons` to the norm 1 that it would have after `center_in_strata`."""
    stratum_totals = (build_group_indicator(strata) @ regulons).toarray()
    squares = (regulons * regulons).sum(axis=0)
    variances = squares - (stratum_totals**2 / np.bincount(strata)[:, None]).sum(axis=0)
    # A regulon that covers its strata entirely has no matched genes, and gets the weight 0.
    norms = np.sqrt(np.where(variances > 1e-9 * squares, variances, np.inf))
    return sparse.csc_array(regulons / norms)


def _compute_response(responses: pd.DataFrame) -> np.ndarray:
    """Return a compressed product of statistic and fold change, in which neither precision nor outliers dominate."""
    statistic = responses["statistic"].to_numpy()
    change = responses["log2_fold_change"].to_numpy()
    size = np.abs(np.nan_to_num(change, posinf=0, neginf=0) if np.isfinite(change).any() else statistic)
    return np.sign(statistic) * np.abs(statistic) ** 0.25 * size**0.5


def _draw_permutations(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return genes × (1 + `N_PERMUTATIONS`) gene indices: the identity, then permutations within `strata`."""
    indices = np.tile(np.arange(len(strata), dtype=np.int32)[:, None], 1 + N_PERMUTATIONS)
    for stratum in range(strata.max() + 1):
        is_member = strata == stratum
        indices[is_member, 1:] = rng.permuted(indices[is_member, 1:], axis=0)
    return indices


def standardize_against_tfs(z_scores: np.ndarray) -> np.ndarray:
    """Return each column of `z_scores` relative to its median and robust SD, which co-regulation inflates."""
    weight = len(z_scores) / (len(z_scores) + EMPIRICAL_NULL_TFS)
    median = np.median(z_scores, axis=0)
    robust_std = np.median(np.abs(z_scores - median), axis=0) / special.ndtri(0.75)
    return (z_scores - weight * median) / np.maximum(1, robust_std) ** weight


def _score_mrna(statistic: np.ndarray) -> np.ndarray:
    """Return the score that each gene would contribute as a TF, from the rank of its absolute `statistic`."""
    rank_fraction = pd.Series(-np.abs(statistic)).rank(pct=True).to_numpy()
    return MRNA_WEIGHT * np.maximum(0, np.log(MRNA_TOP_FRACTION / rank_fraction))


def score_drivers(
    responses: pd.DataFrame,
    regulons: Sequence[sparse.csc_array],
    tf_gene_indices: np.ndarray,
    strata: np.ndarray,
    rng: np.random.Generator,
) -> DriverScores:
    """Score the TFs, given a genes × TFs matrix in `regulons` for each prior.

    `tf_gene_indices` is each TF's row of `responses`, or -1. A TF without a regulon in a prior has an empty column.
    """
    response = _compute_response(responses)
    signed, absolute = (center_in_strata(values, strata) for values in (response, np.abs(response)))
    signed, absolute = (values / max(values.std(), 1e-12) for values in (signed, absolute))
    permutations = _draw_permutations(strata, rng)
    is_tested = tf_gene_indices >= 0

    shift, magnitude = np.full((2, len(regulons), len(tf_gene_indices)), np.nan)
    evidence = np.zeros((len(regulons), len(tf_gene_indices), permutations.shape[1]))
    contributions = sparse.csc_array(regulons[0].shape)
    for index, weights in enumerate(regulons):
        n_targets = np.diff(weights.indptr)
        has_regulon = n_targets > 0
        signed_weights = normalize_regulons(weights, strata)
        absolute_weights = normalize_regulons(abs(weights), strata)
        shifts = signed_weights.T @ signed[permutations]
        magnitudes = absolute_weights.T @ absolute[permutations]
        contributions += signed_weights * signed[:, None] * np.sign(shifts[:, 0])
        contributions += absolute_weights * (MAGNITUDE_WEIGHT * absolute[:, None])
        for z_scores, observed in ((shifts, shift), (magnitudes, magnitude)):
            z_scores[has_regulon] = standardize_against_tfs(z_scores[has_regulon])
            observed[index, has_regulon] = z_scores[has_regulon, 0]
        size_weight = (n_targets / n_targets[has_regulon].mean()) ** SIZE_EXPONENT
        evidence[index] = size_weight[:, None] * np.maximum(0, np.abs(shifts) + MAGNITUDE_WEIGHT * magnitudes)

    # The best prior counts fully and the others by half, so that an uninformative one dilutes little.
    target_scores = (evidence.max(axis=0) + evidence.sum(axis=0)) / 2
    target_scores *= np.where(is_tested, 1, UNTESTED_TF_WEIGHT)[:, None]
    mrna_scores = _score_mrna(responses["statistic"].to_numpy())[permutations[tf_gene_indices]] * is_tested[:, None]
    return DriverScores(
        shift=shift,
        magnitude=magnitude,
        target_score=target_scores[:, 0],
        mrna_score=mrna_scores[:, 0],
        contributions=sparse.csc_array(contributions),
        null_scores=np.sort((target_scores + mrna_scores)[:, 1:], axis=None),
    )
