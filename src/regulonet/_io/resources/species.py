"""Each species' gene table and TF list, and the orthologs between human and mouse."""

import functools
from pathlib import Path
from typing import Literal

import pandas as pd

from regulonet._io.resources.cache import fetch_resource
from regulonet._io.resources.r_data import read_r_data_frame

type Species = Literal["human", "mouse"]

_GENE_TABLE_FILES: dict[Species, str] = {"human": "genes_grch38.rda", "mouse": "genes_grcm38.rda"}
SPECIES = tuple(_GENE_TABLE_FILES)

# The previous and current symbols of renamed regulators. The pinned files, like users' data, differ in which they use.
_RENAMED_REGULATORS = {
    "AES": "TLE5",
    "ARNTL": "BMAL1",
    "ARNTL2": "BMAL2",
    "C11orf95": "ZFTA",
    "HKR1": "ZNF875",
    "MKL1": "MRTFA",
    "MKL2": "MRTFB",
    "MLL3": "KMT2C",
    "RFWD2": "COP1",
    "T": "TBXT",
    "WHSC1": "NSD2",
    "WHSC1L1": "NSD3",
    "ZNF645": "CBLL2",
    "ZNRD1": "POLR1H",
    "ZUFSP": "ZUP1",
}
_SYNONYMS = _RENAMED_REGULATORS | {current: previous for previous, current in _RENAMED_REGULATORS.items()}
_MOUSE_SYNONYMS = {symbol.capitalize(): synonym.capitalize() for symbol, synonym in _SYNONYMS.items()}


@functools.cache
def _read_gene_table(path: Path, species: Species) -> pd.DataFrame:
    table = read_r_data_frame(path)
    genes = pd.DataFrame(
        {
            "ensembl": table["ensgene"],
            "entrez": table["entrez"].astype("Int64").astype("str"),
            "symbol": table["symbol"].mask(table["symbol"] == ""),
            "synonym": table["symbol"].map(_SYNONYMS if species == "human" else _MOUSE_SYNONYMS).astype("str"),
            "is_coding": table["biotype"] == "protein_coding",
        }
    )
    # An Entrez ID may also be assigned to a read-through gene, whose symbol joins two others with a hyphen.
    priority = 2 * genes["is_coding"] + ~genes["symbol"].str.contains("-")
    return genes.loc[priority.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


def load_gene_table(species: Species) -> pd.DataFrame:
    """Return ``ensembl, entrez, symbol, synonym, is_coding``, with a row for each pair of IDs, coding genes first."""
    return _read_gene_table(fetch_resource(_GENE_TABLE_FILES[species]), species).copy(deep=False)


def list_protein_coding_genes(species: Species) -> pd.Index:
    """Return the sorted symbols of the protein-coding genes of `species`."""
    genes = load_gene_table(species)
    return pd.Index(genes.loc[genes["is_coding"], "symbol"].dropna().unique(), dtype=object).sort_values()


def list_tfs(species: Species) -> list[str]:
    """Return the symbols of the TFs of `species`."""
    return fetch_resource(f"tfs_{species}.txt").read_text(encoding="utf-8").split()


def load_mouse_orthologs() -> pd.DataFrame:
    """Return pairs of ``human`` and ``mouse`` symbols.

    A human gene maps to the mouse gene of the same name if that is an ortholog, or if it has none. Otherwise it maps to
    its one-to-one or high-confidence orthologs, which keeps an expanded family from multiplying an edge.
    """
    columns = {
        "Gene name": "human",
        "Mouse gene name": "mouse",
        "Mouse homology type": "type",
        "Mouse orthology confidence [0 low, 1 high]": "confidence",
    }
    table = pd.read_csv(fetch_resource("orthologs_human_to_mouse.csv"), usecols=list(columns))
    table = table.rename(columns=columns).dropna(subset=["human", "mouse"])
    has_same_name = table["human"].str.upper() == table["mouse"].str.upper()
    is_reliable = (table["type"] == "ortholog_one2one") | (table["confidence"] == 1)
    has_namesake = table["human"].isin(table["human"][has_same_name])
    pairs = table.loc[has_same_name | (is_reliable & ~has_namesake), ["human", "mouse"]]
    mouse_symbols = load_gene_table("mouse")["symbol"].dropna()
    namesakes = pd.DataFrame({"human": mouse_symbols.str.upper(), "mouse": mouse_symbols})
    return pd.concat([pairs, namesakes[~namesakes["human"].isin(pairs["human"])]]).drop_duplicates(ignore_index=True)
