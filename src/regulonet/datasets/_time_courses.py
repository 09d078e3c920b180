"""Simulated responses to stimuli, in which the targets of some TFs repeat their profile after a known lag."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regulonet._container.schema import as_index
from regulonet.datasets._regulation import Regulation, make_numbered_names

# Times and lags are in minutes.
TIMES = (0, 20, 40, 60, 80, 100, 120, 150, 180, 240, 300)
LAGS = (30, 40, 50, 60)
N_SERIES = 4
N_REPLICATES = 2
MAX_PLANTED_REGULATORS = 6
# The fraction of the remaining genes that respond, each with an independent profile.
RESPONDING_FRACTION = 0.5
NOISE_SD = 0.15


@dataclass(frozen=True)
class SimulatedTimeCourses:
    """Log2 expression (samples × genes), its sample table, and the planted ``source, target, weight, lag``."""

    expression: pd.DataFrame
    samples: pd.DataFrame
    lagged_edges: pd.DataFrame


def _select_lagged_edges(regulation: Regulation, sites: pd.DataFrame) -> pd.DataFrame:
    """Return the true promoter edges of the TFs that have the most, with a lag for each TF and one TF per target."""
    edges = regulation.true_network.edges.astype({"source": object, "target": object})
    edges = edges.merge(sites.loc[sites["in_promoter"], ["source", "target"]].astype(object))
    edges = edges[~edges["target"].isin(regulation.regulators)]
    n_regulators = int(np.clip(len(regulation.tfs) // 4, 1, MAX_PLANTED_REGULATORS))
    regulators = edges.groupby("source").size().nlargest(n_regulators).index
    lags = pd.Series(np.resize(LAGS, len(regulators)), index=regulators)
    edges = edges[edges["source"].isin(regulators)].drop_duplicates("target")
    return edges.assign(lag=lags[edges["source"]].to_numpy()).sort_values(["source", "target"])


def draw_time_courses(regulation: Regulation, sites: pd.DataFrame, rng: np.random.Generator) -> SimulatedTimeCourses:
    """Draw replicated time courses in which every responding gene has one positive or negative pulse."""
    genes = regulation.genes
    edges = _select_lagged_edges(regulation, sites)
    grids = np.meshgrid(range(N_SERIES), TIMES, range(1, N_REPLICATES + 1), indexing="ij")
    series, times, replicate = (grid.ravel() for grid in grids)

    shape = (N_SERIES, len(genes))
    peak_time = rng.uniform(50, 130, shape)
    height = rng.choice([-1, 1], shape) * rng.uniform(0.8, 2.5, shape)
    height *= (rng.random(len(genes)) < RESPONDING_FRACTION) | genes.isin(regulation.regulators)
    sources = genes.get_indexer(edges["source"])
    targets = genes.get_indexer(edges["target"])
    peak_time[:, targets] = peak_time[:, sources]
    height[:, targets] = 1.5 * height[:, sources] * edges["weight"].to_numpy()
    delay = np.zeros(len(genes))
    delay[targets] = edges["lag"]

    phase = np.maximum(0, times[:, None] - delay) / peak_time[series]
    values = rng.normal(regulation.baseline + height[series] * (phase * np.exp(1 - phase)) ** 4, NOISE_SD)
    series_names = make_numbered_names("stimulus", N_SERIES, 1)
    samples = pd.DataFrame({"series": series_names[series], "time": times, "replicate": replicate})
    samples.index = as_index(f"{row.series}_{row.time:03}min_{row.replicate}" for row in samples.itertuples())
    return SimulatedTimeCourses(pd.DataFrame(values.round(4), index=samples.index, columns=genes), samples, edges)
