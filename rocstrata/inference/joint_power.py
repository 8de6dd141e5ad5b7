"""Moved to `planning`."""

from rocstrata.inference.planning import joint_power as joint_power
