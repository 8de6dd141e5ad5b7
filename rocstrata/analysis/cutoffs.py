"""From --threshold to each reading's cut-off: a number, one for each condition, or a rule."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rocstrata.arrays import Bools, Floats, at_or_above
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
    yes_no: Collection[Reading] = ()  # the readings that it does not cut, since a yes is positive

    @property
    def by_condition(self) -> dict[str, float]:
        return {r.condition: value for r, value in self.values.items() if r not in self.yes_no}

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
    yes_no = {reading: float(reading.sign > 0) for reading in _yes_no_readings(cases, options)}
    if len(yes_no) == len(cases.readings):
        if not texts:
            return [ChosenCutoff("1", is_decision=True, values=yes_no, yes_no=yes_no)]
        yes_no = {}  # there is nothing else that the cut-off could be meant for
    cutoffs, named = [], list[dict[str, float]]()
    for text in texts:
        name, equals, value = (part.strip() for part in text.rpartition("="))
        if rule := _rule_in(text, cases):
            cutoffs.append(_by_rule(rule, cases, options, whole, tuning, yes_no))
        elif equals:
            condition = _condition(name, cases)
            if not named or condition in named[-1]:
                named.append({})
            named[-1][condition] = _number(value, cases)
        else:
            cut = _number(text, cases)
            values = dict.fromkeys(cases.readings, cut) | yes_no
            cutoffs.append(ChosenCutoff(exact(cut), values=values, yes_no=yes_no))
    cutoffs = _with_named(cutoffs, named, cases, yes_no)
    if options.indeterminate != "exclude":
        _check_indeterminate(cutoffs, options.indeterminate)
    if tuning is not None and not any(cutoff.rule for cutoff in cutoffs):
        raise InputError("--choose-on needs a rule to choose by, such as --threshold youden.")
    return cutoffs


def _check_indeterminate(cutoffs: Sequence[ChosenCutoff], side: str) -> None:
    """Such results tie with the last score on their side, so a cut-off must not lie beyond it."""
    for cutoff in cutoffs:
        for reading, value in cutoff.values.items():
            if reading.is_indeterminate is None:
                continue
            predicted = predicts_positive(reading, value)[reading.is_indeterminate]
            if (predicted != (side == "positive")).any():
                raise InputError(
                    f"At the cut-off {cutoff.label}, no result of '{reading.condition}' is {side}, "
                    "so the indeterminate ones cannot be. Pass a --threshold among its scores."
                )


def _with_named(
    cutoffs: list[ChosenCutoff],
    named: list[dict[str, float]],
    cases: Cases,
    yes_no: Mapping[Reading, float],
) -> list[ChosenCutoff]:
    """Add those with a value for each condition. The first plain one serves the rest."""
    plain = next((cutoff for cutoff in cutoffs if not cutoff.rule), None)
    scored = [reading for reading in cases.readings if reading not in yes_no]
    for by_condition in named:
        rest = list(dict.fromkeys(r.condition for r in scored if r.condition not in by_condition))
        if rest and plain is None:
            raise InputError(
                f"{listing(rest)} has no cut-off. Pass --threshold NAME=X for each, or one plain "
                "--threshold X for the rest."
            )
        known = plain.values if plain else {}
        values = {
            reading: by_condition.get(reading.condition, known.get(reading, math.nan))
            for reading in cases.readings
        }
        label = ", ".join(dict.fromkeys(f"{r.condition} = {exact(values[r])}" for r in scored))
        if rest:
            cutoffs = [cutoff for cutoff in cutoffs if cutoff is not plain]
        cutoffs = [*cutoffs, ChosenCutoff(label, values=values | dict(yes_no), yes_no=yes_no)]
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
        # A constant baseline gives one prediction wherever the cut-off is.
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


def predicts_positive(reading: Reading, threshold: float) -> Bools:
    """For each case. The threshold is on the scale of the file, and a blank gives False."""
    return at_or_above(reading.score, reading.sign * threshold)


def shortest(reading: Reading, threshold: float) -> float:
    """The threshold, rounded to the fewest digits that give the same predictions."""
    wanted = predicts_positive(reading, threshold)
    for digits in range(6, 17):
        rounded = float(f"{threshold:.{digits}g}")
        if np.array_equal(predicts_positive(reading, rounded), wanted):
            return rounded
    return threshold


def are_yes_no_tests(cases: Cases) -> bool:
    """Whether every score is a yes or a no."""
    return len(yes_no_tests(cases)) == len(cases.conditions)


def yes_no_tests(cases: Cases) -> list[str]:
    """The conditions whose every score is a yes or a no."""
    if cases.outcome != "binary" or cases.exclusive or cases.horizon == math.inf:
        return []
    scored = {reading.condition for reading in cases.readings if not _is_yes_no(reading.score)}
    return [condition for condition in cases.conditions if condition not in scored]


def _yes_no_readings(cases: Cases, options: Options) -> list[Reading]:
    """A standalone model is judged apart from the readers, whose scale it need not share."""
    parts = [[r for r in cases.readings if r.reader != options.standalone]]
    parts.append([r for r in cases.readings if r.reader == options.standalone])
    readings = []
    for part in filter(None, parts):
        conditions = yes_no_tests(replace(cases, readings=part))
        readings += [reading for reading in part if reading.condition in conditions]
    return readings


def _is_yes_no(score: Floats) -> bool:
    """The first scores settle most cases at once."""
    for values in (score[:100], score):
        known = values[~np.isnan(values)]
        if not np.isin(known, (-1, 0, 1)).all():
            return False
    return not len(known) or bool(np.ptp(known) <= 1)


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
    matched = known[find_label(name, known, "the models (--threshold)")]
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
    yes_no: Mapping[Reading, float],
) -> ChosenCutoff:
    if tuning is None:
        samples = {reading.key: whole(reading) for reading in cases.readings}
    else:
        samples = {r.key: r.outcome.sample(tuning.cohort, r.score) for r in tuning.readings}
    values, sizes, optimism, corrected, tied = {}, {}, {}, {}, {}
    for reading in cases.readings:
        if reading in yes_no:
            values[reading] = yes_no[reading]
            continue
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
            apparent, corrected[reading] = rule.rates(sample, options.seed)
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
        yes_no=yes_no,
    )
