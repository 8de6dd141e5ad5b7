"""The words for a plan, whatever it is for."""

import math
from collections.abc import Sequence

from rocstrata.phrases import counted, series
from rocstrata.report.markup import capital, sentence
from rocstrata.results.rows import FEWEST_CASES
from rocstrata.results.size import AssumedPlan, PilotPlans, PlanRow, Plans, Target
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.readers import note_left_out
from rocstrata.sections.tables import TableBuilder

_CONTINUOUS = (
    "The plan assumes continuous binormal scores of equal spread, tested on the probit scale."
)


@section.register
def _assumed(part: AssumedPlan, draft: Draft) -> None:
    words = {"width": _width, "proportions": _proportions, "area": _area, "areas": _areas}
    aim, basis = words[part.aim](draft)
    if part.aim == "areas" and draft.options.margin and not part.rows[0].simulations:
        basis += " It is for a z test on the difference of the areas."
    _add_plans(draft, part, aim, basis, "width" if part.aim == "width" else "power")
    if "positive" in part.rows[0].groups and draft.options.prevalence is None:
        draft.note("Half of the cases are taken to be positive. Pass --prevalence to change it.")


def _width(draft: Draft) -> tuple[str, str]:
    values = {"sensitivity": draft.options.sensitivity, "specificity": draft.options.specificity}
    aim = " and ".join(f"a {name} of {value:g}" for name, value in values.items() if value)
    source = draft.cite("Buderer 1996")
    return f"estimate {aim}", f"The width is that at the expected value (after {source})."


def _proportions(draft: Draft) -> tuple[str, str]:
    (first, second), share = draft.options.proportions, draft.options.discordant
    basis = "The groups are independent; for the same cases, pass --discordant."
    if share is not None:
        source = draft.cite("Tango 1998" if draft.options.margin else "Miettinen 1968")
        basis = f"The cases are paired, and a share of {share:g} disagree ({source})."
    if draft.options.margin:
        return _non_inferior(draft, f"{first:g}", f"{second:g}"), basis
    return f"tell {first:g} from {second:g}", basis


def _non_inferior(draft: Draft, first: str, second: str) -> str:
    new, standard = draft.new_and_standard(first, second)
    return f"show {new} non-inferior to {standard} at a margin of {draft.options.margin:g}"


def _area(draft: Draft) -> tuple[str, str]:
    options, basis = draft.options, _CONTINUOUS
    if options.method == "obuchowski":
        source = draft.cite("Obuchowski et al. 2004")
        basis = f"The variance is that of {source}, for a test on the area itself."
    return f"tell an area of {options.auc[0]:g} from {options.null:g}", basis


def _areas(draft: Draft) -> tuple[str, str]:
    options = draft.options
    first, second = options.auc
    design = "Half of the cases have each score; for paired cases, pass --correlation."
    if options.correlation is not None and options.paired_share != 0:
        design = (
            f"{100 * (options.paired_share or 1):g}% of the cases have both scores, with a "
            f"correlation of {options.correlation:g}."
        )
    if options.margin:
        aim = _non_inferior(draft, f"an area of {first:g}", f"an area of {second:g}")
        return aim, f"{design} The plan assumes continuous binormal scores of equal spread."
    return f"tell areas of {first:g} and {second:g} apart", f"{design} {_CONTINUOUS}"


@section.register
def _pilot(part: PilotPlans, draft: Draft) -> None:
    kept = "Variances" if draft.options.prevalence else "Variances, prevalence"
    basis = f"{kept} and design are those of a pilot of {counted(part.pilot_cases, 'case')}"
    of_readers = part.rows[0].readers is not None
    if of_readers:
        basis += f", with random readers and cases ({draft.cite('Hillis et al. 2011')})"
    if part.left_out:
        note_left_out(draft, part.left_out)
    if part.has_negative_variance:
        draft.note(
            "The pilot's modality × reader variance is negative and is taken as 0, so the plan may "
            "be optimistic."
        )
    first = part.targets[0]
    aim = f"detect a difference of {first.difference:.3g} in the {_quantity(first, of_readers)}"
    if part.sides:
        claims = [_claim(target, of_readers) for target in part.targets]
        aim = f"show that, against {part.sides[1]}, {part.sides[0]} is {series(claims)}"
    if len(part.targets) > 1:
        basis += ". The power is the chance that every endpoint passes; each one's own follows it"
    _add_plans(draft, part, aim, f"{basis}.", "power")
    if part.sides and draft.options.reference is None:
        draft.note(
            f"The file's order made '{part.sides[1]}' the standard. Pass --reference NAME to "
            "choose it."
        )
    if len(part.targets) > 1:
        draft.note(
            f"--difference sets the difference in the {_quantity(first, of_readers)} alone. The "
            "other endpoints are planned at the pilot's own, which are uncertain."
        )
    if draft.options.difference is None:
        draft.note(
            "The plan is for the pilot's own effect, which is uncertain. Pass --difference to plan "
            "for the smallest one that matters."
        )


def _quantity(target: Target, of_readers: bool) -> str:
    name = "area" if target.measure.is_area else target.measure.title
    return f"mean {name}" if of_readers else name


def _claim(target: Target, of_readers: bool) -> str:
    kind, margin = "superior", ""
    if target.margin:
        kind, margin = "non-inferior", f"margin {target.margin:g}, "
    assumed = f"{margin}assumed difference {target.difference:.3g}".replace("-", "−")
    return f"{kind} in the {_quantity(target, of_readers)} ({assumed})"


def _add_plans(draft: Draft, part: Plans, aim: str, basis: str, result: str) -> None:
    """`aim` completes 'To ...', `basis` says how the size was found, and `result` is a column."""
    rows, style, options = part.rows, draft.style, draft.options
    targets = part.targets if isinstance(part, PilotPlans) else ()
    has_endpoints = options.margin or options.margins or options.co_primary
    is_one_sided = options.alternative != "two-sided" and not has_endpoints
    if result == "width":
        level = f"The interval is a {style.level} Wilson interval ({draft.cite('Wilson 1927')})."
    elif has_endpoints:
        subject = "Each test" if len(targets) > 1 else "The test"
        level = f"{subject} is one-sided, at a significance level of {style.alpha / 2:g}."
    else:
        sided = "one-sided" if is_one_sided else "two-sided"
        level = f"The test is {sided}, at a significance level of {style.alpha:g}."
    simulations = rows[0].simulations
    if simulations:
        drawn = "drawn from the pilot's cases" if targets else "of that kind"
        basis += (
            f" Few errors are expected, so the power is that of the default test in "
            f"{simulations:,} simulated studies {drawn}."
        )

    reached = [row for row in rows if not math.isnan(row.cases)]
    statement = sentence(rows[-1].reason)
    if reached:
        achieved = style.number(_achieved(reached[0], result))
        statement = f"To {aim}, {_study_size(reached[0])} give a {result} of {achieved}."
    draft.show("size", f"Cases and {result}", _table(draft, rows, result, targets), [level, basis])
    draft.state(statement)
    draft.methods += [statement, level, basis]
    if is_one_sided:
        draft.note(
            "Reports judge a one-sided test at half of 1 − the confidence level. To test as "
            f"planned, pass --confidence-level {1 - 2 * style.alpha:g} there."
        )
    if not simulations and any(n < FEWEST_CASES for row in reached for n in row.groups.values()):
        draft.note(
            f"A group has fewer than {FEWEST_CASES} cases, and there the formula is rough. Plan "
            "for a few more."
        )


def _achieved(row: PlanRow, result: str) -> float:
    return row.width if result == "width" and row.width is not None else row.power


def _study_size(row: PlanRow) -> str:
    size = f"{row.cases:,} cases"
    if row.readers is not None:
        size = f"{row.readers} readers and {size}"
    if row.patients is not None:
        size += f" of {row.patients:,} patients"
    return size


def _table(
    draft: Draft, rows: Sequence[PlanRow], result: str, targets: Sequence[Target]
) -> TableBuilder:
    groups = next((list(row.groups) for row in rows if len(row.groups) > 1), [])
    table = TableBuilder()
    cells = draft.cells
    for row in rows:
        line, why = table.add_line(), sentence(row.reason)
        counts = {"Readers": row.readers, "Patients": row.patients, "Cases": row.cases}
        counts |= {name.title(): row.groups.get(name, math.nan) for name in groups}
        for heading, n in counts.items():
            if n is not None:
                line[heading] = cells.missing(why) if math.isnan(n) else cells.count(n)
        line[result.title()] = cells.number(_achieved(row, result), why)
        if row.powers:
            for target in targets:
                power = row.powers[target.measure.name]
                line[capital(target.measure.title)] = cells.number(power, why)
    return table
