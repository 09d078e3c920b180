"""Links weighted by a peak's activity and its contact with the TSS, after the ABC model (Fulco et al. 2019).

Contact is a power law of distance. Where the ABC model divides by the sum over a gene's peaks, the weight here is
divided by the square root of the peak's contact with all coding genes, since promoters compete for an enhancer.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.annotation import is_coding
from regulonet._genomics.intervals import find_overlaps, make_tss_windows
from regulonet._methods.priors.links import load_domains, load_loop_anchors
from regulonet._methods.priors.proximity_links import link_by_distance, link_through_loops

# Contact is 1 up to this distance in bp, and inversely proportional to the distance beyond it.
FULL_CONTACT_DISTANCE = 5000
# The factor on the contact across the boundary of a TAD.
CROSS_DOMAIN_FACTOR = 0.5
# The minimum contact of a pair that a loop joins, and the distance in bp from the TSS within which its anchor must lie.
LOOP_CONTACT = 0.5
LOOP_WINDOW = 2500
# Weaker links are not stored. A peak of mean signal at an isolated TSS has the weight 1.
MIN_WEIGHT = 0.02
# The weight is multiplied by exp(CORRELATION_SLOPE · r · n/(n + CORRELATION_SHRINKAGE)) for n paired samples.
CORRELATION_SLOPE = 2
CORRELATION_SHRINKAGE = 20


@dataclass(frozen=True, kw_only=True)
class ContactMap:
    """The TADs and the two tables of loop anchors, each None if unknown."""

    domains: pd.DataFrame | None
    loop_anchors: list[pd.DataFrame] | None


def load_contact_map(mdata: MuData, chromosomes: pd.Series) -> ContactMap:
    """Return the container's TADs and loops, with the chromosome names of `chromosomes`."""
    return ContactMap(
        domains=load_domains(mdata, chromosomes) if store.list_keys(mdata, schema.DOMAINS) else None,
        loop_anchors=load_loop_anchors(mdata, chromosomes) if store.list_keys(mdata, schema.LOOPS) else None,
    )


def _find_boundary_crossings(
    pairs: pd.DataFrame, regions: pd.DataFrame, genes: pd.DataFrame, domains: pd.DataFrame
) -> np.ndarray:
    """Return a mask of the `pairs` with an end in some domain, but without a domain that contains both ends."""
    region_rows, region_domains = find_overlaps(regions, domains)
    gene_rows, gene_domains = find_overlaps(make_tss_windows(genes, 0, 1), domains)
    shared = pd.DataFrame({"region": region_rows, "domain": region_domains}).merge(
        pd.DataFrame({"gene": gene_rows, "domain": gene_domains})
    )
    shares_domain = (pairs["region"] * len(genes) + pairs["gene"]).isin(shared["region"] * len(genes) + shared["gene"])
    has_domain = pairs["region"].isin(region_rows) | pairs["gene"].isin(gene_rows)
    return (has_domain & ~shares_domain).to_numpy()


def _compute_contacts(regions: pd.DataFrame, genes: pd.DataFrame, window: int, contact_map: ContactMap) -> pd.DataFrame:
    """Return the row indices ``region`` and ``gene``, the ``distance`` and the ``contact`` of each candidate pair."""
    pairs = link_by_distance(regions, genes, "tss", window).drop(columns="weight")
    pairs["contact"] = FULL_CONTACT_DISTANCE / np.maximum(pairs["distance"], FULL_CONTACT_DISTANCE)
    if contact_map.domains is not None:
        is_crossing = _find_boundary_crossings(pairs, regions, genes, contact_map.domains)
        # Boundaries are called in bins of several kb and often lie at promoters, so they do not separate close pairs.
        pairs.loc[is_crossing & (pairs["contact"] < 1), "contact"] *= CROSS_DOMAIN_FACTOR
    if contact_map.loop_anchors is not None:
        looped = link_through_loops(regions, genes, LOOP_WINDOW, contact_map.loop_anchors).assign(contact=LOOP_CONTACT)
        pairs = pd.concat([pairs, looped]).groupby(["region", "gene"], as_index=False)[["distance", "contact"]].max()
    return pairs


def _link_chromosome(regions: pd.DataFrame, genes: pd.DataFrame, window: int, contact_map: ContactMap) -> pd.DataFrame:
    pairs = _compute_contacts(regions, genes, window, contact_map)
    region_rows = pairs["region"].to_numpy()
    gene_rows = pairs["gene"].to_numpy()
    contact = pairs["contact"].to_numpy()
    competes = genes["competes"].to_numpy()[gene_rows]
    total_contact = np.bincount(region_rows, contact * competes, len(regions))[region_rows] + contact * ~competes
    max_contact = np.zeros(len(regions))
    np.maximum.at(max_contact, region_rows, contact * competes)
    links = pd.DataFrame(
        {
            "region": regions.index[region_rows],
            "gene": genes.index[gene_rows],
            "distance": pairs["distance"].to_numpy(),
            "weight": regions["activity"].to_numpy()[region_rows] * contact / np.sqrt(total_contact),
            "relative_contact": contact / np.maximum(max_contact[region_rows], contact),
        }
    )
    return links[links["weight"] >= MIN_WEIGHT]


def link_by_activity(
    regions: pd.DataFrame, genes: pd.DataFrame, activity: np.ndarray, window: int, contact_map: ContactMap
) -> pd.DataFrame:
    """Return the row indices ``region`` and ``gene``, ``distance``, ``weight`` and ``relative_contact`` of each link.

    `genes` is the whole annotation. ``relative_contact`` is the contact over the region's largest with a coding gene.
    """
    regions = regions.reset_index(drop=True).assign(activity=activity)
    genes = genes.reset_index(drop=True).assign(competes=is_coding(genes))
    # One chromosome at a time bounds the memory of the candidate pairs, of which most are dropped.
    tables = [
        _link_chromosome(chromosome_regions, genes[genes["chrom"] == chromosome], window, contact_map)
        for chromosome, chromosome_regions in regions[regions["chrom"].isin(genes["chrom"])].groupby("chrom")
    ]
    return pd.concat(tables).sort_values(["region", "gene"], ignore_index=True)


def weight_by_correlation(links: pd.DataFrame, correlations: np.ndarray, sample_count: int) -> pd.DataFrame:
    """Return `links` with their ``correlation``, which scales ``weight`` and ``relative_contact`` unless it is NaN."""
    shrunken = np.nan_to_num(correlations) * sample_count / (sample_count + CORRELATION_SHRINKAGE)
    factors = np.exp(CORRELATION_SLOPE * shrunken)
    return links.assign(
        weight=links["weight"] * factors, relative_contact=links["relative_contact"] * factors, correlation=correlations
    )


def mark_prior_links(links: pd.DataFrame, min_fraction: float) -> pd.DataFrame:
    """Replace ``relative_contact`` by ``in_prior``: whether it reaches `min_fraction` of the region's best.

    The best link counts as at least 1, so a distant gene does not take the place of a near one that is unmeasured.
    """
    # A gene with several loci has a row for each.
    links = links.sort_values("weight", ascending=False, kind="stable").drop_duplicates(["region", "gene"]).sort_index()
    best = links.groupby("region", sort=False)["relative_contact"].transform("max").clip(lower=1)
    return links.assign(in_prior=links["relative_contact"] >= min_fraction * best).drop(columns="relative_contact")
