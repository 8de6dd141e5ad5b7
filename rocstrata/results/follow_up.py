"""Outcomes that are censored or unverified, and so are weighted by inverse probabilities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from rocstrata.results import Part

if TYPE_CHECKING:
    import pandas as pd


class HeavyWeight(NamedTuple):
    """Of a reading in which a few cases stand for much of a class."""

    weight: float  # the largest
    share: float  # of its class, that one case holds
    fewest_verified: int | None = None  # of a class, if it is those that are too few


@dataclass(frozen=True, eq=False)
class Unobserved(Part):
    horizon: float | None  # infinite for all of the follow-up, and None for verification
    counts: Mapping[str, int]
    verified_by: Sequence[str]
    heavy: Sequence[HeavyWeight]
    strata: int = 0  # of the score, each with a censoring curve; 0 if none were wanted


@dataclass(frozen=True, eq=False)
class AreaOverTime(Part):
    points: "Callable[[], pd.DataFrame]"  # series, x, y, low and high
    risks_by: float | None  # the horizon whose scores are drawn, if there are several
