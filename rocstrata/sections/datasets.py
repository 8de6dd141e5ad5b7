"""Models over several data sets: their mean ranks, their tests, and the diagram of those."""

from collections.abc import Iterator

import pandas as pd

from rocstrata.inference.keys import Key
from rocstrata.phrases import listing, series
from rocstrata.report.content import Statement
from rocstrata.report.markup import capital
from rocstrata.report.methods import Place, Step
from rocstrata.report.table import CellFormatter
from rocstrata.results.ranks import OverDatasets, SignedRankRow
from rocstrata.sections import ranks
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import TWO_SIDED
from rocstrata.sections.tables import TableBuilder

_TOPIC = "data sets"
_MOST_NAMED = 6


@section.register
def _over_datasets(part: OverDatasets, draft: Draft) -> None:
    if draft.is_aside(part.layout):
        return
    family = PrintedFamily(draft, part.layout, part.pairs)
    steps = list(_steps(part, family))
    _show_pairs(part, family, steps)
    if part.estimates:
        _show_mean_ranks(part, family, steps)
    if part.left_out:
        left_out = listing(map(draft.label, part.left_out), quote=False)
        text = f"the means and the ranks leave out {left_out}, where a result is missing"
        draft.note(f"{capital(text)}.")
        draft.describe(Place.CASES, text)
    if not part.can_decide:
        draft.note(
            f"{part.datasets} data sets are too few for Wilcoxon's tests to show that a "
            f"{family.names.noun} is better on other data sets too."
        )
    # Beside the tests of the cases, those of a few data sets would add nothing.
    if part.can_decide or part.estimates:
        draft.statements += _statements(part, family, steps)
    if part.cliques is not None and part.friedman:
        _draw(part, family, steps)


def _steps(part: OverDatasets, family: PrintedFamily) -> Iterator[Step]:
    tests = "Wilcoxon's signed-rank test for each pair"
    if part.friedman:
        tests = f"Friedman's test and {tests}"
    text = f"{family.compared} were compared over the data sets with {tests} (Demšar 2006"
    yield Step(Place.TESTS, f"the {text}{'; Benavoli et al. 2016' if part.friedman else ''})")
    how = " or ".join(sorted({_how(row) for row in _rows(part)}))
    yield Step(Place.TESTS, f"Wilcoxon's p-values were {how}, and did not count ties")
    yield TWO_SIDED
    yield from family.adjustment_steps()


def _how(row: SignedRankRow) -> str:
    return "exact" if row.is_small_sample else "from the normal approximation"


def _rows(part: OverDatasets) -> list[SignedRankRow]:
    return [row for row in part.pairs.rows if isinstance(row, SignedRankRow)]


def _statements(
    part: OverDatasets, family: PrintedFamily, steps: list[Step]
) -> Iterator[Statement]:
    draft, names, rows = family.draft, family.names, _rows(part)
    scope = names.scope_from(f"Over the {part.datasets:,} {names.strata}")
    p, quantity = "adjusted, " if family.is_adjusted else "", _in(names.short_quantity)

    # The name of a column may not tell its direction, so the sentence says which end won.
    direction = f"where {'higher' if part.layout.measure.higher_is_better else 'lower'} is better"

    def say(subject: Key, text: str, evidence: str) -> Statement:
        return Statement(text, evidence, scope, [_TOPIC], steps, names.opens(text, subject))

    if part.friedman is None:
        (row,) = rows
        better, worse, wins, losses = _favored_first(row)
        verb = _verb(family, row, better)
        text = f"{names.spoken(better)} {verb} {names.spoken(worse)}{quantity}, {direction}"
        counts = f"better on {wins}, worse on {losses}"
        yield say(better, text, f"{counts}; Wilcoxon's test, {draft.style.p_equals(row.pvalue)}")
        return

    first, lowest = next(iter(part.mean_ranks.items()))
    leaders = [names.spoken(key) for key, rank in part.mean_ranks.items() if rank == lowest]
    test = part.friedman
    evidence = f"{lowest:.2f}; Friedman's χ² = {test.statistic:.1f}, df = {test.df:g}"
    evidence += f", {draft.style.p_equals(test.pvalue)}"
    text = f"{series(leaders)} had the best mean rank{quantity}, {direction}"
    yield say(first, text, evidence)

    # With a reference, only its pairs were tested.
    subject = first if part.cliques is not None else rows[0].versus
    rivals: dict[str, list[str]] = {}
    for row in sorted(rows, key=lambda r: part.mean_ranks[r.key] + part.mean_ranks[r.versus]):
        if subject in (row.key, row.versus):
            other = row.versus if row.key == subject else row.key
            rivals.setdefault(_verb(family, row, subject), []).append(names.spoken(other))
    clauses = [f"{verb} {names.listed(rivals[verb], _MOST_NAMED)}" for verb in sorted(rivals)[::-1]]
    text = f"{names.spoken(subject)} {', and '.join(clauses)}{quantity}"
    yield say(subject, text, f"Wilcoxon's tests, {p}at a level of {draft.options.alpha:g}")


def _verb(family: PrintedFamily, row: SignedRankRow, subject: Key) -> str:
    if not family.style.is_significant(row.pvalue_adjusted):
        return "did not differ significantly from"
    return "was better than" if row.favors_x == (row.key == subject) else "was worse than"


def _in(quantity: str) -> str:
    """Numbers whose columns are named after their models have no name of their own."""
    return "" if quantity == "value" else f" in {quantity}"


def _adjusted(family: PrintedFamily) -> str:
    return f", adjusted with {family.adjustment}" if family.is_adjusted else ""


def _favored_first(row: SignedRankRow) -> tuple[Key, Key, int, int]:
    """The two sides, and the wins of each."""
    if row.favors_x:
        return row.key, row.versus, row.wins, row.losses
    return row.versus, row.key, row.losses, row.wins


def _show_pairs(part: OverDatasets, family: PrintedFamily, steps: list[Step]) -> None:
    draft, cells, table = family.draft, CellFormatter(family.style), TableBuilder("Comparison")
    for row in _rows(part):
        better, worse, wins, losses = _favored_first(row)
        line = table.add_line(f"{family.names.condition(better)} vs {family.names.spoken(worse)}")
        line |= {"Wins": cells.count(wins), "Ties": cells.count(row.ties)}
        line |= {"Losses": cells.count(losses), draft.style.p: cells.pvalue(row.pvalue)}
        if family.is_adjusted:
            line[f"Adjusted {draft.style.p}"] = cells.pvalue(row.pvalue_adjusted)
    footnotes = [
        f"Wins: the {family.names.strata} on which the first is better.",
        "Wilcoxon's signed-rank test.",
        f"Adjusted with {family.adjustment}." if family.is_adjusted else "",
    ]
    draft.show(
        "wilcoxon",
        f"Differences{_in(family.names.quantity)} over {part.datasets:,} {family.names.strata}",
        table,
        footnotes,
        source="comparisons",
        main=bool(part.estimates) and part.cliques is None,
        topic=_TOPIC if part.cliques is None else "",
        methods=steps,
    )


def _show_mean_ranks(part: OverDatasets, family: PrintedFamily, steps: list[Step]) -> None:
    draft, names = family.draft, family.names
    if not (ranking := ranks.leaderboard(draft, part.layout)):
        return
    table = TableBuilder(capital(names.noun))
    for key, row in ranking.rows.items():
        line = table.add_line(names.condition(key))
        line[f"Mean {names.quantity}"] = draft.cells.number(row.estimate)
        line["Mean rank"] = draft.cells.number(part.mean_ranks[key], digits=2)
        line |= ranks.best_set_cell(row)
    best = "highest" if part.layout.measure.higher_is_better else "lowest"
    footnotes = [
        f"In each {names.subject}, the {best} {names.quantity} has rank 1.",
        f"{ranks.COULD_BE_BEST}: no other {names.noun} was significantly better by Wilcoxon's "
        f"test{_adjusted(family)}.",
    ]
    title = f"Mean rank of {names.conditions}{_in(names.quantity)}"
    title += f" over {part.datasets:,} {names.strata}"
    is_main = draft.options.style != "ml"
    draft.show("ranks", title, table, footnotes, main=is_main, topic=_TOPIC, methods=steps)


def _draw(part: OverDatasets, family: PrintedFamily, steps: list[Step]) -> None:
    draft, names = family.draft, family.names
    details = (
        f"Each {names.noun} stands at its mean rank over the {part.datasets:,} {names.strata}; "
        f"1 is the best. A bar joins {names.plural} of which no two differed significantly by "
        f"Wilcoxon's signed-rank test{_adjusted(family)}."
    )

    def figure() -> pd.DataFrame:
        points: list[dict[str, object]] = [
            {"kind": "model", "name": names.condition(key), "low": rank, "high": rank}
            for key, rank in part.mean_ranks.items()
        ]
        for first, *_, last in part.cliques or ():
            ends = {"low": part.mean_ranks[first], "high": part.mean_ranks[last]}
            points.append({"kind": "clique", "name": "", **ends})
        return pd.DataFrame(points).assign(panel="")

    draft.draw(
        "critical_difference",
        f"Critical-difference diagram of {names.conditions}{_in(names.quantity)}",
        figure,
        f"Mean rank{_in(names.quantity)}",
        details,
        main=part.layout.is_first_measure and (part.can_decide or bool(part.estimates)),
        topic=_TOPIC,
        methods=steps,
    )
