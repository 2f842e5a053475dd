"""Variants from VCF, BCF, MAF and plain tables, as candidate genes for each subject."""
