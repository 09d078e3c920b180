"""Translate the motif names of HOCOMOCO and HOMER, which `names.toml` lists, to gene symbols."""

import re
import tomllib
from importlib.resources import files

_NAMES = tomllib.loads(files(__package__).joinpath("names.toml").read_text(encoding="utf-8"))
_UNIPROT_PATTERNS = {re.compile(pattern): symbol for pattern, symbol in _NAMES["uniprot_patterns"].items()}
# HOMER's factors, their families in brackets, and any spacing or experiment.
_HOMER_NAME = re.compile(r"(?P<factors>.*?)(?:\((?P<families>[^()]*)\)(?:,[^/]*)?)?(?:/.*)?")


def translate_uniprot_name(name: str, species: str) -> str:
    """Return the gene of the UniProt entry `name`, such as ``RELA`` for ``TF65``. `species` is UniProt's suffix."""
    matches = (
        match.expand(symbol) for pattern, symbol in _UNIPROT_PATTERNS.items() if (match := pattern.fullmatch(name))
    )
    symbol: str = _NAMES["uniprot"].get(name) or next(matches, name)
    return symbol.replace("ZNF", "ZFP") if species == "MOUSE" else symbol


def translate_homer_name(name: str) -> str:
    """Return the genes of a motif such as ``Oct4:Sox17(POU,Homeobox)/F9-Sox17-ChIP-Seq/Homer``, joined by ``::``."""
    match = _HOMER_NAME.fullmatch(name.rpartition("BestGuess:")[2].strip())
    if match is None or "/" not in name:
        return name
    families = (match["families"] or "").upper().split(",")

    def translate_factor(factor: str) -> str:
        keys = [*(f"{factor.upper()}({family})" for family in families), factor.upper()]
        default = re.sub(r"(?i)^(nkx\d)\.", r"\1-", factor)
        return next((_NAMES["homer"][key] for key in keys if key in _NAMES["homer"]), default)

    return "::".join(map(translate_factor, re.split(":+", match["factors"])))
