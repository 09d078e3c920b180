"""Annotations in an ontology. `members` is genes × terms and `parents` is children × parents, both Boolean."""

import numpy as np
from scipy import sparse


def propagate_annotations(members: sparse.csc_array, parents: sparse.csr_array) -> sparse.csc_array:
    """Return `members` with each gene added to all ancestors of its terms."""
    frontier = sparse.csr_array(members)
    visited = frontier
    while frontier.nnz:
        frontier = (frontier @ parents) > visited
        visited = visited + frontier
    return sparse.csc_array(visited)


def is_most_informative(sizes: np.ndarray, parents: sparse.csr_array, min_size: int) -> np.ndarray:
    """Return whether each term has at least `min_size` genes while each of its children has fewer."""
    is_large = sizes >= min_size
    has_large_child = parents.T @ is_large
    return is_large & ~has_large_child
