"""Empirical areas that take account of a further label of each case."""

from functools import partial

import numpy as np

from rocstrata.arrays import Floats, Ints
from rocstrata.inference.estimate import CoreEstimate
from rocstrata.inference.formula import from_formula
from rocstrata.inference.sample import Sample
from rocstrata.measures.measure import Measure
from rocstrata.roc.area import EMPIRICAL_AREA
from rocstrata.roc.empirical import placement_values


def _hand_till_formula(label: Ints, category: Ints, table: Floats) -> tuple[float, Floats]:
    """One class against each of the others is one class against all, with equal classes."""
    mass = table.sum(axis=0)
    sizes = np.maximum(np.bincount(label, mass), 1e-300)[label]
    balanced = np.array([np.bincount(category, side / sizes) for side in table], dtype=float)
    by_category = placement_values(balanced)
    placements = by_category[:, category]
    means = np.bincount(label, (placements * table).sum(axis=0) / sizes)[label]
    return float(by_category[1] @ balanced[1]), (placements - means) / sizes


def _hand_till(sample: Sample, measure: Measure) -> CoreEstimate:
    formula = partial(
        _hand_till_formula, sample.pick(measure.labels), sample.categories(sample.value_starts)
    )
    return from_formula(sample, sample.tally(np.arange(len(sample.rows))), formula, EMPIRICAL_AREA)


def _adjusted_formula(cell: Ints, stratum: Ints, table: Floats) -> tuple[float, Floats]:
    """`cell` numbers the distinct scores within each stratum, and `stratum` is each cell's."""
    negatives, positives = (np.bincount(cell, side).astype(float) for side in table)
    n_negative = np.bincount(stratum, negatives).astype(float)
    n_positive = np.bincount(stratum, positives).astype(float)

    def below(masses: Floats, totals: Floats) -> Floats:
        return np.cumsum(masses) - masses / 2 - (np.cumsum(totals) - totals)[stratum]

    placed = (n_negative > 0)[stratum]
    peers = np.where(placed, n_negative[stratum], 1)
    placement, total = below(negatives, n_negative) / peers, positives @ placed
    value = (positives * placed) @ placement / total
    above = n_positive[stratum] - below(positives, n_positive)
    by_negative = (above - np.bincount(stratum, positives * placement)[stratum]) / peers
    gradient = np.array([by_negative, placement - value]) * placed / total
    return float(np.clip(value, 0, 1)), gradient[:, cell]


def _adjusted(sample: Sample, measure: Measure) -> CoreEstimate:
    assert measure.labels is not None
    sample = sample.within(measure.labels >= 0)
    size = len(sample.rows)
    cells, cell = np.unique(
        sample.pick(measure.labels) * size + sample.categories(sample.value_starts),
        return_inverse=True,
    )
    formula = partial(_adjusted_formula, cell, cells // max(size, 1))
    why = "no positive case has a negative one like it"
    return from_formula(sample, sample.tally(np.arange(size)), formula, EMPIRICAL_AREA, why)


HAND_TILL = Measure(
    "hand_till",
    "Hand-Till area",
    _hand_till,
    "mean area under the ROC curve over all pairs of classes",
    "the mean area under the ROC curve over all pairs of classes",
    ("Hand and Till 2001",),
    needs=("ranks", "classes"),
    prevalence_is="ignored",
)
ADJUSTED_AUC = Measure(
    "adjusted_auc",
    "adjusted AUC",
    _adjusted,
    "empirical area, with positive cases compared only with similar negative ones",
    "the covariate-adjusted area under the ROC curve",
    ("Janes and Pepe 2009",),
    needs=("ranks", "covariate"),
    prevalence_is="ignored",
)
