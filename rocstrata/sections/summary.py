"""The table that papers print, of several conditions, strata or findings."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rocstrata.errors import series
from rocstrata.report.table import Cell, capital, sentence
from rocstrata.results.comparisons import Summarized, Summary, Tested
from rocstrata.results.estimates import Value
from rocstrata.results.layout import Layout
from rocstrata.sections.columns import Column, reason_of, stubs, text
from rocstrata.sections.comparisons import family_in, leads_with_matrix
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimates import intervals_footnote
from rocstrata.sections.family import PrintedFamily, legend, named_tests
from rocstrata.sections.measures import by_measure, caveat, meaning_of
from rocstrata.sections.methods import CLASSICAL_P

_MOST_PRINTED = 60
_MOST_SIDE_BY_SIDE = 3  # conditions, each a column of intervals
_MOST_NAMED = 3  # measures in a title
_AS_COMPARED = "As compared"
_OWN_ESTIMATES = (
    f"{_AS_COMPARED} = the two estimates that the test is of: from the pair's joint fit, or on "
    "its shared cases."
)
_OUTCOMES = {
    "n_events": "Events",
    "n_competing": "Competing",
    "n_censored": "Censored",
    "n_unverified": "Unverified",
}


@section.register
def _summary(part: Summary, draft: Draft) -> None:
    if not part.measures:
        return
    if part.shape == "strata by condition":
        _by_condition(draft, part.measures[0])
    elif part.shape == "strata":
        _by_row(draft, part)
    elif draft.options.style == "ml":
        _compact(draft, part)
    elif len(part.measures) > 1 and len(part.measures[0].values) <= _MOST_SIDE_BY_SIDE:
        _by_measure(draft, part)
    else:
        _by_row(draft, part)


def _estimate(draft: Draft, own: Summarized, heading: str) -> Column:
    make = draft.columns_of(own.layout.measure)
    return make.interval(heading, why=partial(caveat, make.style))


def _effect_columns(family: PrintedFamily, heading: str, rows: Sequence[Tested]) -> list[Column]:
    """The effect, its p-value and, beside one of ours, the classical one."""
    columns = [
        family.effect(heading, _untested),
        family.make.pvalue("p", "pvalue_adjusted", _untested),
    ]
    if any(row.is_own and not _untested(row) for row in rows):
        columns.append(family.make.pvalue(CLASSICAL_P, "pvalue_classical_adjusted", _untested))
    return columns


def _untested(row: Tested) -> str:
    return reason_of(row) if math.isnan(row["pvalue"]) else ""


def _own_estimates(family: PrintedFamily, own: Summarized) -> list[Column]:
    """Among several partly paired models, each pair has estimates of its own."""

    def both(row: Tested) -> Cell:
        sides = (family.style.number(row[f"estimate_{side}"]) for side in "xy")
        return Cell(" vs ".join(sides), numeric=True) if row.has_own_estimates else Cell()

    return [Column(_AS_COMPARED, both)] if _has_own_estimates(own) else []


def _has_own_estimates(own: Summarized) -> bool:
    return len(own.values) > 2 and any(row.has_own_estimates for row in own.effects.values())


def _names(part: Summary) -> list[str]:
    layout, values = part.measures[0].layout, part.measures[0].values
    if part.shape == "strata":
        return [layout.stratum(value.key) for value in values]
    return [value.key.condition for value in values]


def _families(draft: Draft, part: Summary) -> dict[Summarized, PrintedFamily]:
    return {
        own: family_in(draft, own.layout, own.family)
        for own in part.measures
        if own.family and not leads_with_matrix(own.layout, own.family)
    }


def _effect_at(own: Summarized, place: int) -> Tested | None:
    return own.effects.get(own.values[place].key)


def _companions(draft: Draft, own: Summarized) -> list[Column]:
    return [
        draft.columns.number(other.heading, other.column).of(own.values.__getitem__)
        for other in own.layout.measure.companions
    ]


def _against_reference(part: Summary, own: Summarized, family: PrintedFamily) -> list[Column]:
    """Columns whose lines are the places of the values."""
    rows, pick = list(own.effects.values()), partial(_effect_at, own)
    heading = f"{capital(family.pairs.word)} ({family.draft.ci})"
    joint = [column.of(pick) for column in _own_estimates(family, own)]
    effect, *pvalues = (column.of(pick) for column in _effect_columns(family, heading, rows))

    def cell(place: int) -> Cell:
        return Cell("Reference") if place == part.reference else effect.cell(place)

    return [*joint, replace(effect, cell=cell), *pvalues]


def _title(part: Summary) -> str:
    layout = part.measures[0].layout
    quantities = list(dict.fromkeys(own.layout.timeless_quantity for own in part.measures))
    what = series(quantities)
    if len(quantities) > _MOST_NAMED:
        named = quantities[: _MOST_NAMED - 1]
        what = series([*named, f"{len(quantities) - len(named)} other measures"])
    horizons = dict.fromkeys(own.layout.when for own in part.measures if own.layout.when)
    when = f", at {series(list(horizons))}" if horizons else ""
    by = layout.strata.subject if part.shape == "strata" else "condition"
    return f"Summary of {what} by {by}{when}"


def _show(
    draft: Draft,
    part: Summary,
    columns: Sequence[Column],
    lines: Sequence[object],
    footnotes: Sequence[str],
) -> None:
    is_main, is_first = len(part.measures[0].values) <= _MOST_PRINTED, part.shape == "conditions"
    draft.show("summary", _title(part), columns, lines, footnotes, main=is_main, first=is_first)


def _meanings(part: Summary) -> list[str]:
    footnotes = [sentence(meaning_of(own.layout.measure)) for own in part.measures]
    if (strata := part.measures[0].layout.strata).shared:
        footnotes.append(
            f"Each group of {strata.heading} is set against all the {strata.shared}, and counts "
            "equally in the mean."
        )
    if part.measures[0].layout.census.exclusive:
        footnotes.append("A macro value is the mean over the classes, each against the rest.")
    return footnotes


def _of_each(
    measures: Iterable[Summarized], footnotes: Callable[[Summarized], Sequence[str]]
) -> list[str]:
    return by_measure({own.layout.quantity: footnotes(own) for own in measures})


def _of_intervals(measures: Iterable[Summarized]) -> list[str]:
    return _of_each(measures, lambda own: [intervals_footnote(own.layout, own.values)])


def _footnotes(part: Summary, families: Mapping[Summarized, PrintedFamily]) -> list[str]:
    footnotes = [*_meanings(part), "CI = confidence interval.", *_of_intervals(part.measures)]
    if not families:
        return footnotes
    return [
        *footnotes,
        f"Each is compared with {_names(part)[part.reference]}.",
        _OWN_ESTIMATES if any(map(_has_own_estimates, families)) else "",
        *_of_each(families, lambda own: named_tests(own.effects.values())),
        *_of_each(families, lambda own: [families[own].sidedness]),
        *_of_each(families, lambda own: [legend([families[own]], "p")]),
        *(family.caveat for family in families.values()),
    ]


def _sizes(draft: Draft, part: Summary, own: Summarized) -> list[Column]:
    heading = "Negative cases and lesions" if own.layout.census.of_lesions else "Cases"
    if own.layout.census.of_folds:
        heading = "Folds"
    return [
        draft.columns.count(heading, "n").of(own.values.__getitem__),
        *_counts(draft, own.layout, own.values, of_groups=part.shape == "strata"),
    ]


def _counts(
    draft: Draft, layout: Layout, values: Sequence[Value], *, of_groups: bool
) -> list[Column]:
    headings = _count_headings(layout, values, of_groups=of_groups)
    return [draft.columns.count(own, name).of(values.__getitem__) for name, own in headings.items()]


def _count_headings(layout: Layout, values: Sequence[Value], *, of_groups: bool) -> dict[str, str]:
    """What is known of each line's cases; for groups, at least how many are positive."""
    headings = {name: own for name, own in _OUTCOMES.items() if any(v.get(name) for v in values)}
    is_counted = layout.census.positives is not None and values[0]["n_positive"] is not None
    if of_groups and layout.strata.factor and is_counted:
        headings["n_positive"] = "Positive"
    return headings


def _by_row(draft: Draft, part: Summary) -> None:
    """A row per condition or stratum; with several measures, a block of such rows for each."""
    names, families = _names(part), _families(draft, part)
    layout, is_single = part.measures[0].layout, len(part.measures) == 1
    what = capital(layout.quantity) if is_single else "Estimate"
    blocks: dict[Summarized, dict[str, Column]] = {}
    kinds: list[dict[str, None]] = [{}, {}, {}]  # the headings of counts, values and comparisons
    for own in part.measures:
        estimate = _estimate(draft, own, f"{what} ({draft.ci})").of(own.values.__getitem__)
        compared = _against_reference(part, own, families[own]) if own in families else []
        groups = [_sizes(draft, part, own), [estimate, *_companions(draft, own)], compared]
        blocks[own] = {column.heading: column for group in groups for column in group}
        for headings, group in zip(kinds, groups, strict=True):
            headings.update(dict.fromkeys(column.heading for column in group))

    def cell(heading: str, line: tuple[Summarized, int]) -> Cell:
        own, place = line
        return blocks[own][heading].cell(place) if heading in blocks[own] else Cell()

    def labels(line: tuple[Summarized, int]) -> list[str]:
        return [capital(line[0].layout.quantity), names[line[1]]][is_single:]

    row_name = layout.strata.heading if part.shape == "strata" else "Condition"
    # One measure may bring a joint fit or a ratio that the first lacks. P-values stay last.
    ends = sorted(kinds[2], key=lambda own: (own in ("p", CLASSICAL_P), own != _AS_COMPARED))
    columns = stubs(["Measure", row_name][is_single:], labels)
    columns += [Column(own, partial(cell, own)) for own in (*kinds[0], *kinds[1], *ends)]
    lines = [(own, place) for own in part.measures for place in range(len(names))]
    _show(draft, part, columns, lines, _footnotes(part, families))


class _Line(NamedTuple):
    """A row of the table of measures: its cell under each condition, and any comparison."""

    label: str
    cell: Callable[[int], Cell]
    beside: Mapping[str, Cell] = {}  # by heading


def _by_measure(draft: Draft, part: Summary) -> None:
    """A column per condition. One pair's difference stands beside them, and several below."""
    names, families = _names(part), _families(draft, part)
    counts: dict[str, _Line] = {}
    lines = []
    for own in part.measures:
        cases, *outcomes = _sizes(draft, part, own)
        counts.setdefault(cases.heading, _Line(cases.heading, cases.cell))
        for column in outcomes:
            label = column.heading + f", {own.layout.when}" * bool(own.layout.when)
            counts.setdefault(label, _Line(label, column.cell))
        lines += _lines_of(draft, part, own, families.get(own))

    def beside(heading: str, line: _Line) -> Cell:
        return line.beside.get(heading, Cell())

    def under(place: int, line: _Line) -> Cell:
        return line.cell(place)

    headings = dict.fromkeys(heading for line in lines for heading in line.beside)
    columns = [
        text(f"Measure ({draft.ci})", lambda line: line.label),
        *(Column(name, partial(under, place)) for place, name in enumerate(names)),
        *(Column(heading, partial(beside, heading)) for heading in headings),
    ]
    footnotes = _footnotes(part, families)
    _show(draft, part, columns, [*counts.values(), *lines], footnotes)


def _lines_of(
    draft: Draft, part: Summary, own: Summarized, family: PrintedFamily | None
) -> list[_Line]:
    quantity = capital(own.layout.quantity)
    estimate = _Line(quantity, _estimate(draft, own, "").of(own.values.__getitem__).cell)
    below = _companions(draft, own)
    if family is None or len(own.values) > 2:
        below += _against_reference(part, own, family) if family else []
        lines = [estimate]
    else:
        lines = [_pair_line(own, family, estimate)]
    return [*lines, *(_Line(f"– {column.heading}", column.cell) for column in below)]


def _pair_line(own: Summarized, family: PrintedFamily, estimate: _Line) -> _Line:
    """The difference stands beside the two estimates that it is of."""
    (row,) = own.effects.values()
    heading = " vs ".join(family.sides(row))
    beside = {
        column.heading: column.cell(row) for column in _effect_columns(family, heading, [row])
    }
    if family.pairs.is_ratio and not beside[heading].note:
        beside[heading] = replace(beside[heading], note="A ratio.")
    return estimate._replace(beside=beside)


def _compact(draft: Draft, part: Summary) -> None:
    """As in a machine-learning paper: a row per model, a column per measure, the best in bold."""
    names = _names(part)

    def cell(own: Summarized, place: int) -> Cell:
        value, style = own.values[place], draft.style_of(own.layout.measure)
        found = _estimate(draft, own, "").cell(value)
        if spread := own.spreads.get(value.key):
            sd = style.number(spread["sd"]).removesuffix(style.unit)
            found = replace(found, text=f"{style.number(spread['mean'])} ± {sd}")
        if own.best is None or math.isnan(value["estimate"]):
            return found
        # Values that print alike are all the best.
        is_best = style.number(value["estimate"]) == style.number(own.best["estimate"])
        return replace(found, bold=is_best)

    def best_is(own: Summarized) -> list[str]:
        if (ideal := own.layout.measure.ideal) is not None:
            return [f"The best is the nearest to {ideal:g}."]
        is_lower = own.is_lower_better(draft.options.alternative)
        return [f"{'Lower' if is_lower else 'Higher'} is better."]

    columns = [text("Model", names.__getitem__)]
    columns += [Column(capital(own.layout.quantity), partial(cell, own)) for own in part.measures]
    runs = sorted({row["runs"] for own in part.measures for row in own.spreads.values()})
    with_intervals = [own for own in part.measures if len(own.spreads) < len(own.values)]
    footnotes = _meanings(part)
    if runs:
        count = f"{runs[0]} to {runs[-1]}" if len(runs) > 1 else runs[0]
        footnotes.append(
            f"Mean ± standard deviation over {count} runs, which leaves out the variation "
            "between cases."
        )
    if with_intervals:
        footnotes += [f"In brackets, the {draft.ci}.", *_of_intervals(with_intervals)]
    if len(names) > 1:
        footnotes += [
            "Bold: the best estimate, significant or not.",
            *_of_each(part.measures, best_is),
        ]
    _show(draft, part, columns, range(len(names)), footnotes)


def _by_condition(draft: Draft, own: Summarized) -> None:
    """A row per stratum or finding, with a column per condition; for one pair, their difference."""
    layout, strata = own.layout, own.layout.columns
    size, make = len(layout.lines), draft.columns_of(own.layout.measure)

    def estimate(number: int, place: int) -> Cell:
        return _estimate(draft, own, "").cell(own.values[place * size + number])

    def effect(place: int) -> Tested | None:
        return own.effects.get(strata[place][0])

    def count(column: str, place: int) -> Cell:
        found = [value.get(column) for value in own.values[place * size : (place + 1) * size]]
        known = sorted(n for n in found if n is not None and not math.isnan(n))
        ends = dict.fromkeys(make.cells.count(n).text for n in known[:1] + known[-1:])
        return Cell("–".join(ends), numeric=True)

    columns = [text(layout.strata.heading, lambda place: layout.stratum(strata[place][0]))]
    if layout.strata.factor:
        headings = {"n": "Cases"} | _count_headings(layout, own.values, of_groups=True)
        columns += [Column(heading, partial(count, name)) for name, heading in headings.items()]
    for number, keys in enumerate(layout.lines):
        columns.append(Column(keys[0].condition, partial(estimate, number)))
    footnotes = [intervals_footnote(layout, own.values)]
    if layout.strata.factor and layout.census.has_blanks:
        footnotes.append("Counts are of the cases with a score; a range spans the conditions.")
    if own.family:
        family, tested = family_in(draft, layout, own.family), own.family.tested
        heading = " vs ".join(family.sides(own.family.rows[0]))
        columns += [c.of(effect) for c in _effect_columns(family, heading, tested)]
        footnotes += [*named_tests(tested), family.sidedness]
        footnotes += [legend([family], "p"), family.caveat]
    title = f"{capital(layout.quantity)} ({draft.ci}) by {layout.strata.subject}"
    draft.show(
        "summary", title, columns, range(len(strata)), footnotes, main=len(strata) <= _MOST_PRINTED
    )
