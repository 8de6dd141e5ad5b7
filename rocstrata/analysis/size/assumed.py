"""Plans from assumed values."""

from typing import Any

from rocstrata.analysis.size.validation import plan_validation
from rocstrata.errors import InputError
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.power import Plan
from rocstrata.proportions.planning import plan_proportions, plan_width
from rocstrata.results import Idle, Results
from rocstrata.results.size import Aim, AssumedPlan, PlanRow
from rocstrata.roc.planning import plan_auc, plan_auc_difference

_TEST = ("power", "alternative")


def plan_assumed(options: Options) -> Results:
    if options.co_primary or options.margins:
        raise InputError(
            "--co-primary and --margin NAME=X need a pilot's file, which gives the measures and "
            "their correlation. For assumed values, pass one --margin X."
        )
    if options.oe_width or options.slope_width or (options.auc and options.width is not None):
        return plan_validation(options)
    aim, plan = _plan(options)
    idle = {
        Situation.OWN_VARIANCE: options.method == "obuchowski",
        Situation.UNPAIRED_PLAN: options.paired_share == 0,
    }
    part = AssumedPlan([PlanRow.of(plan)], aim)
    return Results(options, (part, Idle.where(idle)))


def _plan(options: Options) -> tuple[Aim, Plan]:
    if options.sensitivity is not None or options.specificity is not None:
        Situation.WIDTH_PLAN.check(options)
        given = _keywords(options, "sensitivity", "specificity", "width", "prevalence")
        return "width", plan_width(**given)
    if len(options.proportions) == 2:
        Situation.PROPORTIONS_PLAN.check(options)
        given = _keywords(options, "discordant", "margin", *_TEST)
        return "proportions", plan_proportions(*options.proportions, **given)
    if len(options.auc) == 1 and not options.proportions:
        Situation.AREA_PLAN.check(options)
        given = _keywords(options, "null", "prevalence", "model", "method", *_TEST)
        return "area", plan_auc(*options.auc, **given)
    if len(options.auc) == 2 and not options.proportions:
        Situation.AREAS_PLAN.check(options)
        design = ("correlation", "paired_share", "prevalence", "model")
        given = _keywords(options, *design, "margin", *_TEST)
        return "areas", plan_auc_difference(*options.auc, **given)
    raise InputError(
        "Say what to plan for: --sensitivity or --specificity with --width, --proportions P,Q, "
        "--auc A with or without --width, --auc A,B, or a pilot study's file."
    )


def _keywords(options: Options, *names: str) -> dict[str, Any]:
    """Those that have a value. The planners have their own defaults for the rest."""
    values = {name: getattr(options, name) for name in (*names, "cases", "confidence_level")}
    return {name: value for name, value in values.items() if value is not None}
