import errno
import itertools
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import regulonet as rn
from regulonet._io.atomic import write_atomically
from tests.helpers.supplied_networks import make_network_container

OLD_FILES = {"a": "old", "b": "old", "stale": "old"}


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def write_new_files(directory):
    paths = [directory / name for name in "abc"]
    with write_atomically(*paths, plan_moves=lambda: {directory / "stale": None}) as temporary_paths:
        for path in temporary_paths:
            path.write_text("new")


@pytest.fixture
def directory(tmp_path):
    for name, text in OLD_FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_interrupted_write_preserves_existing_output(directory):
    with pytest.raises(KeyboardInterrupt), write_atomically(directory / "a", directory / "c") as temporary_paths:
        temporary_paths[0].write_text("half")
        raise KeyboardInterrupt
    assert read_directory(directory) == OLD_FILES


@pytest.mark.parametrize("failing_index", range(6))
def test_failed_rename_restores_all_files(directory, monkeypatch, failing_index):
    replace = Path.replace
    indices = itertools.count()

    def replace_or_fail(source, destination):
        if next(indices) == failing_index:
            raise OSError(errno.EIO, "I/O error")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises(OSError, match="I/O error"):
        write_new_files(directory)
    assert read_directory(directory) == OLD_FILES


def test_directory_with_output_name_is_preserved(directory):
    (directory / "c").mkdir()
    with pytest.raises(IsADirectoryError):
        write_new_files(directory)
    assert (directory / "c").is_dir()
    assert (directory / "a").read_text() == "old"


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_signal_preserves_files_and_staging_is_removed(directory, signal_number):
    script = """
import signal, sys
from regulonet._io.atomic import write_atomically
with write_atomically(sys.argv[1]) as (path,):
    path.write_text("half")
    signal.raise_signal(int(sys.argv[2]))
"""
    process = subprocess.run([sys.executable, "-c", script, directory / "a", str(int(signal_number))])
    assert process.returncode == -signal_number
    assert (directory / "a").read_text() == "old"
    assert any(directory.glob(".unfinished-*")) == (signal_number == signal.SIGKILL)
    write_new_files(directory)
    assert read_directory(directory) == dict.fromkeys("abc", "new")


def test_write_keeps_mode_and_follows_symbolic_link(tmp_path):
    target = tmp_path / "store" / "version_1"
    target.parent.mkdir()
    target.touch(mode=0o600)
    link = tmp_path / "study.h5mu"
    link.symlink_to(target)
    rn.write(make_network_container([("A", "B", 1)]), link)
    assert link.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert list(rn.get.network(rn.read(link))["target"]) == ["B"]
