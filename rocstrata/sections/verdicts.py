"""The sentences on the results of comparisons. The better side is named first."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rocstrata.inference.keys import Key
from rocstrata.phrases import listing, series
from rocstrata.report.content import Statement
from rocstrata.report.numbers import NumberStyle
from rocstrata.results.rows import ComparisonRow, EstimateRow
from rocstrata.sections.family import PrintedFamily
from rocstrata.sections.methods import name_of_test, with_article
from rocstrata.sections.names import the

_MOST_STATED = 3  # pairs that get a sentence each
_MOST_NAMED = 6
_ROUNDING = 1e-9

Estimates = Mapping[Key, EstimateRow]


def counts_of(row: EstimateRow | None, value: float) -> str:
    """Such as '139 of 183', if that is what the value is. A corrected one has no counts."""
    if row is None or row.fraction is None:
        return ""
    k, n = row.fraction
    return f"{k:,} of {n:,}" if n and abs(k / n - value) < _ROUNDING else ""


def evidence_of(style: NumberStyle, row: EstimateRow) -> str:
    """What follows one estimate in parentheses: its counts and its interval."""
    parts = [counts_of(row, row.estimate), style.limits(row.ci_low, row.ci_high)]
    return "; ".join(filter(None, parts))


def with_evidence(style: NumberStyle, row: EstimateRow) -> str:
    evidence = evidence_of(style, row)
    return f"{style.number(row.estimate)} ({evidence})" if evidence else style.number(row.estimate)


def verdict(
    family: PrintedFamily,
    row: ComparisonRow,
    estimates: Estimates,
    scope: str = "",
    topics: Sequence[str] = (),
) -> Statement:
    """The sentence on one tested pair."""
    values = {row.key: row.estimate_x, row.versus: row.estimate_y}
    if row.over_sites:
        values = {key: estimates[key].estimate for key in values}
    first, second = _better_first(family, row, values)
    text = _claim(family, row, first, second)

    parts = []
    if not row.over_sites:
        numbers = []
        for key in (first, second):
            counts = counts_of(estimates.get(key), values[key])
            numbers.append(family.style.number(values[key]) + (f" [{counts}]" if counts else ""))
        parts.append(" vs ".join(numbers))
        if row.has_own_estimates and len(family.layout.overall) > 2:
            parts[0] += " in their joint fit" if row.is_joint else " on their shared cases"
    parts += [_effect(family, row, is_as_named=first == row.key), _pvalue(family, row)]
    # A label in lower case is an ordinary word, which can take a capital.
    words = [label for label in family.draft.options.labels.new.values() if label.islower()]
    names = tuple(f"{side} " for side in family.sides(row) if side not in words)
    steps, opens_with_name = list(family.steps([row])), text.startswith(names)
    statement = Statement(text, "; ".join(parts), scope, topics, steps, opens_with_name)
    return _with_shorter_forms(statement, family, row, first, second)


def _with_shorter_forms(
    statement: Statement, family: PrintedFamily, row: ComparisonRow, first: Key, second: Key
) -> Statement:
    """After a sentence on the same two models in the same order, their names can go."""
    pair, quantity = f"{first.condition} before {second.condition}", family.short_quantity
    won, drew, kept_up = f"{pair}: better", f"{pair}: no different", f"{pair}: non-inferior"
    is_shown = family.style.is_significant(row.pvalue_adjusted)
    if is_shown and family.pairs.hypothesis.margin and family.pairs.of_conditions:
        shorter = f"it was also non-inferior in {quantity}"
        return replace(statement, gist=kept_up, shorter={kept_up: shorter})
    if not _is_of_models(family) or family.is_one_sided:
        return statement
    if not is_shown:
        shorter = f"the two {family.compared} did not differ significantly in {quantity}"
        return replace(statement, gist=drew, shorter={drew: shorter})
    if family.pairs.measure.ideal is not None:
        return statement
    comparative = "higher" if family.pairs.measure.higher_is_better else "lower"
    return replace(statement, gist=won, shorter={won: f"it also had a {comparative} {quantity}"})


def _is_of_models(family: PrintedFamily) -> bool:
    """A sentence can say that a model "had" an AUC, but not that a subgroup or a modality did."""
    return family.pairs.of_conditions and not family.names.of_readers


def _better_first(
    family: PrintedFamily, row: ComparisonRow, values: Mapping[Key, float]
) -> tuple[Key, Key]:
    """A one-sided test names first the side that it is meant to show better."""
    measure, is_second = family.pairs.measure, False
    if family.is_one_sided:
        is_second = family.favors_second
    elif measure.ideal is not None:
        is_second = measure.merit(values[row.versus]) > measure.merit(values[row.key])
    elif row.effect.value != family.pairs.null:
        is_second = (row.effect.value > family.pairs.null) != measure.higher_is_better
    return (row.versus, row.key) if is_second else (row.key, row.versus)


def _claim(family: PrintedFamily, row: ComparisonRow, first: Key, second: Key) -> str:
    a, b, quantity = family.spoken(first), family.spoken(second), family.short_quantity
    is_shown, ideal = family.style.is_significant(row.pvalue_adjusted), family.pairs.measure.ideal
    is_of_models = _is_of_models(family)
    if family.pairs.hypothesis.margin:
        if is_shown:
            return f"{a} was non-inferior to {b} in {quantity}"
        text = f"non-inferiority of {a} to {b} in {quantity} was not shown"
        _, low, high = row.reported_effect
        null, alternative = family.pairs.null, family.pairs.hypothesis.alternative
        is_beyond = high < null if alternative == "greater" else low > null
        return f"{text}, and the whole CI lay beyond the margin" if is_beyond else text
    is_x_higher = row.effect.value > family.pairs.null
    if family.is_one_sided:
        is_x_higher = family.pairs.hypothesis.alternative == "greater"
    comparative = "higher" if is_x_higher == (first == row.key) else "lower"
    if not is_shown and family.is_one_sided:
        return f"{the(quantity)} was not significantly {comparative} for {a} than for {b}"
    if not is_shown and is_of_models:
        return f"{a} did not differ significantly from {b} in {quantity}"
    if not is_shown:
        return f"{the(quantity)} did not differ significantly between {a} and {b}"
    if ideal is not None and not family.is_one_sided:
        # The test is of the difference, and not of the distance from the ideal.
        closer = f"closer to its ideal of {ideal:g}"
        return f"{the(quantity)} was {comparative} for {a} than for {b}, and {closer}"
    if is_of_models:
        return f"{a} had a {comparative} {quantity} than {b}"
    return f"{the(quantity)} was {comparative} for {a} than for {b}"


def _effect(family: PrintedFamily, row: ComparisonRow, *, is_as_named: bool) -> str:
    """It keeps the direction of the tables, and says so where the sentence has the other."""
    style, (value, low, high) = family.style.of_differences, row.reported_effect
    word = f"mean {family.word}" if row.over_sites else family.word
    if not is_as_named:
        word += f" [{family.order(row)}]"
    parts = [f"{word} {style.in_words(value)}", style.limits(low, high, family.pairs.null)]
    return ", ".join(filter(None, parts))


def _pvalue(family: PrintedFamily, row: ComparisonRow) -> str:
    text = family.style.p_equals(row.pvalue_adjusted)
    if family.is_adjusted:
        text = f"adjusted {text}"
    if family.is_one_sided:
        text = f"one-sided {text}"
    return f"margin {family.margin}; {text}" if family.pairs.hypothesis.margin else text


def of_models(
    family: PrintedFamily, estimates: Estimates, scope: str, topics: Sequence[str]
) -> Iterator[Statement]:
    """A sentence for each of a few pairs; for many, the best against the next, and a count."""
    rows, measure = family.tested, family.pairs.measure
    has_reference = len({row.versus for row in rows}) == 1
    if family.has_standalone or len(rows) <= _MOST_STATED:
        best_first = sorted(
            rows,
            key=lambda row: sorted(-measure.merit(x) for x in (row.estimate_x, row.estimate_y)),
        )
        yield from (verdict(family, row, estimates, scope, topics) for row in best_first)
        return
    keys = dict.fromkeys(key for row in rows for key in (row.key, row.versus))
    best, second, *_ = sorted(keys, key=lambda key: -measure.merit(estimates[key].estimate))
    closest = [row for row in rows if best in (row.key, row.versus)]
    closest.sort(key=lambda row: second not in (row.key, row.versus))
    yield the_best(family, estimates[best], len(keys), scope, topics)
    if closest[0].key == best or not has_reference:
        yield verdict(family, closest[0], estimates, scope, topics)
    yield _against_reference(family, scope) if has_reference else _count(family, scope, topics)


def the_best(
    family: PrintedFamily,
    row: EstimateRow,
    among: int,
    scope: str,
    topics: Sequence[str],
    tied: Sequence[Key] = (),
) -> Statement:
    measure, quantity = family.pairs.measure, family.short_quantity
    best = f"the {'highest' if measure.higher_is_better else 'lowest'} {quantity}"
    if measure.ideal is not None:
        best = f"the {quantity} closest to {measure.ideal:g}"
    tested = "tested " if among < len(family.layout.compared) else ""
    leaders = series([*map(family.spoken, (row.key, *tied))])
    if len(tied) >= _MOST_NAMED:
        leaders = f"{family.spoken(row.key)} and {len(tied)} others"
    verb = "shared" if tied else "had"
    text = f"of the {among} {tested}{family.compared}, {leaders} {verb} {best}"
    evidence = [family.style.number(row.estimate), "" if tied else evidence_of(family.style, row)]
    return Statement(text, "; ".join(filter(None, evidence)), scope, topics)


def _against_reference(family: PrintedFamily, scope: str) -> Statement:
    """Which of many models differ from the reference, or are non-inferior to it."""
    pairs, rows, quantity = family.pairs, family.tested, family.short_quantity
    by_verdict: dict[str, list[str]] = {}
    for row in family.significant:
        claim = f"had a significantly {'higher' if row.effect.value > pairs.null else 'lower'}"
        if pairs.hypothesis.margin:
            claim = "met the non-inferiority margin in"
        by_verdict.setdefault(claim, []).append(family.spoken(row.key))
    clauses = [
        f"{len(names)} {claim} {quantity} ({listing(names, most=_MOST_NAMED, quote=False)})"
        for claim, names in by_verdict.items()
    ]
    if [len(names) for names in by_verdict.values()] == [len(rows)]:
        clauses = [f"all {claim} {quantity}" for claim in by_verdict]
    outcome = series(clauses) if clauses else f"none {_passed(family)} in {quantity}"
    text = f"of the {len(rows)} {family.compared} compared with {family.spoken(rows[0].versus)}"
    text += f", {outcome}{_after_adjustment(family)}"
    return Statement(text, scope=scope, methods=list(family.steps(rows)))


def _count(family: PrintedFamily, scope: str, topics: Sequence[str]) -> Statement:
    """How many of a family's pairs are significant."""
    among = f"{len(family.tested):,} pairs of {family.compared}"
    if family.pairs.kind == "conditions_by_task":
        among = f"{len(family.tested):,} comparisons within single {family.names.strata}"
    elif factor := family.rows[0].key.factor:
        among += f" by {family.draft.options.labels(factor)}"
    elif len(family.tested) < len(family.rows):
        among = f"{len(family.tested):,} tested pairs of {family.compared}"
    number = "all" if family.significant == family.tested else len(family.significant) or "none"
    passed = f"{number} {_passed(family)} in {family.short_quantity}"
    text = f"of the {among}, {passed}{_after_adjustment(family)}"
    return Statement(text, "", scope, topics, list(family.steps(family.tested)))


def _passed(family: PrintedFamily) -> str:
    if family.pairs.hypothesis.margin:
        return "met the non-inferiority margin"
    return "showed a significant difference"


def _after_adjustment(family: PrintedFamily) -> str:
    return " after adjustment" if family.is_adjusted else ""


def _strongest(family: PrintedFamily) -> list[ComparisonRow]:
    return sorted(family.significant, key=lambda row: row.pvalue)[:_MOST_STATED]


def of_groups(
    family: PrintedFamily, estimates: Estimates, scope: str, topics: Sequence[str]
) -> Iterator[Statement]:
    """The one comparison of two groups; or a count, and the strongest of the significant pairs."""
    rows = family.tested
    if len(rows) > 1:
        rows = _strongest(family)
        topics = [*topics, "pairs"]
        # Subgroups have had their test of homogeneity, which says more than a count.
        has_overall_test = family.layout.strata.factor and not family.is_one_sided
        if len(rows) == 1 and not family.pairs.hypothesis.margin:
            only = verdict(family, rows[0], estimates, scope, topics)
            lead = f"of {len(family.tested):,} pairs, one differed significantly"
            yield replace(only, text=f"{lead}: {only.text}")
            return
        if not has_overall_test or len(rows) < len(family.significant):
            yield _count(family, scope, topics)
    yield from (verdict(family, row, estimates, scope, topics) for row in rows)


def within_findings(
    family: PrintedFamily, estimates: Estimates, scope: str, topics: Sequence[str]
) -> Iterator[Statement]:
    """A count, and the strongest of the significant comparisons."""
    yield _count(family, scope, topics)
    for row in _strongest(family):
        statement = verdict(family, row, estimates, scope, topics)
        finding = family.draft.options.labels(str(row.key.task))
        yield replace(statement, text=f"{statement.text} for {finding}", gist="", shorter={})


def warn_of_verdicts(family: PrintedFamily) -> None:
    """Where the small-sample test and the classical one disagree on a pair of models."""
    rows = [row for row in family.tested if row.is_small_sample]
    if pairs := list(filter(None, (_disagreement(family, row) for row in rows))):
        family.draft.warn(
            f"In {family.quantity}, the small-sample test and the classical test disagree for "
            f"{listing(pairs, most=3, quote=False)}. With few errors or few clusters, neither "
            "test is exact, and the classical one tends to reject too often. "
            "Report both. For classical tests throughout, pass --inference classical."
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
        if differ and not math.isnan(classical):
            return (
                f"{family.name(row)} ({kind}{style.p_equals(small_sample)}, against "
                f"{style.p_equals(classical)} by {with_article(name_of_test(row))})"
            )
    return ""
