"""The summary of soft labels."""

from rocstrata.errors import InputError, counted
from rocstrata.inference.families import check_size
from rocstrata.io.formats.files import Source, open_sheets
from rocstrata.io.shapes.memberships import SoftCases, load_memberships
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options, in_panels
from rocstrata.report.report import Report
from rocstrata.soft.measures import open_world_notes
from rocstrata.unsplit.analysis.crisp.strata import find_strata
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.soft.comparisons import add_soft_comparisons
from rocstrata.unsplit.sections.soft.estimates import add_estimates, add_findings
from rocstrata.unsplit.sections.soft.groups import measure_groups
from rocstrata.unsplit.sections.soft.matrices import add_confusion, add_hardened
from rocstrata.unsplit.sections.view import Strata

SOFT_OPTIONS = (
    *in_panels("Reading the file", "Soft labels"),
    *("truth", "positive", "score", "case", "cluster", "condition", "iteration"),
    *("reliability", "bins", "by", "adjust", "reference", "inference", "scale"),
)


def run(table_or_path: Source, given: Options) -> Report:
    return soft_report(open_sheets(table_or_path, given), given)


def soft_report(sheets: list[Sheet], options: Options) -> Report:
    options.check_only(SOFT_OPTIONS, "soft labels")
    if len(sheets) > 1:
        raise InputError("Soft labels take one table. Stack the files, with a condition column.")
    draft = Draft(options, "Performance with soft labels")
    add_soft_analysis(draft, load_memberships(sheets[0], options), options)
    return draft.finish(sheets)


def add_soft_analysis(draft: Draft, cases: SoftCases, options: Options) -> None:
    groups = {
        column: [codes for codes in cases.groups if codes is not None] for column in cases.factors
    }
    (strata,) = find_strata(cases.reliabilities, groups, cases.factors, options) or [Strata()]
    check_size(list(cases.predictions), [strata.names], options.reference, len(cases.classes))
    draft.notes += [*cases.notes, *strata.notes]
    draft.notes += open_world_notes(cases.reference, list(cases.predictions.values()))
    if cases.cluster is None and options.resamples:
        draft.notes.append(
            "Samples are taken as independent. If a patient has several, pass --cluster COLUMN."
        )
    patients = "" if cases.cluster is None else f" in {counted(cases.cluster.max() + 1, 'cluster')}"
    draft.methods += [
        f"The analysis included {counted(len(cases.reference), 'sample')}{patients}.",
        *cases.exclusions,
        "Missing memberships were not imputed: each estimate used all the samples that had them.",
    ]
    grid = measure_groups(draft, cases, strata, options)
    add_estimates(draft, grid, options)
    add_findings(draft, grid)
    add_confusion(draft, grid, options)
    add_soft_comparisons(draft, grid, options)
    if options.harden is not None:
        add_hardened(draft, grid, options)
