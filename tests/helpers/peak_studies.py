"""Simulated peaks of varied GC content with planted motifs, and counts that follow the motifs' activities."""

import numpy as np
import pandas as pd
from anndata import AnnData

import regulonet as rn

PEAK_WIDTH = 100
N_PEAKS = 1500
N_SAMPLES = 24
# Paralog shares the motif of Opener. GcRich has sites only in GC-rich peaks, and no activity.
WORDS = {"Opener": "ACGGTCATTGCA", "Closer": "TTAGCGCCAGTA", "Idle": "GGATACCGTTAC", "GcRich": "GCCGGGCTCGCC"}
MOTIFS = {tf: 100 * np.eye(4)[["ACGT".index(base) for base in word]] for tf, word in WORDS.items()}
MOTIFS["Paralog"] = MOTIFS["Opener"]
PEAKS = pd.Index([f"chr1:{start}-{start + PEAK_WIDTH}" for start in PEAK_WIDTH * np.arange(N_PEAKS)])
SAMPLES = pd.DataFrame(
    {"condition": np.repeat(["control", "treated"], N_SAMPLES // 2)}, index=[f"s{index}" for index in range(N_SAMPLES)]
)
CONTRAST = ("condition", "treated", "control")


def _draw_genome():
    rng = np.random.default_rng(0)
    gc_level = rng.uniform(0.25, 0.75, N_PEAKS)
    is_gc = rng.random((N_PEAKS, PEAK_WIDTH)) < gc_level[:, None]
    bases = np.array(list("ATGC"))[2 * is_gc + rng.integers(2, size=is_gc.shape)]
    sites = pd.DataFrame(rng.random((N_PEAKS, len(WORDS))) < 0.1, index=PEAKS, columns=list(WORDS))
    sites["GcRich"] = (gc_level > 0.6) & (rng.random(N_PEAKS) < 0.4)
    for index, (tf, word) in enumerate(WORDS.items()):
        bases[sites[tf].to_numpy(), 20 * index : 20 * index + len(word)] = list(word)
    return {"chr1": "".join(bases.ravel())}, sites, np.isin(bases, ["G", "C"]).mean(axis=1)


GENOME, SITES, GC_CONTENT = _draw_genome()


def draw_peak_study(*, effect=1.0, gc_bias=0.0, seed=0):
    """Return log expression and peak counts. Treatment raises Opener, which opens its peaks; Closer closes its own."""
    rng = np.random.default_rng(seed)
    genes = [*MOTIFS, *(f"gene{index}" for index in range(300))]
    expression = pd.DataFrame(rng.normal(8, 0.3, (N_SAMPLES, len(genes))), index=SAMPLES.index, columns=genes)
    is_treated = (SAMPLES["condition"] == "treated").to_numpy()
    expression["Opener"] += is_treated
    expression["Paralog"] -= 0.5 * is_treated
    log_rates = effect * np.outer(expression["Opener"] - 8, SITES["Opener"])
    log_rates -= effect * np.outer(expression["Closer"] - 8, SITES["Closer"])
    log_rates += gc_bias * np.outer(is_treated, GC_CONTENT - 0.5)
    means = 2**log_rates * rng.lognormal(3, 0.7, N_PEAKS) * rng.lognormal(0, 0.3, (N_SAMPLES, 1))
    counts = rng.poisson(means * rng.gamma(30, 1 / 30, means.shape)).astype(np.float32)
    rna = AnnData(expression.to_numpy(), obs=SAMPLES.copy(), var=pd.DataFrame(index=genes))
    return rna, AnnData(counts, obs=SAMPLES[[]].copy(), var=pd.DataFrame(index=PEAKS))


def create_scanned_study(rna, atac, **options):
    mdata = rn.create(rna, peaks=atac)
    rn.pp.scan_motifs(mdata, **{"genome": GENOME, "motifs": MOTIFS, "p_value": 1e-6} | options)
    return mdata
