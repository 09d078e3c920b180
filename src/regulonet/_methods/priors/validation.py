"""Checks of regulator evidence that the user supplies."""

import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.genes import format_species_hint
from regulonet._container.regulators import get_specified_regulators
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Option, format_values


def require_candidate_regulators(mdata: MuData, regulators: pd.Index, description: str) -> None:
    """Raise `InputError` if the user's TF list contains none of `regulators`, since no fit would use them."""
    if schema.get_settings(mdata).regulators_from_species:
        return
    specified = get_specified_regulators(mdata)
    if specified is not None and not regulators.isin(specified).any():
        raise InputError(
            t"None of the regulators of {description} ({format_values(regulators)}) is in the TF list "
            t"({format_values(specified)}). To translate the names, pass an annotation, a gene map "
            t"({Option('gene_map')}) or an ortholog table ({Option('orthologs')}).{format_species_hint(mdata)}"
        )
