"""The input files of a simulated study, and the files with its ground truth."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from regulonet._io.atomic import write_atomically
from regulonet._io.checksums import compute_checksum
from regulonet._utils.exceptions import InputError
from regulonet.datasets._chromatin import EXON_LENGTH, Chromatin, draw_accessibility, draw_chromatin
from regulonet.datasets._expression import draw_counts
from regulonet.datasets._regulation import Regulation
from regulonet.datasets._terms import draw_terms
from regulonet.datasets._time_courses import draw_time_courses

# Lists the checksum of each simulated file. No other file is overwritten, so real data under the same name is safe.
MARKER_FILE = "SIMULATED.txt"
MARKER_HEADER = "Everything in this folder was simulated by regulonet.datasets.simulate."
FASTA_LINE_WIDTH = 100
# A peak is called in a condition if its mean read count is at least this.
MIN_PEAK_READS = 32


def _join_lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _format_tsv(table: pd.DataFrame, *, header: bool = True) -> str:
    return table.to_csv(sep="\t", index=False, header=header, lineterminator="\n")


def _format_matrix(values: pd.DataFrame, index_label: str = "gene") -> str:
    """Return `values` (samples × features) as text with a row for each feature."""
    return values.T.to_csv(sep="\t", index_label=index_label, lineterminator="\n")


def _format_sample_table(samples: pd.DataFrame) -> str:
    return samples.to_csv(index_label="sample", lineterminator="\n")


def _format_fasta(sequences: Mapping[str, np.ndarray]) -> str:
    records = []
    for chrom, bases in sequences.items():
        lines = np.pad(bases.reshape(-1, FASTA_LINE_WIDTH), ((0, 0), (0, 1)), constant_values=ord("\n"))
        records.append(f">{chrom}\n{lines.tobytes().decode()}")
    return "".join(records)


def _format_jaspar(tfs: pd.Index, motifs: np.ndarray) -> str:
    lines = []
    for number, (tf, counts) in enumerate(zip(tfs, motifs, strict=True), start=1):
        lines.append(f">SIM{number:04}.1\t{tf}")
        for base, row in zip("ACGT", counts.T, strict=True):
            fields = " ".join(f"{count:3}" for count in row)
            lines.append(f"{base}  [ {fields} ]")
    return _join_lines(lines)


def _format_gtf(genes: pd.DataFrame) -> str:
    lines = []
    for gene in genes.sort_values(["chrom", "start"]).itertuples():
        gene_attributes = f'gene_id "{gene.name}"; gene_name "{gene.name}"; gene_type "protein_coding";'
        transcript_attributes = f'{gene_attributes} transcript_id "{gene.name}-T1";'
        for feature, start, end, attributes in (
            ("gene", gene.start, gene.end, gene_attributes),
            ("transcript", gene.start, gene.end, transcript_attributes),
            ("exon", gene.start, gene.start + EXON_LENGTH, transcript_attributes),
            ("exon", gene.end - EXON_LENGTH, gene.end, transcript_attributes),
        ):
            lines.append(f"{gene.chrom}\tsimulated\t{feature}\t{start + 1}\t{end}\t.\t{gene.strand}\t.\t{attributes}")
    return _join_lines(lines)


def _format_gmt(members: Mapping[str, pd.Index]) -> str:
    return _join_lines("\t".join([term, f"simulated {term}", *genes]) for term, genes in members.items())


def _format_peak_files(chromatin: Chromatin, peak_counts: pd.DataFrame, conditions: pd.Series) -> dict[str, str]:
    """Return the text of peaks.bed and of each condition's BED file, by file name."""
    peaks = chromatin.peaks.sort_values(["chrom", "start"])
    contents = {"peaks.bed": _format_tsv(peaks, header=False)}
    for condition, mean_counts in peak_counts.groupby(conditions).mean().iterrows():
        scored = peaks.assign(score=mean_counts[peaks["name"]].round().astype(int).to_numpy())
        contents[f"{condition}.bed"] = _format_tsv(scored[scored["score"] >= MIN_PEAK_READS], header=False)
    return contents


def generate_study_files(regulation: Regulation, rna: AnnData, rng: np.random.Generator) -> dict[str, str]:
    """Simulate the data that accompanies the bulk samples `rna`, and return the text of each file by name."""
    activity = pd.DataFrame(rna.obsm["true_activity"])
    chromatin = draw_chromatin(regulation, rng)
    peak_counts = draw_counts(draw_accessibility(chromatin, regulation, activity, rng), rng)
    courses = draw_time_courses(regulation, chromatin.sites, rng)
    terms = draw_terms(regulation, chromatin.sites, rng)
    return {
        "expression.tsv": _format_matrix(rna.to_df()),
        "counts.tsv": _format_matrix(draw_counts(rna.to_df(), rng)),
        "samples.csv": _format_sample_table(rna.obs),
        "tfs.txt": _join_lines(regulation.regulators),
        "prior.tsv": _format_tsv(regulation.prior_edges),
        "truth.tsv": _format_tsv(regulation.true_network.edges),
        "true_tfs.tsv": _format_tsv(regulation.tfs),
        "true_activity.tsv": _format_matrix(activity.round(4), "tf"),
        "genome.fa": _format_fasta(chromatin.sequences),
        "motifs.jaspar": _format_jaspar(regulation.regulators, chromatin.motifs),
        "genes.gtf": _format_gtf(chromatin.genes),
        "tads.bed": _format_tsv(chromatin.tads, header=False),
        **_format_peak_files(chromatin, peak_counts, rna.obs["condition"]),
        "peak_counts.tsv": _format_tsv(chromatin.peaks.join(peak_counts.T, on="name").drop(columns="name")),
        "true_sites.tsv": _format_tsv(chromatin.sites.drop(columns="peak")),
        "timecourse_expression.tsv": _format_matrix(courses.expression),
        "timecourse_samples.csv": _format_sample_table(courses.samples),
        "true_lags.tsv": _format_tsv(courses.lagged_edges),
        "gene_sets.gmt": _format_gmt(terms.members),
        "clusters.tsv": _format_tsv(terms.clusters),
        "true_site_terms.tsv": _format_tsv(terms.planted),
    }


def _format_checksum_line(path: Path, name: str) -> str:
    return f"{compute_checksum(path)}  {name}"


def _plan_removals(directory: Path, new_lines: Mapping[str, str]) -> dict[Path, None]:
    """Return the unchanged files of an earlier simulation that the new one lacks, for deletion.

    `new_lines` has each new file's line of the marker. Raise `InputError` if one would replace other data.
    """
    marker = directory / MARKER_FILE
    old_lines = marker.read_text(errors="replace").splitlines() if marker.exists() else [MARKER_HEADER]
    old_names = {line.partition("  ")[2] for line in old_lines}
    paths = [path for path in sorted(directory.iterdir()) if path.name in new_lines or path.name in old_names]
    simulated_lines = {*old_lines, *new_lines.values()}
    user_paths = [path for path in paths if _format_checksum_line(path, path.name) not in simulated_lines]
    conflicts = [path for path in user_paths if path.name in new_lines]
    if MARKER_HEADER not in old_lines:
        conflicts.append(marker)
    if conflicts:
        raise InputError(f"{conflicts[0]} was not simulated, or has been edited. Move it, or pass another directory.")
    return dict.fromkeys(path for path in paths if path.name not in new_lines and path not in user_paths)


def write_study(directory: Path, contents: Mapping[str, str], cells: AnnData | None) -> None:
    """Write `contents` and `cells` atomically. Raise `InputError` if that would replace data that was not simulated."""
    names = [*contents] if cells is None else [*contents, "cells.h5ad"]
    paths = [directory / name for name in (MARKER_FILE, *names)]
    lines: dict[str, str] = {}
    with write_atomically(*paths, plan_moves=lambda: _plan_removals(directory, lines)) as (marker, *temporary_paths):
        for name, temporary_path in zip(names, temporary_paths, strict=True):
            if name in contents:
                temporary_path.write_bytes(contents[name].encode())
            elif cells is not None:
                cells.write_h5ad(temporary_path)
            lines[name] = _format_checksum_line(temporary_path, name)
        marker.write_bytes(_join_lines([MARKER_HEADER, *lines.values()]).encode())
