"""Plans from assumed values."""

from typing import Any

from rocstrata.errors import InputError
from rocstrata.options import Options
from rocstrata.power import Plan
from rocstrata.proportions.planning import plan_proportions, plan_width
from rocstrata.roc.planning import plan_auc, plan_auc_difference
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.plans import TEST_OPTIONS, add_plans, plan_row

_CONTINUOUS = (
    "The plan assumes continuous binormal scores of equal spread, tested on the probit scale."
)


def add_assumed_plan(draft: Draft, options: Options) -> None:
    if options.sensitivity is not None or options.specificity is not None:
        planner = _width
    elif len(options.proportions) == 2:
        planner = _proportions
    elif len(options.auc) in (1, 2) and not options.proportions:
        planner = _one_area if len(options.auc) == 1 else _two_areas
    else:
        raise InputError(
            "Say what to plan for: --sensitivity or --specificity with --width, --proportions P,Q, "
            "--auc A, --auc A,B, or a pilot study's file."
        )
    plan, aim, basis = planner(options)
    add_plans(draft, [plan_row(plan)], aim, basis, options)
    if options.method == "obuchowski":
        draft.note_idle(["model"], "the method obuchowski has a variance of its own")
    if options.paired_share == 0:
        draft.note_idle(["correlation"], "no case is paired")
    if "positive" in plan.groups and options.prevalence is None:
        draft.notes.append(
            "Half of the cases are taken to be positive. Pass --prevalence to change it."
        )


def _keywords(options: Options, job: str, own: str, *names: str) -> dict[str, Any]:
    options.check_only([own, *names], job)
    values = {name: getattr(options, name) for name in (*names, "confidence_level")}
    return {name: value for name, value in values.items() if value is not None}


def _width(options: Options) -> tuple[Plan, str, str]:
    measures = ("sensitivity", "specificity")
    given = _keywords(options, "a plan for a width", "", *measures, "width", "cases", "prevalence")
    aim = " and ".join(f"a {name} of {given[name]:g}" for name in measures if name in given)
    return (
        plan_width(**given),
        f"estimate {aim}",
        "The width is that at the expected value (after Buderer 1996).",
    )


def _proportions(options: Options) -> tuple[Plan, str, str]:
    given = _keywords(options, "a plan for proportions", "proportions", "discordant", *TEST_OPTIONS)
    first, second = options.proportions
    basis = "The groups are independent; for the same cases, pass --discordant."
    if options.discordant is not None:
        basis = (
            f"The cases are paired, and a share of {options.discordant:g} disagree (Miettinen "
            "1968)."
        )
    return plan_proportions(first, second, **given), f"tell {first:g} from {second:g}", basis


def _one_area(options: Options) -> tuple[Plan, str, str]:
    given = _keywords(
        options,
        "a plan for one area",
        "auc",
        "null",
        "prevalence",
        "model",
        "method",
        *TEST_OPTIONS,
    )
    basis = _CONTINUOUS
    if options.method == "obuchowski":
        basis = "The variance is that of Obuchowski et al. 2004, for a test on the area itself."
    aim = f"tell an area of {options.auc[0]:g} from {options.null:g}"
    return plan_auc(options.auc[0], **given), aim, basis


def _two_areas(options: Options) -> tuple[Plan, str, str]:
    names = ("correlation", "paired_share", "prevalence", "model", *TEST_OPTIONS)
    given = _keywords(options, "a plan for two assumed areas", "auc", *names)
    (first, second), paired = options.auc, given.get("paired_share", 1) * ("correlation" in given)
    design = "Half of the cases have each score; for paired cases, pass --correlation."
    if paired:
        design = (
            f"{100 * paired:g}% of the cases have both scores, with a correlation of "
            f"{options.correlation:g}."
        )
    aim = f"tell areas of {first:g} and {second:g} apart"
    return plan_auc_difference(first, second, **given), aim, f"{design} {_CONTINUOUS}"
