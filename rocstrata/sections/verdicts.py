"""What families of pairwise tests come to, in sentences and in warnings."""

import math
from collections.abc import Sequence

from rocstrata.phrases import listing
from rocstrata.results.rows import ComparisonRow
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import SMALL_SAMPLE_TEST, name_of_classical_test

_MOST_NAMED = 4
_SIDES = {"two-sided": "to differ from", "greater": "above", "less": "below"}


def state_pairs(families: Sequence[PrintedFamily], noun: str) -> None:
    """The one comparison; or how many of several are significant, and the strongest of those."""
    tested = [(family, row) for family in families for row in family.pairs.tested]
    if not tested:
        return
    first, draft = families[0], families[0].draft
    if len(tested) == 1:
        draft.state(_verdict(*tested[0]))
        return
    before = sum(len(family.significant_unadjusted) for family in families)
    after = sum(len(family.significant) for family in families)
    verdict = "met the margin" if first.pairs.hypothesis.margin else "differed significantly"
    text = f"Of {len(tested)} pairs of {noun}, {before or 'none'} {verdict} in {first.quantity}"
    if after < before:
        text += f", and {after or 'none'} after adjustment"
    draft.state(f"{text}.")
    if len(families) == 1:
        for row in sorted(first.significant, key=lambda row: row.pvalue)[:_MOST_NAMED]:
            draft.state(_verdict(first, row))


def _verdict(family: PrintedFamily, row: ComparisonRow) -> str:
    style, pairs = family.style, family.pairs
    first, second = family.sides(row)
    x = f"{first} ({style.number(row.estimate_x)})"
    y = f"{second} ({style.number(row.estimate_y)})"
    where = f"In {family.quantity}"
    if within := family.within(row):
        where += f" for {within}"
    if row.is_joint:
        where += " by their joint fit"
    gap, p = style.of_differences.interval(*row.reported_effect, pairs.null), _pvalue(family, row)
    is_shown = style.is_significant(row.pvalue_adjusted)
    if margin := pairs.hypothesis.margin:
        new, standard = family.draft.new_and_standard(x, y)
        effect = family.word
        if new != x:
            effect += f", {first} {'over' if pairs.is_ratio else 'minus'} {second},"
        return (
            f"{where}, {new} is {'shown' if is_shown else 'not shown'} non-inferior to {standard} "
            f"at a margin of {style.margin(margin)}: the {effect} is {gap}, {p}."
        )
    if not is_shown:
        side = _SIDES[pairs.hypothesis.alternative]
        return f"{where}, {x} is not shown {side} {y}: the {family.word} is {gap}, {p}."
    if pairs.is_ratio:
        return f"{where}, the ratio of {x} to {y} is {gap}, {p}."
    difference, low, high = row.reported_effect
    if difference < 0:
        x, y, gap = y, x, style.of_differences.interval(-difference, -high, -low)
    return f"{where}, {x} is above {y} by {gap}, {p}."


def _pvalue(family: PrintedFamily, row: ComparisonRow) -> str:
    text = family.style.p_equals(row.pvalue_adjusted)
    if family.is_adjusted:
        text = f"adjusted {text}"
    if not row.is_small_sample:
        return text
    classical = row.pvalue_classical_adjusted
    if math.isnan(classical):
        return f"{text} by {SMALL_SAMPLE_TEST}"
    name = "DeLong's" if row.record and row.record.key == "delong" else "the classical test"
    return f"{text} by {SMALL_SAMPLE_TEST} ({family.style.p_equals(classical)} by {name})"


def warn_of_verdicts(family: PrintedFamily) -> None:
    """Where the small-sample test and the classical one disagree on a pair of conditions."""
    pairs = list(filter(None, (_disagreement(family, row) for row in family.small_sample)))
    if pairs:
        family.draft.warn(
            f"In {family.quantity}, {SMALL_SAMPLE_TEST} and the classical one give different "
            f"verdicts for {listing(pairs, most=3, quote=False)}. With few errors or few clusters, "
            "the classical test can reject too often, and ours has less power. Report both; "
            "--inference classical gives the classical one throughout."
        )


def _disagreement(family: PrintedFamily, row: ComparisonRow) -> str:
    """The pair with its two p-values, if they fall on different sides of the level."""
    style, kind = family.style, "adjusted " if family.is_adjusted else ""
    pvalues = [(kind, row.pvalue_adjusted, row.pvalue_classical_adjusted)]
    if family.pairs.kind == "conditions":
        # The main comparison is also read without its adjustment.
        pvalues.insert(0, ("", row.pvalue, row.pvalue_classical))
    for kind, small_sample, classical in pvalues:
        differ = style.is_significant(small_sample) != style.is_significant(classical)
        if differ and row.record and not math.isnan(classical):
            return (
                f"{family.name(row)} ({kind}{style.p_equals(small_sample)}, against "
                f"{style.p_equals(classical)} by {name_of_classical_test(row.record)})"
            )
    return ""


def warn_of_direction(family: PrintedFamily) -> None:
    """A margin makes a test one-sided, so the order of each pair decides what is shown."""
    options, pairs = family.draft.options, family.pairs
    # A reference gives a direction only to the pairs that it is in.
    seconds = {
        row.versus.condition if pairs.of_conditions else row.versus.group for row in pairs.tested
    }
    is_directed = pairs.hypothesis.margin or options.co_primary
    if not (is_directed and seconds - {options.reference}):
        return
    option, claim = "--co-primary", "superior"
    if pairs.hypothesis.margin:
        option, claim = "--margin", "non-inferior"
    claims = []
    for row in pairs.tested:
        new, standard = family.draft.new_and_standard(*family.sides(row))
        claims.append(f"'{new}' is {claim} to '{standard}'")
    where = "" if options.reference is None else f" {family.title}"
    family.draft.warn(
        f"{option} has no --reference{where}, so the file's order set the direction: the test is "
        f"whether {listing(claims, most=3, quote=False)}. Pass --reference NAME for the standard "
        "that the others must match."
    )
