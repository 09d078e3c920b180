"""The command line: argument parsing over `regulonet.workflows`, and nothing else."""

import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cyclopts import App, CycloptsError, Parameter

from regulonet._utils.exceptions import InputError, RegulonetWarning
from regulonet._utils.logging import logger
from regulonet._utils.messages import Syntax, format_message
from regulonet.cli._options import DEFAULT_RUN
from regulonet.cli._syntax import CommandLineSyntax, list_flags

COMMANDS = {
    "demo": "Infer a network from a simulated study, and score it against the truth.",
    "find-drivers": "Find the TFs that drive a contrast, from counts, a table of statistics or gene lists.",
    "infer": "Infer a network from expression and a prior, or from peaks and a genome.",
    "check": "Validate the inputs of infer, and report mismatches.",
    "scan": "Find motif sites in peaks.",
    "trenco": "Build a network for each sample from enhancers, TADs and motifs (TReNCo).",
    "timecourse": "Find the regulators of a time course (Ramsey's time-lagged correlation).",
    "llm3d": "Find the binding sites that act on a function's genes (LLM3D).",
    "report": "Write the HTML report of a stored result.",
}

app = App(
    name="regulonet",
    help="Infer which transcription factors regulate which genes.",
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
)
for index, (name, summary) in enumerate(COMMANDS.items()):
    function = name.replace("-", "_")
    app.command(f"regulonet.cli._{function}:{function}", name=name, help=summary, sort_key=index)


@contextmanager
def _print_messages(syntax: Syntax) -> Iterator[None]:
    """Print log messages and `RegulonetWarning`s in `syntax`. Warnings of dependencies are meant for programmers."""

    def show_warning(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, RegulonetWarning):
            print(f"Warning: {format_message(message, syntax)}", file=sys.stderr)

    def respell_record(record: logging.LogRecord) -> bool:
        record.msg = format_message(record.msg, syntax)
        return True

    with warnings.catch_warnings(action="default", category=RegulonetWarning):
        warnings.showwarning = show_warning
        logger.addFilter(respell_record)
        try:
            yield
        finally:
            logger.removeFilter(respell_record)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Invalid input produces one message and no traceback."""
    syntax = CommandLineSyntax()
    try:
        command, bound, _ = app.parse_args(arguments, exit_on_error=False, print_error=False)
        syntax = CommandLineSyntax(list_flags(command))
        with _print_messages(syntax), bound.arguments.get("run", DEFAULT_RUN).connect_workers():
            command(*bound.args, **bound.kwargs)
    except (InputError, CycloptsError, OSError) as error:
        print(f"Error: {format_message(error, syntax)}", file=sys.stderr)
        return 2 if isinstance(error, CycloptsError) else 1
    except MemoryError as error:
        detail = f" ({error})" if str(error) else ""
        print(f"Error: Out of memory{detail}. Request more memory, or pass fewer --jobs or less data.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Earlier output is unchanged.", file=sys.stderr)
        return 130
    return 0
