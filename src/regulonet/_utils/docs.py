"""Parameter descriptions that several public functions share.

In a docstring, a line ``%(layer)s`` expands to the entry for ``layer``.
"""

import re
import textwrap
from collections.abc import Callable
from typing import Any

SHARED_PARAMETERS = {
    "mdata": "The container: a MuData with an ``rna`` modality, as from `rn.create`.",
    "layer": "The layer of ``rna`` to read. None reads the normalised values or, where counts are needed, the counts.",
    "key_added": "The key under which the result is stored.",
    "network": "The key of a stored network.",
    "edges_per_gene": (
        "Use the best ``edges_per_gene × targets`` edges of the whole network, so that some genes get more and some "
        "none. None uses all edges."
    ),
    "group": "The sample or group to read, if there is a network for each.",
    "targets": "Use only the edges into these genes.",
    "phenotype": "Use only the edges into the genes of this phenotype of `rn.tl.disease_genes`.",
    "max_edges": "The maximum number of edges to store. The best are kept, divided equally between any groups.",
    "contrast": "``(column, test, reference)``: a column of the sample table, and two of its values.",
    "replicate": (
        "The column of the sample table that names independent replicates, such as donors. Required for single cells."
    ),
    "sites": (
        "The key of a scan of promoters or of a prior, or a table of regulators and the genes that have their site."
    ),
    "unclustered": "Whether to include the genes outside every cluster, as one more layer that yields no targets.",
    "time": (
        "The column of the sample table that holds the times: numbers in any one unit, or durations such as "
        "``30 min``. Samples with the same series and time are replicates. None uses the value of an earlier step."
    ),
    "series": (
        "The column, or columns, of the sample table that identify each series. None means a single series or, "
        "without `time`, the value of an earlier step."
    ),
    "reference": (
        'The unstimulated sample, or ``"zero"`` for log ratios. Without `time`, None uses the value of an earlier '
        "step. The default is zero if the values appear to be log ratios and a series has no time 0; otherwise "
        "each series has its own: its samples at time 0, or else the matching controls, or else its earliest samples."
    ),
    "fdr": "The largest q-value that counts as significant.",
    "species": (
        '``"human"`` or ``"mouse"``: download its TF list and gene table on first use, so that Ensembl IDs, Entrez IDs '
        "and symbols are interchangeable. None downloads nothing."
    ),
    "min_targets": "The minimum number of targets of a regulon, not counting the TF's own gene.",
    "genome": "A FASTA file (plain, gzip or bgzip), or a dict of sequences by chromosome.",
    "motifs": (
        '``"jaspar:vertebrates"`` or, with a release, ``"jaspar:fungi:2024"``; a file or directory in JASPAR, MEME, '
        "TRANSFAC, HOMER, CIS-BP or PFM format; or a dict of matrices of counts or probabilities. A list of "
        "these is merged, without the matrices that repeat an earlier one of the same TF."
    ),
    "motif_tfs": "A table of motifs and their TFs. None takes the TFs from the motifs' names.",
    "check_build": "Raise an error if the peaks, the annotation and the genome appear to be of different builds.",
    "rng": "A seed or a NumPy generator.",
    "n_jobs": "The number of threads. None uses every available core. The result does not depend on it.",
    "ax": "The axes to draw on. None creates a figure.",
    "out": "The output directory. None writes no files.",
    "report": "Whether to write report.html.",
}

_PLACEHOLDER = re.compile(r"^( *)%\((\w+)\)s$", re.MULTILINE)


def _format_entry(placeholder: re.Match[str]) -> str:
    indent, name = placeholder.groups()
    description = textwrap.indent(textwrap.fill(SHARED_PARAMETERS[name], 110), f"{indent}    ")
    return f"{indent}{name}\n{description}"


def expand_docstring[F: Callable[..., Any]](function: F) -> F:
    """Replace the placeholders in the docstring of `function` by the shared entries."""
    function.__doc__ = _PLACEHOLDER.sub(_format_entry, function.__doc__ or "")
    return function
