"""The measures by name. A name that ends in @ takes a number."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import UNMET
from rocstrata.errors import InputError, listing, suggestion
from rocstrata.functions import Function
from rocstrata.measures import adjusted, calibration, curve, cutoff, precision, risks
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
        calibration.INTERCEPT,
        calibration.SLOPE,
        *cutoff.PROPORTIONS,
        cutoff.BALANCED_ACCURACY,
        cutoff.F1,
        cutoff.LR_POSITIVE,
        cutoff.LR_NEGATIVE,
        risks.NET_BENEFIT,
        adjusted.HAND_TILL,
        adjusted.ADJUSTED_AUC,
        curve.WAFROC,
    )
}
_EXAMPLES = {"a share": "0.2", "a range from 0": "0.2", "a range to 1": "0.8", "a count": "5"}


def find_measure(text: str | Function, model: RocModel, *, has_threshold: bool) -> Measure:
    if callable(text):
        return replace(from_function(text), model=model)
    name, sign, number = (part.strip() for part in str(text).casefold().partition("@"))
    measure = MEASURES.get(name + sign)
    if measure is None:
        if sign and name in MEASURES:
            raise InputError(f"The measure '{name}' takes no number. Leave out '@{number}'.")
        if f"{name}@" in MEASURES:
            example = _EXAMPLES[MEASURES[f"{name}@"].number_is]
            raise InputError(f"The measure '{name}' needs a number, as in {name}@{example}.")
        names = [known + "X" if known.endswith("@") else known for known in MEASURES]
        hint = suggestion(text, names)
        hint = hint if hint.startswith("Did") else f"Choose from {listing(names, most=99)}."
        raise InputError(f"There is no measure '{text}'. {hint}")
    if "threshold" in measure.needs and not has_threshold:
        other = f", or use {name}@0.9 for a point of the curve" if f"{name}@" in MEASURES else ""
        raise InputError(f"The measure '{name}' needs {UNMET['threshold']}{other}.")
    if sign:
        measure = _numbered(measure, text, number)
    return replace(measure, model=model)


def declared(texts: Iterable[str | Function]) -> list[Measure]:
    """What these measures declare of themselves. An unknown one is refused by `find_measure`."""
    found = []
    for text in texts:
        name, sign, _ = str(text).casefold().partition("@")
        if callable(text):
            found.append(from_function(text))
        elif name.strip() + sign in MEASURES:
            found.append(MEASURES[name.strip() + sign])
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
