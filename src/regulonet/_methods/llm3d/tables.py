"""The networks and result tables of LLM3D and MGSI, in which indices become names."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from regulonet._container.genes import has_symbols
from regulonet._container.networks import Network, build_edge_table
from regulonet._genomics.intervals import expand_ranges
from regulonet._methods.llm3d import loglinear
from regulonet._methods.llm3d.inputs import SiteStudy
from regulonet._methods.llm3d.mgsi import IntersectionTests
from regulonet._methods.llm3d.model_selection import FittedPairs, compute_score_variances

MODEL_NAMES = pd.Index([f"M{index}" for index in range(loglinear.N_MODELS)], dtype=object)


def _expand_by_regulator(study: SiteStudy, table: pd.DataFrame, order: np.ndarray) -> pd.DataFrame:
    """Return the rows of `table` in `order`, repeated for each regulator of their ``site``, which becomes a name."""
    indptr = np.searchsorted(study.site_regulators["site"], np.arange(len(study.sites.terms) + 1))
    site = table["site"].to_numpy()[order]
    rows, bindings = expand_ranges(indptr[site], indptr[site + 1])
    source = study.site_regulators["source"].to_numpy()[bindings]
    table = table.iloc[order[rows]].reset_index(drop=True)
    table["site"] = pd.Categorical.from_codes(table["site"], study.sites.terms)
    table.insert(0, "source", pd.Categorical.from_codes(source, study.regulators))
    if has_symbols(study.regulator_symbols):
        table["source_symbol"] = pd.Categorical(study.regulator_symbols).take(source)
    return table


def _build_term_columns(study: SiteStudy, term: np.ndarray) -> dict[str, pd.Categorical]:
    return {
        "term": pd.Categorical.from_codes(term, study.terms.terms),
        "description": pd.Categorical(study.terms.descriptions).take(term),
    }


def _build_network(
    study: SiteStudy,
    method: str,
    *,
    site: np.ndarray,
    term: np.ndarray,
    cluster: np.ndarray,
    weight: np.ndarray,
    q_value: np.ndarray,
) -> Network:
    """Return edges to the genes that have the `site`, `term` and `cluster` of an association.

    An edge that several associations imply takes its columns from the one of largest `weight`.
    """
    genes = study.terms.genes
    targets = study.classification.find_targets(site, term, cluster, weight)
    table = pd.DataFrame({"site": targets.site, "index": np.arange(len(targets.site))})
    table = _expand_by_regulator(study, table, np.argsort(-weight[targets.best_association], kind="stable"))
    # A regulator may reach a gene through several sites.
    table = table[~table.assign(gene=targets.gene[table["index"]]).duplicated(["source", "gene"])]
    indices = table["index"].to_numpy()
    best = targets.best_association[indices]
    edges = build_edge_table(
        study.regulators,
        genes,
        table["source"].cat.codes.to_numpy(),
        targets.gene[indices],
        weight=weight[best],
        site=table["site"].array,
        term=pd.Categorical.from_codes(term[best], study.terms.terms),
        cluster=pd.Categorical.from_codes(cluster[best], study.clusters),
        q_value=q_value[best],
        n_terms=targets.n_associations[indices],
    )
    clustered_genes = genes[study.classification.layer < study.n_clusters]
    return Network(edges=edges, method=method, signed=False, regulators=study.regulators, targets=clustered_genes)


def build_llm3d_network(study: SiteStudy, pairs: FittedPairs, q_values: np.ndarray) -> Network:
    """Return the network of `pairs`, in the clusters where they are enriched. `q_values` is sites × terms."""
    strengths = pairs.compute_strengths()[:, : study.n_clusters]
    pair, cluster = np.nonzero(strengths > 0)
    site = pairs.site[pair]
    term = pairs.term[pair]
    weight = strengths[pair, cluster]
    return _build_network(
        study, "llm3d", site=site, term=term, cluster=cluster, weight=weight, q_value=q_values[site, term]
    )


def build_pair_table(
    study: SiteStudy,
    pairs: FittedPairs,
    tests: Mapping[str, np.ndarray],
    *,
    is_accepted: np.ndarray,
    contrast_layers: np.ndarray,
    signed_score: bool,
) -> pd.DataFrame:
    """Return a row for each of `pairs` and regulator: the accepted first, by decreasing strength.

    `tests` maps column names to arrays of sites × terms. The score is the difference between the residuals in the two
    `contrast_layers` if `signed_score`, and otherwise their range.
    """
    residuals = pairs.compute_residuals()[:, contrast_layers]
    strengths = pairs.compute_strengths()[:, : study.n_clusters]
    is_enriched = strengths > 0
    strongest_cluster = np.where(is_enriched.any(axis=1), strengths.argmax(axis=1), -1)
    table = pd.DataFrame(
        {
            **_build_term_columns(study, pairs.term),
            **{name: values[pairs.site, pairs.term] for name, values in tests.items()},
            "model": pd.Categorical.from_codes(pairs.model, MODEL_NAMES),
            "accepted": is_accepted,
            "cluster": pd.Categorical.from_codes(strongest_cluster, study.clusters),
            "strength": strengths.max(axis=1),
            "score": residuals[:, 0] - residuals[:, 1] if signed_score else np.ptp(residuals, axis=1),
            "n_targets": (pairs.observed[:, : study.n_clusters] * is_enriched).sum(axis=1) * is_accepted,
            "is_sparse": pairs.is_sparse,
            "site": pairs.site,
        }
    )
    return _expand_by_regulator(study, table, np.lexsort((-table["strength"], ~is_accepted)))


def build_residual_table(study: SiteStudy, pairs: FittedPairs) -> pd.DataFrame:
    """Return a row of counts and residuals for each of `pairs` and cluster."""
    n_clusters = study.n_clusters
    columns = {
        "observed": pairs.observed,
        "expected": pairs.expected,
        "residual": pairs.compute_residuals(),
        "strength": pairs.compute_strengths(),
    }
    return pd.DataFrame(
        {
            "site": pd.Categorical.from_codes(pairs.site.repeat(n_clusters), study.sites.terms),
            "term": pd.Categorical.from_codes(pairs.term.repeat(n_clusters), study.terms.terms),
            "cluster": pd.Categorical.from_codes(np.tile(np.arange(n_clusters), len(pairs.site)), study.clusters),
            **{name: values[:, :n_clusters].ravel() for name, values in columns.items()},
        }
    )


def build_site_table(study: SiteStudy, pairs: FittedPairs, contrast_layers: np.ndarray, rank_by: str) -> pd.DataFrame:
    """Return a row for each site among `pairs` and each of its regulators, sorted by the column `rank_by`."""
    n_sites = len(study.sites.terms)
    max_strength = np.full(n_sites, -np.inf)
    np.maximum.at(max_strength, pairs.site, pairs.compute_strengths()[:, : study.n_clusters].max(axis=1))
    table = pd.DataFrame(
        {
            "site": np.arange(n_sites),
            "strength": max_strength,
            "variance": compute_score_variances(pairs.site, pairs.compute_residuals()[:, contrast_layers], n_sites),
            "n_terms": np.bincount(pairs.site, minlength=n_sites),
            "n_genes": study.sites.sizes,
        }
    )
    table = table[table["n_terms"] > 0].sort_values([rank_by, "strength"], ascending=False, kind="stable")
    table.insert(1, "rank", np.arange(len(table)) + 1)
    return _expand_by_regulator(study, table, np.arange(len(table)))


def build_mgsi_network(study: SiteStudy, tests: IntersectionTests) -> Network:
    """Return the network of the significant `tests`."""
    return _build_network(
        study,
        "mgsi",
        site=tests.overlaps.a,
        term=tests.term,
        cluster=tests.cluster,
        weight=tests.weight,
        q_value=tests.q_value,
    )


def build_mgsi_table(study: SiteStudy, tests: IntersectionTests) -> pd.DataFrame:
    """Return a row for each of the significant `tests` and regulator, by increasing p-value."""
    table = pd.DataFrame(
        {
            **_build_term_columns(study, tests.term),
            "cluster": pd.Categorical.from_codes(tests.cluster, study.clusters),
            "q_value": tests.q_value,
            "p_value": tests.overlaps.p_value,
            "n_targets": tests.overlaps.overlap,
            "n_genes": tests.overlaps.size_b,
            "site": tests.overlaps.a,
        }
    )
    return _expand_by_regulator(study, table, np.argsort(-tests.weight, kind="stable"))
