"""BBSR on B. subtilis, against the Inferelator package.

The peer is imported inside the functions, so that listing the benchmarks does not require it.
"""

import time
from pathlib import Path
from statistics import median

import numpy as np

import regulonet as rn
from benchmarks.measurement import benchmark, time_job
from benchmarks.tasks import load_bsubtilis
from regulonet._methods.activity.update import ensure_activity
from regulonet._methods.bbsr.bootstrap import BbsrProblem, fit_bootstrap
from regulonet._methods.bbsr.network import build_problem
from regulonet._methods.regression.inputs import set_up_regression

PRIOR_WEIGHT_BY_ACTIVITY = {"prior": 1.1, "mrna": 1.0}
N_BOOTSTRAPS = 5
N_PEER_BOOTSTRAPS = 3
N_PEER_GENES = 150


def _prepare_problem(mdata, activity) -> BbsrProblem:
    """Return the steady-state problem for `activity`."""
    ensure_activity(mdata, activity, prior="prior", layer=None, n_jobs=1)
    regression = set_up_regression(mdata, activity=activity, prior="prior", layer=None)
    return build_problem(regression, None, PRIOR_WEIGHT_BY_ACTIVITY[activity])


@benchmark("accuracy")
def measure_agreement(data: Path, n_genes: int | None = 500) -> list[dict]:
    """Measure how often both implementations select the same regulators on the same bootstrap sample.

    The peer computes CLR for every gene, and fits `n_genes` random genes, or all for None.
    """
    from benchmarks.peers import inferelator

    mdata = load_bsubtilis(data, fold=None).create_container()
    rng = np.random.default_rng(0)
    results = []
    for activity, prior_weight in PRIOR_WEIGHT_BY_ACTIVITY.items():
        problem = _prepare_problem(mdata, activity)
        n_samples = len(problem.responses)
        all_genes = np.arange(len(problem.in_prior))
        rows = rng.integers(n_samples, size=n_samples)
        genes = rng.permutation(all_genes)[:n_genes]
        clr = inferelator.compute_clr(problem, rows, all_genes)
        expected = inferelator.compute_importances(problem, rows, genes, clr)
        fit = fit_bootstrap(rows, problem)
        importances = np.zeros(problem.in_prior.shape)
        importances[fit["gene"], fit["regulator"]] = fit["importance"]
        actual = importances[genes]
        is_same_subset = ((actual > 0) == (expected > 0)).all(axis=1)
        results.append(
            {
                "activity": activity,
                "prior weight": prior_weight,
                "genes": len(genes),
                "same subset": is_same_subset.mean(),
                "largest difference in importance": np.abs(actual - expected)[is_same_subset].max(),
            }
        )
    return results


def _estimate_peer_seconds(problem, rng) -> float:
    """Time one bootstrap of the peer on `N_PEER_GENES` genes, and scale it to all genes."""
    from benchmarks.peers import inferelator

    n_samples, n_genes = problem.responses.shape
    n_regulators = problem.predictors.shape[1]
    rows = rng.integers(n_samples, size=n_samples)
    genes = rng.choice(n_genes, N_PEER_GENES, replace=False)
    start = time.process_time()
    clr = inferelator.compute_clr(problem, rows, genes)
    clr_end = time.process_time()
    inferelator.compute_importances(problem, rows, genes, clr)
    regression_end = time.process_time()
    # The mutual information between regulators is computed once, so that part is not scaled.
    clr_seconds = (clr_end - start) * (n_genes + n_regulators) / (N_PEER_GENES + n_regulators)
    return clr_seconds + (regression_end - clr_end) * n_genes / N_PEER_GENES


@benchmark("speed")
def measure_speed(data: Path) -> list[dict]:
    mdata = load_bsubtilis(data, fold=None).create_container()
    rng = np.random.default_rng(0)
    seconds = time_job(lambda: rn.tl.bbsr(mdata, n_bootstraps=N_BOOTSTRAPS, n_jobs=1))
    problem = _prepare_problem(mdata, "prior")
    peer_seconds = N_BOOTSTRAPS * median(_estimate_peer_seconds(problem, rng) for _ in range(N_PEER_BOOTSTRAPS))
    return [
        {
            "job": f"BBSR, all of bsubtilis, {N_BOOTSTRAPS} bootstraps",
            "peer": "Inferelator",
            "peer_seconds": peer_seconds,
            "regulonet_seconds": seconds,
            "note": f"Only the peer's CLR and regression, on {N_PEER_GENES} random genes of "
            f"{problem.responses.shape[1]:,} in each of {N_PEER_BOOTSTRAPS} bootstraps, scaled",
        }
    ]
