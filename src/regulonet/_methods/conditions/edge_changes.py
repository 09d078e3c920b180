"""The table of edges whose slope differs between two conditions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from regulonet._container.networks import Network, build_edge_table
from regulonet._methods.conditions.contrast import ContrastFit
from regulonet._methods.conditions.regulons import build_regulon_matrix
from regulonet._methods.conditions.slopes import SLOPE_COLUMNS, fit_slope_changes
from regulonet._stats.multiple_testing import adjust_p_values
from regulonet._utils.logging import log_info

# Robust standard errors of a slope are unreliable with fewer replicates in a condition.
MIN_REPLICATES_FOR_SLOPES = 8


def build_edge_change_table(fit: ContrastFit | None, networks: Sequence[Network]) -> pd.DataFrame:
    """Test each edge of `networks` between tested genes for a change of slope, and return the edges, best first."""
    if fit is None:
        return pd.DataFrame(columns=["source", "target", "q_value", *SLOPE_COLUMNS], dtype=float)
    genes = fit.genes
    regulators = genes[genes.isin([name for network in networks for name in network.regulators])]
    if min(fit.design.is_test.sum(), (~fit.design.is_test).sum()) < MIN_REPLICATES_FOR_SLOPES:
        log_info(f"Edges are not compared: that requires {MIN_REPLICATES_FOR_SLOPES} replicates of each condition.")
        regulators = regulators[:0]
    adjacency = sparse.csc_array((len(genes), len(regulators)))
    for network in networks:
        adjacency = adjacency + abs(build_regulon_matrix(network, genes, regulators))

    expression = fit.expression.to_numpy()
    slopes = np.empty((adjacency.nnz, len(SLOPE_COLUMNS)))
    for column, gene_index in enumerate(genes.get_indexer(regulators)):
        edge_range = slice(adjacency.indptr[column], adjacency.indptr[column + 1])
        target_expression = expression[:, adjacency.indices[edge_range]]
        slopes[edge_range] = fit_slope_changes(expression[:, gene_index], target_expression, fit.design)

    columns = dict(zip(SLOPE_COLUMNS, slopes.T, strict=True))
    p_values = columns.pop("p_value")
    regulator_indices = np.repeat(np.arange(len(regulators)), np.diff(adjacency.indptr))
    table = build_edge_table(
        regulators,
        genes,
        regulator_indices,
        adjacency.indices,
        q_value=adjust_p_values(p_values),
        p_value=p_values,
        **columns,
    )
    return table.dropna().sort_values(["p_value", "source", "target"])
