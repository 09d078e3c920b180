# Install the R package with its vignettes, and the Python package: Rscript r_bridge/install.R

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
# Rscript encodes the spaces of the path.
package_directory <- dirname(normalizePath(gsub("~+~", " ", script, fixed = TRUE)))

run_r <- function(...) {
  if (system2(file.path(R.home("bin"), "R"), shQuote(c(...))) != 0) stop("R ", paste(...), " failed.", call. = FALSE)
}

# Unlike an interactive session, Rscript does not offer to create the personal library.
if (file.access(.libPaths()[1], 2) != 0) {
  personal_library <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
  dir.create(personal_library, recursive = TRUE, showWarnings = FALSE)
  .libPaths(c(personal_library, .libPaths()))
}
Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))

fields <- read.dcf(file.path(package_directory, "DESCRIPTION"), c("Depends", "Imports"))
required <- c(setdiff(sub("\\s.*", "", trimws(unlist(strsplit(fields, ",")))), "R"), "knitr", "rmarkdown")
is_installed <- function(package) nzchar(system.file(package = package))
missing_packages <- Filter(Negate(is_installed), required)
if (is_installed("reticulate") && packageVersion("reticulate") < "1.38") {
  missing_packages <- c(missing_packages, "reticulate")
}
if (length(missing_packages)) {
  if (identical(unname(getOption("repos")), "@CRAN@")) options(repos = c(CRAN = "https://cloud.r-project.org"))
  if (!is_installed("BiocManager")) install.packages("BiocManager")
  BiocManager::install(missing_packages, update = FALSE, ask = FALSE)
}

# The vignettes run Python, so it is installed first, by a copy of the package without them.
run_r("CMD", "INSTALL", package_directory)
Sys.setenv(RETICULATE_PYTHON = regulonet::rn_setup(source = dirname(package_directory)))
setwd(tempdir())
run_r("CMD", "build", package_directory)
run_r("CMD", "INSTALL", Sys.glob("regulonet_*.tar.gz"))
