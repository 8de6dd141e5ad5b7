"""From --threshold to each reading's cut-off: a number, one for each condition, or a rule."""

import math

import numpy as np

from rocstrata.errors import InputError, check_fraction, listing
from rocstrata.io.shapes.model import Cases
from rocstrata.io.sheet import find_label, plain_label
from rocstrata.limits import check_limit
from rocstrata.options.values import exact, number
from rocstrata.roc.cutoffs import CutoffRule
from rocstrata.unsplit.analysis.crisp.grid import Samples, key_of
from rocstrata.unsplit.sections.view import Cutoff


def cutoffs_of(samples: Samples, tuning: Cases | None = None) -> list[Cutoff]:
    """`tuning` holds the cases of --choose-on."""
    cases, texts = samples.cases, list(dict.fromkeys(samples.options.threshold))
    check_limit("cut-offs", len(texts), "Pass fewer --threshold.")
    if not texts and _are_calls(cases):
        return [Cutoff("1", {r: float(r.sign > 0) for r in cases.readings})]
    found, named = [], list[dict[str, float]]()
    for text in texts:
        name, equals, value = (part.strip() for part in text.rpartition("="))
        if text.casefold() == "youden":
            found.append(_by_rule(CutoffRule("youden"), "youden", samples, tuning))
        elif name.casefold() in ("sensitivity", "specificity") and name not in cases.conditions:
            check_fraction(f"The {name} in --threshold", target := _number(value, cases))
            found.append(
                _by_rule(
                    CutoffRule(name.casefold(), target),
                    f"{name.casefold()}={target:g}",
                    samples,
                    tuning,
                )
            )
        elif equals:
            known = cases.conditions + [
                c for c in cases.columns.get("score", []) if c not in cases.conditions
            ]
            condition = known[find_label(name, known, "the conditions (--threshold)")]
            condition = (
                next((c for c in cases.conditions if c == condition), None)
                or cases.conditions[cases.columns["score"].index(condition)]
            )
            if not named or condition in named[-1]:
                named.append({})
            named[-1][condition] = _number(value, cases)
        else:
            found.append(
                Cutoff(exact(cut := _number(text, cases)), dict.fromkeys(cases.readings, cut))
            )
    plain = next((cutoff for cutoff in found if not cutoff.rule), None)
    for own in named:
        if (rest := [c for c in cases.conditions if c not in own]) and plain is None:
            raise InputError(
                f"{listing(rest)} has no cut-off. Pass --threshold NAME=X for each, or one plain "
                "--threshold X for the rest."
            )
        values = {
            r: own[r.condition] if r.condition in own or not plain else plain.values[r]
            for r in cases.readings
        }
        label = ", ".join(dict.fromkeys(f"{r.condition} = {exact(v)}" for r, v in values.items()))
        found = [cutoff for cutoff in found if not (rest and cutoff is plain)] + [
            Cutoff(label, values)
        ]
    if tuning is not None and not any(cutoff.rule for cutoff in found):
        raise InputError("--choose-on needs a rule to choose by, such as --threshold youden.")
    return found


def _are_calls(cases: Cases) -> bool:
    """Whether every score is a yes or a no."""

    def is_call(score: "np.ndarray") -> bool:
        return bool(((score == 0) | (np.abs(score) == 1) | np.isnan(score)).all())

    scores = [reading.score for reading in cases.readings]
    return all(is_call(s[:100]) for s in scores) and all(
        is_call(s) and np.nanmax(s) - np.nanmin(s) <= 1 for s in scores if not np.isnan(s).all()
    )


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


def _by_rule(rule: CutoffRule, label: str, samples: Samples, tuning: Cases | None) -> Cutoff:
    source = samples if tuning is None else Samples(tuning, (), samples.options)
    by_key = {key_of(reading): source.whole(reading) for reading in source.cases.readings}
    values, sizes, corrected, tied = {}, {}, {}, {}
    for reading in samples.cases.readings:
        sample = by_key.get(key_of(reading))
        if sample is None or not min(sample.holders):
            where = "" if tuning is None else " among the rows of --choose-on"
            raise InputError(
                f"'{reading.task or reading.condition}' lacks a class{where}, so no cut-off can "
                "be chosen for it."
            )
        values[reading] = rule.choose(sample) * reading.sign
        tied[reading] = rule.ties(sample) * reading.sign
        sizes[reading] = sample.cohort.total(sample.rows)
        if tuning is None:
            corrected[reading] = rule.corrected(sample, samples.options.seed)
    return Cutoff(label, values, label, sizes, corrected, tied)
