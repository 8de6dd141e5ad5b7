"""A family of comparisons as it is printed: its direction, its names and its methods."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rocstrata.inference.keys import ALL, MACRO, Key
from rocstrata.phrases import counted
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place, Step
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.estimates import Comparisons
from rocstrata.results.layout import Layout
from rocstrata.results.rows import ComparisonRow, TestRow
from rocstrata.sections.draft import Draft, plotted
from rocstrata.sections.methods import TWO_SIDED, steps_of_tests
from rocstrata.sections.names import Names

_ADJUSTED_BY = {
    "holm": ("Holm's method", " (Holm 1979)"),
    "bonferroni": ("Bonferroni's method", ""),
    "max-t": ("the single-step max-t method", " (Hothorn et al. 2008)"),
    "fdr_bh": ("the Benjamini-Hochberg method", " (Benjamini and Hochberg 1995)"),
}
_ERROR_FORMS = {"mae": "MAE-form", "mse": "MSE-form", "rmse": "RMSE-form"}


def name_of_operator(operator: str) -> str:
    return _ERROR_FORMS.get(operator, operator)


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

    # The pairs

    @cached_property
    def rows(self) -> Sequence[ComparisonRow]:
        """In the direction of the whole report. A one-sided test has its own."""
        if self.is_one_sided:
            return self.pairs.rows
        return [self.draft.direction.oriented(row, self.pairs.measure) for row in self.pairs.rows]

    @cached_property
    def tested(self) -> list[ComparisonRow]:
        return [row for row in self.rows if row.is_tested]

    @cached_property
    def significant(self) -> list[ComparisonRow]:
        """After any adjustment."""
        return [row for row in self.tested if self.style.is_significant(row.pvalue_adjusted)]

    @property
    def is_one_sided(self) -> bool:
        return self.pairs.hypothesis.alternative != "two-sided"

    @property
    def favors_second(self) -> bool:
        """Whether a one-sided test is to show the second side better. A lone value has no side."""
        measure = self.pairs.measure
        is_lone_value = measure.name == "mean" and measure.higher_is_better
        return self.draft.options.alternative == "less" and not is_lone_value

    @property
    def is_adjusted(self) -> bool:
        return self.draft.options.adjust != "none" and len(self.pairs.tested) > 1

    @property
    def has_standalone(self) -> bool:
        """Whether a model is set against the readers of a study."""
        return any(panel.standalone for panel in self.layout.panels.values())

    # Names

    @property
    def compared(self) -> str:
        """What is compared, in the plural."""
        if self.has_standalone:
            return "the standalone model and the readers"
        if self.pairs.of_conditions:
            return self.names.plural
        if self.layout.design == "soft":  # its layout has no strata of its own
            return "subgroups" if self.pairs.rows[0].key.factor else "strata"
        return self.names.strata

    @property
    def between(self) -> str:
        """Such as 'between subgroups by site'."""
        factor = self.pairs.rows[0].key.factor if self.pairs.rows else self.layout.strata.factor
        by = f" by {self.draft.options.labels(factor)}" if factor else self.names.by
        if self.pairs.kind == "conditions" or (self.pairs.kind == "strata" and not factor):
            return f"between {self.compared}"
        if self.pairs.kind == "against_all":
            return f"from all {self.draft.nouns.units},{by}"
        return f"between {self.compared}{by}"

    @property
    def title(self) -> str:
        """`between`, and the model of a family that is about one."""
        if self.pairs.of_conditions or not self.pairs.rows or not self.layout.has_conditions:
            return self.between
        return f"{self.between},{self.names.suffix(self.pairs.rows[0].key)}"

    @property
    def measure(self) -> str:
        return self.draft.nouns.measure(self.pairs.measure)

    @property
    def short_quantity(self) -> str:
        if self.pairs.rows and (soft_class := self.pairs.rows[0].key.soft_class):
            operator = self.pairs.rows[0].key.operator or "product"
            kind = "soft" if operator == "product" else name_of_operator(operator)
            return f"{kind} {self.measure} for {self.draft.options.labels(soft_class)}"
        quantity = self.names.short_quantity
        return f"mean {quantity}" if self.names.of_readers else quantity

    @property
    def quantity(self) -> str:
        return self.names.at_cutoff(self.short_quantity)

    @property
    def word(self) -> str:
        return "ratio" if self.pairs.is_ratio else "difference"

    @property
    def operation(self) -> str:
        return "divided by" if self.pairs.is_ratio else "minus"

    def within(self, row: ComparisonRow | TestRow) -> str:
        """The finding or stratum within which two models are compared, if any."""
        places = {"conditions_by_task": str(row.key.task), "conditions_by_stratum": row.key.group}
        return self.draft.label(places.get(self.pairs.kind, ""))

    def sides(self, row: ComparisonRow | TestRow) -> tuple[str, str]:
        """For a table or a figure."""
        assert row.versus is not None
        return self._side(row.key), self._side(row.versus)

    def _side(self, key: Key) -> str:
        if self.pairs.of_conditions:
            return self.names.condition(key, "model" if self.has_standalone else "")
        if key.group == ALL:
            return self.names.stratum(key)
        return self.draft.label(key.group, key.factor)

    def spoken(self, key: Key) -> str:
        """One side, for a sentence."""
        if self.has_standalone:
            name = self.names.spoken(key, "model")
            is_model = any(
                key.condition == panel.standalone for panel in self.layout.panels.values()
            )
            return name if is_model else f"the {name}"
        if self.pairs.of_conditions:
            return self.names.spoken(key)
        return self.names.spoken_group(key)

    def order(self, row: ComparisonRow) -> str:
        """Such as 'a minus b'."""
        first, second = (self.spoken(key).removeprefix("the ") for key in (row.key, row.versus))
        return f"{first} {self.operation} {second}"

    def panel(self, row: ComparisonRow) -> str:
        """The same for a figure, where a label has its capital."""
        second = self.spoken(row.versus).removeprefix("the ")
        return f"{self.sides(row)[0]} {self.operation} {second}"

    def versus(self, row: ComparisonRow | TestRow) -> str:
        first, second = self.sides(row)
        if self.pairs.of_conditions and row.versus:
            second = self.spoken(row.versus).removeprefix("the ")
        return f"{first} vs {second}"

    def name(self, row: ComparisonRow | TestRow) -> str:
        return ": ".join(filter(None, [self.within(row), self.versus(row)]))

    # Numbers

    def effect_cell(self, row: ComparisonRow, note: str = "") -> Cell:
        """The difference or the ratio, with its interval."""
        return CellFormatter(self.style.of_differences).interval(
            *row.reported_effect, note, self.pairs.null
        )

    def pvalue_cell(self, row: ComparisonRow, why: str = "") -> Cell:
        """The adjusted p-value, with the classical one for the footnote if it is not that."""
        cell = CellFormatter(self.style).pvalue(row.pvalue_adjusted, why)
        if not (row.is_tested and row.is_small_sample):
            return cell
        classical = row.pvalue_classical_adjusted
        text = "" if math.isnan(classical) else self.style.p_equals(classical)
        if text and self.is_adjusted:
            text = f"adjusted {text}"
        return replace(cell, is_small_sample=True, classical=text)

    def forest_point(self, row: ComparisonRow) -> dict[str, object]:
        return plotted(row.reported_effect) | {
            "null": self.pairs.null,
            "equal": 1.0 if self.pairs.is_ratio else 0.0,
            "significant": self.style.is_significant(row.pvalue_adjusted),
            "tested": row.is_tested,
        }

    def matrix(self) -> dict[str, dict[str, float]]:
        """Unadjusted p below the diagonal, and adjusted p above it."""
        used = {name for row in self.pairs.tested for name in self.sides(row)}
        every = dict.fromkeys(name for row in self.pairs.rows for name in self.sides(row))
        ranking = self.draft.ranking(self.layout)
        if ranking and ranking.is_leaderboard and self.pairs.of_conditions:
            every = dict.fromkeys(map(self._side, ranking.rows)) | every
        places = {name: i for i, name in enumerate(every) if name in used}
        values = {name: dict.fromkeys(places, math.nan) for name in places}
        for row in self.pairs.tested:
            first, second = sorted(self.sides(row), key=places.__getitem__)
            values[second][first] = row.pvalue
            values[first][second] = row.pvalue_adjusted if self.is_adjusted else math.nan
        return values

    # Footnotes and methods

    @property
    def adjustment(self) -> str:
        """Such as "Holm's method for 6 comparisons"; or empty."""
        if not self.is_adjusted:
            return ""
        comparisons = counted(len(self.pairs.tested), "comparison")
        return f"{_ADJUSTED_BY[self.pairs.adjustment][0]} for {comparisons}"

    @property
    def adjustment_footnote(self) -> str:
        if not self.is_adjusted:
            return ""
        if self.pairs.adjustment == "max-t":
            return f"P-values and their intervals are adjusted with {self.adjustment}."
        return f"P-values, but not intervals, are adjusted with {self.adjustment}."

    @property
    def sidedness(self) -> str:
        """The footnote of one-sided tests."""
        if not self.is_one_sided:
            return ""
        margin, goal = self.pairs.hypothesis.margin, "superiority"
        if margin:
            goal = f"non-inferiority with a margin of {self.margin}"
        if self.favors_second:
            goal += (
                f", for {self.spoken(self.rows[0].versus)}"
                if self.pairs.of_conditions
                else ", for the second of each pair"
            )
        return f"One-sided test of {goal}, at a significance level of {self.style.alpha:g}."

    @property
    def margin(self) -> str:
        margin = self.pairs.hypothesis.margin
        return (
            f"{100 * margin:g}% of the ratio" if self.pairs.is_ratio else self.style.margin(margin)
        )

    def steps(self, rows: Sequence[ComparisonRow], subject: str = "") -> Iterator[Step]:
        """Which tests gave these rows, and how they were sided and adjusted."""
        rows = [row for row in rows if row.is_tested]
        if not rows:
            return
        subject = subject or self.measure
        yield from steps_of_tests(
            rows,
            subject,
            self.draft.options,
            compared=self.compared if self.pairs.of_conditions else f"pairs of {self.compared}",
            place=Place.TESTS if self.pairs.of_conditions else Place.GROUPS,
            within=f"within {self.names.strata}" if "_by_" in self.pairs.kind else "",
        )
        is_macro = any(row.is_small_sample and row.key.task == MACRO for row in rows)
        is_biased = self.pairs.measure.figure == "precision_recall"
        if is_macro and is_biased and self.draft.options.inference == "auto":
            part = "class" if self.layout.cases.exclusive else "finding"
            text = f"macro {subject} used those methods if any one {part} needed them"
            yield Step(Place.SMALL_SAMPLES, text)
        level = f"at a one-sided significance level of {self.style.alpha:g}"
        if self.pairs.hypothesis.margin:
            opening = f"non-inferiority was tested {level}, with a margin of"
            yield Step(Place.SIDES, f"{self.margin} for {subject}", opening)
        elif self.is_one_sided:
            yield Step(Place.SIDES, subject, f"superiority was tested {level} for")
        else:
            yield TWO_SIDED
        yield from self.adjustment_steps()

    def adjustment_steps(self) -> Iterator[Step]:
        if not self.is_adjusted:
            return
        what = "p-values and CIs" if self.pairs.adjustment == "max-t" else "p-values (not CIs)"
        opening = f"{what} were adjusted with {''.join(_ADJUSTED_BY[self.pairs.adjustment])}, only"
        across = f"for pairs of {self.compared}"
        if self.has_standalone:
            across = f"across {self.names.plural}"
        elif self.pairs.kind == "against_all":
            across = f"for comparisons with all {self.draft.nouns.units}"
        elif "_by_" in self.pairs.kind:
            across = f"for comparing {self.compared} within {self.names.strata}"
        yield Step(Place.ADJUSTMENT, across, opening)

    def heading(self, ci: str) -> str:
        return f"{capital(self.word)} ({ci})"
