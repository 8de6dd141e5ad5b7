"""Partly paired models on their shared cases and on all cases, with the check on their blanks."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rocstrata.inference.keys import MACRO
from rocstrata.phrases import listing
from rocstrata.report.markup import capital, sentence
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import CellFormatter
from rocstrata.results.checks import AllCases, PartlyPaired, SharedCases
from rocstrata.results.rows import ComparisonRow
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.methods import name_of_test, steps_of_tests
from rocstrata.sections.names import distinct
from rocstrata.sections.tables import TableBuilder

_ORDER = "Differences are the first minus the second."
_ASSUMPTION = "These tests assume that results were missing at random, which did not hold."
_TOO_FEW = "No cases, or too few, have this result alone."
_IN_PARTS = "Not checked for the mean; a finding or group that fails the check gets a line."
_CHECKS = ("Missingness p, first", "Missingness p, second")
_CHECKS_MEANING = (
    "Missingness p: test that the first or the second model performed equally well on the shared "
    "cases and on those with its result alone, adjusted with Holm's method. The p-value of the "
    "difference is not adjusted."
)
_CHECKS_STEP = Step(
    Place.CHECKS,
    "to check that results were missing at random, each model's performance on the shared cases "
    "was compared with that on its other cases",
)


@section.register
def _shared_cases(part: SharedCases, draft: Draft) -> None:
    if not part.pairs[0].layout.is_printed:
        return
    _show(draft, part.pairs, on_shared=True)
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
    _show(draft, part.pairs, on_shared=False)


def _show(draft: Draft, pairs: Sequence[PartlyPaired], *, on_shared: bool) -> None:
    # Those of all cases are printed, and any group or finding that failed the check.
    rows = [
        (pair, pair.on_shared if on_shared else pair.on_all)
        for pair in pairs
        if pair.is_overall or any(map(draft.style.is_significant, pair.by_blank_model.values()))
    ]
    tests = [name_of_test(row) for _, row in rows if row.record and not row.is_small_sample]
    footnotes = [_ORDER, sentence(distinct(tests)) if tests else "", _CHECKS_MEANING]
    steps, compared = [_CHECKS_STEP], f"results on {'the shared' if on_shared else 'all'} cases"
    for pair, row in rows:
        measure, place = draft.names(pair.layout).measure, Place.CHECKS
        steps += steps_of_tests([row], measure, draft.options, compared=compared, place=place)
    title = f"Differences in {distinct([draft.names(pair.layout).quantity for pair in pairs])}"
    table = _table(draft, rows, on_shared=on_shared)
    if on_shared:
        title += " on the shared cases alone"
        source, main = pairs[0].table, not draft.is_aside(pairs[0].layout)
        draft.show("shared_cases", title, table, footnotes, source=source, main=main, methods=steps)
    else:
        footnotes.insert(0, _ASSUMPTION)
        draft.show("all_cases", f"{title} on all cases", table, footnotes, main=True, methods=steps)


def _table(
    draft: Draft, rows: Sequence[tuple[PartlyPaired, ComparisonRow]], *, on_shared: bool
) -> TableBuilder:
    table = TableBuilder("Comparison")
    has_measures = len({draft.names(pair.layout).quantity for pair, _ in rows}) > 1
    for pair, row in rows:
        row, names = pair.with_checks(row), draft.names(pair.layout)
        if draft.direction.is_reversed(row.key, row.versus):
            row = row.reversed()
        name = f"{names.condition(row.key)} vs {names.condition(row.versus)}"
        if not pair.is_overall:
            name = f"{names.stratum(row.key)}: {name}"
        if has_measures:
            name = f"{capital(names.quantity)}: {name}"
        style, why = draft.style_of(pair.layout.measure), sentence(row.reason)
        cells, line = CellFormatter(style), table.add_line(name)
        if on_shared:
            line[capital(draft.nouns.units)] = cells.count(row.n_shared)
        line["Estimates"] = cells.both(row.estimate_x, row.estimate_y, why)
        difference, limits = CellFormatter(style.of_differences), (row.ci_low, row.ci_high)
        line[f"Difference ({draft.ci})"] = difference.interval(row.difference, *limits, why)
        pvalue = cells.pvalue(row.pvalue, why)
        line[style.p] = replace(pvalue, is_small_sample=row.is_small_sample)
        is_mean = row.key.task == MACRO or draft.options.has_mean_over_groups
        unchecked = _IN_PARTS if is_mean else _TOO_FEW
        checks = row.pvalue_blanks_x_adjusted, row.pvalue_blanks_y_adjusted
        for heading, check in zip(_CHECKS, checks, strict=True):
            line[heading] = cells.pvalue(math.nan if check is None else check, unchecked)
    return table
