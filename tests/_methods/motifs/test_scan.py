import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regulonet._methods.motifs import kmer_search
from regulonet._methods.motifs import scan as motif_scan
from regulonet._methods.motifs.families import cluster_motifs
from regulonet._methods.motifs.scan import Sequences, calibrate_scorers, iterate_site_chunks, summarise_sites
from regulonet._methods.motifs.scoring import Background, make_p_value_scorer, make_score_threshold_scorer
from tests.helpers.motif_reference import (
    compute_score_matrix,
    enumerate_tail_probabilities,
    make_consensus_counts,
    make_random_dna,
    reverse_complement,
    scan_by_brute_force,
)

SEEDS = st.integers(0, 2**32 - 1)
BACKGROUND_KINDS = st.sampled_from(["uniform", "order0", "order1"])


def encode_texts(texts, **options):
    return Sequences.encode([text.encode() for text in texts], **options)


def make_random_counts(rng, width):
    return np.round(100 * rng.dirichlet(np.full(4, rng.choice([0.2, 1, 5])), width))


def make_skewed_background(rng, kind):
    text = make_random_dna(rng, 3000, rng.dirichlet(np.full(4, 3))).replace("CG", "CA")
    return Background.estimate(encode_texts([text]).bases, kind)


def collect_sites(sequences, scorers, n_jobs=1):
    return pd.concat(map(pd.DataFrame, iterate_site_chunks(sequences, scorers, n_jobs)), ignore_index=True)


@given(SEEDS, st.integers(1, 7), BACKGROUND_KINDS, st.sampled_from([1e-4, 1e-3, 0.011, 0.3]))
def test_p_values_and_thresholds_equal_enumeration(seed, width, kind, p_value):
    rng = np.random.default_rng(seed)
    counts = make_random_counts(rng, width)
    background = make_skewed_background(rng, kind)
    scores = compute_score_matrix(counts, background.frequencies)
    tail = enumerate_tail_probabilities(scores, background.frequencies, background.transitions)
    scorer = make_p_value_scorer(counts, background, p_value)
    best = scores.max(axis=1).sum()
    losses = np.arange(scorer.max_loss + 1)[::37]
    np.testing.assert_allclose(scorer.p_values[losses], [tail(best - loss) for loss in losses], rtol=1e-12)
    assert tail(best - scorer.max_loss) < p_value <= tail(best - scorer.max_loss - 1)
    np.testing.assert_array_equal(
        make_score_threshold_scorer(counts, background, scorer.threshold).p_values, scorer.p_values
    )


@given(SEEDS, st.lists(st.integers(1, 40), min_size=1, max_size=3), st.integers(4, 8), BACKGROUND_KINDS)
def test_sites_equal_brute_force(seed, widths, kmer_length, kind):
    rng = np.random.default_rng(seed)
    matrices = [make_random_counts(rng, width) for width in widths]
    background = make_skewed_background(rng, kind)
    # Sites lie at both ends of a region, across the boundary of two, and around an N.
    sampled_sites = ["".join(rng.choice(list("ACGT"), p=row / row.sum()) for row in counts) for counts in matrices]
    mixed_letters = "".join(rng.choice(list("ACGTacgtNRy"), 200, p=[0.2] * 4 + [0.045] * 4 + [0.01, 0.005, 0.005]))
    texts = [
        sampled_sites[0] + mixed_letters + reverse_complement(sampled_sites[-1]),
        sampled_sites[0][:3],
        sampled_sites[0][3:],
        "",
        *sampled_sites,
    ]
    texts.append(sampled_sites[0].replace("A", "N", 1))
    scorers = [make_p_value_scorer(counts, background, rng.choice([1e-4, 1e-2, 0.1])) for counts in matrices]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kmer_search, "_choose_kmer_length", lambda _: kmer_length)
        actual = collect_sites(encode_texts(texts), scorers)
    expected = [
        (region, offset, motif, is_reverse, score / 100)
        for region, text in enumerate(texts)
        for motif, (counts, scorer) in enumerate(zip(matrices, scorers, strict=True))
        for offset, is_reverse, score in scan_by_brute_force(
            text, compute_score_matrix(counts, background.frequencies).tolist(), round(100 * scorer.threshold)
        )
    ]
    assert list(actual[["region", "offset", "motif", "is_reverse", "score"]].itertuples(index=False)) == sorted(
        expected
    )


@pytest.fixture(scope="module")
def scan():
    rng = np.random.default_rng(1)
    sequences = encode_texts([make_random_dna(rng, length) for length in rng.integers(1, 4000, 100)])
    background = Background.estimate(sequences.bases, "order1")
    matrices = [make_random_counts(rng, width) for width in (8, 10, 14, 22)]
    return sequences, matrices, background, [make_p_value_scorer(counts, background, 1e-3) for counts in matrices]


def test_summary_matches_sites_for_any_chunk_size_and_worker_count(scan, monkeypatch):
    sequences, _, _, scorers = scan
    sites = collect_sites(sequences, scorers)
    monkeypatch.setattr(motif_scan, "BASES_PER_CHUNK", 9000)
    pd.testing.assert_frame_equal(collect_sites(sequences, scorers, n_jobs=2), sites)
    summary = pd.DataFrame(summarise_sites(sequences, scorers, 2)).set_index(["region", "motif"]).sort_index()
    groups = sites.sort_values(["score", "offset"], ascending=[False, True]).groupby(["region", "motif"])
    expected = groups.agg(
        offset=("offset", "first"),
        count=("score", "size"),
        best_score=("score", "max"),
        mean_score=("score", "mean"),
        p_value=("p_value", "min"),
    )
    assert summary.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(summary[expected.columns], expected, rtol=1e-6)


def test_site_count_in_random_sequence_matches_p_values(scan):
    sequences, _, _, scorers = scan
    expected = 2 * sequences.n_known * sum(scorer.p_value for scorer in scorers)
    assert abs(len(collect_sites(sequences, scorers)) - expected) < 4 * np.sqrt(expected)


def test_calibration_returns_actual_rates(scan):
    sequences, matrices, background, _ = scan
    scorers, rates = calibrate_scorers(sequences, [*matrices, make_consensus_counts("ACGA")], background, 1e-3)
    actual = np.bincount(collect_sites(sequences, scorers)["motif"])
    np.testing.assert_allclose(rates, actual / sequences.n_known)
    np.testing.assert_allclose(rates[:-1], 1e-3, rtol=0.05)
    assert rates[-1] == pytest.approx(2 / 4**4, rel=0.1)


def test_calibration_reaches_rate_in_motif_depleted_sequence():
    rng = np.random.default_rng(0)
    sequences = encode_texts([make_random_dna(rng, 20_000, [0.45, 0.05, 0.05, 0.45])])
    counts = make_consensus_counts("GCGGCGCCGAGC") + 5 * rng.random((12, 4))
    _, rates = calibrate_scorers(sequences, [counts], Background.estimate(sequences.bases, "uniform"), 1e-3)
    assert rates[0] == pytest.approx(1e-3, rel=0.2)


def test_background_is_strand_symmetric_and_skips_unknown_bases():
    text = make_random_dna(np.random.default_rng(0), 50_000, [0.5, 0.2, 0.2, 0.1]).replace("CG", "CNG")
    forward, backward = (
        Background.estimate(encode_texts([strand]).bases, "order1") for strand in (text, reverse_complement(text))
    )
    np.testing.assert_allclose(forward.transitions, backward.transitions)
    np.testing.assert_allclose(forward.frequencies, [0.3, 0.2, 0.2, 0.3], atol=0.005)
    assert forward.transitions[1, 2] < 0.001


def test_mask_repeats_encodes_lower_case_as_unknown():
    assert encode_texts(["ACgtN", "ry"]).n_known == 4
    assert encode_texts(["ACgtN", "ry"], mask_repeats=True).n_known == 2


def test_families_join_shifted_and_reversed_motifs_but_not_substrings():
    word = "GATTACAGCGTC"
    padded = np.vstack([np.full((3, 4), 25), make_consensus_counts(reverse_complement(word))])
    others = [make_consensus_counts(word[:6]), make_consensus_counts("TGCCGTAAGGCT"), np.ones((5, 4))]
    families = cluster_motifs(
        [make_consensus_counts(word), padded, make_consensus_counts(word[1:]), padded[::-1, ::-1], *others]
    )
    assert len(set(families[:4])) == 1
    assert len(set(families)) == 4
