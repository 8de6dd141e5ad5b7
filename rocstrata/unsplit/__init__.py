"""Analyses that still compute as they print. Each leaves as it is split."""
