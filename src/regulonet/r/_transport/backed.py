"""References to on-disk matrices, which R wraps in a DelayedMatrix of features × samples (r_bridge/R/backed.R)."""

from pathlib import Path

import h5py
import numpy as np
from scipy import sparse

from regulonet._io.expression import backed
from regulonet._io.expression.backed import AnyMatrix
from regulonet._io.files import require_path
from regulonet._utils.blocks import split_rows
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Function


def transpose_in_memory(matrix: AnyMatrix) -> AnyMatrix:
    """Return the transpose of `matrix`, unless it is on disk. R's reference to such a matrix does the transposing."""
    return matrix if backed.is_on_disk(matrix) else matrix.T


def describe_backed_matrix(matrix: AnyMatrix) -> dict[str, object]:
    """Return the absolute ``path`` of the store of `matrix`, its ``node`` in that store, and its ``shape`` in R."""
    node = backed.get_storage_node(matrix)
    path = node.file.filename if isinstance(node, h5py.HLObject) else node.store.root
    return {"path": str(Path(path).resolve()), "node": node.name, "shape": list(map(int, matrix.shape[::-1]))}


def open_backed_matrix(path: str, node: str, shape: list[int]) -> AnyMatrix:
    """Return the on-disk matrix that `describe_backed_matrix` described."""
    root = backed.open_root(require_path(path))
    matrix = backed.open_matrix(root[node]) if node.lstrip("/") in root else None
    if matrix is None or tuple(matrix.shape[::-1]) != tuple(shape):
        raise InputError(
            t"{path} no longer has the study's matrix {node!r} of {shape[0]:,} × {shape[1]:,}. "
            t"Open the file again with {Function('read')}."
        )
    return matrix


def load_subset(matrix: AnyMatrix, samples: np.ndarray | None, features: np.ndarray | None) -> AnyMatrix:
    """Return the `samples` × `features` of an on-disk matrix, in memory. Indices are 0-based, and None selects all."""
    rows, order = np.unique(np.arange(matrix.shape[0]) if samples is None else samples, return_inverse=True)
    columns = np.arange(matrix.shape[1]) if features is None else features
    if not len(rows) or not len(columns):
        return np.zeros((len(order), len(columns)))
    fraction = len(order) * len(columns) / np.prod(matrix.shape, dtype=float)
    n_bytes = int(fraction * backed.compute_memory_bytes(backed.get_storage_node(matrix)))
    backed.check_loadable(n_bytes, "This subset of an on-disk matrix", "Select fewer cells or genes.")
    reader = backed.DiskMatrix(matrix)
    blocks = [reader[rows[block]][:, columns] for block in split_rows(len(rows), matrix.shape[1])]
    return (sparse.vstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.vstack(blocks))[order]
