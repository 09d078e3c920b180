"""A simulated study whose network is known."""

from pathlib import Path

import numpy as np
from mudata import MuData

from regulonet._container.create import create
from regulonet._container.networks import store_network
from regulonet._container.store import store_result
from regulonet._io.files import PathLike
from regulonet._utils.docs import expand_docstring
from regulonet._utils.exceptions import InputError
from regulonet._utils.validation import check_range
from regulonet.datasets._expression import draw_cells, draw_samples
from regulonet.datasets._files import generate_study_files, write_study
from regulonet.datasets._regulation import draw_regulation
from regulonet.pp._add_prior import add_prior


@expand_docstring
def simulate(
    folder: PathLike | None = None,
    *,
    n_genes: int = 1000,
    n_tfs: int = 40,
    n_samples: int = 120,
    prior_precision: float = 0.5,
    cells: int = 0,
    rng: int | np.random.Generator = 0,
) -> MuData:
    """Simulate a study with a known network and a noisy prior.

    Each gene (``SimGene0001``, ...) is a linear function of the activities of about two TFs (``SimTF001``, ...), plus
    noise. TFs are correlated, a quarter of them are repressors, and their mRNA is only partly correlated with their
    activity. The samples are replicates of up to four conditions in two batches. ``treated`` differs from ``control``
    in the activity of a tenth of the TFs, the drivers. Because the model is linear, methods are more accurate here
    than on real data.

    Parameters
    ----------
    folder
        A directory in which to also write the study. None writes no files. Only unchanged files of an earlier
        simulation are replaced. The files are:

        - ``expression.tsv`` (log2), ``counts.tsv``, ``samples.csv``, ``tfs.txt`` and ``prior.tsv``, with the ground
          truth in ``truth.tsv``, ``true_tfs.tsv`` and ``true_activity.tsv``;
        - ``genome.fa``, with a site in a promoter or an enhancer for each edge of the prior (``true_sites.tsv``);
          ``motifs.jaspar``, ``genes.gtf``, ``tads.bed``, ``peaks.bed``, ``peak_counts.tsv``, and the peaks called in
          each condition (``control.bed``, ``treated.bed``, ...);
        - ``timecourse_expression.tsv`` and ``timecourse_samples.csv`` (``series``, ``time`` in minutes), with
          ``true_lags.tsv``;
        - ``gene_sets.gmt`` and ``clusters.tsv``, with ``true_site_terms.tsv``;
        - ``cells.h5ad``, if `cells` is positive.
    n_genes
        The number of genes, including the TFs.
    n_tfs
        The number of TFs, at least 2.
    n_samples
        The number of bulk samples, at least 4.
    prior_precision
        The fraction of the prior's edges that are true. The prior is unsigned, and has up to 70% of the true edges.
    cells
        If positive, return sparse counts of this many cells, with ``cell_type``, ``donor`` and ``condition``.
    %(rng)s

    Returns
    -------
    A container with log2 expression in ``X``; ``condition``, ``replicate`` and the covariate ``batch``; the prior
    ``"prior"``; the network ``"truth"``; ``rna.obsm["true_activity"]``; and the result ``"true_tfs"``, which has each
    TF's ``is_repressor``, ``program``, ``mrna_correlation`` and ``driver_effect``.

    Examples
    --------
    >>> import regulonet as rn
    >>> rn.datasets.simulate(n_genes=200, n_tfs=10, n_samples=24)["rna"].shape
    (24, 200)
    """
    check_range("n_tfs", n_tfs, 2, integer=True)
    check_range("n_genes", n_genes, integer=True)
    if n_genes <= n_tfs:
        raise InputError(f"n_genes must be greater than n_tfs ({n_tfs}), not {n_genes}.")
    check_range("n_samples", n_samples, 4, integer=True)
    check_range("prior_precision", prior_precision, 0, 1, closed="right")
    check_range("cells", cells, 0, integer=True)
    network_rng, sample_rng, cell_rng, file_rng = np.random.default_rng(rng).spawn(4)
    regulation = draw_regulation(n_genes, n_tfs, prior_precision, network_rng)
    bulk = draw_samples(regulation, n_samples, sample_rng)
    rna = draw_cells(regulation, cells, cell_rng) if cells else bulk
    if folder is not None:
        contents = generate_study_files(regulation, bulk, file_rng)
        write_study(Path(folder).expanduser(), contents, rna if cells else None)
    mdata = create(rna, tfs=regulation.regulators, covariates=[] if cells else ["batch"])
    add_prior(mdata, regulation.prior_edges)
    store_network(mdata, "truth", regulation.true_network)
    store_result(mdata, "true_tfs", regulation.tfs)
    return mdata
