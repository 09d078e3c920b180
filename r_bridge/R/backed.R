# A matrix that stays in its .h5ad, .h5mu or .zarr store is a DelayedMatrix of features x samples, which Python reads.

setClass("RegulonetMatrixSeed", slots = c(path = "character", node = "character", shape = "integer"))

setMethod("dim", "RegulonetMatrixSeed", function(x) x@shape)

setMethod("extract_array", "RegulonetMatrixSeed", function(x, index) {
  index <- Map(\(selected, extent) if (is.null(selected)) seq_len(extent) else selected, index, dim(x))
  if (!all(lengths(index))) {
    return(array(numeric(), lengths(index)))
  }
  block <- call_python("helpers.return_value", list(pack_backed_matrix(x, index)))
  array(as.double(as.matrix(block)), lengths(index))
})

unpack_backed_matrix <- function(x) {
  DelayedArray::DelayedArray(methods::new("RegulonetMatrixSeed", path = x$path, node = x$node, shape = x$shape))
}

# `index` has the 1-based features and samples to load, each NULL for all. Without either, the matrix stays on disk.
pack_backed_matrix <- function(seed, index) {
  new_packed(
    "backed",
    path = seed@path, node = seed@node, shape = dim(seed), features = pack_value(index[[1]]),
    samples = pack_value(index[[2]])
  )
}

# Return the packed form of a DelayedMatrix that at most subsets or renames a stored matrix, and otherwise NULL.
find_backed_matrix <- function(x) {
  index <- list(NULL, NULL)
  compose_indices <- function(inner, outer) if (is.null(inner)) outer else if (is.null(outer)) inner else inner[outer]
  while (methods::is(x, "DelayedArray") || methods::is(x, "DelayedSetDimnames") || methods::is(x, "DelayedSubset")) {
    if (methods::is(x, "DelayedSubset")) index <- Map(compose_indices, x@index, index)
    x <- x@seed
  }
  if (methods::is(x, "RegulonetMatrixSeed")) pack_backed_matrix(x, index)
}
