"""The edge table of a TReNCo model."""

import numpy as np
import pandas as pd

from regulonet._container.networks import build_edge_table
from regulonet._methods.trenco.model import TrencoModel, compute_edge_weights, select_top_edges
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option
from regulonet._utils.parallel import map_chunks, split_range

GENES_PER_CHUNK = 128


def compute_edges(
    model: TrencoModel, regulators: pd.Index, targets: pd.Index, max_edges: int | None, n_jobs: int | None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the `max_edges` edges of largest mean weight, and their weights as edges × groups."""
    gene_ranges = split_range(len(targets), GENES_PER_CHUNK)
    chunks = map_chunks(compute_edge_weights, gene_ranges, model, n_jobs=n_jobs, description="TReNCo")
    flat_indices, weights, n_edges = select_top_edges(chunks, max_edges)
    if not n_edges:
        raise InputError("No expressed TF has a site in the promoter or the enhancers of an expressed gene.")
    if n_edges > len(flat_indices):
        log_info(t"Stored the best {len(flat_indices):,} of {n_edges:,} edges; {Option('max_edges')} raises the limit.")
    target_indices, source_indices = np.divmod(flat_indices, len(regulators))
    mean_weights = weights.mean(axis=1, dtype=float)
    return build_edge_table(regulators, targets, source_indices, target_indices, weight=mean_weights), weights
