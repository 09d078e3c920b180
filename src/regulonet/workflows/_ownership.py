"""Which files of an output directory a run may replace: only those that regulonet wrote, and never an input."""

import itertools
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import h5py

from regulonet._container import schema
from regulonet._io.checksums import compute_checksum, matches_embedded_checksum
from regulonet._utils.context import get_context
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Option

RESULT = "result.h5mu"
REPORT = "report.html"
# The subdirectory for the files of an earlier run that were edited, or that a new run does not replace.
PREVIOUS = "previous"


def iterate_input_files(argument: object) -> Iterator[Path]:
    """Yield each existing file that `argument` names: as a path, or in a list or dict of any depth."""
    if isinstance(argument, Mapping):
        argument = list(argument.values())
    if isinstance(argument, list | tuple):
        for element in argument:
            yield from iterate_input_files(element)
    # Unlike pathlib, os.path accepts any string, such as a gene name that starts with a tilde.
    elif isinstance(argument, str | os.PathLike) and os.path.isfile(path := os.path.expanduser(argument)):  # noqa: PTH111, PTH113
        yield Path(path)


def _is_input(path: Path) -> bool:
    return path.exists() and any(file.exists() and path.samefile(file) for file in get_context().input_files)


def _read_manifest(directory: Path) -> dict[str, str]:
    """Return the checksum of each file that the directory's result.h5mu records, or "" where it records none."""
    try:
        # Reading one entry takes a millisecond, and the whole container may take a minute.
        with h5py.File(directory / RESULT) as result:
            metadata = result[f"uns/{schema.PACKAGE_KEY}"]
            checksums = metadata["file_checksums"].asstr() if "file_checksums" in metadata else []
            return dict(itertools.zip_longest(metadata["files"].asstr(), checksums, fillvalue=""))
    except OSError, KeyError:
        return {}


def _list_own_files(directory: Path, manifest: Collection[str]) -> list[Path]:
    """List the files that regulonet wrote: those in `manifest`, and a report from ``regulonet report``."""
    return [
        path
        for path in sorted(directory.iterdir())
        if path.is_file() and (path.name in manifest or (path.name == REPORT and matches_embedded_checksum(path)))
    ]


def check_replaceable(directory: Path, names: Collection[str]) -> None:
    """Raise `InputError` if one of `names` in `directory` is an input, or is a file that regulonet did not write."""
    existing_paths = [directory / name for name in names if (directory / name).exists()]
    for path in existing_paths:
        if _is_input(path):
            raise InputError(t"{path} is an input, and the output would replace it. Pass another {Option('out')}.")
    own_files = _list_own_files(directory, _read_manifest(directory))
    for path in existing_paths:
        if path not in own_files:
            raise InputError(
                t"{path} exists, and {RESULT} does not record it as the output of an earlier run. Move it, or pass "
                t"another {Option('out')}."
            )


def _find_archive_path(path: Path, directory: Path) -> Path:
    """Return the first unused name in `directory` of drivers.tsv, drivers.2.tsv, drivers.3.tsv and so on."""
    numbered_names = (f"{path.stem}.{number}{path.suffix}" for number in itertools.count(2))
    candidates = (directory / name for name in itertools.chain([path.name], numbered_names))
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))


def plan_archiving(directory: Path, names: Collection[str]) -> dict[Path, Path]:
    """Return the moves into `PREVIOUS` that must precede writing `names`, after `check_replaceable`.

    An edited file is moved instead of being replaced. If `names` is a whole run, so are the earlier run's other files,
    which could be mistaken for part of it. An input stays where it is.
    """
    check_replaceable(directory, names)
    manifest = _read_manifest(directory)
    paths = []
    for path in _list_own_files(directory, manifest):
        if path.name in names:
            if not (matches_embedded_checksum(path) or compute_checksum(path) == manifest.get(path.name)):
                paths.append(path.resolve())
        elif RESULT in names and not _is_input(path):
            paths.append(path)
    if paths:
        (directory / PREVIOUS).mkdir(exist_ok=True)
    return {path: _find_archive_path(path, directory / PREVIOUS) for path in paths}
