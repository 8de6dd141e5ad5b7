"""Reader studies."""

from collections.abc import Sequence
from dataclasses import replace

from rocstrata.inference.families import check_reference
from rocstrata.io.formats.files import Source, open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.io.shapes.model import Cases
from rocstrata.io.sheet import Sheet
from rocstrata.options import Options, in_panels
from rocstrata.report.report import Report
from rocstrata.unsplit.analysis.crisp.cutoffs import cutoffs_of
from rocstrata.unsplit.analysis.crisp.grid import measures_of, with_model
from rocstrata.unsplit.analysis.readers.panels import Study
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.estimates import describe_cases
from rocstrata.unsplit.sections.readers.contrasts import add_contrasts
from rocstrata.unsplit.sections.readers.curves import add_mean_curves
from rocstrata.unsplit.sections.readers.design import add_design
from rocstrata.unsplit.sections.readers.estimates import add_reader_estimates
from rocstrata.unsplit.sections.readers.groups import add_groups

_NOT_FOR_READERS = (
    *(name for name in in_panels("Strata", "Soft labels") if name != "by"),
    *("pairing", "at_fpf", "filter", "bootstrap", "permutations", "choose_on", "fold"),
)


def run(source: Source | Sequence[Source], options: Options) -> Report:
    sheets = open_sheets(source, options)
    return reader_report(load_cases(sheets, options), sheets, options)


def reader_report(cases: Cases, sheets: list[Sheet], options: Options) -> Report:
    options.refuse(_NOT_FOR_READERS, "a reader study")
    draft = Draft(with_model(options, cases), "Reader study")
    draft.notes += cases.notes
    study = Study.of(cases, draft.options, draft.notes)
    draft.notes += [note for strata in study.factors for note in strata.notes]
    cutoffs, names = cutoffs_of(study.samples), options.measure or (cases.measure or "auc",)
    if options.threshold and not any(
        "threshold" in m.needs for m in measures_of(draft.options, cases, True)
    ):
        names = (*names, "sensitivity", "specificity")
    measures = measures_of(replace(draft.options, measure=names), cases, bool(cutoffs))
    describe_cases(draft, study.cases, study.factors)

    for measure in measures:
        for cutoff in cutoffs if "threshold" in measure.needs else [None]:
            whole, groups = study.panels(measure, cutoff, draft)
            if first := "design" not in draft.rows:
                check_reference(options.reference, [] if whole.standalone else list(whole.lines))
                add_design(draft, whole)
            add_reader_estimates(draft, whole)
            if first:
                add_mean_curves(draft, whole)
            add_contrasts(draft, [whole])
            for strata, panels in groups:
                add_groups(draft, strata, panels, by_reader=strata.factor in study.of_readers)
    if not any(m.name in ("ppv", "npv", "net_benefit") for m in measures):
        draft.note_idle(["prevalence"], "no measure is a predictive value or net benefit")
    if not study.factors:
        draft.note_idle(["min_cases"], "there are no groups")
    if not any("model" in m.needs for m in measures):
        draft.note_idle(["model"], "no measure has a model, so it shapes the ROC figure alone")
    return draft.finish(sheets)
