"""From time courses and a prior or a genome to the regulators of each gene cluster."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet import get, pp, tl
from regulonet._container import schema
from regulonet._container.annotation import get_default_max_distance, get_promoters, is_compact_genome
from regulonet._container.create import create
from regulonet._container.genes import get_gene_names, get_gene_symbols
from regulonet._io.expression.reader import ExpressionLike
from regulonet._io.files import PathLike
from regulonet._io.genomics.fasta import GenomeLike
from regulonet._io.motifs.reader import MotifsLike
from regulonet._io.resources.priors import PriorLike
from regulonet._io.tables.reader import NamesLike, TableLike
from regulonet._methods.timecourse.gene_selection import get_unexpressed_genes
from regulonet._utils.docs import expand_docstring
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option
from regulonet._utils.validation import check_shared_options
from regulonet.workflows._inputs import add_given_or_default_prior, normalize_if_needed
from regulonet.workflows._output import create_output_directory, protect_files, write_outputs

DEFAULT_UPSTREAM = 2000
HITS_PER_KB = 0.1
# Fewer unexpressed promoters have too few sites to calibrate a threshold, so all promoters are used instead.
MIN_CALIBRATION_PROMOTERS = 1000


@protect_files("network.tsv")
@expand_docstring
def timecourse(
    expression: ExpressionLike,
    *,
    samples: TableLike | None = None,
    series: str | Sequence[str] | None = None,
    time: str,
    prior: PriorLike | None = None,
    genome: GenomeLike | None = None,
    annotation: TableLike | None = None,
    motifs: MotifsLike | None = None,
    tfs: NamesLike | None = None,
    targets: NamesLike | None = None,
    reference: str | None = None,
    lags: Sequence[float] | None = None,
    n_clusters: int | None = None,
    fdr: float = 0.025,
    p_value: float | None = None,
    scan_p_value: float = 0.05,
    min_lag: float | None = None,
    dof: float | None = None,
    upstream: int | None = None,
    mask_repeats: bool = True,
    check_build: bool = True,
    motif_tfs: TableLike | None = None,
    out: PathLike | None = None,
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
    report: bool = True,
    **reading: Any,
) -> MuData:
    """Run the analysis of Ramsey et al. (2008) on a time course.

    It selects the changing genes, clusters them, computes the lagged correlations, and combines the expression evidence
    for each regulator and cluster with binding evidence from a prior or from a scan of the promoters.

    Parameters
    ----------
    expression
        The expression data, in any form that `rn.create` accepts.
    samples
        The sample table. None uses the sample annotation of `expression`.
    series
        The column, or columns, of the sample table that identify each series. None means a single series.
    time
        The column of the sample table that holds the times: numbers in any one unit, or durations such as ``30 min``.
    prior
        The binding evidence, as in `rn.pp.add_prior`. None uses a scan of `genome` or, with ``species``,
        ``"collectri"``. Without any of these, only expression is tested.
    genome
        The genome whose promoters to scan instead, as in `rn.pp.scan_motifs`.
    annotation
        A GTF or GFF3 file with the genes' coordinates. Required with `genome`.
    motifs
        The motifs, as in `rn.pp.scan_motifs`.
    tfs
        The candidate regulators. None uses the TFs of the species, the prior or the motifs.
    targets
        The genes to cluster. None uses the genes that change.
    reference
        The unstimulated sample, or ``"zero"`` for log ratios. None infers it, as in `rn.pp.select_changing_genes`.
    lags
        The lags to test, in the unit of the times. None derives them from the sampling times.
    n_clusters
        The number of gene clusters. None selects it by BIC.
    fdr
        The false discovery rate among regulator–cluster pairs.
    p_value
        A cutoff on the combined p-value, which replaces `fdr`. The paper uses 0.0251. None uses `fdr`.
    scan_p_value
        Accept only pairs whose binding evidence has a p-value below this.
    min_lag
        Accept only pairs whose mean lag is above this. The paper uses 10 minutes. None sets no minimum.
    dof
        Use the paper's uncalibrated expression test, with these degrees of freedom. None calibrates on the null genes.
    upstream
        The length of a promoter in bp. None uses 2,000 or, in a compact genome, twice the median intergenic distance.
    mask_repeats
        Skip lower-case sequence.
    %(check_build)s
    motif_tfs
        A table of motifs and their TFs. None uses the TF names in the motifs.
    %(out)s
    %(rng)s
    %(n_jobs)s
    %(report)s
    **reading
        Further options of `rn.create`.

    Returns
    -------
    The container, in which both the network and the table of associations have the key ``"network"``. `out` receives
    network.tsv, associations.tsv, clusters.tsv, result.h5mu and report.html.
    """
    if (genome is None) != (motifs is None) or (genome is not None and annotation is None):
        raise InputError(
            t"The promoter scan needs all three of {Option('genome')}, {Option('annotation')} and {Option('motifs')}."
        )
    if motifs is not None and prior is not None:
        raise InputError(t"Pass either {Option('prior')}, or {Option('genome')} and {Option('motifs')}, not both.")
    if all(source is None for source in (prior, motifs, tfs, reading.get("species"))):
        raise InputError(
            t"Pass {Option('species')}, or {Option('prior')}, or {Option('genome')}, {Option('annotation')} and "
            t"{Option('motifs')} or, to test only expression, a list of TFs as {Option('tfs')}."
        )
    check_shared_options({"fdr": fdr, "n_jobs": n_jobs})
    create_output_directory(out)
    mdata = create(expression, samples=samples, tfs=tfs, targets=targets, annotation=annotation, **reading)
    normalize_if_needed(mdata)
    if motifs is None:
        add_given_or_default_prior(mdata, prior)
    pp.select_genes(mdata)
    # Specified targets are all selected.
    pp.select_changing_genes(
        mdata,
        time=time,
        series=series,
        reference=reference,
        method="auto" if targets is None else "amplitude",
        n_genes=None if targets is None else len(get_gene_names(mdata)),
    )
    tl.cluster_genes(mdata, n_clusters=n_clusters, rng=rng, n_jobs=n_jobs)
    if genome is not None and motifs is not None:
        regions = _build_promoter_regions(mdata, upstream)
        unexpressed = get_unexpressed_genes(mdata).intersection(regions["name"])
        pp.scan_motifs(
            mdata,
            genome=genome,
            motifs=motifs,
            motif_tfs=motif_tfs,
            regions=regions,
            hits_per_kb=HITS_PER_KB,
            calibration_regions=unexpressed if len(unexpressed) >= MIN_CALIBRATION_PROMOTERS else None,
            mask_repeats=mask_repeats,
            check_build=check_build,
            key_added="promoters",
            n_jobs=n_jobs,
        )
    tl.lagged_correlation(mdata, lags=lags, rng=rng, n_jobs=n_jobs)
    tl.timecourse_network(
        mdata,
        prior=None if prior is None else "prior",
        fdr=fdr,
        p_value=p_value,
        scan_p_value=scan_p_value,
        min_lag=min_lag,
        dof=dof,
        key_added="network",
        n_jobs=n_jobs,
    )
    tables = {"associations.tsv": get.result(mdata, "network"), "clusters.tsv": _build_cluster_table(mdata)}
    write_outputs(mdata, out, edges_per_gene=None, tables=tables, report=report)
    return mdata


def _build_promoter_regions(mdata: MuData, upstream: int | None) -> pd.DataFrame:
    if upstream is None:
        upstream = get_default_max_distance(mdata) if is_compact_genome(mdata) else DEFAULT_UPSTREAM
        log_info(t"A promoter is the {upstream:,} bp upstream of its gene; {Option('upstream')} overrides this.")
    return get_promoters(mdata, upstream, 0)


def _build_cluster_table(mdata: MuData) -> pd.DataFrame:
    """Return the ``gene``, ``cluster`` and ``symbol`` of each clustered gene, sorted by cluster and then by gene."""
    clusters = pd.Series(schema.read_column(mdata, "var", "cluster")).set_axis(get_gene_names(mdata)).dropna()
    clusters = clusters.sort_index().sort_values(kind="stable")
    genes = clusters.index
    return pd.DataFrame({"gene": genes, "cluster": clusters, "symbol": get_gene_symbols(mdata, genes)})
