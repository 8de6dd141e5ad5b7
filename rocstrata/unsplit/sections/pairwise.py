"""Tabulate, adjust, draw and sum up a family of pairwise differences, whatever was compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from rocstrata.choices import Adjustment
from rocstrata.errors import Caution, counted, listing
from rocstrata.inference.comparison import Comparison
from rocstrata.inference.difference import Ratio
from rocstrata.inference.families import adjust
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.keys import Key
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import Cells, capital
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.methods import OWN_TEST, TESTS

_ADJUSTED_BY = {
    "holm": "Holm's method",
    "bonferroni": "Bonferroni's method",
    "fdr_bh": "the Benjamini-Hochberg method",
}
_CITED = {"holm": " (Holm 1979)", "fdr_bh": " (Benjamini and Hochberg 1995)"}


COLUMNS = [
    *("condition_x", "group_x", "condition_y", "group_y", "n_shared", "design", "method", "status"),
    *("difference", "se", "ci_low", "ci_high", "statistic", "pvalue", "pvalue_adjusted"),
]
_MOST_NAMED = 4


def pair_key(x: Key, y: Key) -> Row:
    sides = {"condition_x": x.condition, "group_x": x.group, "condition_y": y.condition}
    return sides | {"group_y": y.group, "measure": x.measure, "task": x.task, "factor": x.factor}


def comparison_row(x: Key, y: Key, result: Comparison, level: float) -> Row:
    """The one row for a comparison of any two estimates."""
    fields = ("n_shared", "n_x_only", "n_y_only", "design", "method", "difference", "se")
    row = pair_key(x, y) | {
        name: getattr(result, name) for name in (*fields, "statistic", "df", "pvalue", "reason")
    }
    row |= {"inference": result.inference, "pvalue_classical": result.pvalue_classical}
    row["status"] = str(result.status)
    row["ci_low"], row["ci_high"] = result.confidence_interval(level)
    if isinstance(result.contrast, Ratio):
        row |= {"ratio": result.ratio, "se_log": result.se_log}
        row["ratio_low"], row["ratio_high"] = result.ratio_interval(level)
    for side, value in (("x", result.value_x), ("y", result.value_y)):
        row[f"estimate_{side}"] = value
        row[f"auc_{side}"] = value if x.measure == "auc" else math.nan
    return row


def family_title(kind: str, suffix: str = "") -> str:
    """`suffix` names the condition, for a family that is about one."""
    return {
        "conditions": "between conditions",
        "conditions_by_stratum": "between conditions within each stratum",
        "conditions_by_task": "between conditions for each finding or class",
        "strata": f"between strata{suffix}",
        "against_all": f"between each stratum and all cases{suffix}",
    }[kind]


def pair_names(kind: str, x: Key, y: Key) -> tuple[str, str]:
    if kind == "conditions":
        return x.condition, y.condition
    if kind == "conditions_by_stratum":
        return f"{x.group}: {x.condition}", y.condition
    if kind == "conditions_by_task":
        return f"{x.task}: {x.condition}", y.condition
    return x.group, y.group


def sidedness(hypothesis: Hypothesis, ratio: bool = False) -> str:
    if hypothesis.alternative == "two-sided":
        return ""
    relation = "above" if hypothesis.alternative == "greater" else "below"
    goal = "non-inferiority: " if hypothesis.margin else ""
    bound = f"{hypothesis.null + ratio + 0:g}".replace("-", "−")
    how = "divided by" if ratio else "minus"
    return (
        f"Tests are one-sided ({goal}the first {how} the second is {relation} {bound}); "
        "intervals are two-sided, so a test is judged at half the level."
    )


def adjust_rows(rows: Sequence[Row], method: Adjustment) -> None:
    for column in ("pvalue", "pvalue_classical"):
        if rows and column in rows[0]:
            adjusted = adjust(np.array([row[column] for row in rows], dtype=float), method)
            for row, value in zip(rows, adjusted.tolist(), strict=True):
                row[f"{column}_adjusted"] = value


@dataclass
class Pairwise:
    """Rows with `difference`, `ci_low`, `ci_high` and `pvalue`, and the two names of each."""

    draft: Draft
    rows: list[Row]
    names: list[tuple[str, str]]
    title: str
    quantity: str
    hypothesis: Hypothesis = field(default_factory=Hypothesis)

    def __post_init__(self) -> None:
        self.method = self.draft.options.adjust
        adjust_rows(self.rows, self.method)
        self.style = self.draft.style.sided(self.hypothesis.alternative)
        self.cells = Cells(self.style)
        for row in self.rows if self.hypothesis.margin else []:
            known = not math.isnan(row["pvalue"])
            row["noninferior"] = self.style.is_significant(row["pvalue"]) if known else None
        self.tested = [i for i, row in enumerate(self.rows) if not math.isnan(row["pvalue"])]
        self.adjusted = self.method != "none" and len(self.tested) > 1
        if self.adjusted:
            how = _ADJUSTED_BY[self.method] + _CITED.get(self.method, "")
            self.draft.closing.append(
                f"P-values were adjusted by {how} within each family of comparisons."
            )

    @cached_property
    def is_ratio(self) -> bool:
        return any("ratio" in row for row in self.rows)

    @cached_property
    def own(self) -> list[int]:
        """The pairs that have our own test."""
        return [i for i in self.tested if self.rows[i].get("inference") == "small-sample"]

    @property
    def caveat(self) -> str:
        """Why an interval may exclude the null value beside a p that is not significant."""
        lost = [i for i in self.tested if self.style.is_significant(self.rows[i]["pvalue"])]
        if len(lost) == len(self.significant):
            return ""
        null = f"{self.hypothesis.null + self.is_ratio + 0:g}".replace("-", "−")
        return (
            f"Intervals are not adjusted, so one can exclude {null} although its adjusted p is not "
            "significant."
        )

    @property
    def word(self) -> str:
        return "ratio" if self.is_ratio else "difference"

    def effect(self, i: int) -> tuple[float, float, float, float]:
        """The difference or the ratio, its limits, and the value that it is tested against."""
        row, null = self.rows[i], self.hypothesis.null
        if self.is_ratio:
            ratio, low, high = (row.get(f"ratio{end}", math.nan) for end in ("", "_low", "_high"))
            return ratio, low, high, 1 + null
        return row["difference"], row["ci_low"], row["ci_high"], null

    @property
    def significant(self) -> list[int]:
        is_significant = self.style.is_significant
        return [i for i in self.tested if is_significant(self.rows[i]["pvalue_adjusted"])]

    def matrix(self) -> tuple[list[str], list[list[float]]]:
        """Unadjusted p below the diagonal, and adjusted p above it."""
        used = {name for i in self.tested for name in self.names[i]}
        names = [
            name for name in dict.fromkeys(n for pair in self.names for n in pair) if name in used
        ]
        places = {name: i for i, name in enumerate(names)}
        values = [[math.nan] * len(names) for _ in names]
        for k in self.tested:
            i, j = sorted(places[name] for name in self.names[k])
            values[j][i] = self.rows[k]["pvalue"]
            values[i][j] = self.rows[k]["pvalue_adjusted"] if self.adjusted else math.nan
        return names, values

    @property
    def has_matrix(self) -> bool:
        """Whether more than two names were tested, each against every other."""
        size = len({name for i in self.tested for name in self.names[i]})
        return size > 2 and len(self.tested) == size * (size - 1) // 2


def legend(families: Sequence[Pairwise]) -> str:
    sizes = sorted({len(family.tested) for family in families} - {0} or {0})
    size = counted(sizes[-1], "comparison")
    if len(families) > 1:
        size = f"up to {size} in each block" if len(sizes) > 1 else f"{size} in each block"
    if any(family.adjusted for family in families):
        how = f"Adjusted by {_ADJUSTED_BY[families[0].method]} for {size}."
    else:
        how = f"Not adjusted ({size})."
    return f"{how} Bold: p < {families[0].style.alpha:g}."


def add_drawings(draft: Draft, families: list[Pairwise]) -> None:
    tested = [family for family in families if family.tested]
    if tested:
        caption = (
            f"Differences with their {draft.ci}. Filled squares are significant after any "
            "adjustment for multiple comparisons."
        )
        quantities = {family.quantity for family in tested}
        axis = (
            f"{capital(tested[0].word)} in {quantities.pop()}"
            if len(quantities) == 1
            else "Difference"
        )
        draft.draw("forest", Drawing(caption, partial(_forest, tested), axis))
    if square := [family for family in tested if family.has_matrix]:
        above = ", adjusted above it" if square[0].adjusted else ""
        caption = f"P-values: unadjusted below the diagonal{above}. Darker is smaller."
        draft.draw("pvalues", Drawing(caption, partial(_heat_map, square)))


def _panel(family: Pairwise, families: list[Pairwise]) -> str:
    several = len({other.quantity for other in families}) > 1
    title = f"{family.quantity} {family.title}" if several else family.title
    return title[:1].upper() + title[1:]


def forest_row(family: Pairwise, i: int) -> Row:
    found = dict(zip(("estimate", "low", "high", "null"), family.effect(i), strict=True))
    significant = family.style.is_significant(family.rows[i]["pvalue_adjusted"])
    return found | {"equal": float(family.is_ratio), "significant": significant}


def _within(row: Row) -> str:
    """The finding or stratum within which two conditions are compared, if any."""
    column = {"conditions_by_task": "task", "conditions_by_stratum": "group_x"}.get(
        row.get("family", "")
    )
    return str(row[column]) if column else ""


def _forest(families: list[Pairwise]) -> pd.DataFrame:
    rows = []
    for family in families:
        for i in family.tested:
            row, panel, name = (
                family.rows[i],
                _panel(family, families),
                " vs ".join(family.names[i]),
            )
            if within := _within(row):
                panel, name = f"{row['condition_x']} vs {row['condition_y']}", within
            rows.append(forest_row(family, i) | {"panel": panel, "name": name})
    return pd.DataFrame(rows)


def _heat_map(families: list[Pairwise]) -> pd.DataFrame:
    return pd.DataFrame(
        {"panel": _panel(family, families), "row": row, "column": column, "value": value}
        | {"alpha": family.style.alpha}
        for family in families
        for names, values in [family.matrix()]
        for row, line in zip(names, values, strict=True)
        for column, value in zip(names, line, strict=True)
    )


def pair_findings(families: list[Pairwise], noun: str) -> list[str]:
    """The one comparison; or those of several that are significant, and how many they are."""
    tested = [(family, i) for family in families for i in family.tested]
    if len(tested) < 2:
        return [_verdict(*pair) for pair in tested]
    held = [(family, i) for family in families for i in family.significant]
    found = sum(f.style.is_significant(f.rows[i]["pvalue"]) for f, i in tested)
    verdict = "met the margin" if families[0].hypothesis.margin else "differed significantly"
    text = (
        f"Of {len(tested)} pairs of {noun}, {found or 'none'} {verdict} in {families[0].quantity}"
    )
    if len(held) < found:
        text += f", and {len(held) or 'none'} after adjustment"
    if len(families) > 1:
        return [f"{text}."]
    strongest = sorted(held, key=lambda pair: pair[0].rows[pair[1]]["pvalue"])[:_MOST_NAMED]
    return [f"{text}.", *(_verdict(*pair) for pair in strongest)]


def _verdict(family: Pairwise, i: int) -> str:
    style, hypothesis, row = family.style, family.hypothesis, family.rows[i]
    within, names = _within(row), family.names[i]
    names = (row["condition_x"], row["condition_y"]) if within else names
    x, y = (
        f"{name} ({style.number(row[key])})"
        for name, key in zip(names, ("estimate_x", "estimate_y"), strict=True)
    )
    found, p = style.is_significant(row["pvalue_adjusted"]), style.p_equals(row["pvalue_adjusted"])
    p = f"adjusted {p}" if family.adjusted else p
    if row["inference"] == "small-sample":
        p += f" by {OWN_TEST}"
        if not math.isnan(classical := row["pvalue_classical_adjusted"]):
            name = "DeLong's" if row["method"] == "delong" else "the classical test"
            p += f" ({style.p_equals(classical)} by {name})"
    where = f"In {family.quantity}" + (f" for {within}" if within else "")
    if row["method"] in ("bivariate", "least_squares"):
        where += " by their joint fit"
    gap = style.interval(*family.effect(i))
    if hypothesis.margin:
        if family.draft.options.alternative == "less":
            x, y = y, x
        shown = "shown" if found else "not shown"
        return (
            f"{where}, {x} is {shown} non-inferior to {y} at a margin of {hypothesis.margin:g}: "
            f"the {family.word} is {gap}, {p}."
        )
    if found and family.is_ratio:
        return f"{where}, the ratio of {x} to {y} is {gap}, {p}."
    if found and row["difference"] < 0:
        x, y, gap = y, x, style.interval(-row["difference"], -row["ci_high"], -row["ci_low"])
    if found:
        return f"{where}, {x} is above {y} by {gap}, {p}."
    side = {"two-sided": "to differ from", "greater": "above", "less": "below"}[
        hypothesis.alternative
    ]
    return f"{where}, {x} is not shown {side} {y}: the {family.word} is {gap}, {p}."


def warn_of_verdicts(family: Pairwise, *, headline: bool) -> None:
    """Where our own test and the classical one disagree on a pair of conditions."""
    style, found = family.style, []
    for i in family.own:
        row = family.rows[i]
        for suffix in ("", "_adjusted") if headline else ("_adjusted",):
            ours, classical = row[f"pvalue{suffix}"], row[f"pvalue_classical{suffix}"]
            if style.is_significant(ours) != style.is_significant(classical) and classical >= 0:
                adjusted = "adjusted " if suffix and family.adjusted else ""
                found.append(
                    f"{' vs '.join(family.names[i])} ({adjusted}{style.p_equals(ours)}, against "
                    f"{style.p_equals(classical)} by {TESTS[row['method']].name})"
                )
                break
    if found:
        family.draft.notes.append(
            Caution(
                f"In {family.quantity}, {OWN_TEST} and the classical one give different verdicts "
                f"for {listing(found, most=3, quote=False)}. With few errors or few clusters, the "
                "classical test can reject too often, and ours has less power. Report both; "
                "--inference classical gives the classical one throughout."
            )
        )


def warn_of_direction(family: Pairwise) -> None:
    """A margin makes a test one-sided, so the order of each pair decides what is shown."""
    options = family.draft.options
    if not (options.margin and family.tested) or options.reference is not None:
        return
    pairs = [family.names[i] for i in family.tested]
    if options.alternative == "less":
        pairs = [(second, first) for first, second in pairs]
    claims = [f"'{first}' is non-inferior to '{second}'" for first, second in pairs]
    family.draft.notes.append(
        Caution(
            f"--margin has no --reference, so the file's order set the direction: the test is "
            f"whether {listing(claims, most=3, quote=False)}. Pass --reference NAME for the "
            "standard that the others must match."
        )
    )
