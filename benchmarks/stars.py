"""mLASSO-StARS: accuracy, agreement with glmnet, speed and memory."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import regulonet as rn
from benchmarks import tasks
from benchmarks.measurement import benchmark, time_job
from benchmarks.scoring import compute_edge_overlap, score_network
from regulonet._io.tables.edges import read_edges
from regulonet._methods.regression.inputs import set_up_regression
from regulonet._methods.stars.fit import DEFAULT_SUBSAMPLES, DEFAULT_TARGET_INSTABILITY, build_penalty_weights
from regulonet._methods.stars.paths import compute_cross_products
from regulonet._methods.stars.selection import FINAL_STEPS, compute_subsample_size
from regulonet._stats.lasso.solver import solve_lasso_path
from regulonet._utils.blocks import standardize

COMPARISON_GRID = np.geomspace(1, 0.02, 43)
N_COMPARED_GENES = 400
N_TIMED_GENES = 300

_READ_PROBLEM = """
suppressMessages(library(glmnet))
read_matrix <- function(name) as.matrix(read.table(name))
x <- read_matrix("x")
y <- read_matrix("y")
w <- read_matrix("w")
grid <- scan("grid", quiet = TRUE)
"""
GLMNET_SUPPORTS_SCRIPT = (
    _READ_PROBLEM
    + """
glmnet.control(fdev = 0, devmax = 1)
output <- file("supports", "wb")
for (gene in seq_len(ncol(y))) {
  # Excluded predictors are removed, because glmnet counts them when it rescales the penalty factors.
  allowed <- is.finite(w[gene, ])
  fit <- glmnet(x[, allowed], y[, gene], lambda = grid, penalty.factor = w[gene, allowed], thresh = 1e-14, maxit = 1e8)
  support <- matrix(0L, ncol(x), length(grid))
  support[allowed, ] <- as.integer(as.matrix(fit$beta) != 0)
  writeBin(as.raw(t(support)), output)
}
close(output)
"""
)
GLMNET_TIMING_SCRIPT = (
    _READ_PROBLEM
    + """
time_all_genes <- function() system.time(for (gene in seq_len(ncol(y))) {
  glmnet(x, y[, gene], lambda = grid, penalty.factor = w[gene, ])
})[["user.self"]]
cat(median(replicate(3, time_all_genes())) / ncol(y))
"""
)


def compute_th17_overlaps(data):
    """Return the fraction of edges in common with the published network of the same size, and between two seeds."""
    task = tasks.load_th17(data)
    published = read_edges(data / "th17/published_networks/ATAC_Th17_bias50.tsv.gz")
    published = published[published["target"].isin(task.targets)]
    mdata = task.create_container()
    networks = []
    for seed in (0, 1):
        rn.tl.mlasso_stars(mdata, activity="supplied", rng=seed)
        networks.append(rn.get.network(mdata, "mlasso_stars", edges_per_gene=None).head(len(published)))
    return compute_edge_overlap(published, networks[0]), compute_edge_overlap(*networks)


@benchmark("accuracy")
def measure_accuracy(data: Path) -> pd.DataFrame:
    """The average precision of mLASSO-StARS, and its overlap with the authors' Th17 network."""
    tables = []
    for load_task in (tasks.load_th17, tasks.load_bsubtilis, tasks.load_yeast, tasks.load_mdc):
        task = load_task(data)
        mdata = task.create_container()
        rn.tl.mlasso_stars(mdata, activity=task.published_activity)
        rn.tl.infer(mdata)
        stars_scores = score_network(task, mdata, "mlasso_stars")
        columns = {
            "random": stars_scores["average_precision"] - stars_scores["gain"],
            "mLASSO-StARS": stars_scores["average_precision"],
            "default": score_network(task, mdata)["average_precision"],
        }
        tables.append(pd.DataFrame(columns))
    table = pd.concat(tables)
    for name, overlap in zip(("the authors' network", "another seed"), compute_th17_overlaps(data), strict=True):
        table.loc[f"th17, fraction of edges in common with {name}", "mLASSO-StARS"] = overlap
    return table.reset_index(names="task")


def expand_supports(supports, n_predictors, n_lambdas):
    """Return `supports` as a mask of genes × predictors × λ."""
    n_genes = len(supports.offsets) - 1
    genes = np.repeat(np.arange(n_genes), np.diff(supports.offsets))
    differences = np.zeros((n_genes, n_predictors, n_lambdas + 1), dtype=int)
    np.add.at(differences, (genes, supports.predictor, supports.start), 1)
    np.add.at(differences, (genes, supports.predictor, supports.stop), -1)
    return differences.cumsum(axis=2)[:, :, :-1] > 0


def prepare_glmnet_problem(task, directory, n_genes, grid=COMPARISON_GRID):
    """Write one subsample of `n_genes` random genes to `directory` for R, and return regulonet's supports."""
    mdata = task.create_container()
    rn.tl.tf_activity(mdata)
    regression = set_up_regression(mdata, activity=task.published_activity, prior="prior", layer=None)
    n_samples, n_targets = regression.responses.shape
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(n_samples, compute_subsample_size(n_samples), replace=False))
    genes = rng.choice(n_targets, n_genes, replace=False)
    weights = build_penalty_weights(regression, bias=0.5)[genes]
    x = regression.predictors[rows]
    y = regression.responses[rows][:, genes]
    for name, values in {"x": x, "y": standardize(y, ddof=1), "w": weights, "grid": grid}.items():
        np.savetxt(Path(directory) / name, values)
    supports = solve_lasso_path(*compute_cross_products(x, y), weights, grid, rank=len(rows) - 1)
    return expand_supports(supports, x.shape[1], len(grid))


def compute_glmnet_agreement(supports, directory):
    """Return the fraction of gene × λ pairs in which `supports` equal those that glmnet wrote to `directory`."""
    expected = np.fromfile(Path(directory) / "supports", dtype=bool).reshape(supports.shape)
    return (supports == expected).all(axis=1).mean()


@benchmark("accuracy")
def measure_glmnet_agreement(data: Path) -> pd.DataFrame:
    """In how many gene × λ fits the solver selects exactly the predictors that glmnet does, at a tolerance of 1e-14."""
    rows = []
    for task in (tasks.load_th17(data), tasks.load_bsubtilis(data, fold=None)):
        with tempfile.TemporaryDirectory() as directory:
            supports = prepare_glmnet_problem(task, directory, N_COMPARED_GENES)
            subprocess.run(["Rscript", "-e", GLMNET_SUPPORTS_SCRIPT], cwd=directory, check=True)
            agreement = compute_glmnet_agreement(supports, directory)
        rows.append({"task": task.name, "fits": N_COMPARED_GENES * len(COMPARISON_GRID), "equal, %": 100 * agreement})
    return pd.DataFrame(rows)


def estimate_glmnet_seconds(task):
    """Time glmnet over the bracket for a random sample of genes, and scale to every gene in every subsample."""
    mdata = task.create_container()
    rn.tl.mlasso_stars(mdata, activity=task.published_activity)
    bracket = rn.get.result(mdata, "mlasso_stars_instability").query("stage == 'bracket'")
    highest, lowest = (
        bracket["penalty"][(bracket[curve] - DEFAULT_TARGET_INSTABILITY).abs().idxmin()]
        for curve in ("upper_bound", "instability")
    )
    grid = np.geomspace(highest, lowest, 1 + round(FINAL_STEPS * np.log10(highest / lowest)))
    with tempfile.TemporaryDirectory() as directory:
        prepare_glmnet_problem(task, directory, N_TIMED_GENES, grid)
        command = ["Rscript", "-e", GLMNET_TIMING_SCRIPT]
        process = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True)
    n_targets = len(mdata.uns["networks"]["mlasso_stars"]["info"]["targets"])
    return float(process.stdout) * n_targets * DEFAULT_SUBSAMPLES


def time_task(task):
    """Yield the rows of `measure_speed` for one task."""
    mdata = task.create_container()

    def time_stars(n_jobs=1, activity=task.published_activity, **options):
        return time_job(lambda: rn.tl.mlasso_stars(mdata.copy(), activity=activity, n_jobs=n_jobs), **options)

    one_thread, two_threads = (time_stars(n_jobs, clock=time.perf_counter) for n_jobs in (1, 2))
    note = f"glmnet timed on {N_TIMED_GENES} random genes of one subsample, and scaled"
    yield f"mLASSO-StARS, {task.name}", "glmnet", estimate_glmnet_seconds(task), time_stars(), note
    yield f"mLASSO-StARS on two threads, {task.name}", "itself on one", one_thread, two_threads, "elapsed time"
    infer_seconds = time_job(lambda: rn.tl.infer(mdata.copy(), n_jobs=1))
    stars_seconds = time_stars(activity="both")
    yield f"The default method, {task.name}", "mLASSO-StARS, both activities", stars_seconds, infer_seconds, ""


@benchmark("speed")
def measure_speed(data: Path) -> pd.DataFrame:
    """mLASSO-StARS against glmnet, called once for each gene and subsample as the authors' code calls it."""
    rows = [row for task in (tasks.load_th17(data), tasks.load_bsubtilis(data, fold=None)) for row in time_task(task)]
    return pd.DataFrame(rows, columns=["job", "peer", "peer_seconds", "regulonet_seconds", "note"])


@benchmark("memory")
def measure_memory(data: Path) -> str:
    """The peak memory of mLASSO-StARS at the paper's size."""
    rn.tl.mlasso_stars(rn.datasets.simulate(n_genes=3578, n_tfs=715, n_samples=254), activity="both")
    return "mLASSO-StARS with both activities at the paper's size (simulated: 3,578 genes, 715 TFs, 254 samples)"
