"""How a measure's estimates vary, which is all that its intervals and tests need to know of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import Basis
from rocstrata.inference.distributions import small_sample_df
from rocstrata.inference.pivots import Pivot, classical_pivot, fitted_pivot, score_pivot, wald_pivot
from rocstrata.inference.scales import IDENTITY, Link

ClassSizes = Sequence[float]  # the independent cases of each class that an estimate rests on


@dataclass(frozen=True)
class Rule:
    """What a measure declares about its sampling distribution."""

    link: Link  # the scale on which it is near normal in small samples, and its range
    # A cautious variance at any true value in (0, 1), for where the cases say too little.
    model: Callable[[ClassSizes, Floats], Floats] | None = None
    scored: bool = False  # whether it always gets the score distance, as an empirical area does
    by_class: bool = False  # whether the estimate ignores the classes' sizes
    small_samples: bool = True  # whether few cases call for t
    focus: tuple[float, ...] = (1, 1)  # the proportions of the negatives and positives that matter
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

    def errors(self, value: float, sizes: ClassSizes) -> float:
        """The count for the rule of 10 errors: the smaller class times the distance from 0 or 1.

        A measure without both bounds counts half of the smaller class.
        """
        if math.isinf(self.link.high - self.link.low):
            return min(sizes) / 2
        proportion = (value - self.link.low) / (self.link.high - self.link.low)
        return min(sizes) * min(proportion, 1 - proportion)

    def df(self, sizes: ClassSizes) -> float:
        """The degrees of freedom of its small-sample pivot."""
        if not self.small_samples:
            return math.inf
        # A point of a curve rests on the cases near it, and not on the whole class.
        informative = [max(n * focus, 2) for n, focus in zip(sizes, self.focus, strict=False)]
        return small_sample_df(*informative)

    def pivot(
        self, value: float, se: float, sizes: ClassSizes, basis: Basis, df: float | None = None
    ) -> Pivot | None:
        """Choose an estimate's pivot. There is none without a standard error or a `model`."""
        link = self.link
        df = df or self.df(sizes)

        # A ratio's small-sample pivot is the classical one too, unless it needs t.
        if basis == "classical" or (self.is_ratio and math.isinf(df)):
            link = self.classical_link
            if se > 0 and link.low < value < link.high:
                return classical_pivot(value, se, link)

        # The small-sample pivots follow. They also stand in where there is no classical one.
        if self.model is None:
            if se > 0 and link.low < value < link.high:
                return wald_pivot(value, se, link, df)
            return None

        maximum = self.link.maximum
        variance = partial(self._model_variance, sizes)
        proportion = min(value / maximum, 1)
        # About so many cases, of both classes, keep the value from 0 or 1: twice its `errors`.
        off_bound = 2 * min(sizes) * min(proportion, 1 - proportion)
        if not (off_bound and se > 0):
            # A perfect estimate shows no variance, so the model's is all that there is.
            pivot = Pivot(value, link, variance=variance, score_weight=1)
        elif self.scored:
            pivot = score_pivot(value, se, variance, off_bound, df, link)
        else:
            pivot = fitted_pivot(value, se, variance, off_bound, df, link)
        return replace(pivot, maximum=maximum)

    def for_means(self) -> "Rule":
        """A mean rests on more errors than its parts do, so its observed variance is enough."""
        return replace(self, scored=False)

    def _model_variance(self, sizes: ClassSizes, value: Floats) -> Floats:
        assert self.model is not None
        maximum = self.link.maximum
        return maximum**2 * self.model(sizes, value / maximum)


def share_variance(sizes: ClassSizes, proportion: Floats) -> Floats:
    """The binomial variance of a proportion of the smaller class."""
    return np.asarray(proportion * (1 - proportion) / min(sizes))
