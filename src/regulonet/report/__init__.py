"""The HTML report: a single file that works offline."""

from regulonet.report._write import write

__all__ = ["write"]
