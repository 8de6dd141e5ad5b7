"""Simulated power, for few errors: studies are drawn from a pilot's cases or its clusters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from rocstrata.analysis.size.endpoints import Endpoint, pilot_prevalence
from rocstrata.arrays import Ints, block_starts
from rocstrata.choices import Alternative
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.planning import Trial, passes
from rocstrata.inference.resampling import resampler_for
from rocstrata.inference.sample import Cohort, Sample
from rocstrata.io.shapes.model import Cases
from rocstrata.power import Plan, class_shares


def expected_errors(pilot: Cases, pairs: Sequence[Sequence[CoreEstimate]], plan: Plan) -> float:
    """The fewest in the pilot, times the growth of the class that grows least."""
    shares = class_shares(pilot_prevalence(pilot))
    growth = min(plan.groups[name] / (share * pilot.total) for name, share in shares.items())
    return growth * min(estimate.errors for pair in pairs for estimate in pair)


def pilot_trial(
    pilot: Cases,
    sides: Sequence[str],
    pairs: Sequence[Sequence[CoreEstimate]],
    observed: Sequence[float],
    endpoints: Sequence[Endpoint],
    confidence_level: float,
) -> Trial:
    """Draw a study, and test each endpoint on it. `observed` has the pilot's differences."""
    population = Population.of(pilot, [estimate for pair in pairs for estimate in pair])

    def trial(groups: Mapping[str, int], rng: np.random.Generator) -> list[bool]:
        samples = population.samples(groups, rng)
        passed = []
        for pair, difference, endpoint in zip(pairs, observed, endpoints, strict=True):
            x = _on_sample(pair[0], samples[sides[0]])
            y = _on_sample(pair[1], samples[sides[1]])
            # The drawn studies scatter about the pilot's difference. So the null value is put as
            # far from that as the margin lies from the assumed difference.
            null = difference - endpoint.sign * endpoint.effect
            alternative: Alternative = "less" if endpoint.sign < 0 else "greater"
            dedicated_test = endpoint.target.measure.dedicated_test
            passed.append(passes(x, y, dedicated_test, null, alternative, confidence_level))
        return passed

    return trial


def _on_sample(estimate: CoreEstimate, sample: Sample) -> CoreEstimate:
    """The same measure, at the same cut-off, on other cases."""
    return estimate.remade(lambda _: sample)


@dataclass(frozen=True, eq=False)
class Population:
    """The pilot's cases in a line. A row with a count takes so many places in it."""

    cases: Cases
    rows: Ints  # cluster by cluster, and in the order of their contents
    ends: Ints  # the place after each row's last
    cluster_bounds: Ints | None  # the first place of each cluster, and then the end of the line

    @classmethod
    def of(cls, cases: Cases, estimates: Sequence[CoreEstimate]) -> "Population":
        """The order of the pilot's rows does not count."""
        cohort, count = cases.cohort, cases.cohort.counts
        keys: list[Any] = [count, cases.truth, *(reading.score for reading in cases.readings)]
        if cohort.cluster is not None:
            (clusters,) = resampler_for(estimates).groups
            keys.append(np.argsort(clusters)[cohort.cluster])
        rows = np.lexsort(keys)
        places = np.append(0, np.cumsum(count[rows])).astype(np.intp)
        bounds = None
        if cohort.cluster is not None:
            bounds = places[np.append(block_starts(keys[-1][rows]), len(rows))]
        return cls(cases, rows, places[1:], bounds)

    def samples(self, groups: Mapping[str, int], rng: np.random.Generator) -> dict[str, Sample]:
        """Each condition's, in a study with so many negative and positive cases."""
        rows, cluster = self._study(np.array([groups["negative"], groups["positive"]]), rng)
        weight = self.cases.cohort.weight
        cohort = Cohort.of(len(rows), cluster, None, None if weight is None else weight[rows])
        return {
            r.condition: r.outcome.changed(itemgetter(rows)).sample(cohort, r.score[rows])
            for r in self.cases.readings
        }

    def _study(self, wanted: Ints, rng: np.random.Generator) -> tuple[Ints, Ints | None]:
        """Recruit until both classes are full, and turn away the cases of a full class."""
        units = math.ceil(wanted.sum() / 2)
        while True:
            units *= 2
            rows, cluster = self._recruit(units, rng)
            # A case with a soft truth is positive with that chance.
            is_positive = rng.random(len(rows)) < self.cases.truth[rows]
            negative, positive = np.flatnonzero(~is_positive), np.flatnonzero(is_positive)
            if len(negative) >= wanted[0] and len(positive) >= wanted[1]:
                break
        kept = np.concatenate([negative[: wanted[0]], positive[: wanted[1]]])
        if cluster is None:
            return rows[kept], None
        return rows[kept], np.unique(cluster[kept], return_inverse=True)[1]

    def _recruit(self, units: int, rng: np.random.Generator) -> tuple[Ints, Ints | None]:
        """The rows of so many cases or clusters. A cluster that is drawn twice counts as two."""
        cluster = None
        if self.cluster_bounds is None:
            places = rng.integers(self.ends[-1], size=units)
        else:
            drawn = rng.integers(len(self.cluster_bounds) - 1, size=units)
            sizes = np.diff(self.cluster_bounds)[drawn]
            cluster = np.repeat(np.arange(units), sizes)
            within = np.arange(len(cluster)) - (np.cumsum(sizes) - sizes)[cluster]
            places = self.cluster_bounds[drawn][cluster] + within
        return self.rows[np.searchsorted(self.ends, places, side="right")], cluster
