"""Watch the no-neighbor share and the mean reliability for a shift of the population."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from rocstrata.arrays import Floats, Ints, rows_by_code
from rocstrata.errors import InputError, counted
from rocstrata.inference.families import adjust
from rocstrata.io.formats.files import Source, open_sheet
from rocstrata.io.shapes.periods import Series, load_series
from rocstrata.io.sheet import find_label
from rocstrata.options import Options
from rocstrata.proportions.intervals import effective_size, wilson_interval
from rocstrata.reliability.drift import level_test, mean_interval, patient_means, share_test
from rocstrata.report.report import Report
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.periods import show_periods

_FEWEST_BASELINE = 30


@dataclass(frozen=True, eq=False)
class _Period:
    name: str
    reliability: Floats
    owners: Ints

    @cached_property
    def share(self) -> tuple[float, float]:
        lonely = np.isnan(self.reliability)
        return float(lonely.mean()), effective_size(lonely, self.owners)

    @cached_property
    def known(self) -> tuple[Floats, Ints]:
        rows = ~np.isnan(self.reliability)
        return self.reliability[rows], self.owners[rows]

    @cached_property
    def levels(self) -> Floats:
        return patient_means(*self.known)


def run(table_or_path: Source, given: Options) -> Report:
    sheets = [open_sheet(table_or_path, given)]
    series = load_series(sheets[0], given)
    draft, periods = Draft(given, "Reliability over time"), _periods(series)
    draft.notes += series.notes
    draft.note_idle(["inference"], "these methods are published, and hold at any size")
    wanted, known = given.baseline, series.periods.names
    if wanted is not None and wanted not in known and Path(wanted).is_file():
        sheets.append(open_sheet(wanted, given))
        reference = load_series(sheets[1], replace(given, period="none"))
        (baseline,) = _periods(reference)
        draft.notes += reference.notes
    else:
        where = "the periods, and no such file (--baseline)"
        baseline = periods.pop(0 if wanted is None else find_label(wanted, known, where))
    if not periods:
        raise InputError(
            f"There is only one period in {sheets[0].name}, and nothing to compare it with. Pass "
            "--period COLUMN, or --baseline FILE."
        )
    draft.notes.append(
        f"The baseline is '{baseline.name}'."
        + (" Pass --baseline to change it." if not wanted else "")
    )
    if len(known) == 1:
        draft.note_idle(["every"], "the table has one period")
    if len(baseline.owners) < _FEWEST_BASELINE:
        draft.notes.append(
            f"The baseline has only {counted(len(baseline.owners), 'case')}, so a shift can "
            "easily be missed."
        )
    rows = _compared(baseline, periods, given.confidence_level, draft.style.alpha)
    draft.add("monitor", rows)
    show_periods(draft, rows, series.clustered)
    return draft.finish(sheets)


def _periods(series: Series) -> list[_Period]:
    parts = rows_by_code(series.periods.codes)
    return [
        _Period(
            name, series.reliability[rows], np.unique(series.owners[rows], return_inverse=True)[1]
        )
        for name, rows in zip(series.periods.names, parts, strict=True)
    ]


def _compared(baseline: _Period, periods: list[_Period], level: float, alpha: float) -> list[Row]:
    tests = [
        [share_test(p.share, baseline.share), level_test(p.levels, baseline.levels)]
        for p in periods
    ]
    pvalues = np.array([[math.nan] * 2, *tests])
    adjusted = adjust(pvalues.ravel(), "holm").reshape(pvalues.shape)
    rows = []
    for period, raw, held in zip([baseline, *periods], pvalues, adjusted, strict=True):
        lonely, values = np.isnan(period.reliability), period.known[0]
        found = {
            "no_neighbor": (period.share[0], *wilson_interval(*period.share, level)),
            "mean_r": (
                values.mean() if len(values) else math.nan,
                *mean_interval(*period.known, level),
            ),
        }
        row: Row = {
            "period": period.name,
            "baseline": period is baseline,
            "n": len(lonely),
            "n_no_neighbor": int(lonely.sum()),
        }
        for (name, numbers), *tested in zip(found.items(), raw, held, strict=True):
            suffixes = ("", "_low", "_high", "_pvalue", "_pvalue_adjusted")
            row |= {name + s: float(v) for s, v in zip(suffixes, [*numbers, *tested], strict=True)}
        rows.append(row | {"shifted": bool((held < alpha).any())})
    return rows
