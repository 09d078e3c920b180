"""The null distribution of a correlation coefficient."""

import numpy as np
from scipy import special


def compute_critical_correlation(p_value: float, degrees_of_freedom: int) -> float:
    """Compute the magnitude at which Pearson's correlation has the two-sided `p_value`."""
    degrees_of_freedom = max(1, degrees_of_freedom)
    critical_t = -special.stdtrit(degrees_of_freedom, p_value / 2)
    return float(critical_t / np.sqrt(degrees_of_freedom + critical_t**2))
