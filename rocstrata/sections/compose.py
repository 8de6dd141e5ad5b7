"""Write the section of each part of some results, in their order."""

from collections.abc import Iterator

from rocstrata.inference.keys import Key
from rocstrata.report.report import Report
from rocstrata.results import Results
from rocstrata.results.added_value import AddedValue
from rocstrata.results.baseline import Baseline
from rocstrata.results.curves import SmoothAreas
from rocstrata.results.cutoffs import Confusion
from rocstrata.results.flow import Flow
from rocstrata.results.follow_up import Unobserved
from rocstrata.results.risk_groups import RiskGroups

# Importing a section registers it.
from rocstrata.sections import (  # noqa: F401
    added_value,
    at_cutoff,
    baseline,
    benchmark,
    blanks,
    calls,
    cases,
    ci,
    curves,
    datasets,
    fit,
    flow,
    follow_up,
    froc,
    groups,
    hardening,
    meta_analysis,
    monitor,
    ranks,
    results,
    risk_groups,
    runs,
    scores,
    size,
    smooth,
    study,
    summary,
)
from rocstrata.sections.draft import Draft, Read


def compose(title: str, numbers: Results, read: Read | None = None) -> Report:
    draft = Draft(numbers, read or Read())
    if numbers.options.label:
        labels, values = numbers.options.labels, list(_values_in(numbers))
        labels.check_codes(values)
        words = [word for pair in values for word in (*pair, ":".join(pair))]
        keys = {row.key for rows in numbers.rows.values() for row in rows}
        words += [f"{key.factor}:{key.group}" for key in keys if key.factor]
        draft.notes += labels.unused(_names_in(numbers, keys), [*_nouns_in(draft), *words])
    for part in numbers.parts:
        draft.add(part)
    return draft.finish(title)


def _names_in(numbers: Results, keys: set[Key]) -> Iterator[str]:
    """All that a label can be for."""
    yield from (name for key in keys for name in key if name)
    for part in numbers.of_kind(Baseline):
        yield from (row.variable for item in part.characteristics for row in item.rows)
        yield from [part.by] if part.by else part.cases
    yield from (row.reason for part in numbers.of_kind(Flow) for row in part.rows if row.reason)
    yield from (name for part in numbers.of_kind(RiskGroups) for name in part.names)
    for nested in numbers.of_kind(AddedValue):
        yield from (row.column for row in nested.coefficients)
    for confusion in numbers.of_kind(Confusion):
        yield from confusion.classes
    for areas in numbers.of_kind(SmoothAreas):
        yield areas.column
    for unobserved in numbers.of_kind(Unobserved):
        yield from unobserved.verified_by


def _values_in(numbers: Results) -> Iterator[tuple[str, str]]:
    """The categories that describe or predict the cases, each after its column."""
    for part in numbers.of_kind(Baseline):
        rows = [row for item in part.characteristics for row in item.rows]
        yield from ((row.variable, row.level) for row in rows if row.level)
        yield from ((part.by, group) for group in part.cases if part.by)
    for nested in numbers.of_kind(AddedValue):
        terms = [row for row in nested.coefficients if row.level]
        yield from ((row.column, value) for row in terms for value in (row.level, row.against))


def _nouns_in(draft: Draft) -> list[str]:
    """The report's own words, which a label may change too."""
    titles = [measure.title for measure in draft.measures.values()]
    clusters = draft.nouns.columns.get("cluster", ())
    return [*titles, *clusters, draft.nouns.value, "model", "test", "modality"]
