"""The prior and the candidate regulators of an activity estimate or a fit."""

import pandas as pd
from mudata import MuData

from regulonet._container import schema, store
from regulonet._container.activity import get_estimated_regulators, list_activity_keys
from regulonet._container.expression import Expression
from regulonet._container.labels import ExclusionReason
from regulonet._container.networks import Network, load_prior
from regulonet._container.regulators import get_candidate_regulators
from regulonet._methods.activity.metadata import is_supplied
from regulonet._utils.logging import log_info


def load_optional_prior(mdata: MuData, key: str | None) -> Network | None:
    """Return the prior `key`, or None if `key` is None, or is the default and the container has no priors."""
    if key is None or (key == "prior" and not store.list_keys(mdata, schema.PRIORS)):
        return None
    return load_prior(mdata, key)


def get_available_regulators(mdata: MuData, expression: Expression, prior: Network | None) -> pd.Index:
    """Return the TF list; without one, the regulators of `prior` and of supplied activities; else every gene."""
    supplied_keys = [key for key in list_activity_keys(mdata) if is_supplied(mdata, key)]
    with_evidence = [name for key in supplied_keys for name in get_estimated_regulators(mdata, key)]
    if prior is not None:
        with_evidence.extend(prior.regulators)
    candidates = get_candidate_regulators(mdata, with_evidence)
    if candidates.empty:
        log_info("With no TF list and no prior, every gene is a candidate regulator.")
        return expression.genes.sort_values()
    has_tf_list = not get_candidate_regulators(mdata, []).empty
    if has_tf_list:
        return candidates
    is_unexpressed = expression.statistics["left_out"] == ExclusionReason.NOT_EXPRESSED
    return candidates.difference(expression.genes[is_unexpressed])
