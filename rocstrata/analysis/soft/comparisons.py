"""Differences in soft measures between conditions and between strata."""

import math
from itertools import product

from rocstrata.analysis.comparisons import COLUMNS, pair_key
from rocstrata.analysis.draft import Draft, Row
from rocstrata.analysis.families import pairs_of
from rocstrata.analysis.operating import MEASURE_NAMES
from rocstrata.analysis.pair_tables import PairTables
from rocstrata.analysis.pairwise import Pairwise, add_drawings, adjust_rows
from rocstrata.analysis.soft.estimates import OPERATOR_NAMES
from rocstrata.analysis.soft.groups import OPERATORS, SoftGrid, SoftGroup
from rocstrata.options import Options
from rocstrata.roc.comparison import design_of
from rocstrata.soft.bootstrap import FEWEST_UNITS
from rocstrata.soft.sums import MEASURES

_UNTESTED = f"fewer than {FEWEST_UNITS} patients carry the weight, or the resamples do not vary"


def add_soft_comparisons(draft: Draft, grid: SoftGrid, options: Options) -> None:
    conditions = [row[-1] for row in grid.rows]
    families = [("conditions", "between conditions", [{g.condition: g for g in conditions}])]
    families += [
        ("strata", f"between strata{grid.suffix(row[0])}", [{g.stratum: g for g in row[:-1]}])
        for row in grid.rows
    ]
    columns = zip(*(row[:-1] for row in grid.rows), strict=True)
    by_stratum = [{g.condition: g for g in column} for column in columns]
    families.append(("conditions_by_stratum", "between conditions within each stratum", by_stratum))
    blocks = [family for family in families if family[2] and len(family[2][0]) > 1]
    if not (blocks and options.resamples):
        draft.note_idle(("adjust", "reference"), "nothing is compared")
    if not options.resamples:
        draft.note_idle(["seed"], "nothing is resampled")
    if blocks and not options.resamples:
        draft.notes.append("With --resamples 0, no differences are tested.")
        return
    shown = [item for block in blocks for item in _add_family(draft, grid, *block, options)]
    add_drawings(draft, shown)


def _add_family(
    draft: Draft,
    grid: SoftGrid,
    kind: str,
    title: str,
    blocks: list[dict[str, SoftGroup]],
    options: Options,
) -> list[Pairwise]:
    labels = list(blocks[0])
    names = [(labels[i], labels[j]) for i, j in pairs_of(labels, options.reference)]
    pairs = [(groups[x], groups[y]) for groups in blocks for x, y in names]
    if kind == "conditions_by_stratum":
        names = [(f"{x.stratum}: {x.condition}", y.condition) for x, y in pairs]
    tests = [x.versus(y, options.confidence_level) for x, y in pairs]
    keys = [_key(x, y) | {"family": kind} for x, y in pairs]
    shown: dict[tuple[str, ...], Pairwise] = {}
    for (c, name), (m, measure), (o, operator) in product(
        enumerate(grid.cases.classes), enumerate(MEASURES), enumerate(OPERATORS)
    ):
        what = {"class": name, "measure": measure, "operator": operator}
        rows = [
            _with_status(key | what | {k: float(values[o, m, c]) for k, values in test.items()})
            for key, test in zip(keys, tests, strict=True)
        ]
        adjust_rows(rows, options.adjust)
        draft.add("comparisons", rows, COLUMNS)
        if operator == options.operator and m < 2:
            quantity = f"{measure} for {name}"
            shown[name, MEASURE_NAMES[measure]] = Pairwise(
                draft, rows, names, options.adjust, title, quantity
            )
    test = "t test on the standard error from the same bootstrap resamples"
    footnotes = [f"Test: {test}. JSON and CSV hold every measure and operator."]
    if any(len(family.tested) < len(pairs) for family in shown.values()):
        footnotes.append(f"A pair is not tested where {_UNTESTED}.")
    quantity = f"{OPERATOR_NAMES[options.operator]} measures {title}"
    tables = PairTables(draft, shown, quantity, ["Class", "Measure"])
    if (
        not tables.show_matrix("Group" if kind == "strata" else "Condition", footnotes)
        or kind == "conditions"
    ):
        tables.show_differences("differences", footnotes)
    draft.methods.append(f"Differences were assessed by a two-sided {test}.")
    tested = sum(len(family.tested) for family in shown.values())
    found = sum(len(family.significant) for family in shown.values())
    if tested:
        draft.findings.append(
            f"Of {tested} tested differences in sensitivity and specificity {title}, "
            f"{found or 'none'} {'was' if found < 2 else 'were'} significant."
        )
    return list(shown.values())


def _key(x: SoftGroup, y: SoftGroup) -> Row:
    shared = int((x.members & y.members).sum())
    design = design_of(shared, int((x.members ^ y.members).sum()))
    return pair_key(x, y) | {"n_shared": shared, "design": design}


def _with_status(row: Row) -> Row:
    if math.isnan(row["pvalue"]):
        return row | {"method": "none", "status": "too_few", "reason": _UNTESTED}
    return row | {"method": "bootstrap", "status": "ok", "reason": ""}
