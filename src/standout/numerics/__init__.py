"""What no method owns: kernels, order statistics, distributions, variance shrinkage and FDR."""
