input_directory <- tempfile("simulated")
get_input_path <- function(name) file.path(input_directory, name)
read_input <- function(name, ...) utils::read.delim(get_input_path(name), check.names = FALSE, ...)

simulated <- suppressMessages(rn_simulate(input_directory, n_genes = 200, n_tfs = 10, n_samples = 24))
fitted <- suppressMessages(rn_infer(simulated, n_jobs = 1))
counts <- as.matrix(read_input("counts.tsv", row.names = 1))
sample_table <- utils::read.csv(get_input_path("samples.csv"), row.names = 1, stringsAsFactors = TRUE)

unusual_names <- c(
  "NA", "nan", "None", "7SK", "Su(H)", "NKX2-1", "HLA-DRB1/3", "007", "<script>", "=SUM(A1)", "TRUE", "\u03b2-cat"
)

python_helpers <- reticulate::import_from_path("compare", normalizePath(test_path()), convert = FALSE)

run_rscript <- function(...) {
  script <- tempfile(fileext = ".R")
  writeLines(c(...), script)
  system2(file.path(R.home("bin"), "Rscript"), shQuote(script), stdout = TRUE, stderr = TRUE)
}

# `object` is converted from its data in R, and not read from its cached twin.
expect_identical_study <- function(object, expected) {
  expected <- reticulate::r_to_py(expected)
  session$twins <- NULL
  expect_true(reticulate::py_to_r(python_helpers$assert_identical(expected, object)))
}

skip_without_packages <- function(...) for (package in c(...)) skip_if_not_installed(package)

get_rna <- function(study) rn_to_mae(study)[["rna"]]
get_assay <- function(study, name = 1) SummarizedExperiment::assay(get_rna(study), name)
