"""Differences between two conditions: genes, drivers and edges."""
