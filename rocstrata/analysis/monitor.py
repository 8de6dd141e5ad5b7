"""Watch the no-neighbor share and the mean reliability for a shift of the population."""

import math

import numpy as np

from rocstrata.arrays import Floats, Ints, rows_by_code
from rocstrata.errors import InputError
from rocstrata.inference.families import adjust
from rocstrata.io.shapes.periods import Series
from rocstrata.io.sheet import find_label
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.proportions.intervals import effective_size, wilson_interval
from rocstrata.reliability.drift import level_test, mean_interval, patient_means, share_test
from rocstrata.results import Idle, Results, Row
from rocstrata.results.periods import Periods

_SUFFIXES = ("", "_low", "_high", "_pvalue", "_pvalue_adjusted")


class _Period:
    def __init__(self, name: str, reliability: Floats, owners: Ints) -> None:
        owners = np.unique(owners, return_inverse=True)[1]
        self.name = name
        self.lonely = np.isnan(reliability)  # the cases without a neighbor
        self.share = float(self.lonely.mean()), effective_size(self.lonely, owners)
        self.known = reliability[~self.lonely], owners[~self.lonely]
        self.levels = patient_means(*self.known)


def watch(series: Series, reference: Series | None, options: Options) -> Results:
    """The baseline is `reference`, or else one of the periods."""
    periods, wanted = _periods(series), options.baseline
    idle = Idle.where({Situation.ANY_SIZE: True, Situation.ONE_PERIOD: len(periods) == 1})
    if reference is not None:
        (baseline,) = _periods(reference)
    elif wanted is None:
        baseline = periods.pop(0)
    else:
        where = "the periods, and no such file (--baseline)"
        baseline = periods.pop(find_label(wanted, series.periods.names, where))
    if not periods:
        raise InputError(
            f"There is only one period in {series.name}, and nothing to compare it with. Pass "
            "--period COLUMN, or --baseline FILE."
        )
    return Results(options, (idle, Periods(_rows(baseline, periods, options), series.clustered)))


def _periods(series: Series) -> list[_Period]:
    parts = zip(series.periods.names, rows_by_code(series.periods.codes), strict=True)
    return [_Period(name, series.reliability[rows], series.owners[rows]) for name, rows in parts]


def _rows(baseline: _Period, periods: list[_Period], options: Options) -> list[Row]:
    tests = [
        [share_test(period.share, baseline.share), level_test(period.levels, baseline.levels)]
        for period in periods
    ]
    # One family holds both tests of every period. The baseline has none.
    pvalues = np.array([[math.nan] * 2, *tests])
    adjusted = adjust(pvalues.ravel(), "holm").reshape(pvalues.shape)
    rows, level = [], options.confidence_level
    for period, raw, held in zip([baseline, *periods], pvalues, adjusted, strict=True):
        values = period.known[0]
        mean = values.mean() if len(values) else math.nan
        found = {
            "no_neighbor": (period.share[0], *wilson_interval(*period.share, level)),
            "mean_r": (mean, *mean_interval(*period.known, level)),
        }
        cells = {"period": period.name, "baseline": period is baseline}
        cells |= {"n": len(period.lonely), "n_no_neighbor": int(period.lonely.sum())}
        for (name, interval), *tested in zip(found.items(), raw, held, strict=True):
            numbers = zip(_SUFFIXES, [*interval, *tested], strict=True)
            cells |= {name + suffix: float(value) for suffix, value in numbers}
        rows.append(Row(cells | {"shifted": bool((held < options.alpha).any())}))
    return rows
