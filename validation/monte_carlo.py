"""Run simulated studies, and judge each rate against its target."""

import math
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

# Hundreds of rates are judged, so only a miss beyond this many Monte Carlo errors fails the run.
ALLOWANCE = 3
# From so many expected errors up, a rate may not be too cautious, and a power has a target.
TWO_SIDED_FROM, POWER_FROM = 10, 15
CLASSICAL = ", classical"


class Target(NamedTuple):
    low: float
    high: float


SIZE, COVERAGE, ANY = Target(0.03, 0.07), Target(0.93, 0.975), Target(0, 1)
SHARE_OF_POWER = 0.95


@dataclass(frozen=True)
class Scenario:
    """`trial` takes a generator, and returns for each column whether the event happened.

    Where several analyses see the same study, it returns such a dictionary for each, by name, and
    each gets a row. `power` does the same for a study in which there is something to find. The
    column "Errors" holds how many are expected, and so decides the targets.
    """

    label: str
    trial: Callable
    power: Callable | None = None
    runs: int = 2000
    judged: bool = True  # whether a miss fails the run
    quick: bool = False
    targets: dict = field(default_factory=dict)
    only_shown: tuple = ()  # the analyses that have no target


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    scenarios: list
    targets: dict = field(default_factory=dict)  # by column, in place of the usual ones


@dataclass(frozen=True)
class Rate:
    value: float
    error: float
    answered: int
    runs: int

    @classmethod
    def of(cls, events):
        """Among the runs that gave an answer."""
        events = np.array(events, dtype=float)
        known = events[~np.isnan(events)]
        if not len(known):
            return cls(math.nan, math.nan, 0, len(events))
        return cls(known.mean(), known.std() / math.sqrt(len(known)), len(known), len(events))

    def misses(self, target, errors=0):
        edge = min(max(self.value, target.low), target.high)
        allowed = errors * math.sqrt(abs(edge * (1 - edge)) / max(self.answered, 1))
        return not abs(self.value - edge) <= allowed + 1e-12


def rejects(pvalue, level=0.05):
    return math.nan if math.isnan(pvalue) else pvalue < level


def covers(limits, value):
    low, high = limits
    return math.nan if math.isnan(low) else bool(low <= value <= high)


def width(limits):
    return limits[1] - limits[0]


def expects(row, errors):
    return "Errors" in row and round(row["Errors"].value, 1) >= errors


def has_power_target(row):
    """Whether errors are plenty, and the classical test holds its level."""
    size = row.get("Size" + CLASSICAL)
    return expects(row, POWER_FROM) and size is not None and size.value <= SIZE.high


def usual_target(column, row):
    if column.endswith(CLASSICAL):
        return None
    two_sided = expects(row, TWO_SIDED_FROM)
    if column == "Size":
        return SIZE if two_sided else SIZE._replace(low=0)
    if column.startswith("Coverage"):
        return COVERAGE if two_sided else COVERAGE._replace(high=1)
    if column == "Power" and has_power_target(row):
        return Target(SHARE_OF_POWER * row["Power" + CLASSICAL].value, 1)
    return None


def _rates(trial, runs, rng):
    events = defaultdict(lambda: defaultdict(list))
    for _ in range(runs):
        found = trial(rng)
        is_several = isinstance(next(iter(found.values())), dict)
        for analysis, own in (found if is_several else {"": found}).items():
            for column, event in own.items():
                events[analysis][column].append(event)
    return {name: {c: Rate.of(e) for c, e in own.items()} for name, own in events.items()}


def simulate(scenario, runs):
    """Each analysis' rates, by column. The label is the seed."""
    rng = np.random.default_rng(zlib.crc32(scenario.label.encode()))
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        rows = _rates(scenario.trial, runs, rng)
        if scenario.power:
            is_judged = any(map(has_power_target, rows.values()))
            for name, own in _rates(scenario.power, runs if is_judged else runs // 4, rng).items():
                rows[name] |= own
    return rows
