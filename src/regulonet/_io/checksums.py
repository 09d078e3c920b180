"""Checksums by which a file that regulonet wrote is recognised as unchanged."""

import hashlib
from pathlib import Path

# Extension -> the offset of an embedded checksum: after the doctype, or in the unused half of MuData's user block.
_EMBEDDED_OFFSETS = {".html": len("<!doctype html>"), ".h5mu": 256}
_EMBEDDED_FORMAT = "<!--sha256:{}-->"
# Reserves the bytes of an embedded checksum.
CHECKSUM_PLACEHOLDER = _EMBEDDED_FORMAT.format("0" * 64)


def compute_checksum(path: Path, start: int = 0) -> str:
    """Return the SHA-256 of the bytes of `path` from offset `start`."""
    with path.open("rb") as file:
        file.seek(start)
        return hashlib.file_digest(file, "sha256").hexdigest()


def _format_embedded_checksum(path: Path, offset: int) -> bytes:
    return _EMBEDDED_FORMAT.format(compute_checksum(path, offset + len(CHECKSUM_PLACEHOLDER))).encode()


def embed_checksum(path: Path, extension: str) -> None:
    """Overwrite the reserved bytes of a report or container with the checksum of all that follows them."""
    offset = _EMBEDDED_OFFSETS[extension]
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(_format_embedded_checksum(path, offset))


def matches_embedded_checksum(path: Path) -> bool:
    """Return whether `path` has a checksum from `embed_checksum`, and is unchanged since."""
    if (offset := _EMBEDDED_OFFSETS.get(path.suffix)) is None:
        return False
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(len(CHECKSUM_PLACEHOLDER)) == _format_embedded_checksum(path, offset)
