"""What the plans from a pilot share: their measures, and what is to be shown in each."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.cutoffs import ChosenCutoff, with_cutoffs
from rocstrata.analysis.design import hypothesis_of
from rocstrata.analysis.direction import ask_for_reference
from rocstrata.analysis.measures import measures_of
from rocstrata.errors import InputError
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.families import between_conditions, check_reference
from rocstrata.inference.keys import Key
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.power import beyond_margin, check_beyond_margin, class_shares
from rocstrata.results.size import PlanRow, Target


class Endpoint(NamedTuple):
    target: Target
    effect: float  # how far the assumed difference lies beyond the margin
    sign: int  # −1 where a lower value passes


def has_endpoints(options: Options) -> bool:
    """Whether the tests are one-sided, as the reports make them for a margin or for endpoints."""
    return bool(options.margin or options.margins or options.co_primary)


def planned_measures(
    cases: Cases, options: Options, cutoffs: Sequence[ChosenCutoff]
) -> list[tuple[Measure, ChosenCutoff | None]]:
    """Each with its cut-off, if it needs one."""
    # --prevalence is that of the planned study, and the pilot is measured at its own.
    measures = measures_of(replace(options, prevalence=None), cases, has_threshold=bool(cutoffs))
    if (len(measures) > 1 and not options.co_primary) or len(cutoffs) > 1:
        raise InputError(
            "A plan is for one --measure, at one --threshold. For the chance that several "
            "measures all pass, add --co-primary."
        )
    if not any("threshold" in measure.needs for measure in measures):
        Situation.PLAN_WITHOUT_CALLS.check(options)
    return with_cutoffs(measures, cutoffs)


def compared_sides(conditions: Sequence[str], options: Options) -> list[str]:
    """In the order of the reports: the standard comes second."""
    check_reference(options.reference, list(conditions))
    if has_endpoints(options):
        ask_for_reference(conditions, options)
    (family,) = between_conditions([[Key(name) for name in conditions]], options.reference, "")
    return [key.condition for key in family.pairs[0]]


def endpoint_of(
    measure: Measure, pair: Sequence[CoreEstimate], options: Options, *, is_first: bool
) -> Endpoint:
    """`pair` has the pilot's two estimates. --difference is that of the first measure."""
    if pair[0].rule.is_ratio or measure.ideal is not None:
        raise InputError(
            f"A plan with --margin or --co-primary is for differences with a better side, and "
            f"{measure.name} has none. Plan for another measure, such as sensitivity."
        )
    assumed = pair[0].value - pair[1].value
    if is_first and options.difference is not None:
        assumed = options.difference
    hypothesis = hypothesis_of(measure, options)
    effect = beyond_margin(assumed, hypothesis.margin, hypothesis.alternative)
    check_beyond_margin(effect, options.cases, f"The difference in {measure.name} ({assumed:.3g})")
    sign = -1 if hypothesis.alternative == "less" else 1
    return Endpoint(Target(measure, assumed, hypothesis.margin), effect, sign)


def pilot_prevalence(pilot: Cases) -> float:
    return float(np.average(pilot.truth, weights=pilot.count))


def planned_proportions(pilot: Cases, options: Options) -> dict[str, float]:
    """Of the two classes in the planned study."""
    return class_shares(options.prevalence or pilot_prevalence(pilot))


def equivalent_size(
    pilot: Cases, effect: CoreEstimate, measure: Measure, options: Options
) -> float:
    """How many cases, at the planned prevalence, give the variance that the pilot has."""
    planned, observed = options.prevalence, pilot_prevalence(pilot)
    if planned is None:
        return pilot.total
    if measure.prevalence_is != "ignored":
        raise InputError(
            f"{measure.name} changes with the prevalence, so its plan must keep the pilot's. "
            "Leave out --prevalence."
        )
    # Each class's part of the variance grows as its proportion of the cases falls.
    variances = np.square(effect.influence) * pilot.cohort.counts
    of_positives = float(variances @ pilot.truth / max(variances.sum(), 1e-300))
    growth = of_positives * observed / planned + (1 - of_positives) * (1 - observed) / (1 - planned)
    return pilot.total * growth


def plan_row(
    row: PlanRow, pilot: Cases, targets: Sequence[Target] = (), powers: Sequence[float] = ()
) -> PlanRow:
    """With the power of each of several endpoints, and the patients that bring the cases."""
    if len(targets) > 1:
        names = [target.measure.name for target in targets]
        row = replace(row, powers=dict(zip(names, powers, strict=True)))
    if pilot.cluster is None:
        return row
    patients = row.cases * pilot.cohort.clusters / pilot.total
    return replace(row, patients=patients if math.isnan(patients) else math.ceil(patients))
