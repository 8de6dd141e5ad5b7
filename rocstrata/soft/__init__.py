"""Sensitivity and its kin for soft labels, their confusion matrices, and their resampling."""
