"""What the checks of a method's assumptions found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rocstrata.results import Part

Check = Literal["misfit", "extrapolated", "degenerate", "blanks", "censoring", "folds"]


@dataclass(frozen=True, eq=False)
class MethodChange(Part):
    """An assumption of the usual method failed its check, so a method without it leads."""

    check: Check
    models: Sequence[str]  # those that failed it
    pvalue: float = math.nan  # the smallest, if the check is a test
    strata: Sequence[str] = ()  # where the change is not for the whole table
