"""Co-primary endpoints: one verdict, which needs every measure to pass."""

import math
from collections.abc import Iterator, Sequence

from rocstrata.errors import InputError
from rocstrata.options import Options
from rocstrata.results import Row
from rocstrata.results.comparisons import Pairs, Tested
from rocstrata.results.groups import Endpoints


def endpoints(families: Sequence[tuple[str, Pairs]], options: Options) -> Iterator[Endpoints]:
    """`families` has each measure's name in a sentence, and its pairs of conditions."""
    if not options.co_primary:
        return
    if not any(family.rows for _, family in families):
        raise InputError("--co-primary compares conditions, and there is only one. Leave it out.")
    by_pair: dict[tuple[str, str], list[Row]] = {}
    for quantity, family in families:
        for row in family.rows:
            sides = row["condition_x"], row["condition_y"]
            by_pair.setdefault(sides, []).append(_endpoint(quantity, family, row, options))
    for (x, y), rows in by_pair.items():
        # Each must pass at the full level, so none is adjusted for the others.
        pvalues = [row["pvalue"] for row in rows]
        largest = math.nan if any(map(math.isnan, pvalues)) else max(pvalues)
        cells = dict.fromkeys(rows[0].cells, math.nan) | {"measure": "all", "pvalue": largest}
        verdict = {"passed": all(row["passed"] for row in rows), "quantity": None, "is_ratio": None}
        yield Endpoints(rows, Row({**cells, **verdict, "condition_x": x, "condition_y": y}))


def _endpoint(quantity: str, family: Pairs, row: Tested, options: Options) -> Row:
    effect, low, high = row.effect
    cells = {"measure": row["measure"], "margin": family.hypothesis.margin, "difference": effect}
    cells |= {"ci_low": low, "ci_high": high, "pvalue": row["pvalue_adjusted"]}
    cells["passed"] = bool(row["pvalue_adjusted"] < options.alpha / 2)
    cells |= {name: row[name] for name in ("condition_x", "condition_y")}
    return Row(cells | {"quantity": quantity, "is_ratio": family.is_ratio})
