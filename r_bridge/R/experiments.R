# Split Bioconductor's containers into the parts from which regulonet.r._transport.containers builds Python's.

pack_value.SummarizedExperiment <- function(x) list(kind = "experiment", parts = pack_value(split_experiment(x)))

pack_value.MultiAssayExperiment <- function(x) {
  is_study <- !is.null(get_sample_baseline(x)) && "rna" %in% names(x)
  if (is_study) x <- synchronize_samples(x)
  split_modality <- function(name) {
    experiment <- as_summarized_experiment(x[[name]])
    samples <- get_primary_names(x, name)
    if (anyDuplicated(samples)) {
      stop_input_error(
        "Several columns of the experiment '", name, "' map to one sample. Merge them with mergeReplicates()."
      )
    }
    if (ncol(experiment)) colnames(experiment) <- samples
    split_experiment(experiment)
  }
  parts <- list(
    modalities = stats::setNames(lapply(names(x), split_modality), standardize_modality_names(names(x))),
    obs = if (is_study) get_global_sample_table(x) else SummarizedExperiment::colData(x),
    uns = get_portable_metadata(x)
  )
  python_metadata <- S4Vectors::metadata(x)$.python
  python_metadata <- python_metadata[names(python_metadata) %in% c("layout", "extras", "var")]
  list(kind = "multi_assay", parts = pack_value(c(parts, python_metadata)))
}

standardize_modality_names <- function(names) ifelse(tolower(names) %in% c("rna", "atac"), tolower(names), names)

as_summarized_experiment <- function(x) {
  if (methods::is(x, "SummarizedExperiment")) x else SummarizedExperiment::SummarizedExperiment(list(X = x))
}

get_assays <- function(experiment) {
  assays <- as.list(SummarizedExperiment::assays(experiment, withDimnames = FALSE))
  is_unnamed <- !nzchar(methods::allNames(assays))
  names(assays)[is_unnamed] <- make.unique(rep("X", sum(is_unnamed)))
  assays
}

# Return the slots of a SummarizedExperiment under their AnnData names.
split_experiment <- function(x) {
  assays <- get_assays(x)
  python_metadata <- S4Vectors::metadata(x)$.python
  # X is the assay that was X in Python, else "counts", else the first. "" stands for no X.
  preferred_assays <- intersect(c(python_metadata$main, "counts"), c(names(assays), ""))
  main_assay <- c(preferred_assays, names(assays), "")[1]
  parts <- new_modality_parts(assays, main_assay, as_table(SummarizedExperiment::colData(x)), build_feature_table(x))
  if (methods::is(x, "SingleCellExperiment")) {
    embeddings <- as.list(SingleCellExperiment::reducedDims(x))
    convert_embedding <- function(embedding) if (is.data.frame(embedding)) embedding else as_unnamed_matrix(embedding)
    parts$obsm <- as_dict(lapply(embeddings, convert_embedding))
  }
  parts$uns <- get_portable_metadata(x)
  c(parts, python_metadata[intersect(c("layout", "extras"), names(python_metadata))])
}

new_modality_parts <- function(assays, main_assay, obs, var) {
  if (!is.character(attr(obs, "row.names"))) {
    obs <- new_table(obs, nrow(obs), make_sample_names(nrow(obs)))
  }
  list(
    assays = as_dict(lapply(assays, as_unnamed_matrix)), main = main_assay, obs = obs, var = var,
    obsm = as_dict(NULL), uns = as_dict(NULL)
  )
}

make_sample_names <- function(n_samples) sprintf("sample%d", seq_len(n_samples))

as_unnamed_matrix <- function(x) {
  if (!is.null(backed <- find_backed_matrix(x))) {
    return(backed)
  }
  if (methods::is(x, "DelayedMatrix") && DelayedArray::is_sparse(x)) x <- methods::as(x, "dgCMatrix")
  if (!methods::is(x, "sparseMatrix")) {
    return(unname(as.matrix(x)))
  }
  dimnames(x) <- list(NULL, NULL)
  x
}

build_feature_table <- function(x) {
  columns <- flatten_columns(SummarizedExperiment::rowData(x))
  ranges <- SummarizedExperiment::rowRanges(x)
  range_index <- seq_len(nrow(x))
  if (methods::is(ranges, "GenomicRangesList")) {
    # A gene's exons are merged into one span. A gene with no span, or with several, gets no coordinates.
    spans <- range(ranges)
    has_one_span <- lengths(spans) == 1
    range_index <- match(range_index, which(has_one_span))
    ranges <- unlist(spans[has_one_span])
  }
  coordinates <- if (length(ranges)) lapply(get_coordinate_columns(ranges), `[`, range_index)
  new_table(c(columns[!names(columns) %in% names(coordinates)], coordinates), nrow(x), rownames(x))
}

# Packages store functions, environments and S4 objects in metadata(), which Python cannot serialise.
get_portable_metadata <- function(x) {
  entries <- as.list(S4Vectors::metadata(x))
  entries$.python <- NULL
  keep_mask <- vapply(entries, is_portable, NA) & nzchar(methods::allNames(entries))
  if (!all(keep_mask)) {
    omitted <- toString(names(entries)[!keep_mask])
    message("Python does not receive the metadata entries that have no Python equivalent: ", omitted, ".")
  }
  as_dict(entries[keep_mask])
}

is_portable <- function(value) {
  if (is.list(value) && !is.object(value)) {
    return(all(nzchar(methods::allNames(value))) && all(vapply(value, is_portable, NA)))
  }
  is.null(value) || is.atomic(value) || is.data.frame(value) || methods::is(value, "Matrix")
}
