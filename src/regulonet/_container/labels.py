"""Text labels that are stored in the container: group names, and the reasons for excluding a gene."""

from enum import StrEnum

# The column of `rna.var` and `tf.var` with the reason for exclusion, from which `pp.select_genes` restores candidates.
REASON_COLUMN = "not_selected"


class ExclusionReason(StrEnum):
    """Why a gene or a regulator is excluded, in the columns ``left_out`` and ``not_selected``.

    The values are part of the stored format. Write ``.value`` into a table, so that it holds plain strings.
    """

    NONE = ""
    # From the expression matrix.
    NOT_MEASURED = "not measured"
    NOT_EXPRESSED = "not expressed"
    CONSTANT = "constant"
    TOO_MANY_MISSING = "too many missing values"
    # From `pp.select_genes`.
    BARELY_EXPRESSED = "barely expressed"
    NOT_DIFFERENTIAL = "no difference between conditions"
    LOW_VARIANCE = "not variable enough"
    # From motif priors.
    NOT_LISTED = "not listed"
    NO_MOTIF = "no motif"
    UNRESOLVED = "unresolved name"
    # From time courses.
    CONSTANT_OR_MISSING = "constant or mostly missing"
    NO_TREND = "no trend over time"


def format_label(value: object, significant_digits: int = 15) -> str:
    """Return `value` as text. The float 3.0 becomes ``"3"``: integer columns with missing values hold floats."""
    return f"{value:.{significant_digits}g}" if isinstance(value, float) else str(value)
