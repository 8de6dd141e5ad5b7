"""The plan for an external validation: a size for each criterion."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rocstrata.errors import InputError, check_fraction
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.power import class_shares, critical_value, fewest_cases, split_cases
from rocstrata.results import Idle, Results
from rocstrata.results.size import PlanRow, ValidationPlan
from rocstrata.roc import validation_size
from rocstrata.roc.validation_size import LinearPredictor


def plan_validation(options: Options) -> Results:
    Situation.VALIDATION_PLAN.check(options)
    prevalence, z = options.prevalence, critical_value(options.confidence_level)
    if prevalence is None:
        raise InputError(
            "A plan for a validation needs --prevalence, the proportion with the event."
        )
    rows, mean_risk = [], prevalence
    if options.width is not None:
        check_fraction("--width", options.width)
        width_at = partial(validation_size.width_of_area, _area(options), prevalence, z)
        rows.append(_row("auc", width_at, options.width, options))
    if options.oe_width is not None:
        width_at = partial(validation_size.width_of_observed_expected, prevalence, z)
        rows.append(_row("observed_expected", width_at, options.oe_width, options))
    if options.slope_width is not None:
        predictor = _linear_predictor(options, prevalence)
        width_at = partial(validation_size.width_of_slope, predictor, z)
        rows.append(_row("calibration_slope", width_at, options.slope_width, options))
        mean_risk = predictor.mean_risk
    needs_area = options.width or (options.slope_width and not options.linear_predictor)
    idle = {Situation.NO_SLOPE: not options.slope_width, Situation.NO_AREA_NEEDED: not needs_area}
    return Results(options, (ValidationPlan(rows, mean_risk), Idle.where(idle)))


def _area(options: Options) -> float:
    if len(options.auc) != 1 or not 0.5 < options.auc[0] < 1:
        raise InputError("This plan needs one expected area between 0.5 and 1. Pass --auc A.")
    return options.auc[0]


def _linear_predictor(options: Options, prevalence: float) -> LinearPredictor:
    given = options.linear_predictor
    if not given:
        return LinearPredictor.binormal(_area(options), prevalence)
    if len(given) != 2 or not (abs(given[0]) < 20 and 0.01 <= given[1] <= 20):
        raise InputError(
            "--linear-predictor takes the mean and the standard deviation of the logits of the "
            "risks, such as -1.5,1.2."
        )
    return LinearPredictor.normal(*given)


def _row(
    criterion: str, width_at: Callable[[float], float], wanted: float, options: Options
) -> PlanRow:
    exact = options.cases or fewest_cases(lambda n: wanted - width_at(n), f"A width of {wanted:g}")
    cases = math.ceil(exact - 1e-6)
    groups = split_cases(cases, class_shares(options.prevalence or 0), given=True)
    row = PlanRow(cases=cases, groups=groups, exact_cases=float(exact), power=math.nan)
    return replace(row, criterion=criterion, width=width_at(cases))
