"""The links between peaks and genes, as a plain table."""

import pandas as pd
from mudata import MuData

from regulonet._container import schema
from regulonet._container.genes import get_gene_symbols
from regulonet._io.tables.reader import NamesLike, read_names
from regulonet._methods.priors.edge_sites import resolve_gene
from regulonet._methods.priors.links import load_links
from regulonet._utils.docs import expand_docstring


@expand_docstring
def links(mdata: MuData, key: str = "peaks", *, genes: NamesLike | None = None) -> pd.DataFrame:
    """Return the links between peaks and genes, strongest first.

    Parameters
    ----------
    %(mdata)s
    key
        The key of the result of `rn.pp.link_peaks`.
    genes
        Return only the links of these genes.

    Returns
    -------
    A table of ``region``, ``gene``, ``distance`` in bp and ``weight``; then the method's columns; then ``gene_symbol``
    if the genes are named by ID.

    Examples
    --------
    >>> import pandas as pd
    >>> import regulonet as rn
    >>> genes = pd.DataFrame([["chr1", 5000, 9000, "+", "Maf"]], columns=["chrom", "start", "end", "strand", "name"])
    >>> peaks = pd.DataFrame({"chrom": "chr1", "start": [4000, 85000], "end": [4400, 85400]})
    >>> mdata = rn.create(annotation=genes, peaks=peaks)
    >>> rn.pp.link_peaks(mdata)
    >>> rn.get.links(mdata).round(2)
                 region gene  distance  weight  in_prior
    0    chr1:4000-4400  Maf       600    1.00      True
    1  chr1:85000-85400  Maf     80000    0.25      True
    """
    table = load_links(mdata, key)
    if genes is not None:
        table = table[table["gene"].isin([resolve_gene(mdata, name) for name in read_names(genes)])]
    symbols = get_gene_symbols(mdata, schema.as_index(table["gene"].unique()))
    if (symbols != symbols.index).any():
        table = table.assign(gene_symbol=table["gene"].map(symbols))
    return table.sort_values(["weight", "distance"], ascending=[False, True], ignore_index=True)
