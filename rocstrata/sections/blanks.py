"""Partly paired models on their shared cases and on all cases, with the check on their blanks."""

from collections.abc import Sequence
from dataclasses import replace

from rocstrata.errors import Caution, listing, series
from rocstrata.inference.keys import MACRO
from rocstrata.report.table import Cell, capital
from rocstrata.results import Row
from rocstrata.results.comparisons import AllCases, PartlyPaired, SharedCases
from rocstrata.sections.columns import Column, Columns, text
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import named_tests
from rocstrata.sections.methods import OWN_TEST

_TOO_FEW = "Too few cases have this score alone."
_IN_PARTS = "A mean is checked in each of its parts."
_BLANKS = (
    "Blanks 1, 2 = p, adjusted by Holm's method, for the first or second model doing equally well "
    "on the shared cases and on those that it alone scored."
)


@section.register
def _shared_cases(part: SharedCases, draft: Draft) -> None:
    if not part.pairs[0].layout.is_shown:
        return
    pairs = _worth_printing(draft, part.pairs)
    rows = [pair.on_shared for pair in pairs]
    footnotes = [f"p is two-sided and not adjusted. {_BLANKS}"]
    if any(row.is_own for row in rows):
        footnotes.append(f"Where errors are few, p is by {OWN_TEST}.")
    title = f"Differences in {_quantities(part.pairs)} on the shared cases alone"
    columns, lines = _table(draft, pairs, rows)
    columns.insert(1, draft.columns.count("Cases", "n_shared"))
    source = part.pairs[0].table
    draft.show("shared_cases", title, columns, lines, footnotes, source=source, main=True)
    draft.closing.append(
        "As a check on the missing scores, models were also compared on their shared cases "
        "alone, and each one's shared cases with its others."
    )
    pvalues = (item for pair in part.pairs for item in pair.by_blank_model.items())
    failed = dict.fromkeys(model for model, p in pvalues if draft.style.is_significant(p))
    if failed and draft.options.pairing:
        draft.notes.append(
            Caution(
                f"The cases that {listing(failed)} left blank are harder or easier than the "
                "others, so a comparison on all cases is biased. Leave out --pairing, to compare "
                "the shared cases."
            )
        )


@section.register
def _all_cases(part: AllCases, draft: Draft) -> None:
    pairs = _worth_printing(draft, part.pairs)
    rows = [pair.on_all for pair in pairs]
    footnotes = [
        "These tests assume that blanks are unrelated to how hard a case is, which did not hold.",
        *named_tests(rows, beside=False)[:1],
        f"p is not adjusted. {_BLANKS}",
    ]
    title = f"Differences in {_quantities(part.pairs)} on all cases, if blanks were at random"
    draft.show("all_cases", title, *_table(draft, pairs, rows), footnotes, main=True)


def _worth_printing(draft: Draft, pairs: Sequence[PartlyPaired]) -> list[PartlyPaired]:
    """Those of all cases, and any group or finding that failed the check."""
    return [
        pair
        for pair in pairs
        if pair.is_overall or any(map(draft.style.is_significant, pair.by_blank_model.values()))
    ]


def _quantities(pairs: Sequence[PartlyPaired]) -> str:
    return series(list(dict.fromkeys(pair.layout.quantity for pair in pairs)))


def _table(
    draft: Draft, pairs: Sequence[PartlyPaired], rows: Sequence[Row]
) -> tuple[list[Column], list[Row]]:
    """The columns, and a line for each pair's row."""
    has_measures = len({pair.layout.quantity for pair in pairs}) > 1
    units: dict[Row, Columns] = {}
    for pair, row in zip(pairs, rows, strict=True):
        name = f"{row.key.condition} vs {row.versus.condition}"
        if not pair.is_overall:
            name = f"{pair.layout.stratum(row.key)}: {name}"
        if has_measures:
            name = f"{capital(pair.layout.quantity)}: {name}"
        cells = {**row.cells, "name": name, "first": pair.pvalue_x, "second": pair.pvalue_y}
        units[replace(row, cells=cells)] = draft.columns_of(pair.layout.measure)

    def estimate(heading: str, name: str) -> Column:
        return Column(heading, lambda row: units[row].number("", name).cell(row))

    def difference(row: Row) -> Cell:
        return units[row].of_differences.interval("", "difference").cell(row)

    def unchecked(row: Row) -> str:
        return _IN_PARTS if row.key.task == MACRO or draft.options.shared else _TOO_FEW

    columns = [
        text("Comparison", lambda row: row["name"]),
        estimate("First", "estimate_x"),
        estimate("Second", "estimate_y"),
        Column(f"Difference ({draft.ci})", difference),
        draft.columns.pvalue(),
        draft.columns.pvalue("Blanks 1", "first", unchecked),
        draft.columns.pvalue("Blanks 2", "second", unchecked),
    ]
    return columns, list(units)
