"""The ground truth of a simulated study: a regulatory network, and a noisy prior for it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regulonet._container.networks import Network, build_edge_table
from regulonet._container.schema import as_index

MEAN_IN_DEGREE = 2.2
REPRESSOR_FRACTION = 0.25
# The fraction of a TF's edges whose sign is opposite to its usual one.
FLIPPED_SIGN_FRACTION = 0.05
PRIOR_RECALL = 0.7
# The shift of a driver's activity between control and treated samples, in SDs of the variation among replicates.
DRIVER_EFFECT = 2.5


@dataclass(frozen=True, kw_only=True)
class Regulation:
    """A known network. The TFs are the first genes, and each is regulated only by TFs of a lower index."""

    genes: pd.Index
    # A row for each TF: `tf`, `is_repressor`, `program`, `mrna_correlation` and `driver_effect`.
    tfs: pd.DataFrame
    # Genes × TFs: the true weights, and the edges of the prior.
    weights: np.ndarray
    in_prior: np.ndarray
    # For each gene, on the log2 scale: its mean, and its change per unit of regulatory input.
    baseline: np.ndarray
    amplitude: np.ndarray

    @property
    def regulators(self) -> pd.Index:
        """The names of the TFs."""
        return self.genes[: len(self.tfs)]

    @property
    def true_network(self) -> Network:
        """The signed network that generates the expression."""
        edges = self._build_edges(self.weights)
        network = Network(edges=edges, method="simulated", signed=True, regulators=self.regulators, targets=self.genes)
        return network.rank_edges()

    @property
    def prior_edges(self) -> pd.DataFrame:
        """The edges of the prior, which are unsigned, like those from motifs."""
        return self._build_edges(self.in_prior.astype(float))

    def _build_edges(self, weights: np.ndarray) -> pd.DataFrame:
        sources, targets = np.nonzero(weights.T)
        return build_edge_table(self.regulators, self.genes, sources, targets, weight=weights[targets, sources])


def make_numbered_names(prefix: str, count: int, min_digits: int) -> pd.Index:
    """Return `count` zero-padded names that sort in numeric order: ``SimTF001``, ``SimTF002``."""
    width = max(min_digits, len(str(count)))
    return as_index(f"{prefix}{number:0{width}}" for number in range(1, count + 1))


def _draw_tfs(n_tfs: int, rng: np.random.Generator) -> pd.DataFrame:
    drivers = rng.choice(n_tfs, max(1, n_tfs // 10), replace=False)
    driver_effect = np.zeros(n_tfs)
    driver_effect[drivers] = DRIVER_EFFECT * np.resize([1, 1, -1], len(drivers))
    return pd.DataFrame(
        {
            "tf": make_numbered_names("SimTF", n_tfs, 3),
            "is_repressor": rng.permutation(n_tfs) < round(REPRESSOR_FRACTION * n_tfs),
            "program": rng.permutation(n_tfs) % max(1, n_tfs // 5),
            "mrna_correlation": rng.uniform(0.3, 0.9, n_tfs).round(2),
            "driver_effect": driver_effect,
        }
    )


def _draw_weights(n_genes: int, tfs: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    n_tfs = len(tfs)
    # Gumbel top-k sampling that favours hubs and the TFs of the gene's program, so that TFs have common targets.
    is_same_program = rng.choice(tfs["program"], n_genes)[:, None] == tfs["program"].to_numpy()
    scores = rng.normal(0, 0.5, n_tfs) + 2 * is_same_program + rng.gumbel(size=(n_genes, n_tfs))
    in_degree = 1 + rng.poisson(MEAN_IN_DEGREE - 1, n_genes).clip(max=n_tfs // 2)
    is_edge = np.argsort(np.argsort(-scores, axis=1), axis=1) < in_degree[:, None]
    # Drivers regulate no TF, so the treatment changes no other activity.
    is_edge[:n_tfs] &= np.tri(n_tfs, k=-1, dtype=bool) & (tfs["driver_effect"].to_numpy() == 0)
    is_negative = tfs["is_repressor"].to_numpy() ^ (rng.random(is_edge.shape) < FLIPPED_SIGN_FRACTION)
    magnitudes = rng.uniform(0.4, 1, is_edge.shape).round(3)
    return np.where(is_edge, np.where(is_negative, -1, 1) * magnitudes, 0)


def _draw_prior(weights: np.ndarray, precision: float, rng: np.random.Generator) -> np.ndarray:
    true_edges = np.flatnonzero(weights)
    false_edges = np.flatnonzero((weights == 0) & (np.eye(*weights.shape) == 0))
    # With few TFs, the prior is limited to half of all pairs, so that it stays informative.
    n_pairs = len(true_edges) + len(false_edges)
    n_true = max(1, int(min(PRIOR_RECALL * len(true_edges), precision * n_pairs / 2)))
    n_false = min(len(false_edges), round(n_true * (1 - precision) / precision))
    in_prior = np.zeros(weights.shape, dtype=bool)
    in_prior.flat[rng.choice(true_edges, n_true, replace=False)] = True
    in_prior.flat[rng.choice(false_edges, n_false, replace=False)] = True
    return in_prior


def draw_regulation(n_genes: int, n_tfs: int, prior_precision: float, rng: np.random.Generator) -> Regulation:
    """Draw a network with hubs, repressors and co-regulating TFs, and a prior whose precision is `prior_precision`."""
    tfs = _draw_tfs(n_tfs, rng)
    weights = _draw_weights(n_genes, tfs, rng)
    return Regulation(
        genes=as_index([*tfs["tf"], *make_numbered_names("SimGene", n_genes - n_tfs, 4)]),
        tfs=tfs,
        weights=weights,
        baseline=rng.normal(8, 1.4, n_genes).clip(5, 13),
        amplitude=rng.uniform(0.35, 0.75, n_genes),
        in_prior=_draw_prior(weights, prior_precision, rng),
    )
