"""Record the Python types that R cannot represent, so that a round trip through R restores them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from regulonet._io.expression.backed import is_on_disk

# A JSON-serialisable description of a value's types. It is stored in the metadata of R objects.
type Layout = dict[str, Any]


def describe_layout(value: Any) -> Layout:
    """Return the layout of a nested structure of dicts, tables and arrays."""
    if isinstance(value, Mapping):
        return {"items": {str(key): describe_layout(item) for key, item in value.items()}}
    if isinstance(value, pd.DataFrame):
        columns = {str(name): describe_layout(column) for name, column in value.items()}
        return {"columns": columns, "index": value.index.name}
    if isinstance(value, list | tuple):
        return {"list": True}
    if isinstance(value, np.ndarray) and value.dtype.names:
        return {"records": True}
    if not hasattr(value, "dtype") or np.isscalar(value):
        return {}
    if isinstance(value.dtype, pd.CategoricalDtype):
        return {"dtype": "category", "categories": str(value.dtype.categories.dtype)}
    if sparse.issparse(value):
        return {"dtype": str(value.dtype), "sparse": type(value).__name__}
    return {"dtype": str(value.dtype)}


def _restore_categories(values: pd.Series | pd.Categorical, layout: Layout) -> pd.Series | pd.Categorical:
    """Cast the categories, which R stores as strings, to their recorded dtype."""
    categorical: Any = values.cat if isinstance(values, pd.Series) else values
    categories = categorical.categories
    dtype = layout.get("categories", categories.dtype)
    return categorical.rename_categories(categories == "True" if dtype == "bool" else categories.astype(dtype))


def _restore_dtype(values: Any, layout: Layout) -> Any:
    """Cast `values` to the recorded dtype, unless edits in R have made that cast lossy."""
    with suppress(TypeError, ValueError), np.errstate(invalid="ignore", over="ignore"):
        if isinstance(values.dtype, pd.CategoricalDtype):
            return _restore_categories(values, layout)
        dtype = pd.api.types.pandas_dtype(layout.get("dtype", values.dtype))
        if dtype == values.dtype or pd.api.types.is_numeric_dtype(dtype) != pd.api.types.is_numeric_dtype(values.dtype):
            # A conversion between text and numbers was made in R, deliberately.
            return values
        cast_values = values.astype(dtype)
        if isinstance(values, pd.Series):
            is_lossless = cast_values.dropna().astype(values.dtype).equals(values.dropna())
        else:
            is_lossless = np.array_equal(cast_values, values, equal_nan=values.dtype.kind == "f")
        if is_lossless:
            return cast_values
    return values


def _restore_table(table: pd.DataFrame, layout: Layout) -> pd.DataFrame | np.recarray:
    column_layouts = layout.get("columns", {})
    original_columns = [name for name in column_layouts if name in table]
    added_columns = [name for name in table if name not in column_layouts]
    columns = {
        name: _restore_dtype(table[name], column_layouts.get(name, {})).array
        for name in original_columns + added_columns
    }
    restored = pd.DataFrame(columns, table.index).rename_axis(layout.get("index"))
    return restored.to_records(index=False) if layout.get("records") else restored


def restore_layout(value: Any, layout: Layout) -> Any:
    """Return `value` with the types that `layout` records. Without a layout, a vector of length 1 becomes a scalar."""
    if isinstance(value, dict):
        return {key: restore_layout(item, layout.get("items", {}).get(key, {})) for key, item in value.items()}
    if isinstance(value, list):
        return [restore_layout(item, {}) for item in value]
    if isinstance(value, pd.DataFrame):
        return _restore_table(value, layout)
    if sparse.issparse(value):
        value.data = _restore_dtype(value.data, layout)
        return getattr(sparse, layout["sparse"])(value) if "sparse" in layout else value
    if not hasattr(value, "dtype") or is_on_disk(value):
        return value
    if layout.get("list"):
        return value.tolist()
    if value.shape == (1,) and not layout:
        return value.tolist()[0]
    return _restore_dtype(value.to_numpy() if isinstance(value, pd.Series) else value, layout)
