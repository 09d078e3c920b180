"""Chromosome names and interval arithmetic."""
