"""What families of pairwise tests come to, in sentences and in warnings."""

import math
from collections.abc import Sequence

from rocstrata.errors import Caution, listing
from rocstrata.results.comparisons import Tested
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import OWN_TEST, TESTS

_MOST_NAMED = 4
_SIDES = {"two-sided": "to differ from", "greater": "above", "less": "below"}


def pair_statements(families: Sequence[PrintedFamily], noun: str) -> list[str]:
    """The one comparison; or those of several that are significant, and how many they are."""
    tested = [(family, row) for family in families for row in family.pairs.tested]
    if len(tested) < 2:
        return [_verdict(*pair) for pair in tested]
    first = families[0]
    found = sum(len(family.significant("pvalue")) for family in families)
    held = sum(len(family.significant()) for family in families)
    verdict = "met the margin" if first.pairs.hypothesis.margin else "differed significantly"
    text = f"Of {len(tested)} pairs of {noun}, {found or 'none'} {verdict} in {first.quantity}"
    if held < found:
        text += f", and {held or 'none'} after adjustment"
    named = [] if len(families) > 1 else sorted(first.significant(), key=lambda row: row["pvalue"])
    return [f"{text}.", *(_verdict(first, row) for row in named[:_MOST_NAMED])]


def _verdict(family: PrintedFamily, row: Tested) -> str:
    style, pairs = family.style, family.pairs
    first, second = family.sides(row)
    x = f"{first} ({style.number(row['estimate_x'])})"
    y = f"{second} ({style.number(row['estimate_y'])})"
    where = f"In {family.quantity}" + (f" for {within}" if (within := family.within(row)) else "")
    where += " by their joint fit" * row.is_joint
    gap, p = style.of_differences.interval(*row.shown, pairs.null), _pvalue(family, row)
    is_shown = style.is_significant(row["pvalue_adjusted"])
    if margin := pairs.hypothesis.margin:
        if family.draft.options.alternative == "less":
            x, y = y, x
        return (
            f"{where}, {x} is {'shown' if is_shown else 'not shown'} non-inferior to {y} at a "
            f"margin of {style.margin(margin)}: the {pairs.word} is {gap}, {p}."
        )
    if not is_shown:
        side = _SIDES[pairs.hypothesis.alternative]
        return f"{where}, {x} is not shown {side} {y}: the {pairs.word} is {gap}, {p}."
    if pairs.is_ratio:
        return f"{where}, the ratio of {x} to {y} is {gap}, {p}."
    effect, low, high = row.shown
    if effect < 0:
        x, y, gap = y, x, style.of_differences.interval(-effect, -high, -low)
    return f"{where}, {x} is above {y} by {gap}, {p}."


def _pvalue(family: PrintedFamily, row: Tested) -> str:
    text = "adjusted " * family.is_adjusted + family.style.p_equals(row["pvalue_adjusted"])
    if not row.is_own:
        return text
    classical = row["pvalue_classical_adjusted"]
    if math.isnan(classical):
        return f"{text} by {OWN_TEST}"
    name = "DeLong's" if row.method and row.method.key == "delong" else "the classical test"
    return f"{text} by {OWN_TEST} ({family.style.p_equals(classical)} by {name})"


def warn_of_verdicts(family: PrintedFamily, *, headline: bool) -> None:
    """Where our own test and the classical one disagree on a pair of conditions."""
    style, found = family.style, []
    for row in family.own:
        for suffix in ("", "_adjusted") if headline else ("_adjusted",):
            ours, classical = row[f"pvalue{suffix}"], row[f"pvalue_classical{suffix}"]
            differs = style.is_significant(ours) != style.is_significant(classical)
            if differs and classical >= 0 and row.method:
                adjusted = "adjusted " if suffix and family.is_adjusted else ""
                found.append(
                    f"{family.name(row)} ({adjusted}{style.p_equals(ours)}, against "
                    f"{style.p_equals(classical)} by {TESTS[row.method.key].name})"
                )
                break
    if found:
        text = (
            f"In {family.quantity}, {OWN_TEST} and the classical one give different verdicts for "
            f"{listing(found, most=3, quote=False)}. With few errors or few clusters, the "
            "classical test can reject too often, and ours has less power. Report both; "
            "--inference classical gives the classical one throughout."
        )
        family.draft.notes.append(Caution(text))


def warn_of_direction(family: PrintedFamily) -> None:
    """A margin makes a test one-sided, so the order of each pair decides what is shown."""
    options, notes = family.draft.options, family.draft.notes
    # A reference gives a direction only to the pairs that it is in.
    seconds = {
        row.versus.condition if family.pairs.of_conditions else row.versus.group
        for row in family.pairs.tested
    }
    is_directed = family.pairs.hypothesis.margin or options.co_primary
    if not (is_directed and seconds - {options.reference}):
        return
    order = -1 if options.alternative == "less" else 1
    pairs = (family.sides(row)[::order] for row in family.pairs.tested)
    option, claim = (
        ("--margin", "non-inferior")
        if family.pairs.hypothesis.margin
        else ("--co-primary", "superior")
    )
    claims = [f"'{first}' is {claim} to '{second}'" for first, second in pairs]
    where = "" if options.reference is None else f" {family.title}"
    text = (
        f"{option} has no --reference{where}, so the file's order set the direction: the test is "
        f"whether {listing(claims, most=3, quote=False)}. Pass --reference NAME for the standard "
        "that the others must match."
    )
    notes.append(Caution(text))
