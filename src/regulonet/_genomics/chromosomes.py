"""Match chromosome names across naming conventions, and recognise genome builds."""

import re
from collections.abc import Iterable

import pandas as pd

from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import format_values

_PREFIX = re.compile(r"^(?:chromosome|chrom|chr)?[_ ]?0*(?=.)")
_MITOCHONDRION = {"m", "mito", "mtdna", "mitochondrion", "mitochondria", "mitochondriongenome", "mitochondrion_genome"}
# UCSC's chrUn_GL000220v1 and chr1_KI270706v1_random are Ensembl's GL000220.1 and KI270706.1.
_SCAFFOLD = re.compile(r"(?:\w+?_)?([a-z]{2}\d{6})(?:[v.]\d+)?(?:_random|_alt|_fix)?")
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii", "xiv", "xv", "xvi")

# UCSC name -> (assembly name, length of chromosome 1)
BUILDS = {
    "hg18": ("NCBI36", 247_249_719),
    "hg19": ("GRCh37", 249_250_621),
    "hg38": ("GRCh38", 248_956_422),
    "hs1": ("CHM13", 248_387_328),
    "mm9": ("NCBIM37", 197_195_432),
    "mm10": ("GRCm38", 195_471_971),
    "mm39": ("GRCm39", 195_154_279),
    "danRer10": ("GRCz10", 58_871_917),
    "danRer11": ("GRCz11", 59_578_282),
}
# Samples have names such as MM10 and hs1, so UCSC's names match only in its letter case, and hs1 only as a build.
_BUILD_PATTERNS = {"hs1": r"(?:(?<=db=)|(?<=\.)|^(?=hs1$))hs1"}


def normalize_chromosome_name(name: str) -> str:
    """Return a key that is equal for ``chr1``, ``Chr01`` and ``1``, and for ``chrM`` and ``MT``."""
    key = _PREFIX.sub("", str(name).strip().casefold())
    if key in _MITOCHONDRION:
        return "mt"
    scaffold = _SCAFFOLD.fullmatch(key)
    return scaffold[1] if scaffold else key


def _normalize_names(names: list[str], *, convert_roman: bool) -> list[str]:
    keys = [normalize_chromosome_name(name) for name in names]
    # X is the numeral 10 only if other Roman numerals occur. Otherwise it is the sex chromosome.
    if convert_roman and set(keys) & (set(_ROMAN) - {"x"}):
        return [str(_ROMAN.index(key) + 1) if key in _ROMAN else key for key in keys]
    return keys


def _list_unique_names(names: Iterable[str]) -> list[str]:
    series = pd.Series(names if isinstance(names, pd.Series) else list(names), dtype=object)
    return [str(name) for name in series.unique()]


def match_chromosomes(names: Iterable[str], known: Iterable[str]) -> pd.Series:
    """Return the equivalent in `known` of each unique name, indexed by name. Unmatched names are omitted.

    An exact match takes precedence over a normalised one, which takes precedence over one of Roman numerals.
    """
    query_names = _list_unique_names(names)
    known_names = _list_unique_names(known)
    matches = {name: name for name in set(query_names) & set(known_names)}
    for convert_roman in (False, True):
        known_keys = _normalize_names(known_names, convert_roman=convert_roman)
        # Reversed, so that the first name with each key is retained.
        name_by_key = dict(zip(reversed(known_keys), reversed(known_names), strict=True))
        for name, key in zip(query_names, _normalize_names(query_names, convert_roman=convert_roman), strict=True):
            if key in name_by_key:
                matches.setdefault(name, name_by_key[key])
    matched_names = pd.Index([name for name in query_names if name in matches], dtype=object)
    return pd.Series([matches[name] for name in matched_names], index=matched_names, dtype=object)


def harmonize_chromosome_names(
    intervals: pd.DataFrame, known: Iterable[str], description: str, known_description: str
) -> pd.DataFrame:
    """Return `intervals` with ``chrom`` renamed to the convention of `known`. Unmatched names are unchanged.

    Raise `InputError`, naming both inputs by their descriptions, if no chromosome matches.
    """
    known_names = _list_unique_names(known)
    chromosomes = intervals["chrom"].astype(object)
    matches = match_chromosomes(chromosomes, known_names)
    if matches.empty:
        raise InputError(
            f"No chromosome of {description} ({format_values(chromosomes.unique())}) is in {known_description} "
            f"({format_values(known_names)}). Pass files of the same genome, with matching chromosome names."
        )
    renaming = {name: matches.get(name, name) for name in chromosomes.unique()}
    return intervals.assign(chrom=chromosomes.map(renaming).astype(object))


def find_declared_build(text: str) -> str:
    """Return the only build that a header or file name mentions, or ``""``.

    Text that describes a lift-over yields ``""``, because the build that it mentions may be the source build.
    """
    builds = [
        build
        for build, (assembly, _) in BUILDS.items()
        if re.search(rf"(?<![A-Za-z0-9])(?:{_BUILD_PATTERNS.get(build, build)}|(?i:{assembly}))(?!\d)", text)
    ]
    is_liftover = re.search(r"lift|\dto[hmg]", text, re.IGNORECASE)
    return builds[0] if len(builds) == 1 and not is_liftover else ""
