"""The experiment of Beleites et al.: repeated patient-wise cross-validation on soft references."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.workers import spread
from rocstrata.io.shapes.memberships import SoftCases
from rocstrata.io.shapes.roles import Roles
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.reliability.learners import require_sklearn, train_on_fractions
from rocstrata.reliability.splits import random_folds
from rocstrata.unsplit.analysis.soft import SOFT_OPTIONS, add_soft_analysis
from rocstrata.unsplit.analysis.study.samples import Samples, load_samples, named_models
from rocstrata.unsplit.sections.draft import Draft

_OWN_OPTIONS = ("classifier", "feature", "ignore", "folds", "repeats", "workers")
_LOGISTIC = "logistic"


def add_soft_study(
    draft: Draft, roles: Roles, classes: list[str], reference: Floats, options: Options
) -> pd.DataFrame:
    options.check_only([*SOFT_OPTIONS, *_OWN_OPTIONS], "a study of soft references")
    options.refuse(["positive", "bins"], "a study of soft references")
    require_sklearn("A study of soft references")
    models = named_models(options.classifier, (_LOGISTIC,))
    check_limit("iterations", options.repeats, "Pass fewer --repeats.")
    check_limit(
        "values after pivoting",
        reference.size * options.repeats * len(models),
        "Pass fewer --repeats.",
    )
    samples = load_samples(draft, roles, reference)
    patients = int(samples.owners.max()) + 1
    if patients < options.folds:
        raise InputError(
            f"{patients} patients cannot fill {options.folds} folds. Pass fewer --folds."
        )
    rng = np.random.default_rng(options.seed)
    splits = [random_folds(samples.owners, options.folds, rng) for _ in range(options.repeats)]
    repeats = spread(partial(_predict, samples, models, options.seed), splits, options.workers)
    found = np.stack(list(draft.track(repeats, "Cross-validation", len(splits))), axis=-1)
    predictions = dict(zip(models, found, strict=True))
    described = [
        "multinomial logistic regression" if m == _LOGISTIC else n for n, m in models.items()
    ]
    draft.methods.append(
        f"Memberships were predicted by {' and '.join(described)} on the fractional labels, under "
        f"{options.repeats} × {options.folds}-fold cross-validation, split by "
        f"{'sample' if samples.cluster is None else 'cluster'} (seed {options.seed})."
    )
    cases = SoftCases(
        classes,
        samples.truth,
        predictions,
        reliabilities=[None] * len(models),
        groups=[None] * len(models),
        factors={},
        cluster=samples.cluster,
        notes=[],
        exclusions=samples.exclusions,
    )
    draft.title = "Cross-validation with soft labels"
    add_soft_analysis(draft, cases, options)
    return _long_table(samples, classes, predictions)


def _predict(samples: Samples, models: dict[str, Any], seed: int, fold: Ints) -> Floats:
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


def _long_table(
    samples: Samples, classes: list[str], predictions: dict[str, Floats]
) -> pd.DataFrame:
    def columns(side: str, values: Floats) -> dict[str, Floats]:
        return {f"{side}_{name}": values[:, c] for c, name in enumerate(classes)}

    known = samples.ids.assign(**columns("ref", samples.truth))
    return pd.concat(
        (
            known.assign(**columns("pred", cube[..., i]), condition=name, iteration=i + 1)
            for name, cube in predictions.items()
            for i in range(cube.shape[2])
        ),
        ignore_index=True,
    )
