"""Generate the R package's functions and help pages from the Python signatures and docstrings."""
