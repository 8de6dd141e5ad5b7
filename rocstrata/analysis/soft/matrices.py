"""The soft confusion matrix, and the classical view that hardening gives."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from rocstrata.analysis.estimates import proportion_row
from rocstrata.analysis.soft.groups import SoftGroup, reference_of
from rocstrata.analysis.soft.runs import SoftRuns, widened
from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.keys import Key
from rocstrata.inference.runs import runs_variance
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.cutoff import SOFT_MEASURES
from rocstrata.options import Options
from rocstrata.results.layout import Layout
from rocstrata.results.rows import EstimateRow
from rocstrata.results.soft import (
    Hardened,
    HardenedCountRow,
    HardeningRow,
    SoftConfusion,
    SoftConfusionRow,
)
from rocstrata.soft.confusion import ABSENT, confusion_matrices, harden
from rocstrata.soft.sums import KERNELS, OVERLAPS


def confusion(cases: Cases, layout: Layout, options: Options) -> SoftConfusion:
    operator, rows = options.operator if options.operator in OVERLAPS else "product", []
    for reading in cases.readings:
        condition, prediction = reading.condition, reading.score
        matrices = confusion_matrices(
            reference_of(cases), prediction, operator, cases.cohort.weight
        )
        observed, ideal = matrices.mean(axis=-1)
        for (i, reference), (j, predicted) in product(enumerate(cases.classes), repeat=2):
            row = SoftConfusionRow(
                key=Key(condition, operator=operator),
                reference=reference,
                prediction=predicted,
                value=observed[i, j],
                ideal=ideal[i, j],
                difference=observed[i, j] - ideal[i, j],
            )
            rows.append(row)
    return SoftConfusion(layout, rows)


def hardened(
    cases: Cases,
    layout: Layout,
    groups: Mapping[Key, SoftGroup],
    unit: Ints,
    options: Options,
) -> Iterator[Hardened]:
    threshold = _threshold(str(options.harden))
    truth = harden(reference_of(cases), threshold)
    names = [*cases.classes, "negative"] if len(cases.classes) == 1 else cases.classes
    for reading in cases.readings:
        condition, prediction = reading.condition, reading.score
        assigned = harden(prediction, threshold)  # samples × iterations
        scored = (truth[:, None] != ABSENT) & (assigned != ABSENT)
        kept = (truth[:, None] >= 0) & (assigned >= 0)
        iterations = int(scored.any(axis=0).sum()) or 1
        loss = HardeningRow(
            key=Key(condition),
            n=scored.sum() / iterations,
            discarded=(scored & ~kept).sum() / iterations,
        )

        size, weight = len(names), cases.cohort.weight
        weights = None if weight is None else weight[np.nonzero(kept)[0]]
        counts = np.bincount((truth[:, None] * size + assigned)[kept], weights, size * size)
        matrix = [
            HardenedCountRow(key=Key(condition), reference=x, prediction=y, count=count)
            for (x, y), count in zip(product(names, repeat=2), counts / iterations, strict=True)
        ]

        rows: list[EstimateRow] = []
        # On memberships of 0 and 1, the product measures are the classical ones.
        codes = np.arange(len(cases.classes))
        crisp_reference = (truth[:, None] == codes).astype(float)
        crisp_prediction = np.where(kept[:, None], assigned[:, None] == codes[:, None], np.nan)
        for key, group in groups.items():
            if key.condition != condition:
                continue
            members = kept & group.members[:, None]
            runs = SoftRuns.of(
                condition, crisp_reference, crisp_prediction, weight, group.members, unit
            )
            rows += _proportions(cases, key, truth, assigned, members, runs, options)
        yield Hardened(layout, threshold, loss, iterations, matrix, rows)


def _threshold(text: str) -> float | None:
    if text == "max":
        return None
    with suppress(ValueError):
        if 0 < float(text) <= 1:
            return float(text)
    raise InputError(f"--harden takes max, or a threshold above 0 and up to 1, not '{text}'.")


def _proportions(
    cases: Cases,
    key: Key,
    truth: Ints,
    assigned: Ints,
    kept: Bools,
    runs: SoftRuns,
    options: Options,
) -> Iterator[EstimateRow]:
    """Each measure of each class in its median iteration, with the spread of the iterations."""
    cohort = cases.cohort
    weight = np.ones(cohort.size) if cohort.weight is None else cohort.weight
    for code, name in enumerate(cases.classes):
        actual, predicted = truth[:, None] == code, assigned == code
        denominators = (actual, ~actual, predicted, ~predicted)
        for place, (measure, among) in enumerate(zip(SOFT_MEASURES, denominators, strict=True)):
            total = weight @ (among & kept)
            correct = weight @ (among & kept & (actual == predicted))
            values = np.divide(correct, total, out=np.full(len(total), np.nan), where=total > 0)
            median = _median_iteration(values, total)
            sample = cohort.sample(actual[:, 0], predicted[:, median] * 1.0, kept[:, median])
            estimate = measure(sample)
            of_runs = runs.at((KERNELS.index("product"), place, code), values)
            row = proportion_row(
                key.changed(soft_class=name, measure=measure.name), estimate, options
            )
            row = widened(row, of_runs, options.confidence_level)
            yield replace(row, se=math.sqrt(estimate.se**2 + runs_variance(of_runs)))


def _median_iteration(values: Floats, totals: Floats) -> int:
    """Of those that have a value. Of equal values, the one with the fewest samples comes first."""
    known = int(np.count_nonzero(~np.isnan(values)))
    return int(np.lexsort((totals, values.round(12)))[max(known - 1, 0) // 2])
