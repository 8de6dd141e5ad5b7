"""See `analysis/checks.py`."""

from rocstrata.analysis.checks import check_fits, check_folds

__all__ = ["check_fits", "check_folds"]
