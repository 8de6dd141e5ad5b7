"""Write the section of each part of some results, in their order."""

from rocstrata.report.report import Report
from rocstrata.results import Results
from rocstrata.results.estimates import Included

# Importing a section registers it.
from rocstrata.sections import (  # noqa: F401
    audits,
    blanks,
    calls,
    cases,
    checks,
    ci,
    comparisons,
    curves,
    estimates,
    filtering,
    flow,
    monitor,
    operating,
    overall,
    readers,
    resampled,
    runs,
    single_curves,
    sites,
    size,
    smooth,
    soft,
    study,
    subgroups,
    summary,
    unknown,
)
from rocstrata.sections.draft import Draft, Read


def compose(title: str, results: Results, read: Read | None = None) -> Report:
    measures = [m for part in results.of_kind(Included) for m in part.measures]
    draft = Draft(results.options, read or Read(), measures)
    for part in results.parts:
        draft.add(part)
    return draft.finish(title, results)
