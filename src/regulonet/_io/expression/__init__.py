"""Expression matrices and stored containers."""
