"""Moved to `method`."""

from rocstrata.inference.method import Hypothesis as Hypothesis
