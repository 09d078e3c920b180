import sys

import numpy as np
import pytest

from regulonet._utils.exceptions import InputError, RegulonetWarning
from regulonet.r._session import call_r
from tests.helpers.r_packages import skip_without_r_packages


@pytest.fixture(autouse=True)
def r_installation():
    skip_without_r_packages()


def test_strings_numbers_and_matrices_round_trip():
    text = ["NA", "nan", "Su(H)", 'a b; stop("x")', "β"]
    matrix = np.array([[1, np.nan, 3], [4, 5, 2.0**40]])
    result = call_r("function(x, m) list(x = c(x, NA), row = m[2, ], flat = m, n = c(1L, NA))", text, matrix)
    assert result["x"].tolist() == [*text, None]
    np.testing.assert_array_equal(result["row"], matrix[1])
    np.testing.assert_array_equal(result["flat"], matrix.ravel(order="F"))
    np.testing.assert_array_equal(result["n"], [1, np.nan])


def test_active_conversion_rules_are_ignored():
    from rpy2.robjects import default_converter, numpy2ri

    with (default_converter + numpy2ri.converter).context():
        assert call_r("function(x) list(x = x + 1)", 1)["x"].tolist() == [2]


def test_r_warnings_and_errors_are_converted():
    with pytest.warns(RegulonetWarning, match="careful"), pytest.raises(InputError, match="R error: broken"):
        call_r('function() { warning("careful"); stop("broken") }')


def test_missing_package_error_has_install_command():
    with pytest.raises(ImportError, match=r'BiocManager::install\(c\("notInstalled"\)\)'):
        call_r("function() list()", packages=["stats", "notInstalled"])


def test_missing_rpy2_error_has_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    with pytest.raises(ImportError, match="pip install rpy2"):
        call_r("function() list()")
