"""The comparison of modalities, or of a model with a panel, in a study with several readers."""

from collections.abc import Sequence

from rocstrata.analysis.cutoffs import cutoffs_of
from rocstrata.analysis.endpoints import endpoints
from rocstrata.analysis.estimates import census_of, included
from rocstrata.analysis.labels import labelled
from rocstrata.analysis.measures import measures_of, with_model
from rocstrata.analysis.outcomes import AS_READ, as_calls, averaged_as_asked, shape_of, with_value
from rocstrata.analysis.readers.agreement import agreement_of, check_ratings
from rocstrata.analysis.readers.contrasts import contrasts_of, cross_check, of_groups
from rocstrata.analysis.readers.decisions import calls_of
from rocstrata.analysis.readers.panels import Study
from rocstrata.analysis.readers.readings import mean_curves, reader_estimates, runs_of
from rocstrata.analysis.readers.who_read import who_read
from rocstrata.analysis.samples import Ranked
from rocstrata.errors import InputError
from rocstrata.inference.families import check_reference
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Part, Results


def reader_study(cases: Cases, options: Options) -> Results:
    Situation.READERS.check(options)
    options = with_model(options, cases)
    cases = averaged_as_asked(labelled(cases, options), options)
    if options.agreement:
        check_ratings(cases)
    of_calls = _measures_of_calls(cases, options)
    if of_calls:
        Situation.READERS_CLASSES.check(options)
        cutoffs = cutoffs_of(cases, options, Ranked(cases, (), options).whole)
        cases = as_calls(of_calls, cases, options, cutoffs)
    study = Study.of(cases, options)
    study, changes = (study, []) if of_calls else study.checked()
    cases, options, census = study.cases, study.options, census_of(study.cases)
    called, cutoffs = (study, []) if of_calls else calls_of(study)
    measures = of_calls or measures_of(options, cases, has_threshold=bool(cutoffs))
    # A yes/no score has its cut-off unasked, so it adds to the default measure alone.
    wants_calls = options.threshold or options.decision or not (options.measure or options.margins)
    if cutoffs and wants_calls and not any("threshold" in measure.needs for measure in measures):
        measures = measures_of(options, cases, has_threshold=True, more=[SENSITIVITY, SPECIFICITY])
    asked = [(m, c) for m in measures for c in (cutoffs if "threshold" in m.needs else [None])]

    parts: list[Part] = [included(census, study.ranked.factors, measures), *changes]
    primary = []
    for number, (measure, cutoff) in enumerate(asked):
        if len(cases.quantities) > 1:
            study = Study.of(with_value(cases, measure.name), options)
        whole, groups = (called if cutoff else study).panels(measure, cutoff)
        check_reference(options.reference, [] if whole.standalone else list(whole.lines))
        contrasts = contrasts_of([whole])
        primary.append((contrasts.panel.quantity, contrasts.pairs))
        estimates = reader_estimates(whole, contrasts, cases.readers)
        if number == 0:
            parts += [who_read(study, whole, census), estimates]
            if cases.outcome == "binary":
                parts.append(mean_curves(whole, estimates.panel, census))
            parts.append(contrasts)
        else:
            parts += [estimates, contrasts]
        if not whole.scopes:
            parts.append(Idle([Situation.NO_PAIRS]))
        if whole.runs:
            parts.append(runs_of(whole, census, is_first=number == 0))
        if options.bootstrap:
            parts.append(cross_check(whole, contrasts))
        for strata, panels in groups:
            parts += of_groups(strata, panels, by_reader=study.is_of_readers(strata))
    if options.agreement:
        parts.append(agreement_of(study, called, cutoffs))
    parts += endpoints(primary, options)
    return Results(options, (*parts, _idle(study, measures)))


def _measures_of_calls(cases: Cases, options: Options) -> list[Measure]:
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


def _idle(study: Study, measures: Sequence[Measure]) -> Idle:
    return Idle.where(
        {
            Situation.NO_PREVALENCE: all(m.prevalence_is != "an option" for m in measures),
            Situation.LESIONS: study.cases.measure,
            Situation.NO_WORDS: not study.cases.levels,
            Situation.NO_GROUPS: not study.ranked.factors,
            Situation.NO_MODEL: not any("model" in measure.needs for measure in measures),
        }
    )
