"""What a step changed in a container, so that R converts only that (``update_study`` in r_bridge/R/build.R).

Steps replace matrices and stored entries and never modify them, so those are compared by identity.
"""

from collections.abc import Mapping

import pandas as pd
from anndata import AnnData
from mudata import MuData

from regulonet._container import schema
from regulonet._io.genomics.bed import COORDINATE_LABELS
from regulonet.r._transport import containers
from regulonet.r._transport.backed import transpose_in_memory
from regulonet.r._transport.containers import Parts

# The columns of `var` that R stores as ranges.
_RANGE_COLUMNS = {*COORDINATE_LABELS, "strand"}


def _is_unchanged(value: object, previous: object) -> bool:
    if isinstance(value, pd.Series):
        return isinstance(previous, pd.Series) and value.dtype == previous.dtype and value.array.equals(previous.array)
    return value is previous


def describe_changes(entries: Mapping | pd.DataFrame, previous: Mapping | pd.DataFrame) -> Parts:
    """Return the ``removed`` keys, the new ``values`` and the ``nested`` changes of a mapping or of a table's columns.

    Empty parts are omitted, so the result is empty if nothing changed.
    """
    values = {}
    nested = {}
    for key, value in entries.items():
        if key in previous and isinstance(value, Mapping) and isinstance(previous[key], Mapping):
            if changes := describe_changes(value, previous[key]):
                nested[key] = changes
        elif key not in previous or not _is_unchanged(value, previous[key]):
            values[key] = value
    parts = {"removed": [key for key in previous if key not in entries], "values": values, "nested": nested}
    return {name: part for name, part in parts.items() if part}


def _describe_python_metadata(parts: Parts, data: AnnData | MuData, previous: AnnData | MuData) -> Parts:
    """Return the changes of ``metadata()$.python``. Extras may predate a subset in R, so all are replaced."""
    changes = describe_changes(containers.get_extra_slots(data), containers.get_extra_slots(previous))
    return {"values": {key: parts[key] for key in ("layout", *(["extras"] if changes else []))}}


def _has_same_axes(adata: AnnData, previous: AnnData) -> bool:
    return all(
        schema.as_index(getattr(adata, axis).index).equals(schema.as_index(getattr(previous, axis).index))
        for axis in ("obs", "var")
    )


def _describe_modality_changes(adata: AnnData, previous: AnnData | None, prefix: str) -> Parts:
    """Return the changes of each slot or, if the experiment must be rebuilt, all of its ``parts``."""
    if previous is None or not _has_same_axes(adata, previous):
        return {"parts": containers.split_modality(adata, prefix)}
    assays = containers.get_assays(adata)
    changes = {
        slot: describe_changes(getattr(adata, slot), getattr(previous, slot)) for slot in ("obs", "var", "obsm", "uns")
    }
    changes["assays"] = describe_changes(assays, containers.get_assays(previous))
    has_new_extras = bool(describe_changes(containers.get_extra_slots(adata), containers.get_extra_slots(previous)))
    if not has_new_extras and not any(changes.values()):
        return {}
    parts = containers.split_modality(adata, prefix)
    changed_columns = {*changes["var"].get("values", ()), *changes["var"].get("removed", ())}
    if changed_columns & _RANGE_COLUMNS or containers.get_main_assay(adata) != containers.get_main_assay(previous):
        return {"parts": parts}
    for name in changes["assays"].get("values", ()):
        changes["assays"]["values"][name] = transpose_in_memory(assays[name])
    return changes | {"python": _describe_python_metadata(parts, adata, previous)}


def describe_container_changes(mdata: MuData, previous: MuData) -> Parts | None:
    """Return how `mdata` differs from `previous`, or None if R must rebuild the study."""
    for axis in ("obs", "var"):
        table = getattr(mdata, axis)
        previous_table = getattr(previous, axis)
        if set(table) != set(previous_table):
            return None
    parts = containers.split_global_slots(mdata)
    modalities = {
        name: _describe_modality_changes(adata, previous.mod.get(name), containers.get_feature_prefix(name))
        for name, adata in mdata.mod.items()
    }
    python_metadata = _describe_python_metadata(parts, mdata, previous)
    python_metadata["values"]["var"] = parts["var"]
    return {"modalities": modalities, "uns": describe_changes(mdata.uns, previous.uns), "python": python_metadata}
