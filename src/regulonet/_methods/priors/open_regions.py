"""The scanned regions that contribute to a prior, overall or in each group of samples."""

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.peak_samples import (
    build_membership_matrix,
    get_peak_groups,
    get_peak_values,
    pair_rna_and_peak_samples,
    raise_unpaired_error,
)
from regulonet._container.peaks import get_peak_table, has_peaks
from regulonet._container.samples import match_samples
from regulonet._io.tables.reader import NamesLike, read_names
from regulonet._methods.motifs.storage import MotifHits
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Function, format_values

MIN_SCANNED_FRACTION = 0.5


def check_scan_matches_links(mdata: MuData, scan: MotifHits, links: pd.DataFrame) -> None:
    """Raise `InputError` if `scan` was run on other regions than those of `links` or the container's peaks."""
    linked_regions = links["region"].drop_duplicates()
    is_stale = not linked_regions.isin(scan.regions["name"]).any()
    if has_peaks(mdata):
        # A scan skips whole chromosomes that are missing from the genome, and few other peaks.
        peaks = get_peak_table(mdata)
        is_scanned = peaks["name"].isin(scan.regions["name"])
        is_on_scanned_chromosome = peaks["chrom"].isin(peaks["chrom"][is_scanned])
        is_stale |= not is_scanned.any() or is_scanned[is_on_scanned_chromosome].mean() < MIN_SCANNED_FRACTION
    if is_stale:
        raise InputError(
            t"The scanned regions ({format_values(scan.regions['name'], 3)}) differ from the linked peaks "
            t"({format_values(linked_regions, 3)}). "
            t"Run {Function('pp.scan_motifs')} and {Function('pp.link_peaks')} again."
        )


def _resolve_peak_samples(mdata: MuData, samples: NamesLike) -> pd.Index:
    """Return the peak samples that `samples` names, directly or through the RNA samples that they belong to."""
    requested = read_names(samples)
    peak_samples = mdata.mod[schema.ATAC].obs_names
    peak_matches = match_samples(peak_samples, requested)
    if (unmatched := requested.difference(peak_matches.index)).empty:
        return schema.as_index(peak_matches)
    rna_matches = match_samples(mdata.mod[schema.RNA].obs_names, unmatched)
    if len(unknown := unmatched.difference(rna_matches.index)):
        raise InputError(
            f"There are no samples {format_values(unknown)}. The peaks have {format_values(peak_samples)}."
        )
    pairs = pair_rna_and_peak_samples(mdata)
    return schema.as_index([*peak_matches, *pairs["peaks"][pairs["sample"].isin(rna_matches)]]).unique()


def find_open_regions(
    mdata: MuData, regions: pd.Index, samples: NamesLike | None, groupby: str | None, min_signal: float
) -> tuple[pd.Index, np.ndarray]:
    """Return the groups, and whether each of `regions` is open, as groups × regions.

    Without `groupby` there are no groups, and the mask has one row.
    """
    no_groups = schema.as_index([])
    if samples is None and groupby is None:
        if not has_peaks(mdata):
            return no_groups, np.ones((1, len(regions)), dtype=bool)
        # Peaks may have been removed from the container since the scan.
        return no_groups, regions.isin(get_peak_table(mdata)["name"])[None]
    values = get_peak_values(mdata)
    peak_samples = schema.as_index(mdata.mod[schema.ATAC].obs_names)
    pairs = pd.DataFrame({"group": "", "peaks": peak_samples}) if groupby is None else get_peak_groups(mdata, groupby)
    if samples is not None:
        pairs = pairs[pairs["peaks"].isin(_resolve_peak_samples(mdata, samples))]
    if pairs.empty:
        raise_unpaired_error(mdata, "The prior of a condition")
    groups = schema.as_index(pairs["group"].unique())
    signal = values.sum_by_group(build_membership_matrix(pairs, groups, peak_samples))
    is_open = (signal > 0) & (signal >= min_signal * signal.mean(axis=1, keepdims=True))
    summaries = [
        f"{count:,} in {group}" if group else f"{count:,}"
        for group, count in zip(groups, is_open.sum(axis=1), strict=True)
    ]
    log_info(f"Open peaks, of {is_open.shape[1]:,}: {', '.join(summaries)}.")
    peak_indices = schema.as_index(get_peak_table(mdata)["name"]).get_indexer(regions)
    return no_groups if groupby is None else groups, is_open[:, peak_indices] & (peak_indices >= 0)
