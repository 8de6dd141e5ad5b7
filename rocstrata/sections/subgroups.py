"""Does the difference between conditions change with the group? And the forest plot of that."""

import math
from collections.abc import Iterator
from functools import partial

import pandas as pd

from rocstrata.errors import series
from rocstrata.inference.keys import ALL, Key
from rocstrata.report.drawing import Drawing
from rocstrata.report.table import capital
from rocstrata.results.comparisons import Comparisons, Subgroups
from rocstrata.sections.columns import text
from rocstrata.sections.comparisons import family_in
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.overall import own_tests, record_tests, statistic_columns
from rocstrata.sections.pair_figures import forest_point


@section.register
def _subgroups(part: Subgroups, draft: Draft) -> None:
    layout = part.factors[0].layout
    tests = {str(factor): row for factor, row in part.interactions.items()}
    record_tests(draft, layout, list(tests.values()))
    footnote = (
        "Wald χ² test that the differences between the conditions are the same in every group; "
        "df = degrees of freedom. Not adjusted."
    )
    draft.show(
        "interaction",
        f"Tests of interaction in {layout.quantity}",
        [text("Factor", lambda row: row["factor"]), *statistic_columns(draft)],
        list(tests.values()),
        [footnote, own_tests(tests)],
        source="tests",
    )
    for factor, row in tests.items():
        state_interaction(draft, f"The differences in {layout.quantity}", factor, row["pvalue"])
    if part.differing and draft.headline is not None and not layout.strata.shared:
        draft.statements[draft.headline] += (
            f" Groups by {series(part.differing)} differ, so that describes this mix of "
            "groups only."
        )
    what = layout.quantity
    what = capital(f"{part.factors[0].families[0].word} in {what}" if tests else what)
    factors = series([found.layout.strata.subject for found in part.factors])
    caption = f"{what} in each subgroup by {factors}, with its {draft.ci}."
    draft.draw("subgroups", Drawing(caption, partial(_figure, draft, part), what))


def state_interaction(draft: Draft, subject: str, factor: str, pvalue: float) -> None:
    if not math.isnan(pvalue):
        verb = "changed" if draft.style.is_significant(pvalue) else "did not change significantly"
        draft.statements.append(f"{subject} {verb} with {factor} ({draft.style.p_equals(pvalue)}).")


def _figure(draft: Draft, part: Subgroups) -> pd.DataFrame:
    points = []
    for found in part.factors:
        layout, heading = found.layout, found.layout.strata.heading
        test = part.interactions.get(layout.strata.factor)
        if test and not math.isnan(test["pvalue"]):
            heading += f" (interaction {draft.style.p_equals(test['pvalue'])})"
        for key, point in sorted(_points(draft, found), key=lambda item: item[0].group != ALL):
            name = f"{layout.stratum(key)} ({found.estimates.values[key]['n']:,})"
            points.append(point | {"name": name, "heading": "" if key.group == ALL else heading})
    return pd.DataFrame(points).replace(math.inf, math.nan)


def _points(draft: Draft, found: Comparisons) -> Iterator[tuple[Key, dict[str, object]]]:
    """Each group's differences between the conditions, or else its one estimate."""
    layout, values = found.layout, found.estimates.values
    for family in (family_in(draft, layout, p) for p in found.families if p.of_conditions):
        for row in family.pairs.rows:
            yield row.key, forest_point(family, row) | {"panel": " vs ".join(family.sides(row))}
    for key in [] if layout.has_conditions else layout.own_keys:
        point = dict(zip(("estimate", "low", "high"), values[key].interval, strict=True))
        yield key, {**point, "panel": "", "equal": values[layout.lines[0][-1]]["estimate"]}
