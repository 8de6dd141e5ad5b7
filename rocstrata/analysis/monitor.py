"""Detect a shift in the mean reliability, or in the proportion of cases without a neighbor."""

import math

import numpy as np

from rocstrata.arrays import Floats, Ints, rows_by_code
from rocstrata.errors import InputError
from rocstrata.inference.distributions import critical_t
from rocstrata.inference.families import adjust
from rocstrata.inference.sample import bessel
from rocstrata.io.labels import find_label
from rocstrata.io.shapes.monitor import Series
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.proportions.intervals import effective_size, wilson_interval
from rocstrata.results import Idle, Results
from rocstrata.results.monitor import PeriodRow, Periods


class _Period:
    """One period's cases. Those without a neighbor have no reliability."""

    def __init__(self, name: str, reliability: Floats, patients: Ints) -> None:
        has_no_neighbor = np.isnan(reliability)
        self.name = name
        self.n = len(reliability)
        self.n_no_neighbor = int(has_no_neighbor.sum())
        self.no_neighbor = float(has_no_neighbor.mean())
        self.effective_n = effective_size(has_no_neighbor, _numbered(patients))
        self.reliability = reliability[~has_no_neighbor]
        self.patients = _numbered(patients[~has_no_neighbor])
        totals = np.bincount(self.patients, self.reliability)
        self.patient_means: Floats = totals / np.bincount(self.patients)


def _numbered(patients: Ints) -> Ints:
    """From 0, without gaps."""
    return np.unique(patients, return_inverse=True)[1]


def compare_periods(series: Series, reference: Series | None, options: Options) -> Results:
    """The baseline is `reference`, or else one of the periods."""
    periods = _periods(series)
    idle = Idle.where({Situation.ANY_SIZE: True, Situation.ONE_PERIOD: len(periods) == 1})
    if reference is not None:
        (baseline,) = _periods(reference)
    elif options.baseline is None:
        baseline = periods.pop(0)
    else:
        where = "the periods, and no such file (--baseline)"
        baseline = periods.pop(find_label(options.baseline, series.periods.names, where))
    if not periods:
        raise InputError(
            f"There is only one period in {series.name}, and nothing to compare it with. Pass "
            "--period COLUMN, or --baseline FILE."
        )
    return Results(options, (idle, Periods(_rows(baseline, periods, options), series.clustered)))


def _periods(series: Series) -> list[_Period]:
    parts = zip(series.periods.names, rows_by_code(series.periods.codes), strict=True)
    return [_Period(name, series.reliability[rows], series.owners[rows]) for name, rows in parts]


def _rows(baseline: _Period, periods: list[_Period], options: Options) -> list[PeriodRow]:
    # One family holds both tests of every period. The baseline has none.
    tests = [(_fisher(period, baseline), _mann_whitney(period, baseline)) for period in periods]
    pvalues = np.array([(math.nan, math.nan), *tests])
    holm = adjust(pvalues.ravel(), "holm").reshape(pvalues.shape)

    rows, level = [], options.confidence_level
    for period, raw, adjusted in zip([baseline, *periods], pvalues, holm, strict=True):
        low, high = wilson_interval(period.no_neighbor, period.effective_n, level)
        mean, mean_low, mean_high = _mean_with_interval(period, level)
        row = PeriodRow(
            period=period.name,
            baseline=period is baseline,
            n=period.n,
            n_no_neighbor=period.n_no_neighbor,
            no_neighbor=period.no_neighbor,
            no_neighbor_low=float(low),
            no_neighbor_high=float(high),
            no_neighbor_pvalue=float(raw[0]),
            no_neighbor_pvalue_adjusted=float(adjusted[0]),
            mean_r=mean,
            mean_r_low=mean_low,
            mean_r_high=mean_high,
            mean_r_pvalue=float(raw[1]),
            mean_r_pvalue_adjusted=float(adjusted[1]),
            shifted=bool((adjusted < options.alpha).any()),
        )
        rows.append(row)
    return rows


def _mean_with_interval(period: _Period, confidence_level: float) -> tuple[float, float, float]:
    """A t interval for the mean reliability, with residuals summed per patient."""
    values, patients = period.reliability, len(period.patient_means)
    mean = float(values.mean()) if len(values) else math.nan
    if patients < 2 or not np.ptp(values):
        return mean, math.nan, math.nan
    residuals = np.bincount(period.patients, values - mean)
    se = math.sqrt(residuals @ residuals * bessel(patients)) / len(values)
    half_width = se * critical_t(confidence_level, patients - 1)
    return mean, max(mean - half_width, 0.0), min(mean + half_width, 1.0)


def _fisher(first: _Period, second: _Period) -> float:
    """Fisher's exact test of the proportions without a neighbor, on their effective sizes."""
    from scipy.stats import fisher_exact

    table = []
    for period in (first, second):
        share, n = period.no_neighbor, period.effective_n
        table.append([round(share * n), round((1 - share) * n)])
    return float(fisher_exact(np.array(table)).pvalue)


def _mann_whitney(first: _Period, second: _Period) -> float:
    """Of the patients' means. Reliability is too skewed for a t test to hold in the far tail."""
    from scipy.stats import mannwhitneyu

    x, y = first.patient_means, second.patient_means
    if not (len(x) and len(y)):
        return math.nan
    if not np.ptp(np.concatenate([x, y])):
        return 1.0
    return float(mannwhitneyu(x, y, method="asymptotic").pvalue)
