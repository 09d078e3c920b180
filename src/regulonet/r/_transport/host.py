"""Evaluate the R code of `rn.r` in the R session that hosts Python, so that R users need no rpy2."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from regulonet.r import _session
from regulonet.r._transport.values import Packed, pack_value, unpack_value


def register_host(evaluate_in_r: Callable[..., Packed]) -> None:
    """Route `call_r` through `evaluate_in_r`, the function of that name in r_bridge/R/call.R."""

    def evaluate(guard: str, source: str, arguments: Sequence[np.ndarray]) -> dict[str, Any]:
        values = [array.astype(object if array.dtype.kind in "OU" else float) for array in arguments]
        return unpack_value(evaluate_in_r(guard, source, [pack_value(value) for value in values]))

    _session.set_evaluator(evaluate)
