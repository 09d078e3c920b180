"""R's spelling of the functions, options and values that messages name."""

import json
import math

from regulonet._utils.messages import Function, Option, Syntax

_NAMESPACE_PREFIXES = {"pl": "plot_", "workflows": "workflow_"}


def to_r_name(name: str) -> str:
    """Return the R function that wraps a public function, such as ``rn_plot_network`` for ``pl.network``."""
    namespace, _, function = name.rpartition(".")
    if namespace == "report":
        return "rn_report"
    return f"rn_{_NAMESPACE_PREFIXES.get(namespace, '')}{function}"


def format_literal(value: object) -> str:
    """Return `value` as R code."""
    match value:
        case None:
            return "NULL"
        case bool():
            return "TRUE" if value else "FALSE"
        case str():
            return json.dumps(value, ensure_ascii=False)
        case list() | tuple():
            return f"c({', '.join(map(format_literal, value))})"
        case dict():
            entries = [f"{format_literal(str(key))} = {format_literal(item)}" for key, item in value.items()]
            return f"list({', '.join(entries)})"
        case float() if math.isinf(value):
            return "Inf" if value > 0 else "-Inf"
        case _:
            return str(value)


class RSyntax(Syntax):
    """Spells options and functions as in the R package."""

    def format_option(self, option: Option) -> str:
        """Return ``name=`` or ``name=value``, with the value as an R literal."""
        return f"{option.name}=" if option.value is ... else f"{option.name}={format_literal(option.value)}"

    def format_function(self, function: Function) -> str:
        """Return the name of the R wrapper."""
        return to_r_name(function.name)


R_SYNTAX = RSyntax()
