"""Sums of single cells into bulk-like samples."""

from collections.abc import Sequence

import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.counts import MIN_PSEUDOBULK_CELLS, require_counts
from regulonet._container.regulators import get_regulator_table
from regulonet._container.step import step
from regulonet._methods.preprocessing.pseudobulk import (
    build_summed_container,
    initialize_summed_container,
    sum_modalities,
)
from regulonet._utils.docs import expand_docstring
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import collect_messages, log_info, record_messages


@expand_docstring
def pseudobulk(
    mdata: MuData, groupby: str | Sequence[str], *, min_cells: int = MIN_PSEUDOBULK_CELLS, layer: str | None = None
) -> MuData:
    """Sum the counts of each group of cells, in RNA and in ATAC, into a new container. `mdata` is not changed.

    ATAC cells are grouped with the RNA cells of the same barcode or, if unpaired, by the same columns of ``atac.obs``.
    TF-IDF values are never summed: without a layer of counts, each peak gets the number of cells in which it is open.

    Parameters
    ----------
    %(mdata)s
    groupby
        Columns of the sample table, such as ``["donor", "cell_type"]``. Each combination of values becomes a sample.
    min_cells
        The minimum number of cells in a group. Smaller groups are excluded and logged.
    layer
        The layer of RNA counts. None uses `X` or, if that was processed, a layer of counts.

    Returns
    -------
    A container whose sample table has ``n_cells`` and every column that is constant within the groups. Genes, peaks,
    TF lists, priors, motifs and links are copied; activities, networks and results are not.

    Examples
    --------
    >>> import regulonet as rn
    >>> cells = rn.datasets.simulate(cells=400, n_genes=100, n_tfs=10)
    >>> int(rn.pp.pseudobulk(cells, "donor")["rna"].obs["n_cells"].sum())
    400
    """
    schema.check_container(mdata)
    columns = [groupby] if isinstance(groupby, str) else list(dict.fromkeys(groupby))
    if not columns:
        raise InputError("groupby must name at least one column of the sample table.")
    with collect_messages() as messages:
        modalities = sum_modalities(mdata, require_counts(mdata, layer, "Pseudobulk"), columns, min_cells)
    result = build_summed_container(mdata, modalities)
    _pseudobulk(result, columns, min_cells, get_regulator_table(mdata), messages)
    return result


@step
def _pseudobulk(mdata: MuData, groupby: list[str], min_cells: int, regulators: pd.DataFrame, notes: list[str]) -> None:
    """Initialise the summed container as its first step. The step log stores this function's name and parameters."""
    record_messages(notes)
    sample_table = mdata.mod[schema.RNA].obs
    initialize_summed_container(mdata, regulators)
    schema.update_settings(mdata, scale="counts", cells=False, metacells=False)
    log_info(f"Summed {sample_table['n_cells'].sum():,} cells into {len(sample_table):,} samples.")
