"""Soft labels."""

from collections.abc import Sequence
from dataclasses import replace

from rocstrata.analysis.soft import summarize
from rocstrata.api.steps import read_from
from rocstrata.arrays import Floats
from rocstrata.errors import InputError
from rocstrata.io.formats.files import Source, open_sheets
from rocstrata.io.schema.roles import Roles
from rocstrata.io.shapes.memberships import SoftCases, load_memberships
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.report.report import Report
from rocstrata.sections.compose import compose
from rocstrata.sections.draft import Read
from rocstrata.soft.measures import open_world_notes


def summary(source: Source, options: Options) -> Report:
    return report_on_sheets(open_sheets(source, options), options)


def report_on_sheets(sheets: Sequence[Sheet], options: Options) -> Report:
    Situation.SOFT_LABELS.check(options)
    if len(sheets) > 1:
        raise InputError("Soft labels take one table. Stack the files, with a condition column.")
    cases = load_memberships(sheets[0], options)
    results = summarize(cases, options)
    return compose("Performance with soft labels", results, _read(sheets[0], cases))


def study(roles: Roles, classes: list[str], reference: Floats, options: Options) -> Report:
    from rocstrata.analysis.soft.study import cross_validate, long_table
    from rocstrata.io.shapes.training import load_training_set

    Situation.SOFT_STUDY.check(options)
    samples = load_training_set(roles, reference)
    cases, experiment = cross_validate(samples, classes, options)
    results = summarize(cases, options)
    results = replace(results, parts=(experiment, *results.parts), cases=long_table(samples, cases))
    return compose("Cross-validation with soft labels", results, _read(roles.sheet, cases))


def _read(sheet: Sheet, cases: SoftCases) -> Read:
    notes = open_world_notes(cases.reference, list(cases.predictions.values()))
    return read_from([sheet], [*cases.notes, *notes], cases.exclusions)
