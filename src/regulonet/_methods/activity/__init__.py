"""Estimation of TF activity."""
