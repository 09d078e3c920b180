"""Motif file formats."""
