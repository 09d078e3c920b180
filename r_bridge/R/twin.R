# A twin is the MuData of a study. The latest twins are cached, so that consecutive steps convert only their results.
#
# A twin is found by the value of its study, and never by a reference inside it. An edited study therefore has no twin,
# and a study holds nothing that cannot be serialised. identical() returns at once for components that share memory.

MAX_TWINS <- 4

cache_twin <- function(study, handle) {
  others <- Filter(\(twin) !identical(twin$handle, handle), session$twins)
  session$twins <- utils::head(c(list(list(study = study, handle = handle)), others), MAX_TWINS)
  study
}

get_handle <- function(study) {
  handle <- Find(\(twin) identical(twin$study, study), session$twins)$handle
  if (is.null(handle)) {
    methods::validObject(study)
    handle <- call_python("helpers.open_container", list(methods::as(study, "MultiAssayExperiment")))
  }
  cache_twin(study, handle)
  handle
}

pack_value.RegulonetExperiment <- function(x) list(kind = "handle", handle = get_handle(synchronize_samples(x)))
