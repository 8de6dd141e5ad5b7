"""The leaderboard: its sentences, its cells, its methods and its figure."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from rocstrata.phrases import series
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import Cell
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.layout import Layout
from rocstrata.results.ranks import Ranking, RankRow
from rocstrata.results.summary import Summary
from rocstrata.sections.draft import Draft, plotted, section
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import steps_of_tests
from rocstrata.sections.tables import Line
from rocstrata.sections.verdicts import Estimates, the_best

_MOST_NAMED = 8
COULD_BE_BEST = "Could be best"


def leaderboard(draft: Draft, layout: Layout) -> Ranking | None:
    """The ranking by this layout's measure, if ranks and not differences are the main result."""
    ranking = draft.ranking(layout)
    return ranking if ranking and ranking.is_leaderboard else None


def leaderboards(draft: Draft, part: Summary) -> list[Ranking]:
    return list(filter(None, (leaderboard(draft, measure.layout) for measure in part.measures)))


def verdicts(
    family: PrintedFamily, ranking: Ranking, estimates: Estimates, topics: Sequence[str]
) -> Iterator[Statement]:
    """The first of the models, and which others could be the best."""
    draft, names = family.draft, family.names
    first, *_ = ranking.rows
    tied = [key for key, row in ranking.rows.items() if row.rank == 1 and key != first]
    yield the_best(family, estimates[first], len(ranking.rows), names.scope, topics, tied)
    rivals = [key for key in ranking.best_set if key not in (first, *tied)]
    evidence = f"{draft.style.level} confidence set for the best {names.noun}"
    if not rivals:
        text = f"no other {names.noun} could be the best"
    elif len(ranking.best_set) == len(ranking.rows):
        text = f"any of the {names.plural} could be the best"
    else:
        named = [names.spoken(key) for key in rivals]
        if len(named) > _MOST_NAMED:
            named[_MOST_NAMED - 2 :] = [f"{len(named) - _MOST_NAMED + 2} others"]
        text = f"{series(named)} could also be the best"
        evidence += f": {len(ranking.best_set)} of {len(ranking.rows)}"
    if len(ranking.tested_set) < len(ranking.rows):
        evidence += "; some pairs had no test"
    steps = list(steps_of_ranks(draft, ranking))
    opens_with_name = bool(rivals) and names.opens(text, rivals[0])
    text += f" in {names.short_quantity}"
    yield Statement(text, evidence, names.scope, topics, steps, opens_with_name)


def steps_of_ranks(draft: Draft, ranking: Ranking) -> Iterator[Step]:
    names, tested = draft.names(ranking.layout), [row for row in ranking.pairs if row.is_tested]
    yield from steps_of_tests(tested, names.measure, draft.options, compared=names.plural)
    how = "came from the tests of all pairs, by a step-down procedure (Mogstad et al. 2024)"
    what = f"the set of {names.plural} that could be the best"
    if ranking.is_leaderboard:
        what += " and simultaneous CIs for the ranks"
    yield Step(Place.ADJUSTMENT, f"{what} {how}")


def rank_heading(draft: Draft) -> str:
    return f"Rank ({draft.ci})"


def rank_cell(row: RankRow) -> Cell:
    return Cell(f"{row.rank} ({row.rank_low}, {row.rank_high})", numeric=True)


def best_set_cell(row: RankRow) -> Line:
    return {COULD_BE_BEST: Cell("Yes" if row.in_best_set else "No")}


def rank_footnote(draft: Draft, ranking: Ranking, of: str = "") -> str:
    names = draft.names(ranking.layout)
    return f"Rank{of}: 1 is the best; the intervals hold for all {names.plural} at once."


@section.register
def _ranking(part: Ranking, draft: Draft) -> None:
    layout, names = part.layout, draft.names(part.layout)
    if not part.is_leaderboard or layout.design != "cases" or draft.is_aside(layout):
        return
    details = (
        f"Left: each estimate with its {draft.ci}. Right: each rank with its {draft.ci}; these "
        f"hold for all {names.plural} at once. Filled squares mark those that could be the best."
    )
    first = next(other for other in draft.parts(Ranking) if other.is_leaderboard)
    draft.draw(
        "ranks",
        f"{capital(names.quantity)} and rank of {names.conditions}",
        partial(_figure, draft, part),
        capital(names.quantity),
        details,
        main=part is first,
        methods=steps_of_ranks(draft, part),
    )


def _figure(draft: Draft, part: Ranking) -> pd.DataFrame:
    result = next(item for item in draft.parts(MeasureResult) if item.layout is part.layout)
    names = draft.names(part.layout)
    return pd.DataFrame(
        plotted(result.estimates[key].interval)
        | {"panel": "", "name": names.condition(key), "in_best_set": row.in_best_set}
        | {"rank": row.rank, "rank_low": row.rank_low, "rank_high": row.rank_high}
        for key, row in part.rows.items()
    )
