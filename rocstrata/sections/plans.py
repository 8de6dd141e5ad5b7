"""The words for a plan, whatever it is for."""

import math

from rocstrata.errors import counted
from rocstrata.report.table import Cell
from rocstrata.results import Row
from rocstrata.results.estimates import FEWEST_CASES
from rocstrata.results.plans import AssumedPlan, PilotPlans, Plans
from rocstrata.sections.columns import Column, reason_of
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.readers.words import note_left_out

_CONTINUOUS = (
    "The plan assumes continuous binormal scores of equal spread, tested on the probit scale."
)


@section.register
def _assumed(part: AssumedPlan, draft: Draft) -> None:
    words = {"width": _width, "proportions": _proportions, "area": _area, "areas": _areas}
    aim, basis = words[part.aim](draft)
    _add_plans(draft, part, aim, basis, "width" if part.aim == "width" else "power")
    if "n_positive" in part.rows[0] and draft.options.prevalence is None:
        draft.notes.append(
            "Half of the cases are taken to be positive. Pass --prevalence to change it."
        )


def _width(draft: Draft) -> tuple[str, str]:
    values = {"sensitivity": draft.options.sensitivity, "specificity": draft.options.specificity}
    aim = " and ".join(f"a {name} of {value:g}" for name, value in values.items() if value)
    source = draft.cite("Buderer 1996")
    return f"estimate {aim}", f"The width is that at the expected value (after {source})."


def _proportions(draft: Draft) -> tuple[str, str]:
    (first, second), share = draft.options.proportions, draft.options.discordant
    basis = "The groups are independent; for the same cases, pass --discordant."
    if share is not None:
        source = draft.cite("Miettinen 1968")
        basis = f"The cases are paired, and a share of {share:g} disagree ({source})."
    return f"tell {first:g} from {second:g}", basis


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
    return f"tell areas of {first:g} and {second:g} apart", f"{design} {_CONTINUOUS}"


@section.register
def _pilot(part: PilotPlans, draft: Draft) -> None:
    kept = "Variances" if draft.options.prevalence else "Variances, prevalence"
    basis = f"{kept} and design are those of a pilot of {counted(part.pilot_cases, 'case')}"
    quantity = "area" if part.measure.is_area else part.measure.title
    if "readers" in part.rows[0]:
        basis += f", with random readers and cases ({draft.cite('Hillis et al. 2011')})"
        quantity = f"mean {quantity}"
    if part.left_out:
        note_left_out(draft, part.left_out)
    if part.has_negative_variance:
        draft.notes.append(
            "The pilot's modality × reader variance is negative and is taken as 0, so the plan may "
            "be optimistic."
        )
    aim = f"detect a difference of {part.difference:.3g} in the {quantity}"
    _add_plans(draft, part, aim, f"{basis}.", "power")
    if draft.options.difference is None:
        draft.notes.append(
            "The plan is for the pilot's own effect, which is uncertain. Pass --difference to plan "
            "for the smallest one that matters."
        )


def _add_plans(draft: Draft, part: Plans, aim: str, basis: str, result: str) -> None:
    """`aim` completes 'To ...', `basis` says how the size was found, and `result` is a column."""
    rows, style = part.rows, draft.style
    is_one_sided = draft.options.alternative != "two-sided"
    if result == "width":
        level = f"The interval is a {style.level} Wilson interval ({draft.cite('Wilson 1927')})."
    else:
        sided = "one-sided" if is_one_sided else "two-sided"
        level = f"The test is {sided}, at a significance level of {style.alpha:g}."
    counts: list[str] = [name for name in ("readers", "patients", "cases") if name in rows[0]]
    reached = [row for row in rows if not math.isnan(row["cases"])]
    groups = [name for row in reached[:1] for name in row.cells if name.startswith("n_")]
    if len(groups) > 1:
        counts += groups
    columns = [_count(draft, name) for name in counts]
    columns.append(draft.columns.number(result.title(), result))
    draft.show("size", f"Cases and {result}", columns, rows, [level, basis])

    statement = reason_of(rows[-1])
    if reached:
        row = reached[0]
        readers = f"{row['readers']} readers and " if "readers" in row else ""
        patients = f" of {row['patients']:,} patients" if "patients" in row else ""
        size = f"{readers}{row['cases']:,} cases{patients}"
        statement = f"To {aim}, {size} give a {result} of {style.number(row[result])}."
    draft.statements.append(statement)
    draft.methods += [statement, level, basis]
    if is_one_sided:
        draft.notes.append(
            "Reports judge a one-sided test at half of 1 − the confidence level. To test as "
            f"planned, pass --confidence-level {1 - 2 * style.alpha:g} there."
        )
    if any(row[name] < FEWEST_CASES for row in reached for name in groups):
        draft.notes.append(
            f"A group has fewer than {FEWEST_CASES} cases, and there the formula is rough. Plan "
            "for a few more."
        )


def _count(draft: Draft, name: str) -> Column:
    def cell(row: Row) -> Cell:
        value, cells = row.get(name, math.nan), draft.columns.cells
        return cells.missing(reason_of(row)) if math.isnan(value) else cells.count(value)

    return Column(name.removeprefix("n_").title(), cell)
