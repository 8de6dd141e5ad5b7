"""The comparison of modalities, or of a model with a panel, in a study with several readers."""

from collections.abc import Sequence

from rocstrata.analysis.cutoffs import cutoffs_of
from rocstrata.analysis.estimates import census_of
from rocstrata.analysis.measures import measures_of, with_model
from rocstrata.analysis.readers.contrasts import contrasts_of, cross_check, of_groups
from rocstrata.analysis.readers.panels import Study
from rocstrata.analysis.readers.readings import mean_curves, reader_estimates, runs_of
from rocstrata.analysis.readers.who_read import who_read
from rocstrata.inference.families import check_reference
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.results import Idle, Part, Results
from rocstrata.results.estimates import Included


def reader_study(cases: Cases, options: Options) -> Results:
    Situation.READERS.check(options)
    options = with_model(options, cases)
    study = Study.of(cases, options)
    cases, census = study.cases, census_of(study.cases)
    cutoffs = cutoffs_of(cases, options, study.ranked.whole)
    measures = measures_of(options, cases, has_threshold=bool(cutoffs))
    if options.threshold and not any("threshold" in measure.needs for measure in measures):
        measures = measures_of(options, cases, has_threshold=True, more=[SENSITIVITY, SPECIFICITY])
    asked = [(m, c) for m in measures for c in (cutoffs if "threshold" in m.needs else [None])]

    parts: list[Part] = [Included(census, study.ranked.factors, measures)]
    for number, (measure, cutoff) in enumerate(asked):
        whole, groups = study.panels(measure, cutoff)
        check_reference(options.reference, [] if whole.standalone else list(whole.lines))
        contrasts = contrasts_of([whole])
        estimates = reader_estimates(whole, contrasts, cases.readers)
        if number == 0:
            curves = mean_curves(whole, estimates.panel, census)
            parts += [who_read(study, whole, census), estimates, curves, contrasts]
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
    return Results(options, (*parts, _idle(study, measures)))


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
