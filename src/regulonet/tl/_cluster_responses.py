"""Two clusters of genes, by the series in which they respond more."""

from collections.abc import Sequence

import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.genes import get_target_genes
from regulonet._container.labels import format_label
from regulonet._container.step import step
from regulonet._container.store import check_key, store_result
from regulonet._methods.timecourse.data import load_time_courses, require_design, store_design
from regulonet._methods.timecourse.gene_selection import select_varying_genes
from regulonet._methods.timecourse.responses import compare_responses, summarize_response
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option, format_values
from regulonet._utils.validation import check_range


@step
def cluster_responses(
    mdata: MuData,
    *,
    time: str | None = None,
    series: str | Sequence[str] | None = None,
    reference: str | None = None,
    compare: Sequence[str] | None = None,
    fdr: float = 0.05,
    min_difference: float = 0.5,
    layer: str | None = None,
    key_added: str = "cluster_responses",
) -> None:
    """Split the regulated genes of two time series A and B into ``"A > B"`` and ``"B > A"`` (Geeven et al. 2011).

    ``"A > B"`` has the genes that are induced in A or repressed in B, by the sign of their score on each series' first
    principal component. Genes that are regulated in the same direction in both are assigned by their mean change.
    `rn.tl.llm3d` and `rn.tl.mgsi` then use these clusters.

    Parameters
    ----------
    %(mdata)s
    %(time)s
    %(series)s
    %(reference)s
    compare
        The names of the two series. None requires that there are exactly two.
    fdr
        A gene is regulated if it has a trend at this FDR. In a series without replicates or with fewer than four
        times, it must change twofold instead.
    min_difference
        A gene that is regulated in the same direction in both series is clustered only if its mean log₂ changes differ
        by this much. The paper uses 0.
    %(layer)s
    key_added
        The key of the result. A key other than the default also names the column of ``rna.var``.

    Returns
    -------
    None. Writes:

    ``rna.var["cluster"]``
        Each clustered gene's cluster.
    ``uns["results"][key_added]``
        Each clustered ``gene`` and its ``cluster``, with ``mean_first``, ``direction_first``, ``mean_second`` and
        ``direction_second``. A direction is 1, −1, or 0 if the gene is not regulated in that series.

    Examples
    --------
    >>> import pandas as pd, regulonet as rn
    >>> table = pd.DataFrame({"Atf3": [5.0, 9.0, 5.0, 5.2], "Nefh": [9.0, 7.0, 9.0, 8.9]}, index=list("abcd"))
    >>> samples = pd.DataFrame({"days": [0, 3, 0, 3], "injury": ["SN", "SN", "DR", "DR"]}, index=table.index)
    >>> mdata = rn.create(table, samples=samples)
    >>> rn.tl.cluster_responses(mdata, time="days", series="injury")
    >>> mdata["rna"].var["cluster"].tolist()
    ['SN > DR', 'DR > SN']
    """
    check_key(key_added)
    check_range("min_difference", min_difference, 0)
    design = require_design(mdata, time, series, reference)
    courses = load_time_courses(mdata, design, layer)
    available = [name for name, _, times in courses.iterate_series() if len(times) > 1]
    names = available if compare is None else list(map(format_label, compare))
    if len(names) != 2 or len(set(names) & set(available)) != 2:
        raise InputError(t"{Option('compare')} must name two of the series, which are {format_values(available, 20)}.")
    genes = select_varying_genes(courses, get_target_genes(mdata))
    first, second = (summarize_response(courses.select_series([name]), genes, fdr) for name in names)
    labels = {1: f"{names[0]} > {names[1]}", -1: f"{names[1]} > {names[0]}"}
    clusters = compare_responses(first, second, min_difference).map(labels).dropna()
    if clusters.empty:
        raise InputError(
            t"No gene responds differently in {names[0]!r} and {names[1]!r}. "
            t"Increase {Option('fdr')}, or decrease {Option('min_difference')}."
        )
    table = pd.DataFrame({"cluster": clusters}).join(first.add_suffix("_first")).join(second.add_suffix("_second"))
    column = "cluster" if key_added == "cluster_responses" else key_added
    schema.write_column(mdata, "var", column, clusters.astype("category"))
    store_result(mdata, key_added, table.sort_values("cluster", kind="stable").reset_index(names="gene"))
    store_design(mdata, design)
    sizes = " and ".join(f"{(clusters == label).sum():,} genes in {label!r}" for label in labels.values())
    log_info(f"There are {sizes}.")
