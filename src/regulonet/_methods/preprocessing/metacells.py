"""Partition of single cells into metacells: small groups of cells with similar expression."""

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container import schema
from regulonet._container.expression import Expression, open_stored_expression
from regulonet._container.layers import get_gene_mask, read_block
from regulonet._container.measurements import get_scale
from regulonet._stats.pca import compute_randomized_components
from regulonet._utils.blocks import invert_std, select_evenly_spaced, split_rows
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Option, format_values

# The principal axes are fitted on at most this many cells and genes. All cells are projected onto them.
MAX_FITTED_CELLS = 4000
MAX_GENES = 2000
N_COMPONENTS = 20
N_PCA_ITERATIONS = 4
# Genes are ranked by their variance relative to that of genes with a similar mean, in this many bins.
N_MEAN_BINS = 20
TARGET_DEPTH = 10_000
N_BISECTION_ITERATIONS = 10
# The default size of a metacell gives about this many of them, within these bounds on the size.
DEFAULT_METACELL_COUNT = 100
DEFAULT_SIZE_BOUNDS = (10, 50)


def get_default_metacell_size(cell_count: int) -> int:
    """Return the default number of cells in a metacell."""
    return int(np.clip(cell_count // DEFAULT_METACELL_COUNT, *DEFAULT_SIZE_BOUNDS))


def _read_log_block(expression: Expression, rows: np.ndarray, is_log: bool) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the log values of `rows` at equal depth, and the log of each row's sum as stored."""
    block = sparse.csr_array(read_block(expression.matrix, expression.rows[rows], expression.columns), dtype=float)
    block.data = np.nan_to_num(block.data)
    depths = np.maximum(abs(block).sum(axis=1), 1)
    if not is_log:
        block.data = np.log1p(block.data.clip(min=0) * np.repeat(TARGET_DEPTH / depths, np.diff(block.indptr)))
    return block, np.log(depths)


def _fit_projection(cells: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Return genes × components: the map from log values to the principal components of the most variable genes."""
    mean = cells.mean(axis=0)
    std = np.sqrt(np.maximum(cells.power(2).mean(axis=0) - mean**2, 0))
    varying = np.flatnonzero(invert_std(std, mean))
    if not len(varying):
        raise InputError("No gene varies between the cells, so they cannot be grouped by their expression.")
    bins = pd.Series(mean[varying]).rank(method="first") * N_MEAN_BINS // (len(varying) + 1)
    relative_std = std[varying] / pd.Series(std[varying]).groupby(bins).transform("median").to_numpy()
    genes = varying[np.argsort(-relative_std, kind="stable")[:MAX_GENES]]
    # The floor keeps a gene that is detected in a few cells from dominating their distances.
    scale = np.maximum(std[genes], np.median(std[genes]))
    axes = compute_randomized_components(
        cells[:, genes].toarray(), mean[genes], scale, n_components=N_COMPONENTS, n_iterations=N_PCA_ITERATIONS, rng=rng
    )
    projection = np.zeros((len(mean), len(axes)))
    projection[genes] = (axes * invert_std(np.linalg.norm(axes, axis=1), np.zeros(len(axes)))[:, None] / scale).T
    return projection


def embed_cells(mdata: MuData, layer: str, rng: np.random.Generator) -> pd.DataFrame:
    """Return the cells in use, sorted by name, × the principal components of `layer`, which is read in blocks."""
    expression = open_stored_expression(mdata, layer)
    expression = expression.select_genes(expression.genes[get_gene_mask(mdata.mod[schema.RNA])])
    is_log = get_scale(mdata, layer) == "log"
    cell_count = len(expression.samples)
    rows_by_name = expression.samples.argsort()
    fitted_rows = np.sort(rows_by_name[select_evenly_spaced(cell_count, MAX_FITTED_CELLS)])
    fitted_blocks = [
        _read_log_block(expression, fitted_rows[rows], is_log)[0]
        for rows in split_rows(len(fitted_rows), expression.matrix.shape[1])
    ]
    projection = _fit_projection(sparse.vstack(fitted_blocks, format="csr"), rng)

    components = np.empty((cell_count, projection.shape[1]))
    design = np.ones((cell_count, 2))
    for rows in split_rows(cell_count, expression.matrix.shape[1]):
        block, design[rows, 1] = _read_log_block(expression, np.arange(rows.start, rows.stop), is_log)
        components[rows] = block @ projection
    # Metacells that differed in depth would make all genes and peaks correlate.
    components -= design @ np.linalg.lstsq(design, components)[0]
    return pd.DataFrame(components, index=expression.samples).iloc[rows_by_name]


def load_embedding(mdata: MuData, key: str, cells: pd.Index) -> pd.DataFrame:
    """Return the rows of `cells`, sorted by name, from the entry `key` of ``rna.obsm`` or of the global ``obsm``."""
    rna = mdata.mod[schema.RNA]
    owner = rna if key in rna.obsm else mdata
    if key not in owner.obsm:
        raise InputError(t"{Option('use_rep', key)} is not in rna.obsm, which has {format_values(rna.obsm)}.")
    embedding = pd.DataFrame(np.asarray(owner.obsm[key], dtype=float), index=schema.as_index(owner.obs_names))
    embedding = embedding.loc[cells.sort_values()]
    if not np.isfinite(embedding.to_numpy()).all():
        raise InputError(t"{Option('use_rep', key)} has missing or infinite values.")
    return embedding


def _bisect(points: np.ndarray, min_size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of two clusters of at least `min_size` points: 2-means, started along the principal axis."""
    centered = points - points.mean(axis=0)
    axis = np.linalg.eigh(centered.T @ centered).eigenvectors[:, -1]
    threshold = 0.0
    for _ in range(N_BISECTION_ITERATIONS):
        positions = centered @ axis
        cut = np.clip(np.count_nonzero(positions < threshold), min_size, len(points) - min_size)
        first, second = np.split(np.argpartition(positions, cut), [cut])
        first_center = centered[first].mean(axis=0)
        second_center = centered[second].mean(axis=0)
        axis = second_center - first_center
        threshold = axis @ (first_center + second_center) / 2
    return first, second


def partition_points(points: np.ndarray, size: int) -> list[np.ndarray]:
    """Return the rows of each part, after bisecting until every part has from half to 1.5 times `size` points.

    Unlike k-means with thousands of centres, this takes O(n log n) time and bounds the sizes.
    """
    min_size = (size + 1) // 2
    parts = []
    stack = [np.arange(len(points))]
    while stack:
        rows = stack.pop()
        if len(rows) <= max(1.5 * size, 2 * min_size - 1):
            parts.append(np.sort(rows))
        else:
            stack += [rows[half] for half in _bisect(points[rows], min_size)]
    return parts


def assign_metacells(embedding: pd.DataFrame, strata: pd.Series, size: int) -> pd.Series:
    """Return the name of the metacell of each cell of `strata`. Cells of different strata never share one."""
    strata = strata.reindex(embedding.index).dropna()
    points = embedding.loc[strata.index].to_numpy()
    parts = [
        rows[part] for rows in strata.groupby(strata).indices.values() for part in partition_points(points[rows], size)
    ]
    names = np.empty(len(strata), dtype=object)
    for number, rows in enumerate(parts, start=1):
        names[rows] = f"metacell_{number:0{len(str(len(parts)))}}"
    return pd.Series(names, index=strata.index, dtype=object)
