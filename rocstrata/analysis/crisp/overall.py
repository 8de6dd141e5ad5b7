"""Tests over all conditions, or all strata, at once; and of their interaction."""

import math
from collections.abc import Sequence

from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.design import Compared, Overall, overall_row
from rocstrata.inference.difference import Significance, pvalue_of
from rocstrata.inference.estimate import basis_of
from rocstrata.inference.keys import Key
from rocstrata.inference.method import Departure, Method
from rocstrata.inference.omnibus import interaction_test
from rocstrata.results import Row
from rocstrata.results.comparisons import OverallTests


def overall_tests(view: View, compared: Sequence[Compared]) -> OverallTests:
    layout, strata = view.layout, view.layout.strata
    rows = []
    if layout.leads and len(layout.conditions) > 1:
        found, pair = view.overall(layout.conditions), compared[0].results[0]
        is_one_test = len(layout.conditions) == 2 and not compared[0].pairs.hypothesis.margin
        if is_one_test and not math.isnan(pair.statistic):
            # Two conditions have one test, so this must be the p-value of their comparison.
            test = Significance(pair.statistic**2, 1, pvalue_of(pair.statistic, df=pair.df))
            found = Overall(test, pair.record)
        rows.append(overall_row("homogeneity", layout.conditions[0], found) | {"condition": None})
    for line in layout.lines if strata.names else []:
        keys = [key for key in line[:-1] if key.group != strata.missing]
        rows.append(_of_strata(view, "homogeneity", keys))
        if strata.cuts:
            rows.append(_of_strata(view, "trend", keys[: len(strata.cuts)]))
    return OverallTests(layout, rows)


def _of_strata(view: View, name: str, keys: list[Key]) -> Row:
    extra = view.same_cases.get(keys[0].condition)
    corrected = view.overall(keys, name, extra) if extra else Overall()
    is_corrected = extra and view.layout.origin == "same-cases"
    row = overall_row(name, keys[0], corrected if is_corrected else view.overall(keys, name))
    return row | {"group": None, "pvalue_same_cases": corrected.test.pvalue}


def interaction(view: View) -> Row:
    """Whether the conditions differ alike in every group."""
    kept = [
        [view[key] for key in column]
        for column in view.layout.columns
        if column[0].group != view.layout.strata.missing
        and not any(view.groups[key].untested for key in column)
    ]
    found, cells = Overall(), dict[str, object](condition=None, group=None)
    if len(kept) > 1:
        basis = basis_of([e for group in kept for e in group], view.options.inference)
        method = Method("interaction", basis, kept[0][0].rule.classical_link.name)
        if basis == "small-sample":
            method = method.departing(Departure.SMALL_CLASSES, Departure.FLOOR)
        found = Overall(interaction_test(kept, basis, view.measure.own_test), method)
        if math.isnan(found.test.pvalue):
            cells["reason"] = "a group's conditions cannot be compared"
    return overall_row("interaction", view.layout.lines[0][0], found) | cells
