"""Read the main matrix of a loom file. anndata's reader is not used, because it requires loompy."""

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from regulonet._io.expression import backed
from regulonet._io.files import PathLike, require_path
from regulonet._io.tables.reader import find_column, find_role_column
from regulonet._utils.blocks import split_rows
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import format_values

# Memory use for each nonzero value, while the blocks are stacked.
_BYTES_PER_VALUE = 16


def _read_attributes(group: h5py.Group, name_labels: tuple[str, ...], path: PathLike) -> pd.DataFrame:
    """Return the one-dimensional attributes in `group`, indexed by the first of `name_labels` among them."""
    vectors = {name: node for name, node in group.items() if node.ndim == 1 and node.dtype.names is None}
    table = pd.DataFrame(
        {name: (node.asstr() if node.dtype.kind in "OS" else node)[:] for name, node in vectors.items()}
    )
    if (column := find_column(table, name_labels)) is None:
        raise InputError(
            f"{path} needs one of the attributes {format_values(name_labels)}; it has {format_values(table)}."
        )
    return table.drop(columns=column).set_axis(pd.Index(table[column].astype(str).tolist(), dtype=object), axis=0)


def read_loom(path: PathLike) -> AnnData:
    """Read cells × genes as a sparse matrix, with the attributes of both."""
    try:
        with h5py.File(require_path(path)) as file:
            n_genes, n_cells = file["matrix"].shape
            backed.check_sample_count(n_cells)
            obs = _read_attributes(file["col_attrs"], ("CellID", "obs_names", "cell_names", "barcode"), path)
            var = _read_attributes(file["row_attrs"], ("Accession", "ensembl_ids", "Gene", "var_names"), path)
            blocks = []
            value_count = 0
            for cells in split_rows(n_cells, n_genes):
                blocks.append(sparse.csr_matrix(file["matrix"][:, cells].T, dtype=np.float32))
                value_count += blocks[-1].nnz
                backed.check_loadable(value_count * _BYTES_PER_VALUE, f"Reading {path}", "Convert it to .h5ad.")
    except (OSError, KeyError) as error:
        raise InputError(f"{path} cannot be read as a loom file: {error}") from error
    if (symbol_column := find_role_column(var, "symbol", "gene")) is not None:
        var = var.rename(columns={symbol_column: "symbol"})
    return AnnData(sparse.vstack(blocks, format="csr"), obs=obs, var=var)
