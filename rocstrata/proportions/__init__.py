"""Binomial intervals, comparisons of proportions, and adjustment of p-values."""
