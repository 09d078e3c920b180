"""Bayesian best-subset regression (Greenfield et al. 2013)."""
