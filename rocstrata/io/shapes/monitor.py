"""From a table of reliabilities over time to its periods."""

from dataclasses import dataclass

import pandas as pd

from rocstrata.arrays import Floats, Ints, owners_of
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles, asking
from rocstrata.io.dates import calendar_keys, read_dates
from rocstrata.io.labels import Labels
from rocstrata.io.shapes.joining import rows_as_cases
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.options import Options


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    reliability: Floats
    owners: Ints
    clustered: bool
    periods: Labels
    notes: list[Note]


def load_series(sheet: Sheet, options: Options) -> Series:
    roles = Roles(sheet, options)
    with asking(roles):
        return _series_of(roles)


def _series_of(roles: Roles) -> Series:
    sheet, options = roles.sheet, roles.options
    column = roles.needed(
        "reliability", roles.one("reliability", roles.with_word(names.RELIABILITY_WORDS))
    )
    reliability = sheet.fractions(column, names.NO_NEIGHBOR)
    periods = Labels.constant(sheet.name, len(reliability))
    order: list[Note] = []
    if period := roles.one("period"):
        periods, order = _read_periods(sheet, period, options.every)
    _, cluster, notes = rows_as_cases(roles)
    owners = owners_of(cluster, len(reliability))
    notes = [*sheet.notes, *roles.notes(), *order, *notes]
    return Series(sheet.name, reliability, owners, cluster is not None, periods, notes)


def _read_periods(sheet: Sheet, column: str, every: str | None) -> tuple[Labels, list[Note]]:
    """The periods in the order of time, with a note if that is not certain."""
    labels = sheet.required(column)
    if every is not None:
        labels = _grouped(sheet, column, labels, every)
    remedy = f"Group the dates in '{column}' with --every week or --every month."
    check_limit("periods", len(labels.names), remedy)
    labels = labels.merged()
    dates = read_dates(labels.names)
    if dates.day_first.notna().all():
        orders = [labels.sorted(list(zip(reading, labels.names, strict=True))) for reading in dates]
        if orders[0].names == orders[1].names:
            return orders[0], []
        warning = Note.warning(
            f"The dates in '{column}' may have the day or the month first, so they keep the "
            "file's order. Write them as 2026-12-31."
        )
        return labels, [warning]
    if keys := calendar_keys(labels.names):
        return labels.sorted(keys), []
    return labels, [Note(f"The periods in '{column}' keep the file's order.")]


def _grouped(sheet: Sheet, column: str, labels: Labels, every: str) -> Labels:
    dates = read_dates(labels.names)
    problem = "is no date. Write it as 2026-12-31, or leave out --every."
    sheet.refuse_labels(column, dates.day_first.isna().to_numpy(), problem)
    first, second = (reading.dt.to_period(every[0].upper()) for reading in dates)
    problem = "is ambiguous: the day or the month may be first. Write it as 2026-12-31."
    sheet.refuse_labels(column, (first != second).to_numpy(), problem)
    codes, spans = pd.factorize(first)
    return Labels(codes[labels.codes], [str(span).split("/")[0] for span in spans])
