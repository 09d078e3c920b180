"""Benchmarks of the analyses and exports of a network."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from mudata import MuData

import regulonet as rn
from benchmarks.measurement import benchmark, time_job
from regulonet._container.networks import Network, build_edge_table, store_network

N_GENES = 20_000
N_TFS = 1500
EDGES_PER_GENE = 15
N_FAMILIES = 100
N_PHENOTYPES = 2000
N_ASSOCIATIONS = 100_000
N_TERMS = 3000


def simulate_network(genes: pd.Index, rng: np.random.Generator) -> MuData:
    """Return a container in whose network half of each TF's edges enter a block of genes that its family shares."""
    n_edges = 2 * EDGES_PER_GENE * N_GENES
    sources = rng.choice(N_TFS, n_edges, p=rng.dirichlet(np.full(N_TFS, 4)))
    block_size = N_GENES // N_FAMILIES
    family_targets = sources % N_FAMILIES * block_size + rng.integers(block_size, size=n_edges)
    targets = np.where(rng.random(n_edges) < 0.5, family_targets, rng.integers(N_GENES, size=n_edges))
    sources, targets = np.divmod(pd.unique(sources * N_GENES + targets), N_GENES)
    tfs = genes[:N_TFS]
    edges = build_edge_table(tfs, genes, sources, targets, weight=rng.uniform(-0.8, 1, len(sources)))
    mdata = rn.create(pd.DataFrame(rng.normal(size=(4, N_GENES)), index=list("abcd"), columns=genes))
    network = Network(edges=edges, method="simulated", signed=True, regulators=tfs, targets=genes)
    store_network(mdata, "network", network)
    return mdata


@benchmark("speed")
def measure_analysis_time(data: Path) -> pd.DataFrame:
    """Measure the CPU time of each analysis, on a simulated network of 20,000 genes, 1,500 TFs and 300,000 edges."""
    rng = np.random.default_rng(0)
    genes = pd.Index([f"G{number}" for number in range(N_GENES)], dtype=object)
    mdata = simulate_network(genes, rng)
    rn.pp.add_gene_sets(mdata, {f"term {term}": genes[rng.choice(N_GENES, 60)].unique() for term in range(N_TERMS)})
    phenotypes = [f"trait {number}" for number in rng.integers(N_PHENOTYPES, size=N_ASSOCIATIONS)]
    catalog = pd.DataFrame({"phenotype": phenotypes, "gene": rng.choice(genes, N_ASSOCIATIONS)})
    jobs = {
        "core_tfs": lambda: rn.tl.core_tfs(mdata, up=genes[:1000], down=genes[1000:2000]),
        f"disease_genes, {N_PHENOTYPES:,} phenotypes": lambda: rn.tl.disease_genes(mdata, catalog=catalog),
        "centrality": lambda: rn.tl.centrality(mdata, n_jobs=1),
        f"tf_modules, with {N_TERMS:,} gene sets": lambda: rn.tl.tf_modules(mdata),
        "graph": lambda: rn.get.graph(mdata),
    }
    with tempfile.TemporaryDirectory() as directory:
        for extension in (".tsv", ".gmt", ".graphml", ".xlsx"):
            jobs[f"export to {extension}"] = partial(rn.get.export, mdata, Path(directory) / f"network{extension}")
        return pd.DataFrame({"analysis": list(jobs), "CPU seconds": [time_job(job, 1) for job in jobs.values()]})
