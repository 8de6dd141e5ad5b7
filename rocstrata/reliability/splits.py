"""The two papers' ways to split cases. A patient is never on both sides."""

import numpy as np

from rocstrata.arrays import Floats, Ints


def split_by_distance(points: Floats, patients: Ints) -> Ints:
    """Rank the patients by distance from the origin: odd ranks are fold 0, even ones fold 1."""
    distances = np.bincount(patients, np.linalg.norm(points, axis=1)) / np.bincount(patients)
    return _dealt(np.argsort(distances, kind="stable"), 2)[patients]


def random_folds(patients: Ints, folds: int, rng: np.random.Generator) -> Ints:
    return _dealt(rng.permutation(int(patients.max()) + 1), folds)[patients]


def _dealt(order: Ints, folds: int) -> Ints:
    fold = np.empty(len(order), dtype=np.intp)
    fold[order] = np.arange(len(order)) % folds
    return fold
