"""Modules of regulators that share targets."""

from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.networks import DEFAULT_EDGES_PER_GENE, find_network
from regulonet._container.regulators import annotate_regulators
from regulonet._container.step import step
from regulonet._io.gene_sets import GeneSetsLike
from regulonet._io.tables.reader import NamesLike
from regulonet._methods.networks.module_clustering import cluster_regulators, count_overlaps
from regulonet._methods.networks.tf_modules import (
    EdgeSelection,
    TargetRule,
    build_module_table,
    build_module_target_table,
    build_similarity_table,
    build_target_matrix,
    select_overlapping_regulators,
    select_specified_regulators,
)
from regulonet._utils.logging import log_info
from regulonet._utils.validation import check_choice, check_range
from regulonet.tl._enrich import enrich


@step
def tf_modules(
    mdata: MuData,
    network: str = "network",
    *,
    edges: EdgeSelection | None = None,
    regulators: NamesLike | None = None,
    min_targets: int = 20,
    n_clusters: int | None = None,
    n_top: int = 15,
    targets_of: TargetRule = "two",
    gene_sets: GeneSetsLike | None = None,
    edges_per_gene: float | None = DEFAULT_EDGES_PER_GENE,
    group: str | None = None,
    key_added: str = "tf_modules",
) -> None:
    """Cluster regulators by the targets that they share, as in Miraldi et al. (2019).

    Regulators that overlap significantly with another (hypergeometric test, Holm, p < 0.1) are clustered by Ward's
    method on their standardised overlaps. Modules are numbered from the most cohesive. Their score is a ranking, not a
    significance test.

    Parameters
    ----------
    %(mdata)s
    %(network)s
    edges
        The edges that define the overlaps: the ``"positive"`` ones, the ``"negative"`` ones, those shared with the
        same sign (``"signed"``), or all (``"unsigned"``). None is ``"positive"`` for a signed network, and otherwise
        ``"unsigned"``.
    regulators
        The regulators to cluster. None selects those with `min_targets` targets and a significant overlap.
    min_targets
        The minimum number of targets of a regulator. Ignored if `regulators` is set.
    n_clusters
        The number of modules. None selects the number with the highest mean silhouette.
    n_top
        The number of modules that are marked ``is_top``, tested for enrichment and plotted.
    targets_of
        A module's targets are those of ``"any"`` member, of at least ``"two"``, or of ``"most"`` (more than half).
    gene_sets
        The gene sets to test in the top modules' targets, as in `rn.tl.enrich`. None uses those of
        `rn.pp.add_gene_sets`, if it has been run.
    %(edges_per_gene)s
    %(group)s
    %(key_added)s

    Returns
    -------
    None. Writes:

    ``uns["results"][key_added]``
        ``source``, ``module``, ``score`` (lower is more cohesive), ``is_top`` and ``n_targets``.
    ``uns["results"][f"{key_added}_targets"]``
        ``module``, ``target`` and ``n_regulators``.
    ``uns["results"][f"{key_added}_similarity"]``
        The regulators ``first`` and ``second``, their number of ``shared`` targets and their ``similarity``.
    ``uns["results"][f"{key_added}_silhouette"]``
        ``n_clusters`` and the mean ``silhouette``.
    ``uns["results"][f"{key_added}_enrichment"]``
        If there are gene sets, the table of `rn.tl.enrich` for the targets of the top modules.
    ``mdata["tf"].var``
        ``module``.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> tfs = rn.get.network(mdata, "truth")["source"].unique().tolist()
    >>> rn.tl.tf_modules(mdata, "truth", regulators=tfs, n_clusters=3)
    >>> rn.get.result(mdata, "tf_modules")["module"].nunique()
    3
    """
    check_choice("edges", edges, (None, "positive", "negative", "signed", "unsigned"))
    check_choice("targets_of", targets_of, ("any", "two", "most"))
    graph = find_network(mdata, network, group=group, edges_per_gene=edges_per_gene)
    edges = edges or ("positive" if graph.signed else "unsigned")
    if regulators is None:
        selected = select_overlapping_regulators(graph, edges, min_targets)
    else:
        selected = select_specified_regulators(mdata, graph, regulators)
    if n_clusters is not None:
        check_range("n_clusters", n_clusters, 1, len(selected))
        n_clusters = int(n_clusters)

    target_matrix = build_target_matrix(graph, selected, edges)
    overlaps = count_overlaps(target_matrix)
    clustering = cluster_regulators(overlaps, n_clusters)
    modules = build_module_table(selected, overlaps, clustering, n_top)
    targets = build_module_target_table(target_matrix, clustering.labels, graph.targets, targets_of)
    log_info(f"Found {clustering.labels.max():,} modules among {len(selected):,} regulators, by their {edges} edges.")

    if gene_sets is None and "gene_sets" in store.list_keys(mdata, schema.GENE_SETS):
        gene_sets = "gene_sets"
    top_targets = targets[targets["module"] <= n_top].groupby("module")["target"]
    gene_lists = {str(module): genes for module, genes in top_targets}
    enrichment_key = f"{key_added}_enrichment"
    if has_enrichment := gene_sets is not None and len(gene_lists) > 0:
        enrich(mdata, genes=gene_lists, gene_sets=gene_sets, universe=graph.targets, key_added=enrichment_key)

    store.store_result(mdata, key_added, modules)
    store.store_result(mdata, f"{key_added}_targets", targets)
    store.store_result(mdata, f"{key_added}_similarity", build_similarity_table(selected, overlaps, clustering))
    silhouettes = clustering.silhouettes.rename_axis("n_clusters").reset_index(name="silhouette")
    store.store_result(mdata, f"{key_added}_silhouette", silhouettes)
    if not has_enrichment:
        # The enrichment of an earlier run describes different modules.
        mdata.uns[schema.RESULTS].pop(enrichment_key, None)
    annotate_regulators(mdata, module=modules.set_index("source")["module"].astype(float))
