"""What a test is to decide."""

from dataclasses import dataclass, replace
from typing import get_args

from rocstrata.choices import Alternative, Inference
from rocstrata.errors import InputError, check_choice


@dataclass(frozen=True)
class Hypothesis:
    """What is tested, and by which kind of method."""

    inference: Inference = "auto"
    alternative: Alternative = "two-sided"
    margin: float = 0.0

    def __post_init__(self) -> None:
        check_choice("inference", self.inference, get_args(Inference))
        check_choice("alternative", self.alternative, get_args(Alternative))
        if not 0 <= self.margin < 1:
            raise InputError(f"The margin must lie in [0, 1), such as 0.05, not {self.margin:g}.")
        if self.margin and self.alternative == "two-sided":
            object.__setattr__(self, "alternative", "greater")

    @property
    def null(self) -> float:
        return self.margin if self.alternative == "less" else -self.margin

    def facing(self, higher_is_better: bool) -> "Hypothesis":
        """`greater` asks whether the first is better, so for an error it turns round."""
        if higher_is_better or self.alternative == "two-sided":
            return self
        return replace(self, alternative="less" if self.alternative == "greater" else "greater")
