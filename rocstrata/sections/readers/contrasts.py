"""Differences between modalities, or between a standalone model and the readers."""

import math
from collections.abc import Mapping
from functools import partial

from rocstrata.report.table import Cell
from rocstrata.results import Row
from rocstrata.results.readers import ReaderContrasts
from rocstrata.sections.columns import Column, text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.pair_figures import draw_pairs
from rocstrata.sections.pair_tables import PairTables
from rocstrata.sections.readers.words import EFFECTS, WITH_RUNS, method_of, spoken
from rocstrata.sections.verdicts import pair_statements, warn_of_direction

_COMPONENTS = {
    "var_reader": "Reader",
    "var_modality_reader": "Modality × reader",
    "var_error": "Error (cases)",
    "cov1": "Cov1",
    "cov2": "Cov2",
    "cov3": "Cov3",
}
_COVARIANCES = {
    "influence": "covariances from influence values",
    "jackknife": "covariances from the jackknife",
    "u-statistic": "each reader weighted by the pairs of cases read",
}


def family_of(draft: Draft, part: ReaderContrasts) -> PrintedFamily:
    panel = part.panel
    title = "between the model and the readers" if panel.model else "between modalities"
    title += f", by {panel.place.factor}" * (not panel.is_whole)
    names = partial(spoken, "model" if panel.model else "modality")
    return PrintedFamily(draft, part.pairs, title, f"mean {panel.quantity}", names)


@section.register
def _contrasts(part: ReaderContrasts, draft: Draft) -> None:
    panel, pairs, options = part.panel, part.pairs, draft.options
    effects = (
        f"taking {EFFECTS[options.fixed]}, with "
        f"{_COVARIANCES[options.covariance]}{WITH_RUNS * panel.has_runs}"
    )
    sources = ["Obuchowski and Rockette 1995", "Hillis 2007", *["Hillis 2014"] * panel.nested]
    if options.covariance == "u-statistic":
        sources = ["Gallas et al. 2009", "Obuchowski et al. 2012"]
        draft.describe("Variances of the readers' means were iMRMC's unbiased ones", sources)
    if not pairs.rows:
        draft.describe(f"Readers' means were analyzed {effects}")
        draft.notes.append(
            "There is one modality, so nothing is compared. To compare one reader or model with "
            "the others, pass --standalone NAME."
        )
        return
    draft.describe(
        f"Differences between readers' means were tested by {method_of(draft)} "
        f"({draft.cite(*sources)}), {effects}"
    )
    if panel.is_whole and part.tests:
        _show_global_tests(draft, part)
        _show_components(draft, part)
    family = family_of(draft, part)
    family.describe_adjustment()
    family.describe_sides(f"the readers' mean {panel.quantity}")
    footnotes = [f"By {method_of(draft)}, {effects}.", family.sidedness]
    tables = PairTables.of(family)
    is_main = len(pairs.rows) > 1 or bool(panel.model) or not panel.is_whole
    tables.show_differences("differences", footnotes, main=is_main)
    untested = (row for row in pairs.rows if math.isnan(row["pvalue"]))
    draft.notes += [f"Not every difference is tested: {row['reason']}." for row in untested]
    if panel.is_whole:
        if not panel.model:
            warn_of_direction(family)
        tables.show_matrix("Modality", footnotes)
        draw_pairs(draft, [family])
        draft.statements += pair_statements([family], "modalities")


def show_anova_tests(
    draft: Draft, name: str, title: str, rows: Mapping[str, Row], footnote: str
) -> None:
    def df(row: Row) -> Cell:
        second = "" if math.isnan(row["df2"]) else f", {draft.style.number(row['df2'], 1)}"
        return Cell() if math.isnan(row["df"]) else Cell(f"{row['df']}{second}", numeric=True)

    is_chi = draft.options.fixed == "readers" and all(math.isnan(r["df2"]) for r in rows.values())
    columns = [
        text("Test", lambda row: row["label"]),
        draft.columns.number("χ²" if is_chi else "F", "statistic", digits=2),
        Column("df", df),
        draft.columns.pvalue(),
    ]
    lines = [row | {"label": label} for label, row in rows.items()]
    footnotes = [f"{footnote}; df = degrees of freedom."]
    draft.show(name, title, columns, lines, footnotes, source="tests")


def _show_global_tests(draft: Draft, part: ReaderContrasts) -> None:
    label = "Model against readers" if part.panel.model else "Modality"
    rows = {" in ".join(filter(None, [label, row["condition"]])): row for row in part.tests}
    title = f"Global test of {part.panel.quantity}"
    show_anova_tests(draft, "tests", title, rows, "The hypothesis is that the means are equal")


def _show_components(draft: Draft, part: ReaderContrasts) -> None:
    by_scope: dict[str, dict[str, Row]] = {}
    for row in part.components:
        by_scope.setdefault(row["condition"] or "Estimate", {})[row["component"]] = row
    columns = [text("Component", _COMPONENTS.__getitem__)]
    for scope, rows in by_scope.items():
        columns.append(draft.columns.number(scope, "value", digits=6).of(rows.get))
    names = [name for name in _COMPONENTS if all(name in rows for rows in by_scope.values())]
    footnote = (
        "Cov1, Cov2, Cov3 = covariance of two estimates that share only the reader, only the "
        "modality, or neither. An estimate can be negative."
    )
    title = f"Variance components of {'the log of ' * part.pairs.is_ratio}{part.panel.quantity}"
    draft.show("variance_components", title, columns, names, [footnote])
