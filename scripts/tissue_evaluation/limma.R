# limma, one tissue against each other, at a 2-fold margin and 5% FDR.
# Arguments: values (genes x samples), tissues, "counts" or "log2", and the output: genes x tissues of +1, -1 or 0.
suppressMessages(library(edgeR))
options(warn = -1)  # treat warns of each gene whose replicates are all zero.
arguments <- commandArgs(trailingOnly = TRUE)
values <- as.matrix(read.csv(arguments[1], header = FALSE))
design <- model.matrix(~ 0 + factor(scan(arguments[2], quiet = TRUE)))
n <- ncol(design)

kept <- rep(TRUE, nrow(values))
if (arguments[3] == "counts") {
  kept <- filterByExpr(values, design)
  values <- voom(calcNormFactors(DGEList(values[kept, ])), design)
}
fit <- lmFit(values, design)

# A tissue's p-value is the largest of its comparisons, which must agree in direction.
pvalues <- direction <- matrix(0, sum(kept), n)
for (tissue in seq_len(n)) {
  contrasts <- diag(n)[, tissue] - diag(n)[, -tissue]
  tested <- treat(contrasts.fit(fit, contrasts), lfc = 1, trend = arguments[3] != "counts")
  direction[, tissue] <- trunc(rowMeans(sign(tested$coefficients)))
  pvalues[, tissue] <- ifelse(direction[, tissue] == 0, 1, apply(tested$p.value, 1, max))
}
calls <- matrix(0, length(kept), n)
calls[kept, ] <- direction * (p.adjust(pvalues, "BH") <= 0.05)
write.table(calls, arguments[4], row.names = FALSE, col.names = FALSE, na = "0")
