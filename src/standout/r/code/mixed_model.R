# The mixed model. `cube` is subjects x regions x genes, and variances are (subject, residual) x genes.

long_form <- function(values) {
  present <- !is.na(values)
  list2DF(list(y = values[present], Subject = factor(row(values)[present]), Region = factor(col(values)[present])))
}

# REML scales with the data, and both packages stop at an absolute precision. So each gene is centred and
# brought to a known spread, and its variances are scaled back.
standardised <- function(values, spread) {
  centre <- colMeans(values, na.rm = TRUE)
  centred <- values - centre[col(values)]
  unit <- sqrt(mean(centred^2, na.rm = TRUE)) / spread
  list(values = centred / unit, centre = centre, unit = unit)
}

can_fit <- function(values) {
  present <- !is.na(values)
  n_subjects <- sum(rowSums(present) > 0)
  n_regions <- sum(colSums(present) > 0)
  n_regions > 1 && n_subjects > 1 && sum(present) >= n_subjects + n_regions && any(apply(values, 2, varies))
}

# The values, beside an indicator for each region that has any, split into two independent parts: a row for each
# subject's mean, with variance residual + size * subject, and a row for each deviation from it, with variance residual.
strata <- function(values) {
  values <- values[rowSums(!is.na(values)) > 0, colSums(!is.na(values)) > 0, drop = FALSE]
  present <- !is.na(values)
  subject <- row(values)[present]
  sizes <- rowSums(present)
  both <- cbind(values[present], diag(ncol(values))[col(values)[present], , drop = FALSE])
  means <- rowsum(both, subject) / sizes
  list(sizes = sizes, between = means * sqrt(sizes), within = both - means[subject, , drop = FALSE])
}

# When subject and region explain the values exactly, as tied counts can, the likelihood has no maximum.
is_exact <- function(values) {
  within <- strata(standardised(values, 1)$values)$within
  mean(stats::.lm.fit(within[, -1], within[, 1])$residuals^2) < 1e-12
}

# Which genes can be fitted, and which of those have no maximum to find.
screened <- function(cube) {
  fittable <- apply(cube, 3, can_fit)
  exact <- fittable
  exact[fittable] <- vapply(which(fittable), function(gene) is_exact(cube[, , gene]), NA)
  list(fittable = fittable & !exact, exact = exact)
}

# Variances and region means, or NA where nlme fails. `start` is a variance ratio to search from.
nlme_fit <- function(values, start = NULL) {
  scaled <- standardised(values, 1)
  frame <- long_form(scaled$values)
  random <- list(Subject = if (is.null(start)) nlme::pdLogChol(~1) else nlme::pdLogChol(matrix(start), ~1))
  control <- nlme::lmeControl(msMaxIter = 200, apVar = FALSE, returnObject = TRUE)
  means <- rep(NA_real_, ncol(values))
  fit <- tryCatch(
    nlme::lme(y ~ 0 + Region, frame, random, method = "REML", control = control),
    error = function(error) NULL
  )
  if (is.null(fit)) return(list(variances = c(NA_real_, NA_real_), means = means, likelihood = -Inf))
  means[as.integer(levels(frame$Region))] <- nlme::fixef(fit)
  list(
    variances = c(as.matrix(fit$modelStruct$reStruct[[1]]), 1) * (fit$sigma * scaled$unit)^2,
    means = scaled$centre + means * scaled$unit,
    likelihood = fit$logLik
  )
}

# With few values the likelihood can have two peaks, and nlme climbs the nearer one.
best_nlme_fit <- function(values) {
  fits <- lapply(10^c(-8, -2:4), nlme_fit, values = values)
  fits[[which.max(vapply(fits, `[[`, 0, "likelihood"))]]
}

nlme_variances <- function(cube) {
  screen <- screened(cube)
  fittable <- screen$fittable
  variances <- array(NA_real_, c(2, length(fittable)))
  for (gene in which(fittable)) variances[, gene] <- nlme_fit(cube[, , gene])$variances
  c(screen, list(variances = variances))
}

MAANOVA_SPREAD <- 100
MAANOVA_FLOOR <- 1e-10

# maanova would impute missing values, so genes are fitted in sets that miss the same samples.
maanova_variances <- function(cube) {
  screen <- screened(cube)
  fittable <- screen$fittable
  variances <- array(NA_real_, c(2, length(fittable)))
  at_floor <- logical(length(fittable))
  missing <- apply(is.na(cube), 3, function(absent) paste(which(absent), collapse = " "))
  fit_genes <- function(genes) {
    scaled <- lapply(genes, function(gene) standardised(cube[, , gene], MAANOVA_SPREAD))
    design <- long_form(scaled[[1]]$values)
    values <- t(vapply(scaled, function(gene) gene$values[!is.na(gene$values)], design$y))
    found <- tryCatch(maanova_fit(values, design[c("Subject", "Region")]), error = function(error) NULL)
    if (is.null(found)) return(if (length(genes) > 1) lapply(genes, fit_genes))
    at_floor[genes] <<- found[, 1] == MAANOVA_FLOOR
    variances[, genes] <<- t(found * vapply(scaled, function(gene) gene$unit^2, 0))
  }
  lapply(split(which(fittable), missing[fittable]), fit_genes)
  c(screen, list(variances = variances, at_floor = at_floor))
}

maanova_fit <- function(values, design) {
  design$Array <- seq_len(nrow(design))
  quietly({
    data <- maanova::read.madata(values, design, probeid = seq_len(nrow(values)), intensity = 1)
    maanova::fitmaanova(data, ~ Region + Subject, random = ~Subject, method = "REML", verbose = FALSE)$S2
  })
}

# Where two fits differ, the restricted likelihood decides. `step` is a scoring step away from `ours`,
# which is zero at a maximum, and `gain` is how much higher the likelihood is at `ours` than at `theirs`.
reml_audit <- function(cube, ours, theirs) {
  audits <- vapply(seq_len(ncol(ours)), function(gene) {
    values <- cube[, , gene]
    tryCatch(
      {
        at_ours <- restricted_likelihood(values, ours[, gene])
        c(at_ours$step, at_ours$value - restricted_likelihood(values, theirs[, gene])$value)
      },
      error = function(error) rep(NA_real_, 3)
    )
  }, numeric(3))
  list(step = audits[1:2, , drop = FALSE], gain = audits[3, ])
}

# Generalised least squares at the given variances. For each row of the strata, `slopes` holds the derivatives of its
# log variance, and `df` its degrees of freedom: the deviations have lost one to each subject's mean.
weighted_fit <- function(values, variances) {
  parts <- strata(values)
  counts <- c(nrow(parts$between), nrow(parts$within))
  loadings <- cbind(c(parts$sizes, numeric(counts[2])), 1)
  variance <- drop(loadings %*% variances)
  white <- rbind(parts$between, parts$within) / sqrt(variance)
  fit <- stats::lm.fit(white[, -1], white[, 1], tol = 0)
  c(fit, list(variance = variance, slopes = loadings / variance, df = rep(c(1, 1 - counts[1] / counts[2]), counts)))
}

restricted_likelihood <- function(values, variances) {
  fit <- weighted_fit(sweep(values, 2, colMeans(values, na.rm = TRUE)), variances)
  basis <- qr.Q(fit$qr)
  leverage <- rowSums(basis^2)
  projected <- apply(fit$slopes, 2, function(slope) crossprod(basis, slope * basis))
  score <- colSums(fit$slopes * (fit$residuals^2 - fit$df + leverage))
  information <- crossprod(fit$slopes, fit$slopes * (fit$df - 2 * leverage)) + crossprod(projected)
  step <- solve(information, score, tol = 0)
  if (variances[1] == 0 && step[1] < 0) step <- c(0, score[2] / information[2, 2])
  deviance <- sum(fit$df * log(fit$variance) + fit$residuals^2) + sum(log(diag(qr.R(fit$qr))^2))
  list(value = -deviance / 2, step = step)
}

region_means <- function(cube, variances) {
  means <- array(NA_real_, dim(cube)[2:3])
  for (gene in which(variances[2, ] > 1e-12 * variances[1, ])) {
    values <- cube[, , gene]
    means[colSums(!is.na(values)) > 0, gene] <- weighted_fit(values, variances[, gene])$coefficients
  }
  list(means = means)
}
