"""Access matrices that remain in their HDF5 file or zarr store, and limit what is loaded into memory."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import zarr
from anndata.abc import CSCDataset, CSRDataset
from anndata.io import sparse_dataset, write_elem
from scipy import sparse

from regulonet._io.expression.file_versions import FileVersion, get_file_version, raise_rewritten, require_unchanged
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Function, Message, Option

# An array or group of h5py or zarr. The libraries share no base class or protocol.
type StorageNode = Any
# A matrix of an AnnData: a NumPy array, a SciPy sparse matrix, or a reference to either on disk.
type AnyMatrix = Any

# With on_disk=None, a file whose matrices are larger than this stays on disk.
ON_DISK_THRESHOLD_BYTES = 2**30
MAX_LOADED_BYTES = 2**35
MAX_SAMPLES = 20_000_000
# Approximate memory use of a fit, whether or not the matrix is on disk.
BYTES_PER_SAMPLE = 2500

_ELEMENTS_PER_CHUNK = 2**16
# Up to this mean spacing, one contiguous read is faster than reading the requested rows separately.
_MAX_ROW_SPACING = 16


def check_sample_count(n_samples: int) -> None:
    """Raise `InputError` if `n_samples` exceeds `MAX_SAMPLES`."""
    if n_samples > MAX_SAMPLES:
        raise InputError(
            f"{n_samples:,} cells exceed the limit of {MAX_SAMPLES:,}, and would need about "
            f"{n_samples * BYTES_PER_SAMPLE / 2**30:,.0f} GB. Split them by tissue or cell type, or subsample them."
        )


def check_loadable(n_bytes: int, description: str, hint: Message) -> None:
    """Raise `InputError`, with `description` as its subject and `hint` as the fix, if `n_bytes` exceeds the limit."""
    if n_bytes > MAX_LOADED_BYTES:
        raise InputError(
            t"{description} would need {n_bytes / 2**30:,.0f} GB of memory, "
            t"and the limit is {MAX_LOADED_BYTES // 2**30} GB. {hint}"
        )


def is_on_disk(matrix: object) -> bool:
    """Return whether `matrix` is a reference to a file, as opposed to data in memory."""
    return isinstance(matrix, CSRDataset | CSCDataset | h5py.Dataset | zarr.Array)


def is_array_node(node: StorageNode) -> bool:
    """Return whether `node` is an array, as opposed to a group."""
    return hasattr(node, "dtype")


def open_root(path: str | Path) -> StorageNode:
    """Open the root group of an HDF5 file or a zarr store for reading."""
    resolved_path = Path(path).resolve()
    return zarr.open_group(resolved_path, mode="r") if resolved_path.is_dir() else h5py.File(resolved_path, "r")


def get_storage_node(matrix: AnyMatrix) -> StorageNode:
    """Return the array (dense) or the group (sparse) that stores an on-disk matrix."""
    return getattr(matrix, "group", matrix)


def open_matrix(node: StorageNode) -> AnyMatrix:
    """Return a reference to the matrix that `node` stores, without reading it."""
    matrix = node if is_array_node(node) else sparse_dataset(node)
    require_unchanged(matrix)
    return matrix


def compute_memory_bytes(node: StorageNode) -> int:
    """Return the size in memory of an array, or of all arrays in a group."""
    return node.nbytes if is_array_node(node) else sum(compute_memory_bytes(node[name]) for name in node)


def compute_storage_bytes(node: StorageNode) -> int:
    """Return the size of a copy of `node` in an HDF5 file. A copy from another HDF5 file retains its compression."""
    if isinstance(node, h5py.Group):
        return sum(map(compute_storage_bytes, node.values()))
    return node.id.get_storage_size() if isinstance(node, h5py.Dataset) else compute_memory_bytes(node)


def load_matrix(matrix: AnyMatrix) -> AnyMatrix:
    """Return `matrix` in memory, reading it if it is on disk."""
    if not is_on_disk(matrix):
        return matrix
    require_unchanged(matrix)
    check_loadable(compute_memory_bytes(get_storage_node(matrix)), "Loading the matrix", "Use a subset of the cells.")
    return matrix[:]


class DiskMatrix:
    """Row access to an on-disk matrix. It is pickled as a file path, so each worker process reads the file itself."""

    def __init__(self, matrix: AnyMatrix) -> None:
        if isinstance(matrix, CSCDataset):
            raise InputError(
                t"The matrix on disk is compressed by gene (CSC), and cannot be read by cell. Pass its path to "
                t"{Function('create')}, or save it with X.tocsr()."
            )
        self.matrix = matrix
        self.shape = matrix.shape
        self.hashes = require_unchanged(matrix).hashes

    def __getitem__(self, rows: slice | np.ndarray) -> AnyMatrix:
        """Read a slice of rows, or the rows at ascending indices."""
        if isinstance(rows, slice) or not isinstance(self.matrix, CSRDataset):
            return self.matrix[rows]
        if rows[-1] - rows[0] < _MAX_ROW_SPACING * len(rows):
            block: AnyMatrix = self.matrix[int(rows[0]) : int(rows[-1]) + 1]
            return block[rows - rows[0]]
        return self.matrix[rows]

    def __reduce__(self) -> tuple[Callable[..., DiskMatrix], tuple[object, ...]]:
        node = get_storage_node(self.matrix)
        if isinstance(node, h5py.HLObject):
            return _reopen_matrix, (str(Path(node.file.filename).resolve()), node.name, get_file_version(node))
        return DiskMatrix, (self.matrix,)


def _reopen_matrix(path: str, node_name: str, version: FileVersion) -> DiskMatrix:
    if not Path(path).exists():
        raise InputError(
            t"A worker cannot access {path}. Move it to a shared file system, or pass {Option('on_disk', False)}."
        )
    node = open_root(path)[node_name]
    if get_file_version(node) != version:
        raise_rewritten(path)
    return DiskMatrix(open_matrix(node))


def write_blocks(group: h5py.Group, name: str, blocks: Iterable[AnyMatrix]) -> None:
    """Write consecutive row blocks as one CSR matrix, ``group[name]``."""
    dataset_options = {"chunks": (_ELEMENTS_PER_CHUNK,), "indptr_dtype": np.int64}
    for block in map(sparse.csr_matrix, blocks):
        if name in group:
            open_matrix(group[name]).append(block)
        else:
            write_elem(group, name, block, dataset_kwargs=dataset_options)
