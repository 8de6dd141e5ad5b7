"""The experiment of Habas et al.: two folds, several models, and each prediction's reliability."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from rocstrata.analysis.driver import analyze
from rocstrata.analysis.reliability import Queries, choose_radii, judge, pool_of
from rocstrata.analysis.study.checks import compare_folds, compare_schemes, neighbor_counts
from rocstrata.analysis.study.classifiers import NETWORK, crisp_models, train
from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.outcome import Outcome
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.io.shapes.training import TrainingSet
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.reliability.learners import split_by_distance
from rocstrata.reliability.local import case_errors
from rocstrata.results import Results
from rocstrata.results.study import FOLDS, Experiment

_FEWEST_PER_CLASS = 5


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
    outputs, tunings = train(known, fold, models, options)
    scores = {name: np.choose(fold, both) for name, both in outputs.items()}

    def queries(*, dependent: bool) -> dict[str, list[Queries]]:
        return {
            name: list(_queries(known, fold, by_fold, dependent, options))
            for name, by_fold in outputs.items()
        }

    asked = queries(dependent=options.training_dependent)
    other = queries(dependent=not options.training_dependent)
    radii = choose_radii(next(iter(asked.values())), options)

    table = known.ids.assign(truth=truth.astype(int), fold=np.array(FOLDS)[fold])
    readings, others, counts = [], [], []
    for (model, score), radius in product(scores.items(), radii):
        name, suffix = model, f"_{model}" if len(models) > 1 else ""
        if len(radii) > 1:
            name, suffix = f"{model}, radius {radius:g}", f"_{model}_{radius:g}"
        reliability, count = judge(asked[model], radius, options)
        readings.append(Reading(name, Outcome(truth), score, reliability=reliability, fold=fold))
        others.append(replace(readings[-1], reliability=judge(other[model], radius, options)[0]))
        counts.append(count)
        for column, values in (("o", score), ("r", reliability), ("n_neighbors", count)):
            table = table.assign(**{column + suffix: values})

    cases = Cases(readings, known.cluster, origin="same-cases")
    columns = {"along": ["r"]} if options.along else {}
    results = analyze(replace(cases, columns=columns), options)
    parts = (
        Experiment(known.n_features, models, tunings, NETWORK, svm_needs, radii),
        *results.parts,
        neighbor_counts(results, counts),
        compare_folds(known, fold, scores, options),
        compare_schemes(results, replace(cases, readings=others), options),
    )
    return Results(results.options, parts, table.assign(r_from=cases.origin))


def _queries(
    known: TrainingSet, fold: Ints, outputs: list[Floats], dependent: bool, options: Options
) -> Iterator[Queries]:
    """Each fold, with its own cases as neighbors, or if `dependent` those of its training."""
    for side, output in enumerate(outputs):
        test = fold == side
        rows = ~test if dependent else test
        loss = case_errors(known.truth[rows, 0] == 1, output[rows], options.criterion)
        pool = pool_of(known.points[rows], loss, known.owners[rows], options)
        yield Queries(test, known.points[test], known.owners[test], pool)
