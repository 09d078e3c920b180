"""Exclusion of low-quality samples, without changing the container's axes."""

from typing import Literal

import pandas as pd
from mudata import MuData

from regulonet._container import provenance, schema
from regulonet._container.measurements import get_raw_layer, get_scale
from regulonet._container.samples import get_sample_mask
from regulonet._container.step import step
from regulonet._io.tables.reader import NamesLike
from regulonet._methods.preprocessing.sample_filter import SampleExclusion, find_sample_exclusions
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option, format_values


@step
def filter_samples(
    mdata: MuData,
    *,
    min_r_squared: float | Literal["auto"] | None = "auto",
    min_counts: float | None = None,
    min_genes: int | None = None,
    exclude: NamesLike | None = None,
    layer: str | None = None,
) -> None:
    """Mark the samples that later steps use. A second call replaces the first.

    Parameters
    ----------
    %(mdata)s
    min_r_squared
        Keep a sample if its mean squared Pearson correlation with the others exceeds this, on log values (TReNCo;
        Bennett et al. 2022, who use 0.7). That rule alone would exclude most of a study with many conditions, so
        ``"auto"`` also requires that the sample's highest r² is under 0.7 times the median of all samples' highest.
        ``"auto"`` skips cells and log ratios, where low correlations are normal. None disables the rule.
    min_counts
        The minimum total of a sample. None uses 2% of the median total. Log values have no totals.
    min_genes
        The minimum number of genes that a sample detects. None requires one.
    exclude
        Samples to exclude unconditionally.
    layer
        The layer to evaluate. None uses `X` or, if that was processed, a layer of counts.

    Returns
    -------
    None. Writes:

    ``rna.obs["is_kept"]``
        Whether later steps use the sample.
    ``rna.obs["not_kept"]``
        The reason for excluding it, or an empty string.

    Examples
    --------
    >>> import pandas as pd, regulonet as rn
    >>> mdata = rn.create(pd.DataFrame({"Rorc": [100, 400, 1], "Maf": [500, 900, 0]}, index=["a", "b", "c"]))
    >>> rn.pp.filter_samples(mdata)
    >>> mdata["rna"].obs["not_kept"].tolist()
    ['', '', 'too few counts']
    """
    layer = layer or get_raw_layer(mdata)
    samples = schema.as_index(mdata.mod[schema.RNA].obs_names)
    if samples.empty:
        raise InputError("The container has no samples to filter.")
    if min_counts is not None and get_scale(mdata, layer) == "log":
        raise InputError(t"{Option('min_counts', min_counts)} needs counts, but layer {layer!r} has log values.")
    provenance.record_input(mdata, f"{schema.RNA}/{layer}")
    exclusions = find_sample_exclusions(
        mdata,
        layer,
        exclude_mask=get_sample_mask(samples, [] if exclude is None else exclude),
        min_r_squared=min_r_squared,
        min_counts=min_counts,
        min_genes=min_genes,
    )
    reasons = pd.Series(exclusions, index=samples, dtype=object)
    keep_mask = reasons == SampleExclusion.NONE
    if not keep_mask.any():
        raise InputError(f"No sample passes the filters ({format_values(reasons.unique())}). Lower the thresholds.")
    schema.write_column(mdata, "obs", "is_kept", keep_mask)
    schema.write_column(mdata, "obs", "not_kept", reasons)
    for reason, names in reasons[~keep_mask].groupby(reasons).groups.items():
        log_info(f"Left out {len(names):,} of {len(samples):,} samples ({reason}): {format_values(names)}.")
