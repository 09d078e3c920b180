"""Parse a DESeq2 design without evaluating it, and encode it as numbers."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.samples import build_design_matrix, get_sample_column, get_sample_names
from regulonet._methods.conditions.contrast import (
    Contrast,
    build_contrast_design,
    get_covariate_names,
    get_level_masks,
)
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info
from regulonet._utils.messages import Option, format_values

# The columns of a main effect (one) or of an interaction (several).
type Term = tuple[str, ...]


def _split_outside_backticks(text: str, separator: str) -> list[str]:
    return [part.strip() for part in re.findall(rf"(?:`[^`]*`|[^`{separator}])+", text) if part.strip()]


def _expand_product(text: str) -> list[Term]:
    """Return the terms of ``a``, ``a:b`` or ``a * b``."""
    operands = [
        [name.strip("`") for name in _split_outside_backticks(operand, ":")]
        for operand in _split_outside_backticks(text, "*")
    ]
    subsets = (subset for size in range(1, len(operands) + 1) for subset in itertools.combinations(operands, size))
    return [tuple(dict.fromkeys(itertools.chain(*subset))) for subset in subsets]


def parse_design(study: MuData, design: str | Sequence[str] | None) -> list[Term]:
    """Return the distinct terms of `design`, a formula or a list of columns of the sample table."""
    if not isinstance(design, str):
        return [(name,) for name in design or []]
    sample_table = study.mod[schema.RNA].obs
    if design in sample_table:
        return [(design,)]
    terms: dict[frozenset[str], Term] = {}
    for summand in _split_outside_backticks(design.strip().removeprefix("~"), "+"):
        if summand not in {"0", "1"}:
            for term in [(summand,)] if summand in sample_table else _expand_product(summand):
                terms.setdefault(frozenset(term), term)
    for columns, term in terms.items():
        if len(term) > 1 and any(columns - {name} not in terms for name in term):
            raise InputError(
                t"The interaction {':'.join(term)!r} requires its lower-order terms, as in {' * '.join(term)!r}. "
                t"For a nested design, pass a {Option('design')} with a column that combines the levels."
            )
    return list(terms.values())


def get_stored_design(study: MuData, contrast: Contrast) -> str | None:
    """Return the formula of the DESeqDataSet that `study` was created from, if it has the column of `contrast`."""
    if contrast[0] not in schema.get_settings(study).design_variables:
        return None
    design = study.mod[schema.RNA].uns["design"]
    log_info(f"Using the design of the DESeqDataSet, {design}.")
    return design


def infer_contrast(study: MuData, terms: list[Term]) -> Contrast:
    """Return the contrast of the second level against the first, for the last main effect of `terms`."""
    column = [term[0] for term in terms if len(term) == 1][-1]
    levels = get_sample_column(study, column).loc[get_sample_names(study)].dropna().sort_values().unique()
    if len(levels) != 2:
        raise InputError(
            t"The column {column!r} has the levels {format_values(levels)}. "
            t"Select two with {Option('contrast')}, as (column, test, reference)."
        )
    reference, test = levels
    log_info(f"Testing {column!r}: {test!r} against the reference {reference!r}.")
    return column, test, reference


def _encode_treatment_contrasts(study: MuData, name: str) -> np.ndarray:
    """Return the columns that R's model matrix has for `name`. The first level is the reference."""
    samples = get_sample_names(study)
    values = get_sample_column(study, name).loc[samples]
    encoded = build_design_matrix(study, samples, [name])
    if name in encoded:
        return encoded.to_numpy(dtype=float)
    levels = values.astype("category").cat.remove_unused_categories()
    return pd.get_dummies(levels, drop_first=True).to_numpy(dtype=float)


def encode_design(study: MuData, contrast: Contrast, terms: list[Term]) -> tuple[np.ndarray, np.ndarray]:
    """Return the samples × covariates matrix, and each sample's level: 0 for the reference, 1 for the test.

    Other levels are numbered from 2. Their samples contribute to the dispersion estimates. An interaction is zero at
    the first level of its other columns, so the contrast is the effect at that level, as in DESeq2.
    """
    is_test, is_reference = (mask.to_numpy() for mask in get_level_masks(study, contrast))
    is_compared = is_test | is_reference
    samples = get_sample_names(study)
    main_effects = [term[0] for term in terms if len(term) == 1]
    covariate_names = [name for name in get_covariate_names(study, main_effects) if name != contrast[0]]
    covariates = build_design_matrix(study, samples, covariate_names).to_numpy(dtype=float)
    # Called for its validation: it raises if a covariate is confounded with the contrast.
    build_contrast_design(is_test[is_compared], covariates[is_compared], contrast, covariate_names)
    level_codes, _ = get_sample_column(study, contrast[0]).loc[samples].factorize(use_na_sentinel=False)
    levels = np.where(is_compared, is_test, level_codes + 2)

    level_indicators = pd.get_dummies(levels, drop_first=True).to_numpy(dtype=float)
    interactions = []
    for term in (term for term in terms if len(term) > 1):
        blocks = [
            level_indicators if name == contrast[0] else _encode_treatment_contrasts(study, name) for name in term
        ]
        interactions += [np.prod(columns, axis=0) for columns in itertools.product(*(block.T for block in blocks))]
        if contrast[0] in term:
            others = format_values([name for name in term if name != contrast[0]])
            log_info(f"With the interaction {':'.join(term)}, the contrast holds at the first level of {others}.")
    return np.column_stack([covariates, *interactions]), levels
