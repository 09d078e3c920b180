"""The default network inference method."""
