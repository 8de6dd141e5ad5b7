"""The table that papers print: a row per model, stratum or finding, and a column per measure."""

import math
from dataclasses import dataclass

from rocstrata.inference.keys import Key
from rocstrata.report.table import Cell, capital, sentence
from rocstrata.unsplit.sections.comparisons import Compared, leads_with_matrix, named_tests
from rocstrata.unsplit.sections.draft import Draft, Row, stub_cells
from rocstrata.unsplit.sections.estimates import caveat, intervals_footnote, meaning_of
from rocstrata.unsplit.sections.methods import CLASSICAL_P
from rocstrata.unsplit.sections.pairwise import legend, sidedness
from rocstrata.unsplit.sections.view import Group, View

_MOST_PRINTED = 60
_TEST_COLUMNS = ("pvalue", "pvalue_adjusted", "pvalue_classical", "inference")


@dataclass(frozen=True)
class Analyzed:
    """One measure's views, and what was compared in each."""

    views: list[View]
    compared: list[list[Compared]]


def add_summary(draft: Draft, analyzed: list[Analyzed]) -> None:
    views = analyzed[0].views
    places = [i for i, view in enumerate(views) if view.is_headline or view.strata.by_task]
    one_model = len(views[0].rows) == 1
    if not (one_model and any(views[i].strata.names for i in places)):
        _by_row(draft, analyzed, 0, by_condition=True)
    for i in (i for i in places if views[i].strata.names):
        if one_model:
            _by_row(draft, [a for a in analyzed if len(a.views) > i], i, by_condition=False)
        else:
            _by_condition(draft, views[i], analyzed[0].compared[i])


def _interval(draft: Draft, group: Group) -> tuple[Row, Cell]:
    low, high = group.estimate.confidence_interval(
        draft.options.confidence_level, inference=draft.options.inference
    )
    row = {
        "measure": group.key.measure,
        "estimate": group.estimate.value,
        "ci_low": low,
        "ci_high": high,
    }
    return row, draft.cells.interval(group.estimate.value, low, high, caveat(draft, group, low))


def _against(compared: list[Compared], x: Key, base: Key) -> tuple[Compared, int, bool] | None:
    """The family and the place of a comparison, and whether it has the base first."""
    for item in compared:
        for pair in ((x, base), (base, x)):
            if pair in item.places:
                return item, item.places[pair], pair[0] == base
    return None


def _effect(found: tuple[Compared, int, bool] | None) -> tuple[Row, list[Cell]]:
    """The numbers, and the cells of the effect, its p-value and the classical one."""
    if found is None:
        return {}, [Cell(), Cell(), Cell()]
    item, i, turned = found
    family = item.pairwise
    (value, low, high, null), row = family.effect(i), family.rows[i]
    if turned:
        value, low, high = (
            (1 / v if v else math.inf for v in (value, high, low))
            if family.is_ratio
            else (-value, -high, -low)
        )
    why = sentence(row["reason"]) if math.isnan(row["pvalue"]) else ""
    joint = ""
    if row["method"] in ("bivariate", "least_squares"):
        pair = [family.style.number(row[key]) for key in ("estimate_x", "estimate_y")]
        joint = f"From the joint fit: {' against '.join(pair[::-1] if turned else pair)}."
    numbers = {family.word: value, f"{family.word}_low": low, f"{family.word}_high": high}
    cells = [
        family.cells.interval(value, low, high, why or joint, null),
        family.cells.pvalue(row["pvalue_adjusted"], why),
        family.cells.pvalue(row["pvalue_classical_adjusted"], why),
    ]
    return numbers | {name: row[name] for name in _TEST_COLUMNS}, cells


def _by_row(draft: Draft, analyzed: list[Analyzed], place: int, *, by_condition: bool) -> None:
    """Conditions, or one condition's strata; each is compared with the reference."""
    lines = [
        a.views[place].conditions if by_condition else a.views[place].rows[0] for a in analyzed
    ]
    view, groups = analyzed[0].views[place], lines[0]
    names = [group.condition if by_condition else view.stratum(group) for group in groups]
    bins = len(view.strata.cuts) or len(groups) - 1 - bool(view.strata.missing)
    # The pairs are first against second, so the last is the one that a one-sided test is against.
    tested = [i for i, g in enumerate(groups if by_condition else groups[:bins]) if not g.untested]
    wanted = draft.options.reference
    base = names.index(wanted) if wanted in names else max(tested, default=0)
    header, families = [("Condition" if by_condition else view.strata.heading), "Cases"], []
    body = [
        [Cell(name), draft.cells.count(group.estimate.n)]
        for name, group in zip(names, groups, strict=True)
    ]
    effects: list[list[Cell]] = [[] for _ in names]
    later, tests, intervals = [], [], []
    for item, line in zip(analyzed, lines, strict=True):
        own = item.views[place]
        header.append(f"{capital(own.quantity)} ({draft.ci})")
        found = [
            _against(
                [c for c in item.compared[place] if c.kind in ("conditions", "strata")],
                g.key,
                line[base].key,
            )
            for g in line
        ]
        shown = [pair for pair in found if pair and not leads_with_matrix(own, pair[0])]
        family = shown[0][0].pairwise if shown else None
        width = 0 if family is None else 2 + any(i in family.own for _, i, _ in shown)
        intervals.append(intervals_footnote(draft, own, line))
        for group, cells, more, pair in zip(line, body, effects, found, strict=True):
            (row, cell), (effect, compared) = _interval(draft, group), _effect(pair)
            cells.append(cell)
            more += ([Cell("Reference"), Cell(), Cell()] if group is line[base] else compared)[
                :width
            ]
            draft.add(
                "summary",
                [own.place(group) | row | {"reference": names[base] if pair else None} | effect],
            )
        if family:
            families.append(family)
            what = (
                f"{capital(family.word)} in {own.quantity}"
                if len(analyzed) > 1
                else capital(family.word)
            )
            later += [f"{what} ({draft.ci})", "p", CLASSICAL_P][:width]
            tests.append(" ".join(named_tests(shown[0][0], [i for _, i, _ in shown])))
    footnotes = [sentence(m) for a in analyzed if (m := meaning_of(a.views[0].measure))] + [
        "CI = confidence interval.",
        *_by_measure([capital(a.views[place].quantity) for a in analyzed], intervals),
    ]
    if families:
        footnotes += [
            f"Each row is compared with {names[base]}.",
            *_by_measure([capital(family.quantity) for family in families], tests),
            sidedness(families[0].hypothesis, families[0].is_ratio),
            legend(families[:1])
            .replace("Adjusted", "p is adjusted")
            .replace("Not adjusted", "p is not adjusted"),
            *(family.caveat for family in families),
        ]
    title = f"Summary by {'condition' if by_condition else view.subject}"
    rows = [cells + more for cells, more in zip(body, effects, strict=True)]
    draft.show(
        "summary",
        title,
        header + later,
        rows,
        list(dict.fromkeys(footnotes)),
        main=len(rows) <= _MOST_PRINTED,
    )


def _by_measure(quantities: list[str], footnotes: list[str]) -> list[str]:
    """One footnote if it holds for every measure, and else each under its measure's name."""
    if len(set(footnotes)) == 1:
        return footnotes[:1]
    pairs = zip(quantities, footnotes, strict=True)
    return [f"{quantity}: {text}" for quantity, text in pairs if text]


def _by_condition(draft: Draft, view: View, compared: list[Compared]) -> None:
    """A row per stratum or finding, with a column per condition; for one pair, their difference."""
    columns = list(zip(*view.rows, strict=True))[:-1]
    within = [item for item in compared if item.kind.startswith("conditions_by")]
    single = len(view.rows) == 2 and bool(within)
    width = 2 + bool(within[0].pairwise.own) if single else 0
    body = []
    for stub, column in zip(
        stub_cells([[view.stratum(c[0])] for c in columns]), columns, strict=True
    ):
        found = [_interval(draft, group) for group in column]
        effect, cells = _effect(
            (pair[0], pair[1], False)
            if single and (pair := _against(within, column[0].key, column[1].key))
            else None
        )
        draft.add(
            "summary",
            (
                view.place(group) | row | (effect if i == 0 else {})
                for i, (group, (row, _)) in enumerate(zip(column, found, strict=True))
            ),
        )
        body.append([*stub, *(cell for _, cell in found), *cells[:width]])
    header = [view.strata.heading, *(row[0].condition for row in view.rows)]
    footnotes = [intervals_footnote(draft, view, [group for column in columns for group in column])]
    if single:
        (x, y), family = within[0].pairs[0], within[0].pairwise
        header += [f"{x.condition} vs {y.condition}", "p", CLASSICAL_P][:width]
        footnotes += [
            *named_tests(within[0], family.tested),
            legend([family]).replace("Adjusted", "p is adjusted"),
            family.caveat,
        ]
    title = f"{capital(view.quantity)} ({draft.ci}) by {view.subject}"
    draft.show("summary", title, header, body, footnotes, main=len(body) <= _MOST_PRINTED)
