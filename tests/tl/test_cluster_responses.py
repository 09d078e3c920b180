import numpy as np
import pandas as pd
import pytest

import regulonet as rn
from regulonet._utils.exceptions import InputError

DESIGN = {"time": "days", "series": "injury"}
# Each gene's amplitude in SN and in DR, and its expected cluster.
GENES = {
    "UpInSn": (3, 0, "SN > DR"),
    "DownInDr": (0, -3, "SN > DR"),
    "Opposite": (-2, 2, "DR > SN"),
    "BothUp": (2, 4, "DR > SN"),
    "BothDown": (-2, -4, "SN > DR"),
    "Equal": (3, 3, None),
    "Unregulated": (0, 0, None),
}


def make_container(n_replicates, scale=1):
    index = pd.MultiIndex.from_product([["SN", "DR"], range(6), range(n_replicates)], names=["injury", "days", "rep"])
    samples = index.to_frame(index=False).rename(index="s{}".format)
    is_sn = samples["injury"] == "SN"
    profile = scale * np.sin(samples["days"] / 3)
    values = pd.DataFrame({gene: profile * np.where(is_sn, sn, dr) for gene, (sn, dr, _) in GENES.items()})
    values = values.add(8 + 2 * is_sn, axis=0) + np.random.default_rng(0).normal(0, 0.05, values.shape)
    return rn.create(values, samples=samples, scale="log")


@pytest.mark.parametrize("n_replicates", [1, 3])
def test_genes_are_assigned_by_the_papers_rule(n_replicates):
    mdata = make_container(n_replicates)
    rn.tl.cluster_responses(mdata, **DESIGN, compare=["SN", "DR"], fdr=0.001)
    expected = {gene: cluster for gene, (_, _, cluster) in GENES.items() if cluster}
    assert mdata["rna"].var["cluster"].dropna().to_dict() == expected
    table = rn.get.result(mdata, "cluster_responses").set_index("gene")
    assert table.loc["Opposite", ["direction_first", "direction_second"]].tolist() == [-1, 1]


def test_zero_minimum_difference_assigns_every_regulated_gene():
    mdata = make_container(1)
    rn.tl.cluster_responses(mdata, **DESIGN, min_difference=0, key_added="paper")
    assert set(mdata["rna"].var["paper"].dropna().index) == set(GENES) - {"Unregulated"}


def test_null_data_and_unknown_series_raise():
    with pytest.raises(InputError, match="No gene responds"):
        rn.tl.cluster_responses(make_container(3, scale=0), **DESIGN, fdr=0.001)
    with pytest.raises(InputError, match="must name two of the series"):
        rn.tl.cluster_responses(make_container(1), **DESIGN, compare=["SN", "sham"])
