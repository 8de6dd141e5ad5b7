"""The table that papers print: a row per model, stratum or finding, and a column per measure."""

import math
from dataclasses import dataclass

from rocstrata.inference.grid import Key
from rocstrata.report.table import Cell, capital, sentence
from rocstrata.sections.comparisons import Compared
from rocstrata.sections.draft import Draft, Row, stub_cells
from rocstrata.sections.estimates import caveat, meaning_of
from rocstrata.sections.pairwise import Pairwise, legend, sidedness
from rocstrata.sections.view import Group, View

_MOST_PRINTED = 60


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
        draft.options.confidence_level, scale=draft.options.scale
    )
    row = {
        "measure": group.key.measure,
        "estimate": group.estimate.value,
        "ci_low": low,
        "ci_high": high,
    }
    return row, draft.cells.interval(group.estimate.value, low, high, caveat(group))


def _against(compared: list[Compared], x: Key, base: Key) -> tuple[Pairwise, int, bool] | None:
    """The family and the place of a comparison, and whether it has the base first."""
    for item in compared:
        for pair in ((x, base), (base, x)):
            if pair in item.places:
                return item.pairwise, item.places[pair], pair[0] == base
    return None


def _effect(found: tuple[Pairwise, int, bool] | None) -> tuple[Row, list[Cell]]:
    if found is None:
        return {}, [Cell(), Cell()]
    family, i, turned = found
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
    ]
    return numbers | {"pvalue": row["pvalue"], "pvalue_adjusted": row["pvalue_adjusted"]}, cells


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
    later = []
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
        family = next((pair[0] for pair in found if pair), None)
        for group, cells, more, pair in zip(line, body, effects, found, strict=True):
            (row, cell), (effect, compared) = _interval(draft, group), _effect(pair)
            cells.append(cell)
            more += (
                ([Cell("Reference"), Cell()] if group is line[base] else compared) if family else []
            )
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
            later += [f"{what} ({draft.ci})", "p"]
    footnotes = [sentence(m) for a in analyzed if (m := meaning_of(a.views[0].measure))] + [
        "CI = confidence interval."
    ]
    if families:
        footnotes += [
            f"Each row is compared with {names[base]}.",
            sidedness(families[0].hypothesis),
            legend(families[:1])
            .replace("Adjusted", "p is adjusted")
            .replace("Not adjusted", "p is not adjusted"),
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


def _by_condition(draft: Draft, view: View, compared: list[Compared]) -> None:
    """A row per stratum or finding, with a column per condition; for one pair, their difference."""
    columns = list(zip(*view.rows, strict=True))[:-1]
    within = [item for item in compared if item.kind.startswith("conditions_by")]
    single = len(view.rows) == 2 and bool(within)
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
        body.append([*stub, *(cell for _, cell in found), *(cells if single else [])])
    header, footnotes = [view.strata.heading, *(row[0].condition for row in view.rows)], []
    if single:
        x, y = within[0].pairs[0]
        header += [f"{x.condition} vs {y.condition}", "p"]
        footnotes = [legend([within[0].pairwise]).replace("Adjusted", "p is adjusted")]
    title = f"{capital(view.quantity)} ({draft.ci}) by {view.subject}"
    draft.show("summary", title, header, body, footnotes, main=len(body) <= _MOST_PRINTED)
