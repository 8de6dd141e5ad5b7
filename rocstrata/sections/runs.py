"""Results over runs and folds, and the bootstrap's cross-check."""

import math

from rocstrata.phrases import plural, span
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import CellFormatter
from rocstrata.results.estimates import Refits
from rocstrata.results.runs import Bootstrap, FoldMeans, OverRuns
from rocstrata.sections.comparisons import show_differences
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.tables import TableBuilder

_ONLY_SEEDS = (
    "Training seeds do not show how the models would compare if they were trained on other cases. "
    "If these runs are repeats of a cross-validation, add each case's fold."
)


@section.register
def _over_runs(part: OverRuns, draft: Draft) -> None:
    layout = part.layout
    kind = "imputation" if layout.cases.is_imputed else draft.nouns.run
    cells = draft.cells
    table = TableBuilder(capital(draft.nouns.model()))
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
    draft.show(f"{part.kind}s", title, table, ["SD: standard deviation."])
    if layout.cases.is_imputed:
        draft.describe(Place.DESIGN, "estimates were pooled over the imputations by Rubin's rules")
        return
    count = span([spread.runs for spread in part.spreads])
    draft.describe(
        Place.DESIGN,
        f"estimates were means over {count} {plural(kind)}, and intervals and tests allowed for "
        f"the variation among {draft.nouns.units} and among {plural(kind)}",
    )
    if not draft.has_refits:
        draft.note(_ONLY_SEEDS)


@section.register
def _refits(part: Refits, draft: Draft) -> None:
    draft.has_refits, k = True, part.folds
    if part.kind == "fold scores":
        draft.describe(
            Place.DESIGN,
            f"each score came from one fold of {k:g}-fold cross-validation; because the training "
            f"sets overlap, the variance of a mean was (1/{k:g} + 1/{k - 1:g}) times that of the "
            "folds' scores (Nadeau and Bengio 2003)",
        )
        draft.note(
            f"The test allows for the overlapping training sets of {k:g}-fold cross-validation. If "
            "there were fewer folds, give the repeats a column of their own."
        )
        return
    parts = f"{k:g} folds" if part.kind == "folds" else "random splits"
    where = "comparisons between them" if part.between_models_only else "intervals and tests"
    draft.describe(
        Place.DESIGN,
        f"the models were refitted on {parts}; because their training sets overlap, the variance "
        f"for {where} was multiplied by 1 + k/(k − 1), with k = {k:.3g} (adapted from Nadeau and "
        "Bengio 2003)",
    )
    draft.note(
        f"The models were refitted on {parts}, so {where} allow for the overlap of their training "
        "sets."
    )


@section.register
def _fold_means(part: FoldMeans, draft: Draft) -> None:
    names = draft.names(part.layout)
    table = TableBuilder(capital(names.noun))
    for row in part.rows:
        line = table.add_line(names.condition(row.key))
        if row.pooled is not None:
            line["Pooled"] = draft.cells.number(row.pooled)
        line[f"Mean over folds ({draft.ci})"] = draft.cells.interval(*row.interval)
    title = f"{capital(names.quantity)}, pooled and by fold"
    draft.show("fold_means", title, table, main="fold" in draft.options.given, topic="overall")
    for pairs in part.families:
        family, name = PrintedFamily(draft, part.layout, pairs), "fold_comparisons"
        subject = f"{family.quantity} {family.title}, as means over folds"
        show_differences(draft, {(): family}, name, subject, source=name)


@section.register
def _bootstrap(part: Bootstrap, draft: Draft) -> None:
    names, options = draft.names(part.layout), draft.options
    style, quantity = draft.style.sided(part.hypothesis.alternative), names.compared_quantity
    null = part.hypothesis.null + (1 if part.is_ratio else 0)
    table = TableBuilder(f"{capital(quantity)} or {'ratio' if part.is_ratio else 'difference'}")
    for row in part.rows:
        name, cells = names.name(row.key), CellFormatter(style)
        value, low, high = row.effect
        if row.versus.condition:
            sides, cells = [name, names.name(row.versus)], CellFormatter(style.of_differences)
            is_of_models = row.key.group == row.versus.group
            if is_of_models and draft.direction.is_reversed(row.key, row.versus):
                sides.reverse()
                value, low, high = row.effect.reversed(is_ratio=part.is_ratio)
            name = " vs ".join(sides)
        why = "The resamples do not vary, so they give no interval." if math.isnan(low) else ""
        line = table.add_line(name)
        line[f"Estimate ({draft.ci})"] = cells.interval(value, low, high, why, null)
        if not math.isnan(row.pvalue):
            line[style.p] = cells.pvalue(row.pvalue)
        line["Resamples"] = cells.count(row.resamples)
    footnotes = [
        f"Percentile intervals and unadjusted p-values from resampling {part.resampled}, with "
        "separate fits and without retraining. Resamples that gave no value are not counted, and "
        "no test is given if too few remained."
    ]
    if part.is_ratio:
        footnotes.append("An infinite value counts, but the ratio of two such values has none.")
    if part.hypothesis.alternative != "two-sided":
        footnotes.append(f"Tests are one-sided, at a significance level of {style.alpha:g}.")
    check = f"as a cross-check, {part.resampled} were resampled {options.bootstrap:,} times"
    title, steps = f"Bootstrap cross-check of {quantity}", [Step(Place.CHECKS, check)]
    draft.show("bootstrap", title, table, footnotes, main=True, methods=steps)
