"""Detect that the file of an on-disk matrix was rewritten after the matrix was opened."""

import os
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import h5py

from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Function

# The total size in bytes, and the latest modification time in nanoseconds.
type FileVersion = tuple[int, int]


@dataclass(frozen=True)
class OpenedVersion:
    """The version of a matrix's file when it was first used, and the hashes that were computed from it."""

    version: FileVersion
    hashes: dict[str, str] = field(default_factory=dict)


# By the id of the matrix, since zarr arrays are unhashable and h5py's compare equal across handles.
_opened_versions: dict[int, OpenedVersion] = {}


def get_file_version(node: Any) -> FileVersion:
    """Return the version of the open HDF5 file, or of the zarr directory, that stores the array or group `node`."""
    if isinstance(node, h5py.HLObject):
        # The descriptor still refers to the opened file after another one has been renamed to its path.
        statuses = [os.fstat(node.file.id.get_vfd_handle())] if node.file.driver == "sec2" else []
    elif (root := getattr(node.store, "root", None)) is not None:
        statuses = [(parent / name).stat() for parent, _, names in Path(root, node.path).walk() for name in names]
    else:
        statuses = []
    return sum(status.st_size for status in statuses), max((status.st_mtime_ns for status in statuses), default=0)


def raise_rewritten(path: object) -> NoReturn:
    """Raise `InputError` for the file at `path`, whose values may no longer belong to the names in memory."""
    raise InputError(
        t"{path} has been rewritten since its matrix was opened on disk. "
        t"Open it again with {Function('read')} or {Function('create')}."
    )


def require_unchanged(matrix: Any) -> OpenedVersion:
    """Record the file version of an on-disk `matrix` at the first call. Raise `InputError` if it differs later."""
    node = getattr(matrix, "group", matrix)
    version = get_file_version(node)
    if id(matrix) not in _opened_versions:
        _opened_versions[id(matrix)] = OpenedVersion(version)
        weakref.finalize(matrix, _opened_versions.pop, id(matrix))
    if version != _opened_versions[id(matrix)].version:
        raise_rewritten(node.file.filename if isinstance(node, h5py.HLObject) else node.store)
    return _opened_versions[id(matrix)]
