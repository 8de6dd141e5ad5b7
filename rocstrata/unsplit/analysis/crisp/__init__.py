"""The comparison of conditions, strata and tasks, in any measure."""

from dataclasses import replace

import numpy as np

from rocstrata.inference.average import mean
from rocstrata.inference.families import check_size
from rocstrata.inference.grid import Grid
from rocstrata.inference.keys import ALL
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.cutoff import AT_A_CUTOFF
from rocstrata.measures.measure import Measure
from rocstrata.unsplit.analysis.crisp.cutoffs import cutoffs_of
from rocstrata.unsplit.analysis.crisp.grid import Samples, measures_of
from rocstrata.unsplit.analysis.crisp.misfit import find_misfits
from rocstrata.unsplit.analysis.crisp.strata import strata_of
from rocstrata.unsplit.sections.blanks import add_shared_cases
from rocstrata.unsplit.sections.bootstrap import add_bootstrap
from rocstrata.unsplit.sections.comparisons import add_comparisons
from rocstrata.unsplit.sections.curves import add_curve_drawings, add_curve_points, add_curve_tests
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.estimates import add_estimates, describe_cases, describe_misfits
from rocstrata.unsplit.sections.filtering import add_filter
from rocstrata.unsplit.sections.operating import add_cutoff, add_thresholds
from rocstrata.unsplit.sections.overall import add_overall_tests
from rocstrata.unsplit.sections.permutations import add_permutation_tests
from rocstrata.unsplit.sections.risk_curves import add_risk_drawings
from rocstrata.unsplit.sections.runs import add_fold_means, add_runs
from rocstrata.unsplit.sections.smooth import add_smooth
from rocstrata.unsplit.sections.subgroups import add_subgroups
from rocstrata.unsplit.sections.summary import Analyzed, add_summary
from rocstrata.unsplit.sections.view import Cutoff, Strata, View


def add_comparison(draft: Draft, cases: Cases, tuning: Cases | None = None) -> View:
    """Returns the first measure's leading view. `tuning` holds the cases of --choose-on."""
    options = draft.options
    if len(cases.readings) > len(cases.conditions):
        options.refuse(("at_fpf", "filter", "along", "permutations"), "several tasks or runs")
    factors = strata_of(cases, options)
    samples = Samples(cases, factors, options)
    cutoffs = cutoffs_of(samples, tuning)
    measures = measures_of(options, cases, bool(cutoffs))
    if misfits := find_misfits(samples, measures):
        options = draft.options = replace(options, model="empirical")
        measures = measures_of(options, cases, bool(cutoffs))
    asked = [
        (m, cutoff) for m in measures for cutoff in (cutoffs if "threshold" in m.needs else [None])
    ]
    check_size(
        cases.conditions,
        [s.names for s in factors],
        options.reference,
        len(asked) * max(len(cases.tasks), 1),
    )
    draft.notes += [*cases.notes, *(note for strata in factors for note in strata.notes)]
    describe_cases(draft, cases, factors)

    analyzed = [_add_measure(draft, samples, measure, cutoff) for measure, cutoff in asked]
    views = [view for view in analyzed[0].views if view.is_headline]
    for cutoff in cutoffs:
        add_at_cutoff(draft, samples, cutoff)
    add_curve_drawings(draft, analyzed[0].views, cutoffs)
    add_risk_drawings(draft, views[0], measures)
    if options.along:
        add_smooth(draft, views)
    if options.filter:
        add_filter(draft, views[0], cutoffs)
    add_summary(draft, analyzed)
    if misfits:
        describe_misfits(draft, misfits)
    _note_idle_options(draft, views, measures, cutoffs)
    return views[0]


def _add_measure(
    draft: Draft, samples: Samples, measure: Measure, cutoff: Cutoff | None
) -> Analyzed:
    options, grid = draft.options, samples.averaged(samples.leaves(measure, cutoff))
    found = Analyzed(list(samples.views(grid, measure, cutoff)), [])
    for view in found.views:
        # Each single task's strata are in the data tables alone.
        own = draft if view.is_headline or view.strata.by_task else draft.data_only()
        add_estimates(own, view)
        first = measure.name == (options.measure or [measure.name])[0].casefold()
        brief = not first and bool(view.strata.factor) and len(view.rows) > 1
        compared = add_comparisons(own, view, brief)
        found.compared.append(compared)
        if view.strata.by_task:
            continue
        add_shared_cases(own, [(view, item) for item in compared])
        add_overall_tests(own, view, compared)
        if options.at_fpf and (first or len(options.measure) == 1):
            add_curve_points(own, view, options.at_fpf, ())
        if measure.name == "auc":
            add_curve_tests(own, compared)
        if measure.name == "auc" and options.permutations:
            add_permutation_tests(own, compared)
        if options.bootstrap and view.is_headline:
            add_bootstrap(own, view, compared)
    add_subgroups(draft, found.views, found.compared)
    add_runs(draft, found.views[0], grid)
    if "fold" in samples.cases.columns:
        add_fold_means(draft, found.views[0], _mean_over_folds(samples, measure, cutoff))
    return found


def _mean_over_folds(samples: Samples, measure: Measure, cutoff: Cutoff | None) -> View:
    cases = samples.cases
    codes = [np.nan_to_num(r.covariates["fold"], nan=-1).astype(np.intp) for r in cases.readings]
    folds = Strata([str(fold) for fold in range(max(own.max() for own in codes) + 1)], codes)
    leaves = Samples(cases, [folds], samples.options).leaves(measure, cutoff)
    means = Grid((k, e) for k, e in leaves.items() if k.group != ALL).mean_over(
        "group", lambda _, parts: mean(parts), ALL
    )
    whole = replace(samples, factors=())
    return next(whole.views(whole.averaged(means), measure, cutoff))


def add_at_cutoff(draft: Draft, samples: Samples, cutoff: Cutoff, *, tests: bool = True) -> None:
    measures = [replace(m, prevalence=draft.options.prevalence) for m in AT_A_CUTOFF]
    by_measure = [
        list(samples.views(samples.averaged(samples.leaves(m, cutoff)), m, cutoff))
        for m in measures
    ]
    add_thresholds(draft, samples.cases, cutoff)
    for views in zip(*by_measure, strict=True):
        shown = views[0].is_headline or views[0].strata.by_task
        add_cutoff(draft if shown else draft.data_only(), views, tests=tests)


def _note_idle_options(
    draft: Draft, views: list[View], measures: list[Measure], cutoffs: list[Cutoff]
) -> None:
    options, first = draft.options, views[0]
    needs = {need for measure in measures for need in measure.needs}
    if len(first.rows) < 2:
        draft.note_idle(["pairing"], "there is one condition")
    if len(first.rows) < 2 and not first.strata.names:
        draft.note_idle(
            ("adjust", "alternative", "margin", "min_cases", "permutations"), "nothing is compared"
        )
    if not first.strata.by_reliability:
        draft.note_idle(["reliability_from"], "there are no reliability strata")
    if not cutoffs:
        draft.note_idle(["prevalence"], "there is no --threshold")
    if "model" not in needs and not options.at_fpf:
        draft.note_idle(["model"], "no measure has a model, so it shapes the ROC figure alone")
    if not first.cases.levels:
        draft.note_idle(["order"], "no score holds those words")
    if not any(measure.name == "auc" for measure in measures):
        draft.note_idle(["permutations"], "the test of equal curves goes with --measure auc")
    random = options.bootstrap or options.permutations or any(c.corrected for c in cutoffs)
    if not random:
        draft.note_idle(
            [] if "classifier" in options.accepted else ["seed"], "nothing is resampled"
        )
