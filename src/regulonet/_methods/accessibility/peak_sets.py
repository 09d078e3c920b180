"""Sets of peaks, from names, intervals, masks or a stored test, as masks of the scanned regions."""

import os
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.peaks import get_peak_table
from regulonet._genomics.chromosomes import harmonize_chromosome_names
from regulonet._genomics.intervals import has_overlap
from regulonet._io.genomics.bed import are_peak_names, read_intervals
from regulonet._io.tables.reader import TableLike, read_names
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Function, Option, format_values

type PeakSetLike = TableLike | Iterable[str] | Iterable[bool]
type PeakSetsLike = PeakSetLike | Mapping[str, PeakSetLike]

_TEST_HINT = t"Run {Function('tl.differential_expression')} with {Option('modality', 'atac')}."


def _list_peak_names(mdata: MuData, source: Iterable[str] | Iterable[bool], description: str) -> pd.Index:
    """Return the names in `source`, or those that it selects if it is a Boolean Series or a mask of the peaks."""
    values = source if isinstance(source, pd.Series) else pd.Series(list(source))
    if not pd.api.types.is_bool_dtype(values):
        return read_names(values)
    if not isinstance(source, pd.Series):
        peaks = get_peak_table(mdata)["name"]
        if len(values) != len(peaks):
            raise InputError(f"The mask of {description} has {len(values):,} values for {len(peaks):,} peaks.")
        values.index = schema.as_index(peaks)
    return read_names(values.index[values])


def match_peak_set(mdata: MuData, regions: pd.DataFrame, source: PeakSetLike, description: str) -> np.ndarray:
    """Return the mask of the `regions` that `source` names or overlaps. Raise `InputError` if there is none."""
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        names = _list_peak_names(mdata, source, description)
        if names.empty:
            raise InputError(f"There are no peaks in {description}.")
        is_member = regions["name"].isin(names).to_numpy()
        if is_member.any():
            if len(unknown := names.difference(regions["name"])):
                log_info(f"{len(unknown):,} names in {description} were not scanned: {format_values(unknown, 3)}.")
            return is_member
        if not are_peak_names(names):
            raise InputError(
                f"No name in {description} ({format_values(names, 3)}) is that of a scanned region "
                f"({format_values(regions['name'], 3)})."
            )
        source = pd.DataFrame(index=names)
    intervals = harmonize_chromosome_names(read_intervals(source), regions["chrom"], description, "the scan")
    is_member = has_overlap(regions, intervals)
    if not is_member.any():
        raise InputError(f"No interval of {description} overlaps a scanned region.")
    log_info(f"The {len(intervals):,} intervals of {description} overlap {is_member.sum():,} scanned regions.")
    return is_member


def _split_test_result(
    mdata: MuData, regions: pd.DataFrame, key: str, fdr: float
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the masks of the significant regions in each direction, and of the tested regions."""
    tests = store.load_result(mdata, key, _TEST_HINT)
    if not {"gene", "q_value", "statistic"} <= set(tests) or not regions["name"].isin(tests["gene"]).any():
        raise InputError(t"The result {key!r} is not a test of the scanned peaks. {_TEST_HINT}")
    tests = tests.set_index("gene").reindex(regions["name"])
    signs = np.sign(tests["statistic"].to_numpy()) * (tests["q_value"].to_numpy() <= fdr)
    return {"up": signs > 0, "down": signs < 0}, tests["statistic"].notna().to_numpy()


def read_peak_sets(
    mdata: MuData, regions: pd.DataFrame, peaks: PeakSetsLike, fdr: float
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return a mask of `regions` for each set in `peaks`, and the mask of the default background."""
    if store.is_key(mdata, peaks, schema.RESULTS):
        return _split_test_result(mdata, regions, str(peaks), fdr)
    sources = peaks if isinstance(peaks, Mapping) else {"peaks": peaks}
    if not sources:
        raise InputError(t"{Option('peaks')} is an empty dict.")
    masks = {str(name): match_peak_set(mdata, regions, source, f"the set {name!r}") for name, source in sources.items()}
    return masks, np.ones(len(regions), dtype=bool)
