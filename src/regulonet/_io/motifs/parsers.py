"""Parse the text formats of motif collections. Matrices are returned with the values and orientation of the file.

Bio.motifs is not used, because its minimal-MEME parser rounds probabilities to counts (0.97 to 1, and 0.01 to 0).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from regulonet._io.motifs.names import translate_homer_name
from regulonet._utils.exceptions import InputError

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_PUNCTUATION_TO_SPACES = str.maketrans('[]|:;"=', " " * 7)
_SEPARATOR = r'[ \t,;"]'
# The header "A C G T" of a positions × bases table, optionally after the label of a position column.
_BASE_HEADER = re.compile(
    rf"^{_SEPARATOR}*(?P<position>Pos|P0|PO)?{_SEPARATOR}*A{_SEPARATOR}+C{_SEPARATOR}+G{_SEPARATOR}+[TU]{_SEPARATOR}*$",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class MotifRecord:
    """One matrix of a motif collection, before validation."""

    identifier: str
    name: str
    rows: list[list[float]]
    rows_are_positions: bool | None = None  # False if the rows are bases, None if the source does not specify it
    n_sites: float | None = None
    collection: int = 0  # the index of its source, in a list of sources


def parse_motifs(text: str, default_name: str) -> list[MotifRecord]:
    """Detect the format of `text` and return all its matrices. An unnamed matrix is named `default_name`."""
    if tool := re.search(r"\A\s*<\?xml[^>]*>[\s\S]*?<(MEME|STREME|dreme)\b", text):
        raise InputError(f"This is the XML output of {tool[1]}. Pass {tool[1].lower()}.txt from the same directory.")
    if re.match(r"\s*<(\?xml|!DOCTYPE|html)", text, re.IGNORECASE):
        raise InputError("This is XML or HTML. Pass the motifs as text, such as meme.txt or streme.txt.")
    if re.search(r"^[ \t]*MOTIF\s", text, re.MULTILINE):
        return list(_parse_meme(text))
    if re.search(r"^[ \t]*>", text, re.MULTILINE):
        return list(_parse_fasta_style(text))
    if re.search(r"^P[0O]\s", text, re.MULTILINE):
        return list(_parse_transfac(text, default_name))
    if _BASE_HEADER.search(text):
        return list(_parse_cisbp(text, default_name))
    return [_parse_matrix(default_name, "", text)]


def _split_fields(line: str) -> list[str]:
    """Split a matrix row. A comma is a decimal mark if another character separates the numbers."""
    line = line.translate(_PUNCTUATION_TO_SPACES)
    if "," in line:
        has_decimal_commas = len(line.split()) >= 4 and not re.search(r",\s|,\S*,", line)
        line = line.replace(",", "." if has_decimal_commas else " ")
    return line.split()


def _iterate_rows(text: str) -> Iterator[list[str]]:
    """Yield the fields of each line that is neither blank nor a comment."""
    for line in map(str.strip, text.split("\n")):
        if line.strip(",;\t ") and not line.startswith("#"):
            yield _split_fields(line)


def _parse_floats(fields: list[str], identifier: str) -> list[float]:
    try:
        return [float(field) for field in fields]
    except ValueError:
        raise InputError(
            f"Motif {identifier[:60]!r} has {' '.join(fields)[:60]!r} where numbers should be. The supported formats "
            "are JASPAR, MEME, TRANSFAC, HOMER, CIS-BP and plain matrices."
        ) from None


def _take_numeric_rows(text: str) -> list[list[str]]:
    """Return the leading rows that start with a number, or that have four numbers after a label."""
    rows = []
    for fields in _iterate_rows(text):
        starts_with_number = fields and _NUMBER.fullmatch(fields[0])
        if not (starts_with_number or (len(fields) > 4 and all(map(_NUMBER.fullmatch, fields[1:5])))):
            break
        rows.append(fields)
    return rows


def _parse_position_rows(header: re.Match[str], identifier: str) -> list[list[float]]:
    """Parse the rows below a `_BASE_HEADER` match, dropping any position number and consensus letter."""
    rows = _take_numeric_rows(header.string[header.end() :])
    rows = [fields[:-1] if fields[-1].isalpha() and len(fields[-1]) == 1 else fields for fields in rows]
    # R numbers the rows without labelling the column.
    is_numbered = header["position"] or all(len(fields) == 5 for fields in rows)
    return [_parse_floats(fields[1:] if is_numbered else fields, identifier) for fields in rows]


def _parse_matrix(identifier: str, name: str, text: str) -> MotifRecord:
    """Parse a matrix whose columns are labelled by base, whose rows are, or that is unlabelled."""
    if header := _BASE_HEADER.search(text):
        values = _parse_position_rows(header, identifier)
        return MotifRecord(identifier=identifier, name=name, rows=values, rows_are_positions=True)
    rows = [fields for fields in _iterate_rows(text) if fields]
    if sorted(fields[0].upper() for fields in rows) in (list("ACGT"), list("ACGU")):
        rows.sort(key=lambda fields: fields[0].upper())
        values = [_parse_floats(fields[1:], identifier) for fields in rows]
        return MotifRecord(identifier=identifier, name=name, rows=values, rows_are_positions=False)
    return MotifRecord(identifier=identifier, name=name, rows=[_parse_floats(fields, identifier) for fields in rows])


def _parse_fasta_style(text: str) -> Iterator[MotifRecord]:
    """Parse JASPAR, HOMER and PFM files, in which each matrix follows a line ``>identifier name``."""
    for block in re.split(r"^[ \t]*>", text, flags=re.MULTILINE)[1:]:
        header, _, body = block.partition("\n")
        header_fields = header.split("\t" if header.count("\t") > 1 else None)
        identifier, name, threshold = [*header_fields, "", "", ""][:3]
        if re.fullmatch("[ACGTUNRYSWKMBDHV]+", identifier) and _NUMBER.fullmatch(threshold.strip()):
            # HOMER's header has the consensus, then a name such as AP-1(bZIP)/ThioMac-PU.1-ChIP-Seq(GSE21512)/Homer.
            rows = _parse_matrix(name, "", body).rows
            yield MotifRecord(identifier=name, name=translate_homer_name(name), rows=rows, rows_are_positions=True)
        else:
            yield _parse_matrix(identifier.strip(), name.strip(), body)


def _parse_meme(text: str) -> Iterator[MotifRecord]:
    for block in re.split(r"^[ \t]*MOTIF[ \t]+", text, flags=re.MULTILINE)[1:]:
        identifier, name = [*block.partition("\n")[0].split(), "", ""][:2]
        header = re.search(r"letter-probability matrix(.*)", block)
        if header is None:
            raise InputError(f"Motif {identifier!r} has no letter-probability matrix.")
        parameters = {key: float(value) for key, value in re.findall(rf"(\w+) *= *({_NUMBER.pattern})", header[1])}
        rows = [_parse_floats(fields, identifier) for fields in _take_numeric_rows(block[header.end() :])]
        if len(rows) != parameters.get("w", len(rows)):
            raise InputError(f"Motif {identifier!r} should have {parameters['w']:g} positions, and has {len(rows)}.")
        yield MotifRecord(
            identifier=identifier, name=name, rows=rows, rows_are_positions=True, n_sites=parameters.get("nsites")
        )


def _find_tag_value(text: str, *tags: str) -> str:
    """Return the word after the first of `tags` that starts a line, or ``""``."""
    matches = (re.search(rf"^{tag}[ \t]+(\S+)", text, re.MULTILINE) for tag in tags)
    return next((match[1] for match in matches if match), "")


def _parse_transfac(text: str, default_name: str) -> Iterator[MotifRecord]:
    for block in re.split(r"^//.*", text, flags=re.MULTILINE):
        identifier = _find_tag_value(block, "AC", "ID", "NA") or default_name
        if header := _BASE_HEADER.search(block):
            name = _find_tag_value(block, "NA", "ID")
            rows = _parse_position_rows(header, identifier)
            yield MotifRecord(identifier=identifier, name=name, rows=rows, rows_are_positions=True)
        elif _find_tag_value(block, "P[0O]"):
            raise InputError(f"The columns of motif {identifier!r} must be A, C, G and T.")


def _parse_cisbp(text: str, default_name: str) -> Iterator[MotifRecord]:
    """Parse tables headed ``Pos A C G T``. In a file of several, lines such as ``Motif M0001`` precede each."""
    boundaries = [0, *(header.start() for header in _BASE_HEADER.finditer(text)), len(text)]
    sections = (text[start:end] for start, end in pairwise(boundaries))
    for previous_section, section in pairwise(sections):
        identifier = _find_tag_value(previous_section, "Motif") or default_name
        yield _parse_matrix(identifier, _find_tag_value(previous_section, "TF Name"), section)
