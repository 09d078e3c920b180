from functools import reduce

import numpy as np
import pytest
from scipy import sparse, stats

from regulonet._methods.accessibility.enrichment import run_enrichment_tests


@pytest.mark.parametrize(("site_fraction", "set_fraction"), [(0.01, 0.02), (0.05, 0.3), (0.5, 0.1), (0.1, 0.8)])
def test_p_values_match_convolved_hypergeometric_tails(site_fraction, set_fraction):
    rng = np.random.default_rng(0)
    strata = np.repeat(np.arange(20), 50)
    is_member = rng.random(len(strata)) < set_fraction
    sites = rng.random((len(strata), 8)) < site_fraction * (1 + np.outer(is_member, np.linspace(0, 0.7, 8)))
    tests = run_enrichment_tests(sparse.csr_array(sites, dtype=np.int32), strata, is_member)
    for has_site, test in zip(sites.T, tests.itertuples(), strict=True):
        margins = zip(np.bincount(strata, has_site), np.bincount(strata, is_member), strict=True)
        distribution = reduce(np.convolve, [stats.hypergeom.pmf(np.arange(51), 50, *margin) for margin in margins])
        assert test.n_peaks == (has_site & is_member).sum()
        assert test.n_expected == pytest.approx(distribution @ np.arange(len(distribution)))
        assert np.log(test.p_value) == pytest.approx(np.log(distribution[test.n_peaks :].sum()), rel=0.15, abs=0.05)
