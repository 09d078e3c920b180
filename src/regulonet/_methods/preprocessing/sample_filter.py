"""The criteria by which `rn.pp.filter_samples` excludes samples."""

from enum import StrEnum
from typing import Literal

import numpy as np
from anndata import AnnData
from mudata import MuData

from regulonet._container import schema
from regulonet._container.counts import iter_sparse_blocks
from regulonet._container.layers import get_layer_matrix, read_rows
from regulonet._container.measurements import get_scale, is_single_cell
from regulonet._stats.normalization import compute_log_tpm, flag_failed_libraries
from regulonet._stats.outliers import correlate_samples
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option

# The threshold of Bennett et al. (2022).
PUBLISHED_R_SQUARED = 0.7
# With a larger fraction of negative values, log values are treated as log ratios.
MAX_NEGATIVE_FRACTION = 0.25


class SampleExclusion(StrEnum):
    """The reason for excluding a sample. The values are stored in the column ``not_kept``."""

    NONE = ""
    BY_USER = "excluded"
    LOW_COUNTS = "too few counts"
    FEW_GENES = "too few genes"
    LOW_CORRELATION = "unlike the other samples"


def _count_totals_and_genes(rna: AnnData, layer: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each sample's total and its number of detected genes."""
    totals = np.empty(rna.n_obs)
    n_detected = np.empty(rna.n_obs)
    for rows, block in iter_sparse_blocks(get_layer_matrix(rna, layer)):
        block.data = np.nan_to_num(block.data)
        block.eliminate_zeros()
        totals[rows] = block @ np.ones(rna.n_vars)
        n_detected[rows] = np.diff(block.indptr)
    return totals, n_detected


def _compute_r_squared(values: np.ndarray) -> np.ndarray:
    """Return r² between the rows of samples × genes, with 0 on the diagonal. Missing values take their gene's mean."""
    is_missing = ~np.isfinite(values)
    means = np.where(is_missing, 0, values).sum(axis=0) / np.maximum(1, (~is_missing).sum(axis=0))
    r_squared = correlate_samples(np.where(is_missing, means, values)) ** 2
    np.fill_diagonal(r_squared, 0)
    return r_squared


def _flag_uncorrelated_samples(
    mdata: MuData, layer: str, rows: np.ndarray, min_r_squared: float | Literal["auto"]
) -> np.ndarray:
    """Return a mask of the `rows` whose correlation with the other `rows` fails `min_r_squared`."""
    if is_single_cell(mdata):
        if min_r_squared != "auto":
            raise InputError(
                t"{Option('min_r_squared', min_r_squared)} is for bulk samples. "
                t"Filter cells with {Option('min_counts')} and {Option('min_genes')}."
            )
        return np.zeros(len(rows), dtype=bool)
    values = read_rows(get_layer_matrix(mdata.mod[schema.RNA], layer), rows)
    if get_scale(mdata, layer) != "log":
        values = compute_log_tpm(np.maximum(values, 0))
    if min_r_squared == "auto" and (values < 0).mean() > MAX_NEGATIVE_FRACTION:
        log_info("The values look like log ratios, so the samples are not expected to correlate.")
        return np.zeros(len(rows), dtype=bool)
    r_squared = _compute_r_squared(values)
    mean_r_squared = r_squared.sum(axis=0) / (len(rows) - 1)
    if min_r_squared != "auto":
        return mean_r_squared <= min_r_squared
    max_r_squared = r_squared.max(axis=0)
    return (mean_r_squared <= PUBLISHED_R_SQUARED) & (max_r_squared < PUBLISHED_R_SQUARED * np.median(max_r_squared))


def find_sample_exclusions(
    mdata: MuData,
    layer: str,
    *,
    exclude_mask: np.ndarray,
    min_r_squared: float | Literal["auto"] | None,
    min_counts: float | None,
    min_genes: int | None,
) -> np.ndarray:
    """Return, for each sample, the value of the first `SampleExclusion` that applies to it."""
    totals, n_detected = _count_totals_and_genes(mdata.mod[schema.RNA], layer)
    has_low_total = flag_failed_libraries(totals) if min_counts is None else totals < min_counts
    masks = {
        SampleExclusion.BY_USER.value: exclude_mask,
        SampleExclusion.LOW_COUNTS.value: has_low_total & (get_scale(mdata, layer) != "log"),
        SampleExclusion.FEW_GENES.value: n_detected < (min_genes or 1),
    }
    reasons = np.select(list(masks.values()), list(masks), SampleExclusion.NONE.value).astype(object)
    rows = np.flatnonzero(reasons == SampleExclusion.NONE)
    if min_r_squared is not None and len(rows) > 1:
        is_uncorrelated = _flag_uncorrelated_samples(mdata, layer, rows, min_r_squared)
        reasons[rows[is_uncorrelated]] = SampleExclusion.LOW_CORRELATION.value
    return reasons
