"""The cumulative incidence of an event in some cases, from their own censoring weights.

With those weights, the proportion of events by a time is the Aalen-Johansen estimate. Without
competing events it is 1 less the Kaplan-Meier estimate, and its variance is Greenwood's.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Floats, Ints, rows_by_code
from rocstrata.inference.distributions import critical_t
from rocstrata.inference.ipcw import EVENT, FollowUp
from rocstrata.inference.sample import Cohort, Sample, bessel

_ROUNDING = 1e-12


class Incidence(NamedTuple):
    """All NaN where nobody was followed to the horizon."""

    risk: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, kw_only=True)
class FollowUpByGroup(FollowUp):
    """Each group has its own curve of censoring, so that its risk is its `incidence_by`."""

    group: Ints

    def strata(self, whole: Sample) -> list[Ints]:
        return rows_by_code(np.unique(self.group[whole.rows], return_inverse=True)[1])


def incidence_curve(follow_up: FollowUp, cohort: Cohort, rows: Ints) -> tuple[Floats, Floats]:
    """The times at which these cases' follow-up ended, and the incidence by each."""
    mass, time_index = cohort.masses[rows], follow_up.time_index[rows]
    uncensored = follow_up.censoring_survival(rows, mass)[time_index]
    events = mass * (follow_up.status[rows] == EVENT) / uncensored
    ends, place = np.unique(time_index, return_inverse=True)
    return follow_up.times[ends], np.cumsum(np.bincount(place, events)) / mass.sum()


def incidence_by(follow_up: FollowUp, cohort: Cohort, rows: Ints, level: float) -> Incidence:
    """At the follow-up's horizon, with limits on the log-log scale of 1 − risk."""
    mass = cohort.masses[rows]
    weights = follow_up.censoring_weights(rows, mass)
    if weights.flaw or not len(rows):
        return Incidence(math.nan, math.nan, math.nan)
    events = weights.values * (follow_up.truth[rows] == 1)
    risk = float(mass @ events / mass.sum())
    z = critical_t(level, math.inf)
    if not _ROUNDING < risk < 1 - _ROUNDING:
        # There is no variance, so the limit is Wilson's for the cases whose outcome is known.
        width = z**2 / (cohort.total(rows[weights.values > 0]) + z**2)
        return Incidence(0, 0, width) if risk < 0.5 else Incidence(1, 1 - width, 1)

    by_mass = (events - risk + weights.chain_rule(mass * events)) / mass.sum()
    if cohort.cluster is None:
        variance = np.sum((mass * by_mass) ** 2 / cohort.counts[rows])
    else:
        sums = np.bincount(cohort.cluster[rows], mass * by_mass)
        variance = sums @ sums * bessel(len(np.unique(cohort.cluster[rows])))
    survival = 1 - risk
    half_width = z * math.sqrt(variance) / (survival * -math.log(survival))
    low, high = 1 - survival ** np.exp([-half_width, half_width])
    return Incidence(risk, float(low), float(high))
