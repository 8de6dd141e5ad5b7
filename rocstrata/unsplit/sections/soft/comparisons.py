"""Differences in soft measures between conditions and between strata."""

from itertools import product

from rocstrata.inference.families import Family, between_conditions, between_strata
from rocstrata.options import Options
from rocstrata.soft.sums import MEASURES
from rocstrata.unsplit.sections.draft import Draft
from rocstrata.unsplit.sections.methods import TESTS
from rocstrata.unsplit.sections.operating import MEASURE_NAMES
from rocstrata.unsplit.sections.pair_tables import PairTables
from rocstrata.unsplit.sections.pairwise import (
    COLUMNS,
    Pairwise,
    add_drawings,
    adjust_rows,
    comparison_row,
    family_title,
    pair_names,
    warn_of_verdicts,
)
from rocstrata.unsplit.sections.soft.estimates import OPERATOR_NAMES
from rocstrata.unsplit.sections.soft.groups import OPERATORS, UNTESTED, SoftGrid


def add_soft_comparisons(draft: Draft, grid: SoftGrid, options: Options) -> None:
    rows = [[g.key for g in row if g.stratum != grid.strata.missing] for row in grid.rows]
    families = between_conditions([[row[-1] for row in rows]], options.reference)
    families += between_strata(rows, options.reference)
    blocks = [family for family in families if family.pairs and family.kind != "against_all"]
    if not (blocks and options.resamples):
        draft.note_idle(("adjust", "reference"), "nothing is compared")
    if not options.resamples:
        draft.note_idle(["seed"], "nothing is resampled")
    if blocks and not options.resamples:
        draft.notes.append("With --resamples 0, no differences are tested.")
        return
    shown = [item for block in blocks for item in _add_family(draft, grid, block, options)]
    add_drawings(draft, shown)


def _add_family(draft: Draft, grid: SoftGrid, family: Family, options: Options) -> list[Pairwise]:
    groups, kind, pairs = {g.key: g for row in grid.rows for g in row}, family.kind, family.pairs
    title = family_title(kind, grid.suffix(groups[pairs[0][0]]))
    names = [pair_names(kind, *pair) for pair in pairs]
    tests = [groups[x].versus(groups[y]) for x, y in pairs]
    shown: dict[tuple[str, ...], Pairwise] = {}
    for (c, name), (m, measure), (o, operator) in product(
        enumerate(grid.cases.classes), enumerate(MEASURES), enumerate(OPERATORS)
    ):
        what = {"class": name, "operator": operator, "family": kind}
        where = {"measure": measure, "factor": None if kind == "conditions" else grid.strata.factor}
        rows = [
            comparison_row(x.changed(**where), y, test[o, m, c], options.confidence_level) | what
            for (x, y), test in zip(pairs, tests, strict=True)
        ]
        adjust_rows(rows, options.adjust)
        draft.add("comparisons", rows, COLUMNS)
        if operator == options.operator and m < 2:
            quantity = f"{measure} for {name}"
            shown[name, MEASURE_NAMES[measure]] = Pairwise(draft, rows, names, title, quantity)
    records = [test[place].record for test in tests for place in test]
    draft.records.add_tests("Differences in {} were", "soft measures", records)
    footnotes = [
        f"By {TESTS['bootstrap'].name}.",
        "Where errors are few, p is from rocstrata's own t distribution for small samples."
        * any(item.own for item in shown.values()),
        "JSON and CSV hold every measure and operator.",
    ]
    for item in shown.values() if kind == "conditions" else ():
        warn_of_verdicts(item, headline=True)
    if any(len(item.tested) < len(pairs) for item in shown.values()):
        footnotes.append(f"A pair is not tested where {UNTESTED}.")
    quantity = f"{OPERATOR_NAMES[options.operator]} measures {title}"
    tables = PairTables(draft, shown, quantity, ["Class", "Measure"])
    if (
        not tables.show_matrix("Group" if kind == "strata" else "Condition", footnotes)
        or kind == "conditions"
    ):
        tables.show_differences("differences", footnotes, main=kind == "conditions")
    draft.closing.append("Tests were two-sided.")
    tested = sum(len(item.tested) for item in shown.values())
    found = sum(len(item.significant) for item in shown.values())
    if tested:
        draft.findings.append(
            f"Of {tested} tested differences in sensitivity and specificity {title}, "
            f"{found or 'none'} {'was' if found < 2 else 'were'} significant."
        )
    return list(shown.values())
