# Tissue methods. Matrices are tissues x genes.

published_aic <- function(values, limits, script) {
  published <- if (is.null(script)) TCC::ROKU else aic_function_in(script)
  run <- if (takes_limit(published)) run_roku else run_vector_function
  c(run(published, values, limits), list(limits = limits))
}

takes_limit <- function(f) all(c("data", "upper.limit") %in% names(formals(f)))

# Assignments are evaluated only when they are used, so a worked example in the file is not run.
aic_function_in <- function(script) {
  scope <- new.env(parent = globalenv())
  functions <- character()
  for (line in parse(text = script, keep.source = FALSE)) {
    assigns <- is.call(line) && deparse(line[[1]])[1] %in% c("<-", "=") && is.name(line[[2]])
    if (!assigns) next
    name <- as.character(line[[2]])
    do.call(delayedAssign, list(name, line[[3]], scope, scope))
    if (is.call(line[[3]]) && identical(line[[3]][[1]], quote(`function`))) functions <- c(functions, name)
  }
  functions <- mget(unique(functions), scope)
  found <- Filter(takes_limit, functions)
  if (!length(found)) found <- Filter(function(f) length(formals(f)) && finds_planted(f, 12, 1), functions)
  if (length(found) != 1) {
    refuse(
      "The file must define one function that turns a standardised vector into -1, 0 and 1, ",
      "or one that takes `data` and `upper.limit`; it has ", length(found), "."
    )
  }
  found[[1]]
}

run_roku <- function(roku, values, limits) {
  unknown <- rep(NA_real_, ncol(values))
  found <- list(calls = array(0, dim(values)), entropy = unknown, plain_entropy = unknown, biweight = unknown)
  counts <- colSums(!is.na(values))
  for (count in setdiff(counts, 0)) {
    genes <- which(counts == count)
    # ROKU rounds its share of the tissues down to a count.
    fit <- roku(t(values[, genes, drop = FALSE]), upper.limit = (limits[genes[1]] + 0.5) / count)
    found$calls[, genes] <- t(fit$outlier)
    found$entropy[genes] <- fit$modH
    found$plain_entropy[genes] <- fit$H
    found$biweight[genes] <- fit$Tbw
  }
  found$calls[is.na(values)] <- 0
  found
}

run_vector_function <- function(f, values, limits) {
  calls <- array(0, dim(values))
  counts <- colSums(!is.na(values))
  testable <- apply(values, 2, varies)
  mismatch <- NULL
  for (count in unique(counts[testable])) {
    genes <- which(counts == count & testable)
    built_in <- built_in_limit(f, count)
    if (built_in != limits[genes[1]]) {
      calls[, genes] <- NA
      if (is.null(mismatch) || count > mismatch[1]) mismatch <- c(count, built_in, limits[genes[1]])
      next
    }
    for (gene in genes) {
      present <- !is.na(values[, gene])
      calls[present, gene] <- quietly(f(as.vector(scale(values[present, gene]))))
    }
  }
  if (!is.null(mismatch) && mismatch[1] == max(counts[testable])) {
    refuse(
      "Among ", mismatch[1], " tissues this function allows ", mismatch[2], " outliers, and the stored ",
      "analysis ", mismatch[3], ". Rerun that with n_max=", mismatch[2], " to compare them."
    )
  }
  list(calls = calls)
}

varies <- function(x) length(unique(x[!is.na(x)])) > 1

# The most outliers that `f` calls among `count` values, found by bisection.
built_in_limit <- function(f, count) {
  low <- 0
  high <- count - 2
  while (low < high) {
    middle <- ceiling((low + high) / 2)
    if (finds_planted(f, count, middle)) low <- middle else high <- middle - 1
  }
  low
}

finds_planted <- function(f, count, planted) {
  x <- c(seq_len(count - planted) * 1e-9, seq_len(planted))
  calls <- tryCatch(as.double(quietly(f(as.vector(scale(x))))), error = function(error) NULL)
  identical(calls, rep(c(0, 1), c(count - planted, planted)))
}

# The calls under our rule for ties, for the genes whose published calls a tie decided; NA for the others.
aic_ties <- function(values, published, limits) {
  calls <- array(NA_real_, dim(values))
  for (gene in seq_len(ncol(values))) {
    present <- !is.na(values[, gene])
    x <- values[present, gene]
    theirs <- published[present, gene]
    if (!varies(x)) next
    sorted <- sort(x)
    cuts <- expand.grid(high = 0:limits[gene], low = 0:limits[gene])
    cuts <- cuts[cuts$low + cuts$high <= limits[gene], ]
    whole <- c(TRUE, diff(sorted) > 0, TRUE)
    cuts <- cuts[whole[cuts$low + 1] & whole[length(x) + 1 - cuts$high], ]
    u <- mapply(function(low, high) criterion(sorted[(low + 1):(length(x) - high)], x), cuts$low, cuts$high)
    best <- which(u <= min(u) + 1e-9)
    splits <- any(x[theirs != 0] %in% x[theirs == 0])
    as_good <- is.finite(min(u)) && abs(criterion(x[theirs == 0], x) - min(u)) <= 1e-9
    if (!splits && !(length(best) > 1 && as_good)) next
    cut <- cuts[best[1], ]
    calls[, gene] <- 0
    calls[present, gene] <- (x > sorted[length(x) - cut$high]) - (x < sorted[cut$low + 1])
  }
  list(calls = calls)
}

criterion <- function(kept, all) {
  n <- length(kept)
  n * log(stats::sd(kept) * sqrt((n - 1) / n) / stats::sd(all)) + sqrt(2) * (length(all) - n) * lfactorial(n) / n
}

# For each of TCC's faults: modified and plain entropy by their definitions where it strikes, else NA.
entropy_faults <- function(values, published, biweights) {
  struck <- function(genes) {
    right <- array(NA_real_, c(3, ncol(values)))
    for (gene in which(genes)) {
      x <- stats::na.omit(values[, gene])
      right[1:2, gene] <- c(entropy(abs(x - biweights[gene])), entropy(x))
    }
    right
  }
  zeros <- colSums(values == 0, na.rm = TRUE) > 0
  at_biweight <- colSums(sweep(values, 2, biweights, "=="), na.rm = TRUE) > 0
  list(
    zeros = struck(zeros),
    at_biweight = struck(!zeros & at_biweight & published == 0),
    not_positive = struck(!zeros & colSums(values, na.rm = TRUE) <= 0 & !is.na(published))
  )
}

entropy <- function(x) {
  shares <- x[x > 0] / sum(x)
  if (length(shares)) -sum(shares * log2(shares)) else log2(length(x))
}

sprent <- function(values, k) {
  score <- vapply(seq_len(ncol(values)), function(gene) {
    x <- values[, gene]
    centre <- stats::median(x, na.rm = TRUE)
    if (all(x == centre, na.rm = TRUE)) return(x * NA)
    replace((x - centre) / stats::mad(x, centre, constant = 1, na.rm = TRUE), x == centre, 0)
  }, numeric(nrow(values)))
  calls <- (score > k) - (score < -k)
  list(score = score, calls = replace(calls, is.na(calls), 0))
}
