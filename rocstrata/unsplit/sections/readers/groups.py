"""Groups of cases or of readers, and whether the modalities differ alike in all of them."""

import math
from functools import partial

import pandas as pd

from rocstrata.inference.families import pairs_of
from rocstrata.inference.readers import ReaderAnova
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, capital
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.pairwise import Pairwise, forest_row
from rocstrata.unsplit.sections.readers.contrasts import add_contrasts, anova_row, show_anova_tests
from rocstrata.unsplit.sections.readers.estimates import add_rows
from rocstrata.unsplit.sections.readers.panel import Panel, Sum, anova_of, spoken
from rocstrata.unsplit.sections.subgroups import interaction_finding
from rocstrata.unsplit.sections.view import Strata


def add_groups(draft: Draft, strata: Strata, panels: list[Panel], *, by_reader: bool) -> None:
    if not panels:
        return
    first, body = panels[0], []
    modalities = list(dict.fromkeys(modality for panel in panels for modality in panel.lines))
    for panel in panels:
        means = {
            row["condition"]: draft.cells.interval(row["estimate"], row["ci_low"], row["ci_high"])
            for row in add_rows(draft, panel)[1]
        }
        body.append(
            [
                Cell(panel.place.group),
                draft.cells.count(len(panel.readers)),
                *(means.get(m, Cell()) for m in modalities),
            ]
        )
    header = [strata.heading, "Readers", *(spoken("Modality", m) for m in modalities)]
    draft.show(
        "groups",
        f"Mean {first.quantity} ({draft.ci}) by {strata.heading}",
        header,
        body,
        source="modalities",
        main=True,
    )
    tested = [p for p in panels if p.place.group != strata.missing and list(p.lines) == modalities]
    family = add_contrasts(draft, tested) if tested else None
    if family is None:
        return
    rows: dict[str, Row] = {}
    for scope, sides in tested[0].contrasts().items():
        names = list(sides)
        for i, j in pairs_of(names, draft.options.reference):
            anova = _interaction(tested, scope, names[i], names[j], by_reader)
            row = anova_row("interaction", first, anova) | {
                "group": None,
                "condition_x": names[i],
                "condition_y": names[j],
            }
            if anova is None:
                row["reason"] = (
                    "this design has no such test, or fewer than two groups share two readers"
                )
            rows[" vs ".join(spoken("modality", names[k]) for k in (i, j))] = row
    show_anova_tests(
        draft,
        "interaction",
        f"Interaction with {strata.heading} in {first.quantity}",
        rows,
        "The hypothesis is that the difference is the same in every group, not adjusted",
    )
    draft.closing.append(
        "Interactions were tested by the same method on each reader's difference between two "
        "modalities."
    )
    for label, row in list(rows.items())[:3]:
        if not math.isnan(row["pvalue"]):
            subject = f"The {family.word} in {first.quantity} ({label})"
            draft.findings.append(interaction_finding(draft, subject, strata, row["pvalue"]))
    if family.tested:
        what = f"{capital(family.word)} in {family.quantity}"
        draft.draw(
            "subgroups",
            Drawing(
                f"{what} by {strata.heading}, with its {draft.ci}.",
                partial(_figure, family, strata),
                capital(what),
            ),
        )


def _interaction(
    panels: list[Panel], scope: str | None, x: str, y: str, by_reader: bool
) -> ReaderAnova | None:
    """Groups take the place of modalities, and each reader's difference that of an estimate."""
    sides = [panel.contrasts()[scope] for panel in panels]
    on_logs = panels[0].is_ratio
    if len(panels) < 2:
        return None
    if panels[0].nested and not panels[0].standalone:
        if by_reader or len(panels) > 2:
            return None
        # Nested readers have no difference between modalities, but one between two groups.
        rows: list[list[Sum]] = [
            [{a: 1, b: -1} for a in sides[0][name] for b in sides[1][name] if a.reader == b.reader]
            for name in (x, y)
        ]
        return (
            anova_of(panels, rows, nested=True, on_logs=on_logs)
            if min(map(len, rows)) > 1
            else None
        )
    by_group = [
        {
            (a if len({k.reader for k in own[x]}) > 1 else b).reader: {a: 1.0, b: -1.0}
            for a, b in zip(own[x], own[y], strict=True)
        }
        for own in sides
    ]
    shared = [reader for reader in by_group[0] if all(reader in own for own in by_group)]
    rows = [
        list(own.values()) if by_reader else [own[reader] for reader in shared] for own in by_group
    ]
    return (
        anova_of(panels, rows, nested=by_reader, on_logs=on_logs)
        if min(map(len, rows)) > 1
        else None
    )


def _figure(family: Pairwise, strata: Strata) -> pd.DataFrame:
    return pd.DataFrame(
        forest_row(family, i)
        | {"panel": "", "name": " vs ".join(family.names[i]), "heading": strata.heading}
        for i in family.tested
    )
