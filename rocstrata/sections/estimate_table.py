"""The one builder of tables of estimates, differences and p-values.

The caller says in which line and under which heading each row stands. The builder formats it, and
keeps what was printed, so that the footnotes explain just that.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rocstrata.inference.method import Departure
from rocstrata.phrases import series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.numbers import NumberStyle
from rocstrata.report.table import Cell, CellFormatter
from rocstrata.results.layout import Layout
from rocstrata.results.rows import ComparisonRow, EstimateRow
from rocstrata.sections.draft import Draft
from rocstrata.sections.family import PrintedFamily, legend, named_tests
from rocstrata.sections.methods import CLASSICAL_P, SMALL_SAMPLE_TEST, small_sample_intervals
from rocstrata.sections.tables import Heading, Line, Named, TableBuilder

_ODD_STATUSES = ("perfect", "degenerate", "not_converged")


class EstimateTable(TableBuilder):
    def __init__(self, draft: Draft, *stub_headings: str, is_narrow: bool = False) -> None:
        """A narrow table has a classical p-value in a note, and not in a column."""
        super().__init__(*stub_headings)
        self.draft, self.is_narrow = draft, is_narrow
        self._estimates: dict[Layout, list[EstimateRow]] = {}
        self._comparisons: dict[PrintedFamily, list[ComparisonRow]] = {}

    def estimate(self, layout: Layout, row: EstimateRow) -> Cell:
        """The estimate with its interval, and what its reader should know in a note."""
        self._estimates.setdefault(layout, []).append(row)
        style = self.draft.style_of(layout.measure)
        return CellFormatter(style).interval(*row.interval, caveat(self.draft, style, row))

    def side_by_side(self, layout: Layout, rows: Sequence[EstimateRow]) -> Line:
        """A column for each condition."""
        names = self.draft.names(layout)
        return {
            Named(names.condition(row.key, "Modality")): self.estimate(layout, row) for row in rows
        }

    def comparison(
        self,
        family: PrintedFamily,
        row: ComparisonRow,
        heading: Heading = "",
        *,
        among_measures: bool = False,
    ) -> Line:
        """The difference or ratio and its adjusted p; with a small-sample p, the classical one.

        Without a `heading`, the column names the pair. `among_measures` is for a column that holds
        both differences and ratios.
        """
        self._comparisons.setdefault(family, []).append(row)
        cells, why = CellFormatter(family.style), self._why_untested(family, row)
        note = why or ("A ratio." if among_measures and row.is_ratio else "")
        line: Line = {heading or Named(family.versus(row), "pair"): family.effect_cell(row, note)}
        line["p"] = cells.pvalue(row.pvalue_adjusted, why)
        if not family.has_classical:
            return line
        if not self.is_narrow:
            line[CLASSICAL_P] = cells.pvalue(row.pvalue_classical_adjusted, why)
        elif row.is_small_sample:
            classical = family.style.p_equals(row.pvalue_classical_adjusted)
            note = f"By {SMALL_SAMPLE_TEST}; by the classical one, {classical}."
            line["p"] = replace(line["p"], note=note)
        return line

    def _why_untested(self, family: PrintedFamily, row: ComparisonRow) -> str:
        if row.untested_sides:
            key, why = row.untested_sides[0]
            return f"In {family.names.name(key)}, {why}."
        return "" if row.is_tested and not math.isnan(row.effect.low) else sentence(row.reason)

    def interval_footnotes(self) -> list[str]:
        footnotes = {}
        for layout, rows in self._estimates.items():
            names = self.draft.names(layout)
            known = [row for row in rows if not math.isnan(row.estimate)]
            methods = {names.name(row.key): row.record for row in known}
            footnotes[names.quantity] = [small_sample_intervals(methods)]
        return by_measure(footnotes)

    def test_footnotes(self) -> list[str]:
        """Which tests gave the p-values, and how they are sided and adjusted."""
        printed = self._comparisons
        return [
            *by_measure({f.quantity: named_tests(rows) for f, rows in printed.items()}),
            *by_measure({family.quantity: [family.sidedness] for family in printed}),
            *by_measure({family.quantity: [legend([family], "p")] for family in printed}),
            *(family.caveat for family in printed),
        ]


def caveat(draft: Draft, style: NumberStyle, row: EstimateRow) -> str:
    """The footnote of an estimate's cell."""
    is_untested = row.untested and not math.isnan(row.estimate)
    reason = row.reason
    if row.lacks and not (draft.options.sites or draft.options.shared):
        reason += f"; --shared {row.lacks} sets it against all {row.lacks}"
    if row.key.reader and row.record and Departure.HALF_CASE in row.record.departures:
        # The readers' test adds no half case, unlike that of one reader.
        reason = "a cell is empty, so this interval adds half a case to each"
    elif row.status in _ODD_STATUSES:
        reason = f"{row.status.replace('_', ' ')}: {reason}"
    elif is_untested and reason == row.untested:
        reason = ""
    notes = [reason]
    if row.estimate_corrected is not None:
        notes.append(f"corrected for its bias, {style.number(row.estimate_corrected)}")
    if is_untested:
        notes.append(f"not tested: {row.untested}")
    if row.key.reader and not row.tested:
        notes.append("left out of the analysis")
    return " ".join(sentence(note) for note in notes if note)


def by_measure(footnotes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each footnote once; under the names of its measures, unless it holds for all."""
    measures_of: dict[str, list[str]] = {}
    for measure, notes in footnotes.items():
        for note in filter(None, notes):
            measures_of.setdefault(note, []).append(measure)
    by_lead: dict[str, list[str]] = {}
    for note, measures in measures_of.items():
        lead = "" if len(measures) == len(footnotes) else f"{capital(series(measures))}: "
        by_lead.setdefault(lead, []).append(note)
    return [lead + " ".join(notes) for lead, notes in by_lead.items()]
