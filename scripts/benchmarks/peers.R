# One job of a peer in R: Rscript peers.R PEER N_GENES
# It reads values.tsv and samples.tsv, analyses the first N_GENES, writes a table, and prints the analysis's seconds.

peers <- list(
  TCC = function(values, samples) TCC::ROKU(values, upper.limit = 0.5)$outlier,
  maanova = function(values, samples) {
    samples$Array <- seq_len(nrow(samples))
    data <- maanova::read.madata(values, samples, probeid = seq_len(nrow(values)), intensity = 1)
    maanova::fitmaanova(data, ~ region + subject, random = ~subject, verbose = FALSE)$S2
  },
  `limma::duplicateCorrelation` = function(values, samples) {
    limma::duplicateCorrelation(values, model.matrix(~region, samples), block = samples$subject)$atanh.correlations
  },
  # Each tissue against each other, beyond a 2-fold margin.
  `limma::treat` = function(values, samples) {
    fit <- limma::lmFit(values, model.matrix(~ 0 + region, samples))
    n <- nlevels(samples$region)
    sapply(seq_len(n), function(tissue) {
      contrasts <- -diag(n)[, -tissue]
      contrasts[tissue, ] <- 1
      tested <- limma::treat(limma::contrasts.fit(fit, contrasts), lfc = 1, trend = TRUE)
      p.adjust(do.call(pmax, as.data.frame(tested$p.value)), "BH")
    })
  },
  saseR = function(values, samples) {
    data <- SummarizedExperiment::SummarizedExperiment(list(counts = values), metadata = list(design = ~1))
    data <- saseR::saseRfindEncodingDim(saseR::calculateOffsets(data, method = "TMM"), method = "GD")
    SummarizedExperiment::assay(saseR::saseRfit(data, analysis = "AE", fit = "fast"), "pValueAdjust")
  }
)

arguments <- commandArgs(trailingOnly = TRUE)
invisible(loadNamespace(sub("::.*", "", arguments[1])))
samples <- read.delim("samples.tsv", row.names = 1, stringsAsFactors = TRUE)
values <- as.matrix(read.delim("values.tsv", row.names = 1, colClasses = c("character", rep("numeric", nrow(samples)))))
values <- head(values, as.integer(arguments[2]))
seconds <- system.time(found <- peers[[arguments[1]]](values, samples))[["elapsed"]]
write.table(found, "peer.tsv", sep = "\t")
cat("\n", seconds, "\n")
