"""The models that a study trains."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError, check_choice
from rocstrata.inference.workers import parallel_map
from rocstrata.io.shapes.training import TrainingSet
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.reliability import learners, networks

NETWORK = {
    "units": networks.HIDDEN_UNITS,
    "cycles": networks.CYCLES,
    "decay": networks.WEIGHT_DECAY,
}


def named_models(given: tuple[Any, ...], built_in: tuple[str, ...]) -> dict[str, Any]:
    """Each model by its name: one of `built_in`, or an estimator."""
    models = {}
    for item in given or built_in:
        name, model = item if isinstance(item, tuple) else (None, item)
        if isinstance(model, str):
            model = model.casefold()
            check_choice("--classifier", model, built_in)
        elif isinstance(model, type) or not (
            hasattr(model, "fit") and hasattr(model, "get_params")
        ):
            raise InputError(f"classifier takes names or scikit-learn estimators, not {model!r}.")
        last = model.steps[-1][1] if hasattr(model, "steps") else model
        name = str(name or (model if isinstance(model, str) else type(last).__name__))
        if name in models:
            raise InputError(
                f"Two classifiers are named '{name}'. Pass each once, or a dict by name."
            )
        models[name] = model
    return models


def crisp_models(options: Options) -> tuple[dict[str, Any], str]:
    """The models for two classes; and what the SVM needs, if it had to be left out."""
    models, svm_needs = named_models(options.classifier, ("bpnn", "grnn", "svm")), ""
    if not options.classifier and not learners.has_sklearn():
        del models["svm"]
        svm_needs = learners.INSTALL
    if "svm" in models.values():
        learners.require_sklearn("The SVM")
    if options.sigma is not None and "grnn" not in models.values():
        raise InputError("--sigma is the GRNN's spread. Add --classifier grnn, or leave it out.")
    return models, svm_needs


def train(
    cases: TrainingSet, fold: Ints, models: dict[str, Any], options: Options
) -> tuple[dict[str, list[Floats]], dict[str, list[str]]]:
    """By name, and for each fold that was held out: the outputs for all cases; and the tuning."""
    jobs = list(product(models.values(), (0, 1)))
    work = parallel_map(
        partial(_fit, cases, fold, replace(options, workers=1)), jobs, options.workers
    )
    outputs, tunings = zip(*track(work, "Training", len(jobs), options.progress), strict=True)
    folds = {name: slice(2 * i, 2 * i + 2) for i, name in enumerate(models)}
    return (
        {name: list(outputs[both]) for name, both in folds.items()},
        {name: list(tunings[both]) for name, both in folds.items()},
    )


def _fit(
    cases: TrainingSet, fold: Ints, options: Options, job: tuple[Any, int]
) -> tuple[Floats, str]:
    model, side = job
    rows = fold != side
    points, truth, owners = cases.points[rows], cases.truth[rows, 0] == 1, cases.owners[rows]
    if model == "bpnn":
        trained = networks.train_bpnn(points, truth, np.random.default_rng(options.seed))
    elif model == "grnn":
        trained = networks.train_grnn(points, truth, owners, options.sigma)
    elif model == "svm":
        trained = learners.train_svm(points, truth, owners, options.seed)
    else:
        trained = learners.train_estimator(model, points, truth, options.seed)
    return trained.predict(cases.points), trained.tuning
