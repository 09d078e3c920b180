"""Clustering of motifs that are too similar for their sites to distinguish their TFs."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from regulonet._utils.parallel import split_range

MIN_FAMILY_CORRELATION = 0.9
MOTIFS_PER_BLOCK = 128
_FORWARD = 0
_REVERSE = 1


def _make_unit_profiles(matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Return strands × motifs × (position, base), scaled so that a dot product is a correlation of probabilities."""
    profiles = np.zeros((2, len(matrices), 4 * max(map(len, matrices))), np.float32)
    for motif, counts in enumerate(matrices):
        centred = (counts / counts.sum(axis=1, keepdims=True) - 0.25).ravel()
        centred /= max(np.linalg.norm(centred), 1e-9)
        profiles[_FORWARD, motif, : len(centred)] = centred
        profiles[_REVERSE, motif, : len(centred)] = centred[::-1]
    return profiles


def find_similar_motifs(matrices: Sequence[np.ndarray], min_correlation: float) -> sparse.csr_array:
    """Return motifs × motifs: whether a pair reaches `min_correlation` at some offset, on either strand.

    A motif is uniform beyond its ends, so informative positions outside the overlap lower the correlation.
    """
    profiles = _make_unit_profiles(matrices)
    n_motifs = profiles.shape[1]
    blocks = []
    for rows in split_range(n_motifs, MOTIFS_PER_BLOCK):
        is_similar = np.zeros((rows.stop - rows.start, n_motifs), bool)
        width = np.flatnonzero(profiles[:, rows].any(axis=(0, 1))).max(initial=0) + 1
        for shifted_strand, fixed_strand in ((_FORWARD, _FORWARD), (_FORWARD, _REVERSE), (_REVERSE, _FORWARD)):
            for shift in range(0, width, 4):
                overlap = profiles[shifted_strand, rows, shift:width]
                # The norm of the overlap bounds the correlation, and excludes most motifs after a few shifts.
                candidates = np.flatnonzero(np.linalg.norm(overlap, axis=1) >= min_correlation)
                correlations = overlap[candidates] @ profiles[fixed_strand, :, : width - shift].T
                is_similar[candidates] |= correlations >= min_correlation
        blocks.append(sparse.csr_array(is_similar))
    pairs = sparse.vstack(blocks, format="csr")
    return sparse.csr_array(pairs + pairs.T)


def cluster_motifs(matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Return, for each matrix of counts, the index of its family's central motif.

    Centres are selected greedily by their number of similar motifs. Every member is similar to its centre.
    """
    adjacency = find_similar_motifs(matrices, MIN_FAMILY_CORRELATION)
    families = np.full(len(matrices), -1)
    for centre in np.argsort(-np.diff(adjacency.indptr), kind="stable"):
        if families[centre] < 0:
            neighbours = adjacency.indices[adjacency.indptr[centre] : adjacency.indptr[centre + 1]]
            members = np.append(neighbours, centre)
            families[members[families[members] < 0]] = centre
    return families
