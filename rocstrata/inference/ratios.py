"""Measures on the log scale, which are compared as ratios."""

import math
from dataclasses import dataclass, replace

from rocstrata.choices import Scale
from rocstrata.inference.comparison import Comparison, Pair
from rocstrata.inference.difference import Difference, Studentized, difference_se
from rocstrata.inference.estimate import recast


@dataclass(frozen=True)
class Ratio(Difference):
    """A null value d stands for the ratio 1 + d."""

    @property
    def log(self) -> Studentized:
        se = difference_se(
            self.x.error_at(self.x.value), self.y.error_at(self.y.value), self.correlation
        )
        return Studentized(self.x.center - self.y.center, se, self.df)

    def statistic(self, null: float = 0.0) -> float:
        return self.log.statistic(math.log1p(null))


def ratio_test(pair: Pair, result: Comparison, scale: Scale) -> Comparison:
    plain = result.contrast
    assert isinstance(plain, Difference)
    return replace(result, contrast=recast(plain, Ratio))
