"""From a table of reliabilities over time to its periods."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats, Ints, owners_of
from rocstrata.io import names
from rocstrata.io.joining import index_cases
from rocstrata.io.roles import Roles
from rocstrata.io.sheet import Labels, Sheet
from rocstrata.limits import check_limit
from rocstrata.options import MonitorOptions

_SORTABLE = re.compile(r"\D*\d+|\d{4}[-/. ]?[QW]?\d.*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Series:
    reliability: Floats
    owners: Ints
    clustered: bool
    periods: Labels
    notes: list[str]


def load_series(sheet: Sheet, options: MonitorOptions) -> Series:
    roles = Roles(sheet, options)
    column = roles.needed(
        "reliability", roles.one("reliability", roles.marked(names.RELIABILITY_WORDS))
    )
    reliability = sheet.fractions(column, names.NO_NEIGHBOR)
    periods = Labels(np.zeros(len(reliability), dtype=np.intp), [sheet.name])
    if period := roles.one("period"):
        periods = _read_periods(sheet, period, options.every)
    _, cluster, notes = index_cases([roles], pairing=None)
    owners = owners_of(cluster, len(reliability))
    return Series(
        reliability, owners, cluster is not None, periods, [*sheet.notes, roles.note(), *notes]
    )


def _read_periods(sheet: Sheet, column: str, every: str | None) -> Labels:
    """Numbered periods and ISO dates are sorted; other names keep the file's order."""
    labels = sheet.required(column, sheet.labels(column))
    if every is not None:
        days = pd.Series(labels.names).str.extract(r"^(\d{4}-\d\d-\d\d)(?!\d)")[0]
        dates = pd.to_datetime(days, format="%Y-%m-%d", errors="coerce")
        if dates.isna().any():
            problem = "is no date like 2026-12-31. Write it so, or leave out --every."
            sheet.refuse(dates.isna().to_numpy()[labels.codes], column, problem)
        codes, spans = pd.factorize(dates.dt.to_period(every[0].upper()))
        labels = Labels(codes[labels.codes], [str(span).split("/")[0] for span in spans])
    remedy = f"Group the dates in '{column}' with --every week or --every month."
    check_limit("periods", len(labels.names), remedy)
    return labels.sorted() if all(map(_SORTABLE.fullmatch, labels.names)) else labels
