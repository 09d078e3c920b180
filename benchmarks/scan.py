"""Motif scanning on human chromosome 20, with the 879 vertebrate motifs of JASPAR 2024."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import regulonet as rn
from benchmarks.measurement import benchmark, time_job
from benchmarks.peers import motif_scanners
from regulonet._io.genomics.bed import read_intervals
from regulonet._io.genomics.fasta import open_genome
from regulonet._io.motifs.reader import read_motifs
from regulonet._methods.motifs.storage import fetch_region_sequences, iterate_sites, load_hits, load_motif_counts

GENOME = "human_chr20_hg19/chr20.fa.gz"
MOTIFS = "motifs/JASPAR2024_CORE_vertebrates.jaspar"
CHROMOSOME_LENGTH = 63_025_520
REGION_WIDTH = 500
N_ACCURACY_PEAKS = 2000
N_SPEED_REGIONS = 10_000
N_MEMORY_REGIONS = 200_000
SITE_COLUMNS = ["motif", "region", "offset", "strand"]
# Name, scanner, p-values, timed repeats, and the stride of the motifs that the scanner is timed on.
PEERS = [
    ("lightmotif", motif_scanners.count_lightmotif_sites, (1e-5, 1e-4), 3, 1),
    ("memelite", motif_scanners.count_memelite_sites, (1e-5, 1e-4), 1, 1),
    ("MOODS", motif_scanners.count_moods_sites, (1e-5,), 1, 1),
    ("FIMO (pymemesuite)", motif_scanners.find_fimo_sites, (1e-5,), 1, 220),
]


def fetch_upper_case(genome, regions):
    return [text.decode().upper() for text in fetch_region_sequences(genome, regions)]


def make_regions(starts):
    return pd.DataFrame({"chrom": "chr20", "start": starts, "end": starts + REGION_WIDTH})


@benchmark("accuracy")
def measure_fimo_agreement(data: Path):
    """Compare the sites with FIMO's on 2,000 DNase peaks, under the same order-0 background."""
    genome = open_genome(data / GENOME)
    peaks = read_intervals(data / "human_chr20_hg19/GM12878_DNase.narrowPeak.gz")
    peaks = peaks.sample(N_ACCURACY_PEAKS, random_state=0).reset_index(drop=True)
    peaks["name"] = [str(index) for index in peaks.index]
    mdata = rn.create()
    sites_by_p_value = {}
    for p_value in (1e-4, 1e-5):
        rn.pp.scan_motifs(
            mdata, genome=genome, motifs=data / MOTIFS, regions=peaks, p_value=p_value, background="order0"
        )
        sites = pd.concat(iterate_sites(mdata, "peaks", genome))
        region = sites["peak"].astype(int).to_numpy()
        sites = sites.assign(region=region, offset=sites["start"] - peaks["start"].to_numpy()[region])
        sites_by_p_value[p_value] = set(sites[SITE_COLUMNS].itertuples(index=False))
    fimo_sites = motif_scanners.call_peer(
        motif_scanners.find_fimo_sites,
        load_motif_counts(mdata),
        fetch_upper_case(genome, peaks),
        p_value=max(sites_by_p_value),
        frequencies=mdata.uns["motifs"]["peaks"]["frequencies"].tolist(),
    )
    rows = []
    for p_value, actual in sites_by_p_value.items():
        expected = {tuple(site) for *site, site_p_value in fimo_sites if site_p_value < p_value}
        jaccard = len(actual & expected) / len(actual | expected)
        rows.append({"p_value": p_value, "sites": len(actual), "fimo_sites": len(expected), "jaccard": jaccard})
    return rows


def sample_regions(genome):
    """Return random regions that do not overlap and contain no N."""
    tiles = np.random.default_rng(0).permutation(genome.lengths["chr20"] // REGION_WIDTH)
    starts = tiles[: 2 * N_SPEED_REGIONS] * REGION_WIDTH
    is_known = [b"N" not in text for text in genome.fetch(["chr20"] * len(starts), starts, starts + REGION_WIDTH)]
    return make_regions(np.sort(starts[is_known][:N_SPEED_REGIONS]))


@benchmark("speed")
def measure_speed(data: Path):
    """Time a scan of 10,000 × 500 bp on both strands, including the computation of thresholds."""
    genome = open_genome(data / GENOME)
    matrices = read_motifs(data / MOTIFS).counts
    regions = sample_regions(genome)
    sequences = fetch_upper_case(genome, regions)
    chromosomes = {"chr20": genome.read("chr20", 0, genome.lengths["chr20"])}
    run_scan = partial(rn.pp.scan_motifs, rn.create(peaks=regions), background="uniform", n_jobs=1)
    memory_seconds = {}
    file_seconds = {}
    for p_value in (1e-5, 1e-4):
        memory_seconds[p_value] = time_job(partial(run_scan, genome=chromosomes, motifs=matrices, p_value=p_value))
        file_seconds[p_value] = time_job(partial(run_scan, genome=data / GENOME, motifs=data / MOTIFS, p_value=p_value))

    rows = []
    for peer, scanner, p_values, repeats, stride in PEERS:
        sample = dict(list(matrices.items())[stride // 2 :: stride])
        prefix = f"peer timed on {len(sample)} motifs and scaled; " if stride > 1 else ""
        for p_value in p_values:
            seconds = motif_scanners.call_peer(scanner, sample, sequences, timed_repeats=repeats, p_value=p_value)
            note = f"{prefix}both start from memory; from bgzip and JASPAR files, {file_seconds[p_value]:.2f} s"
            rows.append(
                {
                    "job": f"Scan 10,000 × 500 bp with 879 motifs, p < {p_value:g}",
                    "peer": peer,
                    "peer_seconds": seconds * len(matrices) / len(sample),
                    "regulonet_seconds": memory_seconds[p_value],
                    "note": note,
                }
            )
    return rows


@benchmark("memory")
def measure_memory(data: Path):
    """Scan a large peak set at the larger of the two usual p-values."""
    # On one chromosome this many peaks overlap, so they are passed as regions, which are not merged.
    starts = np.random.default_rng(0).choice(CHROMOSOME_LENGTH - REGION_WIDTH, N_MEMORY_REGIONS, replace=False)
    regions = make_regions(np.sort(starts))
    mdata = rn.create()
    rn.pp.scan_motifs(mdata, genome=data / GENOME, motifs=data / MOTIFS, regions=regions, p_value=1e-4)
    n_pairs = len(load_hits(mdata).table)
    return f"Scan 200,000 × 500 bp with 879 motifs at p < 1e-4 ({n_pairs / 1e6:.1f} million peak–motif pairs)"
