"""Combine networks by the ranks of their edges."""

from collections.abc import Sequence

from mudata import MuData

from regulonet._container.networks import MAX_EDGES, find_network, store_network
from regulonet._container.step import step
from regulonet._methods.networks.combination import CombinationMethod, combine_networks


@step
def combine(
    mdata: MuData,
    networks: Sequence[str],
    *,
    method: CombinationMethod = "max",
    group: str | None = None,
    max_edges: int | None = MAX_EDGES,
    key_added: str = "combine",
) -> None:
    """Combine networks by rank, as Miraldi et al. (2019) combine those from TF activity and from TF mRNA.

    In each network an edge scores ``1 − rank/U``, where U is the size of the union, and 0 if it is absent. The union
    is then ranked by each edge's highest or mean score.

    Parameters
    ----------
    %(mdata)s
    networks
        The keys of two or more networks or priors.
    method
        ``"max"`` favours the edges that rank high in any one network. ``"rank"``, the mean, favours the edges that
        rank high in all.
    %(group)s
    %(max_edges)s
    %(key_added)s

    Returns
    -------
    None. Writes:

    ``uns["networks"][key_added]``
        The magnitude of ``weight`` decreases from 1 with the combined rank. ``confidence`` is the highest or mean
        magnitude of the inputs' weights, and ``quantile`` reaches 0 at 15 edges per gene. ``stability``,
        ``partial_correlation`` and ``in_prior`` are included if every input has them. The result is signed if every
        input is: by the partial correlation, or else by the network in which the edge ranks highest.

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=100, n_tfs=10)
    >>> rn.tl.combine(mdata, ["truth", "prior"], method="rank")
    >>> list(rn.get.network(mdata, "combine").columns)
    ['source', 'target', 'weight', 'confidence', 'quantile']
    """
    keys = [networks] if isinstance(networks, str) else networks
    combined = combine_networks([find_network(mdata, key, group=group) for key in keys], method)
    store_network(mdata, key_added, combined, max_edges=max_edges)
