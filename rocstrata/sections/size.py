"""The words for a plan, whatever it is for."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rocstrata.options.values import exact
from rocstrata.phrases import series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place
from rocstrata.results.rows import FEWEST_CASES
from rocstrata.results.size import AssumedPlan, PilotPlans, PlanRow, Plans, Target, ValidationPlan
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.methods import as_method
from rocstrata.sections.readers import note_left_out
from rocstrata.sections.tables import TableBuilder

_BINORMAL = "the plan assumes continuous binormal scores of equal spread"
_ON_PROBITS = f"{_BINORMAL}, tested on the probit scale"
_ROUGH = f"a group has fewer than {FEWEST_CASES} cases, so the plan is only approximate"
_CRITERIA = {
    "auc": "AUC",
    "observed_expected": "ratio of observed to expected events",
    "calibration_slope": "calibration slope",
}
_CLOSE_RISKS = 0.1  # relative


# The aim of a plan, which completes "To ...", and its assumptions and caveats.
_AimAndBasis = tuple[str, list[str]]


@section.register
def _assumed(part: AssumedPlan, draft: Draft) -> None:
    words = {"width": _width, "proportions": _proportions, "area": _area, "areas": _areas}
    aim, basis = words[part.aim](draft)
    if part.aim == "areas" and draft.options.margin and not part.rows[0].simulations:
        basis.append("it is for a z test on the difference of the areas")
    if "positive" in part.rows[0].groups:
        prevalence = draft.options.prevalence
        basis.append(f"the prevalence is assumed to be {prevalence or 0.5:g}")
        if prevalence is None:
            draft.note("For a prevalence other than 0.5, pass --prevalence.")
    _add_plans(draft, part, aim, basis, "width" if part.aim == "width" else "power")


def _width(draft: Draft) -> _AimAndBasis:
    values = {"sensitivity": draft.options.sensitivity, "specificity": draft.options.specificity}
    aim = " and ".join(f"a {name} of {value:g}" for name, value in values.items() if value)
    return f"estimate {aim}", ["the width is calculated at the expected value (Buderer 1996)"]


def _proportions(draft: Draft) -> _AimAndBasis:
    (first, second), discordant = draft.options.proportions, draft.options.discordant
    if discordant is None:
        basis = "the two groups are assumed to be independent"
        draft.note("For two results on the same cases, pass --discordant.")
    else:
        source = "Tango 1998" if draft.options.margin else "Miettinen 1968"
        percent = f"{100 * discordant:g}%"
        basis = f"the plan assumes paired results, {percent} of which disagree ({source})"
    if draft.options.margin:
        return _non_inferior(draft, f"{first:g}", f"{second:g}"), [basis]
    return f"detect a difference between proportions of {first:g} and {second:g}", [basis]


def _non_inferior(draft: Draft, first: str, second: str) -> str:
    new, standard = draft.new_and_standard(first, second)
    return f"show {new} non-inferior to {standard} at a margin of {draft.options.margin:g}"


def _area(draft: Draft) -> _AimAndBasis:
    options, basis = draft.options, _ON_PROBITS
    if options.method == "obuchowski":
        basis = "the variance is that for a test on the area itself (Obuchowski et al. 2004)"
    return f"show that an area of {options.auc[0]:g} differs from {options.null:g}", [basis]


def _areas(draft: Draft) -> _AimAndBasis:
    options, units = draft.options, draft.nouns.units
    first, second = options.auc
    if options.correlation is not None and options.paired_share != 0:
        paired = f"{100 * options.paired_share:g}% of the" if options.paired_share else "all"
        design = f"{paired} {units} are to have both scores, with an assumed correlation of "
        design += f"{options.correlation:g}"
    else:
        design = f"half of the {units} are to have each score"
        draft.note("For two scores on the same cases, pass --correlation.")
    if options.margin:
        aim = _non_inferior(draft, f"an area of {first:g}", f"an area of {second:g}")
        return aim, [design, _BINORMAL]
    aim = f"detect a difference between areas of {first:g} and {second:g}"
    return aim, [design, _ON_PROBITS]


@section.register
def _validation(part: ValidationPlan, draft: Draft) -> None:
    options, cells, units = draft.options, draft.cells, draft.nouns.units
    wanted = {"auc": options.width, "observed_expected": options.oe_width}
    wanted["calibration_slope"] = options.slope_width
    table, aims = TableBuilder("Criterion"), []
    for row in part.rows:
        name = _CRITERIA[str(row.criterion)]
        line = table.add_line(capital(name))
        line[capital(units)] = cells.count(row.cases)
        line["Events"] = cells.count(row.groups["positive"])
        line[f"Width of the {draft.ci}"] = cells.number(row.width or math.nan)
        width = draft.style.number(row.width or 0) if options.cases else wanted[str(row.criterion)]
        aims.append(f"{width} for the {name}")
    draft.show("size", f"{capital(units)} for each criterion", table, main=True)

    largest = max(part.rows, key=lambda row: row.cases)
    size = f"{_study_size(draft, largest)} ({largest.groups['positive']:,} with the event)"
    plan = f"a sample of {size} gives {draft.style.level} confidence intervals with a total width "
    plan += "of at most "
    assumed = [f"a prevalence of {options.prevalence:g}"]
    if options.width or (options.slope_width and not options.linear_predictor):
        assumed.append(f"an AUC of {options.auc[0]:g}")
    if options.oe_width or options.slope_width:
        assumed.append("a calibrated model")
    if options.slope_width and options.linear_predictor:
        mean, sd = map(exact, options.linear_predictor)
        assumed.append(f"a normal linear predictor (mean {mean}, standard deviation {sd})")
    elif options.slope_width:
        assumed.append("a linear predictor that is normal in each class, with equal variances")
    for text in (plan + series(aims), f"the plan assumes {series(assumed)} (Riley et al. 2021)"):
        draft.state(as_method(Place.PLAN, text))
    if not math.isclose(part.mean_risk, options.prevalence or 0, rel_tol=_CLOSE_RISKS):
        draft.warn(
            f"That linear predictor has a mean risk of {part.mean_risk:.3g}, which contradicts the "
            f"prevalence of {options.prevalence:g}. Correct one, or leave out --linear-predictor."
        )


@section.register
def _pilot(part: PilotPlans, draft: Draft) -> None:
    kept = "variances" if draft.options.prevalence else "variances, prevalence"
    basis = [f"the {kept} and design are those of a pilot of {draft.nouns.cases(part.pilot_cases)}"]
    of_readers = part.rows[0].readers is not None
    if of_readers:
        basis[0] += ", with random readers and cases (Hillis et al. 2011)"
    if part.left_out:
        note_left_out(draft, part.left_out)
    if part.has_negative_variance:
        basis.append(
            "the pilot's modality × reader variance was negative and is taken as 0, so the plan "
            "may be optimistic"
        )
    first = part.targets[0]
    aim = f"detect a difference of {first.difference:.3g} in the {_quantity(first, of_readers)}"
    if part.sides:
        claims = [_claim(target, of_readers) for target in part.targets]
        aim = f"show that, against {part.sides[1]}, {part.sides[0]} is {series(claims)}"
    if len(part.targets) > 1:
        basis.append("the power is the probability that every endpoint is met")
    if draft.options.difference is None:
        basis.append("the assumed effect is the pilot's own estimate, which is uncertain")
        draft.note("To plan for the smallest effect that matters, pass --difference.")
    elif len(part.targets) > 1:
        basis.append(
            f"apart from the {_quantity(first, of_readers)}, the assumed effects are the pilot's "
            "own estimates, which are uncertain"
        )
    _add_plans(draft, part, aim, basis, "power")


def _quantity(target: Target, of_readers: bool) -> str:
    name = "area" if target.measure.is_area else target.measure.title
    return f"mean {name}" if of_readers else name


def _claim(target: Target, of_readers: bool) -> str:
    kind, margin = "superior", ""
    if target.margin:
        kind, margin = "non-inferior", f"margin {target.margin:g}, "
    assumed = f"{margin}assumed difference {target.difference:.3g}".replace("-", "−")
    return f"{kind} in the {_quantity(target, of_readers)} ({assumed})"


def _add_plans(draft: Draft, part: Plans, aim: str, basis: list[str], result: str) -> None:
    """State the plan, and then its assumptions. `result` is the column that was planned for."""
    rows, style, options = part.rows, draft.style, draft.options
    targets = part.targets if isinstance(part, PilotPlans) else ()
    has_endpoints = options.margin or options.margins or options.co_primary
    is_one_sided = options.alternative != "two-sided" and not has_endpoints
    if result == "width":
        level = f"the interval is a {style.level} Wilson interval (Wilson 1927)"
    elif has_endpoints:
        subject = "each test" if len(targets) > 1 else "the planned test"
        level = f"{subject} is one-sided, at a significance level of {style.alpha / 2:g}"
    else:
        sided = "one-sided" if is_one_sided else "two-sided"
        level = f"the planned test is {sided}, at a significance level of {style.alpha:g}"
    basis = [level, *basis]
    if simulations := rows[0].simulations:
        drawn = "drawn from the pilot's cases" if targets else "of that kind"
        basis.append(
            f"because few errors are expected, the power was found in {simulations:,} simulated "
            f"studies {drawn}"
        )

    plan = rows[-1].reason
    if reached := [row for row in rows if not math.isnan(row.cases)]:
        achieved = style.number(_achieved(reached[0], result))
        gives = f"a power of {achieved}"
        if result == "width":
            gives = f"an interval of total width {achieved} or less"
        plan = f"to {aim}, {_study_size(draft, reached[0])} give {gives}"
        if _is_rough(reached[0]):
            basis.append(_ROUGH)
    title = f"{capital(draft.nouns.units)} and {result}"
    draft.show("size", title, _table(draft, rows, result, targets), main=True)
    for text in (plan, *basis):
        draft.state(as_method(Place.PLAN, text))
    if is_one_sided:
        draft.warn(
            "Reports judge a one-sided test at half of 1 − the confidence level. To test as "
            f"planned, pass --confidence-level {1 - 2 * style.alpha:g} there."
        )


def _is_rough(row: PlanRow) -> bool:
    return any(n < FEWEST_CASES for n in row.groups.values())


def _achieved(row: PlanRow, result: str) -> float:
    return row.width if result == "width" and row.width is not None else row.power


def _study_size(draft: Draft, row: PlanRow) -> str:
    size = draft.nouns.cases(int(row.cases))
    if row.readers is not None:
        size = f"{row.readers} readers and {size}"
    if row.patients is not None:
        size += f" of {row.patients:,} patients"
    return size


def _table(
    draft: Draft, rows: Sequence[PlanRow], result: str, targets: Sequence[Target]
) -> TableBuilder:
    groups = next((list(row.groups) for row in rows if len(row.groups) > 1), [])
    table, cells, units = TableBuilder(), draft.cells, capital(draft.nouns.units)
    for row in rows:
        line, why = table.add_line(), sentence(row.reason)
        counts = {"Readers": row.readers, "Patients": row.patients, units: row.cases}
        counts |= {name.title(): row.groups.get(name, math.nan) for name in groups}
        for heading, n in counts.items():
            if n is not None:
                line[heading] = cells.missing(why) if math.isnan(n) else cells.count(n)
        line[result.title()] = cells.number(_achieved(row, result), why)
        if _is_rough(row) and len(rows) > 1:
            line[result.title()] = replace(line[result.title()], note=sentence(_ROUGH))
        if row.powers:
            for target in targets:
                power = row.powers[target.measure.name]
                line[f"Power for {target.measure.title}"] = cells.number(power, why)
    return table
