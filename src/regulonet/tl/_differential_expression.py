"""Differential expression between two conditions."""

from collections.abc import Sequence
from typing import Literal

from mudata import MuData

from regulonet._container import schema
from regulonet._container.genes import get_gene_names, get_gene_symbols
from regulonet._container.step import step
from regulonet._container.store import store_result
from regulonet._methods.conditions.contrast import Contrast, fit_contrast, rank_gene_tests
from regulonet._methods.conditions.peak_contrast import fit_peak_contrast
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option
from regulonet._utils.validation import check_choice


@step
def differential_expression(
    mdata: MuData,
    *,
    contrast: Contrast,
    replicate: str | None = None,
    covariates: Sequence[str] | None = None,
    modality: Literal["rna", "atac"] = "rna",
    layer: str | None = None,
    key_added: str = "differential_expression",
) -> None:
    """Test each gene, or each peak, for a difference between two conditions.

    This is a linear model of the log values with variances moderated towards a trend in the mean, as limma's
    ``eBayes(trend=TRUE)`` (Smyth 2004; Law et al. 2014), so it applies to both arrays and normalised counts. Only the
    samples of the two conditions are fitted. Constant genes, and genes with a mean count below 5, are not tested.

    Parameters
    ----------
    %(mdata)s
    %(contrast)s
    replicate
        The column of the sample table that identifies the donor, animal or culture. Required for single cells, whose
        counts are summed for each replicate; bulk samples of one replicate are averaged. Replicates with both
        conditions are paired. None treats each sample as a replicate.
    covariates
        Columns of the sample table to adjust for, in addition to those declared in `rn.create`.
    modality
        ``"atac"`` tests the peaks. Their counts are summed for each replicate and normalised here. The columns of the
        design are those of ``atac.obs`` or of the paired RNA samples.
    layer
        The layer of ``rna`` to test. None uses the normalised values or, for single cells, the counts.
    %(key_added)s

    Returns
    -------
    None. Writes:

    ``uns["results"][key_added]``
        A row for each ``gene`` (or peak), by ascending p-value: ``mean_expression`` (log₂), ``log2_fold_change``,
        ``statistic``, ``p_value``, ``q_value`` (Benjamini–Hochberg), and ``symbol`` if the genes are IDs. Untested
        genes come last, with NaN.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> rn.tl.differential_expression(mdata, contrast=("condition", "treated", "control"))
    >>> len(rn.get.result(mdata, "differential_expression"))
    200
    """
    check_choice("modality", modality, (schema.RNA, schema.ATAC))
    if modality == schema.RNA:
        tests = fit_contrast(mdata, contrast, replicate=replicate, covariates=covariates, layer=layer).to_gene_table()
        table = rank_gene_tests(tests, get_gene_names(mdata), get_gene_symbols(mdata))
    else:
        if layer is not None:
            raise InputError(t"{Option('layer')} is a layer of 'rna'. The peaks are tested on their counts.")
        tests = fit_peak_contrast(mdata, contrast, replicate=replicate, covariates=covariates).to_gene_table()
        table = rank_gene_tests(tests, schema.as_index(mdata.mod[schema.ATAC].var_names))
    store_result(mdata, key_added, table)
    features = "genes" if modality == schema.RNA else "peaks"
    _, test_level, reference_level = contrast
    log_info(
        f"{(tests['q_value'] < 0.05).sum():,} of {len(tests):,} tested {features} differ between {test_level!r} "
        f"and {reference_level!r} at q < 0.05."
    )
