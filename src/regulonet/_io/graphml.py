"""Write edge and node tables as GraphML.

The output is streamed, because networkx's writer first builds an XML tree, measured at 6 kB for each edge.
"""

from collections.abc import Iterator
from functools import cache
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

ROWS_PER_BLOCK = 20_000
# NumPy dtype kind -> GraphML attribute type
_ATTRIBUTE_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


def _format_column(column: pd.Series) -> list[str]:
    """Return the values as XML text, with ``""`` for a missing value."""
    is_present = column.notna().to_numpy()
    values = column[is_present].tolist()
    texts = np.full(len(column), "", dtype=object)
    match column.dtype.kind:
        case "b":
            texts[is_present] = ["true" if value else "false" for value in values]
        case "i" | "u" | "f":
            texts[is_present] = list(map(repr, values))
        case _:
            texts[is_present] = list(map(cache(escape), map(str, values)))
    return texts.tolist()


def _format_keys(element: str, attributes: pd.DataFrame) -> Iterator[str]:
    """Yield the ``<key>`` declaration of each column of `attributes`."""
    for name, dtype in attributes.dtypes.items():
        key = escape(str(name))
        attribute_type = _ATTRIBUTE_TYPES.get(dtype.kind, "string")
        yield f'<key id="{key}" for="{element}" attr.name="{key}" attr.type="{attribute_type}"/>\n'


def _format_elements(element: str, identifiers: pd.DataFrame, attributes: pd.DataFrame) -> Iterator[str]:
    """Yield one element for each row, with `identifiers` as XML attributes and `attributes` as ``<data>`` children."""
    for start in range(0, len(identifiers), ROWS_PER_BLOCK):
        rows = slice(start, start + ROWS_PER_BLOCK)
        id_columns = [
            [f' {name}="{text}"' for text in _format_column(column)] for name, column in identifiers.iloc[rows].items()
        ]
        columns_by_tag = {f'<data key="{escape(str(name))}">': column for name, column in attributes.iloc[rows].items()}
        data_columns = [
            [f"{tag}{text}</data>" if text else "" for text in _format_column(column)]
            for tag, column in columns_by_tag.items()
        ]
        for ids, data in zip(zip(*id_columns, strict=True), zip(*data_columns, strict=True), strict=True):
            yield f"<{element}{''.join(ids)}>{''.join(data)}</{element}>\n"


def write_graphml(path: Path, edges: pd.DataFrame, nodes: pd.DataFrame) -> None:
    """Write a directed graph. Columns other than ``source``, ``target`` and the nodes' ``name`` become attributes."""
    endpoints = ["source", "target"]
    node_attributes = nodes.drop(columns="name")
    edge_attributes = edges.drop(columns=endpoints)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        file.writelines(_format_keys("node", node_attributes))
        file.writelines(_format_keys("edge", edge_attributes))
        file.write('<graph edgedefault="directed">\n')
        file.writelines(_format_elements("node", nodes["name"].to_frame("id"), node_attributes))
        file.writelines(_format_elements("edge", edges[endpoints], edge_attributes))
        file.write("</graph>\n</graphml>\n")
