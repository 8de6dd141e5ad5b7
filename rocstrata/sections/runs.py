"""Results over runs and folds, and the bootstrap's cross-check."""

import math

from rocstrata.report.markup import capital
from rocstrata.report.table import CellFormatter
from rocstrata.results.estimates import Refits
from rocstrata.results.runs import Bootstrap, FoldMeans, OverRuns
from rocstrata.sections.comparisons import described, show_differences
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import sidedness
from rocstrata.sections.tables import TableBuilder

_AS_GIVEN = (
    "Training seeds do not show how the models would compare if they were trained on other cases. "
    "If these runs are repeats of a cross-validation, add each case's fold."
)


@section.register
def _over_runs(part: OverRuns, draft: Draft) -> None:
    layout = part.layout
    kind = part.kind
    cells = draft.cells
    table = TableBuilder("Condition")
    for spread in part.spreads:
        name = draft.label(spread.key.reader or spread.key.condition)
        if spread.runs < 2:
            if layout.cases.runs > 1:
                draft.note(f"'{name}' has a single {kind}, so its result counts the cases alone.")
            continue
        line = table.add_line(name)
        line[f"{capital(kind)}s"] = cells.count(spread.runs)
        line["Mean"] = cells.number(spread.mean)
        line["SD"] = CellFormatter(draft.style.of_differences).number(spread.sd)
        line["Lowest"], line["Highest"] = cells.number(spread.lowest), cells.number(spread.highest)
    title = f"{capital(draft.names(layout).quantity)} over the {kind}s"
    draft.show(f"{kind}s", title, table, ["SD = standard deviation."], main=layout.is_first_measure)
    if layout.cases.is_imputed:
        draft.describe("Estimates were pooled over the imputations by Rubin's rules")
        return
    draft.describe("Estimates are means over the iterations")
    draft.describe(
        "Their intervals and tests count the variation between cases and that between iterations "
        f"(adapted from {draft.cite('Hillis 2014')})"
    )
    if not draft.has_refits:
        draft.note(_AS_GIVEN)


@section.register
def _refits(part: Refits, draft: Draft) -> None:
    draft.has_refits, k = True, part.folds
    source = draft.cite("Nadeau and Bengio 2003")
    if part.kind == "fold scores":
        draft.describe(f"Each score was that of a fold of {k:g}-fold cross-validation")
        draft.describe(
            f"As their training sets overlap, the variance of a mean was (1/{k:g} + 1/{k - 1:g}) "
            f"times that of all the folds' scores ({source})"
        )
        draft.note(
            f"The test allows for the overlapping training sets of {k:g}-fold cross-validation. If "
            "there were fewer folds, give the repeats a column of their own."
        )
        return
    parts = f"{k:g} folds" if part.kind == "folds" else "random splits"
    where = "comparisons between them" if part.between_models_only else "intervals and tests"
    draft.describe(f"The models were refitted on {parts}")
    draft.describe(
        f"Because their training sets overlap, the variance for {where} was that of one "
        f"cross-validation multiplied by 1 + k/(k − 1), with k = {k:.3g} (adapted from {source})"
    )
    draft.note(
        f"The models were refitted on {parts}, so {where} allow for the overlap of their training "
        "sets."
    )


@section.register
def _fold_means(part: FoldMeans, draft: Draft) -> None:
    names = draft.names(part.layout)
    table = TableBuilder("Condition")
    for row in part.rows:
        line = table.add_line(names.condition(row.key))
        if row.pooled is not None:
            line["Pooled"] = draft.cells.number(row.pooled)
        line[f"Mean over folds ({draft.ci})"] = draft.cells.interval(*row.interval)
    title = f"{capital(names.quantity)}, pooled and by fold"
    draft.show("fold_means", title, table, main="fold" in draft.options.given)
    for pairs in part.families:
        family, name = described(draft, part.layout, pairs), "fold_comparisons"
        subject = f"{family.quantity} {family.title}, as means over folds"
        show_differences(draft, {(): family}, name, subject, (), [family.sidedness], source=name)


@section.register
def _bootstrap(part: Bootstrap, draft: Draft) -> None:
    names, options = draft.names(part.layout), draft.options
    style, quantity = draft.style.sided(part.hypothesis.alternative), names.compared_quantity
    null = part.hypothesis.null + (1 if part.is_ratio else 0)
    table = TableBuilder(f"{capital(quantity)} or {'ratio' if part.is_ratio else 'difference'}")
    for row in part.rows:
        name, cells = names.name(row.key), CellFormatter(style)
        if row.versus.condition:
            name, cells = f"{name} vs {names.name(row.versus)}", CellFormatter(style.of_differences)
        value, low, high = row.effect
        why = "The resamples do not vary, so they give no interval." if math.isnan(low) else ""
        line = table.add_line(name)
        line[f"Estimate ({draft.ci})"] = cells.interval(value, low, high, why, null)
        if not math.isnan(row.pvalue):
            line["p"] = cells.pvalue(row.pvalue)
        line["Resamples"] = cells.count(row.resamples)
    footnotes = [
        f"Percentile intervals and unadjusted p from resampling {part.resampled}, with separate "
        "fits. The trained models are taken as given. Resamples that give no value, as where a "
        "group lacks a class, are not counted, nor is a test made that has too few of them to "
        "reject."
    ]
    if part.is_ratio:
        footnotes.append("An infinite value counts, but the ratio of two has no value.")
    footnotes.append(sidedness(part.hypothesis, is_ratio=part.is_ratio))
    draft.show("bootstrap", f"Bootstrap cross-check of {quantity}", table, footnotes, main=True)
    draft.closing.append(
        f"As a cross-check, {part.resampled} were resampled {options.bootstrap:,} times (seed "
        f"{options.seed})."
    )
