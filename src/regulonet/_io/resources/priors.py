"""The named priors, and arguments that mix them with the user's edge tables."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeGuard

import numpy as np
import pandas as pd

from regulonet._io.resources.cache import fetch_resource
from regulonet._io.resources.r_data import read_r_data_frame
from regulonet._io.resources.species import Species, load_mouse_orthologs
from regulonet._io.tables.reader import TableLike
from regulonet._io.tables.references import count_references
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import format_values

type PriorLike = TableLike | Sequence[TableLike] | Mapping[str, TableLike]

# The default must not be restricted to academic use.
DEFAULT_PRIOR = "collectri"
DOROTHEA_LEVELS = ("A", "B", "C")
# CollecTRI's regulators that are not genes, and have the same name in every species.
COMPLEXES = ("AP1", "NFKB")
_ENDPOINTS = ["source", "target"]


def _translate_from_human(edges: pd.DataFrame, species: Species) -> pd.DataFrame:
    """Return human `edges` with the symbols of `species`. Edges of genes without an ortholog are dropped."""
    if species == "human":
        return edges
    orthologs = load_mouse_orthologs().set_index("human")["mouse"]
    orthologs = pd.concat([orthologs.drop(list(COMPLEXES), errors="ignore"), pd.Series(COMPLEXES, index=COMPLEXES)])
    translated = edges
    for column in _ENDPOINTS:
        translated = translated.join(orthologs.rename("ortholog"), on=column, how="inner")
        translated[column] = translated.pop("ortholog")
    log_info(f"Translated {translated.index.nunique():,} of {len(edges):,} human edges to mouse by orthologs.")
    return translated.reset_index(drop=True)


def _load_collectri(species: Species) -> pd.DataFrame:
    table = pd.read_csv(fetch_resource("collectri_human.csv"), dtype={"PMID": str})
    edges = table[[*_ENDPOINTS, "weight"]].assign(n_references=count_references(table, table["PMID"]))
    return _translate_from_human(edges, species)


def _load_dorothea(species: Species) -> pd.DataFrame:
    table = read_r_data_frame(fetch_resource("dorothea_hs.rda" if species == "human" else "dorothea_mm.rda"))
    table = table[table["confidence"].isin(DOROTHEA_LEVELS)]
    return table.rename(columns={"tf": "source", "mor": "weight"})[[*_ENDPOINTS, "weight"]]


def _load_trrust(species: Species) -> pd.DataFrame:
    """Return TRRUST's edges. One is repressing if more papers report repression than activation."""
    path = fetch_resource(f"trrust_{species}.tsv")
    table = pd.read_csv(path, sep="\t", names=[*_ENDPOINTS, "mode", "references"], dtype=str, keep_default_na=False)
    table["n_references"] = count_references(table, table["references"])
    signs = table["mode"].map({"Activation": 1, "Repression": -1, "Unknown": 0})
    table["votes"] = signs * (table["references"].str.count(";") + 1)
    edges = table.groupby(_ENDPOINTS, as_index=False).agg({"votes": "sum", "n_references": "first"})
    return edges.assign(weight=np.where(edges["votes"] < 0, -1.0, 1.0))[[*_ENDPOINTS, "weight", "n_references"]]


def _load_unsigned_edges(species: Species, *file_names: str) -> pd.DataFrame:
    table = pd.concat([read_r_data_frame(fetch_resource(file_name)) for file_name in file_names])
    edges = table.rename(columns={"tf": "source"}).dropna().drop_duplicates(ignore_index=True)
    return _translate_from_human(edges.assign(weight=1.0), species)


def _load_remap(species: Species) -> pd.DataFrame:
    return _load_unsigned_edges(species, "remap_human.rds")


def _load_promoter_motifs(species: Species) -> pd.DataFrame:
    return _load_unsigned_edges(species, "motif_hocomoco_human.rds", "motif_jaspar_human.rds")


NAMED_PRIORS: dict[str, Callable[[Species], pd.DataFrame]] = {
    "collectri": _load_collectri,
    "dorothea": _load_dorothea,
    "trrust": _load_trrust,
    "remap": _load_remap,
    "promoter_motifs": _load_promoter_motifs,
}


def is_named_prior(source: object) -> TypeGuard[str]:
    """Return whether `source` is a string that names a prior, in any letter case. A `Path` is always a file."""
    return isinstance(source, str) and source.lower() in NAMED_PRIORS


def load_named_prior(name: str, species: Species) -> pd.DataFrame:
    """Return ``source, target, weight`` by symbol, and ``n_references`` if the prior cites its literature."""
    return NAMED_PRIORS[name.lower()](species)


def _get_label(source: TableLike, position: int) -> str:
    if isinstance(source, pd.DataFrame):
        return str(position)
    return source.lower() if is_named_prior(source) else Path(source).name.partition(".")[0]


def _check_source(source: object) -> None:
    if isinstance(source, str):
        is_valid = is_named_prior(source) or not source.isidentifier() or Path(source).exists()
    else:
        is_valid = isinstance(source, os.PathLike | pd.DataFrame)
    if not is_valid:
        raise InputError(
            f"A prior must be a table, an existing file or one of {format_values(NAMED_PRIORS)}, not {source!r:.60}."
        )


def label_priors(priors: PriorLike) -> dict[str, TableLike]:
    """Return each of `priors` by a unique label: its key in a mapping, its name, its file's stem or its position."""
    if isinstance(priors, Mapping):
        sources = list(priors.values())
    else:
        sources = list(priors) if isinstance(priors, Sequence) and not isinstance(priors, str) else [priors]
    if not sources:
        raise InputError(f"The list of priors is empty. Pass a table, a file or one of {format_values(NAMED_PRIORS)}.")
    for source in sources:
        _check_source(source)
    if isinstance(priors, Mapping):
        return dict(priors)
    labelled: dict[str, TableLike] = {}
    for position, source in enumerate(sources, 1):
        label = _get_label(source, position)
        if is_named_prior(source) and is_named_prior(labelled.get(label)):
            raise InputError(f"The list of priors has {label!r} more than once.")
        while label in labelled:
            label = f"{label}_{position}"
        labelled[label] = source
    return labelled
