"""Timings and peak memory, beside plain baselines (Linux only)."""

import os

# Set before NumPy loads, here and in every child process.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
