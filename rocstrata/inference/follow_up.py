"""A time and a cause for each case, as a binary outcome at a horizon."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.sample import Sample
from rocstrata.inference.unknown import PartlyKnown, Weights

CENSORED, EVENT, COMPETING = 0, 1, 2


@dataclass(frozen=True, eq=False, kw_only=True)
class FollowUp(PartlyKnown):
    """Positive is the event by the horizon; negative is a competing one, or none by then.

    Without a horizon every case counts as known, and only a concordance makes sense.
    """

    times: Floats  # the distinct ones, in order
    place: Ints  # of each case's time among them
    status: Ints
    horizon: float

    @classmethod
    def of(cls, time: Floats, status: Ints) -> Self:
        times, place = np.unique(time, return_inverse=True)
        known = np.ones(len(time), dtype=bool)
        return cls(
            status == EVENT, known=known, times=times, place=place, status=status, horizon=math.inf
        )

    def at(self, horizon: float) -> Self:
        has_ended = self.times[self.place] <= horizon
        is_lost = (self.place < self._counting(horizon)) & (self.status == CENSORED)
        known = ~is_lost | math.isinf(horizon)
        return replace(self, truth=has_ended & (self.status == EVENT), known=known, horizon=horizon)

    def _counting(self, horizon: float) -> int:
        """At how many times a censoring hides the outcome.

        Where follow-up was cut at the horizon, those who are censored there have reached it.
        """
        return int(np.searchsorted(self.times, horizon, "right")) - int(horizon == self.times[-1])

    def check_horizon(self, horizon: float) -> None:
        if not 0 < horizon <= self.times[-1]:
            raise InputError(
                f"A horizon must lie above 0, and not past the last follow-up, which is "
                f"{self.times[-1]:g}; {horizon:g} does not. Give it in the unit of the times."
            )

    def _at_risk(self, rows: Ints, mass: Floats) -> tuple[Floats, Floats]:
        """At each time, the mass that is followed longer, and that which is censored there."""
        place, size = self.place[rows], len(self.times)
        ended = np.bincount(place, mass, size)
        censored = np.bincount(place, mass * (self.status[rows] == CENSORED), size)
        return _later(ended), np.asarray(censored, dtype=float)

    def still_followed(self, rows: Ints, mass: Floats) -> Floats:
        """Kaplan and Meier's chance of no censoring before each time, and after the last.

        At a tie, events leave first.
        """
        longer, censored = self._at_risk(rows, mass)
        factors = 1 - censored / np.maximum(longer + censored, 1e-300)
        return np.append(1, np.cumprod(factors))

    def weights(self, rows: Ints, mass: Floats) -> Weights:
        place, is_censored = self.place[rows], self.status[rows] == CENSORED
        last = self._counting(self.horizon)
        chance = self.still_followed(rows, mass)
        own = chance[np.minimum(place, last)]
        values = np.divide(self.known[rows], own, out=np.zeros(len(rows)), where=own > 0)
        longer, censored = self._at_risk(rows, mass)

        def effect(pulls: Floats) -> Floats:
            # Each earlier time adds log(longer + censored) − log(longer) to a log weight.
            pull = _later(np.bincount(place, pulls, len(self.times)))
            pull[last:] = 0
            by_all = pull / np.maximum(longer + censored, 1e-300)
            by_longer = by_all - pull / np.maximum(longer, 1e-300)
            return np.asarray(
                (np.cumsum(by_longer) - by_longer)[place] + is_censored * by_all[place]
            )

        return Weights(
            values, effect, "" if chance[last] > 0 else "nobody is at risk at the horizon"
        )

    def counts(self, sample: Sample) -> dict[str, int]:
        """By the horizon."""
        rows = sample.unweighed.rows
        has_ended = self.times[self.place[rows]] <= self.horizon
        is_lost = self.place[rows] < self._counting(self.horizon)
        rows = rows[np.where(self.status[rows] == CENSORED, is_lost, has_ended)]
        kinds = {"n_events": EVENT, "n_competing": COMPETING, "n_censored": CENSORED}
        return {
            name: sample.cohort.total(rows[self.status[rows] == k]) for name, k in kinds.items()
        }

    def changed(self, change: Callable[[Any], Any]) -> Self:
        arrays = {name: change(getattr(self, name)) for name in ("known", "place", "status")}
        return replace(super().changed(change), **arrays)


def status_of(is_event: Bools, is_censored: Bools) -> Ints:
    return np.select([is_event, is_censored], [EVENT, CENSORED], COMPETING)


def _later(values: Floats | Ints) -> Floats:
    """The sum of all that follow each value."""
    return np.append(np.cumsum(values[:0:-1])[::-1], 0.0)
