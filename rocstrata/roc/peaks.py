"""Likelihoods with several peaks, some of them on an edge, are climbed from several starts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.roc.area import Verdict
from rocstrata.roc.categories import coarse_starts
from rocstrata.roc.likelihood import (
    LAST_GAIN,
    Family,
    Point,
    Solution,
    maximize,
    moved_to,
    starting_point,
)
from rocstrata.roc.parametric import Curve, check_curve, failure, no_fit

_SEARCH_CATEGORIES = 100
# How far below the highest a peak may lie, and still win on the whole table; or without one case.
_RIVAL, _NEAR_RIVAL = 5, 1.5
_LEAST_RISE = 0.01
_REFIT_GAIN = 3e-4  # leaves a jackknife's standard error right to about four digits


class Start(NamedTuple):
    family: Family
    theta: Floats
    pin_a: bool


@dataclass(frozen=True)
class Search:
    name: str
    starts: Callable[[Floats], list[Start]]
    is_outside: Callable[[Start, Floats], bool]  # where a climb is given up
    area: Callable[[Solution], tuple[float, Floats]]
    observed: bool = False  # which information gives the variance

    def best_curve(self, counts: Floats) -> Curve | Verdict:
        coarse = np.add.reduceat(counts, coarse_starts(counts, _SEARCH_CATEGORIES), axis=1)
        peaks = self._climb(coarse, self.starts(coarse if coarse.shape == counts.shape else counts))
        if coarse.shape != counts.shape:
            peaks = self._climb(counts, [_start(peak) for peak in _rivals(peaks, _RIVAL)])
        return self._curve(counts, peaks)

    def refit(self, known: list[Solution], counts: Floats) -> Curve | Verdict:
        """For a table that differs by a case or a cluster, the known peaks are enough."""
        if verdict := check_curve(counts):
            return verdict
        points = [(moved_to(peak.point, counts), _start(peak)) for peak in known]
        peaks, needed = list[Solution](), -np.inf
        for point, start in sorted(points, key=lambda pair: -pair[0].loglik):
            if point.loglik > needed and (peak := self._peak(point, start, _REFIT_GAIN)):
                peaks.append(peak)
                # Another peak would have to rise by much more than this one did.
                rise = peak.point.loglik - point.loglik
                needed = max(needed, peak.point.loglik - 2 * rise - _LEAST_RISE)
        found = self._curve(counts, peaks)
        return found if isinstance(found, Curve) else self.best_curve(counts)

    def _climb(self, counts: Floats, starts: list[Start]) -> list[Solution]:
        peaks = [self._peak(starting_point(s.family, counts, s.theta), s) for s in starts]
        return [peak for peak in peaks if peak]

    def _peak(self, point: Point, start: Start, last_gain: float = LAST_GAIN) -> Solution | None:
        outside = partial(self.is_outside, start)
        peak = maximize(point, pin_a=start.pin_a, give_up=outside, last_gain=last_gain)
        return None if self.is_outside(start, peak.point.theta) else peak

    def _curve(self, counts: Floats, peaks: list[Solution]) -> Curve | Verdict:
        # A free climb only creeps up on an edge, so the edge itself wins a near tie.
        best = max(
            peaks, key=lambda p: p.point.loglik + 1e-6 * (p.pin_a + p.converged), default=None
        )
        totals = counts.sum(axis=0)
        if best is None or best.point.loglik < totals @ np.log(totals / totals.sum()) + 1e-6:
            return no_fit(counts, f"no {self.name} curve fits better than the chance line")
        covariance = best.covariance(observed=self.observed) if best.converged else None
        if covariance is None:
            return failure(counts)
        return Curve(
            best, covariance, *self.area(best), partial(self.refit, _rivals(peaks, _NEAR_RIVAL))
        )


def _rivals(peaks: list[Solution], within: float) -> list[Solution]:
    distinct = {round(peak.point.loglik, 4): peak for peak in reversed(peaks)}
    return [peak for height, peak in distinct.items() if height > max(distinct) - within]


def _start(peak: Solution) -> Start:
    return Start(peak.point.family, peak.point.theta, peak.pin_a)
