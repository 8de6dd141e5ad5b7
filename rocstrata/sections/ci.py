"""The words for k of n, and for its difference from another proportion."""

from rocstrata.results.ci import Counts, CountsCompared
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.tables import TableBuilder

# Each interval's name, and the source of those that have one besides the review.
_INTERVALS = {
    "wilson": ("Wilson", "Wilson 1927"),
    "wilson_cc": ("continuity-corrected Wilson",),
    "clopper_pearson": ("Clopper-Pearson", "Clopper and Pearson 1934"),
    "jeffreys": ("Jeffreys",),
    "agresti_coull": ("Agresti-Coull", "Agresti and Coull 1998"),
}


@section.register
def _counts(part: Counts, draft: Draft) -> None:
    first, level = part.rows[0], draft.style.level
    name, *sources = _INTERVALS[first.method]
    table = TableBuilder("Count")
    for row in part.rows:
        line = table.add_line(draft.cells.fraction(row.k, row.n))
        line[f"Proportion ({draft.ci})"] = draft.cells.interval(
            row.estimate, row.ci_low, row.ci_high
        )
    draft.show("proportions", "Proportions", table, [f"CI = {name} confidence interval."])
    interval = draft.style.interval(first.estimate, first.ci_low, first.ci_high)
    draft.state(
        f"{first.k:,} of {first.n:,} is {interval}, with its {level} {name} confidence interval."
    )
    draft.describe(f"Proportions have {level} {name} intervals", [*sources, "Brown et al. 2001"])


@section.register
def _compared(part: CountsCompared, draft: Draft) -> None:
    row, cells = part.row, draft.cells
    if part.is_paired:
        source = draft.cite("Tango 1998")
        test = f"Tango's interval ({source}) and its score test, which is McNemar's"
    else:
        source = draft.cite("Newcombe 1998b")
        test = f"Newcombe's score interval and test for independent groups ({source})"
        draft.note("The groups are taken as independent. For the same cases, pass --both.")
    if not part.follows_method:
        draft.note("--method applies to each proportion, and not to their difference.")
    table = TableBuilder("First")
    difference = cells.interval(row.difference, row.ci_low, row.ci_high)
    line = table.add_line(cells.number(row.estimate_x))
    line["Second"] = cells.number(row.estimate_y)
    line[f"Difference ({draft.ci})"] = difference
    line["p"] = cells.pvalue(row.pvalue)
    title = "The first proportion minus the second"
    draft.show("proportion_comparisons", title, table, [f"By {test}."])
    draft.state(f"The difference is {difference.text}; {draft.style.p_equals(row.pvalue)}.")
    draft.describe(f"They were compared by {test}")
