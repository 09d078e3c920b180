"""A simulated genome, in which every edge of the prior is a binding site inside a peak."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regulonet._container.schema import as_index
from regulonet._genomics.intervals import format_interval_names
from regulonet.datasets._regulation import Regulation

BASES = np.frombuffer(b"ACGT", dtype=np.uint8)
N_CHROMOSOMES = 4
GENES_PER_TAD = 5
# At this spacing, each peak is within 10 kb of exactly one gene.
GENE_SPACING = 18_000
GENE_LENGTH = 2_000
EXON_LENGTH = 600
PEAK_WIDTH = 480
# A promoter peak ends at the TSS, and an enhancer peak this far upstream of it.
ENHANCER_DISTANCE_RANGE = (3_000, 5_000)
PROMOTER_SITE_FRACTION = 0.75
MOTIF_LENGTH = 12
SITES_PER_MOTIF = 200


@dataclass(frozen=True, kw_only=True)
class Chromatin:
    """A genome and its features. Intervals are 0-based and half-open."""

    sequences: dict[str, np.ndarray]
    # TFs × positions × bases, as counts.
    motifs: np.ndarray
    # In the order of the genes: `chrom`, `start`, `end`, `strand`, `name`.
    genes: pd.DataFrame
    # Each gene's promoter, then each gene's enhancer.
    peaks: pd.DataFrame
    tads: pd.DataFrame
    # `chrom`, `start`, `end`, `strand`, `source`, `target`, `in_promoter`, and `peak`, a row index of `peaks`.
    sites: pd.DataFrame


def _draw_gene_coordinates(names: pd.Index, rng: np.random.Generator) -> pd.DataFrame:
    slot_index, chromosome_index = np.divmod(rng.permutation(len(names)), N_CHROMOSOMES)
    start = slot_index * GENE_SPACING + (GENE_SPACING - GENE_LENGTH) // 2
    return pd.DataFrame(
        {
            "chrom": [f"chr{index + 1}" for index in chromosome_index],
            "start": start,
            "end": start + GENE_LENGTH,
            "strand": rng.choice(["+", "-"], len(names)),
            "name": names,
        }
    )


def _build_upstream_peaks(genes: pd.DataFrame, distance: np.ndarray | int) -> pd.DataFrame:
    start = np.where(genes["strand"] == "+", genes["start"] - distance - PEAK_WIDTH, genes["end"] + distance)
    return pd.DataFrame({"chrom": genes["chrom"], "start": start, "end": start + PEAK_WIDTH})


def _draw_peaks(genes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    promoters = _build_upstream_peaks(genes, 0)
    enhancers = _build_upstream_peaks(genes, rng.integers(*ENHANCER_DISTANCE_RANGE, len(genes)))
    peaks = pd.concat([promoters, enhancers], ignore_index=True)
    return peaks.assign(name=format_interval_names(peaks))


def _build_tads(chromosome_lengths: pd.Series) -> pd.DataFrame:
    width = GENES_PER_TAD * GENE_SPACING
    tads = [
        (chrom, start, min(start + width, length))
        for chrom, length in chromosome_lengths.items()
        for start in range(0, length, width)
    ]
    return pd.DataFrame(tads, columns=["chrom", "start", "end"])


def _draw_sites(regulation: Regulation, peaks: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    gene_index, tf_index = np.nonzero(regulation.in_prior)
    in_promoter = rng.random(len(gene_index)) < PROMOTER_SITE_FRACTION
    peak_index = np.where(in_promoter, gene_index, gene_index + len(regulation.genes))
    # The sites of one peak occupy different slots, so that none overwrites another.
    n_slots = PEAK_WIDTH // MOTIF_LENGTH
    slots = rng.permuted(np.tile(np.arange(n_slots), (len(peaks), 1)), axis=1)
    index_in_peak = pd.Series(peak_index).groupby(peak_index).cumcount().to_numpy()
    start = peaks["start"].to_numpy()[peak_index] + slots[peak_index, index_in_peak % n_slots] * MOTIF_LENGTH
    sites = pd.DataFrame(
        {
            "chrom": peaks["chrom"].to_numpy()[peak_index],
            "start": start,
            "end": start + MOTIF_LENGTH,
            "strand": rng.choice(["+", "-"], len(peak_index)),
            "source": regulation.regulators[tf_index],
            "target": regulation.genes[gene_index],
            "in_promoter": in_promoter,
            "peak": peak_index,
        }
    )
    return sites[index_in_peak < n_slots]


def _draw_motifs(n_tfs: int, rng: np.random.Generator) -> np.ndarray:
    """Draw count matrices whose core is more conserved than their flanks."""
    breakpoints = [0, 2, MOTIF_LENGTH - 3, MOTIF_LENGTH - 1]
    conservation = np.interp(np.arange(MOTIF_LENGTH), breakpoints, [0.6, 0.98, 0.98, 0.6])[:, None]
    consensus = np.eye(4)[rng.integers(4, size=(n_tfs, MOTIF_LENGTH))]
    return rng.multinomial(SITES_PER_MOTIF, conservation * consensus + (1 - conservation) / 4)


def _insert_binding_sites(chromatin: Chromatin, regulators: pd.Index, rng: np.random.Generator) -> None:
    """Draw each site's sequence from its motif, and write it into the genome."""
    sites = chromatin.sites
    # Squaring the counts favours high-scoring sites, which a scan can distinguish from background.
    cumulative = np.cumsum(chromatin.motifs[regulators.get_indexer(sites["source"])] ** 2, axis=2)
    codes = (rng.random((*cumulative.shape[:2], 1)) * cumulative[..., -1:] > cumulative).sum(axis=2)
    reverse_complements = 3 - codes[:, ::-1]
    codes = np.where((sites["strand"] == "+").to_numpy()[:, None], codes, reverse_complements)
    for site, sequence in zip(sites.itertuples(), BASES[codes], strict=True):
        chromatin.sequences[site.chrom][site.start : site.end] = sequence


def _insert_splice_sites(chromatin: Chromatin) -> None:
    """Write the canonical dinucleotides at both ends of each gene's intron."""
    for gene in chromatin.genes.itertuples():
        first = gene.start + EXON_LENGTH
        last = gene.end - EXON_LENGTH - 1
        dinucleotides = b"GTAG" if gene.strand == "+" else b"CTAC"
        chromatin.sequences[gene.chrom][[first, first + 1, last - 1, last]] = list(dinucleotides)


def draw_chromatin(regulation: Regulation, rng: np.random.Generator) -> Chromatin:
    """Draw a random genome with a promoter and an enhancer for each gene, and a motif for each TF."""
    genes = _draw_gene_coordinates(regulation.genes, rng)
    peaks = _draw_peaks(genes, rng)
    lengths = genes.groupby("chrom").size() * GENE_SPACING
    chromatin = Chromatin(
        sequences={chrom: BASES[rng.integers(4, size=length, dtype=np.uint8)] for chrom, length in lengths.items()},
        motifs=_draw_motifs(len(regulation.tfs), rng),
        genes=genes,
        peaks=peaks,
        tads=_build_tads(lengths),
        sites=_draw_sites(regulation, peaks, rng),
    )
    _insert_binding_sites(chromatin, regulation.regulators, rng)
    _insert_splice_sites(chromatin)
    return chromatin


def draw_accessibility(
    chromatin: Chromatin, regulation: Regulation, activity: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Draw the log2 signal of samples × peaks, which is linear in the `activity` of each peak's true regulators."""
    sites = chromatin.sites
    gene_index = regulation.genes.get_indexer(sites["target"])
    tf_index = regulation.regulators.get_indexer(sites["source"])
    effects = np.zeros((len(regulation.tfs), len(chromatin.peaks)))
    effects[tf_index, sites["peak"]] = 0.6 * regulation.weights[gene_index, tf_index]
    signal = rng.normal(np.repeat([7, 6], len(regulation.genes)), 0.5) + activity.to_numpy() @ effects
    return pd.DataFrame(rng.normal(signal, 0.3), index=activity.index, columns=as_index(chromatin.peaks["name"]))
