"""The regulators that promote a gene signature."""

from mudata import MuData

from regulonet._container import schema
from regulonet._container.genes import add_symbol_columns, get_gene_symbols, resolve_genes
from regulonet._container.networks import DEFAULT_EDGES_PER_GENE, find_network
from regulonet._container.step import step
from regulonet._container.store import store_result, to_plain_table
from regulonet._io.tables.reader import NamesLike, TableLike, read_names
from regulonet._methods.gene_sets.enrichment import Correction
from regulonet._methods.gene_sets.signature import read_list_signature, read_table_signature, run_signature_enrichment
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option
from regulonet._utils.validation import check_choice


@step
def core_tfs(
    mdata: MuData,
    network: str = "network",
    *,
    up: NamesLike | None = None,
    down: NamesLike | None = None,
    signature: TableLike | None = None,
    min_log2_fold_change: float = 0.58,
    gene_fdr: float = 0.1,
    background: NamesLike | None = None,
    min_size: int = 5,
    correction: Correction = "fdr_bh",
    fdr: float = 0.01,
    edges_per_gene: float | None = DEFAULT_EDGES_PER_GENE,
    group: str | None = None,
    key_added: str = "core_tfs",
) -> None:
    """Find the regulators that promote a signature, as in Miraldi et al. (2019).

    Each regulator's activated and repressed targets are tested against the upregulated and the downregulated genes
    (hypergeometric test, all corrected together). A core TF activates the upregulated genes or represses the
    downregulated genes.

    Parameters
    ----------
    %(mdata)s
    network
        The key of a stored network, which must be signed.
    up
        The upregulated genes, as a list or a file. Either `up` or `down` may be omitted.
    down
        The downregulated genes, as a list or a file.
    signature
        Instead of `up` and `down`, the key of a result of `rn.tl.differential_expression`, or a table from DESeq2,
        limma, edgeR, scanpy or Seurat. If all three are None, the result ``"differential_expression"`` is used.
    min_log2_fold_change
        The minimum absolute log₂ fold change of a gene of `signature`. 0.58 is 1.5-fold.
    gene_fdr
        The maximum adjusted p-value of a gene of `signature`.
    background
        The universe of the test. None uses the network's targets, excluding any that `signature` did not test.
    min_size
        The minimum number of background genes in a tested set.
    correction
        The multiple-testing correction: Benjamini–Hochberg (``"fdr_bh"``), as in the paper, or ``"holm"``, as in the
        authors' code.
    %(fdr)s
    %(edges_per_gene)s
    %(group)s
    %(key_added)s

    Returns
    -------
    None. Writes:

    ``uns["results"][key_added]``
        The more significant of each regulator's two promoting tests, by ascending p-value: ``source``, ``effect``,
        ``direction``, ``overlap``, ``n_targets``, ``n_genes``, ``fold_enrichment``, ``p_value``, ``q_value`` and
        ``is_core``.
    ``uns["results"][f"{key_added}_tests"]``
        Every test with an overlap, including those of the regulators that oppose the signature.
    ``uns["results"][f"{key_added}_edges"]``
        The core TFs' edges into each other and into the signature, with the target's ``direction``.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> activating = rn.get.network(mdata, "truth").query("weight > 0")
    >>> tf = activating["source"].value_counts().idxmax()
    >>> rn.tl.core_tfs(mdata, "truth", up=activating["target"][activating["source"] == tf].tolist())
    >>> rn.get.result(mdata, "core_tfs")["source"][0] == tf
    True
    """
    check_choice("correction", correction, ("fdr_bh", "holm"))
    graph = find_network(mdata, network, group=group, edges_per_gene=edges_per_gene)
    graph.require_signed("Finding core TFs")
    universe = graph.targets
    if up is None and down is None:
        source = "differential_expression" if signature is None else signature
        directions, tested_genes = read_table_signature(mdata, source, min_log2_fold_change, gene_fdr)
        universe = universe[universe.isin(tested_genes)]
    elif signature is None:
        directions = read_list_signature(mdata, up, down)
    else:
        raise InputError(t"Pass either {Option('up')} and {Option('down')}, or {Option('signature')}, not both.")
    if background is not None:
        universe = schema.as_index(resolve_genes(mdata, read_names(background), "the background")).unique()

    edges = to_plain_table(graph.edges[["source", "target", "weight"]]).assign(sign_known=graph.get_known_signs())
    tests, n_tests = run_signature_enrichment(edges, directions, universe, min_size, correction)
    is_promoting = (tests["effect"] == "activates") == (tests["direction"] == "up")
    best_tests = tests[is_promoting].drop_duplicates("source")
    best_tests = best_tests.assign(is_core=best_tests["q_value"] <= fdr)
    core_regulators = best_tests["source"][best_tests["is_core"]]
    edges = edges[edges["source"].isin(core_regulators) & edges["target"].isin([*core_regulators, *directions.index])]
    edges = edges.assign(direction=edges["target"].map(directions).astype(object))
    symbols = get_gene_symbols(mdata, graph.regulators.union(graph.targets))
    store_result(mdata, key_added, add_symbol_columns(best_tests, symbols, source_symbol="source"))
    store_result(mdata, f"{key_added}_tests", add_symbol_columns(tests, symbols, source_symbol="source"))
    store_result(mdata, f"{key_added}_edges", add_symbol_columns(edges, symbols))
    log_info(
        f"{len(core_regulators):,} regulators are core at q ≤ {fdr:g} ({n_tests:,} tests in {len(universe):,} genes)."
    )
