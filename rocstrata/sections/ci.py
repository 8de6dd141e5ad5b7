"""The words for k of n, and for its difference from another proportion."""

from rocstrata.report.content import Statement
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place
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
        interval = draft.cells.interval(row.estimate, row.ci_low, row.ci_high)
        line[f"Proportion ({draft.ci})"] = interval
    draft.show("proportions", "Proportions", table, [f"{capital(name)} intervals."], main=True)
    text = f"the proportion was {draft.style.number(first.estimate)}"
    evidence = f"{first.k:,} of {first.n:,}; {draft.style.limits(first.ci_low, first.ci_high)}"
    draft.state(Statement(text, evidence, topics=["proportions"]))
    cited = "; ".join([*sources, "Brown et al. 2001"])
    text = f"the {level} confidence intervals (CIs) of proportions were {name} intervals ({cited})"
    draft.describe(Place.INTERVALS, text)


@section.register
def _compared(part: CountsCompared, draft: Draft) -> None:
    row, cells = part.row, draft.cells
    if part.is_paired:
        test, sources = "McNemar's test, with Tango's interval", "McNemar 1947; Tango 1998"
    else:
        test, sources = "Newcombe's score test and interval for independent groups", "Newcombe 1998"
        draft.note("The groups are taken as independent. For the same cases, pass --both.")
    if not part.follows_method:
        draft.note("--method applies to each proportion, and not to their difference.")
    table = TableBuilder("First")
    difference = cells.interval(row.difference, row.ci_low, row.ci_high)
    line = table.add_line(cells.number(row.estimate_x))
    line["Second"] = cells.number(row.estimate_y)
    line[f"Difference ({draft.ci})"] = difference
    line[draft.style.p] = cells.pvalue(row.pvalue)
    title = "The first proportion minus the second"
    draft.show("proportion_comparisons", title, table, [f"{test}."], main=True)
    style = draft.style
    text = f"the first proportion minus the second was {style.number(row.difference)}"
    evidence = f"{style.limits(row.ci_low, row.ci_high)}; {style.p_equals(row.pvalue)}"
    draft.state(Statement(text, evidence, topics=["proportion_comparisons"]))
    draft.describe(Place.TESTS, f"proportions were compared using {test} ({sources})")
