"""Links between regions and genes, by distance or through chromatin loops.

The tables have the row indices ``region`` and ``gene``, the ``distance`` between them, and a ``weight`` of 1.
"""

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.annotation import get_default_promoters
from regulonet._container.peaks import get_peak_table, has_peaks
from regulonet._genomics.intervals import find_nearest_points, find_overlaps, get_tss_positions, make_tss_windows
from regulonet._methods.motifs.storage import load_hits


def get_linkable_regions(mdata: MuData) -> pd.DataFrame:
    """Return the peaks or, without peaks, the regions of the default scan, or else the promoters."""
    if has_peaks(mdata):
        return get_peak_table(mdata)
    if "peaks" in store.list_keys(mdata, schema.MOTIF_HITS):
        return load_hits(mdata, "peaks").regions
    return get_default_promoters(mdata)


def _build_link_table(
    regions: pd.DataFrame, anchors: pd.DataFrame, region_rows: np.ndarray, gene_rows: np.ndarray
) -> pd.DataFrame:
    """Return the links between the given rows. `anchors` has the interval of each gene that distances refer to."""
    gap_before = anchors["start"].to_numpy()[gene_rows] - regions["end"].to_numpy()[region_rows]
    gap_after = regions["start"].to_numpy()[region_rows] - anchors["end"].to_numpy()[gene_rows]
    distance = np.maximum(np.maximum(gap_before, gap_after), 0)
    return pd.DataFrame({"region": region_rows, "gene": gene_rows, "distance": distance, "weight": 1.0})


def link_by_distance(regions: pd.DataFrame, genes: pd.DataFrame, method: str, window: int) -> pd.DataFrame:
    """Return the links within `window` bp of the gene body if `method` is ``"body"``, and otherwise of the TSS.

    ``"nearest"`` keeps only each region's nearest TSS. ``"upstream"`` keeps one side of the TSS, and adds ``start`` and
    ``end``: the part of the region inside the window.
    """
    anchors = genes
    if method != "body":
        tss_positions = get_tss_positions(genes)
        anchors = genes.assign(start=tss_positions, end=tss_positions)
    if method == "nearest":
        links = _build_link_table(regions, anchors, *find_nearest_points(regions, anchors))
        return links[links["distance"] <= window]
    if method == "upstream":
        windows = make_tss_windows(genes, window, 0)
    else:
        windows = anchors.assign(start=anchors["start"] - window, end=anchors["end"] + window)
    region_rows, gene_rows = find_overlaps(regions, windows)
    links = _build_link_table(regions, anchors, region_rows, gene_rows)
    if method == "upstream":
        links["start"] = np.maximum(regions["start"].to_numpy()[region_rows], windows["start"].to_numpy()[gene_rows])
        links["end"] = np.minimum(regions["end"].to_numpy()[region_rows], windows["end"].to_numpy()[gene_rows])
    return links


def _tabulate_overlaps(left: pd.DataFrame, right: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(columns, find_overlaps(left, right), strict=True)))


def link_through_loops(
    regions: pd.DataFrame, genes: pd.DataFrame, window: int, loop_anchors: list[pd.DataFrame]
) -> pd.DataFrame:
    """Return the links of regions that overlap TSS ± `window`, or a loop anchor whose other anchor does."""
    promoters = make_tss_windows(genes, window, window)
    pairs = [_tabulate_overlaps(regions, promoters, "region", "gene")]
    for region_anchors, promoter_anchors in (loop_anchors, loop_anchors[::-1]):
        region_loops = _tabulate_overlaps(regions, region_anchors, "region", "loop")
        gene_loops = _tabulate_overlaps(promoters, promoter_anchors, "gene", "loop")
        pairs.append(region_loops.merge(gene_loops))
    distinct_pairs = pd.concat(pairs)[["region", "gene"]].drop_duplicates().sort_values(["region", "gene"])
    return _build_link_table(regions, make_tss_windows(genes, 0, 0), *distinct_pairs.to_numpy().T)
