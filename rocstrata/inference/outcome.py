"""What is known of each case."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from rocstrata.arrays import Bools, Floats
from rocstrata.inference.sample import Cohort, Sample


@dataclass(frozen=True, eq=False)
class Outcome:
    """A positive and a negative mass for each case. Other kinds extend this binary one.

    A measure names the kinds that it takes, and is computed from the outcome's `sample`.
    """

    truth: Bools | Floats

    def sample(self, cohort: Cohort, score: Floats) -> Sample:
        return cohort.sample(self.truth, score)

    def changed(self, change: Callable[[Any], Any]) -> Self:
        """With each array that has a value per case changed, such as cut to some cases."""
        return replace(self, truth=change(self.truth))
