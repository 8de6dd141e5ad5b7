"""A family of comparisons as it is printed: its names, its footnotes and its methods."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from rocstrata.inference.keys import Key
from rocstrata.inference.method import Hypothesis
from rocstrata.phrases import counted
from rocstrata.report.markup import capital
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.estimates import Comparisons
from rocstrata.results.layout import Layout
from rocstrata.results.rows import ComparisonRow, TestRow
from rocstrata.sections.draft import Draft, plotted
from rocstrata.sections.methods import classical_meaning, name_of_test
from rocstrata.sections.names import Names

ADJUSTED_BY = {
    "holm": ("Holm's method", "Holm 1979"),
    "bonferroni": ("Bonferroni's method", ""),
    "max-t": ("the single-step max-t method", "Hothorn et al. 2008"),
    "fdr_bh": ("the Benjamini-Hochberg method", "Benjamini and Hochberg 1995"),
}
_TITLES = {
    "conditions": "between {conditions}",
    "conditions_by_stratum": "between {conditions} within each stratum{by}",
    "conditions_by_task": "between {conditions} for each finding or class",
    "strata": "between strata{by}",
    "against_all": "between each stratum and all cases{by}",
}


@dataclass(frozen=True, eq=False)
class PrintedFamily:
    draft: Draft
    layout: Layout
    pairs: Comparisons

    @cached_property
    def names(self) -> Names:
        return self.draft.names(self.layout)

    @cached_property
    def style(self) -> NumberStyle:
        return self.draft.style_of(self.pairs.measure).sided(self.pairs.hypothesis.alternative)

    @property
    def has_standalone(self) -> bool:
        """Whether a model is set against the readers of a study."""
        return any(panel.standalone for panel in self.layout.panels.values())

    @property
    def between(self) -> str:
        """Such as 'between strata by site'."""
        conditions = "the model and the readers" if self.has_standalone else self.names.plural
        factor = self.pairs.rows[0].key.factor if self.pairs.rows else self.layout.strata.factor
        by = f" by {self.draft.label(factor)}" if factor else ""
        return _TITLES[self.pairs.kind].format(conditions=conditions, by=by)

    @property
    def title(self) -> str:
        """`between`, and the condition of a family that is about one."""
        if self.pairs.of_conditions or not self.pairs.rows:
            return self.between
        return self.between + self.names.suffix(self.pairs.rows[0].key)

    @property
    def quantity(self) -> str:
        if self.pairs.rows and (soft_class := self.pairs.rows[0].key.soft_class):
            return f"{self.pairs.measure.title} for {self.draft.label(soft_class)}"
        return self.names.compared_quantity

    @property
    def word(self) -> str:
        return "ratio" if self.pairs.is_ratio else "difference"

    @property
    def operation(self) -> str:
        return "divided by" if self.pairs.is_ratio else "minus"

    @property
    def is_adjusted(self) -> bool:
        return self.draft.options.adjust != "none" and len(self.pairs.tested) > 1

    @property
    def small_sample(self) -> list[ComparisonRow]:
        return [row for row in self.pairs.tested if row.is_small_sample]

    @property
    def has_classical(self) -> bool:
        """Whether a small-sample test has a classical one beside it."""
        return any(not math.isnan(row.pvalue_classical) for row in self.small_sample)

    @property
    def significant(self) -> list[ComparisonRow]:
        """After any adjustment."""
        return [row for row in self.pairs.tested if self.style.is_significant(row.pvalue_adjusted)]

    @property
    def significant_unadjusted(self) -> list[ComparisonRow]:
        return [row for row in self.pairs.tested if self.style.is_significant(row.pvalue)]

    def within(self, row: ComparisonRow | TestRow) -> str:
        """The finding or stratum within which two conditions are compared, if any."""
        places = {"conditions_by_task": str(row.key.task), "conditions_by_stratum": row.key.group}
        return self.draft.label(places.get(self.pairs.kind, ""))

    def sides(self, row: ComparisonRow | TestRow) -> tuple[str, str]:
        assert row.versus is not None
        return self._side(row.key), self._side(row.versus)

    def _side(self, key: Key) -> str:
        if self.pairs.of_conditions:
            return self.names.condition(key, "model" if self.has_standalone else "modality")
        return self.draft.label(key.group)

    def versus(self, row: ComparisonRow | TestRow) -> str:
        return " vs ".join(self.sides(row))

    def name(self, row: ComparisonRow | TestRow) -> str:
        return ": ".join(filter(None, [self.within(row), self.versus(row)]))

    def effect_cell(self, row: ComparisonRow, note: str = "") -> Cell:
        """The difference or the ratio, with its interval."""
        return CellFormatter(self.style.of_differences).interval(
            *row.reported_effect, note, self.pairs.null
        )

    def forest_point(self, row: ComparisonRow) -> dict[str, object]:
        return plotted(row.reported_effect) | {
            "null": self.pairs.null,
            "equal": 1.0 if self.pairs.is_ratio else 0.0,
            "significant": self.style.is_significant(row.pvalue_adjusted),
        }

    def matrix(self) -> dict[str, dict[str, float]]:
        """Unadjusted p below the diagonal, and adjusted p above it."""
        used = {name for row in self.pairs.tested for name in self.sides(row)}
        every = dict.fromkeys(name for row in self.pairs.rows for name in self.sides(row))
        places = {name: i for i, name in enumerate(every) if name in used}
        values = {name: dict.fromkeys(places, math.nan) for name in places}
        for row in self.pairs.tested:
            first, second = sorted(self.sides(row), key=places.__getitem__)
            values[second][first] = row.pvalue
            values[first][second] = row.pvalue_adjusted if self.is_adjusted else math.nan
        return values

    @property
    def caveat(self) -> str:
        """Why an interval may exclude the null value beside a p that is not significant."""
        if self.pairs.adjustment == "max-t" and self.is_adjusted:
            return "Intervals of the comparisons are simultaneous, and agree with the adjusted p."
        if len(self.significant_unadjusted) == len(self.significant):
            return ""
        return (
            f"Intervals are not adjusted, so one can exclude {_signed(self.pairs.null)} although "
            "its adjusted p is not significant."
        )

    @property
    def sidedness(self) -> str:
        return sidedness(self.pairs.hypothesis, is_ratio=self.pairs.is_ratio)

    def describe_adjustment(self) -> None:
        if not self.is_adjusted:
            return
        name, source = ADJUSTED_BY[self.pairs.adjustment]
        how = f"{name} ({self.draft.cite(source)})" if source else name
        what = "P-values and intervals" if self.pairs.adjustment == "max-t" else "P-values"
        where = "within each family of comparisons"
        if self.pairs.adjustment != self.draft.options.adjust:
            where = "where the correlation of the tests was not known"
        self.draft.closing.append(f"{what} were adjusted by {how} {where}.")

    def describe(self, subject: str) -> None:
        """Say in the methods which tests there were, and how they were sided and adjusted."""
        records = self.draft.records
        records.add_tests(
            "Differences in {} were", subject, (row.record for row in self.pairs.rows)
        )
        self.describe_adjustment()
        if self.pairs.tested:
            records.add_sides(subject, _claim(self.pairs.hypothesis, self.pairs.is_ratio))


def _signed(value: float) -> str:
    return f"{value + 0:g}".replace("-", "−")


def _claim(hypothesis: Hypothesis, is_ratio: bool) -> str:
    """What a one-sided test would show."""
    if hypothesis.alternative == "two-sided":
        return ""
    goal = "non-inferiority: " if hypothesis.margin else ""
    how, null = ("divided by", hypothesis.null + 1) if is_ratio else ("minus", hypothesis.null)
    relation = "above" if hypothesis.alternative == "greater" else "below"
    return f"{goal}the first {how} the second is {relation} {_signed(null)}"


def sidedness(hypothesis: Hypothesis, *, is_ratio: bool = False) -> str:
    claim = _claim(hypothesis, is_ratio)
    if not claim:
        return ""
    return (
        f"Tests are one-sided ({claim}); intervals are two-sided, so a test is judged at half the "
        "level."
    )


def legend(families: Sequence[PrintedFamily], subject: str = "") -> str:
    """How p is adjusted. `subject` is for a table that has only one column of p-values."""
    sizes = {len(family.pairs.tested) for family in families if family.pairs.tested}
    size = counted(max(sizes, default=0), "comparison")
    if len(families) > 1:
        size = f"up to {size} in each block" if len(sizes) > 1 else f"{size} in each block"
    how = f"not adjusted ({size})"
    if any(family.is_adjusted for family in families):
        how = f"adjusted by {ADJUSTED_BY[families[0].pairs.adjustment][0]} for {size}"
    lead = f"{subject} is {how}" if subject else capital(how)
    return f"{lead}. Bold: p < {families[0].style.alpha:g}."


def named_tests(rows: Iterable[ComparisonRow], *, beside: bool = True) -> list[str]:
    """The footnotes that name these pairs' tests, and the classical ones `beside` our own."""
    tested = [(row, row.record) for row in rows if row.record]
    names = [name for name, _ in Counter(name_of_test(test) for _, test in tested).most_common()]
    if not names:
        return []
    others = "".join(f"; for some pairs, {name}" for name in names[1:])
    footnotes = [f"By {names[0]}{others}."]
    classical = [
        test for row, test in tested if row.is_small_sample and not math.isnan(row.pvalue_classical)
    ]
    if classical:
        elsewhere = "The data table of the comparisons has the classical p-values."
        footnotes.append(classical_meaning(classical) if beside else elsewhere)
    return footnotes
