"""How a measure's estimates vary, which is all that its intervals and tests need to know of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import Basis
from rocstrata.inference.pivots import (
    Pivot,
    classical_pivot,
    errors_behind,
    fitted_pivot,
    score_pivot,
    small_sample_df,
    wald_pivot,
)
from rocstrata.inference.scales import IDENTITY, Link

Units = Sequence[float]  # the independent cases of each class that an estimate rests on


@dataclass(frozen=True)
class Rule:
    link: Link
    # A cautious variance of a share at any true value, for where the cases say too little.
    model: Callable[[Units, Floats], Floats] | None = None
    scored: bool = False  # whether that variance is always taken at the hypothesis
    by_class: bool = False  # whether the estimate ignores the classes' sizes
    small_samples: bool = True  # whether few cases call for t
    focus: tuple[float, ...] = (1, 1)  # the share of the negatives, and the positives, that matter
    is_raised_by_noise: bool = False  # whether its upper limit holds even where no test does
    is_skewed: bool = False  # whether even its classical interval needs the link's scale

    @property
    def is_ratio(self) -> bool:
        """Whether two values are compared by their ratio, in any design."""
        return self.link.name == "log" and not self.is_skewed

    @property
    def classical_link(self) -> Link:
        """Published intervals are on the measure's own scale, and a ratio's on its logarithm."""
        return self.link if self.is_ratio or self.is_skewed else IDENTITY

    def errors(self, value: float, units: Units) -> float:
        """The smaller class times a share's distance from 0 or 1; half of it for other measures."""
        if math.isinf(self.link.high - self.link.low):
            return min(units) / 2
        share = (value - self.link.low) / (self.link.high - self.link.low)
        return min(units) * min(share, 1 - share)

    def df(self, units: Units) -> float:
        if not self.small_samples:
            return math.inf
        # A point of a curve rests on the cases near it, and not on the whole class.
        informing = (max(n * share, 2) for n, share in zip(units, self.focus, strict=False))
        return small_sample_df(*informing)

    def pivot(
        self, value: float, se: float, units: Units, basis: Basis, df: float | None = None
    ) -> Pivot | None:
        """Without a standard error there is no classical pivot, so ours stands in for it."""
        link, whole = self.link, self.link.whole
        df = df or self.df(units)
        if basis == "classical" or (self.is_ratio and math.isinf(df)):
            link = self.classical_link
            if se > 0 and link.low < value < link.high:
                return classical_pivot(value, se, link)
        if self.model is None:
            inside = link.low < value < link.high and se > 0
            return wald_pivot(value, se, link, df) if inside else None
        errors = errors_behind(min(value / whole, 1), min(units))
        make = score_pivot if self.scored else fitted_pivot
        pivot = make(value, se, partial(self._variance, units), errors, df, link)
        return replace(pivot, whole=whole)

    def for_means(self) -> "Rule":
        """A mean rests on more errors than its parts do, so its own variance can be trusted."""
        return replace(self, scored=False)

    def _variance(self, units: Units, value: Floats) -> Floats:
        assert self.model is not None
        return self.link.whole**2 * self.model(units, value / self.link.whole)


def share_variance(units: Units, share: Floats) -> Floats:
    """That of a proportion of the smaller class."""
    return np.asarray(share * (1 - share) / min(units))
