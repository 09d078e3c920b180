"""Import of gene sets, such as pathways or GO terms."""

from mudata import MuData

from regulonet._container.step import step
from regulonet._io.files import PathLike
from regulonet._io.gene_sets import GeneSetsLike
from regulonet._methods.gene_sets.collection import import_gene_sets, store_gene_sets
from regulonet._utils.logging import log_info


@step
def add_gene_sets(
    mdata: MuData,
    gene_sets: GeneSetsLike,
    *,
    ontology: PathLike | None = None,
    namespace: str | None = "biological_process",
    most_informative: int | None = None,
    key_added: str = "gene_sets",
) -> None:
    """Add gene sets for `rn.tl.enrich`, `rn.tl.llm3d` and `rn.tl.mgsi`.

    Genes that are not in the container are dropped, and their number is logged.

    Parameters
    ----------
    %(mdata)s
    gene_sets
        A GMT or GAF file, a table with a column of terms and one of genes, lines of ``id name a|b|c``, or a dict of
        gene lists.
    ontology
        An OBO file. It provides the terms' names, and each gene is also added to its terms' ancestors over ``is_a`` and
        ``part_of``. None uses the sets as they are.
    namespace
        The branch of GO to keep, if the ontology or the file specifies branches: ``"biological_process"``,
        ``"molecular_function"`` or ``"cellular_component"``. None keeps all.
    most_informative
        Keep only the terms that have at least this many genes while each of their children has fewer. Requires
        `ontology`. Geeven et al. (2011) use 20 for yeast and 50 for mammals. None keeps all terms.
    %(key_added)s

    Returns
    -------
    None. Writes:

    ``uns["gene_sets"][key_added]``
        The tables ``terms`` (``term``, ``description``) and ``members`` (``term``, ``gene``).

    Examples
    --------
    >>> import regulonet as rn
    >>> mdata = rn.datasets.simulate(n_genes=100, n_tfs=10)
    >>> genes = list(mdata["rna"].var_names)
    >>> rn.pp.add_gene_sets(mdata, {"first": genes[:20], "second": genes[10:40]})
    >>> len(mdata.uns["gene_sets"]["gene_sets"]["members"])
    50
    """
    sets = import_gene_sets(mdata, gene_sets, ontology=ontology, namespace=namespace, most_informative=most_informative)
    store_gene_sets(mdata, key_added, sets)
    log_info(f"The {len(sets.terms):,} gene sets cover {len(sets.member_genes):,} of {len(sets.genes):,} genes.")
