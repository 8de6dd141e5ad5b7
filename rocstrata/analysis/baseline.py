"""Describe the analyzed cases, in all and by group, with standardized mean differences (SMD)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from rocstrata.analysis.flow import classes_of
from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.inference.incidence import incidence_by
from rocstrata.inference.ipcw import CENSORED, FollowUp
from rocstrata.inference.keys import ALL
from rocstrata.io.columns.model import Variable
from rocstrata.io.labels import Labels
from rocstrata.io.shapes.model import Cases
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.results.baseline import Baseline, BaselineRow, Characteristic, Shown

_SKEWED = 1.0  # from this skewness, the median describes a number better than the mean

Groups = Mapping[str, Ints]  # the rows of each, from those of all cases
Limits = Sequence[tuple[str, float]]  # of detection, such as ("<", 5)


def baseline_of(cases: Cases, options: Options) -> Baseline:
    by, members = _members(cases)
    check_limit("rows", cases.total, "Leave out --describe.")
    by_case = {name: cases.cohort.row_of_each_case(rows) for name, rows in members.items()}
    cluster = cases.cluster if cases.are_clustered else None
    if _describes_studies(cases):
        cluster = cases.readings[0].groups[cases.columns["sites"][0]]
        for reading in cases.readings[1:]:  # each has the sites of its own rows alone
            cluster = np.maximum(cluster, reading.groups[cases.columns["sites"][0]])
    by_cluster = {} if cluster is None else _clusters_in(members, cluster, are_classes=by is None)

    characteristics = []
    for variable, values in cases.variables.items():
        if variable.role != "describe":
            continue
        levels = values.names if isinstance(values, Labels) else None
        numbers = values.as_floats() if isinstance(values, Labels) else values
        shared = None if cluster is None else _of_each_cluster(numbers, cluster)
        limits = [(sign, end) for column, sign, end in cases.limits if column == variable.column]
        if shared is None:
            characteristics.append(_describe(variable, numbers, levels, by_case, limits))
        else:
            described = _describe(variable, shared, levels, by_cluster, limits)
            characteristics.append(described._replace(is_by_cluster=True))
    if isinstance(cases.outcomes[0], FollowUp) and len(cases.tasks) < 2:
        characteristics.append(_follow_up(cases.outcomes[0], by_case))
        characteristics += _incidences(cases, cases.outcomes[0], members, options)
    sizes = [{name: len(rows) for name, rows in groups.items()} for groups in (by_case, by_cluster)]
    return Baseline(characteristics, by, *sizes)


def _describes_studies(cases: Cases) -> bool:
    """The other columns of a file of 2 × 2 tables say nothing of single patients."""
    return cases.are_of_tables and "sites" in cases.columns


def _members(cases: Cases) -> tuple[str | None, dict[str, Bools]]:
    """The column of --describe-by, and the cases of each group. One group is as good as none."""
    by, members = None, {} if _describes_studies(cases) else classes_of(cases)
    for variable, labels in cases.variables.items():
        if variable.role == "describe_by" and isinstance(labels, Labels):
            by = variable.column
            names = [f"{name} (group)" if name == ALL else name for name in labels.names]
            members = {name: labels.codes == code for code, name in enumerate(names)}
    members = {name: rows for name, rows in members.items() if rows.any()}
    everyone = {ALL: np.ones(cases.cohort.size, dtype=bool)}
    return by, everyone | members if len(members) > 1 else everyone


def _clusters_in(members: Mapping[str, Bools], cluster: Ints, *, are_classes: bool) -> Groups:
    """A patient is in each group that has a case of theirs; but one positive case decides."""
    groups = {name: np.unique(cluster[rows]) for name, rows in members.items()}
    if are_classes and "positive" in groups:
        for name in groups.keys() - {ALL, "positive"}:
            groups[name] = np.setdiff1d(groups[name], groups["positive"])
    return groups


def _of_each_cluster(numbers: Floats, cluster: Ints) -> Floats | None:
    """None if a cluster's cases differ in it, as a patient's lesions do in their size."""
    ends = pd.Series(numbers).groupby(cluster).agg(["min", "max"]).reindex(range(cluster.max() + 1))
    return None if (ends["min"] < ends["max"]).any() else ends["min"].to_numpy(float)


def _describe(
    variable: Variable,
    numbers: Floats,
    levels: Sequence[str] | None,
    groups: Groups,
    limits: Limits,
) -> Characteristic:
    """With `levels`, the numbers are their places."""
    known = {name: numbers[rows][~np.isnan(numbers[rows])] for name, rows in groups.items()}
    pairs = list(combinations([v for name, v in known.items() if name != ALL and len(v)], 2))
    difference = _difference_of_numbers if levels is None else _difference_of_categories
    smd = float(np.fmax.reduce([difference(x, y) for x, y in pairs], initial=np.nan))
    rows = []
    for group, values in known.items():
        row = BaselineRow(
            variable=variable.column,
            level=None,
            group=group,
            n=len(groups[group]),
            missing=len(groups[group]) - len(values),
            count=None,
            smd=smd if math.isfinite(smd) else math.nan,
        )
        if levels is None:
            rows.append(_with_summaries(row, values, limits))
            continue
        counts = np.bincount(values.astype(np.intp), minlength=len(levels)).tolist()
        for code in np.unique(known[ALL]).astype(np.intp):
            percent = 100 * counts[code] / len(values) if len(values) else math.nan
            rows.append(replace(row, level=levels[code], count=counts[code], percent=percent))
    if levels is not None:
        return Characteristic("category", rows, lacks_overlap=math.isinf(smd))
    suits_median = bool(limits) or _is_skewed(known[ALL])
    by_median = variable.form == "median" or (variable.form != "mean" and suits_median)
    shown: Shown = "median" if by_median else "mean"
    return Characteristic(
        shown, rows, _decimals(known[ALL]), lacks_overlap=math.isinf(smd), has_limits=bool(limits)
    )


def _is_skewed(values: Floats) -> bool:
    if len(values) < 3:
        return False
    deviations = values - values.mean()
    return bool(abs(np.mean(deviations**3)) > _SKEWED * values.std() ** 3)


def _with_summaries(row: BaselineRow, values: Floats, limits: Limits) -> BaselineRow:
    if not len(values):
        return row
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    sd = float(values.std(ddof=1)) if len(values) > 1 else math.nan
    row = replace(row, mean=float(values.mean()), sd=sd, median=median, q1=q1, q3=q3)
    return replace(row, bounds=dict(_bounds(values, limits)))


def _bounds(values: Floats, limits: Limits) -> Iterator[tuple[str, tuple[str, float]]]:
    """Only a bound is known of a quartile that a value beyond a limit enters."""
    for name, fraction in (("q1", 0.25), ("median", 0.5), ("q3", 0.75)):
        value = float(np.quantile(values, fraction))
        lower, higher = (np.quantile(values, fraction, method=side) for side in ("lower", "higher"))
        if below := [(end, sign) for sign, end in limits if sign in "<≤" and lower < end]:
            end, sign = max(below)
            yield name, (sign, max(end, value))
        elif above := [(end, sign) for sign, end in limits if sign in ">≥" and higher > end]:
            end, sign = min(above)
            yield name, (sign, min(end, value))


def _decimals(values: Floats) -> int:
    """Enough for two digits of the spread; and one, unless the spread is in the hundreds."""
    if not (len(values) and np.ptp(values)):
        return 1
    spread = np.ptp(np.quantile(values, [0.25, 0.75])) or values.std()
    return 0 if spread >= 100 else max(1 - math.floor(math.log10(spread)), 1)


def _difference_of_numbers(x: Floats, y: Floats) -> float:
    """|mean₁ − mean₂| / √((s₁² + s₂²) / 2). It is infinite between two different constants."""
    if min(len(x), len(y)) < 2:
        return math.nan
    if not (np.ptp(x) or np.ptp(y)):
        return 0.0 if x[0] == y[0] else math.inf
    return float(abs(x.mean() - y.mean()) / math.sqrt((x.var(ddof=1) + y.var(ddof=1)) / 2))


def _difference_of_categories(x: Floats, y: Floats) -> float:
    """√(d′ S⁻¹ d), by Yang and Dalton (2012). It is infinite if the groups share no level."""
    if not np.isin(x, y).any():
        return math.inf
    # One level follows from the others, and is left out.
    levels = np.union1d(x, y)[1:]
    p, q = (np.array([np.mean(values == level) for level in levels]) for values in (x, y))
    covariance = (np.diag(p + q) - np.outer(p, p) - np.outer(q, q)) / 2
    return math.sqrt((p - q) @ np.linalg.solve(covariance, p - q))


def _follow_up(outcome: FollowUp, groups: Groups) -> Characteristic:
    """By the reverse Kaplan-Meier method, in which a censoring is the event."""
    from statsmodels.duration.survfunc import SurvfuncRight

    rows = []
    for group, members in groups.items():
        is_censored = outcome.status[members] == CENSORED
        q1 = median = q3 = math.nan
        if is_censored.any():
            curve = SurvfuncRight(outcome.time[members], is_censored * 1)
            q1, median, q3 = (float(curve.quantile(fraction)) for fraction in (0.25, 0.5, 0.75))
        row = _about_follow_up("follow-up", group, len(members))
        rows.append(replace(row, median=median, q1=q1, q3=q3))
    return Characteristic("follow-up", rows, _decimals(outcome.time))


def _incidences(
    cases: Cases, outcome: FollowUp, members: Mapping[str, Bools], options: Options
) -> Iterator[Characteristic]:
    for horizon in sorted(set(options.horizon)):
        at_horizon, rows = outcome.at(horizon), []
        for group, is_member in members.items():
            risk, low, high = incidence_by(
                at_horizon, cases.cohort, np.flatnonzero(is_member), options.confidence_level
            )
            row = replace(
                _about_follow_up("cumulative incidence", group, cases.cohort.total(is_member)),
                horizon=horizon,
                count=cases.cohort.total(is_member & (at_horizon.truth == 1)),
                percent=100 * risk,
            )
            rows.append(replace(row, ci_low=100 * low, ci_high=100 * high))
        yield Characteristic("incidence", rows)


def _about_follow_up(variable: str, group: str, n: int) -> BaselineRow:
    return BaselineRow(variable=variable, level=None, group=group, n=n, missing=0, count=None)
