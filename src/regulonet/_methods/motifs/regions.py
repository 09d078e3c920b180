"""The regions of a scan, and their sequence."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container.annotation import get_default_promoters, has_annotation
from regulonet._container.peaks import get_peak_table, has_peaks
from regulonet._genomics.chromosomes import harmonize_chromosome_names
from regulonet._io.genomics.fasta import Genome
from regulonet._methods.motifs.scan import Sequences
from regulonet._methods.motifs.storage import fetch_region_sequences
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info, warn
from regulonet._utils.messages import Option, format_values


def get_default_regions(mdata: MuData) -> pd.DataFrame:
    """Return the peaks or, if there is only an annotation, the promoters."""
    if has_peaks(mdata) or not has_annotation(mdata):
        return get_peak_table(mdata)
    log_info("There are no peaks, so the promoters are scanned.")
    return get_default_promoters(mdata)


def clip_to_genome(regions: pd.DataFrame, genome: Genome) -> pd.DataFrame:
    """Return the distinct `regions` clipped to their chromosomes, without those that lie outside `genome`."""
    regions = regions.drop_duplicates(ignore_index=True)
    chromosomes = harmonize_chromosome_names(regions, genome.lengths.index, "the regions", "the genome")["chrom"]
    lengths = chromosomes.map(genome.lengths)
    if len(missing := regions["chrom"][lengths.isna()]):
        report = warn if len(missing) > len(regions) / 2 else log_info
        report(
            f"Skipped {len(missing):,} regions on sequences missing from the genome: {format_values(missing.unique())}."
        )
    if len(out_of_bounds := regions["name"][regions["start"] >= lengths]):
        log_info(
            f"Skipped {len(out_of_bounds):,} regions past the end of their chromosome: "
            f"{format_values(out_of_bounds, 3)}."
        )
    clipped = regions.assign(end=np.minimum(regions["end"], lengths.fillna(0).astype(np.int64)))
    return clipped[clipped["start"] < clipped["end"]].reset_index(drop=True)


def select_calibration_regions(regions: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Return the rows of `regions` whose name is in `names`."""
    requested = [names] if isinstance(names, str) else list(names)
    is_requested = regions["name"].isin(requested)
    if not is_requested.any():
        raise InputError(
            f"None of calibration_regions ({format_values(requested)}) is among the regions "
            f"({format_values(regions['name'])})."
        )
    return regions[is_requested]


def encode_regions(genome: Genome, regions: pd.DataFrame, *, mask_repeats: bool) -> Sequences:
    """Return the encoded sequence of `regions`. Raise `InputError` if all of it is unknown."""
    sequences = Sequences.encode(fetch_region_sequences(genome, regions), mask_repeats=mask_repeats)
    if not sequences.n_known:
        hint = t" Lower case counts as unknown with {Option('mask_repeats', True)}." if mask_repeats else ""
        raise InputError(t"The regions contain no known base (A, C, G or T) of the genome.{hint}")
    return sequences
