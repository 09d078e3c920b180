"""Over-representation tests: hypergeometric tails, and the overlaps of all pairs of sets.

The tail is computed here because that was measured as much faster than `scipy.stats.hypergeom`.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from regulonet._utils.jit import kernel


def _tabulate_log_factorials(max_n: int) -> np.ndarray:
    """Return ln n! for n ≤ `max_n` in two columns: a coarse part, whose sums are exact, and the remainder.

    In a single float, cancellation between the factorials would lose five digits.
    """
    logs = np.log(np.maximum(np.arange(max_n + 1), 1))
    coarse = np.round(logs * 2**20) / 2**20
    return np.column_stack([coarse, logs - coarse]).cumsum(axis=0)


@kernel
def _sum_log_upper_tail(both: int, only_a: int, only_b: int, neither: int, log_factorials: np.ndarray) -> float:
    """Return the log probability of a 2 × 2 table or any with a larger `both`, which must be at or above the mode."""
    n = both + only_a + only_b + neither
    log_first_term = 0.0
    for part in range(2):
        f = log_factorials[:, part]
        margins = f[both + only_a] + f[both + only_b] + f[neither + only_a] + f[neither + only_b]
        log_first_term += margins - f[both] - f[only_a] - f[only_b] - f[neither] - f[n]
    term = 1.0
    total = 1.0
    for step in range(min(only_a, only_b)):
        term *= (only_a - step) * (only_b - step) / ((both + step + 1) * (neither + step + 1))
        total += term
        if term < 1e-17 * total:
            break
    return log_first_term + np.log(total)


@kernel
def _compute_log_tails(
    overlap: np.ndarray, universe: np.ndarray, size_a: np.ndarray, size_b: np.ndarray, log_factorials: np.ndarray
) -> np.ndarray:
    log_tails = np.zeros(len(overlap))
    for i in range(len(overlap)):
        both = overlap[i]
        only_a = size_a[i] - both
        only_b = size_b[i] - both
        neither = universe[i] - both - only_a - only_b
        if min(size_a[i], size_b[i]) < 0 or max(size_a[i], size_b[i]) > universe[i]:
            log_tails[i] = np.nan
        elif min(only_a, only_b) < 0:
            log_tails[i] = -np.inf
        elif min(both, neither) <= 0:
            continue  # no smaller overlap is possible, so the tail is 1
        elif both * universe[i] > size_a[i] * size_b[i]:
            log_tails[i] = _sum_log_upper_tail(both, only_a, only_b, neither, log_factorials)
        else:
            # Below the mean, sum the lower tail, which is the upper tail of the table with its columns swapped.
            log_lower_tail = _sum_log_upper_tail(only_a + 1, both - 1, neither - 1, only_b + 1, log_factorials)
            log_tails[i] = np.log1p(-np.exp(log_lower_tail))
    return log_tails


def compute_log_hypergeometric_tail(
    overlap: ArrayLike, universe: ArrayLike, size_a: ArrayLike, size_b: ArrayLike
) -> np.ndarray:
    """Return the natural logarithm of `compute_hypergeometric_tail`, which stays finite where that underflows."""
    counts = [np.asarray(count) for count in (overlap, universe, size_a, size_b)]
    log_factorials = _tabulate_log_factorials(int(counts[1].max(initial=0)))
    log_tails = np.empty(np.broadcast(*counts).shape)
    # The iterator broadcasts and casts a buffer at a time, so only the result is allocated at full size.
    with np.nditer(  # type: ignore[call-overload]
        [*counts, log_tails],
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=[["readonly", "contig"]] * 4 + [["writeonly"]],
        op_dtypes=[np.int64] * 4 + [np.float64],
        casting="unsafe",
    ) as buffers:
        for *inputs, output in buffers:
            output[:] = _compute_log_tails(*inputs, log_factorials)
    return log_tails


def compute_hypergeometric_tail(
    overlap: ArrayLike, universe: ArrayLike, size_a: ArrayLike, size_b: ArrayLike
) -> np.ndarray:
    """Return the probability that random sets of `size_a` and `size_b` have at least `overlap` members in common.

    `universe` is the number of items to draw from. The four counts broadcast.

    Examples
    --------
    >>> compute_hypergeometric_tail([0, 1, 2], 4, 2, 2).round(4).tolist()
    [1.0, 0.8333, 0.1667]
    """
    log_tails = compute_log_hypergeometric_tail(overlap, universe, size_a, size_b)
    return np.exp(log_tails, out=log_tails)


class Overlaps(NamedTuple):
    """Pairs of sets that intersect: their column indices `a` and `b`, their counts, and the hypergeometric tail."""

    a: np.ndarray
    b: np.ndarray
    overlap: np.ndarray
    size_a: np.ndarray
    size_b: np.ndarray
    p_value: np.ndarray

    def take(self, indexer: np.ndarray) -> Self:
        """Return the pairs that `indexer`, an index array or a mask, selects."""
        return type(self)(*(column[indexer] for column in self))


def binarize_sets(matrix: sparse.sparray | np.ndarray) -> sparse.csc_array:
    """Return universe × sets with 1 where `matrix` is non-zero, as int32 so that a product can hold counts."""
    return sparse.csc_array(sparse.csc_array(matrix) != 0, dtype=np.int32)


def compute_overlaps(sets_a: sparse.sparray | np.ndarray, sets_b: sparse.sparray | np.ndarray) -> Overlaps:
    """Test each column of `sets_a` against each of `sets_b`. Rows are the universe, and a non-zero marks a member.

    Pairs are sorted by `a`, then `b`. Disjoint pairs, whose p-value is 1, are omitted: to count them in a correction,
    pass `n_tests` to `adjust_p_values`.
    """
    members_a = binarize_sets(sets_a)
    members_b = binarize_sets(sets_b)
    overlaps = sparse.csr_array(members_a.T @ members_b)
    overlaps.sort_indices()
    pairs = overlaps.tocoo()
    size_a = np.diff(members_a.indptr)[pairs.row]
    size_b = np.diff(members_b.indptr)[pairs.col]
    p_value = compute_hypergeometric_tail(pairs.data, members_a.shape[0], size_a, size_b)
    return Overlaps(pairs.row, pairs.col, pairs.data, size_a, size_b, p_value)
