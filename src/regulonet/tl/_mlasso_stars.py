"""The modified LASSO with stability selection of Miraldi et al. (2019)."""

from typing import Literal

import numpy as np
import pandas as pd
from mudata import MuData

from regulonet._container.networks import MAX_EDGES, Network
from regulonet._container.step import step
from regulonet._container.store import store_result
from regulonet._io.tables.reader import NamesLike
from regulonet._methods.regression.fitting import fit_network
from regulonet._methods.regression.inputs import Regression
from regulonet._methods.stars.fit import DEFAULT_SUBSAMPLES, DEFAULT_TARGET_INSTABILITY, MIN_BIAS, fit_stars
from regulonet._utils.validation import check_choice, check_range


@step
def mlasso_stars(
    mdata: MuData,
    *,
    activity: str | None = None,
    prior: str | None = "prior",
    bias: float = 0.5,
    n_subsamples: int = DEFAULT_SUBSAMPLES,
    target_instability: float = DEFAULT_TARGET_INSTABILITY,
    penalty: Literal["network", "gene"] = "network",
    samples: NamesLike | None = None,
    groupby: str | None = None,
    max_edges: int = MAX_EDGES,
    layer: str | None = None,
    key_added: str = "mlasso_stars",
    rng: int | np.random.Generator = 0,
    n_jobs: int | None = None,
) -> None:
    """Infer a signed network by mLASSO-StARS (Miraldi et al. 2019, Genome Research 29:449).

    In subsamples of size m, each gene y is regressed on the regulators' activities Z by minimising
    ``‖y − Zβ‖²/2m + λ Σ w|β|``, with w = `bias` on prior edges and 1 elsewhere. λ is the value at which the edges'
    instability between subsamples is nearest `target_instability`. An edge's confidence is the number of subsamples
    that select it plus the magnitude of its partial correlation, which also gives its sign.

    Parameters
    ----------
    %(mdata)s
    activity
        ``"prior"``, ``"mrna"``, ``"both"`` for the paper's max-combined network, or the key of a stored activity. None
        is ``"prior"`` if there is a prior, and otherwise ``"mrna"``. Regulators without an activity use their mRNA.
    prior
        The key of the prior. None uses no prior.
    bias
        The penalty factor of prior edges, from 0.01 to 1. The paper's no, moderate and strong reinforcement are 1, 0.5
        and 0.25.
    n_subsamples
        The number of subsamples in which edges are counted, from 2 to 10,000.
    target_instability
        The mean of 2θ(1 − θ) over edges at which λ is selected, where θ is the fraction of subsamples that select an
        edge. It lies between 0 and 0.5; larger values give denser networks.
    penalty
        Select one λ for the ``"network"``, or one for each ``"gene"``.
    samples
        Fit on these samples only. None uses all.
    groupby
        Fit a network for each group of this column of the sample table, as in `rn.tl.infer`. None fits one network.
    %(max_edges)s
    %(layer)s
    %(key_added)s
    %(rng)s
    %(n_jobs)s

    Returns
    -------
    None. Writes:

    ``uns["networks"][key_added]``
        Edges with ``weight``, ``stability``, ``partial_correlation``, ``quantile`` and ``in_prior``.
    ``uns["results"][key_added + "_instability"]``
        The curves that `rn.pl.instability` draws: ``activity``, ``stage``, ``penalty``, ``instability``,
        ``upper_bound``, ``model_size``, ``chosen`` and ``target``.
    ``mdata["rna"].var``, ``mdata["tf"].var``
        Without `groupby`: ``left_out``, the reason for any exclusion, and for regulators ``merged_group``.
    ``mdata["tf"].layers``
        Any activity that had to be estimated, as by `rn.tl.tf_activity`.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=200, n_tfs=10)
    >>> rn.tl.mlasso_stars(mdata)
    >>> list(rn.get.network(mdata, "mlasso_stars").columns[:4])
    ['source', 'target', 'weight', 'stability']
    """
    check_choice("penalty", penalty, ("network", "gene"))
    check_range("bias", bias, MIN_BIAS, 1)
    check_range("n_subsamples", n_subsamples, 2, 10_000)
    check_range("target_instability", target_instability, 0, 0.5, closed="neither")

    def fit_regression(regression: Regression, _max_edges: int) -> tuple[Network, pd.DataFrame]:
        fit = fit_stars(
            regression,
            bias=bias,
            n_subsamples=int(n_subsamples),
            target_instability=target_instability,
            per_gene=penalty == "gene",
            rng=rng,
            n_jobs=n_jobs,
        )
        return fit.build_network(), fit.build_instability_table()

    curves = fit_network(
        mdata,
        fit_regression,
        activity=activity,
        prior=prior,
        samples=samples,
        groupby=groupby,
        max_edges=max_edges,
        layer=layer,
        key_added=key_added,
        n_jobs=n_jobs,
    )
    store_result(mdata, f"{key_added}_instability", curves)
