"""Partly paired conditions on their shared cases, and whether their blanks are at random."""

import math

from rocstrata.errors import Caution, counted, series
from rocstrata.report.table import Cell, capital
from rocstrata.results import Row
from rocstrata.results.comparisons import SharedCases
from rocstrata.results.layout import Layout
from rocstrata.sections.columns import Column, Columns, text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.methods import OWN_TEST

_TOO_FEW = "Too few cases have this score alone."


@section.register
def _shared_cases(part: SharedCases, draft: Draft) -> None:
    if not part.rows[0][0].is_shown:
        return
    quantities = list(dict.fromkeys(layout.quantity for layout, _ in part.rows))
    rows, units = [], dict[Row, Columns]()
    for (layout, row), checks in zip(part.rows, part.adjusted, strict=True):
        measure = f"{capital(layout.measure.title)}: " if len(quantities) > 1 else ""
        name = f"{measure}{row.key.condition} vs {row.versus.condition}"
        rows.append(row | {"name": name, "first": checks[0], "second": checks[1]})
        units[rows[-1]] = draft.columns_of(layout.measure)
        _warn(draft, layout, rows[-1])
    make = draft.columns

    def estimate(heading: str, name: str) -> Column:
        return Column(heading, lambda row: units[row].number("", name).cell(row))

    def difference(row: Row) -> Cell:
        return units[row].of_differences.interval("", "difference").cell(row)

    columns = [
        text("Comparison", lambda row: row["name"]),
        make.count("Cases", "n_shared"),
        estimate("First", "estimate_x"),
        estimate("Second", "estimate_y"),
        Column(f"Difference ({draft.ci})", difference),
        make.pvalue(),
        make.pvalue("Blanks 1", "first", _TOO_FEW),
        make.pvalue("Blanks 2", "second", _TOO_FEW),
    ]
    footnotes = [
        "p is two-sided and not adjusted. Blanks 1, 2 = p, adjusted by Holm's method, for the "
        "first or second condition doing equally well on the shared cases and on those that it "
        "alone read.",
        f"Where errors are few, p is by {OWN_TEST}." * any(row.is_own for row in rows),
    ]
    title = f"Differences in {series(quantities)} on the shared cases alone"
    draft.show("shared_cases", title, columns, rows, footnotes, source=part.table, main=True)
    draft.closing.append(
        "As a check on the missing scores, conditions were also compared on their shared cases "
        "alone, and each one's shared cases with its others."
    )


def _warn(draft: Draft, layout: Layout, row: Row) -> None:
    style, x, y = draft.style, row.key.condition, row.versus.condition
    for own, other, p in ((x, y, row["first"]), (y, x, row["second"])):
        if style.is_significant(p):
            make = draft.columns_of(layout.measure).of_differences
            gap = make.interval("", "difference").cell(row).text
            test = "" if math.isnan(row["pvalue"]) else f", {style.p_equals(row['pvalue'])}"
            warning = (
                f"The blanks of '{other}' are not at random: '{own}' has another {layout.quantity} "
                f"on those cases ({style.p_equals(p)}), so the comparison on all cases may be "
                f"biased. On the {counted(row['n_shared'], 'shared case')}, {x} minus {y} is "
                f"{gap}{test}."
            )
            draft.notes.append(Caution(warning))
