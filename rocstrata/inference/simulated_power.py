"""The power of the default test of a margin, by simulation, where a formula overstates it.

With few errors that test is a small-sample one, which has far less power than the z test of the
formulas. Each simulated study is tested as a real one would be, so the plan follows the test.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from rocstrata.arrays import Bools
from rocstrata.choices import Alternative
from rocstrata.inference.comparison import OwnTest, Pair, contrasted
from rocstrata.inference.difference import pvalue_of
from rocstrata.inference.estimate import Estimate
from rocstrata.power import Plan, UnreachableError, critical_value, split_cases

# The test is a small-sample one below 10 observed errors. With 15 expected, that is seldom so.
SIMULATED_BELOW = 15
SIMULATIONS = 500
_BATCH = 50
_SEED = 0
_SMALLEST_STEP, _LARGEST_STEP = 1.04, 1.15
_MOST_CASES = 1_000_000

# Draws a study with so many cases in each group, and says which of its tests passed.
Trial = Callable[[Mapping[str, int], np.random.Generator], list[bool]]


def simulated_plan(
    start: Plan,
    trial: Trial,
    shares: Mapping[str, float],
    power: float | None,
    confidence_level: float,
) -> tuple[Plan, list[float]]:
    """Raise a formula's plan until all tests pass in a share `power` of the simulated studies.

    Without a `power`, the size is kept. Also returns the power of each test alone.
    """
    plan, z = start, critical_value(confidence_level)
    while True:
        if plan.cases > _MOST_CASES:
            raise UnreachableError(
                f"So few errors are expected that the power must be simulated, which is done for "
                f"up to {_MOST_CASES:,} cases. Pass a higher --prevalence or a wider --margin."
            )
        passed = _simulate(trial, plan.groups, power or 0)
        reached = float(passed.all(axis=1).mean())
        if power is None or reached >= power:
            plan = replace(plan, power=reached, simulations=len(passed))
            return plan, passed.mean(axis=0).tolist()
        # A z test's cases grow as (z + Φ⁻¹(power))². A step without the square is short enough.
        growth = (z + ndtri(power)) / max(z + ndtri(reached), 1e-9)
        total = plan.cases * float(np.clip(growth, _SMALLEST_STEP, _LARGEST_STEP))
        groups = split_cases(total, shares, given=False)
        plan = Plan(sum(groups.values()), groups, exact_cases=sum(groups.values()))


def _simulate(trial: Trial, groups: Mapping[str, int], power: float) -> Bools:
    """Studies × tests. It stops as soon as the studies fall a standard error short of `power`."""
    rng = np.random.default_rng(_SEED)
    passed: list[list[bool]] = []
    while len(passed) < SIMULATIONS:
        passed += [trial(groups, rng) for _ in range(_BATCH)]
        if np.all(passed, axis=1).mean() < power - math.sqrt(power * (1 - power) / len(passed)):
            break
    return np.array(passed)


def passes(
    x: Estimate,
    y: Estimate,
    own_test: OwnTest | None,
    null: float,
    alternative: Alternative,
    confidence_level: float,
) -> bool:
    """Whether the default test rejects x − y = `null`, one-sided at half the level."""
    contrast = contrasted(Pair.of(x, y), "auto", own_test).contrast
    if contrast is None:
        return False
    side: Alternative = "less" if alternative == "less" else "greater"
    return pvalue_of(contrast.statistic(null), side, contrast.df) < (1 - confidence_level) / 2
