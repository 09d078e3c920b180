"""The response of the peaks with each TF's motif, as further evidence for the drivers of a contrast."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.peaks import has_peaks
from regulonet._methods.accessibility.inputs import load_scanned_regions, select_tf_motifs
from regulonet._methods.accessibility.strata import assign_peak_strata
from regulonet._methods.conditions.contrast import Contrast
from regulonet._methods.conditions.driver_scores import (
    MIN_TARGETS,
    DriverScores,
    center_in_strata,
    normalize_regulons,
    standardize_against_tfs,
)
from regulonet._methods.conditions.peak_contrast import fit_peak_contrast
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info

# A motif adds MOTIF_WEIGHT × ln(|z| / MIN_MOTIF_SHIFT) to the score. That spans the range of the mRNA's term, so that
# the many TFs of a responding family do not displace a TF whose targets respond.
MOTIF_WEIGHT = 3
MIN_MOTIF_SHIFT = 2


def _compute_shifts(mdata: MuData, peak_tests: pd.DataFrame, scan: str) -> pd.Series:
    peaks = load_scanned_regions(mdata, scan).align_to(peak_tests.index)
    gc_content = peaks.table["gc_content"].to_numpy()
    rows = np.flatnonzero(~np.isnan(gc_content))
    peak_counts = peaks.sites[rows].sum(axis=0)
    is_testable = peak_counts >= MIN_TARGETS
    if not is_testable.any():
        raise InputError(f"No motif has a site in {MIN_TARGETS} tested peaks.")
    peaks = peaks.select_motifs(is_testable)
    strata = assign_peak_strata(gc_content[rows], [peak_tests["mean_expression"].to_numpy()[rows]])
    response = center_in_strata(peak_tests["statistic"].to_numpy()[rows], strata)
    weights = normalize_regulons(peaks.sites[rows].tocsc(), strata)
    z_scores = standardize_against_tfs(weights.T @ response / max(response.std(), 1e-12))
    # The motif is selected by its number of peaks, since selecting by z-score would bias the result.
    tf_motifs = select_tf_motifs(mdata, scan, pd.Series(peak_counts[is_testable], index=peaks.motifs))
    log_info(f"The motifs of {len(tf_motifs):,} TFs in {len(rows):,} tested peaks are further evidence.")
    return tf_motifs.map(pd.Series(z_scores, index=peaks.motifs)).astype(float)


def compute_motif_shifts(
    mdata: MuData, scan: str | None, contrast: Contrast, replicate: str | None, covariates: Sequence[str] | None
) -> pd.Series | None:
    """Return, by TF, the z-score of the response of its motif's peaks against matched peaks.

    Return None if there is no scan, or if the peaks' samples cannot test `contrast`, as when they only supply a prior.
    """
    if scan is None or (scan == "peaks" and not (has_peaks(mdata) and store.find_slot(mdata, scan, schema.MOTIF_HITS))):
        return None
    store.load_entry(mdata, schema.MOTIF_HITS, scan)  # raises for an unknown key
    try:
        peak_tests = fit_peak_contrast(mdata, contrast, replicate=replicate, covariates=covariates).to_gene_table()
        return _compute_shifts(mdata, peak_tests, scan)
    except InputError as error:
        log_info(f"The peaks are not used as evidence for the drivers. {error}")
        return None


def _score_shifts(shifts: np.ndarray) -> np.ndarray:
    return MOTIF_WEIGHT * np.log(np.maximum(1, np.abs(shifts) / MIN_MOTIF_SHIFT))


def add_motif_scores(
    scores: DriverScores, shifts: np.ndarray, rng: np.random.Generator
) -> tuple[DriverScores, np.ndarray]:
    """Return `scores` with a null motif term added to its null scores, and each TF's term. NaN in `shifts` adds 0."""
    null_count = len(scores.null_scores)
    null_shifts = rng.standard_normal(null_count) * rng.choice(~np.isnan(shifts), null_count)
    null_scores = np.sort(scores.null_scores + _score_shifts(null_shifts))
    return replace(scores, null_scores=null_scores), _score_shifts(np.nan_to_num(shifts))
