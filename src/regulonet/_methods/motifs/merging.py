"""Merging of several motif collections without redundant matrices (Miraldi et al. 2019)."""

import numpy as np
import pandas as pd

from regulonet._io.motifs.reader import Motifs
from regulonet._methods.motifs.families import find_similar_motifs
from regulonet._utils.logging import log_info

# A matrix is redundant for a TF that has one with at least this R² in an earlier collection.
MIN_REDUNDANT_R_SQUARED = 0.95


def drop_redundant_motifs(motifs: Motifs) -> Motifs:
    """Return `motifs` without each TF's matrices that repeat one of its matrices from an earlier collection."""
    if len(set(motifs.collections.values())) < 2:
        return motifs
    pairs = motifs.tfs.reset_index(drop=True)
    collections = pairs["motif"].map(motifs.collections).to_numpy()
    is_redundant = np.zeros(len(pairs), dtype=bool)
    for rows in pairs.groupby(pairs["tf"].str.casefold()).indices.values():
        is_earlier = collections[rows, None] > collections[rows]
        if is_earlier.any():
            matrices = [motifs.counts[motif] for motif in pairs["motif"].iloc[rows]]
            is_similar = find_similar_motifs(matrices, MIN_REDUNDANT_R_SQUARED**0.5).toarray()
            is_redundant[rows] = (is_similar & is_earlier).any(axis=1)
    dropped = pd.Index(pairs["motif"][is_redundant]).difference(pairs["motif"][~is_redundant])
    log_info(f"Dropped {len(dropped):,} motifs whose TF has a near-identical one in an earlier collection.")
    counts = {motif: matrix for motif, matrix in motifs.counts.items() if motif not in dropped}
    return Motifs(counts, pairs[~is_redundant].reset_index(drop=True))
