"""Inputs and per-group fitting shared by the regression methods."""
