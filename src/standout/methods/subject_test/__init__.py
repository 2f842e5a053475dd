"""The cross-region subject test, one step a file. docs/subject-test.md gives its mathematics.

`training` learns a `model` from a sample of the genes: hidden `factors`, the `noise` of each sample, a
`prior` for variances, and `quality` flags. The model then tests each block of genes:

1. `signal` standardises the values (`counts` has what is particular to them).
2. `prediction` predicts each sample from the other subjects.
3. `residuals` keeps suspects (`carriers`) out of that prediction.
4. `scores` scales the residuals, and `pooling` joins a subject's regions.
5. `statistic` studentises.

Over all genes, `tails` then gives p-values and `decision` calls. `layout` and `sums` serve every step.
"""
