# Serialise R values as lists tagged with a `kind`, which regulonet.r._transport.values deserialises. reticulate's
# conversions lose NA strings and differ between versions, so they are used only for arrays, lists and single strings.

pack_value <- function(x) UseMethod("pack_value")

pack_value.default <- function(x) {
  if (is.null(x)) {
    return(NULL)
  }
  if (is.list(x)) {
    return(list(kind = "list", names = pack_names(names(x)), values = unname(lapply(x, pack_value))))
  }
  if (!is.atomic(x)) {
    stop_input_error("Objects of class ", class(x)[1], " are not supported.")
  }
  values <- pack_vector(unname(x))
  if (is.null(names(x))) values else list(kind = "named", names = pack_names(names(x)), values = values)
}

pack_names <- function(names) {
  if (!is.null(names)) as.list(enc2utf8(as.character(names)))
}

pack_vector <- function(x) {
  restore_shape <- function(values) array(values, if (is.null(dim(x))) length(x) else dim(x))
  if (is.numeric(x) && !is.object(x) || is.logical(x)) {
    values <- if (is.logical(x)) as.integer(x) else x
    return(list(kind = "numeric", values = restore_shape(values), logical = is.logical(x)))
  }
  if (is.numeric(x)) {
    return(pack_vector(restore_shape(as.numeric(x))))
  }
  labels <- if (is.factor(x)) x else as.character(x)
  levels <- if (is.factor(x)) levels(x) else unique(labels)
  levels <- levels[!is.na(levels)]
  list(
    kind = if (is.factor(x)) "factor" else "character",
    codes = restore_shape(match(labels, levels, nomatch = 0L) - 1L),
    levels = pack_names(levels),
    ordered = is.ordered(x)
  )
}

# An empty list has no names, and would otherwise become a Python list instead of a dict.
as_dict <- function(x) {
  if (length(x)) as.list(x) else stats::setNames(list(), character())
}

# The class marks a list as already packed.
new_packed <- function(kind, ...) structure(list(kind = kind, ...), class = "regulonet_packed")

pack_value.regulonet_packed <- function(x) unclass(x)

pack_value.python.builtin.object <- function(x) list(kind = "python", value = x)

pack_value.DelayedMatrix <- function(x) {
  pack_value(if (is.null(backed <- find_backed_matrix(x))) as.matrix(x) else backed)
}

pack_value.formula <- function(x) pack_value(deparse1(x))

pack_value.matrix <- function(x) {
  values <- pack_vector(unname(unclass(x)))
  labels <- lapply(unname(dimnames(x)), pack_names)
  if (length(labels)) list(kind = "labelled_matrix", names = labels, values = values) else values
}

pack_value.Matrix <- function(x) {
  has_dimnames <- !all(vapply(dimnames(x), is.null, NA))
  if (!methods::is(x, "sparseMatrix") || has_dimnames) {
    return(pack_value(as.matrix(x)))
  }
  x <- x |> methods::as("CsparseMatrix") |> methods::as("generalMatrix") |> methods::as("dMatrix")
  list(kind = "sparse", i = as.array(x@i), p = as.array(x@p), x = as.array(x@x), shape = dim(x))
}

pack_value.data.frame <- function(x) {
  columns <- flatten_columns(x)
  row_names <- attr(x, "row.names")
  has_row_names <- .row_names_info(x) > 0 || is.character(row_names)
  list(
    kind = "table",
    names = pack_names(c(character(), names(columns))),
    columns = unname(lapply(columns, pack_vector)),
    n_rows = nrow(x),
    row_names = if (has_row_names) pack_vector(row_names)
  )
}

pack_value.DataFrame <- function(x) pack_value(as_table(x))

# Unlike data.frame(), this preserves every name, including duplicate row names.
new_table <- function(columns, n_rows, row_names = NULL) {
  if (is.null(row_names)) row_names <- .set_row_names(n_rows)
  structure(as_dict(columns), class = "data.frame", row.names = row_names)
}

as_table <- function(x) new_table(flatten_columns(x), nrow(x), rownames(x))

# Nested tables become separate columns, and each element of a list column becomes one string.
flatten_columns <- function(table) {
  do.call(c, unname(Map(flatten_column, as.list(table), methods::allNames(table))))
}

flatten_column <- function(column, name) {
  if (length(dim(column)) == 2) {
    nested <- flatten_columns(as.data.frame(column, optional = TRUE))
    suffixes <- if (is.null(colnames(column))) seq_along(nested) else names(nested)
    return(stats::setNames(nested, paste(name, suffixes, sep = ".")))
  }
  if (methods::is(column, "Rle")) {
    column <- S4Vectors::decode(column)
  } else if (methods::is(column, "CharacterList")) {
    column <- S4Vectors::unstrsplit(column[!is.na(column)], ",")
  } else if (is.list(column) && !inherits(column, "POSIXlt") || methods::is(column, "AtomicList")) {
    column <- vapply(as.list(column), paste, "", collapse = ",")
  } else if (!is.atomic(column)) {
    column <- as.character(column)
  }
  stats::setNames(list(unname(column)), name)
}
