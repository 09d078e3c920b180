"""A ranking in the layout of scanpy's ``rank_genes_groups``, which its marker plots read."""

import pandas as pd
from anndata import AnnData
from mudata import MuData

from regulonet._container.labels import format_label
from regulonet._container.samples import sanitize_column_name
from regulonet._container.store import load_result
from regulonet._methods.regulons.ranking import load_ranking_metadata

COLUMN_BY_FIELD = {
    "names": "tf",
    "scores": "auc",
    "logfoldchanges": "effect_size",
    "pvals": "p_value",
    "pvals_adj": "q_value",
}


def add_scanpy_ranking(adata: AnnData, mdata: MuData, activity_key: str, regulators: pd.Index) -> None:
    """Add the latest ranking of `activity_key`, if there is one, to `adata`, whose variables are `regulators`."""
    rankings = {key: entry for key, entry in load_ranking_metadata(mdata).items() if entry.activity == activity_key}
    if not rankings:
        return
    key, metadata = rankings.popitem()
    groupby = sanitize_column_name(metadata.groupby)
    table = load_result(mdata, key)
    table["tf"] = table["tf"].map(pd.Series(adata.var_names, index=regulators)).astype(object)
    table = table.dropna(subset="tf")
    if table.empty or groupby not in adata.obs:
        return
    table["rank"] = table.groupby("group").cumcount()
    entry = {"params": {"groupby": groupby, "reference": "rest", "method": "wilcoxon", "use_raw": False}}
    for field, column in COLUMN_BY_FIELD.items():
        wide = table.pivot(index="rank", columns="group", values=column)
        entry[field] = wide[table["group"].unique()].to_records(index=False)
    adata.uns["rank_genes_groups"] = entry
    # scanpy requires the groups as categories of text.
    adata.obs[groupby] = adata.obs[groupby].astype("category").cat.rename_categories(format_label)
