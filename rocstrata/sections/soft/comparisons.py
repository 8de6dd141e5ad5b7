"""Differences in soft measures between conditions and between strata."""

import math
from collections.abc import Mapping

from rocstrata.report.table import capital
from rocstrata.results.comparisons import Pairs
from rocstrata.results.soft import SoftComparisons, SoftLayout
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import PrintedFamily, title_of
from rocstrata.sections.methods import TESTS
from rocstrata.sections.pair_figures import draw_pairs
from rocstrata.sections.pair_tables import PairTables
from rocstrata.sections.soft.estimates import name_of_operator
from rocstrata.sections.verdicts import warn_of_direction, warn_of_verdicts


@section.register
def _comparisons(part: SoftComparisons, draft: Draft) -> None:
    if part.were_skipped:
        draft.notes.append("With --resamples 0, no differences are tested.")
    shown: list[PrintedFamily] = []
    for block in part.blocks:
        for pairs in block.values():
            PrintedFamily(draft, pairs).describe("soft measures")
        families = _printed(draft, part.layout, block)
        _show(draft, families)
        shown += families.values()
    draw_pairs(draft, shown)


def _printed(
    draft: Draft, layout: SoftLayout, block: Mapping[tuple[str, str, str], Pairs]
) -> dict[tuple[str, ...], PrintedFamily]:
    """Those of the main measures by the chosen operator, by their row labels."""
    pairs = next(iter(block.values()))
    key = pairs.rows[0].key
    title = title_of(pairs.kind)
    if key.factor and len(layout.factors) > 1:
        title += f" of {key.factor}"
    if not pairs.of_conditions:
        title += layout.suffix(key.condition)
    return {
        (name, capital(measure.title)): PrintedFamily(
            draft,
            block[name, measure.name, draft.options.operator],
            title,
            f"{measure.title} for {name}",
        )
        for name in layout.classes
        for measure in layout.main_measures
    }


def _show(draft: Draft, by_labels: Mapping[tuple[str, ...], PrintedFamily]) -> None:
    families = list(by_labels.values())
    title, kind, margin = families[0].title, families[0].pairs.kind, draft.options.margin
    tested = sum(len(family.pairs.tested) for family in families)
    if not tested:
        draft.notes.append(f"No comparison {title} could be tested.")
        return
    for family in families:
        if kind == "conditions":
            warn_of_verdicts(family, headline=True)
        if kind in ("conditions", "strata"):
            warn_of_direction(family)

    methods = (row.method for family in families for row in family.pairs.tested)
    names = dict.fromkeys(TESTS[method.key].name for method in methods if method)
    footnotes = [f"By {'; for some pairs, '.join(names)}.", families[0].sidedness]
    if any(family.own for family in families):
        footnotes.append(
            "Where errors are few, p is from rocstrata's own t distribution for small samples."
        )
    footnotes.append("JSON and CSV hold every measure and operator.")
    rows = (row for family in families for row in family.pairs.rows)
    reasons = [row["reason"] for row in rows if math.isnan(row["pvalue"])]
    footnotes += [f"A pair is not tested where {reason}." for reason in reasons if reason]
    subject = f"{name_of_operator(draft.options.operator)} measures {title}"
    tables = PairTables(draft, by_labels, subject, ["Class", "Measure"])
    has_matrix = tables.show_matrix("Group" if kind == "strata" else "Condition", footnotes)
    # A margin is judged by each difference and its interval, which a matrix lacks.
    is_main = kind == "conditions" or (kind == "strata" and bool(margin))
    if is_main or not has_matrix:
        tables.show_differences("differences", footnotes, main=is_main)

    found = sum(len(family.significant()) for family in families)
    verdict = "was significant" if found < 2 else "were significant"
    if margin:
        verdict = f"met the margin of {margin:g}"
    draft.statements.append(
        f"Of {tested} tested differences in sensitivity and specificity {title}, "
        f"{found or 'none'} {verdict}."
    )
