"""Write a small simulated container that fills every slot: ``python make_container.py format_N.h5mu``.

Each released format keeps its file for good, so run this only for a new format.
"""

import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import mudata
import pandas as pd

import regulonet as rn


def build_container(directory):
    rn.datasets.simulate(directory, n_genes=60, n_tfs=4, n_samples=32)
    files = {path.name: path for path in Path(directory).iterdir()}
    sequence = {"genome": files["genome.fa"], "motifs": files["motifs.jaspar"]}
    genes = pd.read_csv(files["counts.tsv"], sep="\t", index_col=0).index
    mdata = rn.create(
        files["counts.tsv"],
        samples=files["samples.csv"],
        covariates=["batch"],
        tfs=files["tfs.txt"],
        annotation=files["genes.gtf"],
        peaks=[files["control.bed"], files["treated.bed"]],
        orthologs=pd.DataFrame({"gene": genes, "ortholog": genes + "-like"}),
    )
    rn.pp.normalize(mdata)
    rn.pp.scan_motifs(mdata, **sequence)
    tads = pd.read_csv(files["tads.bed"], sep="\t", header=None).iloc[:, :3]
    loops = pd.concat([tads.assign(end=tads[1] + 20_000)[[0, 1, "end"]], tads], axis=1)
    loops.to_csv(Path(directory) / "loops.bedpe", sep="\t", header=False, index=False)
    rn.pp.link_peaks(mdata, method="loops", loops=Path(directory) / "loops.bedpe", key_added="loops")
    rn.pp.link_peaks(mdata, method="tad", tads=files["tads.bed"], key_added="tads")
    rn.pp.link_peaks(mdata)
    rn.pp.build_prior(mdata)
    rn.pp.select_genes(mdata)
    rn.pp.add_gene_sets(mdata, files["gene_sets.gmt"])
    with patch("regulonet._container.lazy_activity.MAX_STORED_ELEMENTS", 0):
        rn.tl.tf_activity(mdata, key_added="projected")
    rn.tl.infer(mdata)
    rn.tl.infer(mdata, groupby="condition", key_added="by_condition")
    return mdata


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rn.write(build_container(scratch), sys.argv[1])
    print(mudata.read_h5mu(sys.argv[1]))
