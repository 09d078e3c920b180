"""Keyed entries in the slots of `uns`. Reads and writes pass through here, so that provenance records them."""

from pathlib import Path
from typing import Any

import pandas as pd
from mudata import MuData

from regulonet._container import provenance, schema
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Message, format_values


def check_key(key: str) -> None:
    """Raise `InputError` unless `key` can name a group in an HDF5 or Zarr store."""
    if not isinstance(key, str) or not key.strip(".") or "/" in key or "\\" in key:
        raise InputError(f"A key must be a string without a slash, so that the container can be saved, not {key!r}.")


def list_keys(mdata: MuData, slot: str) -> list[str]:
    """Return the keys stored in `slot`."""
    return list(mdata.uns.get(slot, {}))


def find_slot(mdata: MuData, source: object, *slots: str) -> str | None:
    """Return the first of `slots` in which `source` is a key, or None."""
    if not isinstance(source, str):
        return None
    return next((slot for slot in slots if source in list_keys(mdata, slot)), None)


def is_key(mdata: MuData, source: object, *slots: str) -> bool:
    """Return whether `source` is meant as a key of one of `slots`, and not as a path or a table.

    A stored key takes precedence over a file of that name. A string that is not stored counts as a key if it does not
    look like a path either, so that loading it reports the keys that exist.
    """
    if not isinstance(source, str):
        return False
    if find_slot(mdata, source, *slots) is not None:
        return True
    return not (any(character in source for character in "./\\") or Path(source).is_file())


def _to_storable_entry(value: object) -> object:
    if isinstance(value, dict):
        return {name: _to_storable_entry(part) for name, part in value.items()}
    return schema.to_storable(value.reset_index(drop=True)) if isinstance(value, pd.DataFrame) else value


def store_entry(mdata: MuData, slot: str, key: str, value: object) -> None:
    """Store `value`: a table, or a dict of tables, arrays and scalars. The index of a table is dropped."""
    check_key(key)
    mdata.uns[slot] = {**mdata.uns.get(slot, {}), key: _to_storable_entry(value)}
    provenance.record_output(f"{slot}/{key}")


def load_entry(mdata: MuData, slot: str, key: str, hint: Message = "") -> Any:
    """Return the stored entry itself, which the caller must not modify. `hint` explains how to create a missing one."""
    schema.check_container(mdata)
    keys = list_keys(mdata, slot)
    if key not in keys:
        message = f"uns[{slot!r}] has no {key!r}; it has {format_values(keys, 20)}."
        raise InputError(t"{message} {hint}" if hint else message)
    provenance.record_input(mdata, f"{slot}/{key}")
    return mdata.uns[slot][key]


def store_result(mdata: MuData, key: str, table: pd.DataFrame) -> None:
    """Store a table that is neither a prior nor a network."""
    store_entry(mdata, schema.RESULTS, key, table)


def load_result(mdata: MuData, key: str, hint: Message = "") -> pd.DataFrame:
    """Return a copy of the result under `key`, with its text as plain strings."""
    return to_plain_table(load_entry(mdata, schema.RESULTS, key, hint))


def to_plain_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of a stored table, with plain strings for categoricals and rows numbered from 0."""
    return table.astype(dict.fromkeys(table.select_dtypes("category"), object)).reset_index(drop=True)
