import os
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pytest

import regulonet as rn
from regulonet.r._transport.arguments import bind_arguments, coerce_argument

type PathAlias = str | os.PathLike[str]
type NamesAlias = PathAlias | Iterable[str]
type NestedAlias = NamesAlias | Mapping[str, NamesAlias]
type SequenceAlias = Sequence[str]


def make_r_vector(*strings):
    return np.array(strings, dtype=object)


@pytest.mark.parametrize("annotation", [NamesAlias, NamesAlias | None, NestedAlias | None])
def test_single_gene_is_not_coerced_to_path_through_aliases(annotation):
    assert coerce_argument(make_r_vector("Rorc"), annotation) == ["Rorc"]
    assert coerce_argument(make_r_vector("tfs.txt"), annotation) == "tfs.txt"


def test_aliases_are_expanded_in_mapping_values_and_sequences():
    assert coerce_argument({"up": make_r_vector("Rorc")}, NestedAlias) == {"up": ["Rorc"]}
    assert coerce_argument(make_r_vector("batch"), SequenceAlias) == ["batch"]
    assert coerce_argument(None, SequenceAlias) == []
    assert coerce_argument(None, SequenceAlias | None) is None


@pytest.mark.parametrize(
    ("function", "parameter"),
    [(rn.create, "tfs"), (rn.tl.enrich, "genes"), (rn.tl.centrality, "targets"), (rn.workflows.infer, "tfs")],
)
def test_single_gene_is_not_coerced_to_path_in_public_functions(function, parameter):
    bound = bind_arguments(function, [None], {parameter: make_r_vector("Rorc")})
    assert bound.kwargs[parameter] == ["Rorc"]
