"""Motif activity against the TFs' mRNA: activators, repressors, and the acting member of each motif family."""

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import special

from regulonet._container.expression import open_log_expression, resolve_fit_layer
from regulonet._container.measurements import get_scale
from regulonet._container.peak_samples import build_membership_matrix, pair_rna_and_peak_samples
from regulonet._container.samples import get_sample_names
from regulonet._stats.multiple_testing import adjust_p_values
from regulonet._utils.blocks import invert_std
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Function

MIN_PAIRED_SAMPLES = 3
# Among many cells of several types, most TFs correlate significantly with any variable motif. A TF has a role only if
# at most this fraction of the other TFs correlate more strongly with its motif.
MAX_STRONGER_FRACTION = 0.1

_CORRELATION_COLUMNS = ["mean_expression", "correlation", "stronger_fraction", "p_value"]


def pair_included_samples(mdata: MuData) -> pd.DataFrame:
    """Return the pairs of an RNA ``sample`` that is in use and a sample of the ``peaks``."""
    pairs = pair_rna_and_peak_samples(mdata)
    return pairs[pairs["sample"].isin(get_sample_names(mdata))]


def average_by_rna_sample(mdata: MuData, z_scores: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the mean `z_scores` of the peak samples of each paired RNA sample, in the container's order."""
    samples = get_sample_names(mdata)
    samples = samples[samples.isin(pairs["sample"])]
    membership = build_membership_matrix(pairs, samples, z_scores.index)
    weights = (membership / membership.sum(axis=1)[:, None]).tocsr().astype(np.float32)
    return pd.DataFrame(weights @ z_scores.to_numpy(), index=samples, columns=z_scores.columns, copy=False)


def correlate_with_mrna(
    mdata: MuData, activity: pd.DataFrame, pairs: pd.DataFrame, layer: str | None, n_jobs: int | None
) -> pd.DataFrame:
    """Return the `_CORRELATION_COLUMNS` of each TF of `activity` (RNA samples × TFs) whose mRNA varies."""
    # RNA samples that share a sample of the peaks are one observation.
    observation_count = pairs.drop_duplicates("sample")["peaks"].nunique()
    empty_table = pd.DataFrame(columns=_CORRELATION_COLUMNS, dtype=float)
    if observation_count < MIN_PAIRED_SAMPLES:
        log_info(f"Fewer than {MIN_PAIRED_SAMPLES} samples have both RNA and peaks, so the TFs' mRNA is not compared.")
        return empty_table
    if layer is None and get_scale(mdata, resolve_fit_layer(mdata, layer)) != "log":
        log_info(t"To compare the motifs with their TFs' mRNA, run {Function('pp.normalize')} first.")
        return empty_table
    expression = open_log_expression(mdata, layer, activity.index, n_jobs=n_jobs)
    tfs = activity.columns.intersection(expression.usable_genes)
    if tfs.empty:
        log_info("No TF of the motifs has mRNA that varies.")
        return empty_table
    expression = expression.select_genes(tfs)
    centred = activity.to_numpy()[:, activity.columns.get_indexer(tfs)]
    centred -= centred.mean(axis=0, dtype=float).astype(centred.dtype)
    means = expression.statistics["mean"].to_numpy()
    # The second term removes the rounding error of centring in single precision.
    products = centred.T @ expression - np.outer(centred.sum(axis=0, dtype=float), means)
    norms = np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=float) * (len(centred) - 1))
    # Row i has the correlations of the motif of TF i with the mRNA of every TF.
    correlations = products * invert_std(norms, np.zeros_like(norms))[:, None] / expression.statistics["sd"].to_numpy()
    mrna_correlations = np.clip(correlations.diagonal(), -1, 1)
    covariate_count = 0 if expression.covariates is None else expression.covariates.shape[1]
    residual_df = max(1, observation_count - 2 - covariate_count)
    stronger_counts = (np.abs(correlations) > np.abs(correlations.diagonal())[:, None]).sum(axis=1)
    columns = {
        "mean_expression": means,
        "correlation": mrna_correlations,
        "stronger_fraction": stronger_counts / max(1, len(tfs) - 1),
        "p_value": special.betainc(residual_df / 2, 0.5, 1 - mrna_correlations**2),
    }
    return pd.DataFrame(columns, index=tfs)


def assign_tf_roles(tfs: pd.DataFrame, fdr: float) -> pd.DataFrame:
    """Return `tfs`, a table of correlations by TF with each TF's ``family``, with q-values and roles, best first."""
    table = tfs.assign(q_value=adjust_p_values(tfs["p_value"]))
    is_associated = (table["q_value"] <= fdr) & (table["stronger_fraction"] <= MAX_STRONGER_FRACTION)
    is_activator = is_associated & (table["correlation"] > 0)
    # An activator explains its family's motif. A paralog of other cell types is then anticorrelated without repressing.
    is_repressor = is_associated & ~table["family"].isin(table["family"][is_activator])
    table["role"] = np.select([is_activator, is_repressor], ["activator", "repressor"], "")
    strength = table["correlation"].abs().where(is_activator | is_repressor)
    table["is_acting"] = table.index.isin(strength.dropna().groupby(table["family"]).idxmax())
    table = table.rename_axis("tf").reset_index()
    order = ["is_acting", "variability", "correlation", "tf"]
    return table.sort_values(order, ascending=[False, False, False, True])
