"""The readers' estimates, and each modality's mean."""

import math
from functools import partial

import pandas as pd

from rocstrata.errors import counted, listing, series
from rocstrata.inference.method import Departure, Method
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell, capital, sentence
from rocstrata.results.comparisons import Tested
from rocstrata.results.estimates import Value
from rocstrata.results.readers import ReaderEstimates, Readings
from rocstrata.sections.columns import Column, reason_of, text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.measures import add_warnings, describe_measure, meaning_of
from rocstrata.sections.methods import own_intervals
from rocstrata.sections.readers.words import EFFECTS, WITH_RUNS, describe_panel, method_of, spoken

_MOST_NAMED = 6


@section.register
def _estimates(part: ReaderEstimates, draft: Draft) -> None:
    panel = part.panel
    describe_panel(draft, panel)
    _show(draft, part)
    named = {
        f"{spoken('reader', str(key.reader))} in {spoken('modality', key.condition)}": value
        for key, value in panel.values.items()
        if value["tested"]
    }
    describe_measure(draft, panel.measure, part.variance, named.values())
    add_warnings(draft, named, named)
    # An empty cell in one reader's ratio does not touch the mean, and has its footnote.
    if not panel.is_of_rates:
        _note_statuses(draft, named)
    means = [
        draft.style.interval(*mean.interval)
        + f" for {spoken('modality', modality)}" * (len(panel.means) > 1)
        for modality, mean in panel.means.items()
        if not math.isnan(mean["estimate"])
    ]
    outcome = f"was {series(means[:_MOST_NAMED])}" if means else "had no value"
    draft.statements.append(
        f"Over {counted(panel.readers, 'reader')}, the mean {panel.quantity} ({draft.ci}) "
        f"{outcome}."
    )
    caption = (
        f"Each reader's {panel.quantity} by modality, and the readers' mean with its {draft.ci}."
    )
    draft.draw("readers", Drawing(caption, partial(_figure, panel), capital(panel.quantity)))


def _note_statuses(draft: Draft, named: dict[str, Value]) -> None:
    by_reason: dict[str, list[str]] = {}
    for name, value in named.items():
        if value["status"] != "ok" and not value["se"] > 0:
            by_reason.setdefault(f"{value['status']}: {value['reason']}", []).append(name)
    draft.notes += [
        f"For {listing(names, most=_MOST_NAMED, quote=False)} the status is {why}. The value is "
        "kept in the analysis."
        for why, names in by_reason.items()
    ]


def _show(draft: Draft, part: ReaderEstimates) -> None:
    """A line per reader, and then the mean, whose reader is None."""
    panel, cells = part.panel, draft.columns.cells
    rows = (*panel.values.values(), *panel.means.values())
    by_place = {(row.key.condition, row.key.reader): row for row in rows}

    def name(reader: str | None) -> str:
        if reader is None:
            return "Mean of readers" if panel.model else "Mean"
        return f"{reader} (standalone)" if reader == panel.model else reader

    def cell(modality: str, reader: str | None) -> Cell:
        row = by_place.get((modality, reader))
        if row is None:
            return Cell() if panel.nested or panel.model else cells.missing("Not read.")
        why = reason_of(row)
        if row.method and Departure.HALF_CASE in row.method.departures:
            # The readers' test adds no half case, unlike that of one reader.
            why = "A cell is empty, so this interval adds half a case to each."
        why += " Left out of the analysis." * (not row.get("tested", True))
        return cells.interval(*row.interval, why.strip())

    columns = [text("Reader", name)]
    for modality in dict.fromkeys(key.condition for key in panel.values):
        columns.append(Column(spoken("Modality", modality), partial(cell, modality)))
    footnotes = [
        sentence(meaning_of(panel.measure)),
        f"CI = confidence interval. The mean's interval takes {EFFECTS[draft.options.fixed]}.",
        _own_intervals(panel),
    ]
    if panel.is_of_rates:
        footnotes.append("The mean is the ratio of the readers' mean rates.")
    if part.pair:
        row = part.pair.rows[0]
        family = PrintedFamily(draft, part.pair, spoken=partial(spoken, "modality"))
        columns += _pair_columns(family, row, part)
        how = " divided by " if part.pair.is_ratio else " minus "
        footnotes += [
            f"{capital(part.pair.word)} = {how.join(family.sides(row))}, by "
            f"{method_of(draft)}{WITH_RUNS * panel.has_runs}.",
            family.sidedness,
        ]
    lines = [*sorted(part.readers, key=lambda reader: reader != panel.model), None]
    title = f"{capital(panel.quantity)} ({draft.ci}) by reader and modality"
    draft.show("summary", title, columns, lines, footnotes, source="estimates", main=True)


def _pair_columns(family: PrintedFamily, row: Tested, part: ReaderEstimates) -> list[Column]:
    cells = family.make.of_differences.cells

    def effect(reader: str | None) -> Cell:
        if reader is None:
            why = reason_of(row) if row["reason"] else ""
            return cells.interval(*row.effect, why, family.pairs.null)
        return cells.number(part.effects[reader]) if reader in part.effects else Cell()

    pvalue = family.make.pvalue().of(lambda reader: row if reader is None else None)
    return [Column(capital(family.pairs.word), effect), pvalue]


def _own_intervals(panel: Readings) -> str:
    singles = (value.method for value in panel.values.values() if value.is_own)
    methods: dict[str, Method | None] = {"single readers": next(singles, None)}
    for modality, mean in panel.means.items():
        methods[f"the mean of {spoken('modality', modality)}"] = mean.method
    return own_intervals(methods)


def _figure(panel: Readings) -> pd.DataFrame:
    readers = [row | {"baseline": False} for row in panel.values.values() if row["tested"]]
    means = [row | {"baseline": True} for row in panel.means.values()]
    frame = pd.DataFrame([row.cells for row in (*readers, *means)])
    names = {"condition": "name", "reader": "series", "ci_low": "low", "ci_high": "high"}
    return frame.rename(columns=names).assign(panel="")
