"""Groups of cases or of readers, and whether the modalities differ alike in all of them."""

from functools import partial

import pandas as pd

from rocstrata.report.drawing import Drawing
from rocstrata.report.table import capital
from rocstrata.results.readers import ReaderGroups, ReaderInteractions
from rocstrata.sections.columns import Column, text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.pair_figures import forest_point
from rocstrata.sections.readers.contrasts import family_of, show_anova_tests
from rocstrata.sections.readers.words import describe_panel, spoken
from rocstrata.sections.subgroups import state_interaction

_MOST_STATED = 3


@section.register
def _groups(part: ReaderGroups, draft: Draft) -> None:
    heading, make = part.strata.heading, draft.columns
    panels = {panel.place.group: panel for panel in part.panels}
    for name in part.strata.names:
        if name in panels:
            describe_panel(draft, panels[name])
        else:
            draft.notes.append(
                f"In {heading} = {name}, fewer than two readers have enough cases in every "
                "modality, so it has no row."
            )
    if not panels:
        return

    def means(modality: str) -> Column:
        column = make.interval(spoken("Modality", modality), why="")
        return column.of(lambda panel: panel.means.get(modality))

    columns = [
        text(heading, lambda panel: panel.place.group),
        Column("Readers", lambda panel: make.cells.count(panel.readers)),
        *map(means, dict.fromkeys(modality for panel in part.panels for modality in panel.means)),
    ]
    title = f"Mean {part.panels[0].quantity} ({draft.ci}) by {heading}"
    draft.show("groups", title, columns, part.panels, source="modalities", main=True)


@section.register
def _interactions(part: ReaderInteractions, draft: Draft) -> None:
    heading, quantity = part.strata.heading, part.contrasts.panel.quantity
    family = family_of(draft, part.contrasts)
    rows = {
        " vs ".join(spoken("modality", row[f"condition_{side}"]) for side in "xy"): row
        for row in part.rows
    }
    footnote = "The hypothesis is that the difference is the same in every group, not adjusted"
    title = f"Interaction with {heading} in {quantity}"
    show_anova_tests(draft, "interaction", title, rows, footnote)
    method = "the same method"
    if draft.options.covariance == "u-statistic":
        method = "the Obuchowski-Rockette method, with covariances from influence values,"
    draft.closing.append(
        f"Interactions were tested by {method} on each reader's difference between two modalities."
    )
    for label, row in list(rows.items())[:_MOST_STATED]:
        subject = f"The {family.pairs.word} in {quantity} ({label})"
        state_interaction(draft, subject, heading, row["pvalue"])
    if family.pairs.tested:
        what = capital(f"{family.pairs.word} in {family.quantity}")
        caption = f"{what} by {heading}, with its {draft.ci}."
        draft.draw("subgroups", Drawing(caption, partial(_figure, family, heading), what))


def _figure(family: PrintedFamily, heading: str) -> pd.DataFrame:
    return pd.DataFrame(
        forest_point(family, row) | {"panel": "", "name": family.name(row), "heading": heading}
        for row in family.pairs.tested
    )
