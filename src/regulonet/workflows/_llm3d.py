"""From clusters, gene sets and promoters to functional binding sites."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet import get, pp, tl
from regulonet._container.annotation import get_gene_coordinates, get_promoters, is_coding, is_compact_genome
from regulonet._container.create import create
from regulonet._container.schema import write_column
from regulonet._genomics.chromosomes import harmonize_chromosome_names
from regulonet._genomics.intervals import find_overlaps, merge_intervals
from regulonet._io.files import PathLike
from regulonet._io.gene_sets import GeneSetsLike
from regulonet._io.genomics.bed import read_intervals
from regulonet._io.genomics.fasta import GenomeLike
from regulonet._io.motifs.reader import MotifsLike
from regulonet._io.resources.species import Species
from regulonet._io.tables.reader import NamesLike, TableLike
from regulonet._methods.gene_sets.queries import ClustersLike, load_clusters
from regulonet._utils.docs import expand_docstring
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option
from regulonet._utils.validation import check_shared_options
from regulonet.workflows._output import create_output_directory, protect_files, write_outputs


class GenomeDefaults(NamedTuple):
    """The defaults of the parameters that depend on the kind of genome."""

    upstream: int
    downstream: int
    most_informative: int


# The settings of Geeven et al. (2011) for yeast and for mammals.
COMPACT_DEFAULTS = GenomeDefaults(upstream=1000, downstream=0, most_informative=20)
NON_COMPACT_DEFAULTS = GenomeDefaults(upstream=5000, downstream=2000, most_informative=50)


@protect_files("network.tsv")
@expand_docstring
def llm3d(
    clusters: ClustersLike,
    gene_sets: GeneSetsLike,
    *,
    annotation: TableLike,
    genome: GenomeLike | None = None,
    motifs: MotifsLike | None = None,
    motif_tfs: TableLike | None = None,
    sites: TableLike | None = None,
    ontology: PathLike | None = None,
    species: Species | None = None,
    tfs: NamesLike | None = None,
    gene_map: TableLike | None = None,
    orthologs: TableLike | None = None,
    universe: NamesLike | None = None,
    upstream: int | None = None,
    downstream: int | None = None,
    conserved: TableLike | None = None,
    p_value: float | None = None,
    most_informative: int | None = None,
    fdr: float = 0.1,
    gate: Literal["site", "paper"] = "site",
    contrast: Sequence[str] | None = None,
    rank_by: Literal["strength", "variance"] = "strength",
    check_build: bool = True,
    out: PathLike | None = None,
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
    report: bool = True,
) -> MuData:
    """Scan the promoters and run `rn.tl.llm3d` over the annotation's genes. No expression is needed.

    Parameters
    ----------
    clusters
        A table of genes and their expression clusters.
    gene_sets
        A GMT or GAF file, or anything else that `rn.pp.add_gene_sets` reads.
    annotation
        A GTF or GFF3 file, or a table of genes and their coordinates.
    genome
        A FASTA file. Pass either `genome` and `motifs`, or `sites`.
    motifs
        A motif file or the name of a collection, as in `rn.pp.scan_motifs`.
    motif_tfs
        A table of motifs and their TFs. None takes the TFs from the motifs' names.
    sites
        A table of regulators and the genes that have their site, instead of `genome` and `motifs`.
    ontology
        An OBO file. Annotations are propagated, and the most informative biological processes are tested. None tests
        `gene_sets` as they are.
    %(species)s
    tfs
        The regulators to consider. None uses all those of the motifs or sites.
    gene_map
        A table in which each row holds the names of one gene.
    orthologs
        A table of orthologs, for gene sets or motifs of another species.
    universe
        The genes to classify. None uses the coding genes, and any other that is in a cluster.
    upstream
        The promoter's extent before the TSS, in bp. None is 1,000 in a compact genome such as yeast's, otherwise 5,000.
    downstream
        The promoter's extent after the TSS, in bp. None is 0 in a compact genome, otherwise 2,000.
    conserved
        A BED file. Only the parts of the promoters inside its intervals are scanned. None scans whole promoters.
    p_value
        The threshold for a site. None is 1e-4 in a compact genome, otherwise 1e-5.
    most_informative
        The number of genes that makes a term informative. None is 20 in a compact genome, otherwise 50.
    %(fdr)s
    gate
        The null model, as in `rn.tl.llm3d`.
    contrast
        The two clusters that the score compares. None compares all.
    rank_by
        The column that ranks the sites, as in `rn.tl.llm3d`.
    %(check_build)s
    %(out)s
    %(rng)s
    %(n_jobs)s
    %(report)s

    Returns
    -------
    A container with the network and the tables of `rn.tl.llm3d` under the key ``"network"``, and the clusters in
    ``rna.var["cluster"]``. Besides the files of every workflow, `out` receives associations.tsv and sites.tsv.
    """
    if (sites is None) == (genome is None) or (genome is None) != (motifs is None):
        raise InputError(t"Pass either both {Option('genome')} and {Option('motifs')}, or {Option('sites')}.")
    check_shared_options({"fdr": fdr, "n_jobs": n_jobs})
    create_output_directory(out)
    mdata = create(annotation=annotation, species=species, tfs=tfs, gene_map=gene_map, orthologs=orthologs)
    cluster_labels = load_clusters(mdata, clusters).to_pairs().set_index("gene")["term"]
    write_column(mdata, "var", "cluster", cluster_labels)
    tested_genes = _select_default_universe(mdata, cluster_labels.index) if universe is None else universe
    defaults = COMPACT_DEFAULTS if is_compact_genome(mdata) else NON_COMPACT_DEFAULTS
    if ontology is not None and most_informative is None:
        most_informative = defaults.most_informative
    pp.add_gene_sets(mdata, gene_sets, ontology=ontology, most_informative=most_informative)

    if genome is not None and motifs is not None:
        upstream = defaults.upstream if upstream is None else upstream
        downstream = defaults.downstream if downstream is None else downstream
        log_info(f"Promoters extend from {upstream:,} bp upstream to {downstream:,} bp downstream of the TSS.")
        promoters = get_promoters(mdata, upstream, downstream)
        if universe is None:
            promoters = promoters[promoters["name"].isin(tested_genes)]
        pp.scan_motifs(
            mdata,
            genome=genome,
            motifs=motifs,
            motif_tfs=motif_tfs,
            regions=promoters if conserved is None else _intersect_with_conserved(promoters, conserved),
            p_value=p_value,
            check_build=check_build,
            key_added="promoters",
            n_jobs=n_jobs,
        )
    tl.llm3d(
        mdata,
        sites="promoters" if sites is None else sites,
        universe=tested_genes,
        fdr=fdr,
        gate=gate,
        contrast=contrast,
        rank_by=rank_by,
        key_added="network",
        rng=rng,
        n_jobs=n_jobs,
    )
    tables = {"associations.tsv": get.result(mdata, "network"), "sites.tsv": get.result(mdata, "network_sites")}
    write_outputs(mdata, out, edges_per_gene=None, tables=tables, report=report)
    return mdata


def _select_default_universe(mdata: MuData, clustered_genes: pd.Index) -> list[str]:
    """Return the coding genes and any other among `clustered_genes`.

    Pseudogenes and small RNAs are in no term and no cluster, and their promoters have a different base composition.
    With them as background, any GC-rich motif would be associated with every term.
    """
    genes = get_gene_coordinates(mdata)
    keep_mask = is_coding(genes) | genes["name"].isin(clustered_genes)
    if not keep_mask.all():
        log_info(
            t"Excluded {(~keep_mask).sum():,} unclustered non-coding genes. Pass {Option('universe')} to include them."
        )
    return genes["name"][keep_mask].tolist()


def _intersect_with_conserved(promoters: pd.DataFrame, conserved: TableLike) -> pd.DataFrame:
    """Return the parts of `promoters` that lie in `conserved` intervals, each with its gene's name."""
    intervals = harmonize_chromosome_names(
        read_intervals(conserved), promoters["chrom"].unique(), "the conserved regions", "the annotation"
    )
    intervals, _ = merge_intervals(intervals)
    promoter_rows, interval_rows = find_overlaps(promoters, intervals)
    if not len(promoter_rows):
        raise InputError(t"No promoter overlaps an interval of {Option('conserved')}. Check its genome build.")
    parts = promoters.iloc[promoter_rows].reset_index(drop=True)
    return parts.assign(
        start=np.maximum(parts["start"], intervals["start"].to_numpy()[interval_rows]),
        end=np.minimum(parts["end"], intervals["end"].to_numpy()[interval_rows]),
    )
