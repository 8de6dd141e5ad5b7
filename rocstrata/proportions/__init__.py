"""Proportions: binomial intervals, differences, and the cases that they need."""
