# R's vectors and tables from plain numbers and bytes, and back.

as_strings <- function(bytes, sizes, missing) {
  strings <- if (length(sizes)) readChar(bytes, sizes, useBytes = TRUE) else character()
  Encoding(strings) <- "UTF-8"
  replace(strings, missing, NA)
}

# Each string ends in a zero byte.
joined_strings <- function(strings) {
  strings <- enc2utf8(as.vector(unclass(strings)))
  list(writeBin(strings, raw(), useBytes = TRUE), is.na(strings))
}

as_factor <- function(codes, levels, ordered) {
  structure(codes, levels = levels, class = c(if (ordered) "ordered", "factor"))
}

as_sparse <- function(values, rows, column_starts, dim) {
  methods::new(methods::className("dgCMatrix", "Matrix"), i = rows, p = column_starts, x = values, Dim = dim)
}

# data.frame() would rename columns and split those that are matrices.
as_frame <- function(columns, row_names) {
  if (anyDuplicated(row_names)) row_names <- seq_along(row_names)
  structure(columns, names = as.character(names(columns)), row.names = row_names, class = "data.frame")
}
