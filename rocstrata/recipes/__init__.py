"""The analysis file: reading it, writing it, and checking stored results against a new run."""

VERSION = 1
NAME = "analysis.toml"
