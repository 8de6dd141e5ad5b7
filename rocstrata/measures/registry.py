"""The measures by name. A name that ends in @ takes a number."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import UNMET, OutcomeKind
from rocstrata.errors import InputError, listing, suggestion
from rocstrata.functions import Function
from rocstrata.measures import (
    adjusted,
    calibration,
    concordance,
    confusion,
    curve,
    cutoff,
    losses,
    means,
    precision,
    risks,
    selective,
    validation,
)
from rocstrata.measures.custom import from_function
from rocstrata.measures.measure import Measure
from rocstrata.roc.models import RocModel

MEASURES = {
    measure.name: measure
    for measure in (
        curve.AUC,
        curve.PARTIAL_AUC,
        curve.PARTIAL_AUC_SENSITIVITY,
        curve.SENSITIVITY_AT,
        curve.SPECIFICITY_AT,
        curve.FPF_AT,
        precision.AVERAGE_PRECISION,
        risks.BRIER,
        losses.LOG_LOSS,
        losses.ECE,
        calibration.INTERCEPT,
        calibration.SLOPE,
        validation.OBSERVED_EXPECTED,
        validation.ICI,
        validation.SCALED_BRIER,
        *cutoff.PROPORTIONS,
        cutoff.BALANCED_ACCURACY,
        cutoff.F1,
        cutoff.FPR,
        *confusion.OF_TWO_CLASSES,
        cutoff.LR_POSITIVE,
        cutoff.LR_NEGATIVE,
        risks.NET_BENEFIT,
        adjusted.HAND_TILL,
        adjusted.ADJUSTED_AUC,
        curve.WAFROC,
    )
}
_OF_CLASSES = (*confusion.OF_CLASSES, *losses.OF_CLASSES, *selective.OF_CLASSES)
BY_OUTCOME: dict[OutcomeKind, dict[str, Measure]] = {
    "binary": MEASURES,
    "classes": {measure.name: measure for measure in _OF_CLASSES},
    "value": {means.MEAN.name: means.MEAN},
    "follow-up": {measure.name: measure for measure in (concordance.C_INDEX, concordance.UNO_C)},
}
# What the measures of each kind need, as it follows "needs".
_KINDS: dict[OutcomeKind, str] = {
    "binary": "a truth of two classes and a score, or a score for each class",
    "classes": UNMET["calls"],
    "value": "a number or a yes or no for each case. Pass --value COLUMN",
    "follow-up": "follow-up times. Pass --time COLUMN",
}
_EXAMPLES = {"a share": "0.2", "a range from 0": "0.2", "a range to 1": "0.8", "a count": "5"}


def find_measure(
    text: str | Function,
    model: RocModel,
    *,
    has_threshold: bool,
    kinds: Sequence[OutcomeKind] = ("binary", "classes"),
) -> Measure:
    """`kinds` are the outcomes that the cases can be seen as; the first that has the name wins."""
    if callable(text):
        if "binary" not in kinds:
            raise InputError(f"A function as a measure needs {_KINDS['binary']}.")
        return replace(from_function(text), model=model)
    name, sign, number = (part.strip() for part in str(text).casefold().partition("@"))
    found = [BY_OUTCOME[kind][name + sign] for kind in kinds if name + sign in BY_OUTCOME[kind]]
    if not found and tuple(kinds) == ("follow-up",) and name + sign in MEASURES:
        raise InputError(f"With follow-up, the measure '{text}' needs a time. Pass --horizon T.")
    if not found:
        _refuse(text, name, sign, number)
    # A cut-off asks for the measure at it, which for several classes is each against the rest.
    at_cutoff = [measure for measure in found if has_threshold and "threshold" in measure.needs]
    measure = (at_cutoff or found)[0]
    if "threshold" in measure.needs and not has_threshold:
        other = f", or use {name}@0.9 for a point of the curve" if f"{name}@" in MEASURES else ""
        raise InputError(f"The measure '{name}' needs {UNMET['threshold']}{other}.")
    if sign:
        measure = _numbered(measure, text, number)
    return replace(measure, model=model)


def _every_measure() -> dict[str, Measure]:
    return {name: m for known in reversed(BY_OUTCOME.values()) for name, m in known.items()}


def _refuse(text: str, name: str, sign: str, number: str) -> NoReturn:
    known = _every_measure()
    if name + sign in known:
        raise InputError(f"The measure '{text}' needs {_KINDS[known[name + sign].outcomes[0]]}.")
    if sign and name in known:
        raise InputError(f"The measure '{name}' takes no number. Leave out '@{number}'.")
    if f"{name}@" in known:
        example = _EXAMPLES[known[f"{name}@"].number_is]
        raise InputError(f"The measure '{name}' needs a number, as in {name}@{example}.")
    names = sorted(other + "X" * other.endswith("@") for other in known)
    hint = suggestion(text, names)
    hint = hint if hint.startswith("Did") else f"Choose from {listing(names, most=99)}."
    raise InputError(f"There is no measure '{text}'. {hint}")


def takes_classes(texts: Iterable[str | Function]) -> bool:
    """Whether any of these measures can be one of calls."""
    keys = ("".join(str(text).casefold().partition("@")[:2]).strip() for text in texts)
    return any(key in BY_OUTCOME["classes"] for key in keys)


def declared(texts: Iterable[str | Function]) -> list[Measure]:
    """What these measures declare of themselves. An unknown one is refused by `find_measure`."""
    found, known = [], _every_measure()
    for text in texts:
        name, sign, _ = str(text).casefold().partition("@")
        if callable(text):
            found.append(from_function(text))
        elif name.strip() + sign in known:
            found.append(known[name.strip() + sign])
    return found


def _numbered(measure: Measure, text: str, number: str) -> Measure:
    """Read what follows the @, as the measure declares it."""
    must = f"In the measure '{text}', the number after @ must"
    if measure.number_is == "a count":
        count = _number(number)
        if not (count >= 1 and count.is_integer()):
            raise InputError(f"{must} be a whole number of at least 1.")
        return measure.numbered(count)
    if measure.number_is == "a share":
        if not 0 < _number(number) < 1:
            raise InputError(f"{must} lie between 0 and 1.")
        return measure.numbered(_number(number))
    # The hyphen of an exponent, as in 1e-3, divides nothing.
    ends = [_number(end) for end in re.split(r"(?<=[^e])[-\u2013]", number, maxsplit=1)]
    if len(ends) == 1:
        ends = [0.0, *ends] if measure.number_is == "a range from 0" else [*ends, 1.0]
    start, end = ends
    if not 0 <= start < end <= 1:
        raise InputError(f"{must} lie between 0 and 1, or be a rising range such as 0.1-0.3.")
    return measure.numbered(end, start)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def check_scores(measure: Measure, scores: Floats, name: str) -> None:
    """Refuse scores that the measure makes no sense of."""
    if "risks" not in measure.needs:
        return
    values = measure.risks(scores)
    outside = (values < -1e-7) | (values > 1 + 2e-7)
    if np.any(outside):
        raise InputError(
            f"The measure '{measure.name}' needs probabilities, but {name} holds "
            f"{measure.sign * scores[outside][0]:g}. Convert the scores to [0, 1], or choose a "
            "measure of ranks, such as auc."
        )
