# Bioconductor's containers.

as_s4_frame <- function(columns, row_names) {
  frame <- S4Vectors::make_zero_col_DFrame(length(row_names))
  methods::initialize(frame, listData = stats::setNames(columns, as.character(names(columns))), rownames = row_names)
}

named_assays <- function(parts) {
  lapply(parts$assays, `dimnames<-`, list(parts$gene_names, parts$sample_names))
}

new_ExpressionSet <- function(parts) {
  annotated <- function(columns, row_names) {
    Biobase::AnnotatedDataFrame(as_frame(columns, row_names), data.frame(
      labelDescription = rep(NA_character_, length(columns)), row.names = names(columns)
    ))
  }
  assays <- list2env(lapply(named_assays(parts), as.matrix), parent = emptyenv())
  lockEnvironment(assays, bindings = TRUE)
  Biobase::ExpressionSet(
    assays,
    phenoData = annotated(c(parts$samples, parts$sample_matrices), parts$sample_names),
    featureData = annotated(parts$genes, parts$gene_names),
    experimentData = Biobase::MIAME(other = parts$metadata)
  )
}

new_SummarizedExperiment <- function(parts, constructor = SummarizedExperiment::SummarizedExperiment, ...) {
  constructor(
    named_assays(parts),
    rowData = as_s4_frame(parts$genes, parts$gene_names),
    colData = as_s4_frame(c(parts$samples, parts$sample_matrices), parts$sample_names),
    metadata = parts$metadata,
    ...
  )
}

new_SingleCellExperiment <- function(parts) {
  reduced <- lapply(parts$sample_matrices, `rownames<-`, parts$sample_names)
  parts$sample_matrices <- list()
  new_SummarizedExperiment(parts, SingleCellExperiment::SingleCellExperiment, reducedDims = reduced)
}

# Delayed and on-disk assays are recipes that only R can follow.
realised <- function(object) {
  if (!methods::is(object, "SummarizedExperiment")) return(object)
  assays <- SummarizedExperiment::assays(object, withDimnames = FALSE)
  for (i in seq_along(assays)) {
    values <- assays[[i]]
    if (is.array(values) || inherits(values, "dgCMatrix")) next
    sparse <- methods::is(values, "sparseMatrix") ||
      (methods::is(values, "DelayedArray") && DelayedArray::is_sparse(values))
    values <- if (sparse) methods::as(methods::as(values, "CsparseMatrix"), "generalMatrix") else as.array(values)
    SummarizedExperiment::assay(object, i, withDimnames = FALSE) <- values
  }
  object
}
