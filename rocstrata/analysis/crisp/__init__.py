"""The comparison of conditions, strata and tasks, in any measure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from rocstrata.analysis.crisp import curves
from rocstrata.analysis.crisp.audits import disparities
from rocstrata.analysis.crisp.blanks import failed_check_of_blanks, on_common_cases, shared_cases
from rocstrata.analysis.crisp.calls import of_calls
from rocstrata.analysis.crisp.checks import check_fits, check_folds
from rocstrata.analysis.crisp.filtering import filtered
from rocstrata.analysis.crisp.operating import at_cutoff
from rocstrata.analysis.crisp.over_time import areas_over_time
from rocstrata.analysis.crisp.overall import interaction, overall_tests
from rocstrata.analysis.crisp.resampled import cross_check, permutation_tests
from rocstrata.analysis.crisp.risk_curves import risk_curves, treating_all
from rocstrata.analysis.crisp.runs import fold_means, runs_of
from rocstrata.analysis.crisp.sites import over_sites
from rocstrata.analysis.crisp.smooth import smooth_areas
from rocstrata.analysis.crisp.summary import summaries
from rocstrata.analysis.crisp.values import estimates_of, with_joint_estimates
from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.crisp.views import Viewer
from rocstrata.analysis.cutoffs import Chosen, cutoffs_of
from rocstrata.analysis.design import Compared, compare_family
from rocstrata.analysis.endpoints import endpoints
from rocstrata.analysis.estimates import included
from rocstrata.analysis.labels import labelled
from rocstrata.analysis.measures import measures_of, with_model
from rocstrata.analysis.outcomes import AS_READ, as_calls, averaged_as_asked, shape_of, with_value
from rocstrata.analysis.refits import refits_of, with_folds_as_cases
from rocstrata.analysis.samples import Ranked
from rocstrata.analysis.strata import strata_of
from rocstrata.analysis.unknown import at_each_horizon, unknown_outcomes
from rocstrata.inference.estimate import Tallied
from rocstrata.inference.families import check_size
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.curve import SENSITIVITY_AT
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Part, Results, Row
from rocstrata.results.comparisons import Comparisons, MeanOverKinds, OverallTests, Pairs, Subgroups
from rocstrata.results.estimates import Estimates, Refits
from rocstrata.results.groups import Disparities, OverSites
from rocstrata.results.layout import Layout
from rocstrata.results.unknown import AreaOverTime, AtHorizon
from rocstrata.roc.models import roc_model


def compare(cases: Cases, options: Options, tuning: Cases | None = None) -> Results:
    """`tuning` holds the cases of --choose-on."""
    refits, cases = refits_of(cases), with_folds_as_cases(cases)
    failed: list[Part] = []
    if options.pairing != "shared":
        results = _at_each_horizon(cases, options, tuning, refits)
        failed = [] if options.pairing else failed_check_of_blanks(results)
        if not failed:
            return results
    options = replace(options, pairing="shared")
    results = _at_each_horizon(on_common_cases(cases), options, tuning, refits)
    return replace(results, parts=(*results.parts, *failed))


def _at_each_horizon(
    cases: Cases, options: Options, tuning: Cases | None, refits: Refits | None
) -> Results:
    known = [labelled(own, options) for own in at_each_horizon(cases, options)]
    tunings = (
        [labelled(own, options) for own in at_each_horizon(tuning, options)]
        if tuning
        else [None] * len(known)
    )
    found = [
        _compare(own, options, other, refits) for own, other in zip(known, tunings, strict=True)
    ]
    if not options.time:
        return found[0]
    parts = [
        AtHorizon(own.horizon or math.inf, at.parts) for own, at in zip(known, found, strict=True)
    ]
    over_time = AreaOverTime(partial(areas_over_time, known[-1], options))
    return Results(found[0].options, (*parts, over_time))


def _compare(
    cases: Cases, options: Options, tuning: Cases | None, refits: Refits | None
) -> Results:
    options, points = with_model(options, cases), []
    if len(cases.readings) > len(cases.conditions):
        Situation.TASKS_OR_RUNS.check(options)
    widens = refits and not refits.between_models_only
    if len(cases.readings) > len(cases.conditions) or widens or options.shared:
        points = [SENSITIVITY_AT.numbered(round(1 - fpf, 12)) for fpf in options.at_fpf]
    scored = averaged_as_asked(cases, options)
    ranked = Ranked(scored, strata_of(scored, options), options)
    tuning = tuning and averaged_as_asked(tuning, options)
    cutoffs = cutoffs_of(scored, options, ranked.whole, tuning)
    measures = measures_of(options, cases, has_threshold=bool(cutoffs), more=points)
    of_curves = [measure for measure in measures if "binary" in measure.outcomes]
    if not of_curves:
        Situation.NO_CURVE.check(options)
    ranked, for_folds = check_folds(ranked, measures)
    ranked, for_fits = check_fits(ranked, measures)
    options = ranked.options
    measures = [replace(measure, model=roc_model(options.model)) for measure in measures]
    as_read = Viewer(ranked, refits)
    viewers = _viewers(as_read, cases, measures, cutoffs)
    asked = [(m, c) for m in measures for c in (cutoffs if "threshold" in m.needs else [None])]
    conditions = list(dict.fromkeys(c for v in viewers.values() for c in v.ranked.cases.conditions))
    strata = [factor.names for factor in ranked.factors]
    tasks = len(scored.tasks) if of_curves else 1
    check_size(conditions, strata, options.reference, len(asked) * max(tasks, 1))

    viewer = viewers.get(AS_READ) or viewers[shape_of(measures[0])]
    parts: list[Part] = [included(viewer.census, ranked.factors, measures)]
    parts += [*unknown_outcomes(ranked), *for_folds, *for_fits]
    if refits:
        parts.append(refits)
    firsts: dict[str, list[View]] = {}  # by shape, its first measure's views
    comparisons: dict[tuple[str, ...], list[list[Comparisons]]] = {}  # by their conditions
    audits, primary = list[tuple[Layout, Row]](), list[tuple[str, Pairs]]()
    for measure, cutoff in asked:
        shape = shape_of(measure)
        grid = viewers[shape].grid(measure, cutoff)
        is_first = shape not in firsts or firsts[shape][0].measure is measure
        own = list(viewers[shape].views(grid, measure, cutoff, is_first=is_first))
        firsts.setdefault(shape, own)
        is_point = any(measure.name == point.name for point in points)
        found = [part for view in own for part in _of_view(view, is_point=is_point)]
        compared = [part for part in found if isinstance(part, Comparisons)]
        comparisons.setdefault(tuple(own[0].cases.conditions), []).append(compared)
        parts += [*found, *_subgroups(own, compared, found)]
        for view, part in zip(own, compared, strict=True):
            parts += _of_groups(view, part)
        audits += [(v.layout, row) for v in own if v.layout.has_groups for row in disparities(v)]
        primary += [
            (own[0].layout.quantity, f) for f in compared[0].families if f.kind == "conditions"
        ]
        if cases.iterations:
            parts.append(runs_of(own[0], grid))
        if "fold" in cases.columns and not as_read.census.of_folds:
            parts += fold_means(viewers[shape], measure, cutoff)
    for cutoff in cutoffs:
        parts += at_cutoff(as_read, cutoff)
    for shape, views in firsts.items():
        alike = [measure for measure in measures if shape_of(measure) == shape]
        if shape == AS_READ and of_curves:
            printed = [part for part in parts if isinstance(part, Estimates)]
            parts += curves.roc_curves(views, cutoffs, printed)
            parts += _of_curves(ranked, views, alike, cutoffs)
        elif shape != AS_READ:
            parts += [*of_calls(views[0], alike), *risk_curves(views[0], alike)]
    for alike_conditions in comparisons.values():
        parts += summaries(alike_conditions, options.reference)
    sites = [part for part in parts if isinstance(part, OverSites) and part.layout.is_headline]
    parts += [Disparities(audits), *endpoints(primary, options, sites)]
    first = next(iter(firsts.values()))[0]
    headlines = [p for p in parts if isinstance(p, Comparisons) and p.layout.is_headline]
    families = [family for part in headlines for family in part.families]
    return Results(options, (*parts, _idle(first, cases, measures, cutoffs, families)))


def _viewers(
    as_read: Viewer, cases: Cases, measures: Sequence[Measure], cutoffs: Sequence[Chosen]
) -> dict[str, Viewer]:
    """One for each shape of the cases that a measure needs."""
    viewers, ranked, options = {}, as_read.ranked, as_read.ranked.options
    for shape in dict.fromkeys(map(shape_of, measures)):
        if shape == AS_READ:
            viewers[shape] = as_read
            continue
        alike = [measure for measure in measures if shape_of(measure) == shape]
        if "value" in alike[0].outcomes:
            own = with_value(ranked.cases, alike[0].name)
        else:
            own = as_calls(alike, cases if cases.exclusive else ranked.cases, options, cutoffs)
        viewers[shape] = Viewer(Ranked(own, strata_of(own, options), options), as_read.refits)
    return viewers


def _of_view(view: View, *, is_point: bool) -> Iterator[Part]:
    estimates = estimates_of(view)
    compared = [compare_family(view, family) for family in view.families()]
    if len(view.layout.lines) == 2:
        for item in compared:
            estimates = with_joint_estimates(view, estimates, item)
    yield estimates
    yield Comparisons(estimates, [item.pairs for item in compared])
    if is_point:
        yield curves.points_of_means(estimates)
    if shared := shared_cases("shared_cases", [(view, item.pairs) for item in compared]):
        yield shared
    if not view.layout.strata.by_task:
        yield from _tests(view, compared)


def _tests(view: View, compared: Sequence[Compared]) -> Iterator[Part]:
    options, layout = view.options, view.layout
    families = [item.pairs for item in compared]
    yield overall_tests(view, compared)
    is_single = all(isinstance(view[key], Tallied) for key in layout.keys)
    if options.at_fpf and layout.is_first_measure and is_single:
        yield curves.curve_points(view, options.at_fpf)
    if view.measure.is_area and is_single:
        # ROCKIT's tests of curves cannot allow for models that were refitted.
        tested = [item for item in compared if not (view.refits and item.pairs.of_conditions)]
        yield from curves.curve_tests(view, tested)
    if view.measure.is_area and options.permutations:
        yield from permutation_tests(view, families)
    if options.bootstrap and layout.is_headline:
        yield from cross_check(view, families)


def _of_groups(view: View, compared: Comparisons) -> Iterator[Part]:
    if view.layout.strata.are_sites:
        yield over_sites(view, compared)
    if view.layout.strata.shared and view.layout.has_groups:
        yield MeanOverKinds(compared)


def _subgroups(
    views: Sequence[View], comparisons: Sequence[Comparisons], found: Sequence[Part]
) -> Iterator[Subgroups]:
    chosen = [i for i, v in enumerate(views) if v.layout.is_headline and v.layout.strata.factor]
    tested = [views[i] for i in chosen if views[i].layout.has_conditions]
    tests = {view.layout.strata.factor: interaction(view) for view in tested}
    if chosen:
        overall = [p for p in found if isinstance(p, OverallTests) and p.layout.is_headline]
        rows = [*tests.values(), *(row for part in overall for row in part.rows)]
        differing = [row["factor"] for row in rows if row["pvalue"] < views[0].options.alpha]
        factors = list(dict.fromkeys(filter(None, differing)))
        yield Subgroups([comparisons[i] for i in chosen], tests, factors)


def _of_curves(
    ranked: Ranked, views: Sequence[View], measures: Sequence[Measure], cutoffs: Sequence[Chosen]
) -> Iterator[Part]:
    """What goes with the scores, whatever the measure. `views` are the first measure's."""
    yield from risk_curves(views[0], measures)
    yield from treating_all(ranked, measures, cutoffs)
    if ranked.options.along:
        yield smooth_areas([view for view in views if view.layout.is_headline])
    if ranked.options.filter:
        yield filtered(views[0], cutoffs)


def _idle(
    view: View,
    cases: Cases,
    measures: Sequence[Measure],
    cutoffs: Sequence[Chosen],
    families: Sequence[Pairs],
) -> Idle:
    options, layout = view.options, view.layout
    has_model = options.at_fpf or any("model" in measure.needs for measure in measures)
    is_random = options.bootstrap or options.permutations or any(c.corrected for c in cutoffs)
    is_trained = "classifier" in options.accepted
    tried_joint = any(row.is_joint or row.fell_back for family in families for row in family.rows)
    lacks_joint = options.pairing == "joint" and not tried_joint
    of_lesions = layout.census.of_lesions
    return Idle.where(
        {
            Situation.LESIONS: of_lesions,
            Situation.LESION_POINTS: of_lesions and layout.has_conditions,
            Situation.ONE_CONDITION: not (layout.has_conditions or of_lesions),
            Situation.NO_JOINT: lacks_joint and layout.has_conditions and not of_lesions,
            Situation.ONE_ESTIMATE: len(layout.keys) == 1 and not any(f.rows for f in families),
            Situation.NO_SELECTION: not any("confidence" in m.needs for m in measures),
            Situation.NO_DECISIONS: not any(m.figure == "decision" for m in measures),
            Situation.ONE_TASK: len(cases.tasks) < 2,
            Situation.NO_RELIABILITY: not layout.strata.by_reliability,
            Situation.NO_CUTOFF: not cutoffs,
            Situation.NO_MODEL: not has_model,
            Situation.NO_WORDS: not view.cases.levels,
            Situation.NO_AREA: not any(measure.is_area for measure in measures),
            Situation.NO_RESAMPLING: not (is_random or is_trained),
        }
    )
