"""MGSI: binding sites that are over-represented in the intersection of a cluster and a gene set."""

from mudata import MuData

from regulonet._container.networks import store_network
from regulonet._container.step import step
from regulonet._container.store import store_result
from regulonet._io.gene_sets import GeneSetsLike
from regulonet._io.tables.reader import NamesLike, TableLike
from regulonet._methods.gene_sets.queries import ClustersLike
from regulonet._methods.llm3d.inputs import load_site_study
from regulonet._methods.llm3d.mgsi import run_intersection_tests
from regulonet._methods.llm3d.tables import build_mgsi_network, build_mgsi_table
from regulonet._utils.logging import log_info


@step
def mgsi(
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
    key_added: str = "mgsi",
    n_jobs: int | None = None,
) -> None:
    """Test each site for over-representation in each intersection of a cluster and a term.

    This is the multiple gene set intersection method, with which Geeven et al. (2011) compare LLM3D: a one-sided
    Fisher test, corrected by Benjamini–Hochberg over all sites and non-empty intersections. The targets are the genes
    of a significant intersection that have the site.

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
    %(key_added)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``uns["networks"][key_added]``
        Unsigned edges, weighted by −log₁₀ p, with the same columns as those of `rn.tl.llm3d`.
    ``uns["results"][key_added]``
        A row for each significant test and regulator, best first: ``source``, ``site``, ``term``, ``description``,
        ``cluster``, ``q_value``, ``p_value``, ``n_genes`` (in the intersection) and ``n_targets`` (with the site).

    Examples
    --------
    >>> import pandas as pd, regulonet as rn
    >>> genes = [f"g{index}" for index in range(200)]
    >>> mdata = rn.create(pd.DataFrame(0.5, index=["a", "b"], columns=genes))
    >>> sites = pd.DataFrame({"source": "Rorc", "target": genes[:20] + genes[150:160]})
    >>> rn.tl.mgsi(mdata, sites=sites, clusters=pd.Series("up", genes[:50]), gene_sets={"Th17": genes[:25]})
    >>> rn.get.result(mdata, "mgsi")[["source", "n_targets", "n_genes"]].to_numpy().tolist()
    [['Rorc', 20, 25]]
    """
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
    tests = run_intersection_tests(study.classification, study.n_clusters, fdr, n_jobs)
    network = build_mgsi_network(study, tests)
    store_network(mdata, key_added, network)
    store_result(mdata, key_added, build_mgsi_table(study, tests))
    log_info(
        f"{len(tests.q_value):,} of {tests.n_tests:,} tests are significant, which imply {len(network.edges):,} edges."
    )
