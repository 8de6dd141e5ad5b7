"""All that is settled before anything is estimated: the model, the measures and the cut-offs.

Reports and the functions on arrays both start here, so they cannot choose differently.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocstrata.analysis.checks import check_fits, check_folds
from rocstrata.analysis.cutoffs import ChosenCutoff, cutoffs_of, with_cutoffs
from rocstrata.analysis.follow_up import at_each_horizon
from rocstrata.analysis.measures import measures_of, with_model
from rocstrata.analysis.outcomes import (
    AS_READ,
    as_predictions,
    averaged_as_asked,
    shape_of,
    with_value,
)
from rocstrata.analysis.refits import refits_of, with_folds_as_cases
from rocstrata.analysis.samples import Ranked
from rocstrata.analysis.strata import strata_of
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.curve import SENSITIVITY_AT
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results.checks import MethodChange
from rocstrata.results.estimates import Refits
from rocstrata.roc.models import roc_model


@dataclass(frozen=True, eq=False)
class Prepared:
    """One analysis, ready for its estimates. With follow-up, there is one for each horizon."""

    cases: Cases  # before a micro average pools their findings
    ranked: Ranked  # by their scores
    by_shape: Mapping[str, Ranked]  # the cases in each form that a measure needs; see `shape_of`
    measures: Sequence[Measure]
    points: Sequence[Measure]  # those of the measures that stand for --at-fpf
    cutoffs: Sequence[ChosenCutoff]
    refits: Refits | None
    changes: Sequence[MethodChange]  # the checks of the usual method that failed

    @property
    def options(self) -> Options:
        """With the model that was chosen."""
        return self.ranked.options

    @property
    def asked(self) -> list[tuple[Measure, ChosenCutoff | None]]:
        return with_cutoffs(self.measures, self.cutoffs)

    def ranked_for(self, measure: Measure) -> Ranked:
        return self.by_shape[shape_of(measure)]


def prepare(cases: Cases, options: Options, tuning: Cases | None = None) -> list[Prepared]:
    """One for each horizon, or just one. `tuning` holds the cases of --choose-on."""
    refits, cases = refits_of(cases), with_folds_as_cases(cases)
    if options.pairing == "shared":
        cases = cases.with_common_scores()
    by_horizon = at_each_horizon(cases, options)
    if tuning is None:
        return [_prepare(at_horizon, options, None, refits) for at_horizon in by_horizon]
    pairs = zip(by_horizon, at_each_horizon(tuning, options), strict=True)
    return [_prepare(evaluated, options, chosen_on, refits) for evaluated, chosen_on in pairs]


def _prepare(
    cases: Cases, options: Options, tuning: Cases | None, refits: Refits | None
) -> Prepared:
    options = with_model(options, cases)
    if cases.has_tasks_or_runs:
        Situation.TASKS_OR_RUNS.check(options)
    ranked = _ranked(averaged_as_asked(cases, options), options)
    if tuning is not None:
        tuning = averaged_as_asked(tuning, options)
    cutoffs = cutoffs_of(ranked.cases, options, ranked.whole, tuning)
    points = _points_as_measures(cases, options, refits)
    measures = measures_of(options, cases, has_threshold=bool(cutoffs), more=points)
    if not any("binary" in measure.outcomes for measure in measures):
        Situation.NO_CURVE.check(options)

    ranked, for_folds = check_folds(ranked, measures)
    ranked, for_fits = check_fits(ranked, measures)
    if ranked.options.model != options.model:
        model = roc_model(ranked.options.model)
        measures = [measure.with_model(model) for measure in measures]

    by_shape = {}
    for shape in dict.fromkeys(map(shape_of, measures)):
        of_shape = [measure for measure in measures if shape_of(measure) == shape]
        by_shape[shape] = _in_shape(of_shape, cases, ranked, cutoffs)
    changes = [*for_folds, *for_fits]
    return Prepared(cases, ranked, by_shape, measures, points, cutoffs, refits, changes)


def _ranked(cases: Cases, options: Options) -> Ranked:
    return Ranked(cases, strata_of(cases, options), options)


def _points_as_measures(cases: Cases, options: Options, refits: Refits | None) -> list[Measure]:
    """Where an estimate is of no single curve, each --at-fpf is a measure like any other."""
    is_widened = refits is not None and not refits.between_models_only
    if not (cases.has_tasks_or_runs or is_widened or options.has_mean_over_groups):
        return []
    return [SENSITIVITY_AT.numbered(round(1 - fpf, 12)) for fpf in options.at_fpf]


def _in_shape(
    measures: Sequence[Measure], cases: Cases, ranked: Ranked, cutoffs: Sequence[ChosenCutoff]
) -> Ranked:
    """The cases as these measures, which have one shape, need them."""
    first, options = measures[0], ranked.options
    if shape_of(first) == AS_READ:
        return ranked
    if "value" in first.outcomes:
        return _ranked(with_value(ranked.cases, first.name), options)
    Situation.OF_CALLS.check(options)
    # The most probable class needs a case's classes side by side, and not pooled.
    scored = cases if cases.exclusive else ranked.cases
    return _ranked(as_predictions(measures, scored, cutoffs), options)
