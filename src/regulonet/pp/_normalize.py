"""Normalisation of counts and linear values to the log₂ scale that the fits read."""

from typing import Literal

from mudata import MuData

from regulonet._container import provenance, schema
from regulonet._container.counts import remove_normalized, store_normalized
from regulonet._container.layers import get_gene_mask
from regulonet._container.measurements import check_declared_counts, get_raw_layer, get_scale, is_single_cell
from regulonet._container.step import step
from regulonet._methods.preprocessing.normalization import (
    log_genes_only_in_raw,
    normalize_bulk,
    normalize_cells,
    normalize_to_tpm,
)
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Function, Option
from regulonet._utils.validation import check_choice

Method = Literal["auto", "vst", "log", "cells", "tpm"]

_METHOD_DESCRIPTIONS = {
    "vst": "median-of-ratios size factors and a variance-stabilising transform",
    "log": "median-of-ratios size factors and log2(x + 1)",
    "cells": "each cell's total as its size factor, and log2(x + 1)",
    "tpm": "log2(TPM + 1)",
}


@step
def normalize(mdata: MuData, *, method: Method = "auto", lengths: str | None = None, layer: str | None = None) -> None:
    """Remove differences in sequencing depth, and transform the values to a log₂ scale.

    Logarithms of raw counts, such as log₂(count + 1), are converted back to counts first. Other values on a log scale
    are not changed. Normalised values whose inputs have changed since are replaced, or else removed.

    Parameters
    ----------
    %(mdata)s
    method
        ``"auto"`` chooses by the kind of data, whether it is stored dense or sparse:

        - ``"vst"``, for bulk counts, integer or fractional: DESeq2's median-of-ratios size factors and its blind
          variance-stabilising transform (Love, Huber and Anders 2014).
        - ``"log"``, for TPM, RPKM and intensities: log₂(1 + x / size factor), with the same size factors.
        - ``"cells"``, for single cells: the same, with each cell's total over the median total. The result is sparse.

        ``"tpm"`` computes log₂(TPM + 1), and is never chosen automatically. An explicit method also sets whether later
        steps treat the samples as single cells.
    lengths
        The column of ``rna.var`` with the transcript lengths that ``"tpm"`` needs for counts.
    layer
        The layer to normalise. None uses `X` or, if that was processed, a layer of counts.

    Returns
    -------
    None. Writes:

    ``rna.layers["regulonet"]``
        The log₂ values, which later steps read by default. Single-cell counts on disk get no layer: they are
        normalised on read, to the same values.
    ``rna.obs["size_factor"]``
        Each sample's size factor.

    Examples
    --------
    >>> import pandas as pd, regulonet as rn
    >>> mdata = rn.create(pd.DataFrame({"Rorc": [10, 40], "Maf": [50, 200], "Il17a": [0, 900]}, index=["a", "b"]))
    >>> rn.pp.normalize(mdata)
    >>> mdata["rna"].obs["size_factor"].round(2).tolist()
    [0.5, 2.0]
    """
    check_choice("method", method, ("auto", *_METHOD_DESCRIPTIONS))
    rna = mdata.mod[schema.RNA]
    source_layer = layer or get_raw_layer(mdata)
    if not rna.n_obs:
        raise InputError("There is no expression to normalise: the container has no samples.")
    if provenance.find_changed_inputs(mdata, f"{schema.RNA}/{schema.NORMALIZED}"):
        log_info("Removed the earlier normalised values, since their inputs have changed.")
        remove_normalized(mdata)
    normalized_by = schema.get_settings(mdata).normalized_by
    if normalized_by and schema.NORMALIZED in rna.layers and method == "auto" and layer is None:
        log_info(t"Kept the normalisation from {normalized_by}. Pass {Option('method')} to replace it.")
        return
    log_genes_only_in_raw(mdata)
    if method != "auto":
        schema.update_settings(mdata, cells=method == "cells")
    scale = get_scale(mdata, source_layer)
    if scale == "log":
        log_info(f"The values in {source_layer!r} are logarithms already, so nothing was normalised.")
        return

    counts = scale == "counts"
    if source_layer == "X" and schema.get_settings(mdata).scale == "counts":
        check_declared_counts(rna)
    if source_layer == schema.UNLOGGED:
        log_info("The values are logarithms of raw counts, so the counts are recovered and normalised.")
    elif source_layer != "X" and layer is None:
        log_info(f"Using the counts in layer {source_layer!r}, since X has been processed.")
    if method == "vst" and not counts:
        raise InputError(
            t"{Option('method', 'vst')} needs counts, but {source_layer!r} has linear values. "
            t"If they are counts, pass {Option('scale', 'counts')} to {Function('create')}."
        )
    if method == "auto":
        bulk_method: Method = "vst" if counts else "log"
        method = "cells" if is_single_cell(mdata) else bulk_method
    if n_non_genes := int((~get_gene_mask(rna)).sum()):
        log_info(f"{n_non_genes:,} features are not genes, by var['feature_types']. Their normalised values are 0.")
    provenance.record_input(mdata, f"{schema.RNA}/{source_layer}")
    match method:
        case "cells":
            values, factors = normalize_cells(rna, source_layer, counts=counts)
        case "tpm":
            values, factors = normalize_to_tpm(mdata, source_layer, counts=counts, length_column=lengths)
        case _:
            values, factors = normalize_bulk(mdata, source_layer, counts=counts, stabilize=method == "vst")
    store_normalized(mdata, values, factors)
    # The report's methods section quotes this message.
    log_info(f"Normalised the {'counts' if counts else 'linear values'}: {_METHOD_DESCRIPTIONS[method]}.")
