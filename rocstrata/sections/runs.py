"""The spread between runs, and the mean over folds beside the pooled estimate."""

from collections.abc import Sequence
from dataclasses import replace

from rocstrata.errors import Caution, listing
from rocstrata.report.table import capital
from rocstrata.results import Row
from rocstrata.results.comparisons import FoldMeans
from rocstrata.results.estimates import Runs
from rocstrata.sections.columns import text
from rocstrata.sections.comparisons import described
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import named_tests
from rocstrata.sections.pair_tables import PairTables

_AS_GIVEN = (
    "A comparison over folds, repeats or seeds does not show how the models would compare if they "
    "were trained on other cases, since all its training sets come from one pool."
)
_REFITTED = Caution(
    "These models were refitted on parts of one data set, so their training sets overlap. Tests "
    "between such models reject 8 to 15% of true hypotheses at a stated 5%, and no correction is "
    "known to mend that. Confirm a difference on a separate test set."
)
_CONDITION = text("Condition", lambda row: row.key.condition)


@section.register
def _runs(part: Runs, draft: Draft) -> None:
    layout, kind, make = part.layout, part.kind, draft.columns
    for row in part.spreads:
        if row["runs"] < 2 <= layout.census.runs:
            name = row.key.condition
            draft.notes.append(
                f"'{name}' has a single {kind}, so its result counts the cases alone."
            )
    columns = [_CONDITION, make.count(f"{capital(kind)}s", "runs")]
    columns += [make.number(name, name.lower()) for name in ("Mean", "Lowest", "Highest")]
    columns.insert(-2, make.of_differences.number("SD", "sd"))
    rows = [row for row in part.spreads if row["runs"] > 1]
    title = f"{capital(layout.quantity)} over the {kind}s"
    footnotes = ["SD = standard deviation."]
    draft.show(f"{kind}s", title, columns, rows, footnotes, main=layout.is_first_measure)
    if layout.census.is_imputed:
        draft.describe("Estimates were pooled over the imputations by Rubin's rules")
        return
    draft.describe(
        "Estimates are means over the iterations. Their intervals and tests count the variation "
        f"between cases and that between iterations (adapted from {draft.cite('Hillis 2014')})"
    )
    draft.notes.append(_REFITTED if part.are_refitted and len(layout.conditions) > 1 else _AS_GIVEN)


@section.register
def _fold_means(part: FoldMeans, draft: Draft) -> None:
    layout, make = part.layout, draft.columns
    draft.notes.append(_REFITTED if len(layout.conditions) > 1 else _AS_GIVEN)
    columns = [_CONDITION, make.number("Pooled", "pooled")]
    columns.append(make.interval(f"Mean over folds ({draft.ci})"))
    title = f"{capital(layout.quantity)}, pooled and by fold"
    is_main = "fold" in draft.options.given or bool(part.apart)
    draft.show("fold_means", title, columns, part.rows, main=is_main)
    for family in (described(draft, layout, pairs) for pairs in part.families):
        titled = replace(family, title=f"{family.title}, as means over folds")
        footnotes = [*named_tests(family.pairs.tested), family.sidedness]
        PairTables.of(titled, "fold_comparisons").show_differences("fold_comparisons", footnotes)
    if part.apart:
        _warn_of_offsets(draft, layout.quantity, part.apart)


def _warn_of_offsets(draft: Draft, quantity: str, rows: Sequence[Row]) -> None:
    number = draft.style.number
    apart = [
        f"'{row.key.condition}' ({number(row['pooled'])} pooled, "
        f"{number(row['estimate'])} over folds)"
        for row in rows
    ]
    warning = (
        f"Pooled {quantity} disagrees with its mean over the folds (--fold) for "
        f"{listing(apart, most=4, quote=False)}. Scores that shift from fold to fold do that; "
        "trust the mean over folds."
    )
    draft.notes.append(Caution(warning))
