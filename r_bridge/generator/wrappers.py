"""The R signature and definition of a public Python function."""

import inspect
import textwrap
import tomllib
from dataclasses import dataclass
from pathlib import Path

from mudata import MuData

from r_bridge.generator.docstrings import Docstring, parse_docstring
from regulonet._container.create import create
from regulonet.r._transport.arguments import get_signature
from regulonet.r._transport.helpers import get_public_object
from regulonet.r._transport.syntax import format_literal, to_r_name

OVERRIDES = tomllib.loads(Path(__file__).with_name("overrides.toml").read_text("utf-8"))
LINE_WIDTH = 80


@dataclass(frozen=True)
class Argument:
    """A formal argument in R. `default` is R code, or None if the argument is required."""

    name: str
    default: str | None
    description: str


@dataclass(frozen=True, kw_only=True)
class Wrapper:
    """An R function that calls the Python function `name` through `runner`, a function of R/call.R."""

    name: str
    runner: str
    arguments: list[Argument]
    docstring: Docstring

    @property
    def r_name(self) -> str:
        """The name of the R function."""
        return to_r_name(self.name)

    @property
    def namespace(self) -> str:
        """The Python namespace, such as ``tl``, or an empty string."""
        return self.name.rpartition(".")[0]

    @property
    def overrides(self) -> dict[str, str]:
        """The function's entry of overrides.toml."""
        return OVERRIDES["functions"].get(self.name, {})


def _select_runner(name: str, signature: inspect.Signature) -> str:
    if "mdata" not in signature.parameters:
        return "call_python"
    if name.startswith("pl."):
        return "run_plot"
    if signature.return_annotation is None and "path" in signature.parameters:
        return "run_writer"
    return "run_step" if signature.return_annotation in (None, MuData) else "run_query"


def _describe_argument(parameter: inspect.Parameter, docstring: Docstring) -> Argument:
    if parameter.name == "mdata":
        return Argument("study", None, OVERRIDES["arguments"]["study"])
    if parameter.name == "ax":
        return Argument("file", "NULL", OVERRIDES["arguments"]["file"])
    description = docstring.parameters[parameter.name]
    if parameter.kind is parameter.VAR_KEYWORD:
        return Argument("...", None, description)
    if objects := OVERRIDES["objects"].get(parameter.name):
        description = f"{description}\n\n{objects}"
    default = None if parameter.default is parameter.empty else format_literal(parameter.default)
    return Argument(parameter.name, default, description)


def _list_arguments(signature: inspect.Signature, docstring: Docstring, leading: str | None) -> list[Argument]:
    """Return the required arguments, then `leading`, then the others."""
    arguments = [_describe_argument(parameter, docstring) for parameter in signature.parameters.values()]
    names = {argument.name for argument in arguments}
    if "..." in names:
        # Variadic options are forwarded to `create`, so its options are listed too.
        create_docstring = parse_docstring(create)
        options = [option for option in get_signature(create).parameters.values() if option.name not in names]
        arguments += [_describe_argument(option, create_docstring) for option in options]
    if names & {"expression", "annotation"} and "org_db" not in names:
        arguments.append(Argument("org_db", "NULL", OVERRIDES["arguments"]["org_db"]))
    first_name = arguments[0].name

    def get_rank(argument: Argument) -> int:
        if argument.name == "...":
            # R matches the arguments after the dots exactly, so they cannot capture a variadic option by its prefix.
            return 2
        if argument.name == first_name or argument.default is None:
            return 0
        return 1 if argument.name == leading else 3

    return sorted(arguments, key=get_rank)


def describe_wrapper(name: str) -> Wrapper:
    """Return the wrapper of the public function with a dotted `name` such as ``tl.infer``."""
    function = get_public_object(name)
    signature = get_signature(function)
    docstring = parse_docstring(function)
    overrides = OVERRIDES["functions"].get(name, {})
    optional = overrides.get("optional", {})
    arguments = [
        Argument(argument.name, "NULL", f"{argument.description} {optional[argument.name]}")
        if argument.name in optional
        else argument
        for argument in _list_arguments(signature, docstring, overrides.get("leading"))
    ]
    runner = overrides.get("runner") or _select_runner(name, signature)
    return Wrapper(name=name, runner=runner, arguments=arguments, docstring=docstring)


def format_call(head: str, arguments: list[Argument]) -> str:
    """Return ``head(arguments)`` on one line if it fits, and otherwise with one argument on each line."""
    formals = [
        argument.name if argument.default is None else f"{argument.name} = {argument.default}" for argument in arguments
    ]
    line = f"{head}({', '.join(formals)})"
    return line if len(line) <= LINE_WIDTH else f"{head}(\n{textwrap.indent(',\n'.join(formals), '  ')}\n)"


def format_definition(wrapper: Wrapper) -> str:
    """Return the R code that defines `wrapper`."""
    header = format_call(f"{wrapper.r_name} <- function", wrapper.arguments)
    has_study = wrapper.arguments[0].name == "study"
    has_dots = any(argument.name == "..." for argument in wrapper.arguments)
    arguments = f"collect_arguments(environment(){', list(...)' if has_dots else ''})"
    return f'{header} {{\n  {wrapper.runner}("{wrapper.name}", {"study, " if has_study else ""}{arguments})\n}}\n'
