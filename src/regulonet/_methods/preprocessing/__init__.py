"""Preparation of expression: quality checks, sample and gene filters, normalisation and pseudobulk."""
