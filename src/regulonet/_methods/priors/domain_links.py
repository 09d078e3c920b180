"""Links between the regions and the genes of a TAD, with the distance decay of TReNCo (Bennett et al. 2022)."""

import numpy as np
import pandas as pd

from regulonet._genomics.intervals import expand_ranges, find_covering_domains, get_tss_positions

# A region or a gene belongs to a TAD that covers at least this fraction of it.
MIN_COVERED_FRACTION = 0.9
_NO_DOMAIN = -1


def compute_distance_weights(distances: np.ndarray, domains: np.ndarray) -> np.ndarray:
    """Return w = 1/log₂ distance for each pair, rescaled so that its domain's second-smallest w is 0 and its largest 1.

    A domain with fewer than three distinct distances is not rescaled.
    """
    weights = pd.Series(1 / np.log2(np.maximum(distances, 2)))
    smallest = weights.groupby(domains).transform("min")
    second_smallest = weights.where(weights > smallest).groupby(domains).transform("min")
    largest = weights.groupby(domains).transform("max")
    rescaled = ((weights - second_smallest) / (largest - second_smallest)).clip(lower=0)
    return rescaled.where(largest > second_smallest, weights).to_numpy()


def _make_gene_copies(genes: pd.DataFrame, domains: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the gene index (ascending) and the domain index of each copy."""
    covered_genes, covering_domains = find_covering_domains(genes, domains, MIN_COVERED_FRACTION)
    uncovered_genes = np.setdiff1d(np.arange(len(genes)), covered_genes)
    copy_genes = np.append(covered_genes, uncovered_genes)
    copy_domains = np.append(covering_domains, np.full(len(uncovered_genes), _NO_DOMAIN))
    order = np.argsort(copy_genes, kind="stable")
    return copy_genes[order], copy_domains[order]


def link_within_domains(
    regions: pd.DataFrame, genes: pd.DataFrame, domains: pd.DataFrame
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return all region–gene pairs of each domain, and the gene index of each copy, ascending.

    A gene has one *copy* for each domain that covers it, or one if none does. The pairs have the indices ``region``,
    ``gene`` and ``copy``, the ``distance`` from the region's midpoint to the TSS, and ``weight``.
    """
    copy_genes, copy_domains = _make_gene_copies(genes, domains)
    covered_regions, region_domains = find_covering_domains(regions, domains, MIN_COVERED_FRACTION)
    order = np.argsort(region_domains, kind="stable")
    starts, stops = np.searchsorted(region_domains[order], [copy_domains, copy_domains + 1])
    copy, sorted_index = expand_ranges(starts, stops)
    region = covered_regions[order[sorted_index]]
    gene = copy_genes[copy]
    # Doubled coordinates keep the midpoint an integer.
    doubled_midpoints = (regions["start"] + regions["end"]).to_numpy()
    distance = np.abs(2 * get_tss_positions(genes)[gene] - doubled_midpoints[region]) // 2
    weight = compute_distance_weights(distance, copy_domains[copy])
    links = pd.DataFrame({"region": region, "gene": gene, "copy": copy, "distance": distance, "weight": weight})
    return links, copy_genes


def deduplicate_links(links: pd.DataFrame) -> pd.DataFrame:
    """Return each region–gene pair of positive weight once, with its largest weight over the domains."""
    return links[links["weight"] > 0].groupby(["region", "gene"], as_index=False)[["distance", "weight"]].max()
