"""Containers with a specified network, for testing the analyses of networks."""

import numpy as np
import pandas as pd

import regulonet as rn
from regulonet._container.networks import Network, store_network
from regulonet._container.schema import as_index


def make_network_container(edges, genes=(), targets=None):
    """Return a container with `edges` stored as "network". If `targets` is None, they are the targets of `edges`."""
    edges = pd.DataFrame(edges, columns=["source", "target", "weight"])
    edges = edges.astype({"source": object, "target": object, "weight": float})
    names = sorted({*edges["source"], *edges["target"], *genes, *(() if targets is None else targets)})
    mdata = rn.create(pd.DataFrame(np.random.default_rng(0).normal(size=(3, len(names))), list("abc"), names))
    network = Network(
        edges=edges,
        method="supplied",
        signed=bool((edges["weight"] < 0).any()),
        regulators=as_index(sorted(set(edges["source"]))),
        targets=as_index(sorted(set(edges["target"] if targets is None else targets))),
    )
    store_network(mdata, "network", network)
    return mdata


def make_gene_names(stop, start=0):
    return [f"g{number}" for number in range(start, stop)]


def make_random_edges(n_tfs, n_genes, n_edges, seed=0):
    """Return `n_edges` distinct edges whose regulators are the first `n_tfs` genes."""
    rng = np.random.default_rng(seed)
    names = np.array(make_gene_names(n_genes), dtype=object)
    sources, targets = np.divmod(rng.choice(n_tfs * n_genes, n_edges, replace=False), n_genes)
    return pd.DataFrame({"source": names[sources], "target": names[targets], "weight": rng.uniform(-1, 1, n_edges)})


def read_published_th17(golden):
    path = golden / "th17/modules/ATAC_Th17_bias50_maxComb_cut01_sp.tsv"
    table = pd.read_csv(path, sep="\t", keep_default_na=False)
    return pd.DataFrame({"source": table["TF"], "target": table["Target"], "weight": table["SignedQuantile"]})


def write_and_read(mdata, directory):
    mdata.write(directory / "saved.h5mu")
    return rn.read(directory / "saved.h5mu")
