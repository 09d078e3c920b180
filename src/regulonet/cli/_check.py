"""``regulonet check``."""

import logging
import warnings
from typing import Annotated

from cyclopts import Parameter

from regulonet._utils.logging import logger
from regulonet.cli._options import DEFAULT_RUN, RunOptions
from regulonet.cli._study import StudyOptions

# `check` accepts every option of `infer`, so that it can replace it on any command line.
Unused = Annotated[str | None, Parameter(show=False)]


def check(
    *,
    study: StudyOptions,
    activity: str | None = None,
    method: Unused = None,
    groupby: Unused = None,
    cell_types: Unused = None,
    edges_per_gene: Unused = None,
    gold: Unused = None,
    contrast: Annotated[tuple[str, str, str] | None, Parameter(show=False)] = None,
    replicate: Unused = None,
    run: Annotated[RunOptions, Parameter(show=False)] = DEFAULT_RUN,
) -> None:
    """Validate the inputs of infer, and report mismatches. Nothing is written.

    Parameters
    ----------
    activity
        A file of regulators × samples.
    """
    from regulonet import get, workflows

    level = logger.level
    # The findings repeat every log message and warning.
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            mdata = workflows.check(activity=activity, n_jobs=run.jobs, **study.to_kwargs())
    finally:
        logger.setLevel(level)
    for finding in get.result(mdata, "check").itertuples():
        print(f"{'Warning: ' if finding.level == 'warning' else ''}{finding.message}")
