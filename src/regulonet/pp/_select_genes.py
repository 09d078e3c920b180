"""Selection of the genes to model and the regulators to consider."""

from collections.abc import Sequence
from typing import cast

import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.labels import REASON_COLUMN, ExclusionReason
from regulonet._container.regulators import (
    annotate_regulators,
    get_regulator_table,
    get_specified_regulators,
    specify_regulators,
)
from regulonet._container.step import step
from regulonet._methods.conditions.contrast import Contrast, fit_contrast
from regulonet._methods.preprocessing.gene_selection import (
    compute_variability,
    get_eligible_regulators,
    get_eligible_target_mask,
    restrict_selection,
    select_expressed_genes,
    select_most_variable,
)
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import format_values
from regulonet._utils.validation import check_range


@step
def select_genes(
    mdata: MuData,
    *,
    contrast: Contrast | Sequence[Contrast] | None = None,
    fdr: float = 0.1,
    min_log2_fold_change: float = 0.58,
    replicate: str | None = None,
    n_variable: int | None = None,
    keep_regulators: bool = False,
    layer: str | None = None,
) -> None:
    """Restrict the targets and the regulators, within any lists that were specified.

    By default this drops only barely expressed genes: a few samples that express a gene, such as one small group, are
    enough to keep it. Regulators without measured mRNA are always kept. Call it after adding the prior, whose
    regulators are the candidates if there is no TF list. A second call replaces the first.

    Parameters
    ----------
    %(mdata)s
    contrast
        ``(column, test, reference)``, or a list of them: keep the genes that are differentially expressed in any, as
        in Miraldi et al. (2019). `rn.tl.differential_expression` describes the test. None tests nothing.
    %(fdr)s
    min_log2_fold_change
        The minimum absolute log₂ fold change of a differentially expressed gene.
    %(replicate)s
    n_variable
        Keep at most this many targets, and as many regulators: the most variable of each. In cells, variance is
        measured relative to its trend in the mean. None sets no limit.
    keep_regulators
        Whether to keep every expressed regulator, since a TF's activity can change while its mRNA does not.
    layer
        The layer of log values for `contrast` and `n_variable`. None uses the normalised values.

    Returns
    -------
    None. Writes:

    ``rna.var``
        ``is_target``, and the reason for exclusion as ``not_selected``.
    ``mdata["tf"].var``
        ``is_listed`` and ``not_selected``, if any regulator is excluded.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> rn.pp.select_genes(mdata, n_variable=50)
    >>> int(mdata["rna"].var["is_target"].sum())
    50
    """
    if n_variable is not None:
        check_range("n_variable", n_variable, minimum=1)
    expressed = select_expressed_genes(mdata)
    selection = expressed
    if contrast is not None:
        differential_genes = _find_differential_genes(mdata, contrast, fdr, min_log2_fold_change, replicate, layer)
        selection = restrict_selection(selection, differential_genes, ExclusionReason.NOT_DIFFERENTIAL)

    regulators = get_eligible_regulators(mdata)
    target_selection = selection[get_eligible_target_mask(mdata)]
    regulator_selection = selection[regulators.intersection(selection.index)]
    if n_variable is not None:
        variability = compute_variability(mdata, layer)
        target_selection = select_most_variable(target_selection, variability, n_variable)
        regulator_selection = select_most_variable(regulator_selection, variability, n_variable)
    if keep_regulators:
        regulator_selection = expressed
    no_reason = ExclusionReason.NONE.value
    regulator_selection = regulator_selection.reindex(regulators, fill_value=no_reason)

    _report_selection(target_selection, "targets")
    if (regulator_selection != no_reason).any() or REASON_COLUMN in get_regulator_table(mdata):
        _report_selection(regulator_selection, "regulators")
        if get_specified_regulators(mdata) is None:
            schema.update_settings(mdata, regulators_unlisted=True)
        specify_regulators(mdata, regulators[regulator_selection == no_reason], "the selection")
        annotate_regulators(mdata, **{REASON_COLUMN: regulator_selection})
    schema.write_column(mdata, "var", "is_target", target_selection == no_reason)
    schema.write_column(mdata, "var", REASON_COLUMN, target_selection.reindex(selection.index, fill_value=no_reason))


def _find_differential_genes(
    mdata: MuData,
    contrast: Contrast | Sequence[Contrast],
    fdr: float,
    min_log2_fold_change: float,
    replicate: str | None,
    layer: str | None,
) -> pd.Index:
    is_single_contrast = len(contrast) == 0 or isinstance(contrast[0], str)
    genes: list[str] = []
    for item in cast(Sequence[Contrast], [contrast] if is_single_contrast else contrast):
        tests = fit_contrast(mdata, item, replicate=replicate, covariates=None, layer=layer).to_gene_table()
        is_differential = (tests["q_value"] <= fdr) & (tests["log2_fold_change"].abs() >= min_log2_fold_change)
        genes.extend(tests.index[is_differential])
    return schema.as_index(genes)


def _report_selection(selection: pd.Series, description: str) -> None:
    """Log the excluded genes by reason, or raise `InputError` if all are excluded."""
    is_excluded = selection != ExclusionReason.NONE
    if is_excluded.all():
        raise InputError(f"No {description} pass the selection. Reasons: {format_values(selection.unique())}.")
    for reason, genes in selection[is_excluded].groupby(selection).groups.items():
        log_info(f"Dropped {len(genes):,} of {len(selection):,} {description} ({reason}): {format_values(genes)}.")
