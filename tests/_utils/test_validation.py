import numpy as np
import pytest

import regulonet as rn
from regulonet._utils.validation import check_range


@pytest.mark.parametrize("value", [0, -1, 1.5, np.nan, "0.05"])
def test_step_rejects_fdr_outside_unit_interval(value):
    mdata = rn.datasets.simulate(n_genes=60, n_tfs=3, n_samples=12)
    with pytest.raises(rn.InputError, match="fdr must be a number > 0 and <= 1"):
        rn.tl.core_tfs(mdata, fdr=value)


@pytest.mark.parametrize(
    ("closed", "expected"), [("both", [0, 1, 2]), ("left", [0, 1]), ("right", [1, 2]), ("neither", [1])]
)
def test_closed_selects_included_bounds(closed, expected):
    accepted = []
    for value in np.arange(-1, 4):
        try:
            check_range("count", value, 0, 2, closed=closed, integer=True)
        except rn.InputError:
            continue
        accepted.append(value)
    assert accepted == expected
