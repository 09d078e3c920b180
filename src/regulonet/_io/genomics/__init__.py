"""Genomic file formats."""
