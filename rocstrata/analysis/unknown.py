"""See `follow_up.py`."""

from rocstrata.analysis.follow_up import at_each_horizon, unknown_outcomes

__all__ = ["at_each_horizon", "unknown_outcomes"]
