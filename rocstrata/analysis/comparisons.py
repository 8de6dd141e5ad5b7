"""Pairwise tests of areas."""

from dataclasses import dataclass, replace
from typing import Protocol

from rocstrata.analysis.draft import Draft, Row
from rocstrata.analysis.families import Family
from rocstrata.analysis.groups import Grid, Group
from rocstrata.analysis.pair_tables import PairTables
from rocstrata.analysis.pairwise import Pairwise
from rocstrata.arrays import Floats, Ints
from rocstrata.errors import listing
from rocstrata.options import RocOptions
from rocstrata.report.table import Cell, sentence
from rocstrata.roc.area import Status, correlations, shared_cases
from rocstrata.roc.comparison import AucComparison, Hypothesis, compare_areas, untested

COLUMNS = [
    *("condition_x", "group_x", "condition_y", "group_y", "n_shared", "design", "method", "status"),
    *("difference", "se", "ci_low", "ci_high", "statistic", "pvalue", "pvalue_adjusted"),
]
_TESTS = {
    "independent": ("z test on separate fits", ""),
    "bivariate": ("z test on the joint bivariate-binormal fit", " (Metz, Herman and Roe 1998)"),
    "delong": ("DeLong's test", " (DeLong et al. 1988)"),
    "influence": ("z test on separate fits, with the correlation of their influence values", ""),
    "cluster": ("z test with influence values summed per cluster", " (Obuchowski 1997)"),
    "score": ("score test", " (Newcombe 2006)"),
}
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
    draft: Draft, grid: Grid, family: Family, overlaps: Overlaps, options: RocOptions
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
    rows = [
        pair_key(*pair) | _row(result, options.confidence_level) | {"family": family.kind}
        for pair, result in zip(family.pairs, results, strict=True)
    ]
    names = [pair_names(grid, family, *pair) for pair in family.pairs]
    pairwise = Pairwise(draft, rows, names, options.adjust, family.title, grid.area)
    draft.add("comparisons", rows, COLUMNS)
    _show(draft, grid, family, results, pairwise, hypothesis)
    return Compared(family, results, pairwise)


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
    extra = ("n_x_only", "n_y_only", "auc_x", "auc_y", "reason")
    low, high = result.confidence_interval(level)
    row = {name: getattr(result, name) for name in fields + extra}
    return row | {"status": str(result.status), "ci_low": low, "ci_high": high}


def sidedness(hypothesis: Hypothesis) -> str:
    if hypothesis.alternative == "two-sided":
        return ""
    relation = "above" if hypothesis.alternative == "greater" else "below"
    goal = "non-inferiority: " * (hypothesis.null < 0)
    bound = f"{hypothesis.null + 0:g}".replace("-", "−") if hypothesis.margin else "0"
    return (
        f"Tests are one-sided ({goal}the first minus the second is {relation} {bound}); "
        "intervals are two-sided."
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
            "Differences come from each pair's joint fit, so they differ slightly from those of "
            "the separate estimates."
        )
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
    extra, tables = {}, PairTables.of(pairwise)
    if family.kind.startswith("conditions"):
        counts = [f"{r.n_shared:,} / {r.n_x_only:,} / {r.n_y_only:,}" for r in results]
        extra["Both / first / second"] = [Cell(text, numeric=True) for text in counts]
        designs = dict.fromkeys(results[i].design.replace("_", " ") for i in pairwise.tested)
        design = f"Design: {' or '.join(designs)}."
    if family.kind in ("strata", "conditions"):
        heading = "Condition" if family.kind == "conditions" else grid.strata.heading
        tables.show_matrix(heading, footnotes)
    if extra:
        footnotes.append(
            f"{design} Both / first / second = cases read under both conditions, or only one."
        )
    tables.show_differences(_TABLE_NAMES.get(family.kind, "differences"), footnotes, extra, notes)
    for pair, result in zip(pairwise.names, results, strict=True):
        if result.reason.startswith("no joint fit"):
            draft.notes.append(
                f"For {' vs '.join(pair)} there is {result.reason}. The test uses separate fits "
                "and their influence values instead."
            )


def _note(result: AucComparison, usual: str) -> str:
    return sentence(_TESTS[result.method][0]) if result.method not in (usual, "none") else ""
