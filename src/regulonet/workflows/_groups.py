"""The networks of several groups, as one table."""

import pandas as pd
from mudata import MuData

from regulonet import get
from regulonet._container.networks import load_network
from regulonet._container.provenance import cache_reads


@cache_reads()
def get_edges_by_group(mdata: MuData, edges_per_gene: float | None) -> pd.DataFrame:
    """Return each group's best edges, with its name as ``group``."""
    groups = load_network(mdata, "network").groups
    return pd.concat(
        get.network(mdata, edges_per_gene=edges_per_gene, group=name).assign(group=name) for name in groups
    )
