"""The nine log-linear models of a 2 × 2 × K table: gene set (G) × site (S) × expression cluster (E).

Tables are stacked as pairs × 2 × 2 × K, and index 0 of G and S means present. One layer is written [[a, b], [c, d]].
"""

import numpy as np

from regulonet._utils.jit import kernel

# Each model is named by the margins that it fits. They are sorted by decreasing degrees of freedom.
MODELS = ("G, S, E", "GS, E", "GE, S", "SE, G", "GS, GE", "GS, SE", "GE, SE", "GS, GE, SE", "GSE")
N_MODELS = len(MODELS)
# Indices into `MODELS`.
INDEPENDENT = 0
SITE_INDEPENDENT = 2
NO_INTERACTION = 7

TOLERANCE = 1e-8
MAX_NEWTON_STEPS = 100


def compute_degrees_of_freedom(n_layers: int) -> np.ndarray:
    """Return the residual degrees of freedom of each model."""
    k = n_layers
    return np.array([3 * k - 2, 3 * k - 3, 2 * k - 1, 2 * k - 1, 2 * k - 2, 2 * k - 2, k, k - 1, 0])


@kernel(error_model="numpy", inline="always")
def _solve_layer_shift(a: int, b: int, c: int, d: int, odds_ratio: float) -> tuple[float, float]:
    """Return the x that gives ``[[a + x, b − x], [c − x, d + x]]`` this `odds_ratio`, and dx / d ln(odds_ratio)."""
    linear = a + d + odds_ratio * (b + c)
    constant = odds_ratio * b * c - a * d
    root = np.sqrt(linear**2 - 4 * (odds_ratio - 1) * constant)
    shift = 2 * constant / (linear + root)
    return shift, odds_ratio * (b - shift) * (c - shift) / root


@kernel(error_model="numpy")
def _compute_no_interaction_deviance(table: np.ndarray, shifts: np.ndarray) -> float:
    """Return G² of the model GS, GE, SE, by Newton's method on the odds ratio that all layers have in common.

    This reaches the limit of iterative proportional fitting in a few steps. `shifts` is a work array of length K.
    """
    n_layers = len(shifts)
    # The Mantel–Haenszel estimate is the starting value.
    concordant = 0.0
    discordant = 0.0
    for k in range(n_layers):
        a = table[0, 0, k]
        b = table[0, 1, k]
        c = table[1, 0, k]
        d = table[1, 1, k]
        concordant += a * d / max(1, a + b + c + d)
        discordant += b * c / max(1, a + b + c + d)
    if concordant == 0 or discordant == 0:
        # An odds ratio of 0 or infinity fits exactly.
        return 0.0
    odds_ratio = concordant / discordant

    # The GS margin is fitted when the shifts sum to 0. A step that leaves the bracket is replaced by bisection.
    lower = 0.0
    upper = np.inf
    for _ in range(MAX_NEWTON_STEPS):
        total_shift = 0.0
        total_derivative = 0.0
        for k in range(n_layers):
            a = table[0, 0, k]
            b = table[0, 1, k]
            c = table[1, 0, k]
            d = table[1, 1, k]
            shifts[k], derivative = _solve_layer_shift(a, b, c, d, odds_ratio) if a * d + b * c > 0 else (0.0, 0.0)
            total_shift += shifts[k]
            total_derivative += derivative
        if abs(total_shift) < TOLERANCE:
            break
        if total_shift > 0:
            upper = odds_ratio
        else:
            lower = odds_ratio
        odds_ratio *= np.exp(min(2.0, max(-2.0, -total_shift / total_derivative)))
        if not lower < odds_ratio < upper:
            odds_ratio = np.sqrt(lower * upper)

    log_ratio = 0.0
    for k in range(n_layers):
        for i in range(2):
            for j in range(2):
                if table[i, j, k] > 0:
                    log_ratio -= table[i, j, k] * np.log(1 + (shifts[k] if i == j else -shifts[k]) / table[i, j, k])
    return 2 * log_ratio


@kernel
def _compute_deviances(tables: np.ndarray, n_log_n: np.ndarray, iterate: bool) -> np.ndarray:
    deviances = np.zeros((len(tables), N_MODELS))
    shifts = np.empty(tables.shape[3])
    for pair in range(len(tables)):
        # gse, ge, se, gs, g, s, e and n are the sums of n ln n over those margins.
        gse = ge = se = e = 0.0
        n11 = n12 = n21 = n22 = 0
        for k in range(len(shifts)):
            a = tables[pair, 0, 0, k]
            b = tables[pair, 0, 1, k]
            c = tables[pair, 1, 0, k]
            d = tables[pair, 1, 1, k]
            gse += n_log_n[a] + n_log_n[b] + n_log_n[c] + n_log_n[d]
            ge += n_log_n[a + b] + n_log_n[c + d]
            se += n_log_n[a + c] + n_log_n[b + d]
            e += n_log_n[a + b + c + d]
            n11 += a
            n12 += b
            n21 += c
            n22 += d
        gs = n_log_n[n11] + n_log_n[n12] + n_log_n[n21] + n_log_n[n22]
        g = n_log_n[n11 + n12] + n_log_n[n21 + n22]
        s = n_log_n[n11 + n21] + n_log_n[n12 + n22]
        n = n_log_n[n11 + n12 + n21 + n22]
        # The log likelihoods of the seven models that have a closed form.
        fits = (g + s + e - 2 * n, gs + e - n, ge + s - n, se + g - n, gs + ge - g, gs + se - s, ge + se - e)
        for model, log_likelihood in enumerate(fits):
            deviances[pair, model] = max(0.0, 2 * (gse - log_likelihood))
        if iterate:
            deviances[pair, NO_INTERACTION] = max(0.0, _compute_no_interaction_deviance(tables[pair], shifts))
        else:
            deviances[pair, NO_INTERACTION] = np.nan
    return deviances


def compute_deviances(tables: np.ndarray, *, iterate: bool = True) -> np.ndarray:
    """Return G² = 2 Σ n ln(n/m) as pairs × models. Without `iterate`, the one model with no closed form is NaN."""
    counts = np.arange(tables.sum(axis=(1, 2, 3)).max(initial=0) + 1)
    n_log_n = counts * np.log(np.maximum(counts, 1))
    return _compute_deviances(np.ascontiguousarray(tables, dtype=np.int64), n_log_n, iterate)


def select_models(deviances: np.ndarray, n_layers: int) -> np.ndarray:
    """Return each pair's model of lowest AIC = G² − 2 df, excluding `INDEPENDENT`. Ties go to the simpler model."""
    aic = (deviances - 2 * compute_degrees_of_freedom(n_layers))[:, 1:]
    return 1 + np.argmax(aic <= aic.min(axis=1, keepdims=True) + TOLERANCE, axis=1)


def compute_expected_counts(tables: np.ndarray, model: int) -> np.ndarray:
    """Return the fitted `tables` under `model`, which is `INDEPENDENT` or `SITE_INDEPENDENT`."""
    total = tables.sum(axis=(1, 2, 3), keepdims=True)
    ge_margin = tables.sum(axis=2, keepdims=True)
    s_margin = tables.sum(axis=(1, 3), keepdims=True)
    # Dividing last keeps an integer result exact, so that an equal observed count has a residual of exactly 0.
    if model == INDEPENDENT:
        return ge_margin.sum(axis=3, keepdims=True) * ge_margin.sum(axis=1, keepdims=True) * s_margin / total**2
    return ge_margin * s_margin / total
