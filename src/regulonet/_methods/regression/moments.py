"""Sums of predictors, responses and their products, accumulated over blocks of samples."""

from typing import NamedTuple

import numpy as np

from regulonet._utils.blocks import RowBlockMatrix, split_rows
from regulonet._utils.parallel import map_chunks

# The values subtracted from the predictors and from the responses before summing.
type Origins = tuple[np.ndarray, np.ndarray]


class Moments(NamedTuple):
    """Sums over samples of predictors x and responses y, less their origins, and of their products.

    `xx` is predictors × predictors, `yx` is genes × predictors, and `yy` has one element for each gene.
    """

    x: np.ndarray
    y: np.ndarray
    xx: np.ndarray
    yx: np.ndarray
    yy: np.ndarray


def _compute_block_moments(
    rows: np.ndarray, predictors: RowBlockMatrix, responses: RowBlockMatrix, origins: Origins
) -> Moments:
    x = predictors[rows] - origins[0]
    y = responses[rows] - origins[1]
    return Moments(x.sum(axis=0), y.sum(axis=0), x.T @ x, y.T @ x, np.einsum("ij,ij->j", y, y))


def compute_moments(
    predictors: RowBlockMatrix, responses: RowBlockMatrix, rows: np.ndarray, origins: Origins, n_jobs: int | None
) -> Moments:
    """Compute the moments of the ascending `rows` about `origins`, in one pass."""
    blocks = [rows[block] for block in split_rows(len(rows), predictors.shape[1] + responses.shape[1])]
    results = map_chunks(
        _compute_block_moments, blocks, predictors, responses, origins, n_jobs=n_jobs, description="Correlations"
    )
    totals = next(results)
    for block_moments in results:
        for total, addend in zip(totals, block_moments, strict=True):
            total += addend
    return totals
