"""Run simulated studies, and judge each rate against its target."""

import math
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

# Hundreds of rates are judged, so only a miss beyond this many Monte Carlo errors fails the run.
ERRORS = 3


class Target(NamedTuple):
    """Outside `low` to `high` a rate is a miss; outside `usual` it is merely cautious."""

    low: float
    high: float
    usual: tuple = (0, 1)


SIZE = Target(0, 0.065, (0.035, 1))
COVERAGE = Target(0.93, 1, (0, 0.97))


@dataclass(frozen=True)
class Scenario:
    """`trial` takes a generator, and returns for each column whether the event happened."""

    label: str
    trial: Callable
    runs: int = 2000
    judged: bool = True
    quick: bool = False
    targets: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    targets: dict  # by column; the others are only shown
    scenarios: list


@dataclass(frozen=True)
class Rate:
    value: float
    error: float
    answered: int

    def misses(self, target, errors=0):
        edge = min(max(self.value, target.low), target.high)
        allowed = errors * math.sqrt(abs(edge * (1 - edge)) / max(self.answered, 1))
        return not abs(self.value - edge) <= allowed + 1e-12

    def is_cautious(self, target):
        return not target.usual[0] <= self.value <= target.usual[1]


def rejects(pvalue, level=0.05):
    return math.nan if math.isnan(pvalue) else pvalue < level


def covers(limits, value):
    low, high = limits
    return math.nan if math.isnan(low) else bool(low <= value <= high)


def width(limits):
    return limits[1] - limits[0]


def simulate(scenario, runs):
    """Each column's mean among the runs that gave an answer. The label is the seed."""
    rng = np.random.default_rng(zlib.crc32(scenario.label.encode()))
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        trials = [scenario.trial(rng) for _ in range(runs)]
    rates = {}
    for column in trials[0]:
        events = np.array([trial[column] for trial in trials], dtype=float)
        known = events[~np.isnan(events)]
        rates[column] = Rate(math.nan, math.nan, 0)
        if len(known):
            rates[column] = Rate(known.mean(), known.std() / math.sqrt(len(known)), len(known))
    return rates
