"""The spread between runs, and the mean over folds beside the pooled estimate."""

from dataclasses import replace

from rocstrata.report.table import capital
from rocstrata.results.comparisons import FoldMeans
from rocstrata.results.estimates import Refits, Runs
from rocstrata.sections.columns import text
from rocstrata.sections.comparisons import described
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import named_tests
from rocstrata.sections.pair_tables import PairTables

_AS_GIVEN = (
    "Training seeds do not show how the models would compare if they were trained on other cases. "
    "If these runs are repeats of a cross-validation, add each case's fold."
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
    if not draft.has_refits:
        draft.notes.append(_AS_GIVEN)


@section.register
def _refits(part: Refits, draft: Draft) -> None:
    draft.has_refits, k = True, part.folds
    source = draft.cite("Nadeau and Bengio 2003")
    if part.kind == "fold scores":
        draft.describe(
            f"Each score was that of a fold of {k:g}-fold cross-validation. As their training sets "
            f"overlap, the variance of a mean was (1/{k:g} + 1/{k - 1:g}) times that of all the "
            f"folds' scores ({source})"
        )
        draft.notes.append(
            f"The test allows for the overlapping training sets of {k:g}-fold cross-validation. If "
            "there were fewer folds, give the repeats a column of their own."
        )
        return
    parts = f"{k:g} folds" if part.kind == "folds" else "random splits"
    where = "comparisons between them" if part.between_models_only else "intervals and tests"
    draft.describe(
        f"The models were refitted on {parts}. Because their training sets overlap, the variance "
        f"for {where} was that of one cross-validation multiplied by 1 + k/(k − 1), with "
        f"k = {k:.3g} (adapted from {source})"
    )
    draft.notes.append(
        f"The models were refitted on {parts}, so {where} allow for the overlap of their training "
        "sets."
    )


@section.register
def _fold_means(part: FoldMeans, draft: Draft) -> None:
    layout, make = part.layout, draft.columns
    columns = [_CONDITION, make.number("Pooled", "pooled")]
    columns.append(make.interval(f"Mean over folds ({draft.ci})"))
    title = f"{capital(layout.quantity)}, pooled and by fold"
    is_main = "fold" in draft.options.given
    draft.show("fold_means", title, columns, part.rows, main=is_main)
    for family in (described(draft, layout, pairs) for pairs in part.families):
        titled = replace(family, title=f"{family.title}, as means over folds")
        footnotes = [*named_tests(family.pairs.tested), family.sidedness]
        PairTables.of(titled, "fold_comparisons").show_differences("fold_comparisons", footnotes)
