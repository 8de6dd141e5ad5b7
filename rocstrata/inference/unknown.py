"""See `ipw.py`."""

from rocstrata.inference.ipw import PartlyObserved as PartlyKnown

__all__ = ["PartlyKnown"]
