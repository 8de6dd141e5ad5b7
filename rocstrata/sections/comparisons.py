"""Pairwise tests between conditions and between strata."""

from collections import Counter

from rocstrata.errors import listing
from rocstrata.report.table import Cell, sentence
from rocstrata.results.comparisons import Comparisons, Pairs, Tested
from rocstrata.results.layout import Layout
from rocstrata.sections.columns import Column
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import PrintedFamily, named_tests, title_of
from rocstrata.sections.methods import (
    SAME_CASES,
    SAME_CASES_CORRECTED,
    SAME_CASES_MEANING,
    name_of_test,
)
from rocstrata.sections.pair_figures import draw_pairs
from rocstrata.sections.pair_tables import PairTables
from rocstrata.sections.verdicts import pair_statements, warn_of_direction, warn_of_verdicts

_TABLE_NAMES = {
    "against_all": "against_all",
    "conditions_by_stratum": "by_stratum",
    "conditions_by_task": "by_task",
}


def family_in(draft: Draft, layout: Layout, pairs: Pairs, quantity: str = "") -> PrintedFamily:
    is_of_one = pairs.rows and not pairs.of_conditions
    suffix = layout.suffix(pairs.rows[0].key.condition) if is_of_one else ""
    title, unit = title_of(pairs.kind, layout.by + suffix), draft.style_of(layout.measure)
    return PrintedFamily(draft, pairs, title, quantity or layout.quantity, unit=unit)


def described(draft: Draft, layout: Layout, pairs: Pairs) -> PrintedFamily:
    """The family, once the methods and the warnings have it."""
    family = family_in(draft, layout, pairs)
    family.describe(layout.measure.title)
    if pairs.of_conditions and layout.is_shown:
        warn_of_verdicts(family, headline=pairs.kind == "conditions")
    return family


def leads_with_matrix(layout: Layout, pairs: Pairs) -> bool:
    """One model's reliability strata open with every pair's p-value, as in Habas et al. 2007."""
    is_mission = layout.strata.by_reliability and not layout.has_conditions
    return is_mission and pairs.kind == "strata" and pairs.has_matrix


@section.register
def _comparisons(part: Comparisons, draft: Draft) -> None:
    layout = part.layout
    families = [described(draft, layout, pairs) for pairs in part.families]
    if not layout.is_shown:
        return
    # From the second measure on, each condition's groups are compared in the data tables alone.
    if layout.strata.factor and layout.has_conditions and not layout.is_first_measure:
        families = [family for family in families if family.pairs.of_conditions]
    nouns = {"conditions": "conditions"}
    nouns["conditions_by_task"] = f"conditions within a {layout.strata.subject}"
    if not layout.has_conditions:
        nouns["strata"] = f"groups by {layout.strata.subject}" if layout.strata.factor else "strata"
    for family in families:
        _show(draft, part, family)
        _note_failed_joint_fits(draft, layout, family.pairs)
        if family.pairs.kind in ("conditions", "strata") and family.pairs.kind in nouns:
            warn_of_direction(family)
    draw_pairs(draft, [family for family in families if family.pairs.kind != "against_all"])
    for kind, noun in nouns.items():
        draft.statements += pair_statements([f for f in families if f.pairs.kind == kind], noun)


def _show(draft: Draft, part: Comparisons, family: PrintedFamily) -> None:
    layout, pairs = part.layout, family.pairs
    if not pairs.tested:
        draft.notes.append(f"No comparison {family.title} could be tested.")
        return
    designs = list(dict.fromkeys(row["design"].replace("_", " ") for row in pairs.tested))
    footnotes = [family.sidedness, *_remarks(part, pairs)]
    if pairs.of_conditions:
        footnotes.append(f"Design: {' or '.join(designs)}.")
    tables = PairTables.of(family)
    if pairs.kind in ("strata", "conditions"):
        heading = "Condition" if pairs.of_conditions else layout.strata.heading
        tests = named_tests(pairs.tested, beside=False)
        tables.show_matrix(heading, [*tests, *footnotes], main=leads_with_matrix(layout, pairs))
    before, after = [], []
    if pairs.of_conditions and designs != ["paired"]:
        before.append(Column("Both / first / second", _overlap))
        footnotes.append("Both / first / second = cases read under both conditions, or only one.")
    if not pairs.of_conditions and layout.has_same_cases and layout.origin is None:
        after.append(family.make.pvalue(SAME_CASES, "pvalue_same_cases", ""))
        footnotes.append(SAME_CASES_MEANING)
    names = {row: name_of_test(row.method) for row in pairs.tested if row.method}
    usual = Counter(names.values()).most_common()[0][0]
    tables.show_differences(
        _TABLE_NAMES.get(pairs.kind, "differences"),
        [*named_tests(pairs.tested), *footnotes],
        before=before,
        after=after,
        note=lambda row: "" if names[row] == usual else sentence(f"by {names[row]}"),
    )


def _overlap(row: Tested) -> Cell:
    return Cell(f"{row['n_shared']:,} / {row['n_x_only']:,} / {row['n_y_only']:,}", numeric=True)


def _remarks(part: Comparisons, pairs: Pairs) -> list[str]:
    remarks = []
    if len(part.layout.lines) > 2 and any(row.has_own_estimates for row in pairs.tested):
        remarks.append(
            "A partly paired difference is that of the pair's own estimates, from its joint fit or "
            "on its shared cases."
        )
    if not pairs.of_conditions and part.layout.origin == "same-cases":
        remarks.append(SAME_CASES_CORRECTED)
    keys = dict.fromkeys(key for row in pairs.rows for key in (row.key, row.versus))
    if small := [part.layout.name(key) for key in keys if part.estimates.values[key].untested]:
        remarks.append(f"Not tested: {listing(small, quote=False)}.")
    return remarks


def _note_failed_joint_fits(draft: Draft, layout: Layout, pairs: Pairs) -> None:
    for row in pairs.rows:
        if row.fell_back:
            draft.notes.append(
                f"For {layout.name(row.key)} vs {layout.name(row.versus)} there is "
                f"{row['reason']}. The test uses separate fits and their influence values instead."
            )
