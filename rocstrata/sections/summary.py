"""The table that papers print: a row per model, stratum or finding, and a column per measure."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rocstrata.report.table import Cell, capital, sentence
from rocstrata.results.comparisons import Summarized, Summary, Tested
from rocstrata.results.estimates import Value
from rocstrata.results.layout import Layout
from rocstrata.sections.columns import Column, reason_of, text
from rocstrata.sections.comparisons import family_in, leads_with_matrix
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimates import intervals_footnote
from rocstrata.sections.family import PrintedFamily, legend, named_tests
from rocstrata.sections.measures import caveat, meaning_of
from rocstrata.sections.methods import CLASSICAL_P

_MOST_PRINTED = 60
_OUTCOMES = {
    "n_events": "Events",
    "n_competing": "Competing",
    "n_censored": "Censored",
    "n_unverified": "Unverified",
}


@section.register
def _summary(part: Summary, draft: Draft) -> None:
    if part.shape == "strata by condition":
        _by_condition(draft, part.measures[0])
    else:
        _by_row(draft, part)


def _estimate(draft: Draft, heading: str) -> Column:
    return draft.columns.interval(heading, why=partial(caveat, draft))


def _effect_columns(
    family: PrintedFamily,
    heading: str,
    rows: Sequence[Tested],
    pick: Callable[[int], Tested | None],
) -> list[Column]:
    """The effect, its p-value and, beside one of ours, the classical one."""

    def why(row: Tested) -> str:
        return reason_of(row) if math.isnan(row["pvalue"]) else ""

    def note(row: Tested) -> str:
        both = " against ".join(family.style.number(row[f"estimate_{side}"]) for side in "xy")
        return why(row) or f"From the joint fit: {both}." * row.is_joint

    columns = [family.effect(heading, note), family.make.pvalue("p", "pvalue_adjusted", why)]
    if any(row.is_own and not why(row) for row in rows):
        columns.append(family.make.pvalue(CLASSICAL_P, "pvalue_classical_adjusted", why))
    return [column.of(pick) for column in columns]


def _by_row(draft: Draft, part: Summary) -> None:
    """Conditions, or one condition's strata. The table's lines are their places."""
    layout, values = part.measures[0].layout, part.measures[0].values
    of_strata = part.shape == "strata"
    names = [layout.stratum(value.key) if of_strata else value.key.condition for value in values]
    columns = [
        text(layout.strata.heading if of_strata else "Condition", names.__getitem__),
        draft.columns.count(
            "Negative cases and lesions" if layout.census.of_lesions else "Cases", "n"
        ).of(values.__getitem__),
    ]
    columns += _counts(draft, layout, values, of_groups=of_strata)
    for own in part.measures:
        heading = f"{capital(own.layout.quantity)} ({draft.ci})"
        columns.append(_estimate(draft, heading).of(own.values.__getitem__))
        for other in own.layout.measure.companions:
            beside = draft.columns.number(other.heading, other.column)
            columns.append(beside.of(own.values.__getitem__))
    footnotes = [sentence(meaning_of(own.layout.measure)) for own in part.measures]
    if layout.census.exclusive:
        footnotes.append("A macro value is the mean over the classes, each against the rest.")
    intervals = {own: intervals_footnote(own.layout, own.values) for own in part.measures}
    footnotes += ["CI = confidence interval.", *_by_measure(intervals)]
    families = {
        own: family_in(draft, own.layout, own.family)
        for own in part.measures
        if own.family and not leads_with_matrix(own.layout, own.family)
    }
    for own, family in families.items():
        columns += _against_reference(part, own, family)
    if first := next(iter(families.values()), None):
        tests = {own: " ".join(named_tests(own.effects.values())) for own in families}
        footnotes += [f"Each row is compared with {names[part.reference]}.", *_by_measure(tests)]
        footnotes += _by_measure({own: family.sidedness for own, family in families.items()})
        footnotes += [legend([first], "p"), *(family.caveat for family in families.values())]
    title = f"Summary by {layout.strata.subject if of_strata else 'condition'}"
    draft.show(
        "summary", title, columns, range(len(names)), footnotes, main=len(names) <= _MOST_PRINTED
    )


def _counts(
    draft: Draft, layout: Layout, values: Sequence[Value], *, of_groups: bool
) -> list[Column]:
    """What is known of each line's cases; for groups, at least how many are positive."""
    headings = {name: own for name, own in _OUTCOMES.items() if any(v.get(name) for v in values)}
    is_counted = layout.census.positives is not None and values[0]["n_positive"] is not None
    if of_groups and layout.strata.factor and is_counted:
        headings["n_positive"] = "Positive"
    return [draft.columns.count(own, name).of(values.__getitem__) for name, own in headings.items()]


def _against_reference(part: Summary, own: Summarized, family: PrintedFamily) -> list[Column]:
    what = capital(family.pairs.word) + f" in {own.layout.quantity}" * (len(part.measures) > 1)
    effect, *pvalues = _effect_columns(
        family,
        f"{what} ({family.draft.ci})",
        list(own.effects.values()),
        lambda place: own.effects.get(own.values[place].key),
    )

    def cell(place: int) -> Cell:
        return Cell("Reference") if place == part.reference else effect.cell(place)

    return [replace(effect, cell=cell), *pvalues]


def _by_measure(footnotes: dict[Summarized, str]) -> list[str]:
    """One footnote if it holds for every measure, and else each under its measure's name."""
    if len(set(footnotes.values())) == 1:
        return list(footnotes.values())
    return [f"{capital(own.layout.quantity)}: {note}" for own, note in footnotes.items() if note]


def _by_condition(draft: Draft, own: Summarized) -> None:
    """A row per stratum or finding, with a column per condition; for one pair, their difference."""
    layout, strata = own.layout, own.layout.columns
    columns = [text(layout.strata.heading, lambda place: layout.stratum(strata[place][0]))]
    if layout.strata.factor:
        size = len(layout.lines)
        widest = [
            max(own.values[i : i + size], key=lambda v: v["n"])
            for i in range(0, len(own.values), size)
        ]
        columns.append(draft.columns.count("Cases", "n").of(widest.__getitem__))
        columns += _counts(draft, layout, widest, of_groups=True)
    for number, line in enumerate(layout.lines):
        values = own.values[number :: len(layout.lines)]
        columns.append(_estimate(draft, line[0].condition).of(values.__getitem__))
    footnotes = [intervals_footnote(layout, own.values)]
    if own.family:
        family, tested = family_in(draft, layout, own.family), own.family.tested
        heading = " vs ".join(family.sides(own.family.rows[0]))
        columns += _effect_columns(family, heading, tested, lambda i: own.effects.get(strata[i][0]))
        footnotes += [*named_tests(tested), family.sidedness, legend([family], "p"), family.caveat]
    title = f"{capital(layout.quantity)} ({draft.ci}) by {layout.strata.subject}"
    draft.show(
        "summary", title, columns, range(len(strata)), footnotes, main=len(strata) <= _MOST_PRINTED
    )
