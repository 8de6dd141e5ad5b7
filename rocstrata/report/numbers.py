"""How numbers are printed."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from rocstrata.choices import Alternative, Style

MINUS = "−"
_POINTS = " points"


@dataclass(frozen=True)
class NumberStyle:
    name: Style = "plain"
    digits: int = 3
    alpha: float = 0.05
    unit: str = ""  # of hundredths, where values are printed in those
    tails: int = 1  # 2 for a one-sided test, whose `alpha` is half of what an interval leaves out

    @property
    def in_percent(self) -> "NumberStyle":
        return replace(self, unit="%")

    @property
    def of_differences(self) -> "NumberStyle":
        """Percentages differ by points."""
        return replace(self, unit=_POINTS) if self.unit else self

    def number(self, value: float, digits: int | None = None) -> str:
        """A value of the measure at hand. One with its own `digits` is not, and has no unit."""
        if digits is not None:
            return self._fixed(value, digits)
        return self._limit(value, 0.0) + self.unit

    def margin(self, value: float) -> str:
        """With the digits that were typed."""
        if not self.unit:
            return f"{value:g}"
        return f"{100 * value:g} percentage {'point' if value == 0.01 else 'points'}"

    def _fixed(self, value: float, places: int) -> str:
        """Fixed decimals, and more of them where a value would otherwise print as zero."""
        if math.isinf(value):
            return f"{MINUS}∞" if value < 0 else "∞"
        if abs(value) < 1e-12:
            return "0"
        while not (text := f"{value:.{places}f}").strip("-0."):
            places += 1
        return text.replace("-", MINUS)

    def percent(self, share: float, digits: int = 0) -> str:
        """Never 0% or 100% unless it is exactly that."""
        if not 0 < share < 1:
            return f"{100 * share:.0f}%"
        while float(f"{100 * share:.{digits}f}") in (0, 100):
            digits += 1
        return f"{100 * share:.{digits}f}%"

    def is_significant(self, p: float) -> bool:
        return p < self.alpha

    def pvalue(self, p: float) -> str:
        """Rounded, but never onto the other side of the significance level."""
        floor = self._floor
        places = 2 if self.name == "ama" and p >= 0.01 else floor
        if p < 10.0**-floor:
            text = f"<{10.0**-floor:.{floor}f}"
        elif p > 1 - 10.0**-places:
            text = f">{1 - 10.0**-places:.{places}f}"
        else:
            while self.is_significant(float(text := f"{p:.{places}f}")) != self.is_significant(p):
                places += 1
        return text.replace("0.", ".", 1) if self.name == "ama" else text

    @cached_property
    def _floor(self) -> int:
        """The decimals of the smallest p-value that is printed."""
        return max(3, math.ceil(-math.log10(self.alpha * (1 + 1e-9))))

    def p_equals(self, p: float) -> str:
        """For a sentence: 'p = 0.012' or 'P < .001'."""
        text = self.pvalue(p)
        return f"{self.p} {text[0]} {text[1:]}" if text[0] in "<>" else f"{self.p} = {text}"

    @property
    def p(self) -> str:
        return "P" if self.name == "ama" else "p"

    @property
    def p_below_level(self) -> str:
        level = f"{self.alpha:g}"
        return f"{self.p} < {level.removeprefix('0') if self.name == 'ama' else level}"

    def in_words(self, value: float) -> str:
        """For a sentence, which spells out the unit of a difference."""
        return self.number(value).replace(_POINTS, " percentage points")

    def limits(self, low: float, high: float, null: float = 0.0) -> str:
        """For a sentence: '95% CI 0.076 to 0.153'. It is empty where there is no interval."""
        if math.isnan(low):
            return ""
        unit = "%" if self.unit == "%" else ""
        return f"{self.level} CI {self._limit(low, null)}{unit} to {self._limit(high, null)}{unit}"

    def interval(self, estimate: float, low: float, high: float, null: float = 0.0) -> str:
        """A limit is never rounded onto, or past, the value that is tested."""
        if math.isnan(low):
            return self.number(estimate)
        return f"{self.number(estimate)} ({self._limit(low, null)}, {self._limit(high, null)})"

    def _limit(self, value: float, null: float) -> str:
        places = self.digits
        if self.unit:
            value, null, places = 100 * value, 100 * null, max(places - 2, 0)
            while value < 100 - 1e-9 and round(value, places) == 100:
                places += 1
        while null and places < 12 and (round(value, places) - null) * (value - null) <= 0:
            places += 1
        return self._fixed(value, places)

    def sided(self, alternative: Alternative) -> "NumberStyle":
        """For a test's p-values. One side of an interval leaves out half of `alpha`."""
        return self if alternative == "two-sided" else replace(self, alpha=self.alpha / 2, tails=2)

    @property
    def level(self) -> str:
        return f"{100 * (1 - self.tails * self.alpha):.10g}%"
