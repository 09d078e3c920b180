"""Open and decode input files."""

import io
import math
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import charset_normalizer
from xopen import xopen

from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import format_values

type PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 2**31
# The encoding of a streamed file is detected from this many leading bytes.
ENCODING_SAMPLE_BYTES = 2**18
_READ_BLOCK_BYTES = 2**20

# Supported encoding -> the codec that decodes it and removes its byte-order mark
_CODECS = {"utf_8": "utf_8_sig", "utf_16": "utf_16", "cp1252": "cp1252"}
_COMPRESSION_EXTENSIONS = {".gz", ".bgz", ".bz2", ".xz", ".zip"}


def require_path(path: PathLike) -> Path:
    """Return `path` with ``~`` expanded, or raise `InputError` if it does not exist."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected a table or the path of a file, not {type(path).__name__}.")
    expanded_path = Path(path).expanduser()
    if not expanded_path.exists():
        raise InputError(f"There is no file {str(path)!r}.")
    return expanded_path


def get_extension(path: PathLike) -> str:
    """Return the lower-case extension that identifies the format: ``.gtf`` for ``genes.GTF.gz``."""
    suffixes = [suffix for suffix in Path(str(path).lower()).suffixes if suffix not in _COMPRESSION_EXTENSIONS]
    return suffixes[-1] if suffixes else ""


def is_workbook(path: PathLike) -> bool:
    """Return whether `path` has the extension of an Excel workbook."""
    return get_extension(path) in {".xlsx", ".xlsm"}


@contextmanager
def _open_archive_member(path: PathLike) -> Iterator[Any]:
    """Open the only file in a zip archive. The metadata that macOS adds does not count."""
    with zipfile.ZipFile(require_path(path)) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not Path(name).name.startswith(".")]
        if len(names) != 1:
            raise InputError(f"{path} contains {format_values(names)}. Extract it, and pass the file to read.")
        try:
            member = archive.open(names[0])
        except RuntimeError as error:  # encryption, or an unsupported compression method
            raise InputError(f"{path} cannot be read: {error}. Extract it first.") from error
        with member:
            yield member


@contextmanager
def open_input(path: PathLike) -> Iterator[BinaryIO]:
    """Open a possibly compressed file as a binary stream. Read errors are raised as `InputError`."""
    try:
        is_archive = require_path(path).suffix.lower() == ".zip"
        with _open_archive_member(path) if is_archive else xopen(require_path(path), "rb", threads=0) as file:
            yield file
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {error}.") from error


def _decode_bytes(content: bytes | bytearray, path: PathLike) -> charset_normalizer.CharsetMatch:
    """Return the text and the encoding of `content`. Every text reader decodes through this call."""
    # The library's statistics suit prose, not tables: they reject text that starts with "#", for example. These options
    # disable them, so that the byte-order mark decides, and otherwise valid UTF-8 takes precedence over Windows-1252.
    decoded = charset_normalizer.from_bytes(
        content, cp_isolation=list(_CODECS), steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text.")
    return decoded


def read_text(path: PathLike) -> str:
    """Return the text of a possibly compressed file, with line endings converted to line feeds."""
    content = bytearray()
    with open_input(path) as file:
        # A single read would reserve all of `MAX_TEXT_BYTES`, which an address-space limit may not allow.
        while len(content) <= MAX_TEXT_BYTES and (block := file.read(_READ_BLOCK_BYTES)):
            content += block
    if len(content) > MAX_TEXT_BYTES:
        raise InputError(f"{path} contains over {MAX_TEXT_BYTES // 2**30} GB of text. Save data of this size as .h5ad.")
    return str(_decode_bytes(content, path)).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def open_text(path: PathLike) -> Iterator[io.TextIOWrapper]:
    """Open a file as a text stream, for input that is too large for `read_text`.

    The first `ENCODING_SAMPLE_BYTES` bytes determine the encoding. A later byte that is invalid in it becomes U+FFFD.
    """
    with open_input(path) as file:
        buffered_file = io.BufferedReader(file, ENCODING_SAMPLE_BYTES)  # type: ignore[type-var]
        sample = buffered_file.peek()
        end = len(sample)
        if end == ENCODING_SAMPLE_BYTES:
            # Truncate the sample at a character boundary. In every supported encoding, one follows two ASCII bytes.
            while end and not sample[end - 2 : end].isascii():
                end -= 2
        codec = _CODECS[_decode_bytes(sample[:end], path).encoding]
        with io.TextIOWrapper(buffered_file, codec, errors="replace") as stream:
            yield stream


def iterate_text_blocks(path: PathLike, block_size: int) -> Iterator[str]:
    """Yield a file's text in blocks of `block_size` characters, each extended to the end of its last line."""
    with open_text(path) as file:
        while block := file.read(block_size):
            yield block + file.readline()
