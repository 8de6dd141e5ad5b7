"""Everything about each single curve."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rocstrata.errors import InputError
from rocstrata.io.formats.files import Source, open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.measures.curve import AUC
from rocstrata.options import Options
from rocstrata.report.report import Report
from rocstrata.roc.models import roc_model
from rocstrata.unsplit.analysis.crisp import add_at_cutoff
from rocstrata.unsplit.analysis.crisp.cutoffs import cutoffs_of
from rocstrata.unsplit.analysis.crisp.grid import Samples, with_model
from rocstrata.unsplit.analysis.crisp.strata import strata_of
from rocstrata.unsplit.sections.curves import add_curve_drawings, add_curve_points, curve_rows
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.estimates import add_estimates, describe_cases
from rocstrata.unsplit.sections.single_curves import add_parameters, add_partial_areas, add_youden

_USUAL_FPF, _USUAL_TPF = (0.05, 0.1, 0.2), (0.8, 0.9, 0.95)


def run(source: Source | Sequence[Source], options: Options) -> Report:
    sheets = open_sheets(source, options)
    unbinned = not (options.reliability or options.bins or options.uncertainty)
    cases = load_cases(sheets, replace(options, reliability=("none",)) if unbinned else options)
    cases, options = (
        cases.without_readers(),
        replace(with_model(options, cases), min_cases=2, full=True),
    )
    if len(cases.readings) > len(cases.conditions):
        raise InputError(
            "fit describes single curves, and this table has several findings, classes or runs. "
            "Pick one with --where or --positive, or run rocstrata compare."
        )
    draft, factors = Draft(options, "ROC curves"), strata_of(cases, options)
    draft.notes += [*cases.notes, *(note for strata in factors for note in strata.notes)]
    describe_cases(draft, cases, factors)
    samples, measure = (
        Samples(cases, factors, options),
        replace(AUC, model=roc_model(options.model)),
    )
    views, cutoffs = list(samples.views(samples.leaves(measure), measure)), cutoffs_of(samples)

    add_curve_drawings(draft, views, cutoffs)
    for view in views:
        add_estimates(draft, view)
        groups = [group for group in view.own_groups if not math.isnan(group.estimate.value)]
        add_parameters(draft, view, groups)
        add_partial_areas(draft, view, groups, options.partial_fpf)
        add_curve_points(draft, view, options.at_fpf or _USUAL_FPF, options.at_tpf or _USUAL_TPF)
        add_youden(draft, view, groups)
        for group in groups:
            points = curve_rows(group, options).to_dict("records")
            draft.add(
                "curve", [group.place | {str(k): v for k, v in row.items()} for row in points]
            )
    for cutoff in cutoffs:
        add_at_cutoff(draft, samples, cutoff, tests=False)
    return draft.finish(sheets)
