"""The experiment of Beleites et al.: repeated patient-wise cross-validation on soft references."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.analysis.driver import analyze
from rocstrata.analysis.study.classifiers import named_models
from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.outcome import Memberships
from rocstrata.inference.workers import parallel_map
from rocstrata.io.shapes.memberships import with_notes_on_sums
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.io.shapes.training import TrainingSet
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.reliability.learners import random_folds, require_sklearn, train_on_fractions
from rocstrata.results import Results
from rocstrata.results.soft import CrossValidation

_LOGISTIC = "logistic"


def soft_study(samples: TrainingSet, classes: list[str], options: Options) -> tuple[Results, Cases]:
    """The analysis of the cross-validated predictions, and those predictions."""
    cases, experiment = cross_validate(samples, classes, options)
    results = analyze(cases, options)
    return Results(results.options, (experiment, *results.parts), long_table(samples, cases)), cases


def cross_validate(
    samples: TrainingSet, classes: list[str], options: Options
) -> tuple[Cases, CrossValidation]:
    require_sklearn("A study of soft references")
    models = named_models(options.classifier, (_LOGISTIC,))
    check_limit("iterations", options.repeats, "Pass fewer --repeats.")
    size = samples.truth.size * options.repeats * len(models)
    check_limit("values after pivoting", size, "Pass fewer --repeats.")
    patients = int(samples.owners.max()) + 1
    if patients < options.folds:
        raise InputError(
            f"{patients} patients cannot fill {options.folds} folds. Pass fewer --folds."
        )
    rng = np.random.default_rng(options.seed)
    splits = [random_folds(samples.owners, options.folds, rng) for _ in range(options.repeats)]
    repeats = parallel_map(
        partial(_predict, samples, models, options.seed), splits, options.workers
    )
    predictions = np.stack(
        list(track(repeats, "Cross-validation", len(splits), options.progress)), axis=-1
    )
    outcome = Memberships(samples.truth)
    cases = Cases(
        [Reading(name, outcome, cube) for name, cube in zip(models, predictions, strict=True)],
        samples.cluster,
        notes=samples.notes,
        classes=classes,
    )
    built_in = {name: model == _LOGISTIC for name, model in models.items()}
    return with_notes_on_sums(cases), CrossValidation(
        samples.n_features, built_in, samples.cluster is not None
    )


def _predict(samples: TrainingSet, models: dict[str, Any], seed: int, fold: Ints) -> Floats:
    """Models × samples × classes, from one cross-validation."""
    truth, points = samples.truth, samples.points
    # A lone class is learned against its absence.
    targets = truth if truth.shape[1] > 1 else np.hstack([truth, 1 - truth])
    predictions = np.empty((len(models), *truth.shape))
    for of_model, model in zip(predictions, models.values(), strict=True):
        for test in fold == np.unique(fold)[:, None]:
            estimator = None if model == _LOGISTIC else model
            trained = train_on_fractions(estimator, points[~test], targets[~test], seed)
            of_model[test] = trained.predict(points[test])[:, : truth.shape[1]]
    return predictions


def long_table(samples: TrainingSet, cases: Cases) -> pd.DataFrame:
    """The predictions, as a table that `soft` reads."""

    def columns(side: str, values: Floats) -> dict[str, Floats]:
        return {f"{side}_{name}": values[:, c] for c, name in enumerate(cases.classes)}

    known = samples.ids.assign(**columns("ref", samples.truth))
    frames = []
    for reading in cases.readings:
        for i in range(reading.score.shape[2]):
            predicted = columns("pred", reading.score[..., i])
            frames.append(known.assign(**predicted, condition=reading.condition, iteration=i + 1))
    return pd.concat(frames, ignore_index=True)
