"""Each TF's targets for a contrast, selected independently of the difference between its conditions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container import schema, store
from regulonet._container.expression import open_stored_expression
from regulonet._container.measurements import get_raw_layer, get_scale, is_single_cell
from regulonet._container.networks import Network, build_edge_table, find_network
from regulonet._container.regulators import get_candidate_regulators
from regulonet._methods.conditions.contrast import ContrastFit
from regulonet._stats.normalization import compute_depth_factors
from regulonet._utils.blocks import select_evenly_spaced, standardize
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info, warn
from regulonet._utils.messages import Function, Option, format_values
from regulonet._utils.parallel import split_range

# Bounds on the size of a co-expression regulon, which is otherwise a tenth of the genes.
MIN_COEXPRESSED_TARGETS = 5
MAX_COEXPRESSED_TARGETS = 50
MAX_REGULATORS = 5000
MAX_CELLS = 3000
# Correlations with fewer degrees of freedom are mostly noise.
RECOMMENDED_RESIDUAL_DF = 15

_REGULATORS_PER_CHUNK = 256


def _list_default_keys(mdata: MuData) -> list[str]:
    """Return the key of the default prior, or no key if there is no prior."""
    keys = store.list_keys(mdata, schema.PRIORS)
    if "prior" not in keys and len(keys) > 1:
        raise InputError(t"There are several priors: {format_values(keys)}. Pass one or more as {Option('network')}.")
    return ["prior"] if "prior" in keys else keys


def select_regulons(
    mdata: MuData,
    keys: str | Sequence[str] | None,
    fit: ContrastFit | None,
    *,
    edges_per_gene: float | None,
    group: str | None,
) -> list[Network]:
    """Return the priors or networks stored as `keys`. None selects the prior or, if there is none, co-expression."""
    if keys is None:
        keys = _list_default_keys(mdata)
    regulons = []
    for key in [keys] if isinstance(keys, str) else keys:
        is_network = key in store.list_keys(mdata, schema.NETWORKS)
        network = find_network(mdata, key, group=group, edges_per_gene=edges_per_gene if is_network else None)
        if fit is not None and network.samples.isin(fit.replicate_indices.index).any():
            warn(
                t"{key!r} was fitted to the samples being compared, so every differentially expressed TF has "
                t"differentially expressed targets, and the q-values are too small. Omit {Option('network')} for a "
                t"valid test."
            )
        # The parts of a combined prior are separate lines of evidence.
        parts = network.details.get("parts")
        regulons += [find_network(mdata, part, group=group) for part in parts] if parts else [network]
    if regulons:
        return regulons
    if fit is None:
        raise InputError(
            t"There is no prior. Pass {Option('species')} to the workflow, or run {Function('pp.add_prior')}."
        )
    return [_build_coexpression_regulons(mdata, fit)]


def build_regulon_matrix(network: Network, genes: pd.Index, regulators: pd.Index) -> sparse.csc_array:
    """Return the weights of `network` as `genes` × `regulators`, without self-edges.

    An edge of a curated prior is weighted by the square root of its number of references.
    """
    weights = network.to_matrix(genes, regulators)
    if "n_references" in network.edges:
        weights *= network.to_matrix(genes, regulators, "n_references").sqrt()
    weights = weights.tocoo()
    keep_mask = weights.row != genes.get_indexer(regulators)[weights.col]
    coordinates = (weights.row[keep_mask], weights.col[keep_mask])
    return sparse.csc_array((weights.data[keep_mask], coordinates), shape=weights.shape)


def _build_coexpression_regulons(mdata: MuData, fit: ContrastFit) -> Network:
    """Link each TF to its most correlated genes in the residuals, which are independent of the contrast's estimate."""
    genes = fit.genes
    regulators = get_candidate_regulators(mdata, genes).intersection(genes)
    if not 0 < len(regulators) <= MAX_REGULATORS:
        raise InputError(
            t"Without a prior, the comparison requires 1 to {MAX_REGULATORS:,} expressed TFs, and there are "
            t"{len(regulators):,} candidates. Pass {Option('species')} or {Option('tfs')}, or add a prior."
        )
    log_info("Without a prior, each TF's targets are the genes most correlated with its mRNA within the conditions.")
    residuals = _compute_cell_residuals(mdata, fit) if is_single_cell(mdata) else _compute_replicate_residuals(fit)
    residuals = standardize(residuals) / np.sqrt(len(residuals))

    regulator_gene_indices = genes.get_indexer(regulators)
    n_targets = min(MAX_COEXPRESSED_TARGETS, max(MIN_COEXPRESSED_TARGETS, len(genes) // 10), len(genes) - 1)
    target_indices = np.empty((len(regulators), n_targets), dtype=int)
    weights = np.empty((len(regulators), n_targets))
    for chunk in split_range(len(regulators), _REGULATORS_PER_CHUNK):
        correlations = residuals[:, regulator_gene_indices[chunk]].T @ residuals
        np.put_along_axis(correlations, regulator_gene_indices[chunk, None], 0, axis=1)
        target_indices[chunk] = np.argpartition(-np.abs(correlations), n_targets, axis=1)[:, :n_targets]
        weights[chunk] = np.take_along_axis(correlations, target_indices[chunk], axis=1)
    regulator_indices = np.repeat(np.arange(len(regulators)), n_targets)
    edges = build_edge_table(regulators, genes, regulator_indices, target_indices.ravel(), weight=weights.ravel())
    return Network(edges=edges, method="co-expression", signed=True, regulators=regulators, targets=genes).rank_edges()


def _compute_replicate_residuals(fit: ContrastFit) -> np.ndarray:
    """Return replicates × genes: the residuals after fitting the condition and the covariates."""
    if fit.design.residual_df < RECOMMENDED_RESIDUAL_DF:
        warn(
            t"Co-expression targets are unreliable with {fit.design.residual_df} residual degrees of freedom "
            t"(recommended: at least {RECOMMENDED_RESIDUAL_DF}). Pass {Option('species')} or add a prior."
        )
    expression = fit.expression.to_numpy()
    basis = fit.design.basis
    return expression - basis @ (basis.T @ expression)


def _compute_cell_residuals(mdata: MuData, fit: ContrastFit) -> np.ndarray:
    """Return up to `MAX_CELLS` cells × genes: log expression after regressing out the replicate and the depth."""
    replicate_indices = fit.replicate_indices.sort_index()
    selected_cells = replicate_indices.index[select_evenly_spaced(len(replicate_indices), MAX_CELLS)]
    layer = get_raw_layer(mdata)
    expression = open_stored_expression(mdata, layer).select_samples(selected_cells).select_genes(fit.genes)
    values = np.nan_to_num(expression[:])
    n_detected = np.count_nonzero(values, axis=1).astype(float)
    if get_scale(mdata, layer) != "log":
        values = np.log1p(values / compute_depth_factors(values.sum(axis=1))[:, None])
    replicate_indicators = pd.get_dummies(replicate_indices[expression.samples], dtype=float)
    model = np.column_stack([replicate_indicators, standardize(n_detected[:, None])])
    return values - model @ (np.linalg.pinv(model) @ values)
