"""Aggregation of the motif hits in linked regions into TF → gene edges."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regulonet._genomics.intervals import expand_ranges
from regulonet._methods.motifs.storage import MotifHits
from regulonet._utils.parallel import map_chunks

GENES_PER_CHUNK = 256
# A site's strength is max(−log₁₀ p − LOG_P_OFFSET, MIN_LOG_P_EXCESS)². The lower bound keeps the strength positive and
# monotonic for sites with p ≥ 1e-3.
LOG_P_OFFSET = 3
MIN_LOG_P_EXCESS = 0.1

type EdgeColumns = dict[str, np.ndarray]


@dataclass(frozen=True, kw_only=True)
class HitIndex:
    """The hits of a scan indexed by region, and the motifs of each TF."""

    # `MotifHits.table`.
    hits: pd.DataFrame
    # The hits of region r are the rows hit_order[region_bounds[r] : region_bounds[r + 1]].
    hit_order: np.ndarray
    region_bounds: np.ndarray
    n_motifs: int
    # The concatenated motif indices of all TFs, and the start of each TF among them.
    tf_motifs: np.ndarray
    tf_starts: np.ndarray


def build_hit_index(scan: MotifHits, regions: pd.Index, motif_regulators: pd.DataFrame) -> HitIndex:
    """Index the hits of `scan` by the unique names `regions`. `motif_regulators` must be sorted by regulator."""
    hit_regions = regions.get_indexer(scan.regions["name"]).astype(np.int32)[scan.table["region"]]
    region_bounds = np.append(0, np.bincount(hit_regions, minlength=len(regions)).cumsum())
    return HitIndex(
        hits=scan.table,
        hit_order=np.argsort(hit_regions, kind="stable"),
        region_bounds=region_bounds,
        n_motifs=len(scan.motifs),
        tf_motifs=scan.motifs.get_indexer(motif_regulators["motif"]),
        tf_starts=np.flatnonzero(~motif_regulators["regulator"].duplicated()),
    )


def compute_site_strength(p_values: np.ndarray) -> np.ndarray:
    """Return the strength of sites with the given p-values."""
    log_p_values = -np.log10(np.maximum(p_values, 1e-300, dtype=float))
    return np.maximum(log_p_values - LOG_P_OFFSET, MIN_LOG_P_EXCESS) ** 2


def _join_links_and_hits(links: pd.DataFrame, index: HitIndex) -> tuple[np.ndarray, np.ndarray]:
    """Return the link row and the hit row of every hit in the linked part of a region."""
    regions = links["region"].to_numpy()
    link_rows, sorted_rows = expand_ranges(index.region_bounds[regions], index.region_bounds[regions + 1])
    hit_rows = index.hit_order[sorted_rows]
    if "start" not in links:
        return link_rows, hit_rows
    positions = index.hits["position"].to_numpy()[hit_rows]
    is_inside = (positions >= links["start"].to_numpy()[link_rows]) & (positions < links["end"].to_numpy()[link_rows])
    return link_rows[is_inside], hit_rows[is_inside]


def _aggregate_chunk(links: pd.DataFrame, index: HitIndex, is_open: np.ndarray, binary: bool) -> EdgeColumns:
    genes, link_genes = np.unique(links["gene"], return_inverse=True)
    link_rows, hit_rows = _join_links_and_hits(links, index)
    # Each hit's position in the flattened genes × motifs matrix.
    flat_indices = link_genes[link_rows] * index.n_motifs + index.hits["motif"].to_numpy()[hit_rows]

    def reduce_by_tf(over_regions: np.ufunc, over_motifs: np.ufunc, values: np.ndarray, initial: float) -> np.ndarray:
        """Return genes × TFs, from one of `values` for each hit."""
        by_motif = np.full(len(genes) * index.n_motifs, initial)
        over_regions.at(by_motif, flat_indices, values.astype(float))
        return over_motifs.reduceat(by_motif.reshape(len(genes), -1)[:, index.tf_motifs], index.tf_starts, axis=1)

    # Two motifs of one TF mostly match the same sites, so their counts are not added.
    n_sites = reduce_by_tf(np.add, np.maximum, index.hits["count"].to_numpy()[hit_rows], 0.0)
    edges = np.nonzero(n_sites)
    gene_indices, tf_indices = edges
    p_values = index.hits["p_value"].to_numpy()[hit_rows]
    distances = links["distance"].to_numpy()[link_rows]
    regions = links["region"].to_numpy()[link_rows]
    if binary:
        strengths = np.ones(len(hit_rows))
    else:
        strengths = compute_site_strength(p_values) * links["weight"].to_numpy()[link_rows]
    weights = [reduce_by_tf(np.maximum, np.maximum, strengths * mask[regions], 0.0)[edges] for mask in is_open]
    return {
        "source": tf_indices.astype(np.int32),
        "target": genes[gene_indices].astype(np.int32),
        "weight": np.column_stack(weights).astype(np.float32),
        "p_value": reduce_by_tf(np.minimum, np.minimum, p_values, 1.0)[edges],
        "n_sites": n_sites[edges].astype(np.int32),
        "distance": reduce_by_tf(np.minimum, np.minimum, distances, np.inf)[edges].astype(np.int32),
    }


def aggregate_sites(
    links: pd.DataFrame, index: HitIndex, is_open: np.ndarray, *, binary: bool, n_jobs: int | None
) -> EdgeColumns:
    """Return an edge for each gene and each TF with a site in an open region linked to it; no columns if there is none.

    `links` has the indices ``region`` and ``gene``, either -1 if unknown, and `is_open` is groups × regions. The result
    has the indices ``source`` and ``target``, ``p_value``, ``n_sites``, ``distance``, and ``weight`` (edges × groups).
    """
    # The appended element serves the region index -1.
    is_open_in_any_group = np.append(is_open.any(axis=0), False)
    links = links[(links["gene"] >= 0) & is_open_in_any_group[links["region"]]]
    chunks = [chunk for _, chunk in links.groupby(links["gene"] // GENES_PER_CHUNK)]
    results = list(map_chunks(_aggregate_chunk, chunks, index, is_open, binary, n_jobs=n_jobs))
    if not any(len(result["source"]) for result in results):
        return {}
    # Popping frees each column of the chunks once it is concatenated.
    return {column: np.concatenate([result.pop(column) for result in results]) for column in list(results[0])}
