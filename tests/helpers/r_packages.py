"""Skip tests that require missing R packages."""

import os

import pytest

from regulonet.r._session import require_packages


def skip_without_r_packages(*packages, required_in_ci=True):
    """Skip the test if rpy2 or any of `packages` is missing. In CI, fail instead if `required_in_ci`."""
    try:
        require_packages(*packages)
    except ImportError as error:
        if required_in_ci and os.environ.get("CI"):
            pytest.fail(str(error))
        pytest.skip(str(error))
