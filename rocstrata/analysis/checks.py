"""The checks of the usual method. Where one fails, a method that does not need it takes over."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.samples import Ranked, Stratum, folds_of
from rocstrata.inference.keys import ALL
from rocstrata.measures.curve import AUC
from rocstrata.measures.measure import Measure
from rocstrata.results.checks import MethodChange
from rocstrata.roc.area import RocArea
from rocstrata.roc.fit_checks import BIAS_THAT_MATTERS, STRAYS, fault_of
from rocstrata.roc.models import EMPIRICAL, roc_model

Checked = tuple[Ranked, list[MethodChange]]


def check_folds(ranked: Ranked, measures: Sequence[Measure]) -> Checked:
    """Pooled folds take each fold's scores as being on one scale. The mean over folds does not."""
    of_ranks = [measure.name for measure in measures if "ranks" in measure.needs]
    if ranked.cases.has_reliability or not (of_ranks and _has_large_folds(ranked)):
        return ranked, []
    area, whole = replace(AUC, model=EMPIRICAL), Ranked(ranked.cases, (), ranked.options)
    pooled, by_fold = whole.leaves(area), replace(whole, by_fold=[area.name]).leaves(area)
    shifted = []
    for condition in ranked.cases.conditions:
        keys = [key for key in pooled if key.condition == condition]
        gap = np.mean([pooled[key].value - by_fold[key].value for key in keys])
        if abs(gap) > BIAS_THAT_MATTERS * np.mean([pooled[key].se for key in keys]):
            shifted.append(condition)
    if not shifted:
        return ranked, []
    ranked = replace(ranked, by_fold=of_ranks)
    if "model" not in ranked.options.given:
        ranked = _with_empirical_curves(ranked)
    return ranked, [MethodChange("folds", shifted)]


def _has_large_folds(ranked: Ranked) -> bool:
    """Whether there are folds, each with two or more cases of either class."""
    if not ranked.cases.has_folds or ranked.cases.outcome != "binary":
        return False
    samples = (ranked.whole(r).within(fold) for r in ranked.cases.readings for fold in folds_of(r))
    return all(min(sample.sizes) >= 2 for sample in samples)


def check_fits(ranked: Ranked, measures: Sequence[Measure]) -> Checked:
    """Of the default model: for the whole table, and then for each stratum."""
    fitted = [measure for measure in measures if measure.is_fitted]
    if "model" in ranked.options.given or not fitted:
        return ranked, []
    needs_shape = bool(ranked.options.at_fpf) or not all(measure.is_area for measure in fitted)
    fits = _fits_by_stratum(ranked)
    # Habas et al. define their strata by A_z, so there all cases are just one more stratum.
    if not any(strata.by_reliability for strata in ranked.factors):
        fault = fault_of(fits.pop((None, ALL)), needs_shape=needs_shape)
        if fault:
            return _with_empirical_curves(ranked), [MethodChange(*fault)]
    # Among many small strata, half a standard error would be passed by chance.
    faults = {
        place: fault
        for place, of_stratum in fits.items()
        if (fault := fault_of(of_stratum, STRAYS))
    }
    changes = []
    for check in dict.fromkeys(fault.check for fault in faults.values()):
        failed = {place: fault for place, fault in faults.items() if fault.check == check}
        models = dict.fromkeys(name for fault in failed.values() for name in fault.models)
        changes.append(MethodChange(check, list(models), strata=[name for _, name in failed]))
    return replace(ranked, unfitted=frozenset(faults)), changes


def _with_empirical_curves(ranked: Ranked) -> Ranked:
    return replace(ranked, options=replace(ranked.options, model=EMPIRICAL.name))


def _fits_by_stratum(ranked: Ranked) -> dict[Stratum, dict[str, list[RocArea]]]:
    estimate = roc_model(ranked.options.model).estimate
    fits: dict[Stratum, dict[str, list[RocArea]]] = {}
    for samples in ranked.by_reading.values():
        for key, sample in samples.items():
            of_stratum = fits.setdefault((key.factor, key.group), {})
            of_stratum.setdefault(key.condition, []).append(estimate(sample))
    return fits
