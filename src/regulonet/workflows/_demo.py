"""The standard analysis, on a simulated study whose true network is known."""

from pathlib import Path

import numpy as np
from mudata import MuData

from regulonet import datasets
from regulonet._io.files import PathLike
from regulonet._utils.docs import expand_docstring
from regulonet.workflows._infer import infer
from regulonet.workflows._output import create_output_directory, protect_files


@protect_files("network.tsv", "drivers.tsv", "scores.tsv")
@expand_docstring
def demo(
    *,
    out: PathLike = "regulonet-out",
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
    report: bool = True,
) -> MuData:
    """Simulate a study, infer its network from counts and sequence, and score it against the truth.

    Parameters
    ----------
    out
        The output directory. The simulated files are written into its subdirectory ``inputs``.
    %(rng)s
    %(n_jobs)s
    %(report)s

    Returns
    -------
    The container, as from `rn.workflows.infer`.
    """
    inputs = Path(out) / "inputs"
    create_output_directory(inputs)
    datasets.simulate(inputs, rng=rng)
    return infer(
        inputs / "counts.tsv",
        samples=inputs / "samples.csv",
        covariates=["batch"],
        peaks=inputs / "peaks.bed",
        annotation=inputs / "genes.gtf",
        genome=inputs / "genome.fa",
        motifs=inputs / "motifs.jaspar",
        contrast=("condition", "treated", "control"),
        gold=inputs / "truth.tsv",
        out=out,
        rng=rng,
        n_jobs=n_jobs,
        report=report,
    )
