"""A small simulated time course in which three TFs regulate their targets with known lags."""

import numpy as np
import pandas as pd

import regulonet as rn

TIMES = np.array([0, 10, 20, 30, 40, 60, 80, 100, 120, 160, 200, 240])
LAGS = {"TfA": 20, "TfB": 40, "TfC": 60}
SIGNS = {"TfA": 1, "TfB": -1, "TfC": 1}
TFS = [*LAGS, "TfD", "TfE", "TfF"]
TARGETS = {tf: [f"{tf[-1]}{number}" for number in range(15)] for tf in LAGS}
BACKGROUND_GENES = [f"Other{number}" for number in range(110)]
CONSENSUS_SEQUENCES = dict(
    zip(TFS, ["ACGTCAGGTA", "TTGCGCATAC", "GGATCCGTTA", "CATGGTACCG", "AGCTTAGGCC", "TCGAACTGGT"], strict=True)
)
DESIGN_OPTIONS = {"time": "minutes", "series": "stimulus"}
LAG_GRID = np.arange(0, 81, 10)


def draw_pulse(rng):
    """Return a random Gaussian pulse, as a function of time."""
    peak_time = rng.uniform(30, 150)
    width = rng.uniform(15, 30)
    height = rng.normal(0, 2)
    return lambda times: height * np.exp(-(((times - peak_time) / width) ** 2) / 2) * (times > 0)


def make_course_tables(n_replicates=1, seed=0):
    """Return log expression (samples × genes) and the sample table."""
    rng = np.random.default_rng(seed)
    times = np.repeat(TIMES, n_replicates)
    blocks = []
    sample_tables = []
    for series_index, series in enumerate(["LPS", "CD4/CD8", "heat", "cold"]):
        pulses = {gene: draw_pulse(rng) for gene in [*TFS, *BACKGROUND_GENES]}
        block = {gene: pulse(times) for gene, pulse in pulses.items()}
        block |= {gene: SIGNS[tf] * pulses[tf](times - lag) for tf, lag in LAGS.items() for gene in TARGETS[tf]}
        names = [f"s{series_index}_{index:02}" for index in range(len(times))]
        blocks.append(pd.DataFrame(block, index=names))
        sample_tables.append(pd.DataFrame({"stimulus": series, "minutes": times}, index=names))
    values = pd.concat(blocks)
    return values + rng.uniform(8, 11, values.shape[1]) + rng.normal(0, 0.08, values.shape), pd.concat(sample_tables)


def make_course_container(values=None, sample_table=None, **options):
    if values is None:
        values, sample_table = make_course_tables()
    return rn.create(values, samples=sample_table, **{"tfs": TFS, "scale": "log"} | options)


def make_scan_inputs(genes):
    """Return a genome, its promoters and the motifs. A TF's consensus is in the promoters of 12 of its 15 targets."""
    rng = np.random.default_rng(1)
    promoters = {gene: "".join(rng.choice(list("ACGT"), 300)) for gene in genes}
    motifs = {}
    for tf, consensus in CONSENSUS_SEQUENCES.items():
        for gene in TARGETS[tf][:12] if tf in TARGETS else rng.choice(BACKGROUND_GENES, 10):
            promoters[gene] = promoters[gene][:100] + consensus + promoters[gene][110:]
        motifs[tf] = 1 + 50 * np.eye(4)[["ACGT".index(base) for base in consensus]]
    starts = 400 * np.arange(len(genes))
    regions = pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 300, "name": list(genes)})
    genome = {"chr1": "".join(sequence + "ACGT" * 25 for sequence in promoters.values())}
    return genome, regions, motifs


def run_course_analysis():
    """Return a container after the motif scan and the three time-course steps."""
    mdata = make_course_container()
    genome, regions, motifs = make_scan_inputs(mdata["rna"].var_names)
    rn.pp.scan_motifs(mdata, genome=genome, motifs=motifs, regions=regions, p_value=1e-5, key_added="promoters")
    rn.tl.cluster_genes(mdata, **DESIGN_OPTIONS, n_restarts=2)
    rn.tl.lagged_correlation(mdata, lags=LAG_GRID)
    rn.tl.timecourse_network(mdata)
    return mdata
