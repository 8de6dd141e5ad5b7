"""The comparison of strata, conditions, or both."""

from dataclasses import replace

from rocstrata.analysis.crisp.grid import fill_grid, measures_of, view_of, with_same_cases
from rocstrata.analysis.crisp.strata import strata_of
from rocstrata.inference.families import check_size
from rocstrata.io.cases import Cases
from rocstrata.measures.cutoff import PROPORTIONS
from rocstrata.options import Options
from rocstrata.sections.blanks import add_shared_cases
from rocstrata.sections.bootstrap import add_bootstrap
from rocstrata.sections.comparisons import add_comparisons
from rocstrata.sections.curves import add_curve_drawings, add_curve_points, add_curve_tests
from rocstrata.sections.draft import Draft
from rocstrata.sections.estimates import add_estimates, describe_cases
from rocstrata.sections.filtering import add_filter
from rocstrata.sections.operating import add_operating_points, add_proportion_comparisons
from rocstrata.sections.overall import add_overall_tests
from rocstrata.sections.view import Strata, View


def add_comparison(draft: Draft, cases: Cases, options: Options) -> View:
    strata = strata_of(cases, options)
    measures, conditions = measures_of(options), [reading.condition for reading in cases.readings]
    check_size(conditions, [strata.names], options.reference, len(measures))
    draft.notes += [*cases.notes, *strata.notes]
    describe_cases(draft, cases, [strata])
    grid = fill_grid(cases, [strata], measures)
    views = [
        with_same_cases(view_of(grid, cases, strata, m, options.min_cases), options)
        for m in measures
    ]
    for view in views:
        add_estimates(draft, view)
        if view is views[0]:
            add_curve_drawings(draft, view)
        compared = add_comparisons(draft, view)
        add_shared_cases(draft, view, compared)
        add_overall_tests(draft, view, compared)
        if view is views[0] and options.at_fpf:
            add_curve_points(draft, view, options.at_fpf, ())
        if view.measure.name == "auc":
            add_curve_tests(draft, compared)
        if options.bootstrap:
            add_bootstrap(draft, view, compared)
    view = views[0]
    if options.threshold is not None:
        at_cutoff = threshold_views(cases, strata, options.threshold, options.min_cases)
        add_operating_points(draft, at_cutoff)
        add_proportion_comparisons(draft, at_cutoff[:2])
    if options.filter:
        add_filter(draft, view)
    _note_idle_options(draft, conditions, bool(compared), strata.by_reliability)
    return view


def threshold_views(cases: Cases, strata: Strata, threshold: float, min_cases: int) -> list[View]:
    measures = [replace(measure, threshold=threshold) for measure in PROPORTIONS]
    grid = fill_grid(cases, [strata], measures)
    return [view_of(grid, cases, strata, measure, min_cases) for measure in measures]


def _note_idle_options(
    draft: Draft, conditions: list[str], compares: bool, by_reliability: bool
) -> None:
    if len(conditions) < 2:
        draft.note_idle(["pairing"], "there is one condition")
    if not compares:
        draft.note_idle(("adjust", "alternative", "margin", "min_cases"), "nothing is compared")
    if not by_reliability:
        draft.note_idle(["reliability_from"], "there are no reliability strata")
    if not draft.options.bootstrap:
        idle = ["workers"] if "classifier" in draft.options.accepted else ["workers", "seed"]
        draft.note_idle(idle, "there is no --bootstrap")
