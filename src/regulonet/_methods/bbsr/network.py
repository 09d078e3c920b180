"""From the inputs of a regression to a BBSR network."""

import numpy as np
import pandas as pd

from regulonet._container.networks import Network
from regulonet._methods.bbsr.bootstrap import BbsrProblem, combine_bootstraps, fit_bootstrap
from regulonet._methods.bbsr.time_design import TimeDesign
from regulonet._methods.regression.inputs import MIN_SAMPLES, Regression
from regulonet._utils.exceptions import InputError
from regulonet._utils.messages import Function
from regulonet._utils.parallel import map_chunks

# Each bootstrap holds its samples in dense arrays.
MAX_SAMPLES = 20_000


def check_sample_count(samples: pd.Index) -> None:
    """Raise `InputError` if there are more `samples` than BBSR accepts."""
    if len(samples) > MAX_SAMPLES:
        raise InputError(
            t"BBSR accepts at most {MAX_SAMPLES:,} samples, and there are {len(samples):,}. "
            t"Aggregate cells with {Function('pp.pseudobulk')}, or use the default method, {Function('tl.infer')}."
        )


def build_problem(regression: Regression, design: TimeDesign | None, prior_weight: float) -> BbsrProblem:
    """Return `regression` as dense arrays with a row for each observation. Without `design`, each sample is one."""
    responses = regression.responses[:]
    predictors = regression.predictors[:]
    if design is None:
        name_order = regression.responses.samples.argsort()
        responses = responses[name_order]
        predictors = predictors[name_order]
    else:
        # Activity is linear in expression, so this equals estimating it from the response at τ/2.
        tau_fractions = np.full(predictors.shape[1], 0.5)
        tau_fractions[regression.predictor_index[regression.mrna_regulators].to_numpy()] = 0
        responses = design.extrapolate_values(responses, 1)
        predictors = design.extrapolate_values(predictors, tau_fractions)
        if len(responses) < MIN_SAMPLES:
            raise InputError(
                f"The time series yield {len(responses)} observations, and a network needs at least {MIN_SAMPLES}."
            )
    regulator_gene_index = np.full(predictors.shape[1], -1)
    genes, regulators = regression.get_self_pairs()
    regulator_gene_index[regulators] = genes
    return BbsrProblem(
        responses=responses,
        predictors=predictors,
        in_prior=regression.get_prior_mask(),
        regulator_gene_index=regulator_gene_index,
        prior_weight=float(prior_weight),
    )


def fit_bbsr_edges(
    problem: BbsrProblem, n_bootstraps: int, rng: np.random.Generator, n_jobs: int | None
) -> pd.DataFrame:
    """Fit `problem` on `n_bootstraps` bootstrap samples, and return the combined edges, sorted by gene."""
    n_observations = len(problem.responses)
    bootstrap_indices = list(rng.integers(n_observations, size=(n_bootstraps, n_observations)))
    fits = map_chunks(fit_bootstrap, bootstrap_indices, problem, n_jobs=n_jobs, description="Bootstraps")
    return combine_bootstraps(fits, problem.in_prior.size)


def fit_bbsr_network(
    regression: Regression, problem: BbsrProblem, n_bootstraps: int, rng: np.random.Generator, n_jobs: int | None
) -> Network:
    """Return the network of `fit_bbsr_edges`."""
    edges = fit_bbsr_edges(problem, n_bootstraps, rng, n_jobs)
    columns = {name: column.to_numpy() for name, column in edges.items()}
    genes = columns.pop("gene")
    regulators = columns.pop("regulator")
    return regression.build_network("bbsr", genes, regulators, {"observations": len(problem.responses)}, **columns)
