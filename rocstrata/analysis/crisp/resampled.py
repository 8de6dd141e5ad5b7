"""What resampling adds to a view: the bootstrap's cross-check, and the test of equal curves."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from rocstrata.analysis import bootstrap
from rocstrata.analysis.crisp.view import View
from rocstrata.analysis.design import adjusted, hypothesis_of, pair_cells
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.limits import check_limit
from rocstrata.progress import track
from rocstrata.results.comparisons import Bootstrap, Pairs, Tested
from rocstrata.results.curves import Permutations
from rocstrata.roc.permutation import BATCH, permuted


def cross_check(view: View, families: Sequence[Pairs]) -> Iterator[Bootstrap]:
    layout, level = view.layout, view.options.confidence_level
    values = {key: view[key].value for key in layout.keys if not view.groups[key].untested}
    if not values:
        return
    found, drawn = bootstrap.resample([view[key] for key in values], view.options)
    draws = dict(zip(values, found, strict=True))
    hypothesis = hypothesis_of(view.measure, view.options)
    rows = [
        (layout.name(key), bootstrap.estimate_row(key, values[key], draws[key], level))
        for key in layout.own_keys
        if key in values
    ]
    for family in families:
        for keys in ((row.key, row.versus) for row in family.tested):
            row = bootstrap.pair_row(
                keys, values, draws, hypothesis, level, is_ratio=family.is_ratio
            )
            rows.append((" vs ".join(map(layout.name, keys)), row))
    yield Bootstrap(layout.quantity, rows, drawn, hypothesis, any(f.is_ratio for f in families))


def permutation_tests(view: View, families: Sequence[Pairs]) -> Iterator[Permutations]:
    families = [family for family in families if family.kind != "against_all"]
    cases = sum(view[row.key].n + view[row.versus].n for f in families for row in f.rows)
    work = cases * view.options.permutations
    check_limit("cases times permutations", work, "Pass fewer --permutations.")
    for family in families:
        rows = [_permutation_test(view, row) for row in family.tested]
        yield Permutations(view.layout, adjusted(family.kind, rows, Hypothesis(), view.options))


def _permutation_test(view: View, pair: Tested) -> Tested:
    options, x, y = view.options, view[pair.key], view[pair.versus]
    cells = {"test": "equal_curves", "method": "venkatraman", "inference": "classical"}
    row = Tested(cells | pair_cells(pair.key, pair.versus), pair.key, pair.versus)
    row |= dict.fromkeys(("statistic", "df", "pvalue"), math.nan)
    first, second = x.sample, y.sample
    if pair["n_shared"]:
        first, second = first.within(y.members), second.within(x.members)
    if not (first.is_counted and second.is_counted):
        return row | {"reason": "weighted cases and soft truths cannot be exchanged"}
    if min(*first.sizes, *second.sizes) < 2:
        return row | {"reason": "too few cases are shared"}
    if first.cohort.cluster is not None and not pair["n_shared"]:
        return row | {"reason": "clustered cases cannot be exchanged between groups"}
    observed, batches = permuted(first, second, options.permutations, options.seed, options.workers)
    steps = math.ceil(options.permutations / BATCH)
    values = np.concatenate(list(track(batches, "Permutations", steps, options.progress)))
    pvalue = (1 + np.count_nonzero(values >= observed * (1 - 1e-12))) / (1 + len(values))
    return row | {"statistic": observed, "pvalue": pvalue, "reason": ""}
