"""Small studies for the tests of gene sets, enrichment and LLM3D."""

import numpy as np
import pandas as pd

import regulonet as rn


def make_gene_container(genes):
    return rn.create(pd.DataFrame(np.full((2, len(genes)), 0.5), ["s1", "s2"], list(map(str, genes))))


def make_planted_site_study(seed=0, n_genes=3000):
    """Return a container with terms t0 to t19 and clusters A and B, and a table of sites tf0 to tf19.

    Only tf0 has an effect, on t0's genes in A. The term t1 is associated with cluster B, independently of the sites.
    """
    rng = np.random.default_rng(seed)
    genes = np.array([f"g{index}" for index in range(n_genes)])
    cluster = rng.choice(["A", "B", ""], n_genes, p=[0.2, 0.2, 0.6])
    terms = rng.random((n_genes, 20)) < 0.05
    sites = rng.random((n_genes, 20)) < 0.15
    cluster[:40] = "A"
    terms[:40, 0] = True
    sites[:40, 0] = True
    cluster[40:140] = "B"
    terms[40:140, 1] = True
    mdata = make_gene_container(genes)
    mdata["rna"].var["cluster"] = cluster
    rn.pp.add_gene_sets(mdata, {f"t{index}": genes[members] for index, members in enumerate(terms.T)})
    rows, columns = np.nonzero(sites)
    return mdata, pd.DataFrame({"source": [f"tf{index}" for index in columns], "target": genes[rows]})


def make_worked_example():
    """Return a container and options for one site and one term, whose 2 × 2 × 3 table has an unclustered layer."""
    table = np.array([[[20, 5, 15], [30, 35, 95]], [[80, 70, 450], [270, 290, 2640]]])
    no_term, no_site, layer = np.repeat(np.indices(table.shape).reshape(3, -1), table.ravel(), axis=1)
    genes = np.array([f"g{index}" for index in range(table.sum())])
    options = {
        "sites": pd.DataFrame({"source": "tf", "target": genes[no_site == 0]}),
        "clusters": pd.Series(layer + 1, genes)[layer < 2],
        "gene_sets": {"term": genes[no_term == 0]},
    }
    return make_gene_container(genes), options
