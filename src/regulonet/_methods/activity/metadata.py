"""How each stored activity was obtained, which decides whether a fit reuses, adjusts or re-estimates it."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum

import numpy as np
from mudata import MuData

from regulonet._container import schema

# The key, in the package's entry of `uns`, of a JSON object with the metadata of each activity.
METADATA_KEY = "activity_metadata"


class ActivityMethod(StrEnum):
    """The origin of an activity. The values are stored."""

    PRIOR = "prior"
    MOTIFS = "motifs"
    MRNA = "mrna"
    SUPPLIED = "supplied"
    REGULONS = "regulons"


@dataclass(frozen=True, kw_only=True)
class TimeShift:
    """A non-zero lag, and the columns of the sample table that define each sample's predecessors."""

    lag: float
    time: str | None
    series: str | None
    previous: str | None


@dataclass(frozen=True, kw_only=True)
class ActivityMetadata:
    """The settings with which an activity was estimated. A supplied activity has only a `method`."""

    method: ActivityMethod
    prior: str | None = None
    # The layer of `rna` that was read, with the default resolved.
    layer: str | None = None
    n_subsamples: int = 0
    time_shift: TimeShift | None = None


def _load_entries(mdata: MuData) -> dict[str, dict]:
    return json.loads(mdata.uns.get(schema.PACKAGE_KEY, {}).get(METADATA_KEY, "{}"))


def store_activity_metadata(mdata: MuData, key: str, metadata: ActivityMetadata) -> None:
    """Store the `metadata` of the activity `key`."""
    entries = _load_entries(mdata) | {key: asdict(metadata)}
    schema.get_writable_metadata(mdata)[METADATA_KEY] = json.dumps(entries, default=np.generic.item)


def load_activity_metadata(mdata: MuData, key: str) -> ActivityMetadata | None:
    """Return the metadata of the activity `key`, or None if no step has stored one under that key."""
    if (entry := _load_entries(mdata).get(key)) is None:
        return None
    shift = entry.pop("time_shift", None)
    method = ActivityMethod(entry.pop("method"))
    return ActivityMetadata(method=method, time_shift=None if shift is None else TimeShift(**shift), **entry)


def is_supplied(mdata: MuData, key: str) -> bool:
    """Return whether the activity `key` came from the user, through `pp.add_activity` or as a layer."""
    metadata = load_activity_metadata(mdata, key)
    return metadata is None or metadata.method is ActivityMethod.SUPPLIED
