"""Two learners that are refitted on folds, or on random splits, of one data set."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

import rocstrata
from validation.calibration.defaults import scenario
from validation.monte_carlo import Section, rejects

CASES, FEATURES = 200, 5


def least_squares(train, truth, test):
    design = np.c_[np.ones(len(train)), train]
    return np.c_[np.ones(len(test)), test] @ np.linalg.lstsq(design, truth)[0]


def nearest_neighbor(train, truth, test):
    """An unstable learner: one training case decides each score."""
    distances = cdist(test, train)
    return distances[:, ~truth].min(axis=1) - distances[:, truth].min(axis=1)


def drifting(train, truth, test):
    """Its scores have another zero in each fold."""
    return least_squares(train, truth, test) + 10 * train.mean()


def predictions(learners, signal, scheme, effect, rng):
    """Each learner has features of its own, which are equally good but for the effect."""
    folds, repeats, tested = scheme
    truth = rng.permutation(CASES) < CASES // 2
    features = rng.normal(size=(2, CASES, FEATURES))
    features += np.reshape([signal + effect, signal], (2, 1, 1)) * truth[:, None]
    parts = []
    for repeat in range(repeats):
        fold = np.empty(CASES, dtype=int)
        fold[np.lexsort([rng.random(CASES), truth])] = np.arange(CASES) % folds
        for number in range(tested):
            test = fold == number
            part = {"case": np.flatnonzero(test), "repeat": repeat, "fold": number}
            for name, learner, own in zip("ab", learners, features, strict=True):
                part[name] = learner(own[~test], truth[~test], own[test])
            parts.append(pd.DataFrame(part | {"truth": truth[test]}))
    table = pd.concat(parts, ignore_index=True)
    return table.drop(columns=["fold"] * (tested == 1) + ["repeat"] * (repeats == 1))


def of_cases(learners, signal, scheme, effect, rng):
    table = predictions(learners, signal, scheme, effect, rng)
    tables = rocstrata.compare(table, score=["a", "b"]).tables
    column = "Power" if effect else "Size"
    events = {column: rejects(tables["comparisons"]["pvalue"].iloc[0])}
    if "repeat" not in table:
        plain = rocstrata.compare_auc(table["truth"], table["a"], table["b"], model="empirical")
        events["Uncorrected " + column.lower()] = rejects(plain.pvalue)
    return events


def of_folds(learners, signal, scheme, effect, rng):
    table = predictions(learners, signal, scheme, effect, rng)
    rows = []
    for (repeat, fold), part in table.groupby([table.get("repeat", 0 * table["fold"]), "fold"]):
        positive = part["truth"].to_numpy()
        for name in "ab":
            mean_rank = rankdata(part[name])[positive].mean()
            area = (mean_rank - (positive.sum() + 1) / 2) / (~positive).sum()
            rows.append({"model": name, "repeat": repeat, "fold": fold, "auc": area})
    report = rocstrata.compare(pd.DataFrame(rows), value="auc", condition="model")
    pvalue = report.tables["comparisons"]["pvalue"].iloc[0]
    return {"Power" if effect else "Size": rejects(pvalue)}


STABLE, UNSTABLE = (least_squares,) * 2, (nearest_neighbor,) * 2
# Each scheme is the folds, the repeats, and how many folds of a repeat are tested.
SECTIONS = [
    Section(
        "Default: models refitted on folds or splits",
        f"Two equally good learners are trained on {CASES} cases with {FEATURES} features of their "
        "own. With a signal of 0 the features are useless, which makes a learner least stable. "
        "Uncorrected is DeLong's test of the pooled predictions.",
        [
            scenario(label, of_cases, learners, signal, scheme, effect=0.3)
            for label, learners, signal, scheme in (
                ("least squares, 5 folds, signal 0.4", STABLE, 0.4, (5, 1, 5)),
                ("least squares, 5 folds, signal 0", STABLE, 0, (5, 1, 5)),
                ("least squares, 10 folds, signal 0", STABLE, 0, (10, 1, 10)),
                ("nearest neighbor, 10 folds, signal 0.4", UNSTABLE, 0.4, (10, 1, 10)),
                ("one learner drifts, 5 folds", (least_squares, drifting), 0.4, (5, 1, 5)),
                ("least squares, 3 × 5 folds, signal 0", STABLE, 0, (5, 3, 5)),
                ("least squares, 10 splits of a fifth, signal 0.2", STABLE, 0.2, (5, 10, 1)),
            )
        ],
    ),
    Section(
        "Default: one score per fold",
        "The same learners, with each fold's area as the value.",
        [
            scenario(label, of_folds, learners, signal, scheme, effect=0.3)
            for label, learners, signal, scheme in (
                ("least squares, 5 folds, signal 0.4", STABLE, 0.4, (5, 1, 5)),
                ("least squares, 5 × 5 folds, signal 0.4", STABLE, 0.4, (5, 5, 5)),
                ("nearest neighbor, 3 × 10 folds, signal 0.4", UNSTABLE, 0.4, (10, 3, 10)),
            )
        ],
    ),
]
