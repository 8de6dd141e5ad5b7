"""The design of cases: which measures there are, and which optional analyses go with them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Self, TypeVar

from rocstrata.analysis.cases import curves
from rocstrata.analysis.cases.at_cutoff import at_cutoff
from rocstrata.analysis.cases.blanks import shared_cases
from rocstrata.analysis.cases.calls import of_calls
from rocstrata.analysis.cases.disparities import disparities, mean_over_kinds
from rocstrata.analysis.cases.estimates import CaseEstimates
from rocstrata.analysis.cases.estimator import CaseEstimator
from rocstrata.analysis.cases.filtering import filtered
from rocstrata.analysis.cases.froc import froc_curves
from rocstrata.analysis.cases.over_time import areas_over_time
from rocstrata.analysis.cases.ranks import benchmarks, rankings
from rocstrata.analysis.cases.resampled import cross_check, permutation_tests
from rocstrata.analysis.cases.risk_curves import risk_curves, treating_all
from rocstrata.analysis.cases.risk_groups import risk_group_curves, risk_groups
from rocstrata.analysis.cases.runs import fold_means, over_runs
from rocstrata.analysis.cases.score_curves import score_curves
from rocstrata.analysis.cases.smooth import smooth_areas
from rocstrata.analysis.cutoffs import ChosenCutoff
from rocstrata.analysis.design import Design, Estimates
from rocstrata.analysis.estimates import included, summarize_cases
from rocstrata.analysis.follow_up import unknown_outcomes
from rocstrata.analysis.measures import is_top_label
from rocstrata.analysis.outcomes import AS_READ, shape_of
from rocstrata.analysis.prepare import Prepared, prepare
from rocstrata.inference.families import check_size
from rocstrata.inference.formula import SampleEstimate
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import ByStyle, Idle, Part
from rocstrata.results.follow_up import AreaOverTime
from rocstrata.results.summary import Disparities

_Estimates = TypeVar("_Estimates", bound=Estimates)


class SingleReaderDesign(Design[_Estimates]):
    """The start of any design that has one score of each case by each condition.

    It settles the model, the measures and their cut-offs, and estimates by the cases.
    """

    @classmethod
    def set_up(cls, cases: Cases, options: Options, tuning: Cases | None) -> Sequence[Self]:
        Situation.ONE_READER.check(options)
        tuning = tuning and tuning.without_readers()
        return [cls(prepared) for prepared in prepare(cases.without_readers(), options, tuning)]

    def __init__(self, prepared: Prepared) -> None:
        self.options, self.measures = prepared.options, prepared.asked
        self.horizon, self._prepared = prepared.cases.horizon, prepared
        self._estimators = {
            shape: CaseEstimator(ranked, prepared.refits)
            for shape, ranked in prepared.by_shape.items()
        }
        self._has_curves = any("binary" in measure.outcomes for measure in prepared.measures)
        self._check_size()

    def _check_size(self) -> None:
        every = (ranked.cases.conditions for ranked in self._prepared.by_shape.values())
        conditions = list(dict.fromkeys(name for names in every for name in names))
        ranked = self._prepared.ranked
        tasks = max(len(ranked.cases.tasks), 1) if self._has_curves else 1
        times = len(self.measures) * tasks
        strata = [factor.names for factor in ranked.factors]
        if self.options.dataset:  # data sets are not compared with each other
            strata, times = [], times * (len(strata[0]) + 1)
        check_size(conditions, strata, self.options.reference, times)

    def _of_shape(self, shape: str) -> list[Measure]:
        return [measure for measure in self._prepared.measures if shape_of(measure) == shape]

    def overview(self) -> Iterator[Part]:
        prepared = self._prepared
        main = self._estimators.get(AS_READ) or next(iter(self._estimators.values()))
        part = included(main.summary, prepared.ranked.factors, prepared.measures, prepared.cutoffs)
        if main.summary.is_micro:
            part = replace(part, before_pooling=summarize_cases(prepared.cases))
        yield part
        yield from unknown_outcomes(prepared.ranked)
        yield from prepared.changes
        if prepared.refits:
            yield prepared.refits

    def estimate_by_cases(
        self, measure: Measure, cutoff: ChosenCutoff | None
    ) -> list[CaseEstimates]:
        """For each layout. The first has all the cases, and the groups of the first --by."""
        shape = shape_of(measure)
        is_first = measure is self._of_shape(shape)[0]
        return self._estimators[shape].estimate(measure, cutoff, is_first=is_first)


class CaseDesign(SingleReaderDesign[CaseEstimates]):
    """The variance comes from independent or clustered cases, and from any runs."""

    @staticmethod
    def suits(cases: Cases, options: Options) -> bool:
        return True

    def estimate(self, measure: Measure, cutoff: ChosenCutoff | None) -> list[CaseEstimates]:
        return self.estimate_by_cases(measure, cutoff)

    def further_analyses(self, estimates: CaseEstimates) -> Iterator[Part]:
        layout, measure, options = estimates.layout, estimates.measure, self.options
        if any(measure.name == point.name for point in self._prepared.points):
            yield curves.points_of_means(estimates.result)
        families = [(estimates, family) for family in estimates.comparisons]
        if shared := shared_cases("shared_cases", families):
            yield shared
        if layout.strata.by_task:
            return

        # A mean over tasks or runs has no one curve.
        is_one_curve = all(isinstance(estimates[key], SampleEstimate) for key in layout.keys)
        if options.at_fpf and layout.is_first_measure and is_one_curve:
            yield curves.curve_points(estimates, options.at_fpf)
        if measure.is_area and is_one_curve:
            yield from curves.curve_tests(estimates)
        if measure.is_area and options.permutations:
            yield from permutation_tests(estimates)
        if options.bootstrap and layout.is_headline:
            yield from cross_check(estimates)
        if layout.strata.has_mean and layout.has_groups:
            yield mean_over_kinds(estimates.result)
        if layout.reports_overall and not options.sites:
            yield ByStyle(partial(rankings, estimates))
        if layout.reports_overall and self._prepared.cases.iterations:
            yield over_runs(estimates)
        if layout.reports_overall and self._prepared.cases.has_folds and not layout.cases.of_folds:
            assert layout.cutoff is None or isinstance(layout.cutoff, ChosenCutoff)
            yield fold_means(self._estimators[shape_of(measure)], measure, layout.cutoff)

    def final_analyses(self, estimates: Sequence[CaseEstimates]) -> Iterator[Part]:
        of_scores = CaseEstimator(self._prepared.ranked, self._prepared.refits)
        for cutoff in self._prepared.cutoffs:
            yield from at_cutoff(of_scores, cutoff)
        for shape in self._estimators:
            measures = self._of_shape(shape)
            first = _at_first_cutoff(estimates, measures[0])
            if shape != AS_READ:
                yield from of_calls(first[0], measures)
                yield from risk_curves(first[0], measures)
            elif measures[0].figure == "froc":
                layout = first[0].layout
                yield froc_curves(
                    layout, {key: first[0][key] for key in layout.overall}, self.options
                )
            elif self._has_curves:
                yield from self._with_scores(first, measures)
        if self.options.risk_groups:
            yield risk_groups(self._prepared.cases, self.options)
        if not self.options.sites:
            yield ByStyle(partial(benchmarks, estimates))
        if not self.options.dataset:
            by_group = [item for item in estimates if item.layout.has_groups]
            yield Disparities([row for item in by_group for row in disparities(item)])
        yield self._idle(estimates)

    def over_all_horizons(self) -> Iterator[Part]:
        if self.horizon is not None:
            risks_by = self.horizon if len(set(self.options.horizon)) > 1 else None
            points = partial(areas_over_time, self._prepared.cases, self.options)
            yield AreaOverTime(points, risks_by)
            if self.options.risk_groups:
                yield risk_group_curves(self._prepared.cases, self.options)

    def _with_scores(
        self, layouts: Sequence[CaseEstimates], measures: Sequence[Measure]
    ) -> Iterator[Part]:
        """What goes with the scores, whatever the measure. `layouts` are the first measure's."""
        yield from curves.roc_curves(
            layouts, self._prepared.cutoffs, [item.result for item in layouts]
        )
        yield from risk_curves(layouts[0], measures)
        yield from score_curves(self._prepared.ranked, self._prepared.cutoffs)
        yield from treating_all(self._prepared.ranked, measures, self._prepared.cutoffs)
        if self.options.along:
            yield smooth_areas([item for item in layouts if item.layout.is_headline])
        if self.options.filter:
            yield filtered(layouts[0], self._prepared.cutoffs)

    def _idle(self, estimates: Sequence[CaseEstimates]) -> Idle:
        options, measures, layout = self.options, self._prepared.measures, estimates[0].layout
        headline = [item for item in estimates if item.layout.is_headline]
        pairs = [row for item in headline for family in item.comparisons for row in family.rows]
        tried_joint = any(row.is_joint or row.fell_back for row in pairs)
        lacks_joint = options.pairing == "joint" and not tried_joint
        has_model = options.at_fpf or any(
            "model" in m.needs and not m.is_empirical for m in measures
        )
        is_corrected = any(cutoff.is_corrected for cutoff in self._prepared.cutoffs)
        is_random = options.bootstrap or options.permutations or is_corrected
        is_selective = any("confidence" in measure.needs for measure in measures)
        of_lesions = layout.cases.of_lesions
        return Idle.where(
            {
                Situation.LESIONS: of_lesions,
                Situation.LESION_POINTS: of_lesions and layout.has_conditions,
                Situation.ONE_CONDITION: not (layout.has_conditions or of_lesions),
                Situation.NO_JOINT: lacks_joint and layout.has_conditions and not of_lesions,
                Situation.ONE_ESTIMATE: len(layout.keys) == 1 and not pairs,
                Situation.NO_SELECTION: not (
                    is_selective or is_top_label(options, self._prepared.cases)
                ),
                Situation.NO_DECISIONS: not any(m.figure == "decision" for m in measures),
                Situation.ONE_TASK: len(self._prepared.cases.tasks) < 2,
                Situation.NO_RELIABILITY: not layout.strata.by_reliability,
                Situation.NO_CUTOFF: not self._prepared.cutoffs,
                Situation.NO_MODEL: not has_model,
                Situation.NO_WORDS: not self._prepared.cases.levels,
                Situation.NO_AREA: not any(measure.is_area for measure in measures),
                Situation.NO_RESAMPLING: not (is_random or options.command == "study"),
            }
        )


def _at_first_cutoff(estimates: Sequence[CaseEstimates], measure: Measure) -> list[CaseEstimates]:
    """One measure's estimates in each layout; if it has several cut-offs, at the first."""
    of_measure = [item for item in estimates if item.measure is measure]
    return [item for item in of_measure if item.layout.cutoff is of_measure[0].layout.cutoff]
