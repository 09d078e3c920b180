"""The terms of `TrencoModel`, computed from a container. Symbols follow docs/methods/trenco.md."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container import schema
from regulonet._container.expression import Expression
from regulonet._container.genes import get_target_genes
from regulonet._container.peak_samples import (
    build_membership_matrix,
    format_group_labels,
    get_peak_groups,
    pair_rna_and_peak_samples,
    raise_unpaired_error,
)
from regulonet._container.samples import get_sample_column
from regulonet._methods.motifs.storage import load_hits
from regulonet._methods.priors.domain_links import deduplicate_links, link_within_domains
from regulonet._methods.trenco.enhancers import compute_enhancer_density, has_only_calls
from regulonet._methods.trenco.model import compute_enhancer_signal, normalize_motif_scores, normalize_rows
from regulonet._stats.normalization import compute_log_tpm
from regulonet._utils.blocks import iterate_blocks
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info, warn
from regulonet._utils.messages import Function, Option, format_values

MAX_GROUPS = 200
# With fewer genes, linear values cover only part of a transcriptome, so they are not rescaled to sum to a million.
MIN_TRANSCRIPTOME_GENES = 10_000
# Log values of which a larger fraction is negative are ratios or are centred.
MAX_NEGATIVE_FRACTION = 0.25


@dataclass(frozen=True, kw_only=True)
class TargetLinks:
    """The target genes and their enhancers."""

    targets: pd.Index
    # ``region, gene, distance, weight`` by name, for storage.
    links: pd.DataFrame
    # D: copies of the targets × enhancers.
    decay: sparse.csr_array
    # The index in `targets` of each copy, ascending.
    copy_genes: np.ndarray


def compute_group_signal(
    mdata: MuData, enhancers: pd.DataFrame, samples: pd.Index, groupby: str | None
) -> tuple[pd.Series, pd.DataFrame]:
    """Return the group label of each of `samples` whose group has peaks, and e as groups × enhancers."""
    labels = samples.to_series() if groupby is None else format_group_labels(get_sample_column(mdata, groupby)[samples])
    if not 0 < labels.nunique() <= MAX_GROUPS:
        raise InputError(
            t"TReNCo would build {labels.nunique():,} networks; the limit is {MAX_GROUPS}. "
            t"Pass a column of the sample table as {Option('groupby')}."
        )
    peak_samples = schema.as_index(mdata.mod[schema.ATAC].obs_names)
    pairs = _pair_groups_with_peak_samples(mdata, labels, peak_samples, groupby)
    groups = schema.as_index(labels[labels.isin(pairs["group"])].unique())
    group_averaging = normalize_rows(build_membership_matrix(pairs, groups, peak_samples))
    signal = group_averaging @ compute_enhancer_signal(compute_enhancer_density(mdata, enhancers))
    return labels[labels.isin(groups)], pd.DataFrame(signal.toarray(), index=groups)


def _pair_groups_with_peak_samples(
    mdata: MuData, labels: pd.Series, peak_samples: pd.Index, groupby: str | None
) -> pd.DataFrame:
    """Return ``group``, ``peaks`` pairs. If no called peaks match any group by name, every group gets all of them."""
    pairs = pair_rna_and_peak_samples(mdata) if groupby is None else get_peak_groups(mdata, groupby)
    pairs = pairs.set_axis(["group", "peaks"], axis=1)
    pairs = pairs[pairs["group"].isin(labels)]
    if not pairs.empty:
        _report_pairs(pairs, labels, peak_samples)
        return pairs
    if len(peak_samples) > 1 and not has_only_calls(mdata):
        raise_unpaired_error(mdata, "TReNCo")
    report = log_info if len(peak_samples) == 1 else warn
    report(
        f"The peaks ({format_values(peak_samples)}) match no sample or group by name, so all networks use them. "
        "To assign them, add a column to the sample table that names each sample's peak file."
    )
    return pd.merge(pd.Series(labels.unique(), name="group"), pd.Series(peak_samples, name="peaks"), how="cross")


def _report_pairs(pairs: pd.DataFrame, labels: pd.Series, peak_samples: pd.Index) -> None:
    if len(renamed := pairs[pairs["group"] != pairs["peaks"]].head(MAX_GROUPS)):
        log_info(f"Matched the peaks to the RNA: {format_values(renamed['peaks'] + ' → ' + renamed['group'], 12)}.")
    if len(unpaired := labels[~labels.isin(pairs["group"])].unique()):
        warn(f"{format_values(unpaired)} have no peaks, and get no network.")
    if len(unused := peak_samples.difference(pairs["peaks"])):
        log_info(f"The peaks {format_values(unused)} match no sample in use, and only define the enhancers' intervals.")


def _convert_to_log_tpm(block: np.ndarray, scale: str) -> np.ndarray:
    values = np.maximum(block, 0)
    if scale == "log":
        return values
    if scale == "counts" or block.shape[1] >= MIN_TRANSCRIPTOME_GENES:
        return compute_log_tpm(values)
    return np.log2(1 + values)


def compute_group_expression(expression: Expression, scale: str, labels: pd.Series) -> pd.DataFrame:
    """Return g as groups × genes: the mean over each group's samples on the log scale, ignoring missing values."""
    if scale == "counts":
        log_info(
            t"Using counts per million instead of TPM. To correct for gene length, run {Function('pp.normalize')} "
            t"with {Option('method', 'tpm')}, and pass {Option('layer', schema.NORMALIZED)}."
        )
    groups = schema.as_index(labels.unique())
    pairs = pd.DataFrame({"group": labels, "sample": labels.index})
    membership = build_membership_matrix(pairs, groups, expression.samples)
    totals = np.zeros((len(groups), len(expression.genes)))
    n_observed = np.zeros_like(totals)
    for rows, block in iterate_blocks(expression):
        if scale == "log" and (block < 0).mean() > MAX_NEGATIVE_FRACTION:
            raise InputError("TReNCo needs expression levels, such as TPM. These values are log ratios or are centred.")
        totals += membership[:, rows] @ np.nan_to_num(_convert_to_log_tpm(block, scale))
        n_observed += membership[:, rows] @ ~np.isnan(block)
    return pd.DataFrame(totals / np.maximum(n_observed, 1), index=groups, columns=expression.genes)


def link_targets(mdata: MuData, enhancers: pd.DataFrame, genes: pd.DataFrame, domains: pd.DataFrame) -> TargetLinks:
    """Return the target genes among the annotated `genes`, and their links to the `enhancers` of the same domain."""
    is_target = genes["gene"].isin(get_target_genes(mdata)).to_numpy()
    if not is_target.any():
        raise InputError("None of the target genes is a protein-coding gene of the annotation.")
    # All annotated genes determine a TAD's scale, so that weights do not depend on which genes are measured.
    links, copy_genes = link_within_domains(enhancers, genes, domains)
    pairs = deduplicate_links(links[is_target[links["gene"]]])
    if pairs.empty:
        warn("No TAD contains both an enhancer and a target, so the networks use the promoters alone.")
    decay = sparse.csr_array((links["weight"], (links["copy"], links["region"])), (len(copy_genes), len(enhancers)))
    is_target_copy = is_target[copy_genes]
    target_indices = np.cumsum(is_target) - 1
    return TargetLinks(
        targets=schema.as_index(genes["gene"][is_target]),
        links=pairs.assign(
            region=enhancers["name"].to_numpy()[pairs["region"]], gene=genes["gene"].to_numpy()[pairs["gene"]]
        ),
        decay=decay[is_target_copy],
        copy_genes=target_indices[copy_genes[is_target_copy]],
    )


def load_relative_scores(mdata: MuData, key: str, regions: pd.Index, motifs: pd.Index) -> sparse.csr_array:
    """Return P or M as `regions` × `motifs`: the mean site score, divided by the maximum over the whole scan `key`."""
    hits = load_hits(mdata, key)
    rows_by_name = pd.DataFrame({"name": hits.regions["name"], "row": hits.regions.index}).drop_duplicates("name")
    # A region that the scan skipped gets an all-zero row.
    row_selector = build_membership_matrix(rows_by_name, regions, hits.regions.index).astype(np.float32)
    scores = row_selector @ normalize_motif_scores(hits.to_matrix("mean_score"))
    return scores[:, hits.motifs.get_indexer(motifs)]
