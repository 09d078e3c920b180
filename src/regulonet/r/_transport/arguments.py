"""Coerce R arguments by the annotation of their parameter.

R passes vectors of doubles or strings where Python distinguishes ints, scalars, lists and dicts.
"""

import inspect
import os
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import NoneType
from typing import Any, TypeAliasType, Union, get_args, get_origin

import numpy as np
import pandas as pd

from regulonet._container.create import create
from regulonet._io.files import get_extension
from regulonet._io.tables.reader import NAME_LABELS
from regulonet._io.tables.roles import normalize_label
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet.r._transport.gene_tables import select_table_genes

_NAME_LIST_EXTENSIONS = {".txt", ".tsv", ".csv", ".tab", ".list", ".xlsx"}
_SEQUENCE_TYPES = {Sequence, Iterable}


def _flatten_union(annotation: object) -> tuple[object, ...]:
    """Return the member types of `annotation`, expanding nested unions and ``type`` aliases."""
    if isinstance(annotation, TypeAliasType):
        return _flatten_union(annotation.__value__)
    if get_origin(annotation) is Union:
        return tuple(member for argument in get_args(annotation) for member in _flatten_union(argument))
    return (annotation,)


def _coerce_scalar(value: Any) -> object:
    if pd.isna(value):
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _expects_scalar(element: object, types: tuple[object, ...]) -> bool:
    """Return whether a vector of length 1 stands for `element` itself rather than for ``[element]``."""
    accepts_names_or_path = Iterable[str] in types and os.PathLike[str] in types
    if accepts_names_or_path:
        return isinstance(element, str) and (
            get_extension(element) in _NAME_LIST_EXTENSIONS or Path(element).expanduser().is_file()
        )
    return not all(get_origin(member) in _SEQUENCE_TYPES or member is NoneType for member in types)


def coerce_argument(value: object, annotation: object) -> object:
    """Return an unpacked R value as the type that a parameter with `annotation` expects."""
    types = _flatten_union(annotation)
    mapping_value_type = next((get_args(member)[1] for member in types if get_origin(member) is Mapping), None)
    if value is None and len(types) == 1 and get_origin(types[0]) in _SEQUENCE_TYPES:
        # R's c() is NULL.
        return []
    if isinstance(value, dict):
        return {key: coerce_argument(item, mapping_value_type) for key, item in value.items()}
    if isinstance(value, list):
        return [coerce_argument(item, None) for item in value]
    if not isinstance(value, np.ndarray | pd.Series | pd.api.extensions.ExtensionArray) or value.ndim != 1:
        return value

    elements = [_coerce_scalar(element) for element in value.tolist()]
    accepts_names = Iterable[str] in types
    if accepts_names and None in elements:
        log_info(f"Dropped {elements.count(None):,} names that are NA.")
        return [element for element in elements if element is not None]
    if isinstance(value, pd.Series) and not accepts_names:
        if pd.Series in types:
            return value
        if mapping_value_type is not None:
            return dict(zip(value.index, elements, strict=True))
    return elements[0] if len(elements) == 1 and _expects_scalar(elements[0], types) else elements


def _label_rows_as_genes(table: pd.DataFrame) -> pd.DataFrame:
    """Mark an R table as genes × samples. `create` still transposes it if the names show the opposite."""
    if isinstance(table.index, pd.RangeIndex) and not table.empty:
        first_column = table.iloc[:, 0]
        if pd.api.types.is_numeric_dtype(first_column) and normalize_label(first_column.name) not in NAME_LABELS:
            raise InputError("expression has no row names. Put the gene names in rownames() or in the first column.")
        table = table.set_index(first_column.name)
    return table if "sample" in normalize_label(table.index.name) else table.rename_axis("gene")


def get_signature(function: Callable[..., object]) -> inspect.Signature:
    """Return the signature of `function`, tolerating annotations whose types are imported only for type checking."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def bind_arguments(
    function: Callable[..., object], positional: list[object], named: dict[str, object]
) -> inspect.BoundArguments:
    """Bind and coerce R's arguments. Those in ``**inputs`` are coerced as the parameters of `create`."""
    signature = get_signature(function)
    try:
        bound = signature.bind(*positional, **named)
    except TypeError as error:
        raise InputError(f"Invalid arguments: {error}.") from error
    for name, value in bound.arguments.items():
        parameter = signature.parameters[name]
        if parameter.kind is parameter.VAR_KEYWORD:
            annotations = {key: other.annotation for key, other in get_signature(create).parameters.items()}
            bound.arguments[name] = {key: coerce_argument(item, annotations.get(key)) for key, item in value.items()}
        elif name == "expression" and isinstance(value, pd.DataFrame):
            bound.arguments[name] = _label_rows_as_genes(value)
        elif isinstance(value, pd.DataFrame):
            bound.arguments[name] = select_table_genes(name, value)
        else:
            bound.arguments[name] = coerce_argument(value, parameter.annotation)
    return bound
