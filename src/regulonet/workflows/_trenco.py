"""The TReNCo workflow, from files to a network for each sample or group."""

from typing import Any, Literal

import numpy as np
from mudata import MuData

from regulonet import get, pp, tl
from regulonet._container import schema
from regulonet._container.create import create
from regulonet._container.networks import DEFAULT_EDGES_PER_GENE, load_network
from regulonet._container.peaks import PeaksLike, ReadsLike
from regulonet._io.expression.reader import ExpressionLike
from regulonet._io.files import PathLike
from regulonet._io.genomics.fasta import GenomeLike
from regulonet._io.motifs.reader import MotifsLike
from regulonet._io.tables.reader import NamesLike, TableLike, find_column
from regulonet._methods.trenco.enhancers import find_enhancers
from regulonet._utils.docs import expand_docstring
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option
from regulonet.workflows._groups import get_edges_by_group
from regulonet.workflows._output import create_output_directory, protect_files, write_outputs


@protect_files("network.tsv")
@expand_docstring
def trenco(
    expression: ExpressionLike,
    *,
    peaks: PeaksLike,
    tads: TableLike,
    genome: GenomeLike,
    annotation: TableLike,
    motifs: MotifsLike,
    samples: TableLike | None = None,
    groupby: str | None = None,
    reads: ReadsLike | None = None,
    tfs: NamesLike | None = None,
    motif_tfs: TableLike | None = None,
    reference: TableLike | None = None,
    p_value: float = 1e-4,
    min_r_squared: float | Literal["auto"] | None = "auto",
    check_build: bool = True,
    edges_per_gene: float | None = DEFAULT_EDGES_PER_GENE,
    out: PathLike | None = None,
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
    report: bool = True,
    **inputs: Any,
) -> MuData:
    """Check the samples, build TReNCo's network for each sample or group, and compare the networks.

    Parameters
    ----------
    expression
        The expression data, preferably TPM, in any form that `rn.create` accepts.
    peaks
        H3K27ac or ATAC peaks: BED, narrowPeak or broadPeak files, or one table of counts.
    tads
        A BED file or table of TADs.
    %(genome)s
    annotation
        A GTF or GFF3 file, or a table of genes with their coordinates.
    %(motifs)s
    samples
        The sample table. Samples that it does not list are excluded. None uses all samples.
    groupby
        The column of `samples` whose replicates are averaged. None uses a column named ``group`` if there is one, and
        otherwise builds a network for each sample.
    reads
        BAM, fragment or bigWig files to count in the enhancers. None uses the peaks' counts, signal or presence.
    tfs
        The candidate regulators. None uses every expressed TF that has a motif.
    %(motif_tfs)s
    reference
        Known edges to compare each network with. None skips that comparison.
    p_value
        The threshold for motif sites.
    min_r_squared
        The threshold for outlier samples, as in `rn.pp.filter_samples`.
    %(check_build)s
    %(edges_per_gene)s
    %(out)s
    rng
        Accepted for consistency with the other workflows. No step of this one is random.
    %(n_jobs)s
    %(report)s
    **inputs
        Further arguments of `rn.create`.

    Returns
    -------
    The container, with the networks under the key ``"network"``. `out` receives network.tsv (the mean network),
    group_networks.tsv (each group's best edges), result.h5mu and report.html; overlap.tsv and tf_weights.tsv if there
    are several groups or a `reference`; and reference.tsv if there is a `reference`.
    """
    create_output_directory(out)
    mdata = create(expression, samples=samples, tfs=tfs, peaks=peaks, annotation=annotation, **inputs)
    sample_table = mdata.mod[schema.RNA].obs
    if groupby is None and (groupby := find_column(sample_table, ["group"])) is not None:
        log_info(t"Averaging the replicates of the column {groupby!r}. {Option('groupby')} selects another.")
    has_metadata = sample_table.notna().any(axis=1)
    excluded = sample_table.index[~has_metadata] if has_metadata.any() else None
    pp.filter_samples(mdata, min_r_squared=min_r_squared, exclude=excluded)
    if reads is not None:
        pp.count_peaks(mdata, reads, peaks=find_enhancers(mdata), check_build=check_build, n_jobs=n_jobs)
    tl.trenco(
        mdata,
        genome=genome,
        motifs=motifs,
        tads=tads,
        motif_tfs=motif_tfs,
        groupby=groupby,
        p_value=p_value,
        check_build=check_build,
        key_added="network",
        n_jobs=n_jobs,
    )
    groups = load_network(mdata, "network").groups
    tables = {"group_networks.tsv": get_edges_by_group(mdata, edges_per_gene)}
    if len(groups) > 1 or reference is not None:
        tl.compare_networks(mdata, reference=reference, edges_per_gene=edges_per_gene)
        tables["overlap.tsv"] = get.result(mdata, "compare_networks")
        tables["tf_weights.tsv"] = get.result(mdata, "compare_networks_weights")
    if reference is not None:
        tables["reference.tsv"] = get.result(mdata, "compare_networks_reference")
    write_outputs(mdata, out, edges_per_gene=edges_per_gene, tables=tables, report=report)
    return mdata
