"""TReNCo's enhancers, and their read density in each peak sample."""

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container import schema
from regulonet._container.annotation import get_annotated_genes, is_coding
from regulonet._container.counted_peaks import has_counted_reads
from regulonet._container.counts import iter_sparse_blocks
from regulonet._container.peak_samples import get_peak_values, load_peak_calls
from regulonet._container.peaks import get_peak_table
from regulonet._genomics.chromosomes import harmonize_chromosome_names
from regulonet._genomics.intervals import find_overlaps, has_overlap, make_tss_windows, merge_intervals
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Function

DEFAULT_TSS_CLEARANCE = 2500
DEFAULT_MERGE_GAP = 150


def has_only_calls(mdata: MuData) -> bool:
    """Return whether the peaks came from files of called peaks, and no reads have been counted in them."""
    return load_peak_calls(mdata) is not None and not has_counted_reads(mdata)


def _get_pooled_peaks(mdata: MuData, chromosomes: pd.Series) -> pd.DataFrame:
    """Return the unmerged calls if `has_only_calls`, since merged peaks overlap more TSSs, and otherwise the peaks."""
    peaks = get_peak_table(mdata)
    calls = load_peak_calls(mdata)
    if calls is not None and not has_counted_reads(mdata):
        peaks = calls[calls["sample"].isin(mdata.mod[schema.ATAC].obs_names) & has_overlap(calls, peaks)]
    return harmonize_chromosome_names(peaks, chromosomes, "the peaks", "the annotation")


def find_enhancers(
    mdata: MuData, tss_clearance: int = DEFAULT_TSS_CLEARANCE, merge_gap: int = DEFAULT_MERGE_GAP
) -> pd.DataFrame:
    """Return the pooled peaks over `tss_clearance` bp from any coding TSS, merged across gaps up to `merge_gap` bp."""
    genes = get_annotated_genes(mdata)
    peaks = _get_pooled_peaks(mdata, genes["chrom"])
    tss_windows = make_tss_windows(genes[is_coding(genes)], tss_clearance, tss_clearance)
    distal_peaks = peaks[~has_overlap(peaks, tss_windows)]
    if distal_peaks.empty:
        raise InputError(
            t"Every peak lies within {tss_clearance:,} bp of a TSS, which leaves no enhancer. TReNCo needs distal "
            t"enhancers; for a compact genome, use {Function('workflows.infer')}."
        )
    return merge_intervals(distal_peaks, merge_gap)[0]


def _assign_peaks_to_enhancers(peaks: pd.DataFrame, enhancers: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the row of each peak that lies inside an enhancer, and the row of that enhancer."""
    peak_rows, enhancer_rows = find_overlaps(peaks, enhancers)
    # A peak that was dropped as TSS-proximal can still overlap an enhancer, but never lies inside one.
    starts_inside = peaks["start"].to_numpy()[peak_rows] >= enhancers["start"].to_numpy()[enhancer_rows]
    ends_inside = peaks["end"].to_numpy()[peak_rows] <= enhancers["end"].to_numpy()[enhancer_rows]
    is_inside = starts_inside & ends_inside
    return peak_rows[is_inside], enhancer_rows[is_inside]


def compute_enhancer_density(mdata: MuData, enhancers: pd.DataFrame) -> sparse.csr_array:
    """Return ρ as peak samples × `enhancers`: reads per bp or, without reads, the mean called signal or presence."""
    peaks = _get_pooled_peaks(mdata, enhancers["chrom"])
    samples = schema.as_index(mdata.mod[schema.ATAC].obs_names)
    peak_rows, enhancer_rows = _assign_peaks_to_enhancers(peaks, enhancers)
    if has_only_calls(mdata):
        is_quantitative = bool(peaks["signal"].notna().all())
        widths = (peaks["end"] - peaks["start"]).to_numpy()[peak_rows]
        areas = peaks["signal"].to_numpy()[peak_rows] * widths if is_quantitative else widths
        sample_rows = samples.get_indexer(peaks["sample"])[peak_rows]
        totals = sparse.csr_array((areas, (sample_rows, enhancer_rows)), shape=(len(samples), len(enhancers)))
        measure = "the peaks' signal column, averaged over its length" if is_quantitative else "whether it has a peak"
        log_info(f"There are no read counts, so an enhancer's strength in a sample is {measure}.")
    else:
        values = get_peak_values(mdata)
        is_quantitative = values.kind == "reads"
        membership = sparse.csr_array(
            (np.ones(len(peak_rows)), (peak_rows, enhancer_rows)), shape=(len(peaks), len(enhancers))
        )
        totals = sparse.vstack(
            [(block if is_quantitative else block > 0) @ membership for _, block in iter_sparse_blocks(values.matrix)]
        )
    if not is_quantitative:
        return sparse.csr_array(totals > 0, dtype=float)
    inverse_lengths = sparse.diags_array(1 / (enhancers["end"] - enhancers["start"]).to_numpy())
    return sparse.csr_array(totals @ inverse_lengths, dtype=float)
