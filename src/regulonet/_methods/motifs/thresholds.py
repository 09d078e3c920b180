"""The score threshold of each motif, from a p-value or from a rate of sites."""

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.annotation import is_compact_genome
from regulonet._io.motifs.reader import Motifs
from regulonet._methods.motifs.families import cluster_motifs
from regulonet._methods.motifs.scan import Sequences, SiteColumns, calibrate_scorers
from regulonet._methods.motifs.scoring import Background, MotifScorer, make_p_value_scorer
from regulonet._utils.logging import log_info, warn
from regulonet._utils.messages import Option, format_values

DEFAULT_P_VALUE = 1e-5
COMPACT_GENOME_P_VALUE = 1e-4
# With a default p-value, a motif's best word is accepted up to this multiple of it.
BEST_WORD_P_VALUE_FACTOR = 10


def make_scorers_for_p_value(
    mdata: MuData, motifs: Motifs, background: Background, p_value: float | None
) -> list[MotifScorer]:
    """Return a scorer for each motif, and report those that cannot match. None selects the genome's default."""
    best_word_p_value = 0.0
    if p_value is None:
        is_compact = is_compact_genome(mdata)
        p_value = COMPACT_GENOME_P_VALUE if is_compact else DEFAULT_P_VALUE
        best_word_p_value = BEST_WORD_P_VALUE_FACTOR * p_value
        reason = ", as the genome is compact" if is_compact else ""
        # The report's methods section quotes the text after "Sites need".
        log_info(
            t"Sites need p < {p_value:g}{reason}, or p < {best_word_p_value:g} for a motif's best word. "
            t"{Option('p_value')} overrides this."
        )
    scorers = [make_p_value_scorer(counts, background, p_value, best_word_p_value) for counts in motifs.counts.values()]
    if unmatchable := [name for name, scorer in zip(motifs.counts, scorers, strict=True) if scorer.max_loss < 0]:
        tfs = motifs.tfs.drop_duplicates("motif").set_index("motif")["tf"][unmatchable]
        labels = [motif if motif == tf else f"{motif} {tf}" for motif, tf in tfs.items()]
        report = warn if len(unmatchable) == len(scorers) else log_info
        report(
            f"{len(unmatchable):,} of {len(scorers):,} motifs are too short to reach p < {p_value:g}: "
            f"{format_values(labels)}."
        )
    return scorers


def make_scorers_for_rate(
    sequences: Sequences, motifs: Motifs, background: Background, hits_per_kb: float, n_jobs: int | None
) -> tuple[list[MotifScorer], np.ndarray]:
    """Return a scorer for each motif, calibrated to `hits_per_kb` in `sequences`, and its actual sites per kb."""
    scorers, rates = calibrate_scorers(sequences, list(motifs.counts.values()), background, hits_per_kb / 1000, n_jobs)
    actual = pd.Series(1000 * rates, index=list(motifs.counts))
    message = f"The thresholds yield a median of {actual.median():.3g} sites per kb, for a target of {hits_per_kb:g}."
    if len(outliers := actual.index[(actual > 2 * hits_per_kb) | (actual < hits_per_kb / 2)]):
        message += f" Because of tied scores, {len(outliers):,} motifs deviate over twofold: {format_values(outliers)}."
    log_info(message)
    return scorers, 1000 * rates


def count_sites_per_motif(hits: SiteColumns, n_motifs: int) -> np.ndarray:
    """Return each motif's number of sites over all regions, from the result of `summarise_sites`."""
    totals = np.zeros(n_motifs, hits["count"].dtype)
    np.add.at(totals, hits["motif"], hits["count"])
    return totals


def build_motif_table(motifs: Motifs, scorers: list[MotifScorer]) -> pd.DataFrame:
    """Return each ``motif`` with its ``width``, ``threshold``, ``p_value``, ``can_match`` and ``family``."""
    names = schema.as_array(motifs.counts)
    return pd.DataFrame(
        {
            "motif": names,
            "width": [len(scorer.losses) for scorer in scorers],
            "threshold": [scorer.threshold for scorer in scorers],
            "p_value": [scorer.p_value for scorer in scorers],
            "can_match": [scorer.max_loss >= 0 for scorer in scorers],
            "family": names[cluster_motifs(list(motifs.counts.values()))],
        }
    )
