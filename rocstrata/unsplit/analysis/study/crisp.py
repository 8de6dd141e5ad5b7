"""The experiment of Habas et al.: two folds, several models, and each prediction's reliability."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.errors import InputError, listing
from rocstrata.inference.outcome import Outcome
from rocstrata.inference.workers import spread
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.io.shapes.roles import Roles
from rocstrata.io.shapes.truth import read_truth
from rocstrata.limits import check_limit
from rocstrata.options import Options, in_panels
from rocstrata.reliability import learners, networks
from rocstrata.reliability.local import case_errors
from rocstrata.reliability.splits import split_by_distance
from rocstrata.unsplit.analysis.crisp import add_comparison
from rocstrata.unsplit.analysis.reliability import Search, choose_radii, judge, pool_of
from rocstrata.unsplit.analysis.study.samples import Samples, load_samples, named_models
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.folds import (
    FOLDS,
    add_fold_agreement,
    add_fold_features,
    add_neighbor_counts,
)
from rocstrata.unsplit.sections.schemes import add_schemes

_MODELS = {
    "bpnn": f"a network of {networks.HIDDEN_UNITS} hidden sigmoid units (bpnn; the start of "
    f"Nguyen and Widrow 1990, up to {networks.CYCLES} cycles after Levenberg 1944 and "
    f"Marquardt 1963, weight decay {networks.WEIGHT_DECAY:g})",
    "grnn": "a generalized regression neural network (grnn)",
    "svm": "a support vector machine with a Gaussian kernel and the scaling of Platt 1999 (svm)",
}
_FEWEST_PER_CLASS = 5
_OF_STRATA = (
    *("bins", "measure", "model", "inference", "threshold", "prevalence", "adjust", "alternative"),
    *("min_cases", "confidence_level", "style", "digits"),
)


@dataclass(frozen=True, eq=False)
class _Outputs:
    score: Floats  # each case's, from the other fold's model
    searches: dict[bool, list[Search]]  # by whether the neighbors are training cases


def add_crisp_study(draft: Draft, roles: Roles, options: Options) -> pd.DataFrame:
    options.refuse([*in_panels("Soft labels"), "folds", "repeats"], "a study of two classes")
    if options.along not in (None, "r"):
        raise InputError("In a study, --along takes r, the reliability.")
    labels = read_truth(roles.sheet, roles.needed("truth", roles.truth()), options)
    samples = load_samples(draft, roles, labels.values[:, None])
    draft.notes.append(f"Positive class: {listing(labels.positive)}.")
    truth, fold = samples.truth[:, 0] == 1, split_by_distance(samples.points, samples.owners)
    for side, positive in product((0, 1), (False, True)):
        if len(np.unique(samples.owners[(fold == side) & (truth == positive)])) < _FEWEST_PER_CLASS:
            raise InputError(
                f"A study needs {_FEWEST_PER_CLASS} patients of each class in each of its two "
                "folds. Add cases."
            )
    models = _chosen_models(draft, options)
    check_limit("conditions", len(models) * len(options.radius), "Pass fewer radii.")
    _describe(draft, models, options)
    jobs = list(product(models.values(), (0, 1)))
    trained = spread(
        partial(_predict, samples, fold, replace(options, workers=1)), jobs, options.workers
    )
    found = list(draft.track(trained, "Training", len(jobs)))
    outputs = {
        name: _pooled(draft, name, found[2 * i : 2 * i + 2], samples, fold)
        for i, name in enumerate(models)
    }
    dependent = options.training_dependent
    chosen: list[str] = []
    radii = choose_radii(next(iter(outputs.values())).searches[dependent], options, chosen)
    draft.notes += chosen
    reach = (
        f"among the {options.neighbors} nearest"
        if radii == [None]
        else f"within {listing((f'{r:.4g}' for r in radii), quote=False)}"
    )
    draft.methods.append(
        f"Reliability was 1 minus the error ({options.criterion}) on cases {reach} "
        f"({options.metric} distance) in the "
        f"{'training' if options.training_dependent else 'same test'} fold."
    )
    table = samples.ids.assign(truth=truth * 1, fold=np.array(FOLDS)[fold])
    readings, others, counts = [], [], []
    for (name, output), radius in product(outputs.items(), radii):
        reliability, count = judge(output.searches[dependent], radius, options)
        at = f"{radius:g}" if radius is not None and len(radii) > 1 else ""
        readings.append(
            Reading(
                name + (f", radius {at}" if at else ""),
                Outcome(truth),
                output.score,
                reliability=reliability,
            )
        )
        other, _ = judge(output.searches[not dependent], radius, options)
        others.append(replace(readings[-1], reliability=other))
        counts.append(count)
        suffix = (f"_{name}" if len(models) > 1 or bool(at) else "") + (f"_{at}" if at else "")
        table = table.assign(
            **{f"o{suffix}": output.score, f"r{suffix}": reliability, f"n_neighbors{suffix}": count}
        )
    draft.title = "Reliability study"
    cases = Cases(
        readings,
        samples.cluster,
        exclusions=samples.exclusions,
        origin="same-cases",
        columns={"along": ["r"]} if options.along else {},
    )
    view = add_comparison(draft, cases)
    add_neighbor_counts(draft, view, counts)
    add_fold_agreement(draft, view, {name: o.score for name, o in outputs.items()}, fold, options)
    add_fold_features(draft, samples.features, samples.points, fold)
    strata = {name: getattr(options, name) for name in _OF_STRATA}
    other_scheme = Draft(Options(**strata, given=tuple(set(strata) & set(options.given))))
    other_view = add_comparison(other_scheme, replace(cases, readings=others, columns={}))
    add_schemes(draft, {dependent: (draft, view), not dependent: (other_scheme, other_view)})
    return table.assign(r_from=cases.origin)


def _chosen_models(draft: Draft, options: Options) -> dict[str, Any]:
    models = named_models(options.classifier, tuple(_MODELS))
    if not options.classifier and not learners.has_sklearn():
        del models["svm"]
        draft.notes.append(f"The SVM was left out, because it needs {learners.INSTALL}")
    if "svm" in models.values():
        learners.require_sklearn("The SVM")
    if options.sigma is not None and "grnn" not in models.values():
        raise InputError("--sigma is the GRNN's spread. Add --classifier grnn, or leave it out.")
    return models


def _describe(draft: Draft, models: dict[str, Any], options: Options) -> None:
    described = [_MODELS[m] if isinstance(m, str) else name for name, m in models.items()]
    sigma = f" The GRNN's σ was {options.sigma:g}." if options.sigma else ""
    draft.methods.append(
        "Cases were ranked by their distance from the origin and dealt alternately into two folds "
        f"(Habas et al. 2007). Each fold was predicted by {'; '.join(described)}, trained and "
        f"tuned on the other fold alone (seed {options.seed}), and the predictions were "
        f"pooled.{sigma}"
    )


def _train(
    model: Any, points: Floats, truth: Bools, owners: Ints, options: Options
) -> networks.Trained:
    if model == "bpnn":
        return networks.train_bpnn(points, truth, np.random.default_rng(options.seed))
    if model == "grnn":
        return networks.train_grnn(points, truth, owners, options.sigma)
    if model == "svm":
        return learners.train_svm(points, truth, owners, options.seed)
    return learners.train_estimator(model, points, truth, options.seed)


def _predict(
    samples: Samples, fold: Ints, options: Options, job: tuple[Any, int]
) -> tuple[Floats, str]:
    """The outputs for all cases, and the tuning, of a model that is trained without one fold."""
    model, side = job
    rows = fold != side
    trained = _train(
        model, samples.points[rows], samples.truth[rows, 0] == 1, samples.owners[rows], options
    )
    return trained.predict(samples.points), trained.tuning


def _pooled(
    draft: Draft, name: str, found: list[tuple[Floats, str]], samples: Samples, fold: Ints
) -> _Outputs:
    points, owners, options = samples.points, samples.owners, draft.options
    pooled, tunings = _Outputs(np.empty(len(points)), {False: [], True: []}), []
    for side, (output, tuning) in enumerate(found):
        test = fold == side
        pooled.score[test] = output[test]
        loss = case_errors(samples.truth[:, 0] == 1, output, options.criterion)
        for dependent, known in ((False, test), (True, ~test)):
            pool = pool_of(points[known], loss[known], owners[known], options)
            pooled.searches[dependent].append(Search(test, points[test], owners[test], pool))
        if tuning:
            tunings.append(f"{tuning} for fold {FOLDS[side]}")
    if tunings:
        draft.notes.append(f"Tuned on the other fold, {name} has {' and '.join(tunings)}.")
    return pooled
