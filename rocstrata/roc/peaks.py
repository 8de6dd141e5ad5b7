"""Likelihoods with several peaks, some of them on an edge, are climbed from several starts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.roc.empirical import coarse_starts
from rocstrata.roc.likelihood import (
    LAST_GAIN,
    Family,
    Point,
    Solution,
    maximize,
    moved_to,
    starting_point,
)
from rocstrata.roc.parametric import Curve, Verdict, check_curve, failure, no_fit

_SEARCH_CATEGORIES = 100
# How far below the highest a peak may lie, and still win on the whole table; or without one case.
_RIVAL, _NEAR_RIVAL = 5, 1.5
_LEAST_RISE, _NEAR_TOP = 0.03, 0.003
_SAME_PEAK = 0.2  # this near to a known peak, a point says nothing of another
_REFIT_GAIN, _RIDGE_GAIN = 3e-4, 0.05


class Start(NamedTuple):
    family: Family
    theta: Floats
    pin_a: bool


@dataclass(frozen=True)
class PeakSearch:
    name: str
    starts: Callable[[Floats], list[Start]]
    is_outside: Callable[[Start, Floats], bool]  # where a climb is given up
    area: Callable[[Solution], tuple[float, Floats]]
    parameters: Callable[[Solution], dict[str, float]]
    observed: bool = False  # which information gives the variance
    # Points on the ridge beside a peak on the edge. Without them, each refit is a whole search.
    beside: Callable[[Solution], list[Start]] | None = None

    def best_curve(self, counts: Floats) -> Curve | Verdict:
        coarse = np.add.reduceat(counts, coarse_starts(counts, _SEARCH_CATEGORIES), axis=1)
        peaks = self.climb(coarse, self.starts(coarse if coarse.shape == counts.shape else counts))
        if coarse.shape != counts.shape:
            peaks = self.climb(counts, [_start(peak) for peak in _rivals(peaks, _RIVAL)])
        return self.curve(counts, peaks)

    def climb(self, counts: Floats, starts: list[Start]) -> list[Solution]:
        peaks = [self.peak(starting_point(s.family, counts, s.theta), s) for s in starts]
        return [peak for peak in peaks if peak]

    def peak(self, point: Point, start: Start, last_gain: float = LAST_GAIN) -> Solution | None:
        outside = partial(self.is_outside, start)
        peak = maximize(point, pin_a=start.pin_a, give_up=outside, last_gain=last_gain)
        return None if self.is_outside(start, peak.point.theta) else peak

    def curve(self, counts: Floats, peaks: list[Solution]) -> Curve | Verdict:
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
        refit = _Refit(self, _rivals(peaks, _NEAR_RIVAL)) if self.beside else None
        return Curve(best, covariance, *self.area(best), self.parameters(best), refit)


@dataclass(frozen=True)
class _Refit:
    """The fit of a table that differs by a case or a cluster, from the peaks already known.

    On a flat ridge one case can raise a new peak. So points along it are climbed too, with a held,
    and if one comes near the top, the whole search is made.
    """

    search: PeakSearch
    peaks: list[Solution]

    @cached_property
    def ridge_points(self) -> list[Solution]:
        assert self.search.beside is not None
        counts, top = self.peaks[0].point.counts, max(peak.point.loglik for peak in self.peaks)
        starts = []
        for peak in self.peaks:
            if peak.pin_a:
                starts += self.search.beside(peak)
        starts += [s._replace(pin_a=True) for s in self.search.starts(counts) if not s.pin_a]
        known = [peak.point.theta for peak in self.peaks if not peak.pin_a]
        ridge_points = []
        for candidate in self.search.climb(counts, starts):
            theta = candidate.point.theta
            is_new = all(np.abs(theta - other).max() > _SAME_PEAK for other in known)
            if is_new and candidate.point.loglik > top - _NEAR_RIVAL:
                ridge_points.append(candidate)
        return ridge_points

    def __call__(self, counts: Floats) -> Curve | Verdict:
        if verdict := check_curve(counts):
            return verdict
        peaks, needed = list[Solution](), -np.inf
        points = [(moved_to(peak.point, counts), _start(peak)) for peak in self.peaks]
        for point, start in sorted(points, key=lambda pair: -pair[0].loglik):
            if point.loglik > needed and (peak := self.search.peak(point, start, _REFIT_GAIN)):
                peaks.append(peak)
                # Another peak would have to rise by much more than this one did.
                rise = peak.point.loglik - point.loglik
                needed = max(needed, peak.point.loglik - 2 * rise - _LEAST_RISE)
        curve = self.search.curve(counts, peaks)
        if not isinstance(curve, Curve):
            return self.search.best_curve(counts)
        for known in self.ridge_points:
            point = moved_to(known.point, counts)
            if point.loglik > needed:
                seen = self.search.peak(point, _start(known), _RIDGE_GAIN)
                if seen and seen.point.loglik > curve.solution.point.loglik - _NEAR_TOP:
                    return self.search.best_curve(counts)
        return curve


def _rivals(peaks: list[Solution], within: float) -> list[Solution]:
    distinct = {round(peak.point.loglik, 4): peak for peak in reversed(peaks)}
    return [peak for height, peak in distinct.items() if height > max(distinct) - within]


def _start(peak: Solution) -> Start:
    return Start(peak.point.family, peak.point.theta, peak.pin_a)
