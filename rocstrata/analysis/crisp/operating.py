"""All that a cut-off gives: its counts, sensitivity and its kin, and their differences."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.analysis.crisp.blanks import shared_cases
from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.crisp.views import Viewer
from rocstrata.analysis.cutoffs import Chosen, thresholds_of
from rocstrata.analysis.design import compare_family
from rocstrata.analysis.estimates import proportion_cells
from rocstrata.analysis.flow import indeterminate_rates
from rocstrata.arrays import Floats
from rocstrata.inference.estimate import Tallied
from rocstrata.inference.keys import ALL, Key
from rocstrata.io.shapes.model import Cases
from rocstrata.measures.cutoff import AT_A_CUTOFF, PROPORTIONS
from rocstrata.options.values import exact
from rocstrata.results import Part, Row
from rocstrata.results.comparisons import OperatingPoints, Pairs

_COUNTS = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}


def at_cutoff(viewer: Viewer, cutoff: Chosen, *, tests: bool = True) -> Iterator[Part]:
    prevalence = viewer.ranked.options.prevalence
    measures = [replace(measure, prevalence=prevalence) for measure in AT_A_CUTOFF]
    cutoff = in_words(cutoff, viewer.ranked.cases)
    by_measure = [viewer.views(viewer.grid(m, cutoff), m, cutoff) for m in measures]
    yield thresholds_of(cutoff)
    for views in zip(*by_measure, strict=True):
        yield _operating_points(views, tests=tests)


def in_words(cutoff: Chosen, cases: Cases) -> Chosen:
    """With a label to print in which ratings in words are those words."""
    values = {reading.condition: value for reading, value in cutoff.values.items()}
    words = {name: cases.words.get(name, {}).get(value) for name, value in values.items()}
    if cutoff.rule or not any(words.values()):
        return cutoff
    spoken = {name: f"'{word}'" if word else exact(values[name]) for name, word in words.items()}
    if len(set(spoken.values())) == 1:
        return replace(cutoff, in_words=spoken.popitem()[1])
    return replace(cutoff, in_words=", ".join(f"{name} = {own}" for name, own in spoken.items()))


def _operating_points(views: Sequence[View], *, tests: bool) -> OperatingPoints:
    """`views` has one for each measure, sensitivity and specificity first."""
    values, first = {}, views[0]
    for keys in zip(*(view.layout.own_keys for view in views), strict=True):
        for view, key in zip(views, keys, strict=True):
            limits = view.interval(key)
            cells = view.place(key) | {"measure": key.measure} | proportion_cells(view[key], limits)
            values[key] = Row(cells, key, method=limits.method)
    counts = {
        key: Row(first.place(key) | _counts(first, key), key) for key in first.layout.own_keys
    }
    compared = list(_comparisons(views)) if tests else []
    asked = [name.casefold() for name in first.options.measure]
    unchecked = [(v, p) for v, p in compared if v in views[:2] and v.measure.name not in asked]
    families = [
        (
            "proportion_comparisons" if view in views[:2] else "operating_comparisons",
            view.layout,
            pairs,
        )
        for view, pairs in compared
    ]
    return OperatingPoints(
        [view.layout for view in views],
        values,
        counts,
        families,
        shared_cases("operating_shared_cases", unchecked),
        [measure.name for measure in PROPORTIONS],
        indeterminate_rates(first.cases, first.options) if first.layout.leads else {},
    )


def _comparisons(views: Sequence[View]) -> Iterator[tuple[View, Pairs]]:
    """Sensitivity and specificity in every family, and the others between conditions."""
    for families in zip(*(view.families() for view in views), strict=True):
        if families[0].kind == "against_all":
            continue
        wanted = views if families[0].kind == "conditions" else views[:2]
        for view, family in zip(wanted, families, strict=False):
            pairs, results = compare_family(view, family)
            exact = (getattr(result.detail, "pvalue_exact", math.nan) for result in results)
            rows = [row | {"pvalue_exact": p} for row, p in zip(pairs.rows, exact, strict=True)]
            yield view, replace(pairs, rows=rows)


def _counts(view: View, key: Key) -> dict[str, object]:
    """Cases, or the sums of their weights; over runs, the means. Other means have none."""
    if key.task != view.groups[key].reading.task:
        return dict.fromkeys(_COUNTS)
    leaves = view[key].leaves
    if key.group == ALL and view.layout.strata.shared:
        return dict.fromkeys(_COUNTS)
    cases = _table(leaves, None)
    if any(leaf.sample.unweighed is not leaf.sample for leaf in leaves):
        table = np.mean([leaf.tally.table - leaf.correction for leaf in leaves], axis=0)
        weighted: dict[str, object] = {name: table[cell] for name, cell in _COUNTS.items()}
    elif view.cases.cohort.weight is None:
        return cases
    else:
        weighted = _table(leaves, view.cases.weight)
    return weighted | {f"{name}_cases": count for name, count in cases.items()}


def _table(leaves: Sequence[Tallied], weight: Floats | None) -> dict[str, object]:
    """With the file's own weights, and not the cohort's, whose mean is 1."""
    samples = [replace(e.sample, cohort=replace(e.sample.cohort, weight=weight)) for e in leaves]
    tables = [sample.tally(e.tally.starts).table for sample, e in zip(samples, leaves, strict=True)]
    table = np.mean(tables, axis=0)
    kind = round if len(leaves) == 1 and samples[0].is_counted else float
    return {name: kind(table[cell]) for name, cell in _COUNTS.items()}
