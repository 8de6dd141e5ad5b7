"""The model and the measures of a run."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rocstrata.analysis.cutoffs import are_calls
from rocstrata.analysis.outcomes import means_of
from rocstrata.choices import NO_MICRO, UNMET, OutcomeKind
from rocstrata.errors import InputError
from rocstrata.io.shapes.model import Cases
from rocstrata.limits import check_limit
from rocstrata.measures.adjusted import ADJUSTED_AUC
from rocstrata.measures.concordance import C_INDEX
from rocstrata.measures.curve import AUC
from rocstrata.measures.cutoff import ACCURACY
from rocstrata.measures.means import MEAN
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import find_measure
from rocstrata.measures.selective import AUGRC, FAILURE_AUC
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.roc.models import model_for, roc_model

# The outcomes whose measures each kind of cases takes.
_SEEN_AS: dict[OutcomeKind, tuple[OutcomeKind, ...]] = {
    "binary": ("binary", "classes"),
    "classes": ("classes",),
    "value": ("value", "classes"),
}


def with_model(options: Options, cases: Cases, *, needs_fit: bool = False) -> Options:
    """The options, with the model that these cases have by default."""
    if cases.measure and roc_model(options.model).is_fitted:
        Situation.FITTED_LESIONS.check(options)
    asked = options.model if "model" in options.given else None
    # One operating point determines no curve, and a fitted area is no U-statistic.
    if asked is None and (options.covariance == "u-statistic" or are_calls(cases)):
        asked = "empirical"
    is_weighted = cases.weight is not None or bool(options.time or options.verification)
    keeps_fit = needs_fit or cases.has_reliability or bool(cases.readers)
    is_pooled = _is_pooled(options, cases) and not keeps_fit
    model = model_for(asked, soft=cases.is_soft, weighted=is_weighted, pooled=is_pooled)
    return replace(options, model=model.name)


def _is_pooled(options: Options, cases: Cases) -> bool:
    """Whether an estimate is over findings, classes, runs, kinds, or several cases of a cluster."""
    if len(cases.readings) > len(cases.conditions) or options.shared:
        return True
    # A test of the TPF at --at-fpf is a test of fitted curves.
    return 0 < cases.cohort.clusters < cases.total and not options.at_fpf


def measures_of(
    options: Options, cases: Cases, *, has_threshold: bool, more: Sequence[Measure] = ()
) -> list[Measure]:
    """Those that were asked for, or else the default; and `more`. Each comes once."""
    check_limit("measures", len(options.measure), "Pass fewer.")
    model = roc_model(options.model)
    kinds = _kinds(options, cases)
    quantities = [name.casefold() for name in cases.quantities]
    with_margins = [name for name in options.margins if name not in quantities]
    names = [*options.measure, *with_margins] or _default_measures(options, cases)
    found = [find_measure(name, model, has_threshold=has_threshold, kinds=kinds) for name in names]
    if any(measure.name == MEAN.name for measure in found):
        found = [*means_of(cases, options), *(m for m in found if m.name != MEAN.name)]
    found += [*more, *[ADJUSTED_AUC] * bool(options.adjust_for)]
    is_met = {"classes": cases.exclusive, "covariate": options.adjust_for, "marks": cases.measure}
    by_name: dict[str, Measure] = {}
    for measure in found:
        for need in measure.needs:
            if not is_met.get(need, True):
                raise InputError(f"{measure.name} needs {UNMET[need]}.")
        if (
            options.average == "micro"
            and measure.outcomes == ("classes",)
            and (cases.exclusive or cases.classes)
        ):
            raise InputError(NO_MICRO.format(name=measure.name))
        by_name.setdefault(
            measure.name, replace(measure, model=model, prevalence=options.prevalence)
        )
    return list(by_name.values())


def _kinds(options: Options, cases: Cases) -> tuple[OutcomeKind, ...]:
    if cases.horizon is not None:
        return ("follow-up", "binary") if math.isfinite(cases.horizon) else ("follow-up",)
    if options.verification:
        return ("binary",)
    return ("classes", "binary") if cases.exclusive else _SEEN_AS[cases.outcome]


def _default_measures(options: Options, cases: Cases) -> list[str]:
    if cases.horizon == math.inf:
        return [C_INDEX.name]
    if options.confidence or options.loss:
        return [AUGRC.name]
    if cases.outcome == "classes":
        return [ACCURACY.name, *[FAILURE_AUC.name] * ("confidence" in cases.columns)]
    return [MEAN.name if cases.outcome == "value" else cases.measure or AUC.name]
