"""Validation of the inputs of `infer` without fitting."""

from typing import Any

from mudata import MuData

from regulonet import pp
from regulonet._io.expression.reader import ExpressionLike
from regulonet.workflows._inputs import load_study


def check(expression: ExpressionLike, **inputs: Any) -> MuData:
    """Read and validate the inputs of `rn.workflows.infer`, without fitting.

    Parameters
    ----------
    expression
        The expression data, as in `rn.create`.
    **inputs
        The other inputs, as in `rn.workflows.infer`.

    Returns
    -------
    The container, whose result ``"check"`` lists the findings of `rn.pp.check`.
    """
    mdata = load_study(expression, **inputs)
    pp.check(mdata)
    return mdata
