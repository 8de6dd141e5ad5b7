"""The model and the measures of a run."""

from collections.abc import Sequence
from dataclasses import replace

from rocstrata.analysis.cutoffs import are_yes_no_tests
from rocstrata.choices import NO_MICRO, UNMET
from rocstrata.errors import InputError
from rocstrata.io.shapes.model import Cases
from rocstrata.limits import check_limit
from rocstrata.measures.adjusted import ADJUSTED_AUC
from rocstrata.measures.cutoff import SENSITIVITY, SPECIFICITY
from rocstrata.measures.losses import ECE
from rocstrata.measures.means import MEAN
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import declared, find_measure
from rocstrata.measures.selective import AUGRC, FAILURE_AUC
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.roc.models import model_for, roc_model


def with_model(options: Options, cases: Cases, *, needs_fit: bool = False) -> Options:
    """The options, with the model that these cases have by default."""
    if cases.measure and roc_model(options.model).is_fitted:
        Situation.FITTED_LESIONS.check(options)
    asked = options.model if "model" in options.given else None
    # One operating point determines no curve, and a fitted area is no U-statistic.
    has_no_fit = options.covariance == "u-statistic" or are_yes_no_tests(cases)
    on_curves = [measure for measure in declared(options.measure) if "model" in measure.needs]
    are_empirical = bool(on_curves) and all(measure.is_empirical for measure in on_curves)
    if asked is None and (has_no_fit or are_empirical):
        asked = "empirical"
    is_weighted = cases.weight is not None or cases.outcomes[0].is_weighted
    keeps_fit = needs_fit or cases.has_reliability or bool(cases.readers)
    is_pooled = _is_pooled(options, cases) and not keeps_fit
    model = model_for(asked, soft=cases.is_soft, weighted=is_weighted, pooled=is_pooled)
    return replace(options, model=model.name)


def _is_pooled(options: Options, cases: Cases) -> bool:
    """Whether an estimate is over findings, classes, runs, groups or several cases of a cluster."""
    if cases.has_tasks_or_runs or options.has_mean_over_groups:
        return True
    # A test of the TPF at --at-fpf is a test of fitted curves.
    return cases.are_clustered and not options.at_fpf


def measures_of(
    options: Options, cases: Cases, *, has_threshold: bool, more: Sequence[Measure] = ()
) -> list[Measure]:
    """Those that were asked for, or else the default; and `more`. Each comes once."""
    check_limit("measures", len(options.measure), "Pass fewer.")
    model = roc_model(options.model)
    quantities = [name.casefold() for name in cases.quantities]
    with_margins = [name for name in options.margins if name not in quantities]
    names = [*options.measure, *with_margins] or _default_measures(options, cases)
    kinds = cases.outcomes[0].measure_kinds
    measures = []
    for name in names:
        # In a micro average, a function gets the pooled rows of all the classes.
        is_pooled = callable(name) and options.average == "micro" and cases.exclusive
        suited = ("binary",) if is_pooled else kinds
        measure = find_measure(name, model, has_threshold=has_threshold, kinds=suited)
        if measure.name.startswith(ECE.name) and is_top_label(options, cases):
            measure = find_measure(name, model, has_threshold=has_threshold, kinds=("classes",))
            measure = replace(measure, label=f"top-label {measure.label}")
        measures.append(measure)
    if any(measure.name == MEAN.name for measure in measures):
        measures = [*_means(cases), *(m for m in measures if m.name != MEAN.name)]
    measures += more
    if options.adjust_for:
        measures.append(ADJUSTED_AUC)
    by_name: dict[str, Measure] = {}
    for measure in measures:
        _check_needs(measure, cases, options)
        settled = replace(measure.with_model(model), prevalence=options.prevalence)
        by_name.setdefault(measure.name, settled)
    return list(by_name.values())


def is_top_label(options: Options, cases: Cases) -> bool:
    """Whether two classes' calibration error is that of the confidence in the predicted class."""
    has_two_classes = cases.outcome == "binary" and not cases.exclusive
    has_ece = any(measure.name == ECE.name for measure in declared(options.measure))
    return has_two_classes and has_ece and "max_probability" in cases.readings[0].confidences


def _means(cases: Cases) -> list[Measure]:
    """The mean of the values; where they measure several things, a mean for each."""
    if len(cases.quantities) < 2:
        return [replace(MEAN, higher_is_better=all(cases.quantities.values()))]
    return [
        replace(MEAN, name=name, label=name, higher_is_better=higher_is_better)
        for name, higher_is_better in cases.quantities.items()
    ]


def _check_needs(measure: Measure, cases: Cases, options: Options) -> None:
    is_met = {"classes": cases.exclusive, "covariate": options.adjust_for, "marks": cases.measure}
    for need in measure.needs:
        if not is_met.get(need, True):
            raise InputError(f"{measure.name} needs {UNMET[need]}.")
    has_classes = cases.exclusive or bool(cases.classes)
    if options.average == "micro" and measure.outcomes == ("classes",) and has_classes:
        raise InputError(NO_MICRO.format(name=measure.name))


def _default_measures(options: Options, cases: Cases) -> list[str]:
    if options.confidence or options.loss:
        return [AUGRC.name]
    names = [cases.measure or cases.outcomes[0].default_measure]
    if options.command == "compare" and not cases.readers and are_yes_no_tests(cases):
        # All cases have these at their cut-off. Groups and endpoints need them as measures.
        if options.co_primary:
            names = [SENSITIVITY.name, SPECIFICITY.name]
        elif options.by:
            names += [SENSITIVITY.name, SPECIFICITY.name]
    elif options.sites and options.threshold and cases.outcome == "binary" and not cases.tasks:
        names += [SENSITIVITY.name, SPECIFICITY.name]
    # A confidence that was not asked for was found beside a predicted class.
    if any(reading.confidences for reading in cases.readings):
        names.append(FAILURE_AUC.name)
    return names
