"""Everything about each single curve."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rocstrata.analysis.crisp import threshold_views
from rocstrata.analysis.crisp.grid import fill_grid, view_of
from rocstrata.analysis.crisp.strata import strata_of
from rocstrata.io.cases import load_cases
from rocstrata.io.files import Source, open_sheets
from rocstrata.measures.curve import AUC
from rocstrata.options import Options
from rocstrata.report.report import Report
from rocstrata.sections.curves import add_curve_drawings, add_curve_points, curve_rows
from rocstrata.sections.draft import Draft
from rocstrata.sections.estimates import add_estimates, describe_cases
from rocstrata.sections.operating import add_operating_points
from rocstrata.sections.single_curves import add_parameters, add_partial_areas, add_youden

_USUAL_FPF, _USUAL_TPF = (0.05, 0.1, 0.2), (0.8, 0.9, 0.95)


def run(source: Source | Sequence[Source], options: Options) -> Report:
    sheets = open_sheets(source, options)
    unbinned = not (options.reliability or options.bins)
    cases = load_cases(sheets, replace(options, reliability=("none",)) if unbinned else options)
    if len(cases.readers) > 1:
        named = [replace(r, condition=f"{r.condition}, reader {r.reader}") for r in cases.readings]
        cases = replace(cases, readings=named)
    draft, strata = Draft(replace(options, min_cases=2), "ROC curves"), strata_of(cases, options)
    draft.notes += [*cases.notes, *strata.notes]
    describe_cases(draft, cases, [strata])
    measure = replace(AUC, model=options.model)
    view = view_of(fill_grid(cases, [strata], [measure]), cases, strata, measure, 2)

    add_curve_drawings(draft, view)
    add_estimates(draft, view)
    groups = [group for group in view.own_groups if not math.isnan(group.estimate.value)]
    add_parameters(draft, view, groups)
    add_partial_areas(draft, view, groups, options.partial_fpf)
    add_curve_points(draft, view, options.at_fpf or _USUAL_FPF, options.at_tpf or _USUAL_TPF)
    add_youden(draft, view, groups)
    if options.threshold is not None:
        add_operating_points(draft, threshold_views(cases, strata, options.threshold, 2))
    for group in groups:
        points = curve_rows(group, options.model, options.confidence_level).to_dict("records")
        draft.add("curve", [group.place | {str(k): v for k, v in row.items()} for row in points])
    return draft.finish(sheets)
