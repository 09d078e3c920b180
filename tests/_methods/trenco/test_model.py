import math

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from regulonet._methods.priors.domain_links import link_within_domains
from regulonet._methods.trenco.model import (
    TrencoModel,
    compute_edge_weights,
    normalize_motif_scores,
    select_top_edges,
)
from regulonet._utils.parallel import split_range


def make_interval_table(rows):
    return pd.DataFrame(rows, columns=["chrom", "start", "end", "strand"][: len(rows[0])])


def compute_network(enhancers, genes, tads, e, g, tfs, raw_m, raw_p, tf_motifs):
    """Return D (enhancers × gene copies) and the weights (TFs × genes), from raw scores as motifs × regions."""
    links, copy_genes = link_within_domains(*map(make_interval_table, (enhancers, genes, tads)))
    decay = sparse.csr_array((links["weight"], (links["copy"], links["region"])), (len(copy_genes), len(enhancers)))
    model = TrencoModel(
        promoter_scores=normalize_motif_scores(sparse.csr_array(np.array(raw_p, dtype=float).T)),
        enhancer_scores=normalize_motif_scores(sparse.csr_array(np.array(raw_m, dtype=float).T)),
        decay=decay,
        copy_genes=copy_genes,
        tf_motifs=sparse.csr_array(np.array(tf_motifs, dtype=float)),
        gene_expression=np.array([g], dtype=float),
        enhancer_signal=np.array([e], dtype=float),
        tf_expression=np.array([tfs], dtype=float),
    )
    weights = np.concatenate([compute_edge_weights(chunk, model) for chunk in split_range(len(genes), 2)])
    return decay.toarray().T, weights[:, :, 0].T


def test_weights_match_worked_example():
    decay, network = compute_network(
        enhancers=[("1", midpoint - 500, midpoint + 500) for midpoint in (290_000, 350_000, 480_000)],
        genes=[("1", 300_000, 310_000, "+"), ("1", 370_000, 380_000, "-")],
        tads=[("1", 0, 1_000_000)],
        e=(4, 1, 9),
        g=(4, 2),
        tfs=(4, 2),
        raw_m=[[10, 0, 20], [0, 5, 0]],
        raw_p=[[8, 0], [16, 4]],
        tf_motifs=np.eye(2),
    )
    np.testing.assert_allclose(decay, [[1, 0.036944], [0.256252, 0.467156], [0, 0]], atol=1e-6)
    np.testing.assert_allclose(network, [[0.704833, 0.016616], [0.231292, 0.099843]], atol=1e-6)


def covers_interval(tad, interval):
    return (
        tad[0] == interval[0]
        and (min(tad[2], interval[2]) - max(tad[1], interval[1])) / (interval[2] - interval[1]) >= 0.9
    )


def compute_reference_decay(tad, enhancers, genes):
    w = {}
    for j, enhancer in enumerate(enhancers):
        for i, gene in enumerate(genes):
            if covers_interval(tad, enhancer) and covers_interval(tad, gene):
                tss = gene[1] if gene[3] == "+" else gene[2]
                w[j, i] = 1 / math.log2(max(2, math.floor(abs(tss - (enhancer[1] + enhancer[2]) / 2))))
    distinct = sorted(set(w.values()))
    if len(distinct) < 3:
        return w
    return {pair: max(0, (value - distinct[1]) / (distinct[-1] - distinct[1])) for pair, value in w.items()}


def compute_reference_network(enhancers, genes, tads, e, g, tfs, raw_m, raw_p, tf_motifs):
    m, p = (np.maximum(raw, 0) / (max(raw.max(), 0) or 1) for raw in (raw_m, raw_p))
    network = np.zeros((len(tfs), len(genes)))
    for i, gene in enumerate(genes):
        copies = [compute_reference_decay(tad, enhancers, genes) for tad in tads if covers_interval(tad, gene)] or [{}]
        for k, has_motif in enumerate(tf_motifs):
            values = []
            for decay in copies:
                for motif in np.flatnonzero(has_motif):
                    distal = sum(m[motif, j] * decay.get((j, i), 0) * math.sqrt(e[j] * g[i]) for j in range(len(e)))
                    values.append(math.atan(p[motif, i] * g[i]) + math.atan(distal))
            network[k, i] = tfs[k] / (max(tfs) or 1) * np.mean(values) / math.pi
    return network


def generate_intervals(max_length):
    rows = st.tuples(st.sampled_from("1112"), st.integers(0, 100), st.integers(1, max_length), st.sampled_from("+-"))
    return st.lists(rows.map(lambda row: (row[0], row[1], row[1] + row[2], row[3])), min_size=1, max_size=7)


@given(generate_intervals(10), generate_intervals(20), generate_intervals(150), st.integers(0, 1000))
def test_weights_equal_reference_implementation(enhancers, genes, tads, seed):
    rng = np.random.default_rng(seed)
    e, g, tfs = (rng.integers(0, 9, size) for size in (len(enhancers), len(genes), 3))
    raw_m, raw_p = (rng.integers(-3, 15, (4, size)) * rng.integers(0, 2, (4, size)) for size in (len(e), len(g)))
    inputs = (enhancers, genes, tads, e, g, tfs, raw_m, raw_p, [[1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1]])
    np.testing.assert_allclose(compute_network(*inputs)[1], compute_reference_network(*inputs), atol=1e-6)


@given(st.integers(1, 70), st.integers(0, 100))
def test_incremental_pruning_keeps_top_edges(limit, seed):
    weights = np.random.default_rng(seed).integers(0, 4, (20, 3, 2)).astype(np.float32)
    indices, top_weights, n_edges = select_top_edges(np.split(weights, 10), limit)
    means = weights.mean(axis=2).ravel()
    assert n_edges == np.count_nonzero(means)
    assert sorted(indices) == sorted(np.argsort(-means, kind="stable")[: min(limit, n_edges)])
    np.testing.assert_array_equal(top_weights, weights.reshape(-1, 2)[indices])
