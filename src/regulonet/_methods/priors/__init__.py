"""Priors from motif sites and peak-gene links."""
