"""Write the section of each part of some results, in their order."""

from collections.abc import Iterator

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
    blanks,
    calls,
    cases,
    ci,
    curves,
    fit,
    flow,
    follow_up,
    groups,
    hardening,
    meta_analysis,
    monitor,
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
        draft.notes += numbers.options.labels.unused(_names_in(numbers), _nouns_in(draft))
    for part in numbers.parts:
        draft.add(part)
    return draft.finish(title)


def _names_in(numbers: Results) -> Iterator[str]:
    """All that a label can be for."""
    keys = {row.key for rows in numbers.rows.values() for row in rows}
    yield from (name for key in keys for name in key if name)
    for part in numbers.of_kind(Baseline):
        rows = [row for item in part.characteristics for row in item.rows]
        yield from filter(None, [part.by, *part.cases])
        yield from (name for row in rows for name in (row.variable, row.level) if name)
    yield from (row.reason for part in numbers.of_kind(Flow) for row in part.rows if row.reason)
    yield from (name for part in numbers.of_kind(RiskGroups) for name in part.names)
    for nested in numbers.of_kind(AddedValue):
        yield from (name for row in nested.coefficients for name in (row.column, row.level) if name)
    for confusion in numbers.of_kind(Confusion):
        yield from confusion.classes
    for areas in numbers.of_kind(SmoothAreas):
        yield areas.column
    for unobserved in numbers.of_kind(Unobserved):
        yield from unobserved.verified_by


def _nouns_in(draft: Draft) -> list[str]:
    """The report's own words, which a label may change too."""
    titles = [measure.title for measure in draft.measures.values()]
    clusters = draft.nouns.columns.get("cluster", ())
    return [*titles, *clusters, draft.nouns.value, "model", "test", "modality"]
