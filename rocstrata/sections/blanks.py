"""Partly paired models on their shared cases and on all cases, with the check on their blanks."""

from collections.abc import Sequence

from rocstrata.inference.keys import MACRO
from rocstrata.phrases import listing, series
from rocstrata.report.markup import capital, sentence
from rocstrata.report.table import CellFormatter
from rocstrata.results.checks import AllCases, PartlyPaired, SharedCases
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import named_tests
from rocstrata.sections.methods import SMALL_SAMPLE_TEST
from rocstrata.sections.tables import TableBuilder

_TOO_FEW = "Too few cases have this score alone."
_IN_PARTS = "A mean is checked in each of its parts."
_BLANKS = (
    "Blanks 1, 2 = p, adjusted by Holm's method, for the first or second model doing equally well "
    "on the shared cases and on those that it alone scored."
)


@section.register
def _shared_cases(part: SharedCases, draft: Draft) -> None:
    if not part.pairs[0].layout.is_printed:
        return
    pairs = _worth_printing(draft, part.pairs)
    footnotes = [f"p is two-sided and not adjusted. {_BLANKS}"]
    if any(pair.on_shared.is_small_sample for pair in pairs):
        footnotes.append(f"Where errors are few, p is by {SMALL_SAMPLE_TEST}.")
    title = f"Differences in {series(_quantities(draft, part.pairs))} on the shared cases alone"
    table = _table(draft, pairs, on_shared=True)
    draft.show("shared_cases", title, table, footnotes, source=part.pairs[0].table, main=True)
    draft.closing.append(
        "As a check on the missing scores, models were also compared on their shared cases "
        "alone, and each one's shared cases with its others."
    )
    pvalues = (item for pair in part.pairs for item in pair.by_blank_model.items())
    failed = dict.fromkeys(model for model, p in pvalues if draft.style.is_significant(p))
    if failed and draft.options.pairing:
        draft.warn(
            f"The cases that {listing(map(draft.label, failed))} left blank are harder or easier "
            "than the others, so a comparison on all cases is biased. Leave out --pairing, to "
            "compare the shared cases."
        )


@section.register
def _all_cases(part: AllCases, draft: Draft) -> None:
    pairs = _worth_printing(draft, part.pairs)
    footnotes = [
        "These tests assume that blanks are unrelated to how hard a case is, which did not hold.",
        *named_tests((pair.on_all for pair in pairs), beside=False)[:1],
        f"p is not adjusted. {_BLANKS}",
    ]
    quantities = series(_quantities(draft, part.pairs))
    title = f"Differences in {quantities} on all cases, if blanks were at random"
    draft.show("all_cases", title, _table(draft, pairs, on_shared=False), footnotes, main=True)


def _worth_printing(draft: Draft, pairs: Sequence[PartlyPaired]) -> list[PartlyPaired]:
    """Those of all cases, and any group or finding that failed the check."""
    return [
        pair
        for pair in pairs
        if pair.is_overall or any(map(draft.style.is_significant, pair.by_blank_model.values()))
    ]


def _quantities(draft: Draft, pairs: Sequence[PartlyPaired]) -> list[str]:
    return list(dict.fromkeys(draft.names(pair.layout).quantity for pair in pairs))


def _table(draft: Draft, pairs: Sequence[PartlyPaired], *, on_shared: bool) -> TableBuilder:
    table = TableBuilder("Comparison")
    has_measures = len(_quantities(draft, pairs)) > 1
    for pair in pairs:
        row, names = pair.on_shared if on_shared else pair.on_all, draft.names(pair.layout)
        name = f"{names.condition(row.key)} vs {names.condition(row.versus)}"
        if not pair.is_overall:
            name = f"{names.stratum(row.key)}: {name}"
        if has_measures:
            name = f"{capital(names.quantity)}: {name}"
        style, why = draft.style_of(pair.layout.measure), sentence(row.reason)
        cells, line = CellFormatter(style), table.add_line(name)
        if on_shared:
            line["Cases"] = cells.count(row.n_shared)
        line["First"] = cells.number(row.estimate_x, why)
        line["Second"] = cells.number(row.estimate_y, why)
        difference = CellFormatter(style.of_differences).interval(
            row.difference, row.ci_low, row.ci_high, why
        )
        line[f"Difference ({draft.ci})"] = difference
        line["p"] = cells.pvalue(row.pvalue, why)
        unchecked = _IN_PARTS if row.key.task == MACRO or draft.options.shared else _TOO_FEW
        line["Blanks 1"] = cells.pvalue(pair.pvalue_x, unchecked)
        line["Blanks 2"] = cells.pvalue(pair.pvalue_y, unchecked)
    return table
