"""The expression data of a simulated study: bulk samples and single cells."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from regulonet._container.schema import as_index, to_storable
from regulonet._utils.blocks import split_rows, standardize
from regulonet.datasets._regulation import Regulation, make_numbered_names

CONDITIONS = ("control", "treated", "starved", "heated")
CELL_TYPES = ("type1", "type2", "type3", "type4")
N_DONORS = 8
# The correlation between the TFs of one program, excluding the effects of their regulators.
PROGRAM_CORRELATION = 0.45
NOISE_SD = 0.9
BATCH_SD = 0.25
DONOR_SD = 0.15
READS_PER_GENE_PER_CELL = 1.0


def _draw_tf_levels(
    regulation: Regulation, state_effects: np.ndarray, is_treated: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the TFs' mRNA and activity (samples × TFs), propagating activities through the network in TF order."""
    tfs = regulation.tfs
    shape = state_effects.shape
    programs = rng.normal(size=(shape[0], tfs["program"].max() + 1))[:, tfs["program"]]
    noise = rng.normal(0, np.sqrt(1 - PROGRAM_CORRELATION), (2, *shape))
    transcriptional, post_transcriptional = np.sqrt(PROGRAM_CORRELATION) * programs + noise
    mrna = np.zeros(shape)
    activity = np.zeros(shape)
    for tf, correlation in enumerate(tfs["mrna_correlation"]):
        total_input = transcriptional[:, tf] + state_effects[:, tf] + activity @ regulation.weights[tf]
        mrna[:, tf] = standardize(total_input[:, None])[:, 0]
        activity[:, tf] = correlation * mrna[:, tf] + np.sqrt(1 - correlation**2) * post_transcriptional[:, tf]
    # The treatment is mostly post-transcriptional, so it changes a driver's mRNA less than its activity.
    shift = np.outer(is_treated - is_treated.mean(), tfs["driver_effect"])
    return mrna + shift * tfs["mrna_correlation"].to_numpy() ** 2 / 2, activity + shift


def _draw_state_effects(n_states: int, n_tfs: int, rng: np.random.Generator) -> np.ndarray:
    """Draw effects (states × TFs) on a third of the TFs in each condition or cell type."""
    return rng.normal(0, 2, (n_states, n_tfs)) * (rng.random((n_states, n_tfs)) < 1 / 3)


def _draw_log_expression(
    regulation: Regulation, mrna: np.ndarray, activity: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    signal = activity @ regulation.weights.T
    signal += rng.normal(0, NOISE_SD, signal.shape)
    signal[:, : mrna.shape[1]] = mrna
    return regulation.baseline + regulation.amplitude * signal


def _build_anndata(
    regulation: Regulation, values: np.ndarray, sample_table: pd.DataFrame, activity: np.ndarray
) -> AnnData:
    rna = AnnData(values, obs=to_storable(sample_table), var=pd.DataFrame(index=regulation.genes))
    rna.obsm["true_activity"] = pd.DataFrame(activity, index=rna.obs_names, columns=regulation.regulators)
    return rna


def draw_samples(regulation: Regulation, n_samples: int, rng: np.random.Generator) -> AnnData:
    """Draw log2 expression for replicates of up to four conditions, balanced over two batches."""
    n_conditions = int(np.clip(n_samples // 4, 2, len(CONDITIONS)))
    condition = np.arange(n_samples) * n_conditions // n_samples
    replicate = np.arange(n_samples) - np.searchsorted(condition, condition)
    batch = replicate % 2
    sample_table = pd.DataFrame(
        {"condition": np.take(CONDITIONS, condition), "replicate": replicate + 1, "batch": np.take(["A", "B"], batch)}
    )
    sample_table.index = as_index(f"{row.condition}_{row.replicate:02}" for row in sample_table.itertuples())
    condition_effects = _draw_state_effects(n_conditions, len(regulation.tfs), rng)
    condition_effects[:2] = 0  # Control and treated differ only in the drivers.
    mrna, activity = _draw_tf_levels(regulation, condition_effects[condition], condition == 1, rng)
    values = _draw_log_expression(regulation, mrna, activity, rng)
    batch_effects = rng.normal(0, BATCH_SD, (2, len(regulation.genes)))
    return _build_anndata(regulation, (values + batch_effects[batch]).round(4), sample_table, activity)


def draw_counts(log_levels: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Draw Poisson counts around `log_levels` (samples × features), with a random depth for each sample."""
    expected = 2**log_levels * rng.lognormal(0, 0.25, (len(log_levels), 1))
    return pd.DataFrame(rng.poisson(expected), index=log_levels.index, columns=log_levels.columns)


def draw_cells(regulation: Regulation, n_cells: int, rng: np.random.Generator) -> AnnData:
    """Draw sparse counts for cells of four types from eight donors, half of whom are treated."""
    n_genes, n_tfs = regulation.weights.shape
    donor = np.arange(n_cells) % N_DONORS
    cell_type = rng.integers(len(CELL_TYPES), size=n_cells)
    is_treated = donor % 2
    mrna, activity = _draw_tf_levels(regulation, rng.normal(0, 0.3, (N_DONORS, n_tfs))[donor], is_treated, rng)
    cell_type_effects = _draw_state_effects(len(CELL_TYPES), n_tfs, rng)[cell_type]
    mrna = mrna + cell_type_effects * regulation.tfs["mrna_correlation"].to_numpy()
    activity = activity + cell_type_effects
    donor_effects = rng.normal(0, DONOR_SD, (N_DONORS, n_genes))
    depth = rng.lognormal(np.log(READS_PER_GENE_PER_CELL * max(n_genes, 500)), 0.4, (n_cells, 1))
    blocks = []
    for rows in split_rows(n_cells, n_genes):
        levels = 2 ** (_draw_log_expression(regulation, mrna[rows], activity[rows], rng) + donor_effects[donor[rows]])
        counts = rng.poisson(levels * (depth[rows] / levels.sum(axis=1, keepdims=True)))
        blocks.append(sparse.csr_matrix(counts, dtype=np.float32))
    cell_table = pd.DataFrame(
        {
            "cell_type": np.take(CELL_TYPES, cell_type),
            "donor": make_numbered_names("donor", N_DONORS, 1)[donor],
            "condition": np.take(CONDITIONS, is_treated),
        },
        index=make_numbered_names("cell", n_cells, 5),
    )
    return _build_anndata(regulation, sparse.vstack(blocks, format="csr"), cell_table, activity)
