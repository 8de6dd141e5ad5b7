"""Conclusions drawn from the results of any design: summaries, subgroups and endpoints."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.design import Estimates
from rocstrata.errors import InputError
from rocstrata.inference.keys import Key
from rocstrata.options import Options
from rocstrata.results import Results, at_horizon
from rocstrata.results.direction import Direction
from rocstrata.results.estimates import Comparisons, MeasureResult
from rocstrata.results.layout import Layout
from rocstrata.results.ranks import Ranking
from rocstrata.results.rows import ComparisonRow, EstimateRow
from rocstrata.results.runs import OverRuns
from rocstrata.results.summary import (
    EndpointRow,
    Endpoints,
    MeasureSummary,
    Subgroups,
    Summary,
    SummaryRow,
)

_OUTCOME_COUNTS = ("n_events", "n_competing", "n_censored", "n_unverified")


def summaries(results: Results, direction: Direction) -> Iterator[Summary]:
    """Choose the numbers of the tables that papers print.

    Measures share a table where their lines are the same: conditions, or one condition's strata.
    """
    by_conditions: dict[tuple[str, ...], list[MeasureResult]] = {}
    for result in results.of_kind(MeasureResult):
        layout = result.layout
        # Sites and soft labels have tables of their own that hold all that is printed.
        if layout.is_printed and layout.design not in ("sites", "soft"):
            conditions = tuple(key.condition for key in layout.overall)
            by_conditions.setdefault(conditions, []).append(result)
    for conditions, sharing in by_conditions.items():
        stratified = [result for result in sharing if result.layout.strata.names]
        if sharing[0].layout.design == "readers":
            yield from (_strata_by_condition(r, direction) for r in sharing if r.layout.panels)
            continue
        if len(conditions) > 1 or not stratified:
            overall = [result for result in sharing if result.layout.reports_overall]
            yield _of_conditions(overall, results, direction)
        for measures in _by_strata(stratified):
            if len(conditions) == 1:
                yield _of_strata(measures, results.options, direction)
            elif measures[0].layout.strata.factor:
                yield from (_strata_by_condition(result, direction) for result in measures)
            else:
                # A table for each measure would be too much for reliability bins or findings.
                yield _strata_by_condition(measures[0], direction)


def _by_strata(results: Sequence[MeasureResult]) -> list[list[MeasureResult]]:
    """The measures of each way to split the cases, at each horizon."""
    groups: dict[object, list[MeasureResult]] = {}
    for result in results:
        layout = result.layout
        split = layout.cases.horizon, layout.strata.heading, *layout.strata.names
        groups.setdefault(split, []).append(result)
    return list(groups.values())


def _of_conditions(
    measures: Sequence[MeasureResult], results: Results, direction: Direction
) -> Summary:
    options = results.options
    conditions = [key.condition for key in measures[0].layout.compared]
    reference = conditions.index(direction.reference_among(conditions))
    spreads = {
        (part.layout, spread.key): spread
        for part in results.of_kind(OverRuns)
        for spread in part.spreads
        if part.kind == "iteration" and spread.runs > 1
    }
    ranks = {part.layout: part.rows for part in results.of_kind(Ranking)}
    summarized = []
    for result in measures:
        summary = _against(result, result.layout.compared, "conditions", reference, options)
        rank_of = ranks.get(result.layout, {})
        rows = [
            replace(row, over_runs=spreads.get((result.layout, row.key)), rank=rank_of.get(row.key))
            for row in summary.rows
        ]
        summarized.append(replace(summary, rows=rows))
    return Summary("conditions", summarized, reference)


def _of_strata(
    measures: Sequence[MeasureResult], options: Options, direction: Direction
) -> Summary:
    strata = measures[0].layout.strata
    name = direction.groups.get(strata.factor)
    reference = strata.names.index(name) if name in strata.names else len(strata.names) - 1
    summarized = [
        _against(result, result.layout.keys, "strata", reference, options) for result in measures
    ]
    return Summary("strata", summarized, reference)


def _against(
    result: MeasureResult, keys: Sequence[Key], kind: str, reference: int, options: Options
) -> MeasureSummary:
    """Each of these estimates, with its comparison against the one at the place `reference`."""
    layout, family, base = result.layout, result.family(kind), keys[reference]
    against_base = {}
    for row in family.rows if family else ():
        if row.key == base:
            row = row.reversed()
        if row.versus == base:
            against_base[row.key] = row
    name = base.group if kind == "strata" else base.condition
    rows = []
    for key in keys:
        pair = against_base.get(key)
        rows.append(_row(layout, result.estimates[key], pair, name if pair else None))
    # A lone value with no stated direction has that of its test.
    is_tested_lower = layout.measure.name == "mean" and options.alternative == "less"
    higher_is_better = layout.measure.higher_is_better and not is_tested_lower
    return MeasureSummary(layout, rows, family if against_base else None, higher_is_better)


def _strata_by_condition(result: MeasureResult, direction: Direction) -> Summary:
    """Two conditions also have their difference in each stratum, in the row of the first side."""
    layout, lines = result.layout, result.layout.by_stratum
    family = result.family("conditions_by_stratum") or result.family("conditions_by_task")
    if layout.strata.by_reader:
        family, lines = result.family("conditions"), [*lines, tuple(layout.overall)]
    has_standalone = any(panel.standalone for panel in layout.panels.values())
    if len(layout.overall) != 2 or has_standalone:
        family = None
    pairs = {key: row for row in family.rows for key in (row.key, row.versus)} if family else {}
    rows = []
    for keys in lines:
        pair = pairs.get(keys[0])
        if family and keys[0].reader:
            pair = _difference_of_reader(result, family, keys[0].reader)
        if pair:
            pair = direction.oriented(pair, layout.measure)
        for key in keys:
            if key in result.estimates:
                is_first_side = pair is not None and pair.key == key
                reference = pair.versus.condition if pair and is_first_side else None
                rows.append(
                    _row(layout, result.estimates[key], pair if is_first_side else None, reference)
                )
    summary = MeasureSummary(layout, rows, family, layout.measure.higher_is_better)
    return Summary("strata by condition", [summary])


def _difference_of_reader(
    result: MeasureResult, family: Comparisons, reader: str
) -> ComparisonRow | None:
    """One reader's difference between two modalities, which is shown and not tested."""
    (means,) = family.rows
    x, y = means.key.changed(reader=reader), means.versus.changed(reader=reader)
    if x not in result.estimates or y not in result.estimates:
        return None
    first, second = result.estimates[x].estimate, result.estimates[y].estimate
    row = ComparisonRow(key=x, versus=y, difference=first - second)
    if not means.is_ratio:
        return row
    with np.errstate(all="ignore"):
        ratio = float(np.divide(first, second))
    return replace(row, ratio=ratio, ratio_low=math.nan, ratio_high=math.nan)


def _row(
    layout: Layout, value: EstimateRow, pair: ComparisonRow | None, reference: str | None
) -> SummaryRow:
    counts = {"n": value.n, "n_positive": value.n_positive, "n_readers": value.n_readers}
    beside: dict[str, float] = {name: n for name, n in counts.items() if n is not None}
    if value.n_readers is not None and value.df is not None:
        beside |= {"se": value.se, "df": value.df}
        if pair:
            se = pair.se if pair.se_log is None else pair.se_log
            beside |= {"comparison_se": se, "comparison_df": pair.df}
    for name in (*_OUTCOME_COUNTS, *(other.column for other in layout.measure.companions)):
        if name in value.declared:
            beside[name] = value.declared[name]
    row = SummaryRow(
        key=value.key,
        cutoff=value.cutoff,
        threshold=value.threshold,
        value=value,
        comparison=pair,
        reference=reference,
        beside=beside,
    )
    return at_horizon(row, layout.cases.horizon)


def subgroups(by_factor: Sequence[Estimates], options: Options) -> Subgroups:
    """`by_factor` has one measure's estimates for each column of --by."""
    factors = [estimates.result for estimates in by_factor]
    interactions = [row for estimates in by_factor for row in estimates.interaction_tests()]
    homogeneity = [row for result in factors for row in result.tests if row.test == "homogeneity"]
    tests = [*interactions, *homogeneity]
    differing = [row.key.factor for row in tests if row.pvalue < options.alpha and row.key.factor]
    return Subgroups(factors, interactions, list(dict.fromkeys(differing)))


def endpoints(results: Sequence[MeasureResult], options: Options) -> Iterator[Endpoints]:
    """The verdict on co-primary endpoints, which needs every measure to pass.

    Where there are summaries over sites, it uses those.
    """
    overall = [r for r in results if r.layout.reports_overall and r.layout.is_headline]
    over_sites = [result for result in overall if result.layout.design == "sites"]
    by_pair: dict[tuple[str, str], list[EndpointRow]] = {}
    for result in over_sites or overall:
        family = result.family("conditions")
        if family is None:
            continue
        for row in family.rows:
            pair = row.key.condition, row.versus.condition
            by_pair.setdefault(pair, []).append(_endpoint(result.layout, family, row, options))
    if not by_pair:
        raise InputError("--co-primary compares models, and there is only one. Leave it out.")
    for rows in by_pair.values():
        # Each must pass at the full level, so none is adjusted for the others.
        verdict = replace(
            rows[0],
            key=rows[0].key.changed(measure="all"),
            quantity=None,
            margin=math.nan,
            difference=math.nan,
            ci_low=math.nan,
            ci_high=math.nan,
            is_ratio=None,
            pvalue=float(np.max([row.pvalue for row in rows])),
            passed=all(row.passed for row in rows),
        )
        yield Endpoints(rows, verdict)


def _endpoint(
    layout: Layout, family: Comparisons, row: ComparisonRow, options: Options
) -> EndpointRow:
    quantity = layout.measure.title
    if layout.cutoff:
        quantity += f" at {layout.cutoff.label}"
    return EndpointRow(
        key=row.key,
        versus=row.versus,
        quantity=quantity,
        margin=family.hypothesis.margin,
        difference=row.effect.value,
        ci_low=row.effect.low,
        ci_high=row.effect.high,
        is_ratio=family.is_ratio,
        pvalue=row.pvalue_adjusted,
        passed=bool(row.pvalue_adjusted < options.alpha / 2),
        null=family.null,
        layout=layout,
    )
