"""Write small input files."""

import gzip


def write_text_file(directory, text, name="peaks.bed", encoding="utf-8"):
    """Write `text` without translating line endings, gzipped if `name` ends in .gz, and return the path."""
    path = directory / name
    content = text.encode(encoding)
    path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return path
