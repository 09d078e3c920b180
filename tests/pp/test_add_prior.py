import pytest

import regulonet as rn
from tests.helpers.fitting import create_container, simulate_tables


def test_swapped_columns_warn_without_tf_list():
    expression, truth = simulate_tables(n_targets=120)
    with pytest.warns(rn.RegulonetWarning, match="swapped"):
        create_container(expression, truth.set_axis(["target", "source"], axis=1))
