"""The soft confusion matrix, and the classical view that hardening gives."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product

import numpy as np

from rocstrata.analysis.estimates import limits_of, proportion_cells
from rocstrata.analysis.soft.groups import SoftGroup
from rocstrata.analysis.soft.runs import SoftRuns, widened
from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.estimate import runs_variance
from rocstrata.inference.keys import Key
from rocstrata.io.shapes.memberships import SoftCases
from rocstrata.measures.soft import SOFT_MEASURES
from rocstrata.options import Options
from rocstrata.results import Row
from rocstrata.results.soft import Hardened, SoftConfusion, SoftLayout
from rocstrata.soft.confusion import ABSENT, confusion_matrices, harden
from rocstrata.soft.operators import OVERLAPS
from rocstrata.soft.sums import KERNELS


def confusion(cases: SoftCases, layout: SoftLayout, options: Options) -> SoftConfusion:
    operator, rows = options.operator if options.operator in OVERLAPS else "product", []
    for condition, prediction in cases.predictions.items():
        matrices = confusion_matrices(cases.reference, prediction, operator, cases.cohort.weight)
        observed, ideal = matrices.mean(axis=-1)
        for (i, first), (j, second) in product(enumerate(cases.classes), repeat=2):
            place = {"condition": condition, "operator": operator}
            place |= {"reference": first, "prediction": second}
            values = {"value": observed[i, j], "ideal": ideal[i, j]}
            rows.append(Row(place | values | {"difference": observed[i, j] - ideal[i, j]}))
    return SoftConfusion(layout, operator, rows)


def hardened(
    cases: SoftCases,
    layout: SoftLayout,
    groups: Mapping[Key, SoftGroup],
    unit: Ints,
    options: Options,
) -> Iterator[Hardened]:
    threshold = _threshold(str(options.harden))
    truth = harden(cases.reference, threshold)
    names = cases.classes + ["negative"] * (len(cases.classes) == 1)
    for condition, prediction in cases.predictions.items():
        called = harden(prediction, threshold)  # samples × iterations
        scored = (truth[:, None] != ABSENT) & (called != ABSENT)
        kept = (truth[:, None] >= 0) & (called >= 0)
        iterations = int(scored.any(axis=0).sum()) or 1
        loss = {"condition": condition, "n": scored.sum() / iterations}
        loss["discarded"] = (scored & ~kept).sum() / iterations

        size, weight = len(names), cases.cohort.weight
        weights = None if weight is None else weight[np.nonzero(kept)[0]]
        counts = np.bincount((truth[:, None] * size + called)[kept], weights, size * size)
        matrix = {
            (x, y): Row({"condition": condition, "reference": x, "prediction": y, "count": count})
            for (x, y), count in zip(product(names, repeat=2), counts / iterations, strict=True)
        }

        own = {key: group for key, group in groups.items() if key.condition == condition}
        has_both_kinds = sum(group.is_by_reference for group in own.values()) > 1
        rows, main = [], []
        # On memberships of 0 and 1, the product measures are the classical ones.
        codes = np.arange(len(cases.classes))
        crisp_reference = (truth[:, None] == codes).astype(float)
        crisp_prediction = np.where(kept[:, None], called[:, None] == codes[:, None], np.nan)
        for key, group in own.items():
            members = kept & group.members[:, None]
            runs = SoftRuns.of(
                condition, crisp_reference, crisp_prediction, weight, group.members, unit
            )
            found = list(_proportions(cases, key, truth, called, members, runs, options))
            rows += found
            if key == Key(condition) or (group.is_by_reference and has_both_kinds):
                main += found
        yield Hardened(layout, threshold, Row(loss), iterations, names, matrix, rows, main)


def _threshold(text: str) -> float | None:
    if text == "max":
        return None
    with suppress(ValueError):
        if 0 < float(text) <= 1:
            return float(text)
    raise InputError(f"--harden takes max, or a threshold above 0 and up to 1, not '{text}'.")


def _proportions(
    cases: SoftCases,
    key: Key,
    truth: Ints,
    called: Ints,
    kept: Bools,
    runs: SoftRuns,
    options: Options,
) -> Iterator[Row]:
    """Each measure of each class in its median iteration, with the spread of the iterations."""
    cohort = cases.cohort
    weight = np.ones(cohort.size) if cohort.weight is None else cohort.weight
    for code, name in enumerate(cases.classes):
        actual, predicted = truth[:, None] == code, called == code
        denominators = (actual, ~actual, predicted, ~predicted)
        for place, (measure, among) in enumerate(zip(SOFT_MEASURES, denominators, strict=True)):
            total = weight @ (among & kept)
            correct = weight @ (among & kept & (actual == predicted))
            shares = np.divide(correct, total, out=np.full(len(total), np.nan), where=total > 0)
            median = _median_iteration(shares, total)
            sample = cohort.sample(actual[:, 0], predicted[:, median] * 1.0, kept[:, median])
            estimate = measure(sample)
            spread = runs.loadings((KERNELS.index("product"), place, code), shares)
            limits = limits_of(estimate, options)
            limits = widened(estimate.value, limits, spread, options.confidence_level)
            cells: dict[str, object] = {"condition": key.condition, "group": key.group}
            cells |= {"class": name, "measure": measure.name, **proportion_cells(estimate, limits)}
            cells["se"] = math.sqrt(estimate.se**2 + runs_variance(spread))
            yield Row(cells | {"factor": key.factor}, key)


def _median_iteration(shares: Floats, totals: Floats) -> int:
    """Of those that have a value. Of equal values, the one with the fewest samples comes first."""
    known = int(np.count_nonzero(~np.isnan(shares)))
    return int(np.lexsort((totals, shares.round(12)))[max(known - 1, 0) // 2])
