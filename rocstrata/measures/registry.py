"""The measures by name. A name that ends in @ takes a number."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NoReturn

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import UNMET
from rocstrata.errors import InputError
from rocstrata.functions import Function
from rocstrata.measures import (
    adjusted,
    calibration,
    concordance,
    confusion,
    curve,
    cutoff,
    froc,
    losses,
    means,
    precision,
    risks,
    selective,
    validation,
)
from rocstrata.measures.custom import from_function
from rocstrata.measures.measure import Measure
from rocstrata.phrases import listing, suggestion
from rocstrata.roc.models import RocModel

# Two measures may have one name, if they are for different outcomes.
MEASURES = [
    curve.AUC,
    curve.AUROC,
    curve.PARTIAL_AUC,
    curve.PARTIAL_AUC_SENSITIVITY,
    curve.SENSITIVITY_AT,
    curve.SPECIFICITY_AT,
    curve.FPF_AT,
    curve.FPR95,
    precision.AVERAGE_PRECISION,
    precision.AUPRC,
    risks.BRIER,
    losses.LOG_LOSS,
    losses.ECE,
    losses.CLASSWISE_ECE,
    calibration.INTERCEPT,
    calibration.SLOPE,
    validation.OBSERVED_EXPECTED,
    validation.ICI,
    validation.SCALED_BRIER,
    *cutoff.PROPORTIONS,
    cutoff.BALANCED_ACCURACY,
    cutoff.F1,
    cutoff.FPR,
    cutoff.SELECTION_RATE,
    *confusion.OF_TWO_CLASSES,
    cutoff.LR_POSITIVE,
    cutoff.LR_NEGATIVE,
    risks.NET_BENEFIT,
    adjusted.HAND_TILL,
    adjusted.ADJUSTED_AUC,
    curve.WAFROC,
    froc.FROC_AT,
    froc.CPM,
    froc.LESION_AP,
    *confusion.OF_CLASSES,
    *losses.OF_CLASSES,
    *selective.OF_CLASSES,
    means.MEAN,
    concordance.C_INDEX,
    concordance.UNO_C,
]
# What the measures of an outcome need, as it follows "needs".
_NEEDS = {
    "binary": "a truth of two classes and a score, or a score for each class",
    "classes": UNMET["calls"],
    "value": "a number or a yes or no for each case. Pass --value COLUMN",
    "follow-up": "follow-up times. Pass --time COLUMN",
}
_EXAMPLES = {
    "a share": "0.2",
    "a range from 0": "0.2",
    "a range to 1": "0.8",
    "a count": "5",
    "a rate": "1",
}


def _named(text: str) -> list[Measure]:
    """The measures of this name, whatever number follows its @."""
    name, sign, _ = str(text).casefold().partition("@")
    wanted = name.strip() + sign
    return [measure for measure in MEASURES if measure.name == wanted]


def find_measure(
    text: str | Function,
    model: RocModel,
    *,
    has_threshold: bool,
    kinds: Sequence[str] = ("binary", "classes"),
) -> Measure:
    """`kinds` are an outcome's `measure_kinds`. The first that has the name wins."""
    if callable(text):
        if "binary" not in kinds:
            raise InputError(f"A function as a measure needs {_NEEDS['binary']}.")
        return replace(from_function(text, of_classes=kinds[0] == "classes"), model=model)
    name, sign, number = (part.strip() for part in str(text).casefold().partition("@"))
    named = _named(text)
    fitting = [measure for kind in kinds for measure in named if kind in measure.outcomes]
    if not named:
        _refuse_name(text, name, sign, number)
    if not fitting:
        wanted = named[0].outcomes[0]
        if wanted == "binary" and "follow-up" in kinds:
            raise InputError(
                f"With follow-up, the measure '{text}' needs a time. Pass --horizon T."
            )
        needs = _NEEDS.get(wanted, f"an outcome of the kind '{wanted}'")
        raise InputError(f"The measure '{text}' needs {needs}.")
    # A cut-off asks for the measure at it, which for several classes is each against the rest.
    at_cutoff = [measure for measure in fitting if has_threshold and "threshold" in measure.needs]
    measure = (at_cutoff or fitting)[0]
    if "threshold" in measure.needs and not has_threshold:
        other = f", or use {name}@0.9 for a point of the curve" if _named(f"{name}@") else ""
        raise InputError(f"The measure '{name}' needs {UNMET['threshold']}{other}.")
    if sign:
        measure = _numbered(measure, text, number)
    return measure.with_model(model)


def _refuse_name(text: str, name: str, sign: str, number: str) -> NoReturn:
    known = {measure.name: measure for measure in MEASURES}
    if sign and name in known:
        raise InputError(f"The measure '{name}' takes no number. Leave out '@{number}'.")
    if f"{name}@" in known:
        example = _EXAMPLES[known[f"{name}@"].number_is]
        raise InputError(f"The measure '{name}' needs a number, as in {name}@{example}.")
    names = sorted(other.replace("@", "@X") for other in known)
    hint = suggestion(text, names)
    hint = hint if hint.startswith("Did") else f"Choose from {listing(names, most=99)}."
    raise InputError(f"There is no measure '{text}'. {hint}")


def takes_classes(texts: Iterable[str | Function]) -> bool:
    """Whether any of these measures can be one of predicted classes."""
    return any(
        callable(text) or any("classes" in measure.outcomes for measure in _named(text))
        for text in texts
    )


def declared(texts: Iterable[str | Function]) -> list[Measure]:
    """What these measures declare of themselves. An unknown one is refused by `find_measure`."""
    measures = []
    for text in texts:
        measures += [from_function(text)] if callable(text) else _named(text)[:1]
    return measures


def _numbered(measure: Measure, text: str, number: str) -> Measure:
    """Read what follows the @, as the measure declares it."""
    must = f"In the measure '{text}', the number after @ must"
    if measure.number_is == "a count":
        count = _number(number)
        if not (count >= 1 and count.is_integer()):
            raise InputError(f"{must} be a whole number of at least 1.")
        return measure.numbered(count)
    if measure.number_is == "a rate":
        if not 0 < _number(number) < math.inf:
            raise InputError(f"{must} be the false marks per case, such as 0.5 or 2.")
        return measure.numbered(_number(number))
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
        return float(Fraction(text))
    except (ValueError, ZeroDivisionError, OverflowError):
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
