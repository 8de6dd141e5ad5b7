"""The one builder of tables of estimates, differences and p-values.

The caller says in which line and under which heading each row stands. The builder formats it, and
keeps what was printed, so that the footnotes and the methods explain just that.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from rocstrata.inference.keys import ALL, MACRO
from rocstrata.inference.method import Departure
from rocstrata.phrases import series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Step
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.layout import Layout
from rocstrata.results.rows import ComparisonRow, EstimateRow
from rocstrata.sections.draft import Draft
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import (
    SINGLE_READERS,
    interval_steps,
    name_of_test,
    small_sample_form,
)
from rocstrata.sections.tables import Line, TableBuilder

A_RATIO = "A ratio, not a difference."
_ODD_STATUSES = {"degenerate": "degenerate estimate", "not_converged": "the fit did not converge"}
# At a cut-off these come in pairs, which the methods name together.
_PAIRS = {
    **dict.fromkeys(("ppv", "npv"), "predictive values"),
    **dict.fromkeys(("lr_positive", "lr_negative"), "likelihood ratios"),
}


class EstimateTable(TableBuilder):
    def __init__(self, draft: Draft, *stub_headings: str) -> None:
        super().__init__(*stub_headings)
        self.draft = draft
        self._estimates: dict[Layout, list[EstimateRow]] = {}
        self._comparisons: dict[PrintedFamily, list[ComparisonRow]] = {}

    def estimate(self, layout: Layout, row: EstimateRow) -> Cell:
        """The estimate with its interval, and what its reader should know in a note."""
        self._estimates.setdefault(layout, []).append(row)
        style = self.draft.style_of(layout.measure)
        return estimate_cell(style, row, caveat(style, row))

    def side_by_side(self, layout: Layout, rows: Sequence[EstimateRow]) -> Line:
        """A column for each model, with the reference on the left."""
        names, by_key = self.draft.names(layout), {row.key: row for row in rows}
        keys = names.in_order(by_key)
        return {names.column(key): self.estimate(layout, by_key[key]) for key in keys}

    def comparison(self, family: PrintedFamily, row: ComparisonRow, heading: str = "") -> Line:
        """The difference or the ratio, and its adjusted p.

        A `heading` is for a column that holds both differences and ratios.
        """
        self.keep(family, [row])
        why = _why_untested(row)
        note = why
        if row.is_ratio and heading.startswith("Difference"):
            note = why or A_RATIO
        return {
            heading or family.heading(self.draft.ci): family.effect_cell(row, note),
            self.draft.style.p: family.pvalue_cell(row, why),
        }

    def keep(self, family: PrintedFamily, rows: Iterable[ComparisonRow]) -> None:
        """Note that the tests of these pairs are printed."""
        self._comparisons.setdefault(family, []).extend(rows)

    def _subject(self, layout: Layout, name: str, title: str) -> str:
        """What the methods call a measure."""
        if layout.design == "soft":
            return "soft measures"
        return title if name in self.draft.measures else _PAIRS.get(name, title)

    def methods(self) -> Iterator[Step]:
        for layout, rows in self._estimates.items():
            names = self.draft.names(layout)
            subject = self._subject(layout, layout.measure.name, names.measure)
            by_use: dict[tuple[str, str], list[EstimateRow]] = {}
            for row in rows:
                use = f"mean {subject}" if names.of_readers else subject, ""
                if row.key.reader:
                    use = subject, SINGLE_READERS
                elif row.key.group != ALL or (layout.strata.by_task and row.key.task != MACRO):
                    use = use[0], f"within {names.strata}"
                by_use.setdefault(use, []).append(row)
            for (name, within), same_use in sorted(by_use.items(), key=lambda item: item[0][1]):
                yield from interval_steps(same_use, name, self.draft.options, within=within)
        for family, pairs in self._comparisons.items():
            subject = self._subject(family.layout, family.pairs.measure.name, family.measure)
            yield from family.steps(pairs, subject)

    def direction_footnote(self) -> str:
        """For a table whose comparisons are all of one pair, which no heading names."""
        orders = {family.word: family.order(rows[0]) for family, rows in self._comparisons.items()}
        if len(orders) > 1:
            return f"Differences are {orders['difference']}, and ratios are in the same order."
        return " ".join(f"{capital(word)}: {order}." for word, order in orders.items())

    def test_footnotes(self, *, is_matrix: bool = False) -> list[str]:
        """Which tests gave the p-values, and how they are sided and adjusted.

        A matrix says itself how it is adjusted.
        """
        tests: dict[str, list[str]] = {}
        sides, adjustments = {}, {}
        for family, rows in self._comparisons.items():
            subject = self._subject(family.layout, family.pairs.measure.name, family.measure)
            if tested := [row for row in rows if row.record and row.is_tested]:
                tests[subject] = [sentence(_names_of_tests(tested, has_marks=not is_matrix))]
                sides[subject] = [family.sidedness]
                adjustments[subject] = [] if is_matrix else [family.adjustment_footnote]
        footnotes = [*_by_measure(tests), *_by_measure(sides), *_by_measure(adjustments)]
        pvalues = sum(row.is_tested for rows in self._comparisons.values() for row in rows)
        if pvalues > 1 and not any(family.is_adjusted for family in self._comparisons):
            footnotes.append("P-values are not adjusted for multiple comparisons.")
        return footnotes


def _why_untested(row: ComparisonRow) -> str:
    if row.untested_sides:
        return f"Not tested: {row.untested_sides[0].why}."
    return "" if row.is_tested and not math.isnan(row.effect.low) else sentence(row.reason)


def _names_of_tests(rows: Sequence[ComparisonRow], *, has_marks: bool) -> str:
    """With `has_marks`, small-sample cells are marked, so their classical test's name suffices."""
    classical = [name_of_test(row) for row in rows if not row.is_small_sample]
    names = list(classical)
    for name in (name_of_test(row) for row in rows if row.is_small_sample):
        if not (has_marks and name in classical):
            names.append(small_sample_form(name))
    text = series(list(dict.fromkeys(names)), "or")
    return f"a {text}" if text[1] == " " else text  # no sentence begins with a symbol


def estimate_cell(style: NumberStyle, row: EstimateRow, note: str) -> Cell:
    """The estimate and its interval, with a mark if that is a small-sample one."""
    cell = CellFormatter(style).interval(*row.interval, note)
    return replace(cell, is_small_sample=True) if row.is_small_sample else cell


def caveat(style: NumberStyle, row: EstimateRow) -> str:
    """The footnote of an estimate's cell."""
    is_untested = row.untested and not math.isnan(row.estimate)
    reason = row.reason
    if row.key.reader and row.record and Departure.HALF_CASE in row.record.departures:
        # The readers' test adds no half case, unlike that of one reader.
        reason = "a cell is empty, so this interval adds half a case to each"
    elif row.status in _ODD_STATUSES:
        reason = f"{_ODD_STATUSES[row.status]}: {reason}"
    elif row.status == "perfect" and row.auc is not None and not math.isnan(row.auc):
        reason += ", so the area is empirical"
    elif is_untested and reason == row.untested:
        reason = ""
    notes = [reason]
    if row.estimate_corrected is not None:
        corrected = style.number(row.estimate_corrected)
        notes.append(f"with a jackknife correction for bias, the estimate is {corrected}")
    if is_untested:
        notes.append(f"not tested: {row.untested}")
    if row.key.reader and not row.tested:
        notes.append("left out of the analysis")
    return " ".join(sentence(note) for note in notes if note)


def _by_measure(footnotes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each footnote once; with the names of its measures, unless it holds for all."""
    measures_of: dict[str, list[str]] = {}
    for measure, notes in footnotes.items():
        for note in filter(None, notes):
            measures_of.setdefault(note, []).append(measure)
    return [
        note if len(measures) == len(footnotes) else f"{note[:-1]} ({', '.join(measures)})."
        for note, measures in measures_of.items()
    ]
