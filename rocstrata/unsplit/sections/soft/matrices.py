"""The soft confusion matrix, and the classical view that hardening gives."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.sample import Cohort
from rocstrata.measures.cutoff import PROPORTIONS
from rocstrata.options import Options
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cell
from rocstrata.soft.confusion import ABSENT, confusion_matrices, harden
from rocstrata.soft.operators import OVERLAPS
from rocstrata.unsplit.sections.draft import Draft, Row, stub_cells
from rocstrata.unsplit.sections.operating import MEASURE_NAMES, PREDICTIVE_VALUES, proportion_row
from rocstrata.unsplit.sections.soft.groups import SoftGrid, SoftGroup


def add_confusion(draft: Draft, grid: SoftGrid, options: Options) -> None:
    cases, rows = grid.cases, []
    operator = options.operator if options.operator in OVERLAPS else "product"
    for condition, prediction in cases.predictions.items():
        observed, ideal = confusion_matrices(cases.reference, prediction, operator).mean(axis=-1)
        for (i, first), (j, second) in product(enumerate(cases.classes), repeat=2):
            key = {"condition": condition, "operator": operator, "reference": first}
            values = {"value": observed[i, j], "ideal": ideal[i, j]}
            rows.append(
                key | {"prediction": second} | values | {"difference": observed[i, j] - ideal[i, j]}
            )
    draft.add("confusion", rows)
    if len(cases.classes) > 1:
        caption = f"The soft confusion matrix, by the {operator} operator"
        caption += ", averaged over the iterations." if grid.iterations > 1 else "."
        draft.draw("soft_confusion", Drawing(caption, partial(_figure, grid, rows)))


def _figure(grid: SoftGrid, rows: list[Row]) -> pd.DataFrame:
    frame = pd.DataFrame(rows).rename(columns={"reference": "row", "prediction": "column"})
    return frame.assign(panel=frame["condition"] if len(grid.rows) > 1 else "")


def add_hardened(draft: Draft, grid: SoftGrid, options: Options) -> None:
    cases, threshold = grid.cases, _threshold(str(options.harden))
    rule = (
        "the largest membership" if threshold is None else f"a membership of at least {threshold:g}"
    )
    draft.methods.append(
        f"For the classical measures, each sample was given the class with {rule}."
    )
    truth = harden(cases.reference, threshold)
    for row, prediction in zip(grid.rows, cases.predictions.values(), strict=True):
        called, everyone = harden(prediction, threshold), row[-1]
        kinds = [group for group in grid.by_reference if group.condition == everyone.condition]
        kept = (truth[:, None] >= 0) & (called >= 0)
        _add_crisp_confusion(draft, grid, everyone, truth, called, kept, rule)
        keys, shown = [], []
        for group in [*row, *kinds]:
            rows = _crisp_rows(grid, group, truth, called, kept & group.members[:, None], options)
            draft.add("hardened", rows)
            if group is everyone or (group in kinds and len(kinds) > 1):
                keys += [[group.stratum, found["class"]] for found in rows]
                shown += rows
        title = f"Classical measures after hardening{grid.suffix(everyone)}"
        typical = (
            "Each count is that of the measure's median iteration." if grid.iterations > 1 else ""
        )
        _show_crisp(draft, title, keys, shown, cases.cluster is not None, typical)


def _show_crisp(
    draft: Draft, title: str, keys: list[list[str]], rows: list[Row], clustered: bool, remark: str
) -> None:
    cells, percent = draft.cells, draft.style.percent
    stubs = stub_cells(
        [[*key, MEASURE_NAMES[row["measure"]]] for key, row in zip(keys, rows, strict=True)]
    )
    body = []
    for stub, row in zip(stubs, rows, strict=True):
        fraction = cells.fraction(row["k"], row["n"])
        interval = f"{percent(row['ci_low'])}, {percent(row['ci_high'])}" if row["n"] else ""
        body.append([*stub, fraction, Cell(interval, numeric=True) if interval else fraction])
    widened = ", widened for clustering" if clustered else ""
    footnote = f"{PREDICTIVE_VALUES}; CI = Wilson confidence interval{widened}."
    header = ["Samples", "Class", "Measure", "Correct", draft.ci]
    draft.show("hardened", title, header, body, [footnote, remark], stubs=3, main=True)
    draft.methods.append(f"Proportions have Wilson intervals (Wilson 1927){widened}.")


def _threshold(text: str) -> float | None:
    if text == "max":
        return None
    try:
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"--harden takes max, or a threshold above 0 and up to 1, not '{text}'.")


def _add_crisp_confusion(
    draft: Draft,
    grid: SoftGrid,
    group: SoftGroup,
    truth: Ints,
    called: Ints,
    kept: Bools,
    rule: str,
) -> None:
    names = grid.cases.classes + (["negative"] if len(grid.cases.classes) == 1 else [])
    size, scored = len(names), (truth[:, None] != ABSENT) & (called != ABSENT)
    iterations = int(scored.any(axis=0).sum()) or 1
    cells = np.bincount((truth[:, None] * size + called)[kept], minlength=size * size)
    counts: Floats = cells.reshape(size, size) / iterations
    total, discarded = scored.sum() / iterations, (scored & ~kept).sum() / iterations
    key = {"condition": group.condition}
    draft.add("hardening", [key | {"n": total, "discarded": discarded}])
    draft.add(
        "hardened_confusion",
        [
            key | {"reference": first, "prediction": second, "count": counts[i, j]}
            for (i, first), (j, second) in product(enumerate(names), repeat=2)
        ],
    )
    digits, mean = int(iterations > 1), " on average over the iterations" if iterations > 1 else ""
    loss = (
        f"Hardening discards {draft.style.number(discarded, digits)} of {total:,.0f} "
        f"samples{grid.suffix(group)}{mean}, whose reference or prediction has no single class "
        f"with {rule}."
    )
    draft.notes.append(loss)
    draft.show(
        "hardened_confusion",
        f"Confusion matrix after hardening{grid.suffix(group)}",
        ["Reference", *names],
        [
            [Cell(name), *(draft.cells.number(count, digits=digits) for count in line)]
            for name, line in zip(names, counts, strict=True)
        ],
        [f"Samples by predicted class{mean}.", loss],
    )


def _crisp_rows(
    grid: SoftGrid, group: SoftGroup, truth: Ints, called: Ints, kept: Bools, options: Options
) -> list[Row]:
    rows = []
    for code, name in enumerate(grid.cases.classes):
        actual, predicted = truth[:, None] == code, called == code
        for m, among in enumerate((actual, ~actual, predicted, ~predicted)):
            n = (among & kept).sum(axis=0)
            shares = (among & kept & (actual == predicted)).sum(axis=0) / np.maximum(n, 1)
            ranked = np.argsort(np.where(n > 0, shares, 2), kind="stable")
            i = ranked[max(int((n > 0).sum()) - 1, 0) // 2]
            cohort, measure = (
                Cohort(len(truth), grid.cases.cluster),
                replace(PROPORTIONS[m], threshold=1),
            )
            found = measure(cohort.sample(actual[:, 0], predicted[:, i] * 1.0, kept[:, i]))
            key = {"condition": group.condition, "group": group.stratum, "class": name}
            rows.append(key | {"measure": measure.name} | proportion_row(found, options))
    return rows
