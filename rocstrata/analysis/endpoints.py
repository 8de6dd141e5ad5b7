"""Co-primary endpoints: one verdict, which needs every measure to pass."""

import math
from collections.abc import Iterator, Sequence

from rocstrata.errors import InputError
from rocstrata.inference.hypothesis import Hypothesis
from rocstrata.options import Options
from rocstrata.results import Row
from rocstrata.results.comparisons import Pairs, Tested
from rocstrata.results.groups import Endpoints, OverSites, Pooled


def endpoints(
    families: Sequence[tuple[str, Pairs]], options: Options, sites: Sequence[OverSites] = ()
) -> Iterator[Endpoints]:
    """`families` has each measure's name in a sentence, and its pairs of conditions.

    With `sites`, the verdict rests on their summaries.
    """
    if not options.co_primary:
        return
    if not any(family.rows for _, family in families):
        raise InputError("--co-primary compares conditions, and there is only one. Leave it out.")
    of_sites = [
        _of_sites(part.layout.quantity, found, options)
        for part in sites
        for found in part.pooled
        if found.row["condition_y"]
    ]
    of_cases = (_of_cases(name, own, row, options) for name, own in families for row in own.rows)
    by_pair: dict[tuple[str, str], list[Row]] = {}
    for row in of_sites if sites else of_cases:
        by_pair.setdefault((row["condition_x"], row["condition_y"]), []).append(row)
    for (x, y), rows in by_pair.items():
        # Each must pass at the full level, so none is adjusted for the others.
        pvalues = [row["pvalue"] for row in rows]
        largest = math.nan if any(map(math.isnan, pvalues)) else max(pvalues)
        cells = dict.fromkeys(rows[0].cells, math.nan) | {"measure": "all", "pvalue": largest}
        verdict = {"passed": all(row["passed"] for row in rows), "quantity": None, "is_ratio": None}
        yield Endpoints(rows, Row({**cells, **verdict, "condition_x": x, "condition_y": y}))


def _of_cases(quantity: str, family: Pairs, row: Tested, options: Options) -> Row:
    cells = _cells(row, row.effect, family.hypothesis, options)
    return Row(cells | {"quantity": quantity, "is_ratio": family.is_ratio})


def _of_sites(quantity: str, found: Pooled, options: Options) -> Row:
    row = found.row | {"condition_x": found.row["condition"]}
    assert found.hypothesis is not None
    cells = _cells(row, (row["estimate"], row["ci_low"], row["ci_high"]), found.hypothesis, options)
    return Row(cells | {"quantity": f"{quantity} over the sites", "is_ratio": found.link == "log"})


def _cells(
    row: Row, effect: Sequence[float], hypothesis: Hypothesis, options: Options
) -> dict[str, object]:
    cells: dict[str, object] = {"measure": row["measure"], "margin": hypothesis.margin}
    cells |= dict(zip(("difference", "ci_low", "ci_high"), effect, strict=True))
    cells["pvalue"] = row["pvalue_adjusted"]
    cells["passed"] = bool(row["pvalue_adjusted"] < options.alpha / 2)
    return cells | {name: row[name] for name in ("condition_x", "condition_y")}
