"""A public *Bacillus subtilis* compendium, with its known network."""

from pathlib import Path

from mudata import MuData

from regulonet._container.create import create
from regulonet._io.files import PathLike
from regulonet._io.resources.cache import fetch_file, get_data_directory
from regulonet.pp._add_prior import add_prior

COMMIT = "5fd992e9ac22bd11f9df0d8ed352aa7d86e0866c"
BASE_URL = f"https://raw.githubusercontent.com/flatironinstitute/inferelator/{COMMIT}/data/bsubtilis/"
CHECKSUMS = {
    "expression.tsv.gz": "79bc4497d4d6a6bf672200ed3f7d65d9dbd53d44e7cc435251a249fa11d6d889",
    "gold_standard.tsv.gz": "8080f05cc8355f2ccfbe8ab2f5e518b440ee98b6e150a3d0a98d285b53a14db9",
    "meta_data.tsv": "d9bb511aa7b4665d2adc68cd5a603d3ef6f571c8dbb9d884d1957e117e9fc2b4",
    "tf_names.tsv": "248933e5792230c247d682e0d851732dca686c5d0856a2a242740394ff99ca76",
}


def bsubtilis(folder: PathLike | None = None) -> MuData:
    """Load 266 log2 microarrays of *Bacillus subtilis* and its experimentally supported network (3 MB).

    The data is the Inferelator's example (Arrieta-Ortiz et al. 2015). It is downloaded once, from a fixed commit of
    that project's repository, and verified by checksum.

    Parameters
    ----------
    folder
        The directory that holds the four files, or receives them. None uses ``bsubtilis`` in the cache of downloads.

    Returns
    -------
    A container with the sample table, the TF list, and the known network as the prior ``"gold"``. To measure
    accuracy, build a prior from a subset of the genes and score the held-out genes.
    """
    directory = Path(get_data_directory() / "bsubtilis" if folder is None else folder).expanduser()
    expression, gold_standard, samples, tfs = (
        fetch_file(directory / name, BASE_URL + name, sha256) for name, sha256 in CHECKSUMS.items()
    )
    mdata = create(expression, samples=samples, tfs=tfs)
    add_prior(mdata, gold_standard, key_added="gold")
    return mdata
