"""Storage of regulator activities: as layers of the `tf` modality or, for many cells, as projections of expression."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container import provenance, schema, store
from regulonet._container.expression import Expression, open_log_expression
from regulonet._container.layers import RowSelector, list_layers
from regulonet._container.lazy_activity import Activity, LazyProjection, LazyScores
from regulonet._container.linear_expression import open_linear_expression
from regulonet._container.regulators import add_regulators, get_regulator_table
from regulonet._utils.blocks import RowBlockMatrix
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Function, format_values

# The metadata entry with the key of the most recently stored activity.
LATEST_ACTIVITY = "latest_activity"


@dataclass(frozen=True)
class ColumnStack:
    """A lazy ``np.hstack`` of matrices that have the same samples."""

    parts: list[RowBlockMatrix]

    # Makes NumPy defer `weights @ stack` to `__rmatmul__`.
    __array_ufunc__ = None

    @property
    def shape(self) -> tuple[int, int]:
        """The number of samples and of columns."""
        return self.parts[0].shape[0], sum(part.shape[1] for part in self.parts)

    def __getitem__(self, rows: RowSelector) -> np.ndarray:
        return np.hstack([part[rows] for part in self.parts if part.shape[1]])

    def __rmatmul__(self, weights: np.ndarray) -> np.ndarray:
        return np.hstack([weights @ part for part in self.parts if part.shape[1]])


def list_activity_keys(mdata: MuData) -> list[str]:
    """Return the keys of the stored activities: layers first, then projections."""
    layers = list_layers(mdata.mod[schema.TF]) if schema.TF in mdata.mod else []
    return [*layers, *store.list_keys(mdata, schema.PROJECTIONS)]


def _record_activity(mdata: MuData, key: str) -> None:
    schema.get_writable_metadata(mdata)[LATEST_ACTIVITY] = key
    provenance.record_output(f"{schema.TF}/{key}")


def store_activity(mdata: MuData, key: str, activity: pd.DataFrame) -> None:
    """Store `activity` (samples × regulators) as the layer `key` and as `X` of ``tf``. Other regulators are NaN."""
    store.check_key(key)
    add_regulators(mdata, activity.columns)
    tf = mdata.mod[schema.TF]
    aligned = activity.reindex(index=schema.as_index(tf.obs_names), columns=get_regulator_table(mdata).index)
    values = np.ascontiguousarray(aligned.to_numpy())
    tf.X = values
    tf.layers[key] = values
    projections = mdata.uns.get(schema.PROJECTIONS, {})
    if key in projections:
        mdata.uns[schema.PROJECTIONS] = {name: entry for name, entry in projections.items() if name != key}
    _record_activity(mdata, key)


def store_projection(mdata: MuData, key: str, activity: Activity, layer: str) -> None:
    """Store, instead of a layer, the genes and weights that compute `activity` from the expression in `layer`."""
    store.check_key(key)
    add_regulators(mdata, activity.regulators)
    values = activity.values
    # Without weights, each activity is the mRNA level of one gene.
    expression = values.expression if isinstance(values, LazyProjection | LazyScores) else cast(Expression, values)
    entry = {
        "layer": layer,
        "columns": activity.column_indices.to_numpy(),
        "genes": schema.as_array(expression.genes),
        "regulators": schema.as_array(activity.regulators),
    }
    if isinstance(values, LazyProjection):
        entry["weights"] = values.weights
    elif isinstance(values, LazyScores):
        entry |= {"weights": values.weights, "offsets": values.offsets}
        entry["adjust"] = bool(expression.covariates is not None or expression.statistics["missing"].any())
    mdata.uns[schema.PROJECTIONS] = {**mdata.uns.get(schema.PROJECTIONS, {}), key: entry}
    mdata.mod[schema.TF].layers.pop(key, None)
    mdata.mod[schema.TF].X = None
    _record_activity(mdata, key)
    log_info(
        t"The activities of {len(activity.samples):,} cells are not stored. {Function('get.activity')} computes them."
    )


def resolve_activity_key(mdata: MuData, key: str | None) -> str:
    """Return `key` if it is stored, or the key of the latest activity for None."""
    keys = list_activity_keys(mdata)
    if not keys or (key is not None and key not in keys):
        requested = "activity" if key is None else f"activity {key!r}"
        raise InputError(
            t"There is no {requested}; the stored ones are {format_values(keys)}. "
            t"Run {Function('tl.score_regulons')}, {Function('tl.tf_activity')} or {Function('pp.add_activity')}."
        )
    if key is not None:
        return key
    latest_key = schema.get_metadata(mdata).get(LATEST_ACTIVITY)
    return str(latest_key) if latest_key in keys else keys[-1]


def _open_projection(mdata: MuData, entry: dict[str, Any], n_jobs: int | None) -> Activity:
    layer = str(entry["layer"])
    genes = schema.as_index(entry["genes"])
    values: RowBlockMatrix
    if "offsets" in entry:
        expression = open_linear_expression(mdata, layer, genes, adjust=bool(entry["adjust"]), n_jobs=n_jobs)
        values = LazyScores(expression, sparse.csr_matrix(entry["weights"]), np.asarray(entry["offsets"]))
    else:
        expression = open_log_expression(mdata, layer, n_jobs=n_jobs).select_genes(genes)
        values = LazyProjection(expression, entry["weights"]) if "weights" in entry else expression
    column_indices = pd.Series(entry["columns"], index=schema.as_index(entry["regulators"]))
    return Activity(values, expression.samples, column_indices)


def open_activity(mdata: MuData, key: str | None = None, n_jobs: int | None = None) -> Activity:
    """Return the activity under `key`, or the latest one for None, of the regulators that have an estimate."""
    schema.check_container(mdata)
    key = resolve_activity_key(mdata, key)
    provenance.record_input(mdata, f"{schema.TF}/{key}")
    if (entry := mdata.uns.get(schema.PROJECTIONS, {}).get(key)) is not None:
        return _open_projection(mdata, entry, n_jobs)
    tf = mdata.mod[schema.TF]
    table = pd.DataFrame(tf.layers[key], index=schema.as_index(tf.obs_names), columns=get_regulator_table(mdata).index)
    rna_samples = schema.as_index(mdata.mod[schema.RNA].obs_names)
    return Activity.from_frame(table.dropna(axis=1, how="all").reindex(rna_samples))


def load_activity(mdata: MuData, key: str | None = None, samples: pd.Index | None = None) -> pd.DataFrame:
    """Return `samples` (all for None), in their order, × the regulators that have an estimate under `key`."""
    activity = open_activity(mdata, key)
    return activity.to_frame() if samples is None else activity.select_samples(samples).to_frame().reindex(samples)


def get_estimated_regulators(mdata: MuData, key: str) -> pd.Index:
    """Return the regulators that have an estimate under `key`, without evaluating a projection."""
    entry = mdata.uns.get(schema.PROJECTIONS, {}).get(key)
    return open_activity(mdata, key).regulators if entry is None else schema.as_index(entry["regulators"])
