"""The Inferelator package's BBSR, on the responses, predictors and bootstrap sample of a `BbsrProblem`."""

import numpy as np
import pandas as pd
from inferelator.distributed.inferelator_mp import MPControl
from inferelator.regression.bbsr_python import BBSR
from inferelator.regression.mi import context_likelihood_mi
from inferelator.utils import Debug, InferelatorData

Debug.set_verbose_level(-1)
MPControl.set_multiprocess_engine("local")
MPControl.connect()


def _wrap_matrix(values, column_names):
    sample_names = [f"s{row}" for row in range(len(values))]
    return InferelatorData(pd.DataFrame(values, index=sample_names, columns=column_names))


def _build_inputs(problem, rows, genes):
    """Return the responses and the predictors. The Inferelator identifies a self-edge by equal names."""
    regulators = [f"g{gene}" if gene >= 0 else f"r{index}" for index, gene in enumerate(problem.regulator_gene_index)]
    responses = _wrap_matrix(problem.responses[np.ix_(rows, genes)], [f"g{gene}" for gene in genes])
    return responses, _wrap_matrix(problem.predictors[rows], regulators)


def compute_clr(problem, rows, genes) -> pd.DataFrame:
    """Return the CLR scores of `genes` × regulators on the bootstrap sample `rows`."""
    return context_likelihood_mi(*_build_inputs(problem, rows, genes), return_mi=False)[0]


def compute_importances(problem, rows, genes, clr) -> np.ndarray:
    """Return the importances of `genes` × regulators, with 0 for a regulator that is not selected."""
    responses, predictors = _build_inputs(problem, rows, genes)
    prior = pd.DataFrame(problem.in_prior[genes].astype(float), responses.gene_names, predictors.gene_names)
    return BBSR(predictors, responses, clr, prior, prior_weight=problem.prior_weight).run()[1].to_numpy()
