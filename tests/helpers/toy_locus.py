"""A small genome with planted sites, for the steps from peaks to networks."""

import numpy as np
import pandas as pd

import regulonet as rn

WORDS = {"Tfa": "ACGGTCATTGCA", "Tfb": "TTAGCGCCAGTA", "Silent": "GGATACCGTTAC", "Absent": "CATGGCTAACGT"}
MOTIFS = {tf: 100 * np.eye(4)[["ACGT".index(base) for base in word]] for tf, word in WORDS.items()}
LENGTH = 400_000

GENES = pd.DataFrame(
    [
        ("chr1", 20_000, 25_000, "+", "Tfa"),
        ("chr1", 80_000, 90_000, "-", "Tfb"),
        ("chr1", 150_000, 160_000, "+", "Near"),
        ("chr1", 250_000, 260_000, "-", "Far"),
        ("chr1", 350_000, 355_000, "+", "Silent"),
    ],
    columns=["chrom", "start", "end", "strand", "name"],
)
# Each peak is 400 bp long, with these sites in it.
SITES = {
    12_000: ["Tfb"],
    95_000: ["Tfa", "Silent", "Absent"],
    143_000: ["Tfa", "Tfa"],
    155_000: ["Tfa", "Tfb"],
    200_000: ["Tfb"],
    259_900: ["Tfa"],
}
TADS = pd.DataFrame({"chrom": "chr1", "start": [0, 120_000], "end": [120_000, 300_000]})


def make_intervals(starts, width=400, chrom="chr1"):
    return pd.DataFrame({"chrom": chrom, "start": list(starts), "end": np.array(list(starts)) + width})


def format_peak_name(start):
    return f"chr1:{start}-{start + 400}"


def make_genome(sites=SITES, length=LENGTH):
    bases = np.frombuffer(b"ACGT", np.uint8)[np.random.default_rng(1).integers(4, size=length)].copy()
    for start, tfs in sites.items():
        for index, tf in enumerate(tfs):
            bases[start + 50 + 100 * index :][:12] = np.frombuffer(WORDS[tf].encode(), np.uint8)
    return {"chr1": bases.tobytes().decode()}


def make_expression(samples=("a1", "a2", "b1", "b2")):
    values = np.random.default_rng(0).uniform(40, 90, (len(samples), len(GENES)))
    return pd.DataFrame(values, index=list(samples), columns=list(GENES["name"])).assign(Silent=0.0)


def make_locus_study(peaks=None, **options):
    sample_table = pd.DataFrame(
        {"sample": ["a1", "a2", "b1", "b2"], "tissue": ["liver", "liver", "CD4/CD8", "CD4/CD8"]}
    )
    defaults = {"samples": sample_table, "annotation": GENES, "scale": "linear"}
    return rn.create(make_expression(), peaks=make_intervals(SITES) if peaks is None else peaks, **defaults | options)


def make_scanned_locus_study(peaks=None, **options):
    mdata = make_locus_study(peaks, **options)
    rn.pp.scan_motifs(mdata, genome=make_genome(), motifs=MOTIFS, p_value=1e-6, n_jobs=1)
    return mdata


def get_edge_pairs(edges):
    return set(zip(edges["source"], edges["target"], strict=True))
