"""The accessibility of each motif's peaks in each sample or cell."""

from mudata import MuData

from regulonet._container import store
from regulonet._container.activity import store_activity
from regulonet._container.genes import add_symbol_columns, get_gene_symbols
from regulonet._container.step import step
from regulonet._methods.accessibility.inputs import select_tf_motifs
from regulonet._methods.accessibility.scores import compute_motif_scores, store_motif_scores
from regulonet._methods.accessibility.tf_roles import (
    assign_tf_roles,
    average_by_rna_sample,
    correlate_with_mrna,
    pair_included_samples,
)
from regulonet._methods.activity.metadata import ActivityMetadata, ActivityMethod, store_activity_metadata
from regulonet._utils.logging import log_info
from regulonet._utils.messages import format_values


@step
def score_motifs(
    mdata: MuData,
    *,
    scan: str = "peaks",
    fdr: float = 0.05,
    layer: str | None = None,
    key_added: str = "motifs",
    n_jobs: int | None = None,
) -> None:
    """Score the accessibility of each motif's peaks in each sample or cell, as chromVAR does (Schep et al. 2017).

    The score is the z-score of the reads in the peaks with a site, against peaks of similar GC content and mean
    accessibility. It is relative to the other samples. Where samples have RNA too, each TF's mRNA is correlated with
    the score of its motif, to tell activators from repressors and to find the acting member of each motif family.

    Parameters
    ----------
    %(mdata)s
    scan
        The key of a scan of the peaks by `rn.pp.scan_motifs`.
    fdr
        The largest q-value of a correlation with mRNA that gives a TF a role.
    layer
        The layer of ``rna`` with the TFs' log expression. None reads the normalised values, if there are any.
    %(key_added)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``mdata["atac"].obsm[key_added]``
        The z-scores of samples × motifs, which `rn.get.motif_activity` returns with their names.
    ``mdata["tf"].layers[key_added]``, ``mdata["tf"].X``
        If RNA samples are paired with the peaks: the z-score of each TF's motif, for `rn.get.activity`.
    ``uns["results"][key_added]``
        A row for each ``motif`` with a site, by decreasing ``variability`` (the SD of its z-scores), with its
        ``tfs``, ``family`` and ``n_peaks``.
    ``uns["results"][f"{key_added}_tfs"]``
        A row for each ``tf``, the acting ones first: its ``motif``, ``family`` and ``variability``; its
        ``mean_expression``; the ``correlation`` of mRNA and z-score, with ``p_value`` and ``q_value``;
        ``stronger_fraction``, the fraction of the other TFs that correlate more strongly with the motif; ``role``
        (``"activator"``, ``"repressor"`` or empty); ``is_acting``, for the best TF with a role in each family; and
        ``symbol``, if the genes are IDs.

    Examples
    --------
    >>> import tempfile
    >>> import regulonet as rn
    >>> study = tempfile.mkdtemp()
    >>> _ = rn.datasets.simulate(study, n_genes=200, n_tfs=10, n_samples=24)
    >>> mdata = rn.create(f"{study}/expression.tsv", peaks=f"{study}/peak_counts.tsv")
    >>> rn.pp.scan_motifs(mdata, genome=f"{study}/genome.fa", motifs=f"{study}/motifs.jaspar")
    >>> rn.tl.score_motifs(mdata)
    >>> rn.get.activity(mdata, "motifs").shape
    (24, 10)
    """
    store.check_key(key_added)
    z_scores, motifs = compute_motif_scores(mdata, scan, n_jobs)
    motifs_by_name = motifs.set_index("motif", drop=False)
    tf_motifs = select_tf_motifs(mdata, scan, motifs_by_name["variability"])
    pairs = pair_included_samples(mdata)
    activity = average_by_rna_sample(mdata, z_scores, pairs)[tf_motifs].set_axis(tf_motifs.index, axis=1)
    tfs = motifs_by_name.loc[tf_motifs, ["motif", "family", "variability"]].set_axis(tf_motifs.index, axis=0)
    tfs = assign_tf_roles(tfs.join(correlate_with_mrna(mdata, activity, pairs, layer, n_jobs)), fdr)

    motifs = motifs.sort_values(["variability", "motif"], ascending=[False, True])
    symbols = get_gene_symbols(mdata, tf_motifs.index)
    store_motif_scores(mdata, key_added, z_scores)
    store.store_result(mdata, key_added, motifs)
    store.store_result(mdata, f"{key_added}_tfs", add_symbol_columns(tfs, symbols, symbol="tf"))
    if not activity.empty:
        store_activity(mdata, key_added, activity)
        store_activity_metadata(mdata, key_added, ActivityMetadata(method=ActivityMethod.MOTIFS))
    log_info(f"The most variable motif families are those of {format_values(motifs.drop_duplicates('family')['tfs'])}.")
