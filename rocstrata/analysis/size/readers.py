"""Plans for a reader study, from a pilot's variance components (Hillis et al. 2011)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.readers.study import ReaderStudy
from rocstrata.analysis.size.endpoints import (
    Endpoint,
    compared_sides,
    endpoint_of,
    equivalent_size,
    has_endpoints,
    plan_row,
    planned_measures,
    planned_proportions,
)
from rocstrata.arrays import Floats
from rocstrata.errors import InputError
from rocstrata.inference.average import difference, mean
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.influence import UnitInfluence, gram, weighted_sum
from rocstrata.inference.planning import (
    joint_power,
    one_sided_reader_power,
    planned_correlation,
    reader_power,
)
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import listing
from rocstrata.power import MOST_CASES, UnreachableError, plan_test
from rocstrata.results.layout import LeftOutReader
from rocstrata.results.size import PilotPlans, PlanRow, Target

_USUAL_READERS = (3, 4, 5, 6, 8, 10, 12, 15, 20)


class _Pilot(NamedTuple):
    """All that a plan needs of the pilot's analysis of one measure."""

    measure: Measure
    means: list[CoreEstimate]  # over the readers, for each of the two modalities
    difference: float
    components: dict[str, float]  # of the variance
    # Each reader's difference, with its influences.
    by_reader: dict[str, tuple[float, UnitInfluence]]
    left_out: list[LeftOutReader]


def plan_reader_study(cases: Cases, options: Options) -> PilotPlans:
    Situation.READER_PILOT.check(options)
    sides, pilots = _analyze_pilot(cases, options)
    shares = planned_proportions(cases, options)
    sizes = np.array(
        [equivalent_size(cases, difference(p.means), p.measure, options) for p in pilots]
    )
    endpoints = [_endpoint(pilot, options, is_first=pilot is pilots[0]) for pilot in pilots]
    targets = [endpoint.target for endpoint in endpoints]
    differences, covariance = _readers_differences(pilots, endpoints)
    power_of = one_sided_reader_power if has_endpoints(options) else reader_power

    def powers_at(readers: int, n: float) -> list[float]:
        return [
            power_of(pilot.components, endpoint.effect, readers, n / size, options.alpha)
            for pilot, endpoint, size in zip(pilots, endpoints, sizes, strict=True)
        ]

    def power_at(readers: int, n: float) -> float:
        correlation = planned_correlation(differences, covariance, readers, n / sizes)
        return joint_power(powers_at(readers, n), correlation)

    rows = []
    for readers in [options.readers] if options.readers else _USUAL_READERS:
        try:
            plan = plan_test(partial(power_at, readers), shares, options.power, options.cases)
            row, powers = PlanRow.of(plan), powers_at(readers, plan.cases)
        except UnreachableError:
            reason = (
                f"a power of {options.power:g} cannot be reached with so few readers, however "
                "many cases they read"
            )
            row = PlanRow(cases=math.nan, power=math.nan, reason=reason)
            powers = [math.nan] * len(targets)
        row = replace(row, readers=readers, highest_power=power_at(readers, MOST_CASES))
        rows.append(plan_row(row, cases, targets, powers))
    return PilotPlans(
        rows,
        targets,
        cases.total,
        has_negative_variance=any(pilot.components["var_modality_reader"] < 0 for pilot in pilots),
        left_out=list(dict.fromkeys(reader for pilot in pilots for reader in pilot.left_out)),
        sides=sides if has_endpoints(options) else [],
    )


def _analyze_pilot(cases: Cases, options: Options) -> tuple[list[str], list[_Pilot]]:
    """The two modalities, and each measure's analysis."""
    if options.covariance == "u-statistic":
        raise InputError(
            "A plan rests on the Obuchowski-Rockette components, which --covariance u-statistic "
            "does not give. Leave it out."
        )
    study, _ = ReaderStudy.of(cases, options).checked()
    decided, cutoffs = study.decisions()
    panels = [
        (decided if cutoff else study).panels(measure, cutoff)[0]
        for measure, cutoff in planned_measures(study.cases, study.options, cutoffs)
    ]
    if len(panels[0].by_modality) != 2 or panels[0].nested:
        raise InputError(
            "A reader study is planned for two modalities with the same readers, but the pilot "
            f"has {listing(panels[0].by_modality)}. Pick two with --where."
        )
    sides = compared_sides(list(panels[0].by_modality), options)

    pilots = []
    for panel in panels:
        lines = [panel.by_modality[side] for side in sides]
        anova = panel.anova(lines)
        contrast = anova.difference(0, 1)
        if not contrast.se > 0:
            raise InputError(
                f"The pilot gives the difference in {panel.measure.name} no variance "
                f"({panel.why_no_interval(*lines)}). Plan from a larger or harder pilot."
            )
        means = [mean([panel.estimates[key] for key in line]) for line in lines]
        terms, by_reader = panel.terms(on_logs=False), {}
        for reader, first, second in zip(panel.readers, *lines, strict=True):
            x, y = terms[first], terms[second]
            by_reader[reader] = (
                x.value - y.value,
                weighted_sum([x.unit_influence, y.unit_influence], [1, -1]),
            )
        pilots.append(
            _Pilot(
                panel.measure, means, contrast.value, anova.components, by_reader, panel.left_out
            )
        )
    return sides, pilots


def _endpoint(pilot: _Pilot, options: Options, *, is_first: bool) -> Endpoint:
    if has_endpoints(options):
        return endpoint_of(pilot.measure, pilot.means, options, is_first=is_first)
    assumed = pilot.difference if options.difference is None else options.difference
    return Endpoint(Target(pilot.measure, abs(assumed)), assumed, sign=1)


def _readers_differences(
    pilots: Sequence[_Pilot], endpoints: Sequence[Endpoint]
) -> tuple[Floats, Floats]:
    """By measure and reader, with the better side up; and their covariance."""
    readers = [name for name in pilots[0].by_reader if all(name in p.by_reader for p in pilots)]
    if len(readers) < 2:
        raise InputError("Fewer than two readers have every measure. Plan for fewer measures.")
    values, influences = [], []
    for pilot, endpoint in zip(pilots, endpoints, strict=True):
        for reader in readers:
            value, influence = pilot.by_reader[reader]
            values.append(endpoint.sign * value)
            influences.append(influence.times(endpoint.sign))
    return np.reshape(values, (len(pilots), -1)), gram(influences)
