"""Differences between modalities, or between a standalone model and the readers."""

import math
from dataclasses import replace

from rocstrata.inference.estimate import Status
from rocstrata.inference.families import pairs_of
from rocstrata.inference.keys import ALL
from rocstrata.inference.readers import ReaderAnova
from rocstrata.report.table import Cell, sentence
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.overall import TEST_COLUMNS
from rocstrata.unsplit.sections.pair_tables import PairTables
from rocstrata.unsplit.sections.pairwise import (
    COLUMNS,
    Pairwise,
    add_drawings,
    comparison_row,
    pair_findings,
    sidedness,
    warn_of_direction,
)
from rocstrata.unsplit.sections.readers.estimates import EFFECTS, NO_SPREAD, hypothesis_of
from rocstrata.unsplit.sections.readers.panel import Panel, spoken

_COMPONENTS = {
    "var_reader": "Reader",
    "var_modality_reader": "Modality × reader",
    "var_error": "Error (cases)",
    "cov1": "Cov1",
    "cov2": "Cov2",
    "cov3": "Cov3",
}
_COVARIANCES = {"influence": "influence values", "jackknife": "the jackknife"}


def add_contrasts(draft: Draft, panels: list[Panel]) -> Pairwise | None:
    """Of all cases, or as one family over the groups of a factor."""
    options, first = draft.options, panels[0]
    draft.add("comparisons", [], COLUMNS)
    draft.add("tests", [], TEST_COLUMNS)
    effects = (
        f"taking {EFFECTS[options.fixed]}, with covariances from {_COVARIANCES[options.covariance]}"
    )
    cited = "Obuchowski and Rockette 1995; Hillis 2007" + ("; Hillis 2014" if first.nested else "")
    draft.methods.append(
        f"Differences between readers' means were tested by the Obuchowski-Rockette method "
        f"({cited}), {effects}."
        if first.contrasts()
        else f"Readers' means were analyzed {effects}."
    )
    if not first.contrasts():
        draft.notes.append(
            "There is one modality, so nothing is compared. To compare one reader or model with "
            "the others, pass --standalone NAME."
        )
        draft.note_idle(("adjust", "alternative", "margin", "reference"), "nothing is compared")
        return None
    hypothesis, whole = hypothesis_of(options, first.measure), first.place.group == ALL
    kind, rows, names = "model" if first.standalone else "modality", [], []
    for panel in panels:
        anovas = {
            scope: panel.anova(list(sides.values()), on_logs=panel.is_ratio)
            for scope, sides in panel.contrasts().items()
        }
        for sides in panel.contrasts().values():
            labels = list(sides)
            for i, j in pairs_of(labels, options.reference):
                result = panel.compare(list(sides.values()), i, j).tested(hypothesis)
                if math.isnan(result.pvalue):
                    result = replace(result, status=Status.DEGENERATE, reason=NO_SPREAD)
                x, y = (panel.place.changed(condition=labels[k]) for k in (i, j))
                row = comparison_row(x, y, result, options.confidence_level)
                rows.append(row | {"cutoff": panel.cutoff.label} if panel.cutoff else row)
                group = "" if whole else f"{panel.place.group}: "
                names.append((group + spoken(kind, labels[i]), spoken(kind, labels[j])))
        _add_global_tests(draft if whole else draft.data_only(), panel, anovas)
        _add_components(draft if whole else draft.data_only(), panel, anovas)
    title = "between the model and the readers" if first.standalone else "between modalities"
    family = Pairwise(
        draft,
        rows,
        names,
        title if whole else f"{title}, by {first.place.factor}",
        f"mean {first.quantity}",
        hypothesis,
    )
    draft.add("comparisons", rows)
    footnotes = [
        f"By the Obuchowski-Rockette method, {effects}.",
        sidedness(hypothesis, first.is_ratio),
    ]
    draft.closing.append(sidedness(hypothesis, first.is_ratio) or "Tests were two-sided.")
    tables = PairTables.of(family)
    tables.show_differences(
        "differences", footnotes, main=len(rows) > 1 or bool(first.standalone) or not whole
    )
    if len(family.tested) < len(rows):
        draft.notes.append(f"Not every difference is tested: {NO_SPREAD}.")
    if whole:
        if not first.standalone:
            warn_of_direction(family)
        tables.show_matrix("Modality", footnotes)
        add_drawings(draft, [family])
        draft.findings += pair_findings([family], "modalities")
    return family


def anova_row(name: str, panel: Panel, anova: ReaderAnova | None) -> Row:
    test = (
        anova.modality_test()
        if anova
        else dict.fromkeys(("statistic", "df", "df2", "pvalue"), math.nan)
    )
    return {
        "test": name,
        **panel.columns,
        **test,
        "reason": NO_SPREAD if math.isnan(test["pvalue"]) else "",
        "inference": "classical",
    }


def show_anova_tests(
    draft: Draft, name: str, title: str, rows: dict[str, Row], footnote: str
) -> None:
    cells, body = draft.cells, []
    for label, row in rows.items():
        second, why = (
            "" if math.isnan(row["df2"]) else f", {draft.style.number(row['df2'], 1)}",
            sentence(row["reason"]),
        )
        df = Cell() if math.isnan(row["df"]) else Cell(f"{row['df']}{second}", numeric=True)
        body.append(
            [
                Cell(label),
                cells.number(row["statistic"], why, 2),
                df,
                cells.pvalue(row["pvalue"], why),
            ]
        )
    header = ["Test", "χ²" if draft.options.fixed == "readers" else "F", "df", "p"]
    draft.add("tests", rows.values())
    draft.show(name, title, header, body, [f"{footnote}; df = degrees of freedom."], source="tests")


def _add_global_tests(draft: Draft, panel: Panel, anovas: dict[str | None, ReaderAnova]) -> None:
    label = "Model against readers" if panel.standalone else "Modality"
    rows = {
        f"{label} in {scope}" if scope else label: anova_row("modality", panel, anova)
        | {"condition": scope}
        for scope, anova in anovas.items()
    }
    show_anova_tests(
        draft,
        "tests",
        f"Global test of {panel.quantity}",
        rows,
        "The hypothesis is that the means are equal",
    )


def _add_components(draft: Draft, panel: Panel, anovas: dict[str | None, ReaderAnova]) -> None:
    draft.add(
        "variance_components",
        [
            {"condition": scope, "component": name, "value": value} | panel.columns
            for scope, anova in anovas.items()
            for name, value in anova.components.items()
        ],
    )
    body = [
        [Cell(label), *(draft.cells.number(a.components[name], digits=6) for a in anovas.values())]
        for name, label in _COMPONENTS.items()
        if all(name in anova.components for anova in anovas.values())
    ]
    header = ["Component", *(scope or "Estimate" for scope in anovas)]
    footnote = (
        "Cov1, Cov2, Cov3 = covariance of two estimates that share only the reader, only the "
        "modality, or neither. An estimate can be negative."
    )
    draft.show(
        "variance_components",
        f"Variance components of {'the log of ' * panel.is_ratio}{panel.quantity}",
        header,
        body,
        [footnote],
    )
