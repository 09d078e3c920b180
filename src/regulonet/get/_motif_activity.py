"""The activity of each motif in each sample of the peaks."""

import pandas as pd
from mudata import MuData

from regulonet._methods.accessibility.scores import load_motif_scores
from regulonet._utils.docs import expand_docstring


@expand_docstring
def motif_activity(mdata: MuData, key: str = "motifs") -> pd.DataFrame:
    """Return the z-scores of `rn.tl.score_motifs` for every motif, whether or not the samples have RNA.

    Parameters
    ----------
    %(mdata)s
    key
        The `key_added` of `rn.tl.score_motifs`.

    Returns
    -------
    The samples of ``atac`` × the motifs' identifiers. ``rn.get.result(mdata, key)`` has each motif's TFs and family.
    """
    return load_motif_scores(mdata, key)
