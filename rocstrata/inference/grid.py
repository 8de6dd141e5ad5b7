"""Moved to `keys`."""

from rocstrata.inference.keys import Grid as Grid
