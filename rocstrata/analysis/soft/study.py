"""The experiment of Beleites et al.: repeated patient-wise cross-validation on soft references."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.analysis.study.classifiers import named_models
from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.workers import spread
from rocstrata.io.shapes.memberships import SoftCases
from rocstrata.io.shapes.training import TrainingSet
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.reliability.learners import require_sklearn, train_on_fractions
from rocstrata.reliability.splits import random_folds
from rocstrata.results.soft import CrossValidation

_LOGISTIC = "logistic"


def cross_validate(
    samples: TrainingSet, classes: list[str], options: Options
) -> tuple[SoftCases, CrossValidation]:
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
    repeats = spread(partial(_predict, samples, models, options.seed), splits, options.workers)
    found = list(track(repeats, "Cross-validation", len(splits), options.progress))
    cases = SoftCases(
        classes,
        samples.truth,
        predictions=dict(zip(models, np.stack(found, axis=-1), strict=True)),
        cluster=samples.cluster,
        notes=samples.notes,
        exclusions=samples.exclusions,
    )
    built_in = {name: model == _LOGISTIC for name, model in models.items()}
    return cases, CrossValidation(samples.n_features, built_in, samples.cluster is not None)


def _predict(samples: TrainingSet, models: dict[str, Any], seed: int, fold: Ints) -> Floats:
    """Models × samples × classes, from one cross-validation."""
    truth, points = samples.truth, samples.points
    # A lone class is learned against its absence.
    targets = truth if truth.shape[1] > 1 else np.hstack([truth, 1 - truth])
    found = np.empty((len(models), *truth.shape))
    for own, model in zip(found, models.values(), strict=True):
        for test in fold == np.unique(fold)[:, None]:
            estimator = None if model == _LOGISTIC else model
            trained = train_on_fractions(estimator, points[~test], targets[~test], seed)
            own[test] = trained.predict(points[test])[:, : truth.shape[1]]
    return found


def long_table(samples: TrainingSet, cases: SoftCases) -> pd.DataFrame:
    """The predictions, as a table that `soft` reads."""

    def columns(side: str, values: Floats) -> dict[str, Floats]:
        return {f"{side}_{name}": values[:, c] for c, name in enumerate(cases.classes)}

    known = samples.ids.assign(**columns("ref", samples.truth))
    return pd.concat(
        (
            known.assign(**columns("pred", cube[..., i]), condition=name, iteration=i + 1)
            for name, cube in cases.predictions.items()
            for i in range(cube.shape[2])
        ),
        ignore_index=True,
    )
