"""Differences between modalities, or between a standalone model and the readers."""

import math

import numpy as np

from rocstrata.analysis.comparisons import COLUMNS, sidedness
from rocstrata.analysis.draft import Draft, Row
from rocstrata.analysis.families import check_reference, pairs_of
from rocstrata.analysis.groups import area_name
from rocstrata.analysis.overall import TEST_COLUMNS
from rocstrata.analysis.pair_tables import PairTables
from rocstrata.analysis.pairwise import Pairwise, add_drawings, pair_finding
from rocstrata.analysis.readers.estimates import EFFECTS, NO_SPREAD
from rocstrata.analysis.readers.panel import Key, Panel, spoken
from rocstrata.analysis.strata import ALL
from rocstrata.options import Options
from rocstrata.report.table import Cell, sentence
from rocstrata.roc.comparison import Hypothesis, design_of
from rocstrata.roc.readers import Estimate, ReaderAnova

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
            key: Row = {
                "condition_x": names[i],
                "group_x": ALL,
                "condition_y": names[j],
                "group_y": ALL,
            }
            counts = _overlap(panel, sides[names[i]], sides[names[j]])
            key |= {"estimate_x": anova.areas[i].mean(), "estimate_y": anova.areas[j].mean()}
            rows.append(key | counts | _test(anova.difference(i, j), hypothesis, options))
    title = "between the model and the readers" if panel.standalone else "between modalities"
    kind = "model" if panel.standalone else "modality"
    pairs = [(spoken(kind, row["condition_x"]), spoken(kind, row["condition_y"])) for row in rows]
    family = Pairwise(
        draft, rows, pairs, options.adjust, title, f"mean {area_name(options.model)}", hypothesis
    )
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
    draft.findings += pair_finding([family], "mean areas")


def _designs(panel: Panel) -> dict[str | None, dict[str, list[Key]]]:
    """Each analysis of variance, with its rows. A standalone model stands in for every reader."""
    if not panel.standalone:
        return {None: {modality: panel.keys(modality) for modality in panel.modalities}}
    several = len(panel.modalities) > 1
    return {
        modality if several else None: {
            key[1]: [key] * len(panel.readers),
            "readers" + f" in {modality}" * several: panel.keys(modality),
        }
        for modality, key in panel.standalone.items()
    }


def _overlap(panel: Panel, first: list[Key], second: list[Key]) -> Row:
    read = np.zeros((2, len(first), len(panel.cases.truth)), dtype=bool)
    for side, keys in zip(read, (first, second), strict=True):
        for line, key in zip(side, keys, strict=True):
            line[panel.estimates[key]._ranking.order] = True
    shared = int(read.any(axis=1).all(axis=0).sum())
    return {"n_shared": shared, "design": design_of(shared, int((read[0] ^ read[1]).sum()))}


def _test(difference: Estimate, hypothesis: Hypothesis, options: Options) -> Row:
    statistic, pvalue = difference.test(hypothesis.null, hypothesis.alternative)
    low, high = difference.interval(options.confidence_level)
    return {
        "method": "obuchowski_rockette",
        "status": "degenerate" if math.isnan(pvalue) else "ok",
        "difference": difference.value,
        "se": difference.se,
        "ci_low": low,
        "ci_high": high,
        "statistic": statistic,
        "pvalue": pvalue,
        "df": difference.df,
        "reason": NO_SPREAD * math.isnan(low),
    }


def _add_global_tests(
    draft: Draft, anovas: dict[str | None, ReaderAnova], options: Options
) -> None:
    cells, body = draft.cells, []
    for scope, anova in anovas.items():
        test = anova.modality_test()
        reason = NO_SPREAD * math.isnan(test["pvalue"])
        draft.add(
            "tests",
            [{"test": "modality", "condition": scope, "group": ALL, **test, "reason": reason}],
        )
        second = "" if math.isnan(test["df2"]) else f", {draft.style.number(test['df2'], 1)}"
        label = "Model against readers" if options.standalone else "Modality"
        body.append(
            [
                Cell(label + f" in {scope}" * bool(scope)),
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
