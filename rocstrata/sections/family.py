"""A family of pairwise tests as it is printed: its names, its columns and its footnotes."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from rocstrata.errors import counted
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell
from rocstrata.results.comparisons import Pairs, Tested
from rocstrata.sections.columns import Column, Columns
from rocstrata.sections.draft import Draft
from rocstrata.sections.methods import classical_meaning, name_of_test

ADJUSTED_BY = {
    "holm": ("Holm's method", "Holm 1979"),
    "bonferroni": ("Bonferroni's method", ""),
    "max-t": ("the single-step max-t method", "Hothorn et al. 2008"),
    "fdr_bh": ("the Benjamini-Hochberg method", "Benjamini and Hochberg 1995"),
}
_TITLES = {
    "conditions": "between conditions",
    "conditions_by_stratum": "between conditions within each stratum{}",
    "conditions_by_task": "between conditions for each finding or class",
    "strata": "between strata{}",
    "against_all": "between each stratum and all cases{}",
}


def title_of(kind: str, suffix: str = "") -> str:
    """`suffix` names the strata's factor, and the condition of a family that is about one."""
    return _TITLES[kind].format(suffix)


@dataclass(frozen=True, eq=False)
class PrintedFamily:
    draft: Draft
    pairs: Pairs
    title: str = ""
    quantity: str = ""
    spoken: Callable[[str], str] = str  # how a condition is named
    unit: NumberStyle | None = None  # of its measure, if that is not the draft's

    @cached_property
    def make(self) -> Columns:
        return Columns((self.unit or self.draft.style).sided(self.pairs.hypothesis.alternative))

    @property
    def style(self) -> NumberStyle:
        return self.make.style

    @property
    def is_adjusted(self) -> bool:
        return self.draft.options.adjust != "none" and len(self.pairs.tested) > 1

    @property
    def own(self) -> list[Tested]:
        """The pairs that have our own test."""
        return [row for row in self.pairs.tested if row.is_own]

    def significant(self, column: str = "pvalue_adjusted") -> list[Tested]:
        return [row for row in self.pairs.tested if self.style.is_significant(row[column])]

    def within(self, row: Tested) -> str:
        """The finding or stratum within which two conditions are compared, if any."""
        places = {"conditions_by_task": str(row.key.task), "conditions_by_stratum": row.key.group}
        return places.get(self.pairs.kind, "")

    def sides(self, row: Tested) -> tuple[str, str]:
        if self.pairs.of_conditions:
            return self.spoken(row.key.condition), self.spoken(row.versus.condition)
        return row.key.group, row.versus.group

    def name(self, row: Tested) -> str:
        return ": ".join(filter(None, [self.within(row), " vs ".join(self.sides(row))]))

    def effect(self, heading: str, why: Callable[[Tested], str]) -> Column:
        """The difference or the ratio, with its interval."""
        cells = self.make.of_differences.cells

        def cell(row: Tested) -> Cell:
            return cells.interval(*row.shown, why(row), self.pairs.null)

        return Column(heading, cell)

    def matrix(self) -> dict[str, dict[str, float]]:
        """Unadjusted p below the diagonal, and adjusted p above it."""
        used = {name for row in self.pairs.tested for name in self.sides(row)}
        every = dict.fromkeys(name for row in self.pairs.rows for name in self.sides(row))
        places = {name: i for i, name in enumerate(every) if name in used}
        values = {name: dict.fromkeys(places, math.nan) for name in places}
        for row in self.pairs.tested:
            first, second = sorted(self.sides(row), key=places.__getitem__)
            values[second][first] = row["pvalue"]
            values[first][second] = row["pvalue_adjusted"] if self.is_adjusted else math.nan
        return values

    @property
    def caveat(self) -> str:
        """Why an interval may exclude the null value beside a p that is not significant."""
        if self.pairs.adjustment == "max-t" and self.is_adjusted:
            return "Intervals of the comparisons are simultaneous, and agree with the adjusted p."
        if len(self.significant("pvalue")) == len(self.significant()):
            return ""
        return (
            f"Intervals are not adjusted, so one can exclude {_signed(self.pairs.null)} although "
            "its adjusted p is not significant."
        )

    @property
    def sidedness(self) -> str:
        return sidedness(self.pairs.hypothesis, is_ratio=self.pairs.is_ratio)

    def describe_adjustment(self) -> None:
        if self.is_adjusted:
            name, source = ADJUSTED_BY[self.pairs.adjustment]
            how = f"{name} ({self.draft.cite(source)})" if source else name
            what = "P-values and intervals" if self.pairs.adjustment == "max-t" else "P-values"
            where = "within each family of comparisons"
            if self.pairs.adjustment != self.draft.options.adjust:
                where = "where the correlation of the tests was not known"
            self.draft.closing.append(f"{what} were adjusted by {how} {where}.")

    def describe(self, measure: str) -> None:
        """Say in the methods which tests there were, and how they were sided and adjusted."""
        records = self.draft.records
        records.add_tests(
            "Differences in {} were", measure, (row.method for row in self.pairs.rows)
        )
        self.describe_adjustment()
        self.describe_sides(measure)

    def describe_sides(self, measure: str) -> None:
        if self.pairs.tested:
            claim = _sides(self.pairs.hypothesis, self.pairs.is_ratio)
            self.draft.records.add_sides(measure, claim)


def _signed(value: float) -> str:
    return f"{value + 0:g}".replace("-", "−")


def _sides(hypothesis: Hypothesis, is_ratio: bool) -> str:
    if hypothesis.alternative == "two-sided":
        return ""
    goal = "non-inferiority: " if hypothesis.margin else ""
    how = "divided by" if is_ratio else "minus"
    relation = "above" if hypothesis.alternative == "greater" else "below"
    return f"{goal}the first {how} the second is {relation} {_signed(hypothesis.null + is_ratio)}"


def sidedness(hypothesis: Hypothesis, *, is_ratio: bool = False) -> str:
    sides = _sides(hypothesis, is_ratio)
    return sides and (
        f"Tests are one-sided ({sides}); intervals are two-sided, so a test is judged at half the "
        "level."
    )


def legend(families: Sequence[PrintedFamily], subject: str = "") -> str:
    """`subject` is for a table that has only one column of p-values."""
    sizes = sorted({len(family.pairs.tested) for family in families} - {0} or {0})
    size = counted(sizes[-1], "comparison")
    if len(families) > 1:
        size = f"up to {size} in each block" if len(sizes) > 1 else f"{size} in each block"
    how = f"not adjusted ({size})"
    if any(family.is_adjusted for family in families):
        how = f"adjusted by {ADJUSTED_BY[families[0].pairs.adjustment][0]} for {size}"
    lead = f"{subject} is {how}" if subject else how[0].upper() + how[1:]
    return f"{lead}. Bold: p < {families[0].style.alpha:g}."


def named_tests(rows: Iterable[Tested], *, beside: bool = True) -> list[str]:
    """The footnotes that name these pairs' tests, and the classical ones `beside` our own."""
    methods = [row.method for row in rows if row.method]
    names = [name for name, _ in Counter(map(name_of_test, methods)).most_common()]
    if not names:
        return []
    others = "".join(f"; for some pairs, {name}" for name in names[1:])
    footnotes = [f"By {names[0]}{others}."]
    if ours := [method for method in methods if method.basis == "small-sample"]:
        elsewhere = "The data table of the comparisons has the classical p-values."
        footnotes.append(classical_meaning(ours) if beside else elsewhere)
    return footnotes
