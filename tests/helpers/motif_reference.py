"""A brute-force reference scanner, and a small study with planted sites."""

from itertools import product

import numpy as np
import pandas as pd

import regulonet as rn

COMPLEMENT = str.maketrans("ACGTacgt", "TGCAtgca")


def reverse_complement(text):
    return text.translate(COMPLEMENT)[::-1]


def make_random_dna(rng, length, frequencies=None):
    return "".join(rng.choice(list("ACGT"), length, p=frequencies))


def make_consensus_counts(word):
    return np.array([[97.0 if base == letter else 1.0 for base in "ACGT"] for letter in word])


def compute_score_matrix(counts, frequencies):
    """Return the log-odds matrix, in hundredths of a bit."""
    n_sites = counts.sum(axis=1, keepdims=True)
    return np.rint(100 * np.log2((counts + 0.1 * frequencies) / (n_sites + 0.1) / frequencies)).astype(int)


def enumerate_tail_probabilities(scores, frequencies, transitions):
    """Return a function from a score to the total probability of the words that reach it."""
    words = np.array(list(product(range(4), repeat=len(scores))))
    totals = scores[np.arange(len(scores)), words].sum(axis=1)
    probabilities = frequencies[words[:, 0]] * transitions[words[:, :-1], words[:, 1:]].prod(axis=1)
    return lambda score: probabilities[totals >= score].sum()


def scan_by_brute_force(text, scores, threshold):
    """Return (offset, is_reverse, score) of the windows that reach the threshold."""
    width = len(scores)
    sites = []
    for offset in range(len(text) - width + 1):
        window = text[offset : offset + width].upper()
        if set(window) <= set("ACGT"):
            for is_reverse, word in enumerate((window, reverse_complement(window))):
                score = sum(row["ACGT".index(base)] for row, base in zip(scores, word, strict=True))
                if score >= threshold:
                    sites.append((offset, bool(is_reverse), score))
    return sites


WORDS = {"M1": "GATTACAGCGTC", "M2": "TGCCGTAAGGCT", "M3": "CCATGATTCGGA"}
MOTIFS = {name: make_consensus_counts(word) for name, word in WORDS.items()} | {"M4": make_consensus_counts("ACGTA")}
FACTORS = pd.DataFrame({"motif": ["M1", "M2", "M3", "M4"], "tf": ["STAT3", "FOS::JUN", "Stat3", "Short"]})
GENES = ["Stat3", "Fos", "Jun", "Short", "Plain", "Il17a", "Maf", "Far"]
# Il17a's peak contains M1 twice and M2 on the reverse strand; Maf's contains M3.
PLANTED = {
    100_750: WORDS["M1"],
    100_900: WORDS["M1"],
    100_800: reverse_complement(WORDS["M2"]),
    120_800: WORDS["M3"],
}


def make_planted_genome():
    letters = list(make_random_dna(np.random.default_rng(0), 170_000))
    for start, word in PLANTED.items():
        letters[start : start + len(word)] = word
    return {"chr1": "".join(letters)}


def make_planted_study(**options):
    """Return a container with genes 20 kb apart, each but the last with a peak directly upstream."""
    starts = 1000 + 20_000 * np.arange(len(GENES))
    annotation = pd.DataFrame({"gene_id": GENES, "chrom": "chr1", "start": starts, "end": starts + 900, "strand": "+"})
    peaks = pd.DataFrame({"chrom": "chr1", "start": starts[:-1] - 300, "end": starts[:-1]})
    values = np.random.default_rng(0).normal(8, 1, (12, len(GENES)))
    values[:, GENES.index("Il17a")] = values[:, GENES.index("Stat3")] + 0.1 * values[:, GENES.index("Maf")]
    expression = pd.DataFrame(values, index=[f"s{number}" for number in range(12)], columns=GENES)
    return rn.create(expression, **{"annotation": annotation, "peaks": peaks} | options)


def make_scanned_study(**options):
    mdata = make_planted_study(**options)
    rn.pp.scan_motifs(mdata, genome=make_planted_genome(), motifs=MOTIFS, motif_tfs=FACTORS, p_value=1e-6)
    return mdata
