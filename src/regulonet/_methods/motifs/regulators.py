"""Selection of the regulators among the TFs that have a motif."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.annotation import get_annotated_genes, has_annotation
from regulonet._container.expression import open_stored_expression
from regulonet._container.genes import get_gene_names
from regulonet._container.labels import ExclusionReason
from regulonet._container.measurements import get_raw_layer
from regulonet._container.regulators import get_specified_regulators
from regulonet._methods.motifs.storage import load_motif_regulators
from regulonet._utils.blocks import iterate_blocks
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info, warn
from regulonet._utils.messages import Option, format_values

# Most TFs of a motif collection have a gene in any species, so a lower fraction indicates mismatched identifiers.
MIN_MEASURED_FRACTION = 0.05

# The identifiers of HOCOMOCO, HOMER, TRANSFAC and CIS-BP. JASPAR's motifs, and plain names, state a gene's symbol.
_NON_SYMBOL_IDENTIFIER = r"[_(/$]|\.H1\d"

_IDENTIFIER_HINT = (
    t"To translate the names, pass a gene map ({Option('gene_map')}), an ortholog table ({Option('orthologs')}) "
    t"or a more complete annotation. For human or mouse data, pass {Option('species')}."
)


@dataclass(frozen=True)
class MotifRegulators:
    """The outcome of `select_motif_regulators`."""

    # ``motif`` and ``regulator`` of the selected TFs, sorted by regulator and then motif.
    pairs: pd.DataFrame
    # All TFs that have a motif.
    motif_tfs: pd.Index
    # The `ExclusionReason` of each TF that has a motif or is in the TF list, for ``tf.var["left_out"]``.
    exclusion_reasons: pd.Series


def _classify_expression(mdata: MuData, tfs: pd.Index) -> pd.Series:
    """Return the `ExclusionReason` of each of `tfs`: not measured, zero in every sample, or none."""
    expression = open_stored_expression(mdata, get_raw_layer(mdata))
    expression = expression.select_genes(tfs.intersection(expression.genes))
    is_expressed = np.any([np.nan_to_num(block).any(axis=0) for _, block in iterate_blocks(expression)], axis=0)
    reasons = np.where(is_expressed, ExclusionReason.NONE.value, ExclusionReason.NOT_EXPRESSED.value)
    return pd.Series(reasons, expression.genes, dtype=object).reindex(
        tfs, fill_value=ExclusionReason.NOT_MEASURED.value
    )


def _mark_unresolved_names(mdata: MuData, pairs: pd.DataFrame, reasons: pd.Series) -> pd.Series:
    """Return `reasons`, in which a name taken from a motif's identifier is unresolved if no annotated gene has it."""
    if not has_annotation(mdata):
        return reasons
    genes = get_annotated_genes(mdata)
    is_gene = reasons.index.str.casefold().isin({name.casefold() for name in (*genes["name"], *genes["symbol"])})
    is_derived = reasons.index.isin(pairs["regulator"][pairs["motif"].str.contains(_NON_SYMBOL_IDENTIFIER)])
    return reasons.mask(
        (reasons == ExclusionReason.NOT_MEASURED) & is_derived & ~is_gene, ExclusionReason.UNRESOLVED.value
    )


def select_motif_regulators(mdata: MuData, key: str, *, require_expression: bool = False) -> MotifRegulators:
    """Return the TFs of the scan `key` that may be regulators, and why the others may not.

    A TF must be in the TF list, if there is one. Without a list, or with `require_expression`, it must be expressed.
    """
    pairs = load_motif_regulators(mdata, key)
    specified = get_specified_regulators(mdata)
    motif_tfs = schema.as_index(pairs["regulator"].unique()).sort_values()
    if require_expression or (specified is None and mdata.mod[schema.RNA].n_obs):
        reasons = _mark_unresolved_names(mdata, pairs, _classify_expression(mdata, motif_tfs))
    else:
        reasons = pd.Series(ExclusionReason.NONE.value, index=motif_tfs, dtype=object)
    if specified is not None:
        reasons = reasons.where(motif_tfs.isin(specified), ExclusionReason.NOT_LISTED.value)
        reasons = reasons.reindex(motif_tfs.union(specified), fill_value=ExclusionReason.NO_MOTIF.value)
    is_selected = pairs["regulator"].isin(reasons.index[reasons == ExclusionReason.NONE])
    return MotifRegulators(pairs[is_selected].sort_values(["regulator", "motif"]), motif_tfs, reasons)


def check_motif_regulators(mdata: MuData, selection: MotifRegulators) -> None:
    """Log the excluded TFs. Warn if almost none is measured, and raise `InputError` if none is selected."""
    reasons = selection.exclusion_reasons
    n_selected = (reasons == ExclusionReason.NONE).sum()
    if not n_selected:
        if (specified := get_specified_regulators(mdata)) is None:
            candidates = f"the expression data has {format_values(get_gene_names(mdata))}"
        else:
            candidates = f"the TF list has {format_values(specified)}"
        raise InputError(
            t"No TF with a motif can be used. The motifs name {format_values(selection.motif_tfs)}; {candidates}. "
            t"{_IDENTIFIER_HINT}"
        )
    for reason in (ExclusionReason.NOT_MEASURED, ExclusionReason.NOT_EXPRESSED, ExclusionReason.NO_MOTIF):
        if len(excluded := reasons.index[reasons == reason]):
            log_info(f"Excluded {len(excluded):,} of {len(reasons):,} TFs ({reason}): {format_values(excluded)}.")
    if len(unresolved := reasons.index[reasons == ExclusionReason.UNRESOLVED]):
        log_info(
            t"Excluded {len(unresolved):,} of {len(reasons):,} TFs (unresolved name): {format_values(unresolved)} "
            t"match no gene of the expression data or the annotation. {Option('motif_tfs')} assigns motifs to genes."
        )
    if reasons.isin([ExclusionReason.NOT_MEASURED, ExclusionReason.UNRESOLVED]).mean() > 1 - MIN_MEASURED_FRACTION:
        warn(
            t"Only {n_selected:,} of the motifs' {len(selection.motif_tfs):,} TFs are in the expression data. "
            t"{_IDENTIFIER_HINT}"
        )
