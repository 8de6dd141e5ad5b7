"""The sentences on one measure: on all cases first, and then on its strata."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rocstrata.inference.keys import MACRO
from rocstrata.phrases import as_clause, series
from rocstrata.report.content import Statement
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.rows import EstimateRow, TestRow
from rocstrata.sections import ranks, verdicts
from rocstrata.sections.draft import Draft
from rocstrata.sections.estimates import is_of_calibration
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import interval_steps
from rocstrata.sections.names import Names, the
from rocstrata.sections.overall import steps_of_overall_tests, style_of_test

if TYPE_CHECKING:
    from rocstrata.measures.measure import Measure

_MOST_NAMED = 4


def state_results(result: MeasureResult, draft: Draft) -> None:
    layout = result.layout
    if not layout.is_printed or draft.is_aside(layout):
        return
    if layout.reports_overall and not draft.is_pooled_over_sites(layout):
        draft.statements += _overall(result, draft)
    draft.statements += _by_stratum(result, draft)


def _overall(result: MeasureResult, draft: Draft) -> Iterator[Statement]:
    layout, names, measure = result.layout, draft.names(result.layout), result.layout.measure
    topics = ["overall", names.measure_topic("readers"), names.cutoff_topic]
    if measure.is_area or not measure.figure:
        topics.append("roc")
    elif not _leaves_figure_to_another(draft, measure):
        topics.append(measure.figure)
    family = _family(result, draft, "conditions")
    rows = [result.estimates[key] for key in layout.compared if key in result.estimates]
    untested = [row for row in rows if row.untested]
    if untested or not family:
        yield _estimates(draft, names, rows, topics)
    if family and (ranking := ranks.leaderboard(draft, layout)):
        yield from ranks.verdicts(family, ranking, result.estimates, [*topics, "ranks"])
    elif family:
        yield from verdicts.of_models(family, result.estimates, names.scope, topics)


def _leaves_figure_to_another(draft: Draft, measure: "Measure") -> bool:
    """A calibration plot goes with a measure of calibration, rather than with the Brier score."""
    others = [other for other in draft.measures.values() if other.figure == measure.figure]
    return not is_of_calibration(measure) and any(map(is_of_calibration, others))


def _family(result: MeasureResult, draft: Draft, kind: str) -> PrintedFamily | None:
    pairs = result.family(kind)
    return PrintedFamily(draft, result.layout, pairs) if pairs and pairs.tested else None


def _estimates(
    draft: Draft, names: Names, rows: Sequence[EstimateRow], topics: Sequence[str]
) -> Statement:
    """Where there is one model, or no test."""
    style, scope = draft.style, names.scope
    subject = the(("readers' mean " if names.of_readers else "") + names.short_quantity)
    known = [row for row in rows if not math.isnan(row.estimate)]
    if not known:
        why = f", because {as_clause(rows[0].reason)}" if rows and rows[0].reason else ""
        return Statement(f"{subject} could not be estimated{why}", "", scope, topics)
    measure = f"mean {names.measure}" if names.of_readers else names.measure
    steps = list(interval_steps(known, measure, draft.options))
    known.sort(key=lambda row: -names.layout.measure.merit(row.estimate))
    if len(rows) > 1:
        values = [f"{verdicts.with_evidence(style, r)} for {names.spoken(r.key)}" for r in known]
        text = f"{subject} was {series(values)}"
        if len(values) > _MOST_NAMED:
            text = f"{subject} ranged from {values[0]} to {values[-1]}"
        return Statement(text, "", scope, topics, steps)

    (row,) = known
    if names.layout.strata.codes and not scope:
        scope = f"In all {draft.nouns.cases(row.n or 0)}"
    evidence = [verdicts.evidence_of(style, row)]
    if row.attainable is not None:
        evidence.append(f"highest attainable value {style.number(row.attainable)}")
    if row.key.task == MACRO:
        evidence.append(row.reason)
    text = f"{subject} was {style.number(row.estimate)}"
    return Statement(text, "; ".join(filter(None, evidence)), scope, topics, steps)


def _by_stratum(result: MeasureResult, draft: Draft) -> Iterator[Statement]:
    layout, names = result.layout, draft.names(result.layout)
    scope, topics = names.scope if layout.cutoff else "", names.topics
    tests = [row for row in result.tests if row.key.condition and not math.isnan(row.pvalue)]
    groups = _family(result, draft, "strata")
    if groups and len(groups.tested) > 1 and not layout.has_conditions:
        yield from (_homogeneity(draft, names, row, scope) for row in tests if row.test != "trend")
    if trends := [row for row in tests if row.test == "trend"]:
        yield _trend(draft, result, trends, scope)
    by_task = _family(result, draft, "conditions_by_task")
    if by_task and layout.is_first_measure and not draft.is_in_benchmark(layout):
        for statement in verdicts.within_findings(by_task, result.estimates, scope, topics):
            yield replace(statement, is_optional=True)
    if groups and not layout.has_conditions:
        yield from verdicts.of_groups(groups, result.estimates, scope, topics)


def _homogeneity(draft: Draft, names: Names, row: TestRow, scope: str) -> Statement:
    verb = "differed" if draft.style.is_significant(row.pvalue) else "did not differ significantly"
    # The stratum of cases with no reliability is in this test too.
    among = f"by {names.subject}" if names.layout.strata.factor else "among the tested strata"
    return Statement(
        f"{the(names.short_quantity)} {verb} {among}",
        f"test of homogeneity, {draft.style.p_equals(row.pvalue)}",
        scope,
        names.topics,
        list(steps_of_overall_tests(draft, names, [row])),
    )


def _trend(draft: Draft, result: MeasureResult, rows: Sequence[TestRow], scope: str) -> Statement:
    layout, names, style = result.layout, draft.names(result.layout), style_of_test(draft, rows[0])
    along = "reliability" if layout.strata.by_reliability else "certainty"
    sided = "" if draft.options.alternative == "two-sided" else "one-sided "
    by_verb: dict[str, list[str]] = {}
    for row in rows:
        verb = f"showed no significant trend with {along}"
        if style.is_significant(row.pvalue):
            rises = (row.statistic > 0) == layout.measure.higher_is_better
            verb = f"tended to {'increase' if rises else 'decrease'} with {along}"
            if not _is_steady(result, row, rises=rises):
                verb += ", although not steadily"
        pvalue = f"{sided}{style.p_equals(row.pvalue)}"
        by_verb.setdefault(verb, []).append(f"{names.spoken(row.key)} ({pvalue})")
    subject, steps = the(names.short_quantity), list(steps_of_overall_tests(draft, names, rows))
    if not layout.has_conditions:
        highest, *_, lowest = _tested_bins(result, row)
        evidence = f"test for trend from stratum {lowest} to {highest}, {pvalue}"
        return Statement(f"{subject} {verb}", evidence, scope, names.topics, steps)
    clauses = []
    for verb, models in by_verb.items():
        which = names.listed(models, _MOST_NAMED)
        clauses.append(f"{verb}{',' if ',' in verb else ''} for {which}")
    return Statement(f"{subject} {', and '.join(clauses)}", "", scope, names.topics, steps)


def _tested_bins(result: MeasureResult, trend: TestRow) -> dict[str, float]:
    """The estimates that a trend was tested on, from the most reliable bin."""
    strata = result.layout.strata
    overall = next(key for key in result.layout.overall if key.condition == trend.key.condition)
    rows = [result.estimates[key] for key in strata.keys_of(overall)[: len(strata.cuts)]]
    return {row.key.group: row.estimate for row in rows if not row.untested}


def _is_steady(result: MeasureResult, trend: TestRow, *, rises: bool) -> bool:
    estimates = list(_tested_bins(result, trend).values())
    return estimates == sorted(estimates, reverse=rises)
