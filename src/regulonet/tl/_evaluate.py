"""Evaluation of a network against a gold standard."""

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container.networks import find_network
from regulonet._container.step import step
from regulonet._container.store import store_result
from regulonet._io.tables.reader import NamesLike, TableLike
from regulonet._methods.networks.gold_standard import (
    build_curve_table,
    build_tf_score_table,
    compute_tf_gain,
    load_gold_standard,
    score_by_prior_membership,
    score_network,
    score_signs,
)
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import format_values


@step
def evaluate(
    mdata: MuData,
    gold: TableLike,
    network: str = "network",
    *,
    targets: NamesLike | None = None,
    edges_per_gene: float | None = None,
    group: str | None = None,
    key_added: str = "evaluate",
    rng: int | np.random.Generator = 0,
) -> None:
    """Score a network or a prior against known edges, overall and for each TF.

    The scored pairs are the gold standard's TFs × `targets`, measured or not. Edges are ranked by the magnitude of
    their weight, tied edges share one threshold, and unpredicted pairs tie at 0. Signs are scored separately.
    A network reproduces its prior, so only the scores outside the prior measure what it discovered.

    Parameters
    ----------
    %(mdata)s
    gold
        An edge list, a genes × TFs matrix, or the key of a stored network or prior.
    network
        The key of the network or prior to score.
    targets
        The genes to score. None uses the gold standard's targets.
    %(edges_per_gene)s
    %(group)s
    %(key_added)s
    %(rng)s

    Returns
    -------
    None. Writes:

    ``uns["results"][key_added]``
        One row: ``network``; ``average_precision`` (Σ Δrecall × precision); ``baseline``, that of a random ranking;
        ``shuffled``, that of the network with its TFs' labels shuffled; ``aupr``, the trapezoidal area of Miraldi et
        al. (2019), which overestimates sparse networks; and the numbers of ``gold_edges``, ``predicted`` and
        ``recovered`` edges, ``tfs`` and ``targets``.

        ``tf_gain`` is the mean, over the TFs with at least five known edges, of average precision within the TF less
        its baseline. No property of a TF alone can raise it.

        ``sign_edges`` counts the edges among the best 15 a gene that have a sign in `gold`. ``sign_accuracy`` is the
        fraction with that sign, and ``sign_baseline`` the accuracy of calling each an activation.

        ``gold_edges``, ``average_precision`` and ``baseline`` are repeated with the suffixes ``_in_prior`` and
        ``_outside_prior``, for the pairs in the network's prior and for the others. An undefined score is NaN.
    ``uns["results"][f"{key_added}_tfs"]``
        The same areas for each ``tf``, equal to its baseline if it has fewer than two predictions; ``log2_gain`` and
        ``log2_aupr_gain`` over the baseline; and, for its targets as a set among the genes that the network tested,
        ``sensitivity``, ``ppv``, their mean ``asp`` and Matthews' ``cc`` (Geeven et al. 2011).
    ``uns["results"][f"{key_added}_curve"]``
        ``threshold``, ``predicted``, ``precision`` and ``recall``, subsampled for plotting.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=100, n_tfs=10)
    >>> rn.tl.evaluate(mdata, "truth", network="truth")
    >>> rn.get.result(mdata, "evaluate")["average_precision"].item()
    1.0
    """
    graph = find_network(mdata, network, group=group, edges_per_gene=edges_per_gene)
    gold_standard = load_gold_standard(mdata, gold, targets)
    if not gold_standard.tfs.isin(graph.regulators).any():
        raise InputError(
            f"None of the gold standard's TFs ({format_values(gold_standard.tfs)}) is a regulator of {network!r} "
            f"({format_values(graph.regulators)}). Its first column must hold the regulators."
        )
    summary, curve = score_network(gold_standard, graph, np.random.default_rng(rng))
    tested_targets = graph.targets if targets is None else graph.targets.intersection(gold_standard.targets)
    tf_scores = build_tf_score_table(gold_standard, graph, tested_targets)
    summary["tf_gain"] = compute_tf_gain(tf_scores)
    summary |= score_signs(gold_standard, graph) | score_by_prior_membership(mdata, gold_standard, graph)
    store_result(mdata, key_added, pd.DataFrame([{"network": network, **summary}]))
    store_result(mdata, f"{key_added}_tfs", tf_scores)
    store_result(mdata, f"{key_added}_curve", build_curve_table(curve))
    log_info(
        f"Average precision of {network!r}: {curve.average_precision:.3f} "
        f"(a random ranking: {curve.baseline:.3f}; with its TFs shuffled: {summary['shuffled']:.3f})."
    )
    _log_prior_overlap(summary)


def _log_prior_overlap(summary: dict[str, float]) -> None:
    if not summary["gold_edges_outside_prior"]:
        log_info("Every edge of the gold standard is in the prior, so that score does not measure discovery.")
    elif summary["gold_edges_in_prior"]:
        log_info(
            f"{summary['gold_edges_in_prior']:,} of the {summary['gold_edges']:,} known edges are in the prior. "
            f"Outside it, average precision is {summary['average_precision_outside_prior']:.3f} "
            f"(a random ranking: {summary['baseline_outside_prior']:.3f})."
        )
