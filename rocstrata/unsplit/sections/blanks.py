"""Partial pairing assumes that blanks are unrelated to how hard a case is. Check that."""

import math
from collections.abc import Sequence

import numpy as np

from rocstrata.errors import Caution, counted, series
from rocstrata.inference.comparison import Comparison, Pair, compare
from rocstrata.inference.estimate import Estimate
from rocstrata.inference.families import adjust
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.options import Options
from rocstrata.report.table import Cell, capital, sentence
from rocstrata.unsplit.sections.comparisons import Compared
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.methods import OWN_TEST
from rocstrata.unsplit.sections.pairwise import pair_key
from rocstrata.unsplit.sections.view import Group, View


def add_shared_cases(
    draft: Draft, families: Sequence[tuple[View, Compared]], table: str = "shared_cases"
) -> None:
    """The checks of all the families are adjusted together."""
    found = [
        (view, item.pairs[i])
        for view, item in families
        for i in item.pairwise.tested
        if item.kind == "conditions" and item.results[i].design == "partially_paired"
    ]
    if not found:
        return
    rows = [_row(view, *pair, draft.options) for view, pair in found]
    quantities = list(dict.fromkeys(view.quantity for view, _ in found))
    checks = np.array([[row["pvalue_blanks_x"], row["pvalue_blanks_y"]] for row in rows])
    adjusted = adjust(checks.ravel(), "holm").reshape(checks.shape)
    draft.add(table, rows)
    cells, style, body = draft.cells, draft.style, []
    for (view, pair), row, pvalues in zip(found, rows, adjusted, strict=True):
        why = sentence(row["reason"])
        difference = cells.interval(row["difference"], row["ci_low"], row["ci_high"], why)
        measure = f"{capital(view.measure.label)}: " if len(quantities) > 1 else ""
        body.append(
            [
                Cell(measure + " vs ".join(group.condition for group in pair)),
                cells.count(row["n_shared"]),
                cells.number(row["estimate_x"], why),
                cells.number(row["estimate_y"], why),
                difference,
                cells.pvalue(row["pvalue"], why),
                *(cells.pvalue(p, "Too few cases have this score alone.") for p in pvalues),
            ]
        )
        for group, other, p in zip(pair, pair[::-1], pvalues, strict=True):
            if style.is_significant(p):
                test = "" if math.isnan(row["pvalue"]) else f", {style.p_equals(row['pvalue'])}"
                shared = counted(row["n_shared"], "shared case")
                draft.notes.append(
                    Caution(
                        f"The blanks of '{other.condition}' are not at random: '{group.condition}' "
                        f"has another {view.quantity} on those cases ({style.p_equals(p)}), so the "
                        f"comparison on all cases may be biased. On the {shared}, "
                        f"{pair[0].condition} minus {pair[1].condition} is {difference.text}{test}."
                    )
                )
    header = ["Comparison", "Cases", "First", "Second", f"Difference ({draft.ci})", "p"]
    footnote = (
        "p is two-sided and not adjusted. Blanks 1, 2 = p, adjusted by Holm's method, for the "
        "first or second condition doing equally well on the shared cases and on those that it "
        "alone read."
    )
    title = f"Differences in {series(quantities)} on the shared cases alone"
    header += ["Blanks 1", "Blanks 2"]
    ours = any(row["inference"] == "small-sample" for row in rows)
    footnotes = [footnote, f"Where errors are few, p is by {OWN_TEST}." * ours]
    draft.show("shared_cases", title, header, body, footnotes, source=table, main=True)
    draft.closing.append(
        "As a check on the missing scores, conditions were also compared on their shared cases "
        "alone, and each one's shared cases with its others."
    )


def _row(view: View, x: Group, y: Group, options: Options) -> Row:
    shared = x.estimate.members & y.estimate.members

    def test(first: Estimate, second: Estimate) -> Comparison:
        return compare(Pair.of(first, second), Hypothesis(options.inference), view.measure.own_test)

    both = x.estimate.within(shared), y.estimate.within(shared)
    checks = [
        test(part, g.estimate.within(~shared)).pvalue for g, part in zip((x, y), both, strict=True)
    ]
    result = test(*both)
    low, high = result.confidence_interval(options.confidence_level)
    return pair_key(x.key, y.key) | {
        "n_shared": result.n_shared,
        "estimate_x": result.value_x,
        "estimate_y": result.value_y,
        "difference": result.difference,
        "ci_low": low,
        "ci_high": high,
        "pvalue": result.pvalue,
        "pvalue_blanks_x": checks[0],
        "pvalue_blanks_y": checks[1],
        "reason": result.reason,
        "inference": result.inference,
        "pvalue_classical": result.pvalue_classical,
        **({"cutoff": view.cutoff.label} if view.cutoff else {}),
    }
