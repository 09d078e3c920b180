"""Selection of the genes that respond in a time course."""

from collections.abc import Sequence
from typing import get_args

import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.genes import get_target_genes
from regulonet._container.step import step
from regulonet._methods.timecourse.data import load_time_courses, require_design, store_design
from regulonet._methods.timecourse.gene_selection import (
    CHANGING_COLUMN,
    DEFAULT_TREND_FDR,
    SelectionMethod,
    find_changing_genes,
)
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Option
from regulonet._utils.validation import check_choice, check_range


@step
def select_changing_genes(
    mdata: MuData,
    *,
    time: str | None = None,
    series: str | Sequence[str] | None = None,
    reference: str | None = None,
    method: SelectionMethod = "auto",
    fdr: float = DEFAULT_TREND_FDR,
    n_genes: int | None = None,
    min_level: float | None = None,
    layer: str | None = None,
) -> None:
    """Select the targets that change over a time course, for the time-course steps to model.

    `time`, `series` and `reference` are stored as the defaults of later steps.

    Parameters
    ----------
    %(mdata)s
    %(time)s
    %(series)s
    %(reference)s
    method
        ``"trend"`` selects the genes for which, in any series of four or more times, a polynomial in time fits better
        than a constant (Ramsey et al. 2008, with an F test). ``"amplitude"`` selects those that differ most from the
        reference. ``"auto"`` uses the trend if most time points are replicated and at least 300 genes have one.
    fdr
        The false discovery rate of the trend test, within each series.
    n_genes
        Select at most this many genes, by amplitude. With None, ``"amplitude"`` selects the genes that change twofold,
        but at least 300 and at most 2,000.
    min_level
        Select only genes whose replicate mean reaches this log value at some time point. Ramsey's code uses 7. None
        sets no minimum.
    %(layer)s

    Returns
    -------
    None. Writes:

    ``rna.var["is_changing"]``
        Whether each gene was selected.

    Examples
    --------
    >>> import pandas as pd, regulonet as rn
    >>> table = pd.DataFrame({"Fos": [5.0, 9.5, 7.0, 5.5], "Actb": [12.0, 12.1, 11.9, 12.0]}, index=list("abcd"))
    >>> mdata = rn.create(table, samples=pd.DataFrame({"minutes": [0, 30, 60, 120]}, index=table.index))
    >>> rn.pp.select_changing_genes(mdata, time="minutes", n_genes=1)
    >>> mdata["rna"].var["is_changing"].tolist()
    [True, False]
    """
    check_choice("method", method, get_args(SelectionMethod.__value__))
    if n_genes is not None:
        check_range("n_genes", n_genes, 1, integer=True)
    design = require_design(mdata, time, series, reference)
    courses = load_time_courses(mdata, design, layer)
    genes = get_target_genes(mdata)
    if min_level is not None:
        max_levels = (courses.changes.groupby(courses.points["series"]).max() + courses.baselines).max()
        genes = genes.intersection(max_levels.index[max_levels >= min_level])
    selected = find_changing_genes(courses, genes, method, fdr, n_genes)
    if selected.empty:
        raise InputError(
            t"No gene was selected. Increase {Option('fdr')}, decrease {Option('min_level')}, "
            t"or pass {Option('method', 'amplitude')}."
        )
    schema.write_column(mdata, "var", CHANGING_COLUMN, pd.Series(True, index=selected))
    store_design(mdata, design)
