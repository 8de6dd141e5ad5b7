"""The design of readers: which measures there are, and which optional analyses go with them."""

from collections.abc import Iterator, Sequence
from typing import Self

from rocstrata.analysis.cases.froc import mean_froc_curves
from rocstrata.analysis.cutoffs import ChosenCutoff, cutoffs_of, with_cutoffs
from rocstrata.analysis.design import Design
from rocstrata.analysis.estimates import included, summarize_cases
from rocstrata.analysis.measures import measures_of, with_model
from rocstrata.analysis.outcomes import (
    AS_READ,
    as_predictions,
    averaged_as_asked,
    shape_of,
    with_value,
)
from rocstrata.analysis.readers.agreement import agreement_of, check_ratings
from rocstrata.analysis.readers.bootstrap import cross_check
from rocstrata.analysis.readers.estimates import ReaderEstimates
from rocstrata.analysis.readers.study import ReaderStudy
from rocstrata.analysis.readers.who_read import who_read
from rocstrata.analysis.samples import Ranked
from rocstrata.errors import InputError
from rocstrata.inference.families import check_reference
from rocstrata.inference.keys import Key
from rocstrata.inference.outcome import Categories, Ratings
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Part
from rocstrata.results.checks import MethodChange
from rocstrata.results.layout import Layout, Strata


class ReaderDesign(Design[ReaderEstimates]):
    @staticmethod
    def suits(cases: Cases, options: Options) -> bool:
        has_readers = len(cases.readers) > 1 or options.standalone is not None
        return has_readers or options.command == "readers"

    @classmethod
    def set_up(cls, cases: Cases, options: Options, tuning: Cases | None) -> list[Self]:
        Situation.READERS.check(options)
        return [cls(cases, options)]

    def __init__(self, cases: Cases, options: Options) -> None:
        options = with_model(options, cases)
        cases = averaged_as_asked(cases, options)
        if options.agreement:
            check_ratings(cases)
        self._changes: list[MethodChange] = []
        self._cutoffs: list[ChosenCutoff] = []
        if measures := _measures_of_classes(cases, options):
            Situation.READERS_CLASSES.check(options)
            cutoffs = cutoffs_of(cases, options, Ranked(cases, (), options).whole)
            cases = as_predictions(measures, cases, cutoffs)
            self._rated = self._decided = ReaderStudy.of(cases, options)
        else:
            self._rated, self._changes = ReaderStudy.of(cases, options).checked()
            self._decided, self._cutoffs = self._rated.decisions()
            measures = _measures_of_scores(self._rated, has_cutoffs=bool(self._cutoffs))
        self.options, self._measures = self._rated.options, measures
        self.measures = with_cutoffs(measures, self._cutoffs)
        self._summary = summarize_cases(self._rated.cases)

    def overview(self) -> list[Part]:
        factors = self._rated.ranked.factors
        return [included(self._summary, factors, self._measures, self._cutoffs), *self._changes]

    def estimate(self, measure: Measure, cutoff: ChosenCutoff | None) -> list[ReaderEstimates]:
        """By reader, and then the readers' means in the groups of each factor."""
        study = self._decided if cutoff else self._rated
        if len(study.cases.quantities) > 1:
            study = ReaderStudy.of(with_value(study.cases, measure.name), self.options)
        whole, by_factor = study.panels(measure, cutoff)
        check_reference(self.options.reference, [] if whole.standalone else list(whole.by_modality))

        def layout(modalities: Sequence[str], strata: Strata) -> Layout:
            return Layout(
                "readers",
                self._summary,
                measure,
                [Key(modality, measure=measure.name) for modality in modalities],
                strata,
                cutoff,
                reports_overall=strata.by_reader,
                is_first_measure=(measure, cutoff) == self.measures[0],
            )

        modalities = list(dict.fromkeys(key.condition for key in whole.estimates))
        readers = sorted(study.cases.readers, key=lambda reader: reader != study.model)
        by_reader = Strata(readers, heading="Reader", by_reader=True)
        layouts = [ReaderEstimates(layout(modalities, by_reader), self.options, [whole])]
        for strata, panels in by_factor:
            modalities = list(dict.fromkeys(name for p in panels for name in p.by_modality))
            in_groups = layout(modalities or list(whole.by_modality), strata)
            of_readers = study.is_of_readers(strata)
            layouts.append(ReaderEstimates(in_groups, self.options, panels, of_readers=of_readers))
        return layouts

    def further_analyses(self, estimates: ReaderEstimates) -> Iterator[Part]:
        layout = estimates.layout
        yield estimates.variance_components()
        if not layout.reports_overall:
            return
        (panel,) = estimates.panels
        if layout.is_first_measure:
            yield who_read(self._rated, panel, self._summary)
            if layout.measure.figure == "froc":
                yield mean_froc_curves(layout, estimates.samples_of_means())
            elif layout.cases.outcome == "binary":
                yield estimates.mean_curves()
        if not panel.scopes:
            yield Idle([Situation.NO_PAIRS])
        if panel.runs:
            yield estimates.over_runs()
        if self.options.bootstrap:
            yield cross_check(panel, estimates.result)

    def final_analyses(self, estimates: Sequence[ReaderEstimates]) -> Iterator[Part]:
        study, measures = self._rated, self._measures
        if self.options.agreement:
            yield agreement_of(study, self._decided, self._cutoffs)
        yield Idle.where(
            {
                Situation.NO_PREVALENCE: all(m.prevalence_is != "an option" for m in measures),
                Situation.LESIONS: study.cases.measure,
                Situation.NO_WORDS: not study.cases.levels,
                Situation.NO_GROUPS: not study.ranked.factors,
                Situation.NO_MODEL: not any("model" in measure.needs for measure in measures),
            }
        )


class AgreementDesign(Design[ReaderEstimates]):
    """Without a truth there is no measure of accuracy, only the agreement of the readers."""

    measures = ()

    @staticmethod
    def suits(cases: Cases, options: Options) -> bool:
        return isinstance(cases.outcomes[0], Ratings)

    @classmethod
    def set_up(cls, cases: Cases, options: Options, tuning: Cases | None) -> list[Self]:
        Situation.NO_TRUTH.check(options)
        if isinstance(cases.outcomes[0], Categories):
            Situation.NO_ORDER.check(options)
        check_ratings(cases)
        return [cls(cases, options)]

    def __init__(self, cases: Cases, options: Options) -> None:
        self.options, self._study = options, ReaderStudy.of(cases, options)

    def overview(self) -> list[Part]:
        return [included(summarize_cases(self._study.cases), (), (), ())]

    def final_analyses(self, estimates: Sequence[ReaderEstimates]) -> list[Part]:
        return [agreement_of(self._study, *self._study.decisions())]


def _measures_of_classes(cases: Cases, options: Options) -> list[Measure]:
    """All the measures if they are of classes, and none if none is."""
    has_threshold = bool(options.threshold or options.decision) or not cases.exclusive
    measures = measures_of(options, cases, has_threshold=has_threshold)
    if all("value" in measure.outcomes for measure in measures):
        return []
    if len(set(map(shape_of, measures))) > 1:
        raise InputError(
            "A reader study takes measures of curves, of classes or of selective prediction, but "
            "one kind at a time. Run them apart."
        )
    return [] if shape_of(measures[0]) == AS_READ else measures


def _measures_of_scores(study: ReaderStudy, *, has_cutoffs: bool) -> list[Measure]:
    """A cut-off that no measure uses adds sensitivity and specificity."""
    cases, options = study.cases, study.options
    measures = measures_of(options, cases, has_threshold=has_cutoffs)
    if not has_cutoffs or any("threshold" in measure.needs for measure in measures):
        return measures
    # A yes/no score has its cut-off unasked, so it adds to the default measure alone.
    if (options.measure or options.margins) and not (options.threshold or options.decision):
        return measures
    return measures_of(options, cases, has_threshold=True, more=[SENSITIVITY, SPECIFICITY])
