"""The cases that estimating, or comparing, proportions needs."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import xlogy

from rocstrata.arguments import checks_arguments
from rocstrata.choices import Alternative
from rocstrata.errors import InputError, check_fraction
from rocstrata.power import (
    Plan,
    beyond_margin,
    class_shares,
    fewest_cases,
    plan_effect,
    plan_margin,
    split_cases,
)
from rocstrata.proportions.intervals import limits


@checks_arguments
def plan_width(
    *,
    sensitivity: float | None = None,
    specificity: float | None = None,
    width: float | None = None,
    cases: int | None = None,
    prevalence: float = 0.5,
    confidence_level: float = 0.95,
) -> Plan:
    """Find the cases that estimate a sensitivity or specificity to a width, or the reverse.

    The Wilson interval at the expected proportion p, from m cases, has the width
    2z √(m p(1 − p) + z²/4) / (m + z²). A sensitivity rests on m = prevalence × cases, and a
    specificity on the rest [1]_. With both, the wider interval counts.

    Parameters
    ----------
    sensitivity, specificity : float, optional
        The expected values; at least one.
    width : float, optional
        From the lower limit to the upper.
    cases : int, optional
        In place of `width`.
    prevalence, confidence_level : float

    Returns
    -------
    Plan

    References
    ----------
    .. [1] Buderer (1996), Academic Emergency Medicine 3, 895-900.

    Examples
    --------
    >>> plan_width(sensitivity=0.9, width=0.1, prevalence=0.2).groups
    {'negative': 564, 'positive': 141}
    """
    shares = class_shares(prevalence)
    check_fraction("The confidence level", confidence_level)
    given = {"positive": sensitivity, "negative": specificity}
    expected = {side: value for side, value in given.items() if value is not None}
    if not expected or (width is None) == (cases is None):
        raise InputError("Pass a sensitivity or a specificity, and either a width or the cases.")
    for value in expected.values():
        check_fraction("An expected sensitivity or specificity", value)

    def width_at(total: float) -> float:
        n = np.array([total * shares[side] for side in expected])
        low, high = limits(n * list(expected.values()), n, "wilson", (1 - confidence_level) / 2)
        return float((high - low).max())

    exact = float(cases or 0)
    if width is not None:
        check_fraction("The width", width)
        exact = fewest_cases(lambda n: width - width_at(n), f"A width of {width:g}")
    groups = split_cases(exact, shares, given=cases is not None)
    return Plan(sum(groups.values()), groups, exact, width=width_at(sum(groups.values())))


@checks_arguments
def plan_proportions(
    p_x: float,
    p_y: float,
    *,
    discordant: float | None = None,
    margin: float = 0.0,
    power: float = 0.8,
    cases: int | None = None,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
) -> Plan:
    """Find the cases that tell two proportions apart, or the power of so many cases.

    The power is Φ((|δ|√n − z s₀) / s₁), with δ = p_x − p_y. For two groups of n,
    s₀² = 2p̄(1 − p̄) and s₁² = p_x(1 − p_x) + p_y(1 − p_y). For n pairs, of which a share ψ
    disagree, s₀² = ψ and s₁² = ψ − δ²(3 + ψ)/(4ψ) [1]_. With a margin, δ + margin replaces |δ|,
    s₀ is taken at the likeliest proportions on the margin, and for pairs s₁² = ψ − δ².

    Parameters
    ----------
    p_x, p_y : float
        The expected proportions.
    discordant : float, optional
        For paired proportions, the share of cases on which the two disagree.
    margin : float
        Plan to show that p_x − p_y is above −margin (with ``less``, below +margin), by a
        one-sided test at half of 1 − `confidence_level`.
    power : float
    cases : int, optional
        Find the power of this many cases in all.
    confidence_level : float
    alternative : {"two-sided", "greater", "less"}

    Returns
    -------
    Plan

    References
    ----------
    .. [1] Miettinen (1968), Biometrics 24, 339-352.

    Examples
    --------
    >>> plan_proportions(0.9, 0.8).groups
    {'first': 199, 'second': 199}
    """
    for value in (p_x, p_y):
        check_fraction("An expected proportion", value)
    gap, mean = p_x - p_y, (p_x + p_y) / 2
    if discordant is None:
        shares = {"first": 0.5, "second": 0.5}
        null_variance = 4 * mean * (1 - mean)
        true_variance = 2 * (p_x * (1 - p_x) + p_y * (1 - p_y))
    else:
        least, most = abs(gap), 2 * min(mean, 1 - mean)
        if not (discordant > 0 and least - 1e-9 <= discordant <= most + 1e-9):
            raise InputError(
                f"With these proportions, from {least:.4g} to {most:.4g} of the cases can "
                f"disagree, not {discordant:g}."
            )
        shares, null_variance = {"paired": 1.0}, discordant
        true_variance = discordant - gap**2 * (3 + discordant) / (4 * discordant)
    if margin:
        beyond = beyond_margin(gap, margin, alternative)
        first, second = (p_y, p_x) if alternative == "less" else (p_x, p_y)
        null_variance = _variance_on_margin(first, second, discordant, margin)
        if discordant is not None:
            true_variance = discordant - gap**2
        variances = [null_variance, true_variance]
        return plan_margin(beyond, variances, shares, power, cases, confidence_level)
    variances = [null_variance, true_variance]
    return plan_effect(gap, variances, shares, power, cases, confidence_level, alternative)


def _variance_on_margin(p_x: float, p_y: float, discordant: float | None, margin: float) -> float:
    """One case's, at the likeliest proportions with p_x − p_y = −margin, as a score test has it."""
    from scipy.optimize import minimize_scalar

    def likeliest(
        shares: list[float], chances: Callable[[float], list[float]], top: float
    ) -> float:
        def loss(p: float) -> float:
            return -float(xlogy(shares, chances(p)).sum())

        return float(minimize_scalar(loss, bounds=(0, top), options={"xatol": 1e-10}).x)

    if discordant is None:
        shares = [p_x, 1 - p_x, p_y, 1 - p_y]
        x = likeliest(shares, lambda p: [p, 1 - p, p + margin, 1 - p - margin], 1 - margin)
        return 2 * (x * (1 - x) + (x + margin) * (1 - x - margin))
    shares = [(discordant + p_x - p_y) / 2, (discordant - p_x + p_y) / 2, 1 - discordant]
    only_x = likeliest(shares, lambda p: [p, p + margin, 1 - 2 * p - margin], (1 - margin) / 2)
    return 2 * only_x + margin - margin**2
