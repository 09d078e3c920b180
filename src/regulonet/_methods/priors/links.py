"""Storage of region–gene links, and of the TADs and loops that they can be derived from."""

import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._genomics.chromosomes import harmonize_chromosome_names
from regulonet._io.genomics.bed import read_intervals, read_loops
from regulonet._io.tables.reader import TableLike
from regulonet._utils.messages import Function, Option

TADS_KEY = "tads"
LOOPS_KEY = "loops"


def store_links(mdata: MuData, key: str, links: pd.DataFrame) -> None:
    """Store ``region, gene, distance, weight`` and any method-specific columns.

    If only a part of each region is linked, the columns ``start`` and ``end`` delimit that part.
    """
    store.store_entry(mdata, schema.LINKS, key, links)


def load_links(mdata: MuData, key: str = "peaks") -> pd.DataFrame:
    """Return a copy of the links, with regions and genes as strings."""
    return store.to_plain_table(store.load_entry(mdata, schema.LINKS, key, t"Run {Function('pp.link_peaks')} first."))


def load_prior_links(mdata: MuData, key: str = "peaks") -> pd.DataFrame:
    """Return the links that a prior is built from: all of them, unless the column ``in_prior`` selects some."""
    links = load_links(mdata, key)
    return links[links["in_prior"]].reset_index(drop=True) if "in_prior" in links else links


def store_domains(mdata: MuData, tads: TableLike) -> None:
    """Read `tads`, and store its distinct intervals in sorted order."""
    columns = ["chrom", "start", "end"]
    domains = read_intervals(tads)[columns].drop_duplicates().sort_values(columns)
    store.store_entry(mdata, schema.DOMAINS, TADS_KEY, domains)


def load_domains(mdata: MuData, chromosomes: pd.Series) -> pd.DataFrame:
    """Return the stored TADs, with the chromosome names of `chromosomes`."""
    domains = store.load_entry(mdata, schema.DOMAINS, TADS_KEY, t"Pass a BED file of TADs as {Option('tads')}.")
    return harmonize_chromosome_names(store.to_plain_table(domains), chromosomes, "the TADs", "the annotation")


def store_loops(mdata: MuData, loops: TableLike) -> None:
    """Read and store the BEDPE table `loops`."""
    store.store_entry(mdata, schema.LOOPS, LOOPS_KEY, read_loops(loops))


def load_loop_anchors(mdata: MuData, chromosomes: pd.Series) -> list[pd.DataFrame]:
    """Return the first and the second anchors of the stored loops, with the chromosome names of `chromosomes`."""
    hint = t"Pass a BEDPE file of loops as {Option('loops')}."
    loops = store.to_plain_table(store.load_entry(mdata, schema.LOOPS, LOOPS_KEY, hint))
    anchor_tables = [loops.filter(like=suffix).rename(columns=lambda name: name[:-1]) for suffix in "12"]
    return [harmonize_chromosome_names(table, chromosomes, "the loops", "the annotation") for table in anchor_tables]
