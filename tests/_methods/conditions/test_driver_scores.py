import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from regulonet._methods.conditions.driver_scores import (
    assign_strata,
    center_in_strata,
    normalize_regulons,
    score_drivers,
)


def test_normalized_regulons_have_unit_norm_after_centering():
    regulons = sparse.random_array((200, 8), density=0.2, format="csc", rng=0)
    strata = np.arange(200) % 5
    centred = center_in_strata(normalize_regulons(regulons, strata).toarray(), strata)
    np.testing.assert_allclose(np.linalg.norm(centred, axis=0), 1)


@pytest.mark.parametrize("n_priors", [1, 2])
def test_p_values_are_calibrated_for_heavy_tailed_null_responses(n_priors):
    rng = np.random.default_rng(0)
    p_values = []
    for _ in range(20):
        statistic = rng.standard_t(2, 1000)
        responses = pd.DataFrame({"statistic": statistic, "log2_fold_change": statistic * rng.lognormal(size=1000)})
        regulons = [sparse.csc_array(rng.random((1000, 100)) < rng.uniform(0.01, 0.1, 100), dtype=float)] * n_priors
        scores = score_drivers(responses, regulons, np.arange(100), assign_strata(rng.random(1000), regulons), rng)
        p_values += list(scores.compute_p_values(scores.target_score + scores.mrna_score))
    assert np.mean(np.array(p_values) < 0.05) == pytest.approx(0.05, abs=0.015)
    assert np.mean(np.array(p_values) < 0.002) < 0.005
