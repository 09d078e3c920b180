"""Read OBO ontologies, such as the Gene Ontology."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from regulonet._io.files import PathLike, read_text
from regulonet._utils.exceptions import InputError

# Annotations do not propagate along `regulates`: a gene that regulates a process is not part of it.
PROPAGATED_RELATIONS = ("is_a", "part_of")


@dataclass(frozen=True)
class Ontology:
    """The current terms of an ontology, and their relations."""

    terms: pd.DataFrame  # indexed by ID; columns: name, namespace
    parents: sparse.csr_array  # Boolean, child terms × parent terms
    successors: dict[str, str]  # obsolete or alternative ID -> replacement ID


def read_ontology(path: PathLike) -> Ontology:
    """Read the non-obsolete terms of an OBO file."""
    import obonet

    text = read_text(path)
    if "[Term]" not in text:
        raise InputError(f"{path} is not an OBO ontology: it has no [Term]. Use a file such as go-basic.obo.")
    try:
        graph = obonet.read_obo(io.StringIO(text), ignore_obsolete=False)
    except (ValueError, KeyError) as error:
        raise InputError(f"{path} cannot be read as an OBO ontology: {str(error)[:200]}") from error

    current_terms = {term: tags for term, tags in graph.nodes(data=True) if tags and tags.get("is_obsolete") != "true"}
    terms = pd.DataFrame(
        [(tags.get("name"), tags.get("namespace")) for tags in current_terms.values()],
        index=pd.Index(list(current_terms), dtype=object),
        columns=["name", "namespace"],
        dtype=object,
    )
    term_indices = {term: index for index, term in enumerate(current_terms)}
    edges = [
        (term_indices[child], term_indices[parent])
        for child, parent, relation in graph.edges(keys=True)
        if relation in PROPAGATED_RELATIONS and child in term_indices and parent in term_indices
    ]
    child_indices, parent_indices = np.array(edges, dtype=int).reshape(-1, 2).T
    parents = sparse.csr_array(
        (np.ones(len(edges), dtype=bool), (child_indices, parent_indices)), shape=(len(terms), len(terms))
    )
    successors = {term: tags["replaced_by"][0] for term, tags in graph.nodes(data=True) if "replaced_by" in tags}
    successors |= {alt_id: term for term, tags in current_terms.items() for alt_id in tags.get("alt_id", ())}
    return Ontology(terms, parents, successors)
