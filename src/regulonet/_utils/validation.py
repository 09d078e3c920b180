"""Checks of parameter values, with one message template for each kind."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Literal

from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import format_values

# Ranges of the options that mean the same in every function, as arguments of `check_range`.
_SHARED_RANGES: dict[str, dict[str, Any]] = {
    "fdr": {"minimum": 0, "maximum": 1, "closed": "right"},
    "edges_per_gene": {"minimum": 0, "closed": "right"},
    "max_edges": {"minimum": 1, "integer": True},
    "n_jobs": {"integer": True},
}


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Raise `InputError` unless `value` is one of `choices`."""
    choices = list(choices)
    if value not in choices:
        raise InputError(f"{name} must be one of {format_values(choices, 20)}, not {value!r}.")


def check_range(
    name: str,
    value: object,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    *,
    closed: Literal["both", "left", "right", "neither"] = "both",
    integer: bool = False,
) -> None:
    """Raise `InputError` unless `value` is a number in the interval. `closed` names the bounds that it includes."""
    includes_minimum = closed in ("both", "left")
    includes_maximum = closed in ("both", "right")
    if isinstance(value, Integral if integer else Real):
        number = float(value)
        if (
            minimum < number < maximum
            or (includes_minimum and number == minimum)
            or (includes_maximum and number == maximum)
        ):
            return
    bounds = []
    if math.isfinite(minimum):
        bounds.append(f" {'>=' if includes_minimum else '>'} {minimum:,}")
    if math.isfinite(maximum):
        bounds.append(f" {'<=' if includes_maximum else '<'} {maximum:,}")
    raise InputError(f"{name} must be {'an integer' if integer else 'a number'}{' and'.join(bounds)}, not {value!r}.")


def check_shared_options(arguments: Mapping[str, object]) -> None:
    """Check the range of each shared option among `arguments`. None is left to the function."""
    for name, constraint in _SHARED_RANGES.items():
        if arguments.get(name) is not None:
            check_range(name, arguments[name], **constraint)
