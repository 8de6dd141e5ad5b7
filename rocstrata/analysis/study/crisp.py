"""The experiment of Habas et al.: two folds, several models, and each prediction's reliability."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rocstrata.analysis.crisp import compare
from rocstrata.analysis.reliability import Queries, choose_radii, judge, pool_of
from rocstrata.analysis.study.checks import compare_folds, compare_schemes, neighbor_counts
from rocstrata.analysis.study.classifiers import NETWORK, crisp_models, predict
from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.outcome import Outcome
from rocstrata.inference.workers import spread
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.io.shapes.training import TrainingSet
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.progress import track
from rocstrata.reliability.local import case_errors
from rocstrata.reliability.splits import split_by_distance
from rocstrata.results import Results
from rocstrata.results.study import FOLDS, Classifier, Experiment

_FEWEST_PER_CLASS = 5


class _Predictions(NamedTuple):
    classifier: Classifier
    score: Floats  # each case's, from the other fold's model
    queries: dict[bool, list[Queries]]  # by whether the neighbors are training cases


def study(known: TrainingSet, options: Options) -> Results:
    truth, fold = known.truth[:, 0] == 1, split_by_distance(known.points, known.owners)
    for side, positive in product((0, 1), (False, True)):
        if len(np.unique(known.owners[(fold == side) & (truth == positive)])) < _FEWEST_PER_CLASS:
            raise InputError(
                f"A study needs {_FEWEST_PER_CLASS} patients of each class in each of its two "
                "folds. Add cases."
            )
    models, svm_needs = crisp_models(options)
    check_limit("conditions", len(models) * len(options.radius), "Pass fewer radii.")
    predictions = list(_cross_validate(known, fold, models, options))
    dependent = options.training_dependent
    radii = choose_radii(predictions[0].queries[dependent], options)

    table = known.ids.assign(truth=truth * 1, fold=np.array(FOLDS)[fold])
    readings, others, counts = [], [], []
    for (classifier, score, queries), radius in product(predictions, radii.values):
        name, suffix = classifier.name, f"_{classifier.name}" if len(models) > 1 else ""
        if len(radii.values) > 1:
            name, suffix = f"{name}, radius {radius:g}", f"_{name}_{radius:g}"
        reliability, count = judge(queries[dependent], radius, options)
        other, _ = judge(queries[not dependent], radius, options)
        readings.append(Reading(name, Outcome(truth), score, reliability=reliability))
        others.append(replace(readings[-1], reliability=other))
        counts.append(count)
        for column, values in (("o", score), ("r", reliability), ("n_neighbors", count)):
            table = table.assign(**{column + suffix: values})

    cases = Cases(readings, known.cluster, origin="same-cases")
    results = compare(replace(cases, columns={"along": ["r"]} if options.along else {}), options)
    classifiers = [own.classifier for own in predictions]
    parts = (
        Experiment(known.n_features, classifiers, NETWORK, svm_needs, radii),
        *results.parts,
        neighbor_counts(results, counts),
        compare_folds(known, fold, {p.classifier.name: p.score for p in predictions}, options),
        compare_schemes(results, replace(cases, readings=others), options),
    )
    return Results(results.options, parts, table.assign(r_from=cases.origin))


def _cross_validate(
    known: TrainingSet, fold: Ints, models: dict[str, Any], options: Options
) -> Iterator[_Predictions]:
    points, owners, jobs = known.points, known.owners, list(product(models.values(), (0, 1)))
    work = spread(partial(predict, known, fold, replace(options, workers=1)), jobs, options.workers)
    trained = list(track(work, "Training", len(jobs), options.progress))
    for i, (name, model) in enumerate(models.items()):
        score, tunings = np.empty(len(points)), {}
        queries: dict[bool, list[Queries]] = {False: [], True: []}
        for side, (output, tuning) in enumerate(trained[2 * i : 2 * i + 2]):
            test = fold == side
            score[test], tunings[FOLDS[side]] = output[test], tuning
            loss = case_errors(known.truth[:, 0] == 1, output, options.criterion)
            for dependent, rows in ((False, test), (True, ~test)):
                pool = pool_of(points[rows], loss[rows], owners[rows], options)
                queries[dependent].append(Queries(test, points[test], owners[test], pool))
        kind = model if isinstance(model, str) else ""
        yield _Predictions(Classifier(name, kind, tunings), score, queries)
