"""Simulated gene sets and clusters, in which a site and a term jointly determine a gene's cluster."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regulonet.datasets._regulation import Regulation, make_numbered_names

N_TERMS = 30
N_CLUSTERS = 3
MAX_PLANTED_TERMS = 4
# The fraction of a planted TF's promoter-bound genes that have its term, and the fraction of those in its cluster.
TERM_FRACTION = 0.55
CLUSTER_FRACTION = 0.95
UNCLUSTERED_FRACTION = 0.25


@dataclass(frozen=True)
class SimulatedTerms:
    """Each term's genes, ``gene, cluster`` for the clustered genes, and the planted ``source, term, cluster``."""

    members: dict[str, pd.Index]
    clusters: pd.DataFrame
    planted: pd.DataFrame


def draw_terms(regulation: Regulation, sites: pd.DataFrame, rng: np.random.Generator) -> SimulatedTerms:
    """Draw random terms and clusters, then associate a few terms with the TFs that bind the most promoters."""
    genes = regulation.genes
    promoter_sites = sites[sites["in_promoter"]]
    terms = make_numbered_names("SimTerm", N_TERMS, 2)
    clusters = make_numbered_names("cluster", N_CLUSTERS, 1)
    in_term = rng.random((N_TERMS, len(genes))) < rng.uniform(0.04, 0.1, (N_TERMS, 1))
    is_unclustered = rng.random(len(genes)) < UNCLUSTERED_FRACTION
    cluster_index = np.where(is_unclustered, -1, rng.integers(N_CLUSTERS, size=len(genes)))
    tfs = promoter_sites.groupby("source").size().nlargest(MAX_PLANTED_TERMS).index
    for term_index, tf in enumerate(tfs):
        is_bound = genes.isin(promoter_sites.loc[promoter_sites["source"] == tf, "target"])
        in_term[term_index] |= is_bound & (rng.random(len(genes)) < TERM_FRACTION)
        in_cluster = is_bound & in_term[term_index] & (rng.random(len(genes)) < CLUSTER_FRACTION)
        cluster_index[in_cluster] = term_index % N_CLUSTERS
    return SimulatedTerms(
        members={term: genes[mask] for term, mask in zip(terms, in_term, strict=True) if mask.any()},
        clusters=pd.DataFrame({"gene": genes, "cluster": clusters[cluster_index]})[cluster_index >= 0],
        planted=pd.DataFrame({"source": tfs, "term": terms[: len(tfs)], "cluster": np.resize(clusters, len(tfs))}),
    )
