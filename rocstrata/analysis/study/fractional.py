"""The experiment of Beleites et al.: repeated patient-wise cross-validation on soft references."""

import numpy as np
import pandas as pd

from rocstrata.analysis.soft import SOFT_OPTIONS, add_soft_analysis
from rocstrata.analysis.study.samples import Samples, load_samples, named_models
from rocstrata.arrays import Floats
from rocstrata.errors import InputError
from rocstrata.io.shapes.memberships import SoftCases
from rocstrata.io.shapes.roles import Roles
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.reliability.learners import require_sklearn, train_on_fractions
from rocstrata.reliability.splits import random_folds
from rocstrata.sections.draft import Draft

_OWN_OPTIONS = ("classifier", "feature", "ignore", "folds", "repeats")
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
    # A lone class is learned against its absence.
    targets = samples.truth if len(classes) > 1 else np.hstack([samples.truth, 1 - samples.truth])
    predictions = {name: np.empty((*samples.truth.shape, options.repeats)) for name in models}
    rng = np.random.default_rng(options.seed)
    for repeat in draft.track(range(options.repeats), "Cross-validation", options.repeats):
        fold = random_folds(samples.owners, options.folds, rng)
        for name, model in models.items():
            for test in fold == np.arange(options.folds)[:, None]:
                estimator = None if model == _LOGISTIC else model
                trained = train_on_fractions(
                    estimator, samples.points[~test], targets[~test], options.seed
                )
                predictions[name][test, :, repeat] = trained.predict(samples.points[test])[
                    :, : len(classes)
                ]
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
