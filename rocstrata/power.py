"""Critical values, power, and what all sample-size calculations share."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import get_args

from scipy.special import ndtr, ndtri

from rocstrata.choices import Alternative
from rocstrata.errors import InputError, check_choice, check_fraction

MOST_CASES = 10**9
_FEWEST_CASES = 4


class UnreachableError(InputError):
    """No number of cases gives what was asked for."""


@dataclass(frozen=True)
class Plan:
    """A study's size, and what it achieves.

    Attributes
    ----------
    cases : int
        The sum of `groups`.
    groups : dict
        The cases of each class or arm, each rounded up.
    exact_cases : float
        The total before rounding.
    power, width : float
        The power of the test, or the width of the interval, at `cases`; the other is NaN.
    simulations : int
        The simulated studies that gave the power; 0 if a formula did.
    """

    cases: int
    groups: dict[str, int]
    exact_cases: float
    power: float = math.nan
    width: float = math.nan
    simulations: int = 0


def fewest_cases(surplus: Callable[[float], float], goal: str) -> float:
    """The size at which a rising surplus over the goal reaches 0."""
    from scipy.optimize import brentq

    if not surplus(MOST_CASES) >= 0:
        raise UnreachableError(f"{goal} cannot be reached with any number of cases.")
    if surplus(_FEWEST_CASES) >= 0:
        return _FEWEST_CASES
    ends = math.log(_FEWEST_CASES), math.log(MOST_CASES)
    return math.exp(brentq(lambda log: surplus(math.exp(log)), *ends, xtol=1e-14))


def split_cases(total: float, shares: Mapping[str, float], *, given: bool) -> dict[str, int]:
    """Round each group up, or, where the total is given, keep to it."""
    if not given:
        return {name: math.ceil(total * share - 1e-6) for name, share in shares.items()}
    if total < _FEWEST_CASES:
        raise InputError(f"A study needs at least {_FEWEST_CASES} cases, not {total:g}.")
    *others, last = shares
    groups = {name: round(total * shares[name]) for name in others}
    return groups | {last: round(total) - sum(groups.values())}


def plan_test(
    power_at: Callable[[float], float], shares: Mapping[str, float], power: float, cases: int | None
) -> Plan:
    """Solve for the cases that give `power`, or for the power of `cases`."""
    check_fraction("The power", power)
    exact: float
    if cases is None:
        exact = fewest_cases(lambda n: power_at(n) - power, f"A power of {power:g}")
    else:
        exact = cases
    groups = split_cases(exact, shares, given=cases is not None)
    size = sum(groups.values())
    return Plan(size, groups, exact, power=power_at(size))


def normal_power(
    effect: float, null_sd: float, sd: float, confidence_level: float, alternative: Alternative
) -> float:
    """The chance that a z test rejects on the side of the true effect."""
    check_choice("alternative", alternative, get_args(Alternative))
    z = critical_value(confidence_level, alternative)
    toward = {"two-sided": abs(effect), "greater": effect, "less": -effect}[alternative]
    return float(ndtr((toward - z * null_sd) / sd))


def plan_effect(
    effect: float,
    variances: list[float],
    shares: Mapping[str, float],
    power: float,
    cases: int | None,
    confidence_level: float,
    alternative: Alternative,
) -> Plan:
    """Plan a z test from one case's variance under the null and under the alternative."""

    def power_at(n: float) -> float:
        null_sd, sd = (math.sqrt(variance / n) for variance in variances)
        return normal_power(effect, null_sd, sd, confidence_level, alternative)

    return plan_test(power_at, shares, power, cases)


def beyond_margin(difference: float, margin: float, alternative: Alternative) -> float:
    """How far a difference lies on the good side of the margin of non-inferiority."""
    check_choice("alternative", alternative, get_args(Alternative))
    if not 0 <= margin < 1:
        raise InputError(f"The margin must lie in [0, 1), such as 0.05, not {margin:g}.")
    return margin + (-difference if alternative == "less" else difference)


def one_sided_power(effect: float, null_sd: float, sd: float, confidence_level: float) -> float:
    """The chance that a two-sided interval lies above 0, as the reports judge a margin."""
    return float(ndtr((effect - critical_value(confidence_level) * null_sd) / sd))


def check_beyond_margin(effect: float, cases: int | None, what: str = "The difference") -> None:
    if cases is None and not effect > 1e-12:
        raise InputError(
            f"{what} is not on the good side of its margin, so no number of cases gives the power. "
            "The first is tested against the second; check their order, and the margin."
        )


def plan_margin(
    room: float,
    variances: list[float],
    shares: Mapping[str, float],
    power: float,
    cases: int | None,
    confidence_level: float,
) -> Plan:
    """Plan for non-inferiority, from `beyond_margin` and the variances of `plan_effect`."""
    check_beyond_margin(room, cases)
    null_sd, sd = map(math.sqrt, variances)

    def power_at(n: float) -> float:
        return one_sided_power(room * math.sqrt(n), null_sd, sd, confidence_level)

    return plan_test(power_at, shares, power, cases)


def critical_value(confidence_level: float, alternative: Alternative = "two-sided") -> float:
    check_fraction("The confidence level", confidence_level)
    tails = 2 if alternative == "two-sided" else 1
    return float(-ndtri((1 - confidence_level) / tails))


def class_shares(prevalence: float) -> dict[str, float]:
    check_fraction("The prevalence", prevalence)
    return {"negative": 1 - prevalence, "positive": prevalence}
