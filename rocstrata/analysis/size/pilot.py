"""Plans from a pilot study's variances, which shrink as pilot cases / cases."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocstrata.analysis.checks import check_fits
from rocstrata.analysis.cutoffs import ChosenCutoff, cutoffs_of
from rocstrata.analysis.measures import with_model
from rocstrata.analysis.samples import Ranked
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
from rocstrata.analysis.size.readers import plan_reader_study
from rocstrata.analysis.size.simulated import expected_errors, pilot_trial
from rocstrata.errors import InputError
from rocstrata.inference.average import difference
from rocstrata.inference.comparison import Pair, PairComparison, compare
from rocstrata.inference.estimate import CoreEstimate, Status, correlations
from rocstrata.inference.method import Hypothesis
from rocstrata.inference.pivots import wald_pivot
from rocstrata.inference.planning import SIMULATED_BELOW, joint_power, simulated_plan
from rocstrata.inference.scales import IDENTITY
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import listing
from rocstrata.power import one_sided_power, plan_effect, plan_test
from rocstrata.results import Results
from rocstrata.results.size import PilotPlans, PlanRow, Target


class _Effect(NamedTuple):
    difference: float  # that is to be detected
    z: float  # its expected statistic, in a study of the pilot's size
    null_variance: float = 1  # as a multiple of the variance under the alternative


def plan_from_pilot(cases: Cases, options: Options) -> Results:
    if not has_endpoints(options):
        Situation.PLAN_WITHOUT_CLAIM.check(options)
    options = with_model(options, cases)
    if len(cases.tasks) > 1 or len(cases.iterations) > 1:
        raise InputError(
            "A plan is for one finding and one run. Pick them with --where or --positive."
        )
    if len(cases.readers) > 1:
        return Results(options, (plan_reader_study(cases, options),))
    return Results(options, (_plan_scores(cases.without_readers(), options),))


def _plan_scores(cases: Cases, options: Options) -> PilotPlans:
    if len(cases.readings) > 2:
        raise InputError(
            f"A plan is for one score or two, but the pilot has {listing(cases.conditions)}. "
            "Pick with --score or --where."
        )
    Situation.PILOT.check(options)
    ranked = Ranked(cases, (), options)
    cutoffs = cutoffs_of(cases, options, ranked.whole)
    # The plan is for the curves that a report on the pilot would use.
    asked = [measure for measure, _ in planned_measures(cases, options, cutoffs)]
    ranked, _ = check_fits(ranked, asked)
    measures = planned_measures(cases, ranked.options, cutoffs)
    if len(cases.readings) == 1:
        Situation.PILOT_OF_ONE.check(options)
    else:
        Situation.PILOT_OF_TWO.check(options)
    if has_endpoints(options):
        return _plan_endpoints(ranked, measures)
    return _plan_difference(ranked, *measures[0])


def _estimates(
    ranked: Ranked, measure: Measure, cutoff: ChosenCutoff | None
) -> dict[str, CoreEstimate]:
    """By condition."""
    values = ranked.leaves(measure, cutoff).values()
    estimates = dict(zip(ranked.cases.conditions, values, strict=True))
    for name, estimate in estimates.items():
        if estimate.status != Status.OK or not estimate.se > 0:
            why = estimate.reason or "too few clusters, or no errors"
            raise InputError(
                f"The pilot gives '{name}' no variance ({why}). Plan with --auc or --proportions."
            )
    return estimates


def _compared(pair: Sequence[CoreEstimate], measure: Measure) -> PairComparison:
    comparison = compare(
        Pair.of(pair[0], pair[1]), Hypothesis("small-sample"), measure.dedicated_test
    )
    if not comparison.se > 0:
        raise InputError("The pilot's two scores rank the cases alike, so it gives no variance.")
    return comparison


def _plan_difference(ranked: Ranked, measure: Measure, cutoff: ChosenCutoff | None) -> PilotPlans:
    """The test of one score against --null, or of two scores against each other."""
    cases, options = ranked.cases, ranked.options
    estimates = list(_estimates(ranked, measure, cutoff).values())
    if len(estimates) == 1:
        tested, effect = estimates[0], _effect_against_null(estimates[0], options)
    else:
        tested, effect = difference(estimates), _effect_between(estimates, measure, options)
    size = equivalent_size(cases, tested, measure, options)
    plan = plan_effect(
        effect.z if measure.higher_is_better else -effect.z,
        [effect.null_variance * size, size],
        planned_proportions(cases, options),
        options.power,
        options.cases,
        options.confidence_level,
        options.alternative,
    )
    target = Target(measure, effect.difference)
    return PilotPlans([plan_row(PlanRow.of(plan), cases)], [target], cases.total)


def _effect_against_null(estimate: CoreEstimate, options: Options) -> _Effect:
    link, null = estimate.rule.link, options.null
    assumed = estimate.value - null if options.difference is None else options.difference
    if not all(link.low < value < link.high for value in (null, null + assumed)):
        raise InputError(
            f"--null, and --null plus --difference, must lie between {link.low:g} and "
            f"{link.high:g}."
        )
    scale = link if options.method == "probit" else IDENTITY
    pivot = wald_pivot(estimate.value, estimate.se, scale)
    at_null, at_assumed = pivot.distance(np.array([null, null + assumed]))
    return _Effect(assumed, float(at_assumed - at_null))


def _effect_between(pair: list[CoreEstimate], measure: Measure, options: Options) -> _Effect:
    comparison = _compared(pair, measure)
    if options.method == "probit" and options.difference is None:
        return _Effect(comparison.difference, comparison.statistic)
    assumed = comparison.difference if options.difference is None else options.difference
    z = assumed / comparison.se
    if options.method == "probit":
        return _Effect(assumed, z)
    # Under the null hypothesis, pROC gives both areas the first one's variance.
    se_x, se_y = pair[0].se, pair[1].se
    null_variance = float(2 * se_x * (se_x - correlations(pair)[0, 1] * se_y))
    if not null_variance > 0:
        raise InputError(
            "With --method obuchowski this pilot's null variance is negative. Leave it out."
        )
    return _Effect(assumed, z, null_variance / comparison.se**2)


def _plan_endpoints(
    ranked: Ranked, measures: Sequence[tuple[Measure, ChosenCutoff | None]]
) -> PilotPlans:
    """Non-inferiority or superiority of one score, in every measure at once."""
    cases, options = ranked.cases, ranked.options
    level = options.confidence_level
    Situation.ONE_SIDED_PLAN.check(options)
    sides = compared_sides(cases.conditions, options)
    endpoints: list[Endpoint] = []
    pairs, differences, observed = [], [], []
    deviations = []  # the standard deviation of each difference, for a single case
    for measure, cutoff in measures:
        estimates = _estimates(ranked, measure, cutoff)
        pair = [estimates[side] for side in sides]
        endpoints.append(endpoint_of(measure, pair, options, is_first=not endpoints))
        pairs.append(pair)
        differences.append(difference(pair))
        size = equivalent_size(cases, differences[-1], measure, options)
        comparison = _compared(pair, measure)
        observed.append(comparison.difference)
        deviations.append(comparison.se * math.sqrt(size))
    signs = [endpoint.sign for endpoint in endpoints]
    correlation = correlations(differences) * np.outer(signs, signs)

    def powers_at(n: float) -> list[float]:
        return [
            one_sided_power(endpoint.effect * math.sqrt(n), sd, sd, level)
            for endpoint, sd in zip(endpoints, deviations, strict=True)
        ]

    shares = planned_proportions(cases, options)
    plan = plan_test(
        lambda n: joint_power(powers_at(n), correlation), shares, options.power, options.cases
    )
    powers = powers_at(plan.cases)
    if expected_errors(cases, pairs, plan) < SIMULATED_BELOW:
        trial = pilot_trial(cases, sides, pairs, observed, endpoints, level)
        wanted_power = options.power if options.cases is None else None
        plan, powers = simulated_plan(plan, trial, shares, wanted_power, level)
    targets = [endpoint.target for endpoint in endpoints]
    row = plan_row(PlanRow.of(plan), cases, targets, powers)
    return PilotPlans([row], targets, cases.total, sides=sides)
