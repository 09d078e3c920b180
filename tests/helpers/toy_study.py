"""Small containers and networks, for tests that define their data inline."""

import numpy as np
import pandas as pd

import regulonet as rn
from regulonet._container.networks import Network
from regulonet._container.schema import as_index


def make_expression(genes, samples=6):
    """Return random log values, as samples × `genes`. `samples` is a count or a list of names."""
    names = [f"s{number}" for number in range(samples)] if isinstance(samples, int) else list(samples)
    values = np.random.default_rng(0).normal(8, 1, (len(names), len(genes))).round(3)
    return pd.DataFrame(values, index=pd.Index(names, dtype=object), columns=pd.Index(list(genes), dtype=object))


def make_study(genes, samples=6, **options):
    return rn.create(make_expression(genes, samples), orientation="samples_by_genes", **options)


def make_edges(*rows, extra=()):
    return pd.DataFrame(rows, columns=["source", "target", "weight", *extra])


def make_network(table, signed=True):
    regulators = as_index(table["source"]).unique()
    targets = as_index(table["target"]).unique()
    return Network(edges=table, method="toy", signed=signed, regulators=regulators, targets=targets)


def get_edge_weights(table, column="weight"):
    return dict(zip(zip(table["source"], table["target"], strict=True), table[column], strict=True))


def read_published_network(path):
    """Read a network of Miraldi et al., ranked by its confidence and signed by its quantile."""
    table = pd.read_csv(path, sep="\t", keep_default_na=False, usecols=range(5))
    table.columns = ["source", "target", "quantile", "confidence", "partial_correlation"]
    table.insert(2, "weight", np.copysign(table["confidence"], table["quantile"]))
    return table
