"""mLASSO-StARS from end to end: select and rank the edges of one regression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regulonet._container.networks import Network
from regulonet._methods.regression.inputs import Regression
from regulonet._methods.stars.correlation import compute_correlations
from regulonet._methods.stars.edge_ranking import RankedEdges, rank_edges
from regulonet._methods.stars.selection import Selection, select_edges

MIN_BIAS = 0.01
DEFAULT_SUBSAMPLES = 50
DEFAULT_TARGET_INSTABILITY = 0.05


@dataclass(frozen=True, kw_only=True)
class StarsFit:
    """One run of mLASSO-StARS, with edges as indices."""

    regression: Regression
    selection: Selection
    edges: RankedEdges
    n_subsamples: int

    def build_network(self) -> Network:
        """Return the named edges, with confidences scaled into (0, 1]."""
        edges = self.edges
        return self.regression.build_network(
            "mlasso_stars",
            edges.gene,
            edges.predictor,
            {"penalty": float(np.median(self.selection.penalty)), "instability_target": self.selection.target},
            weight=edges.sign * edges.confidence / (self.n_subsamples + 1),
            stability=edges.n_selected / self.n_subsamples,
            partial_correlation=edges.partial_correlation,
            quantile=edges.quantile,
        )

    def build_instability_table(self) -> pd.DataFrame:
        """Return the instability curves, with the selected λ (the median, if it is per gene) marked ``chosen``."""
        selection = self.selection
        curves = {"bracket": selection.bracket, "final": selection.final}
        table = pd.concat(
            pd.DataFrame({"activity": self.regression.activity, "stage": stage, **curve._asdict()})
            for stage, curve in curves.items()
            if curve is not None
        )
        median_penalty = np.quantile(selection.penalty, 0.5, method="nearest")
        is_selected = (table["stage"] == "final") & (table["penalty"] == median_penalty)
        return table.assign(chosen=is_selected, target=selection.target)


def build_penalty_weights(regression: Regression, bias: float) -> np.ndarray:
    """Return penalty factors (targets × predictors): `bias` on prior edges, infinite on self-pairs, and otherwise 1."""
    weights = np.where(regression.get_prior_mask(), np.float32(bias), np.float32(1))
    weights[regression.get_self_pairs()] = np.inf
    return weights


def fit_stars(
    regression: Regression,
    *,
    bias: float,
    n_subsamples: int = DEFAULT_SUBSAMPLES,
    target_instability: float = DEFAULT_TARGET_INSTABILITY,
    per_gene: bool = False,
    rng: int | np.random.Generator,
    n_jobs: int | None,
) -> StarsFit:
    """Select and rank the edges of `regression`. The options are those of `tl.mlasso_stars`."""
    selection = select_edges(
        regression.predictors,
        regression.responses,
        build_penalty_weights(regression, bias),
        n_subsamples=n_subsamples,
        target=target_instability,
        per_gene=per_gene,
        rng=np.random.default_rng(rng),
        n_jobs=n_jobs,
    )
    correlations = compute_correlations(regression.predictors, regression.responses, n_jobs)
    edges = rank_edges(selection.counts, correlations)
    return StarsFit(regression=regression, selection=selection, edges=edges, n_subsamples=n_subsamples)
