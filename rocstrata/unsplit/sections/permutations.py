"""The permutation test of equal curves."""

import math

import numpy as np

from rocstrata.inference.comparison import Comparison
from rocstrata.limits import check_limit
from rocstrata.report.table import Cell, sentence
from rocstrata.roc.permutation import BATCH, permuted
from rocstrata.unsplit.sections.comparisons import Compared
from rocstrata.unsplit.sections.draft import Draft, Row
from rocstrata.unsplit.sections.overall import TEST_COLUMNS
from rocstrata.unsplit.sections.pairwise import Pairwise, legend, pair_key
from rocstrata.unsplit.sections.view import Group


def add_permutation_tests(draft: Draft, compared: list[Compared]) -> None:
    options, chosen = draft.options, [item for item in compared if item.kind != "against_all"]
    work = sum(x.estimate.n + y.estimate.n for item in chosen for x, y in item.pairs)
    check_limit(
        "cases times permutations", work * options.permutations, "Pass fewer --permutations."
    )
    for item in chosen:
        tested = item.pairwise.tested
        rows = [_row(draft, *item.pairs[i], item.results[i]) for i in tested]
        family = Pairwise(draft, rows, [item.pairwise.names[i] for i in tested], "", "")
        draft.add("tests", rows, TEST_COLUMNS)
        body = [
            [
                Cell(" vs ".join(names)),
                draft.cells.number(row["statistic"], why),
                draft.cells.pvalue(row["pvalue"], why),
                draft.cells.pvalue(row["pvalue_adjusted"], why),
            ]
            for names, row in zip(family.names, rows, strict=True)
            for why in [sentence(row["reason"])]
        ]
        how = f"Venkatraman's test with {options.permutations:,} permutations (seed {options.seed})"
        footnotes = [f"By {how}; where pairing is partial, on the shared cases.", legend([family])]
        draft.show(
            "curve_tests",
            f"Tests of equal curves {item.pairwise.title}",
            ["Comparison", "Statistic", "p", "Adjusted p"],
            body,
            footnotes,
            source="tests",
            main=True,
        )
        draft.closing.append(
            f"Whole curves were compared by {how} (Venkatraman and Begg 1996; Venkatraman 2000), "
            "with curves taken as linear within ties."
        )


def _row(draft: Draft, x: Group, y: Group, result: Comparison) -> Row:
    options, first, second = draft.options, x.estimate.sample, y.estimate.sample
    row = {"test": "equal_curves", "method": "venkatraman", "inference": "classical"} | pair_key(
        x.key, y.key
    )
    row |= {"statistic": math.nan, "df": math.nan, "pvalue": math.nan}
    if result.n_shared:
        first, second = first.within(y.estimate.members), second.within(x.estimate.members)
    if not (first.is_counted and second.is_counted):
        return row | {"reason": "weighted cases and soft truths cannot be exchanged"}
    if min(*first.sizes, *second.sizes) < 2:
        return row | {"reason": "too few cases are shared"}
    if first.cohort.cluster is not None and not result.n_shared:
        return row | {"reason": "clustered cases cannot be exchanged between groups"}
    statistic, batches = permuted(
        first, second, options.permutations, options.seed, options.workers
    )
    values = np.concatenate(
        list(draft.track(batches, "Permutations", math.ceil(options.permutations / BATCH)))
    )
    pvalue = (1 + np.count_nonzero(values >= statistic * (1 - 1e-12))) / (1 + len(values))
    return row | {"statistic": statistic, "pvalue": pvalue, "reason": ""}
