"""Differences between modalities, or between a standalone model and the readers."""

import math
from dataclasses import replace

import numpy as np

from rocstrata.inference.comparison import Comparison, Hypothesis, design_of
from rocstrata.inference.estimate import Status
from rocstrata.inference.families import check_reference, pairs_of
from rocstrata.inference.grid import ALL
from rocstrata.inference.grid import Key as GridKey
from rocstrata.inference.readers import ReaderAnova
from rocstrata.options import Options
from rocstrata.report.table import Cell, sentence
from rocstrata.sections.draft import Draft
from rocstrata.sections.overall import TEST_COLUMNS
from rocstrata.sections.pair_tables import PairTables
from rocstrata.sections.pairwise import (
    COLUMNS,
    Pairwise,
    add_drawings,
    comparison_row,
    pair_findings,
    sidedness,
)
from rocstrata.sections.readers.estimates import EFFECTS, NO_SPREAD
from rocstrata.sections.readers.panel import Key, Panel, spoken
from rocstrata.sections.view import label_of

_COMPONENTS = {
    "var_reader": "Reader",
    "var_modality_reader": "Modality × reader",
    "var_error": "Error (cases)",
    "cov1": "Cov1",
    "cov2": "Cov2",
    "cov3": "Cov3",
}
_COVARIANCES = {"influence": "influence values", "jackknife": "the jackknife"}


def add_contrasts(draft: Draft, panel: Panel, options: Options) -> None:
    check_reference(options.reference, [] if panel.standalone else panel.modalities)
    draft.add("comparisons", [], COLUMNS)
    draft.add("tests", [], TEST_COLUMNS)
    method = (
        f"the Obuchowski-Rockette method (Obuchowski and Rockette 1995; Hillis 2007), taking "
        f"{EFFECTS[options.fixed]}, with covariances from {_COVARIANCES[options.covariance]}"
    )
    draft.methods.append(f"The areas of {len(panel.readers)} readers were analyzed by {method}.")
    if len(panel.modalities) == 1 and not panel.standalone:
        draft.notes.append(
            "There is one modality, so nothing is compared. To compare one reader or model with "
            "the others, pass --standalone NAME."
        )
        draft.note_idle(("adjust", "alternative", "margin", "reference"), "nothing is compared")
        return
    hypothesis = Hypothesis("auc", options.alternative, options.margin)
    rows, anovas = [], {}
    for scope, sides in _designs(panel).items():
        anovas[scope] = anova = panel.anova(list(sides.values()), options)
        names = list(sides)
        for i, j in pairs_of(names, options.reference):
            result = _compared(panel, anova, list(sides.values()), i, j).tested(hypothesis)
            if math.isnan(result.pvalue):
                result = replace(result, status=Status.DEGENERATE, reason=NO_SPREAD)
            rows.append(
                comparison_row(
                    GridKey(names[i]), GridKey(names[j]), result, options.confidence_level
                )
            )
    title = "between the model and the readers" if panel.standalone else "between modalities"
    kind = "model" if panel.standalone else "modality"
    pairs = [(spoken(kind, row["condition_x"]), spoken(kind, row["condition_y"])) for row in rows]
    family = Pairwise(draft, rows, pairs, title, f"mean {label_of(panel.measure)}", hypothesis)
    draft.add("comparisons", rows)
    footnotes = [f"Test: {method}.", sidedness(hypothesis)]
    draft.methods.append(sidedness(hypothesis) or "Tests were two-sided.")
    tables = PairTables.of(family)
    tables.show_differences("differences", footnotes)
    tables.show_matrix("Modality", footnotes)
    if len(family.tested) < len(rows):
        draft.notes.append(f"Not every difference is tested: {NO_SPREAD}.")
    _add_global_tests(draft, anovas, options)
    _add_components(draft, anovas)
    add_drawings(draft, [family])
    draft.findings += pair_findings([family], "modalities")


def _designs(panel: Panel) -> dict[str | None, dict[str, list[Key]]]:
    """Each analysis of variance, with its rows. A standalone model stands in for every reader."""
    if not panel.standalone:
        return {None: {modality: panel.keys(modality) for modality in panel.modalities}}
    several = len(panel.modalities) > 1
    return {
        modality if several else None: {
            key[1]: [key] * len(panel.readers),
            "readers" + (f" in {modality}" if several else ""): panel.keys(modality),
        }
        for modality, key in panel.standalone.items()
    }


def _compared(
    panel: Panel, anova: ReaderAnova, sides: list[list[Key]], i: int, j: int
) -> Comparison:
    x, y = (np.array([panel.estimates[key].members for key in sides[k]]) for k in (i, j))
    total, contrast = panel.cases.cohort.total, anova.difference(i, j)
    read_x, read_y = x.max(axis=0), y.max(axis=0)
    return Comparison(
        design=design_of(total(read_x & read_y), int((x ^ y).sum())),
        method="obuchowski_rockette",
        value_x=float(anova.areas[i].mean()),
        value_y=float(anova.areas[j].mean()),
        se=contrast.se,
        n_shared=total(read_x & read_y),
        n_x_only=total(read_x & ~read_y),
        n_y_only=total(read_y & ~read_x),
        contrast=contrast,
    )


def _add_global_tests(
    draft: Draft, anovas: dict[str | None, ReaderAnova], options: Options
) -> None:
    cells, body = draft.cells, []
    for scope, anova in anovas.items():
        test = anova.modality_test()
        reason = NO_SPREAD if math.isnan(test["pvalue"]) else ""
        draft.add(
            "tests",
            [{"test": "modality", "condition": scope, "group": ALL, **test, "reason": reason}],
        )
        second = "" if math.isnan(test["df2"]) else f", {draft.style.number(test['df2'], 1)}"
        label = "Model against readers" if options.standalone else "Modality"
        body.append(
            [
                Cell(label + (f" in {scope}" if scope else "")),
                cells.number(test["statistic"], sentence(reason), 2),
                Cell(f"{test['df']}{second}", numeric=True),
                cells.pvalue(test["pvalue"], sentence(reason)),
            ]
        )
    header = ["Test", "χ²" if options.fixed == "readers" else "F", "df", "p"]
    footnote = "The hypothesis is that the mean areas are equal; df = degrees of freedom."
    draft.show("tests", "Global test", header, body, [footnote])


def _add_components(draft: Draft, anovas: dict[str | None, ReaderAnova]) -> None:
    draft.add(
        "variance_components",
        [
            {"condition": scope, "component": name, "value": value}
            for scope, anova in anovas.items()
            for name, value in anova.components.items()
        ],
    )
    body = [
        [Cell(label), *(draft.cells.number(a.components[name], digits=6) for a in anovas.values())]
        for name, label in _COMPONENTS.items()
    ]
    header = ["Component", *(scope or "Estimate" for scope in anovas)]
    footnote = (
        "Cov1, Cov2, Cov3 = covariance of two areas that share only the reader, only the modality, "
        "or neither. An estimate can be negative."
    )
    draft.show("variance_components", "Variance components", header, body, [footnote])
