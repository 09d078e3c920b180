import pytest

import regulonet as rn
from regulonet._io.expression.writer import estimate_file_size, save_container


@pytest.mark.parametrize("cells", [0, 2000])
def test_size_estimate_bounds_file_size(tmp_path, cells):
    mdata = rn.datasets.simulate(n_genes=1000, n_tfs=10, cells=cells)
    save_container(mdata, path := tmp_path / "result.h5mu")
    assert path.stat().st_size <= estimate_file_size(mdata) <= 3 * path.stat().st_size
    assert rn.read(path)["rna"].shape == mdata["rna"].shape
