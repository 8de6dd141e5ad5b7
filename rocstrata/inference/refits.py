"""Moved to `average`."""

from rocstrata.inference.average import refitted as refitted
from rocstrata.inference.average import variance_factor as variance_factor
