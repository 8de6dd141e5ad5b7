"""From --threshold to each reading's cut-off: a number, one for each condition, or a rule."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rocstrata.arrays import Floats, at_or_above
from rocstrata.errors import InputError, check_fraction
from rocstrata.inference.sample import Sample
from rocstrata.io.labels import find_label, plain_label
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.limits import check_limit
from rocstrata.measures.measure import Measure
from rocstrata.options import Options
from rocstrata.options.values import exact, number
from rocstrata.phrases import listing
from rocstrata.results.estimates import OffScale
from rocstrata.results.layout import Cutoff
from rocstrata.roc.cutoffs import AIMS, CutoffRule

_MOST_TIES = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class ChosenCutoff(Cutoff):
    values: Mapping[Reading, float]  # as the file's scores are
    chosen_on: Mapping[Reading, int] = field(default_factory=dict)
    # Of sensitivity and specificity, where the rule chose on the evaluated cases themselves.
    optimism: Mapping[Reading, tuple[float, float]] = field(default_factory=dict)
    corrected: Mapping[Reading, Floats] = field(default_factory=dict)
    tied: Mapping[Reading, Floats] = field(default_factory=dict)  # others that are as good

    @property
    def by_condition(self) -> dict[str, float]:
        return {reading.condition: value for reading, value in self.values.items()}

    def applied_to(self, measure: Measure, reading: Reading) -> Measure:
        optimism = self.optimism.get(reading, (0.0, 0.0))
        return replace(
            measure, threshold=self.values[reading], sign=reading.sign, optimism=optimism
        )


def cutoffs_of(
    cases: Cases, options: Options, whole: Callable[[Reading], Sample], tuning: Cases | None = None
) -> list[ChosenCutoff]:
    """`whole` ranks a reading's cases, and `tuning` holds those of --choose-on."""
    texts = list(dict.fromkeys(options.threshold))
    check_limit("cut-offs", len(texts), "Pass fewer --threshold.")
    if not texts and are_calls(cases):
        return [ChosenCutoff("1", values={r: float(r.sign > 0) for r in cases.readings})]
    cutoffs, named = [], list[dict[str, float]]()
    for text in texts:
        name, equals, value = (part.strip() for part in text.rpartition("="))
        if rule := _rule_in(text, cases):
            cutoffs.append(_by_rule(rule, cases, options, whole, tuning))
        elif equals:
            condition = _condition(options.labels.original(name), cases)
            if not named or condition in named[-1]:
                named.append({})
            named[-1][condition] = _number(value, cases)
        else:
            cut = _number(text, cases)
            cutoffs.append(ChosenCutoff(exact(cut), values=dict.fromkeys(cases.readings, cut)))
    cutoffs = _with_named(cutoffs, named, cases)
    if tuning is not None and not any(cutoff.rule for cutoff in cutoffs):
        raise InputError("--choose-on needs a rule to choose by, such as --threshold youden.")
    return cutoffs


def _with_named(
    cutoffs: list[ChosenCutoff], named: list[dict[str, float]], cases: Cases
) -> list[ChosenCutoff]:
    """Add those with a value for each condition. The first plain one serves the rest."""
    plain = next((cutoff for cutoff in cutoffs if not cutoff.rule), None)
    for by_condition in named:
        rest = [condition for condition in cases.conditions if condition not in by_condition]
        if rest and plain is None:
            raise InputError(
                f"{listing(rest)} has no cut-off. Pass --threshold NAME=X for each, or one plain "
                "--threshold X for the rest."
            )
        values = dict(plain.values) if plain else {}
        for reading in cases.readings:
            if reading.condition in by_condition:
                values[reading] = by_condition[reading.condition]
        label = ", ".join(dict.fromkeys(f"{r.condition} = {exact(v)}" for r, v in values.items()))
        if rest:
            cutoffs = [cutoff for cutoff in cutoffs if cutoff is not plain]
        cutoffs = [*cutoffs, ChosenCutoff(label, values=values)]
    return cutoffs


def off_scale(cutoff: ChosenCutoff) -> OffScale | None:
    """The conditions whose scores, over all findings, readers and runs, lie to one side of it."""
    if cutoff.rule:
        return None
    by_condition: dict[str, list[Reading]] = {}
    for reading in cutoff.values:
        by_condition.setdefault(reading.condition, []).append(reading)
    ranges = {}
    for condition, readings in by_condition.items():
        ends = [
            reading.sign * end.reduce(reading.score, initial=np.nan)
            for reading in readings
            for end in (np.fmin, np.fmax)
        ]
        low, high = np.fmin.reduce(ends), np.fmax.reduce(ends)
        cut = cutoff.values[readings[0]]
        # A constant baseline gives one call wherever the cut-off is.
        if low < high and (cut < low or not at_or_above(np.array([high]), cut)[0]):
            ranges[condition] = float(low), float(high)
    return OffScale(cutoff, ranges) if ranges else None


def with_cutoffs(
    measures: Sequence[Measure], cutoffs: Sequence[ChosenCutoff]
) -> list[tuple[Measure, ChosenCutoff | None]]:
    """Each measure, once for each cut-off if it needs one."""
    pairs: list[tuple[Measure, ChosenCutoff | None]] = []
    for measure in measures:
        if "threshold" in measure.needs:
            pairs += [(measure, cutoff) for cutoff in cutoffs]
        else:
            pairs.append((measure, None))
    return pairs


def shortest(reading: Reading, threshold: float) -> float:
    """With as few digits as, typed back, call the same cases positive."""
    wanted = at_or_above(reading.score, reading.sign * threshold)
    for digits in range(6, 17):
        rounded = float(f"{threshold:.{digits}g}")
        if np.array_equal(at_or_above(reading.score, reading.sign * rounded), wanted):
            return rounded
    return threshold


def are_calls(cases: Cases) -> bool:
    """Whether every score is a yes or a no."""
    if cases.outcome != "binary" or cases.exclusive or cases.horizon == math.inf:
        return False

    def is_call(score: Floats) -> bool:
        return bool(((score == 0) | (np.abs(score) == 1) | np.isnan(score)).all())

    scores = [reading.score for reading in cases.readings]
    if not all(is_call(score[:100]) for score in scores):
        return False
    known = [score for score in scores if not np.isnan(score).all()]
    return all(is_call(score) and np.nanmax(score) - np.nanmin(score) <= 1 for score in known)


def _rule_in(text: str, cases: Cases) -> CutoffRule | None:
    if text.casefold() == "youden":
        return CutoffRule("youden")
    name, _, value = (part.strip() for part in text.rpartition("="))
    if name.casefold() not in AIMS or name in cases.conditions:
        return None
    target = _number(value, cases)
    check_fraction(f"The {name} in --threshold", target)
    return CutoffRule(name.casefold(), target)


def _condition(name: str, cases: Cases) -> str:
    """By its own name, or by that of its column."""
    columns = cases.columns.get("score", [])
    known = list(dict.fromkeys([*cases.conditions, *columns]))
    matched = known[find_label(name, known, "the conditions (--threshold)")]
    return matched if matched in cases.conditions else cases.conditions[columns.index(matched)]


def _number(text: str, cases: Cases) -> float:
    try:
        value = cases.levels[key] if (key := plain_label(text)) in cases.levels else number(text)
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise InputError(
            "--threshold takes a number, NAME=X, youden, sensitivity=0.9 or specificity=0.9, "
            f"not '{text}'."
        )
    return value


def _by_rule(
    rule: CutoffRule,
    cases: Cases,
    options: Options,
    whole: Callable[[Reading], Sample],
    tuning: Cases | None,
) -> ChosenCutoff:
    if tuning is None:
        samples = {reading.key: whole(reading) for reading in cases.readings}
    else:
        samples = {r.key: r.outcome.sample(tuning.cohort, r.score) for r in tuning.readings}
    values, sizes, optimism, corrected, tied = {}, {}, {}, {}, {}
    for reading in cases.readings:
        sample = samples.get(reading.key)
        if sample is None or not min(sample.unit_counts):
            where = "" if tuning is None else " among the rows of --choose-on"
            raise InputError(
                f"'{reading.task or reading.condition}' lacks a class{where}, so no cut-off can "
                "be chosen for it."
            )
        values[reading] = rule.choose(sample) * reading.sign
        tied[reading] = rule.ties(sample)[:_MOST_TIES] * reading.sign
        sizes[reading] = sample.cohort.total(sample.rows)
        if tuning is None:
            apparent, corrected[reading] = rule.shares(sample, options.seed)
            optimism[reading] = tuple((apparent - corrected[reading]).tolist())
    label = f"{rule.aim}={rule.target:g}" if rule.target else rule.aim
    return ChosenCutoff(
        label,
        label,
        is_corrected=tuning is None,
        values=values,
        chosen_on=sizes,
        optimism=optimism,
        corrected=corrected,
        tied=tied,
    )
