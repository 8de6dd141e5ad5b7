"""Find out whether the models were refitted on folds or on random splits, and allow for it."""

from dataclasses import replace
from functools import partial

import numpy as np

from rocstrata.arrays import Bools, Ints
from rocstrata.inference.average import refitted, variance_factor
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.outcome import Value
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.measures.means import mean_of_folds
from rocstrata.results.estimates import Refits

# Seeds share their test set, but for a few blanks. Random splits together hold many more cases.
_MORE_THAN_A_RUN = 1.1


def refits_of(cases: Cases) -> Refits | None:
    refits = _find_refits(cases)
    if refits is None or not cases.has_reliability:
        return refits
    # Reliability strata describe the predictions as they were made (Habas et al. 2007).
    return replace(refits, between_models_only=True) if len(cases.conditions) > 1 else None


def _find_refits(cases: Cases) -> Refits | None:
    folds = _count_folds(cases) if cases.has_folds else 0
    if folds > 1:
        return Refits("fold scores" if _has_a_score_per_fold(cases) else "folds", folds)
    if not cases.iterations or cases.is_imputed:
        return None
    runs: dict[str | None, Bools] = {}
    for reading in cases.readings:
        runs[reading.iteration] = runs.get(reading.iteration, False) | ~np.isnan(reading.score)
    sizes = [cases.cohort.total(tested) for tested in runs.values()]
    in_any_run = cases.cohort.total(np.logical_or.reduce(list(runs.values())))
    if in_any_run <= _MORE_THAN_A_RUN * max(sizes):
        return None
    return Refits("splits", in_any_run / float(np.mean(sizes)))


def allowing_for(refits: Refits, estimate: CoreEstimate) -> CoreEstimate:
    """The estimate, with the variance that overlapping training sets give it."""
    if refits.kind == "fold scores":
        return estimate.measured(partial(mean_of_folds, refits.folds))
    test_sets = refits.folds if refits.kind == "folds" else 1
    return refitted(variance_factor(refits.folds, test_sets), [estimate])


def with_folds_as_cases(cases: Cases) -> Cases:
    """Where each row is the score of a whole fold: a case for each fold of each repeat."""
    if not _has_a_score_per_fold(cases):
        return cases
    repeats = {name: code for code, name in enumerate(sorted(cases.iterations))}
    by_reading = [_folds_of(r, repeats.get(r.iteration or "", 0)) for r in cases.readings]
    folds, places = np.unique(np.concatenate(by_reading), axis=0, return_inverse=True)
    ends = np.cumsum([len(rows) for rows in by_reading])
    outcome = Value(np.ones(len(folds), dtype=bool))
    stacked: dict[object, Reading] = {}
    for reading, place in zip(cases.readings, np.split(places.ravel(), ends[:-1]), strict=True):
        key = reading.key.changed(iteration=None)
        if key not in stacked:
            stacked[key] = Reading(
                reading.condition,
                outcome,
                np.full(len(folds), np.nan),
                task=reading.task,
                reader=reading.reader,
                groups=dict(zip(reading.groups, folds.T[2:], strict=True)),
                values={name: np.full(len(folds), np.nan) for name in reading.values},
                fold=folds[:, 1],
            )
        stacked[key].score[place] = reading.score[reading.is_scored]
        for name, values in reading.values.items():
            stacked[key].values[name][place] = values[reading.is_scored]
    return replace(cases, readings=list(stacked.values()), cluster=None, count=None, weight=None)


def _folds_of(reading: Reading, repeat: int = 0) -> Ints:
    """For each score: its repeat, its fold and its groups."""
    fold = reading.fold
    assert fold is not None
    columns = np.column_stack([np.full(len(fold), repeat), fold, *reading.groups.values()])
    return columns[reading.is_scored].astype(np.intp)


def _count_folds(cases: Cases) -> int:
    """Of one cross-validation, though its repeats may number their folds on."""
    return max(len(np.unique(_folds_of(reading)[:, 1])) for reading in cases.readings)


def _has_a_score_per_fold(cases: Cases) -> bool:
    if cases.outcome != "value" or not cases.has_folds or _count_folds(cases) < 2:
        return False
    return all(len(np.unique(rows, axis=0)) == len(rows) for rows in map(_folds_of, cases.readings))
