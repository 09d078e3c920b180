"""Parse NumPy-style docstrings."""

import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Docstring:
    """The parts of a docstring, as reStructuredText."""

    summary: str
    description: str
    parameters: dict[str, str]
    # The other sections, by heading.
    sections: dict[str, str]


def parse_docstring(function: Callable[..., object]) -> Docstring:
    """Return the parts of the docstring of `function`."""
    introduction, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", str(inspect.getdoc(function)), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    entries = re.findall(r"^\**(\w+)\n((?: .*\n|\n)+)", sections.pop("Parameters", ""), re.MULTILINE)
    summary, _, description = introduction.partition("\n\n")
    return Docstring(
        summary=" ".join(summary.split()),
        description=description.strip(),
        parameters={name: textwrap.dedent(text).strip() for name, text in entries},
        sections=sections,
    )
