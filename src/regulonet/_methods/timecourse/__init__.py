"""Time-lagged correlation (Ramsey et al. 2008)."""
