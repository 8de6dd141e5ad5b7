"""Pairwise tests of areas."""

import math
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from rocstrata.analysis.draft import Draft, Row
from rocstrata.analysis.families import Family
from rocstrata.analysis.groups import Grid, Group
from rocstrata.analysis.pair_tables import PairTables
from rocstrata.analysis.pairwise import Pairwise
from rocstrata.arrays import Floats, Ints
from rocstrata.errors import Caution, listing
from rocstrata.inference.difference import Difference, difference_se
from rocstrata.inference.omnibus import with_extra_covariance
from rocstrata.options import Options
from rocstrata.report.table import Cell, sentence
from rocstrata.roc.area import Status, correlations, shared_cases
from rocstrata.roc.comparison import AucComparison, Hypothesis, compare_areas, tested, untested

COLUMNS = [
    *("condition_x", "group_x", "condition_y", "group_y", "n_shared", "design", "method", "status"),
    *("difference", "se", "ci_low", "ci_high", "statistic", "pvalue", "pvalue_adjusted"),
]
_TESTS = {
    "independent": ("test on separate fits", ""),
    "bivariate": ("test on the joint bivariate-binormal fit", " (Metz, Herman and Roe 1998)"),
    "delong": ("DeLong's test", " (DeLong et al. 1988)"),
    "influence": ("test on separate fits, with the correlation of their influence values", ""),
    "cluster": ("test with influence values summed per cluster", " (Obuchowski 1997)"),
    "score": ("score test", " (Newcombe 2006)"),
}
SAME_CASES = "p, same cases"
SAME_CASES_MEANING = "p, same cases = the p-value if r came from neighbors among these cases."
_TABLE_NAMES = {"against_all": "against_all", "conditions_by_stratum": "by_stratum"}


@dataclass(frozen=True)
class Overlap:
    """The shared cases and the correlations within one block of groups."""

    groups: list[Group]
    shared: Ints
    correlation: Floats


class Overlaps(dict[tuple[Group, ...], Overlap]):
    def __missing__(self, groups: tuple[Group, ...]) -> Overlap:
        estimates = [group.estimate for group in groups]
        self[groups] = Overlap(list(groups), shared_cases(estimates), correlations(estimates))
        return self[groups]


@dataclass(frozen=True)
class Compared:
    family: Family
    results: list[AucComparison]
    pairwise: Pairwise


class Named(Protocol):
    @property
    def condition(self) -> str: ...

    @property
    def stratum(self) -> str: ...


def pair_key(x: Named, y: Named) -> Row:
    return {
        "condition_x": x.condition,
        "group_x": x.stratum,
        "condition_y": y.condition,
        "group_y": y.stratum,
    }


def pair_names(grid: Grid, family: Family, x: Group, y: Group) -> tuple[str, str]:
    if family.kind == "conditions":
        return x.condition, y.condition
    if family.kind == "conditions_by_stratum":
        return f"{x.stratum}: {x.condition}", y.condition
    return x.stratum, y.stratum


def add_comparisons(
    draft: Draft, grid: Grid, family: Family, overlaps: Overlaps, options: Options
) -> Compared:
    hypothesis = Hypothesis(options.scale, options.alternative, options.margin)
    places = {
        g: (overlaps[tuple(block)], i) for block in family.blocks for i, g in enumerate(block)
    }
    results = []
    for x, y in family.pairs:
        (overlap, i), (_, j) = places[x], places[y]
        results.append(
            _compare(
                grid, family, x, y, overlap.shared[i, j], overlap.correlation[i, j], hypothesis
            )
        )
    corrected = [
        _for_same_cases(grid, family, pair, result, hypothesis)
        for pair, result in zip(family.pairs, results, strict=True)
    ]
    if grid.origin == "same-cases":
        results = [other or result for other, result in zip(corrected, results, strict=True)]
    rows = [
        pair_key(*pair)
        | _row(result, options.confidence_level)
        | {"family": family.kind, "pvalue_same_cases": other.pvalue if other else math.nan}
        for pair, result, other in zip(family.pairs, results, corrected, strict=True)
    ]
    names = [pair_names(grid, family, *pair) for pair in family.pairs]
    pairwise = Pairwise(draft, rows, names, options.adjust, family.title, grid.area, hypothesis)
    draft.add("comparisons", rows, COLUMNS)
    _show(draft, grid, family, results, pairwise, hypothesis)
    return Compared(family, results, pairwise)


def _for_same_cases(
    grid: Grid, family: Family, pair: tuple[Group, Group], result: AucComparison, goal: Hypothesis
) -> AucComparison | None:
    """The test between two reliability strata, allowing for an r from the same cases."""
    row, plain = family.blocks[0], result._difference
    if family.kind.startswith("conditions") or plain is None or row[-1] not in grid.same_cases:
        return None
    places = [row.index(group) for group in pair]
    (x, y), matrix = with_extra_covariance(
        [plain.x, plain.y],
        np.array([[1, plain.correlation], [plain.correlation, 1]]),
        grid.same_cases[row[-1]][np.ix_(places, places)],
        row[-1].estimate.auc,
    )
    errors = (g.estimate.se * p.widening for g, p in zip(pair, (x, y), strict=True))
    se = difference_se(next(errors), next(errors), matrix[0, 1])
    return tested(replace(result, se=se), Difference(x, y, matrix[0, 1]), goal)


def _compare(
    grid: Grid,
    family: Family,
    x: Group,
    y: Group,
    shared: int,
    correlation: float,
    hypothesis: Hypothesis,
) -> AucComparison:
    if small := next((group for group in (x, y) if group.untested), None):
        result = untested(x.estimate, y.estimate, int(shared))
        status = (
            result.status if result.status in (Status.EMPTY, Status.ONE_CLASS) else Status.TOO_FEW
        )
        result = replace(result, status=status, reason=f"in {grid.name(small)}, {small.untested}")
    else:
        result = compare_areas(
            x.estimate,
            y.estimate,
            int(shared),
            float(correlation),
            hypothesis,
            one_population=family.one_population,
        )
    return replace(result, design="nested") if family.kind == "against_all" else result


def _row(result: AucComparison, level: float) -> Row:
    fields = ("n_shared", "design", "method", "difference", "se", "statistic", "pvalue")
    extra = ("n_x_only", "n_y_only", "auc_x", "auc_y", "reason", "df")
    low, high = result.confidence_interval(level)
    row = {name: getattr(result, name) for name in fields + extra}
    row |= {"estimate_x": result.auc_x, "estimate_y": result.auc_y}
    return row | {"status": str(result.status), "ci_low": low, "ci_high": high}


def sidedness(hypothesis: Hypothesis) -> str:
    if hypothesis.alternative == "two-sided":
        return ""
    relation = "above" if hypothesis.alternative == "greater" else "below"
    goal = "non-inferiority: " * (hypothesis.null < 0)
    bound = f"{hypothesis.null + 0:g}".replace("-", "−") if hypothesis.margin else "0"
    return (
        f"Tests are one-sided ({goal}the first minus the second is {relation} {bound}); "
        "intervals are two-sided, so a test is judged at half the level."
    )


def _show(
    draft: Draft,
    grid: Grid,
    family: Family,
    results: list[AucComparison],
    pairwise: Pairwise,
    hypothesis: Hypothesis,
) -> None:
    methods = [results[i].method for i in pairwise.tested]
    if not methods:
        draft.notes.append(f"No comparison {family.title} could be tested.")
        return
    usual = max(methods, key=methods.count)
    scale = "probit scale" if hypothesis.scale == "probit" else "area scale"
    others = [_TESTS[method][0] for method in dict.fromkeys(methods) if method != usual]
    footnotes = [
        f"Test: {_TESTS[usual][0]}, {scale}"
        + "".join(f"; for some pairs, {name}" for name in others)
        + ".",
        sidedness(hypothesis),
    ]
    if "bivariate" in methods:
        footnotes.append(
            "Each pair's joint fit has areas of its own, which differ from those of the separate "
            "fits."
        )
    if family.kind in ("strata", "against_all") and grid.origin == "same-cases":
        footnotes.append("Corrected for a reliability that comes from the same cases.")
    small = dict.fromkeys(grid.name(g) for pair in family.pairs for g in pair if g.untested)
    if small:
        footnotes.append(f"Not tested: {listing(small, quote=False)}.")
    tests = " or, where that did not apply, the ".join(
        "".join(_TESTS[method]) for method in dict.fromkeys([usual, *methods])
    )
    between = family.title.split(" (")[0]
    draft.methods.append(
        f"Differences {between} were assessed by the {tests}.".replace("the DeLong", "DeLong")
    )
    draft.methods.append(sidedness(hypothesis) or "Tests were two-sided.")

    notes = [_note(result, usual) for result in results]
    extra, after, tables = {}, {}, PairTables.of(pairwise)
    if family.kind.startswith("conditions"):
        counts = [f"{r.n_shared:,} / {r.n_x_only:,} / {r.n_y_only:,}" for r in results]
        if any(results[i].design != "paired" for i in pairwise.tested):
            extra["Both / first / second"] = [Cell(text, numeric=True) for text in counts]
        designs = dict.fromkeys(results[i].design.replace("_", " ") for i in pairwise.tested)
        footnotes.append(f"Design: {' or '.join(designs)}.")
    if family.kind in ("strata", "conditions"):
        heading = "Condition" if family.kind == "conditions" else grid.strata.heading
        tables.show_matrix(heading, footnotes)
    if extra:
        footnotes.append("Both / first / second = cases read under both conditions, or only one.")
    if not family.kind.startswith("conditions") and grid.same_cases and grid.origin is None:
        after[SAME_CASES] = [pairwise.cells.pvalue(r["pvalue_same_cases"]) for r in pairwise.rows]
        footnotes.append(SAME_CASES_MEANING)
    name = _TABLE_NAMES.get(family.kind, "differences")
    tables.show_differences(name, footnotes, extra, notes, after)
    for (x, y), result in zip(family.pairs, results, strict=True):
        separate = x.estimate.auc - y.estimate.auc
        if separate * result.difference < 0:
            text = (
                f"For {grid.name(x)} vs {grid.name(y)}, the joint fit's difference "
                f"({draft.style.number(result.difference)}) and that of the separate fits "
                f"({draft.style.number(separate)}) have opposite signs. Neither can be called the "
                "better one; check with --model empirical."
            )
            draft.notes.append(Caution(text) if family.kind == "conditions" else text)
    for pair, result in zip(pairwise.names, results, strict=True):
        if result.reason.startswith("no joint fit"):
            draft.notes.append(
                f"For {' vs '.join(pair)} there is {result.reason}. The test uses separate fits "
                "and their influence values instead."
            )


def _note(result: AucComparison, usual: str) -> str:
    return sentence(_TESTS[result.method][0]) if result.method not in (usual, "none") else ""
