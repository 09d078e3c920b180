"""Add TF activities that were estimated elsewhere."""

import pandas as pd
from mudata import MuData

from regulonet._container.activity import store_activity
from regulonet._container.regulators import extend_species_regulators, match_regulators
from regulonet._container.step import step
from regulonet._io.tables.matrices import read_matrix
from regulonet._io.tables.reader import TableLike
from regulonet._methods.activity.metadata import ActivityMetadata, ActivityMethod, store_activity_metadata
from regulonet._methods.activity.supplied import align_regulators, align_samples
from regulonet._methods.priors.validation import require_candidate_regulators


@step
def add_activity(mdata: MuData, activity: TableLike, *, key_added: str = "supplied") -> None:
    """Add activities that were estimated elsewhere, for use as ``activity=key_added``.

    A name such as ``Tfdp1_Tfdp2`` stands for both TFs, if they are in the TF list. In a fit, a TF of that list
    without an activity is represented by its mRNA.

    Parameters
    ----------
    %(mdata)s
    activity
        A table or a file: regulators × samples, or samples × regulators. The sample names determine the orientation.
    %(key_added)s

    Returns
    -------
    None. Writes:

    ``mdata["tf"].layers[key_added]``, ``mdata["tf"].X``
        Samples × regulators, with NaN for a regulator that has no activity.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> rn.pp.add_activity(mdata, mdata["rna"].to_df()[["SimTF001", "SimTF002"]])
    >>> list(rn.get.activity(mdata, "supplied"))
    ['SimTF001', 'SimTF002']
    """
    values = align_samples(mdata, read_matrix(activity).values)
    matches = match_regulators(mdata, values.columns, "the activities")
    require_candidate_regulators(mdata, pd.Index(matches["regulator"]), "the activities")
    extend_species_regulators(mdata, matches["regulator"])
    store_activity(mdata, key_added, align_regulators(values, matches))
    store_activity_metadata(mdata, key_added, ActivityMetadata(method=ActivityMethod.SUPPLIED))
