"""A network for each sample or group, from enhancers, TADs and motifs."""

from mudata import MuData

from regulonet import pp
from regulonet._container import schema, store
from regulonet._container.annotation import get_annotated_genes, is_coding
from regulonet._container.expression import open_stored_expression
from regulonet._container.measurements import get_raw_layer, get_scale
from regulonet._container.networks import MAX_EDGES, Network, store_network
from regulonet._container.peak_samples import build_membership_matrix
from regulonet._container.regulators import annotate_regulators
from regulonet._container.step import step
from regulonet._genomics.intervals import make_tss_windows
from regulonet._io.genomics.fasta import GenomeLike, open_genome
from regulonet._io.motifs.reader import MotifsLike
from regulonet._io.tables.reader import NamesLike, TableLike
from regulonet._methods.motifs.regulators import check_motif_regulators, select_motif_regulators
from regulonet._methods.priors.links import load_domains, store_domains, store_links
from regulonet._methods.trenco.edges import compute_edges
from regulonet._methods.trenco.enhancers import DEFAULT_MERGE_GAP, DEFAULT_TSS_CLEARANCE, find_enhancers
from regulonet._methods.trenco.inputs import (
    compute_group_expression,
    compute_group_signal,
    link_targets,
    load_relative_scores,
)
from regulonet._methods.trenco.model import TrencoModel
from regulonet._utils.logging import log_info
from regulonet._utils.messages import format_values


@step
def trenco(
    mdata: MuData,
    *,
    genome: GenomeLike,
    motifs: MotifsLike,
    tads: TableLike | None = None,
    motif_tfs: TableLike | None = None,
    groupby: str | None = None,
    samples: NamesLike | None = None,
    p_value: float = 1e-4,
    promoter: tuple[int, int] = (1000, 200),
    tss_clearance: int = DEFAULT_TSS_CLEARANCE,
    merge_gap: int = DEFAULT_MERGE_GAP,
    max_edges: int | None = MAX_EDGES,
    check_build: bool = True,
    layer: str | None = None,
    key_added: str = "trenco",
    n_jobs: int | None = None,
) -> None:
    """Build TReNCo's network (Bennett et al. 2022) for each sample, or each group of replicates.

    The edge from TF k to gene j has the weight t_k [arctan(P_kj g_j) + arctan(Σ_i M_ki D_ij √(e_i g_j))]/π. Here g is
    log₂(TPM + 1), t is the TF's g divided by the largest g of any TF, P and M are relative motif scores in the promoter
    and in the enhancers i of the gene's TAD, e is an enhancer's log signal, and D decays with distance. Weights lie in
    (0, 1).

    Parameters
    ----------
    %(mdata)s
    %(genome)s
    %(motifs)s
    tads
        A BED file or table of TADs. None uses those stored in the container.
    %(motif_tfs)s
    groupby
        The column of the sample table whose replicates are averaged. None builds a network for each sample.
    samples
        The RNA samples to use. None uses all that `rn.pp.filter_samples` has not excluded.
    p_value
        The threshold for motif sites, against an order-0 background.
    promoter
        The promoter's extent upstream and downstream of the TSS, in bp.
    tss_clearance
        Peaks within this many bp of a protein-coding TSS are not enhancers.
    merge_gap
        The remaining peaks are merged into one enhancer across gaps of up to this many bp.
    max_edges
        The maximum number of edges to store, selected by their mean weight over the groups. None stores all.
    %(check_build)s
    layer
        The layer of ``rna`` to read. None reads the values before normalisation. Log values are used as g.
    %(key_added)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``uns["networks"][key_added]``
        The edges, with a weight for each group. `rn.get.network` reads one with ``group=``, and otherwise their mean.
    ``uns["motifs"]``, ``uns["motif_hits"]``
        The scans ``<key_added>_promoters`` and ``<key_added>_enhancers``, as from `rn.pp.scan_motifs`.
    ``uns["links"]["<key_added>_enhancers"]``
        The enhancer–gene links, with D as ``weight``.
    ``uns["domains"]["tads"]``
        The TADs, if `tads` is set.
    ``mdata["tf"].var``
        ``left_out``, the reason that a TF is not a regulator, and ``motif_family``.
    """
    store.check_key(key_added)
    layer = layer or get_raw_layer(mdata)
    expression = open_stored_expression(mdata, layer, samples)
    genes = get_annotated_genes(mdata).loc[is_coding].reset_index(drop=True)
    genes["name"] = genes["gene"].fillna(genes["name"])
    if tads is not None:
        store_domains(mdata, tads)
    domains = load_domains(mdata, genes["chrom"])
    enhancers = find_enhancers(mdata, tss_clearance, merge_gap)
    labels, group_signal = compute_group_signal(mdata, enhancers, expression.samples, groupby)
    expression = expression.select_samples(labels.index)
    group_expression = compute_group_expression(expression, get_scale(mdata, layer), labels)
    groups = schema.as_index(group_expression.index)

    promoter_key = f"{key_added}_promoters"
    enhancer_key = f"{key_added}_enhancers"
    genome_reader = open_genome(genome)
    for key, regions in ((promoter_key, make_tss_windows(genes, *promoter)), (enhancer_key, enhancers)):
        pp.scan_motifs(
            mdata,
            genome=genome_reader,
            motifs=motifs,
            motif_tfs=motif_tfs,
            regions=regions,
            p_value=p_value,
            background="order0",
            check_build=check_build,
            key_added=key,
            n_jobs=n_jobs,
        )
    selection = select_motif_regulators(mdata, promoter_key, require_expression=True)
    annotate_regulators(mdata, left_out=selection.exclusion_reasons)
    check_motif_regulators(mdata, selection)
    regulators = schema.as_index(selection.pairs["regulator"].unique())
    motif_names = schema.as_index(selection.pairs["motif"].unique())

    target_links = link_targets(mdata, enhancers, genes, domains)
    store_links(mdata, enhancer_key, target_links.links)
    targets = target_links.targets
    model = TrencoModel(
        promoter_scores=load_relative_scores(mdata, promoter_key, targets, motif_names),
        enhancer_scores=load_relative_scores(mdata, enhancer_key, schema.as_index(enhancers["name"]), motif_names),
        decay=target_links.decay,
        copy_genes=target_links.copy_genes,
        tf_motifs=build_membership_matrix(selection.pairs[["regulator", "motif"]], regulators, motif_names),
        gene_expression=group_expression[targets].to_numpy(),
        enhancer_signal=group_signal.loc[groups].to_numpy(),
        tf_expression=group_expression[regulators].to_numpy(),
    )
    edges, group_weights = compute_edges(model, regulators, targets, max_edges, n_jobs)
    network = Network(
        edges=edges,
        method="trenco",
        signed=False,
        regulators=regulators,
        targets=targets,
        samples=schema.as_index(labels.index),
        details={"hits": [promoter_key, enhancer_key], "links": enhancer_key, "groupby": groupby},
        groups=groups,
        by_group={"weight": group_weights},
    )
    store_network(mdata, key_added, network, max_edges=None)
    log_info(
        f"Built {len(groups):,} networks of {len(regulators):,} TFs and {len(targets):,} genes: "
        f"{format_values(groups)}."
    )
