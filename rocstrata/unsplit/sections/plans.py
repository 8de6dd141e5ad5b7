"""Print plans, whatever they are for."""

import math

from rocstrata.options import Options
from rocstrata.power import Plan
from rocstrata.report.table import Cell, sentence
from rocstrata.results.estimates import FEWEST_CASES
from rocstrata.unsplit.sections.draft import Draft, Row

TEST_OPTIONS = ("power", "cases", "alternative")


def plan_row(plan: Plan) -> Row:
    groups = {f"n_{name}": n for name, n in plan.groups.items()}
    results = {"power": plan.power, "width": plan.width, "reason": ""}
    return {"cases": plan.cases, **groups, "exact_cases": plan.exact_cases, **results}


def add_plans(draft: Draft, rows: list[Row], aim: str, basis: str, options: Options) -> None:
    """`aim` completes 'To ...', and `basis` says how the size was found."""
    draft.add("size", rows)
    cells, result = draft.cells, "width" if options.sensitivity or options.specificity else "power"
    counts: list[str] = [key for key in ("readers", "patients", "cases") if key in rows[0]]
    groups = list(dict.fromkeys(key for row in rows for key in row if key.startswith("n_")))
    counts += groups if len(groups) > 1 else []

    def count(row: Row, key: str) -> Cell:
        value = row.get(key, math.nan)
        return cells.missing(sentence(row["reason"])) if math.isnan(value) else cells.count(value)

    body = [
        [*(count(row, key) for key in counts), cells.number(row[result], sentence(row["reason"]))]
        for row in rows
    ]
    if result == "width":
        level = f"The interval is a {draft.style.level} Wilson interval (Wilson 1927)."
    else:
        sided = "two-sided" if options.alternative == "two-sided" else "one-sided"
        level = f"The test is {sided}, at a significance level of {draft.style.alpha:g}."
    header = [key.removeprefix("n_").title() for key in [*counts, result]]
    draft.show("size", f"Cases and {result}", header, body, [level, basis])
    if options.alternative != "two-sided":
        draft.notes.append(
            "Reports judge a one-sided test at half of 1 − the confidence level. To test as "
            f"planned, pass --confidence-level {1 - 2 * draft.style.alpha:g} there."
        )
    reached = [row for row in rows if not math.isnan(row["cases"])]
    if reached:
        row = reached[0]
        readers = f"{row['readers']} readers and " if "readers" in row else ""
        patients = f" of {row['patients']:,} patients" if "patients" in row else ""
        value = draft.style.number(row[result])
        draft.findings.append(
            f"To {aim}, {readers}{row['cases']:,} cases{patients} give a {result} of {value}."
        )
    else:
        draft.findings.append(sentence(rows[-1]["reason"]))
    draft.methods += [*draft.findings, level, basis]
    if any(row[key] < FEWEST_CASES for row in reached for key in groups):
        draft.notes.append(
            f"A group has fewer than {FEWEST_CASES} cases, and there the formula is rough. Plan "
            "for a few more."
        )
