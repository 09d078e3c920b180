"""TReNCo (Bennett et al. 2022)."""
