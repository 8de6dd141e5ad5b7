"""Partial pairing assumes that blanks are unrelated to how hard a case is. Check that."""

from collections.abc import Sequence

import numpy as np

from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.design import pair_cells
from rocstrata.inference.comparison import Comparison, Pair, compare
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.families import adjust
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.inference.keys import Key
from rocstrata.results import Row
from rocstrata.results.comparisons import Pairs, SharedCases


def shared_cases(table: str, families: Sequence[tuple[View, Pairs]]) -> SharedCases | None:
    """The checks of all the families are adjusted together."""
    rows = [
        (view.layout, _row(view, row.key, row.versus))
        for view, family in families
        for row in family.tested
        if family.kind == "conditions" and row["design"] == "partially_paired"
    ]
    if not rows:
        return None
    checks = np.array([[row["pvalue_blanks_x"], row["pvalue_blanks_y"]] for _, row in rows])
    return SharedCases(table, rows, adjust(checks.ravel(), "holm").reshape(-1, 2).tolist())


def _row(view: View, x: Key, y: Key) -> Row:
    hypothesis, shared = Hypothesis(view.options.inference), view[x].members & view[y].members

    def test(first: Estimate, second: Estimate) -> Comparison:
        return compare(Pair.of(first, second), hypothesis, view.measure.own_test)

    shared_x, shared_y = view[x].within(shared), view[y].within(shared)
    result = test(shared_x, shared_y)
    cells = pair_cells(x, y) | {"n_shared": result.n_shared}
    cells |= {"estimate_x": result.value_x, "estimate_y": result.value_y}
    low, high = result.confidence_interval(view.options.confidence_level)
    cells |= {"difference": result.difference, "ci_low": low, "ci_high": high}
    cells["pvalue"] = result.pvalue
    cells["pvalue_blanks_x"] = test(shared_x, view[x].within(~shared)).pvalue
    cells["pvalue_blanks_y"] = test(shared_y, view[y].within(~shared)).pvalue
    cells |= {name: getattr(result, name) for name in ("reason", "inference", "pvalue_classical")}
    if view.layout.cutoff:
        cells["cutoff"] = view.layout.cutoff.label
    return Row(cells, x, y)
