"""The words for k of n, and for its difference from another proportion."""

from rocstrata.results.ci import Counts, CountsCompared
from rocstrata.sections.columns import Column
from rocstrata.sections.draft import Draft, section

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
    name, *sources = _INTERVALS[first["method"]]
    count = Column("Count", lambda row: draft.columns.cells.fraction(row["k"], row["n"]))
    interval = draft.columns.interval(f"Proportion ({draft.ci})")
    footnote = f"CI = {name} confidence interval."
    draft.show("proportions", "Proportions", [count, interval], part.rows, [footnote])
    draft.statements.append(
        f"{first['k']:,} of {first['n']:,} is {interval.cell(first).text}, with its {level} {name} "
        "confidence interval."
    )
    draft.describe(f"Proportions have {level} {name} intervals", [*sources, "Brown et al. 2001"])


@section.register
def _compared(part: CountsCompared, draft: Draft) -> None:
    row, make = part.row, draft.columns
    if part.is_paired:
        source = draft.cite("Tango 1998")
        test = f"Tango's interval ({source}) and its score test, which is McNemar's"
    else:
        source = draft.cite("Newcombe 1998b")
        test = f"Newcombe's score interval and test for independent groups ({source})"
        draft.notes.append("The groups are taken as independent. For the same cases, pass --both.")
    if not part.follows_method:
        draft.notes.append("--method applies to each proportion, and not to their difference.")
    gap = make.interval(f"Difference ({draft.ci})", "difference")
    columns = [make.number("First", "estimate_x"), make.number("Second", "estimate_y"), gap]
    title = "The first proportion minus the second"
    draft.show("proportion_comparisons", title, [*columns, make.pvalue()], [row], [f"By {test}."])
    draft.statements.append(
        f"The difference is {gap.cell(row).text}; {draft.style.p_equals(row['pvalue'])}."
    )
    draft.describe(f"They were compared by {test}")
