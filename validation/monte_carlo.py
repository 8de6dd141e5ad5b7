"""Run simulated studies, and judge each rate against its target."""

import math
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

SIZE, COVERAGE, SHOWN = (0.035, 0.065), (0.93, 0.97), None
# Hundreds of rates are judged, so a miss must be beyond this many Monte Carlo errors.
ERRORS = 3
MOSTLY = 0.8
WARNED = "Warned"


@dataclass(frozen=True)
class Scenario:
    """`trial` takes a generator, and returns for each column whether the event happened."""

    label: str
    trial: Callable
    runs: int = 2000
    judged: bool = True
    quick: bool = False
    targets: dict = field(default_factory=dict)
    disclosed: tuple = ()  # columns whose limit the report always states in this situation


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    targets: dict  # by column, a range; SHOWN for a column that is only shown
    scenarios: list


@dataclass(frozen=True)
class Rate:
    value: float
    answered: int

    @property
    def error(self):
        return math.sqrt(self.value * (1 - self.value) / max(self.answered, 1))

    def misses(self, target):
        if target is SHOWN:
            return False
        edge = min(max(self.value, target[0]), target[1])
        allowed = ERRORS * math.sqrt(edge * (1 - edge) / max(self.answered, 1))
        return not abs(self.value - edge) <= allowed


def rejects(pvalue):
    return math.nan if math.isnan(pvalue) else pvalue < 0.05


def covers(limits, value):
    low, high = limits
    return math.nan if math.isnan(low) else bool(low <= value <= high)


def simulate(scenario, runs):
    """Each column's rate among the runs that gave an answer. The label is the seed."""
    rng = np.random.default_rng(zlib.crc32(scenario.label.encode()))
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        trials = [scenario.trial(rng) for _ in range(runs)]
    rates = {}
    for column in trials[0]:
        events = np.array([trial[column] for trial in trials], dtype=float)
        known = events[~np.isnan(events)]
        rates[column] = Rate(float(known.mean()) if len(known) else math.nan, len(known))
    return rates


def judge(section, scenario, rates):
    """The columns that miss their target, and whether that fails the validation."""
    targets = section.targets | scenario.targets
    missed = [column for column, rate in rates.items() if rate.misses(targets.get(column))]
    excused = not scenario.judged or (WARNED in rates and rates[WARNED].value >= MOSTLY)
    return missed, bool(set(missed) - set(scenario.disclosed)) and not excused
