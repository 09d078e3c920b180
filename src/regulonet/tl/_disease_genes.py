"""Enrichment of regulators' targets in the genes that GWAS associates with a phenotype."""

from mudata import MuData

from regulonet._container.gene_aliases import add_identifiers
from regulonet._container.genes import resolve_genes
from regulonet._container.networks import DEFAULT_EDGES_PER_GENE, find_network
from regulonet._container.step import step
from regulonet._container.store import store_result
from regulonet._io.genomics.gwas import read_associations
from regulonet._io.tables.reader import TableLike
from regulonet._methods.gene_sets.enrichment import group_genes, run_target_enrichment
from regulonet._methods.gene_sets.enrichment_table import NETWORK_MAX_P_VALUE
from regulonet._methods.gene_sets.snp_genes import assign_snp_genes
from regulonet._utils.logging import log_info


@step
def disease_genes(
    mdata: MuData,
    network: str = "network",
    *,
    catalog: TableLike,
    orthologs: TableLike | None = None,
    annotation: TableLike | None = None,
    max_snp_p_value: float = 1,
    min_size: int = 5,
    fdr: float = 0.1,
    match_degrees: bool = True,
    check_build: bool = True,
    edges_per_gene: float | None = DEFAULT_EDGES_PER_GENE,
    group: str | None = None,
    key_added: str = "disease_genes",
) -> None:
    """Test each regulator's targets against the genes of each GWAS phenotype, as in Miraldi et al. (2019).

    A SNP is assigned to the genes that contain it, or else to the nearest within 1 Mb. The hypergeometric test has the
    network's target genes as its background, and all pairs are corrected together by Benjamini–Hochberg.

    Parameters
    ----------
    %(mdata)s
    %(network)s
    catalog
        The GWAS Catalog's associations, with the current column names or those of 2012, or a table of phenotypes and
        genes.
    orthologs
        A table that pairs human genes with the measured ones. It is stored, so later steps use it too. None uses any
        table passed to `rn.create`.
    annotation
        A human GTF or GFF3 file of the catalog's build, in which to find each SNP's protein-coding gene. None uses the
        catalog's mapped genes.
    max_snp_p_value
        Use only the associations up to this p-value, such as 5e-8.
    min_size
        The minimum number of background genes of a phenotype, and of targets of a regulator.
    %(fdr)s
    match_degrees
        Adjust for each gene's number of regulators, as in `rn.tl.enrich`, since long genes have both more SNPs and
        more edges. False selects the paper's unadjusted test.
    check_build
        Raise an error if `annotation` and `catalog` appear to be of different genome builds.
    %(edges_per_gene)s
    %(group)s
    %(key_added)s

    Returns
    -------
    None. Writes:

    ``uns["results"][key_added]``
        The pairs that are significant or have p ≤ 0.05, by ascending p-value: ``source``, ``phenotype``, ``overlap``,
        ``n_targets``, ``n_genes``, ``fold_enrichment``, ``p_value``, ``q_value`` and ``is_enriched``.
    ``uns["results"][f"{key_added}_genes"]``
        Each ``phenotype``, ``gene`` and ``snp``. With the default key, ``phenotype=`` then selects a subnetwork in
        `rn.get.graph`, `rn.get.export` and `rn.tl.centrality`.

    Examples
    --------
    >>> import pandas as pd
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> catalog = pd.DataFrame({"phenotype": "Height", "gene": mdata["rna"].var_names[50:80]})
    >>> rn.tl.disease_genes(mdata, "truth", catalog=catalog)
    >>> len(rn.get.result(mdata, "disease_genes_genes"))
    30
    """
    graph = find_network(mdata, network, group=group, edges_per_gene=edges_per_gene)
    associations = read_associations(catalog, max_snp_p_value)
    names = assign_snp_genes(associations, annotation, check_build=check_build)
    log_info(f"{names.index.nunique():,} of {len(associations):,} associations have a gene within 1 Mb.")
    if orthologs is not None:
        add_identifiers(mdata, orthologs, "ortholog table", symbols=False)
    genes = names.map(resolve_genes(mdata, names, "the catalog")).dropna()
    columns = ["phenotype", "gene", "snp"]
    members = associations.loc[genes.index].assign(gene=genes.to_numpy())[columns]
    members = members.drop_duplicates().sort_values(columns)

    targets = group_genes(graph.targets, graph.edges["target"], graph.edges["source"])
    phenotypes = group_genes(graph.targets, members["gene"], members["phenotype"])
    tests, n_tests = run_target_enrichment(targets, phenotypes, min_size, match_degrees=match_degrees)
    tests = tests.rename(columns={"set": "phenotype"}).assign(is_enriched=tests["q_value"] <= fdr)
    store_result(mdata, key_added, tests[tests["is_enriched"] | (tests["p_value"] <= NETWORK_MAX_P_VALUE)])
    store_result(mdata, f"{key_added}_genes", members)
    log_info(f"{tests['is_enriched'].sum():,} of {n_tests:,} pairs of regulator and phenotype have q ≤ {fdr:g}.")
