"""Regulons: their selection from a network, their activity in each cell, and their ranking by cell type."""
