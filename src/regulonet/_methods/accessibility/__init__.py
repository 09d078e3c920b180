"""Motifs in accessible chromatin: their activity in each sample, and their enrichment in sets of peaks."""
