"""Adjust, draw and sum up a family of pairwise differences, whatever was compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from rocstrata.analysis.draft import Draft, Row
from rocstrata.choices import Adjustment
from rocstrata.errors import counted
from rocstrata.proportions.multiplicity import adjust
from rocstrata.report.report import Drawing
from rocstrata.report.table import Cells
from rocstrata.roc.comparison import Hypothesis

_ADJUSTED_BY = {
    "holm": "Holm's method",
    "bonferroni": "Bonferroni's method",
    "fdr_bh": "the Benjamini-Hochberg method",
}
_CITED = {"holm": " (Holm 1979)", "fdr_bh": " (Benjamini and Hochberg 1995)"}


def adjust_rows(rows: Sequence[Row], method: Adjustment) -> None:
    adjusted = adjust(np.array([row["pvalue"] for row in rows], dtype=float), method)
    for row, value in zip(rows, adjusted, strict=True):
        row["pvalue_adjusted"] = float(value)


@dataclass
class Pairwise:
    """Rows with `difference`, `ci_low`, `ci_high` and `pvalue`, and the two names of each."""

    draft: Draft
    rows: list[Row]
    names: list[tuple[str, str]]
    method: Adjustment
    title: str
    quantity: str
    hypothesis: Hypothesis = field(default_factory=Hypothesis)

    def __post_init__(self) -> None:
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
            self.draft.methods.append(
                f"P-values were adjusted by {how} within each family of comparisons."
            )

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
        values = [[math.nan] * len(names) for _ in names]
        for k in self.tested:
            i, j = sorted(map(names.index, self.names[k]))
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
    size = "up to " * (len(sizes) > 1) + counted(sizes[-1], "comparison")
    size += " in each block" * (len(families) > 1)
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
        axis = f"Difference in {quantities.pop()}" if len(quantities) == 1 else "Difference"
        draft.drawings["forest"] = Drawing(caption, partial(_forest, tested), axis)
    if square := [family for family in tested if family.has_matrix]:
        above = ", adjusted above it" * square[0].adjusted
        caption = f"P-values: unadjusted below the diagonal{above}. Darker is smaller."
        draft.drawings["pvalues"] = Drawing(caption, partial(_heat_map, square))


def _panel(family: Pairwise, families: list[Pairwise]) -> str:
    several = len({other.quantity for other in families}) > 1
    title = f"{family.quantity} {family.title}" if several else family.title
    return title[:1].upper() + title[1:]


def _forest(families: list[Pairwise]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "panel": _panel(family, families),
            "name": " vs ".join(family.names[i]),
            "estimate": family.rows[i]["difference"],
            "low": family.rows[i]["ci_low"],
            "high": family.rows[i]["ci_high"],
            "significant": family.style.is_significant(family.rows[i]["pvalue_adjusted"]),
            "null": family.hypothesis.null,
        }
        for family in families
        for i in family.tested
    )


def _heat_map(families: list[Pairwise]) -> pd.DataFrame:
    return pd.DataFrame(
        {"panel": _panel(family, families), "row": row, "column": column, "value": value}
        | {"alpha": family.style.alpha}
        for family in families
        for names, values in [family.matrix()]
        for row, line in zip(names, values, strict=True)
        for column, value in zip(names, line, strict=True)
    )


def pair_finding(families: list[Pairwise], noun: str) -> list[str]:
    """A sentence on the one comparison, or on how many of several were significant."""
    tested = [(family, i) for family in families for i in family.tested]
    if not tested:
        return []
    family, i = tested[0]
    style, hypothesis, row = family.style, family.hypothesis, family.rows[i]
    found = sum(style.is_significant(f.rows[k]["pvalue"]) for f, k in tested)
    if len(tested) > 1:
        verdict = "met the margin" if hypothesis.margin else "differed significantly"
        text = f"Of {len(tested)} tested pairs of {noun}, {found or 'none'} {verdict}"
        if found and any(family.adjusted for family in families):
            text += f", and {sum(len(f.significant) for f in families) or 'none'} after adjustment"
        return [f"{text}."]
    if hypothesis.alternative == "two-sided":
        verdict = "significant" if found else "not significant"
    else:
        side = "above" if hypothesis.alternative == "greater" else "below"
        goal = f"within the margin of {hypothesis.margin:g}" if hypothesis.margin else f"{side} 0"
        verdict = goal if found else f"not shown to be {goal}"
    x, y = (
        f"{name} ({style.number(row[key])})"
        for name, key in zip(family.names[i], ("estimate_x", "estimate_y"), strict=True)
    )
    source = " in their joint fit" if row["method"] == "bivariate" else ""
    interval = style.interval(row["difference"], row["ci_low"], row["ci_high"], hypothesis.null)
    return [
        f"The difference{source}, {x} minus {y}, was {interval}, which is {verdict} "
        f"({style.p_equals(row['pvalue'])})."
    ]
