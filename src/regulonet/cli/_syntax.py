"""The command line's spelling of the options in messages."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, is_dataclass

from regulonet._utils.messages import Option, Syntax

# Options whose flag has another name than the Python parameter.
_FLAG_NAMES = {"rng": "seed", "n_jobs": "jobs"}


@dataclass(frozen=True)
class CommandLineSyntax(Syntax):
    """Spells an option as one of the running command's `flags`, or as in Python if the command lacks it."""

    flags: Collection[str] = ()

    def format_option(self, option: Option) -> str:
        """Return ``--name``, ``--no-name`` or ``--name value``."""
        name = _FLAG_NAMES.get(option.name, option.name).replace("_", "-")
        if f"--{name}" not in self.flags or option.value is None:
            return super().format_option(option)
        if option.value is False:
            return f"--no-{name}"
        return f"--{name}" if option.value is True or option.value is ... else f"--{name} {option.value}"


def list_flags(command: Callable[..., object]) -> set[str]:
    """Return the flags of a command, including those of its option groups."""
    names = set()
    for parameter in inspect.signature(command).parameters.values():
        is_group = is_dataclass(parameter.annotation)
        names |= {field.name for field in fields(parameter.annotation)} if is_group else {parameter.name}
    return {f"--{name.replace('_', '-')}" for name in names}
