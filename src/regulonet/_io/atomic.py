"""Replace a set of files as one transaction: after an error or a signal, all are new or all are as before."""

import errno
import fcntl
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from regulonet._io.files import PathLike

# Existing file -> the path to move it to, or None to delete it.
type Moves = Mapping[Path, Path | None]

_STAGING_PREFIX = ".unfinished-"
# The file in a staging directory that its process holds a lock on.
_LOCK_FILE = "lock"


class _Terminated(BaseException):
    """Raised on SIGTERM, to unwind a transaction."""


def _raise_terminated(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second signal must not interrupt the rollback
    raise _Terminated


@contextmanager
def _unwind_on_sigterm() -> Iterator[None]:
    """Run the block's cleanup before SIGTERM ends the process. An application's own handler is left in place."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _raise_terminated)
    try:
        yield
    finally:
        if signal.signal(signal.SIGTERM, signal.SIG_DFL) == signal.SIG_IGN:
            signal.raise_signal(signal.SIGTERM)


@contextmanager
def _lock_path(path: Path, flags: int) -> Iterator[None]:
    """Open `path` with `flags` and hold an exclusive lock on it, waiting for any other holder."""
    descriptor = os.open(path, flags, 0o600)
    try:
        # Some network file systems have no locks, and must remain writable.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Exclude other transactions from committing to `directory` during the block."""
    with _lock_path(directory, os.O_RDONLY):
        yield


def _remove_abandoned_staging(directory: Path) -> None:
    """Delete the staging directories of killed processes, which are those whose lock is free."""
    for staging_directory in directory.glob(f"{_STAGING_PREFIX}{'?' * 8}"):
        with suppress(OSError), (staging_directory / _LOCK_FILE).open("ab") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(staging_directory)


@contextmanager
def _create_staging(directory: Path) -> Iterator[Path]:
    """Yield a locked temporary directory in `directory`, from which a rename is atomic."""
    directory.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with lock_directory(directory):
            _remove_abandoned_staging(directory)
            staging = tempfile.TemporaryDirectory(dir=directory, prefix=_STAGING_PREFIX, ignore_cleanup_errors=True)
            staging_directory = Path(stack.enter_context(staging))
            stack.enter_context(_lock_path(staging_directory / _LOCK_FILE, os.O_WRONLY | os.O_CREAT))
        yield staging_directory


def _copy_permissions(path: Path, temporary_path: Path) -> None:
    """Give `temporary_path` the mode and group of the file that it will replace."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if not path.exists():
        return
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    # Only a member of a group can assign it, and some file systems have no permissions.
    with suppress(PermissionError):
        os.chown(temporary_path, -1, path.stat().st_gid)
    with suppress(PermissionError):
        shutil.copymode(path, temporary_path)


def _rename_all(renames: Sequence[tuple[Path, Path]]) -> None:
    """Apply each (source, destination) in order. On any exception, revert those that were applied."""
    started = []
    try:
        for source, destination in renames:
            started.append((source, destination))
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(started):
            if not os.path.lexists(source):
                shutil.move(destination, source)
        raise


def _commit(temporary_paths: Mapping[Path, Path], moves: Moves, staging_directory: Path) -> None:
    """Apply `moves`, and rename the temporary path of each target to it."""
    for target, temporary_path in temporary_paths.items():
        _copy_permissions(target, temporary_path)
    removals = {path: destination or staging_directory / f"removed-{path.name}" for path, destination in moves.items()}
    if len(temporary_paths) > 1:
        # All old files leave before any new one arrives, so that even SIGKILL cannot mix the two sets.
        for target, temporary_path in reversed(list(temporary_paths.items())):
            if target.exists():
                removals.setdefault(target, temporary_path.with_name(f"replaced-{target.name}"))
    _rename_all([*removals.items(), *((source, target) for target, source in temporary_paths.items())])


@contextmanager
def write_atomically(*paths: PathLike, plan_moves: Callable[[], Moves] = dict) -> Iterator[list[Path]]:
    """Yield a temporary path for each of `paths`, and rename them all if the block succeeds.

    All `paths` must be in one directory, which is created if necessary. A replaced file keeps its permissions, and a
    symbolic link has its target replaced. `plan_moves` runs under the directory's lock, just before the renames. It may
    raise to cancel them, and the moves that it returns are part of the transaction.
    """
    directory = Path(paths[0]).parent.resolve()
    targets = [Path(path).resolve() for path in paths]
    with _unwind_on_sigterm(), ExitStack() as stack:
        parents = dict.fromkeys([directory, *(target.parent for target in targets)])
        staging = {parent: stack.enter_context(_create_staging(parent)) for parent in parents}
        # Writers choose a format by the extension, so the name is the requested one and not that of a link's target.
        temporary_paths = [
            staging[target.parent] / f"partial-{Path(path).name}" for path, target in zip(paths, targets, strict=True)
        ]
        yield temporary_paths
        with lock_directory(directory):
            _commit(dict(zip(targets, temporary_paths, strict=True)), plan_moves(), staging[directory])
