"""LLM3D: binding sites that are associated with a gene set and an expression cluster."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from mudata import MuData

from regulonet._container.networks import store_network
from regulonet._container.step import step
from regulonet._container.store import check_key, store_result
from regulonet._io.gene_sets import GeneSetsLike
from regulonet._io.tables.reader import NamesLike, TableLike
from regulonet._methods.gene_sets.queries import ClustersLike
from regulonet._methods.llm3d import loglinear
from regulonet._methods.llm3d.inputs import load_site_study
from regulonet._methods.llm3d.model_selection import compute_permutation_p_values, fit_pairs, run_gate_tests
from regulonet._methods.llm3d.tables import (
    MODEL_NAMES,
    build_llm3d_network,
    build_pair_table,
    build_residual_table,
    build_site_table,
)
from regulonet._utils.logging import log_info
from regulonet._utils.validation import check_choice

NULL_MODEL_BY_GATE = {"site": loglinear.SITE_INDEPENDENT, "paper": loglinear.INDEPENDENT}


@step
def llm3d(
    mdata: MuData,
    *,
    sites: TableLike = "peaks",
    clusters: ClustersLike = "cluster",
    gene_sets: GeneSetsLike = "gene_sets",
    universe: NamesLike | None = None,
    unclustered: bool = True,
    min_size: int = 10,
    max_size: int | None = None,
    fdr: float = 0.1,
    gate: Literal["site", "paper"] = "site",
    models: Sequence[str] = ("M4", "M5", "M6", "M7", "M8"),
    contrast: Sequence[str] | None = None,
    rank_by: Literal["strength", "variance"] = "strength",
    n_permutations: int = 0,
    keep: Literal["accepted", "all"] = "accepted",
    key_added: str = "llm3d",
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
) -> None:
    """Find functional binding sites by log-linear models of site, gene set and expression cluster.

    For each site and term, the genes are counted in a 2 × 2 × K table. The pair is accepted if G² rejects the gate's
    model at `fdr`, and the lowest AIC belongs to one of `models`. Its targets are the genes with both site and term, in
    the clusters where e = (observed − expected)/√expected is positive (Geeven et al. 2011). A cluster's strength is
    the deviance residual of the same two counts, which unlike e is not inflated by a single gene.

    Parameters
    ----------
    %(mdata)s
    %(sites)s
    clusters
        A column of ``rna.var``, or a table of genes and their clusters.
    gene_sets
        The key of stored gene sets, or anything that `rn.pp.add_gene_sets` reads.
    universe
        The genes to classify. None uses all genes of the container that were scanned.
    %(unclustered)s
    min_size
        The minimum number of a term's genes in the universe.
    max_size
        The maximum number of a term's genes in the universe. None sets no limit.
    %(fdr)s
    gate
        ``"site"`` tests whether the site is independent of term and cluster jointly (M2). ``"paper"`` tests whether
        all three are independent (M0), which a term that is associated with a cluster rejects for every site.
    models
        The best-fitting models to accept. ``("M7", "M8")`` requires that site, term and cluster all depend on each
        other.
    contrast
        The two clusters whose difference in e is the score. With None, the score is the range of e, and the sites'
        variance is averaged over all pairs of clusters.
    rank_by
        Rank the sites by the ``"strength"`` of their best pair or, as the paper does, by the ``"variance"`` of the
        score over their accepted terms. That favours sites with two or three terms, whose variance is mostly noise.
    n_permutations
        If positive, add a ``permutation_p_value`` from this many permutations of the sites among the genes.
    keep
        ``"all"`` also lists the pairs that were not accepted.
    %(key_added)s
    %(rng)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``uns["networks"][key_added]``
        Unsigned edges, weighted by strength, with the ``site``, ``term``, ``cluster`` and ``q_value`` of the strongest
        association that implies each, and the number of that site's associations that do (``n_terms``).
    ``uns["results"][key_added]``
        A row for each pair and regulator, strongest first: ``source``, ``site``, ``term``, ``description``,
        ``q_value``, ``p_value``, ``g_squared``, ``model``, ``accepted``, the strongest ``cluster`` and its
        ``strength``, ``score``, ``n_targets`` and ``is_sparse`` (whether an expected count is under 5).
    ``uns["results"]["<key_added>_residuals"]``
        A row for each accepted pair and cluster: ``site``, ``term``, ``cluster``, ``observed``, ``expected``,
        ``residual`` (e) and ``strength``.
    ``uns["results"]["<key_added>_sites"]``
        The ranked sites: ``source``, ``site``, ``rank``, ``strength``, ``variance``, ``n_terms`` and ``n_genes``.

    Examples
    --------
    >>> import pandas as pd, regulonet as rn
    >>> genes = [f"g{index}" for index in range(200)]
    >>> mdata = rn.create(pd.DataFrame(0.5, index=["a", "b"], columns=genes))
    >>> sites = pd.DataFrame({"source": "Rorc", "target": genes[:20] + genes[150:160]})
    >>> rn.tl.llm3d(mdata, sites=sites, clusters=pd.Series("up", genes[:50]), gene_sets={"Th17": genes[:25]})
    >>> rn.get.result(mdata, "llm3d")[["source", "term", "cluster", "n_targets"]].to_numpy().tolist()
    [['Rorc', 'Th17', 'up', 20]]
    """
    check_key(key_added)
    check_choice("gate", gate, NULL_MODEL_BY_GATE)
    check_choice("rank_by", rank_by, ("strength", "variance"))
    check_choice("keep", keep, ("accepted", "all"))
    accepted_models = _parse_models(models)
    null_model = NULL_MODEL_BY_GATE[gate]
    study = load_site_study(
        mdata,
        sites=sites,
        clusters=clusters,
        gene_sets=gene_sets,
        universe=universe,
        unclustered=unclustered,
        min_size=min_size,
        max_size=max_size,
    )
    contrast_layers = study.get_contrast_layers(contrast)
    genes = study.classification

    tests = run_gate_tests(genes, null_model, n_jobs)
    if n_permutations > 0:
        generator = np.random.default_rng(rng)
        tests["permutation_p_value"] = compute_permutation_p_values(
            genes, null_model, n_permutations, generator, n_jobs
        )
    passes_gate = tests["q_value"] <= fdr
    accepted = fit_pairs(genes, passes_gate, null_model, accepted_models, n_jobs)
    if keep == "all":
        reported = fit_pairs(genes, np.ones_like(passes_gate), null_model, range(len(MODEL_NAMES)), n_jobs)
    else:
        reported = accepted

    network = build_llm3d_network(study, accepted, tests["q_value"])
    store_network(mdata, key_added, network)
    pair_table = build_pair_table(
        study,
        reported,
        tests,
        is_accepted=passes_gate[reported.site, reported.term] & np.isin(reported.model, accepted_models),
        contrast_layers=contrast_layers,
        signed_score=contrast is not None,
    )
    store_result(mdata, key_added, pair_table)
    store_result(mdata, f"{key_added}_residuals", build_residual_table(study, accepted))
    store_result(mdata, f"{key_added}_sites", build_site_table(study, accepted, contrast_layers, rank_by))
    n_sites, n_terms = passes_gate.shape
    log_info(
        f"Accepted {len(accepted.site):,} of {passes_gate.size:,} pairs ({n_sites:,} sites × {n_terms:,} terms, "
        f"{genes.n_genes:,} genes), which imply {len(network.edges):,} edges."
    )


def _parse_models(models: Sequence[str]) -> list[int]:
    """Return the indices of the named `models`. There must be at least one, and M0 is not allowed."""
    names = [models] if isinstance(models, str) else list(models)
    for name in names or [""]:
        check_choice("Each of models", name, MODEL_NAMES[1:])
    return [MODEL_NAMES.get_loc(name) for name in names]
