"""Combine several priors into one."""

from collections.abc import Sequence

from mudata import MuData

from regulonet._container.networks import load_prior, store_prior
from regulonet._container.step import step
from regulonet._methods.networks.combination import combine_evidence
from regulonet._utils.logging import log_info


@step
def combine_priors(mdata: MuData, priors: Sequence[str], *, key_added: str = "prior") -> None:
    """Sum priors from several sources, such as motifs, ChIP and knock-outs (Miraldi et al. 2019).

    Each source P is scaled by ``c = (its number of TFs) / ‖P‖_F``, so that its units do not matter. An edge's
    magnitude is ``Σ c|P|``, rescaled so that the largest equals the number of sources. Its sign is that of ``Σ cP``
    over the signed sources, and positive if none of them has it. An edge on which they cancel exactly is dropped.

    Parameters
    ----------
    %(mdata)s
    priors
        The keys of two or more priors.
    key_added
        The key under which the result is stored. The default is the key that the fitting steps read.

    Returns
    -------
    None. Writes:

    ``uns["priors"][key_added]``
        The combined edges: ``source``, ``target`` and ``weight``.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=100, n_tfs=10)
    >>> rn.pp.add_prior(mdata, rn.get.network(mdata, "truth").head(20), key_added="knockouts")
    >>> rn.pp.combine_priors(mdata, ["prior", "knockouts"], key_added="both")
    """
    keys = [priors] if isinstance(priors, str) else list(priors)
    combined = combine_evidence([load_prior(mdata, key) for key in keys])
    store_prior(mdata, key_added, combined)
    suffix = f" It replaces the input {key_added!r}." if key_added in keys else ""
    log_info(f"The combined prior has {len(combined.edges):,} edges from {len(combined.regulators):,} TFs.{suffix}")
