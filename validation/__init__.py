"""Agreement with other software, Monte Carlo calibration and benchmarks: python -m validation."""
