"""The measures by name. A name that ends in @ takes a number."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rocstrata.arrays import Floats
from rocstrata.choices import UNMET
from rocstrata.errors import InputError, listing, suggestion
from rocstrata.measures import adjusted, calibration, curve, cutoff, precision, risks
from rocstrata.measures.measure import Measure
from rocstrata.roc.models import RocModel

MEASURES = {
    measure.name: measure
    for measure in (
        curve.AUC,
        curve.PARTIAL_AUC,
        curve.SENSITIVITY_AT,
        curve.SPECIFICITY_AT,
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


def find_measure(text: str, model: RocModel, *, has_threshold: bool) -> Measure:
    name, sign, number = (part.strip() for part in str(text).casefold().partition("@"))
    measure = MEASURES.get(name + sign)
    if measure is None:
        if sign and name in MEASURES:
            raise InputError(f"The measure '{name}' takes no number. Leave out '@{number}'.")
        if f"{name}@" in MEASURES:
            raise InputError(f"The measure '{name}' needs a number, as in {name}@0.2.")
        names = [known + "X" if known.endswith("@") else known for known in MEASURES]
        hint = suggestion(text, names)
        hint = hint if hint.startswith("Did") else f"Choose from {listing(names, most=99)}."
        raise InputError(f"There is no measure '{text}'. {hint}")
    if "threshold" in measure.needs and not has_threshold:
        other = f", or use {name}@0.9 for a point of the curve" if f"{name}@" in MEASURES else ""
        raise InputError(f"The measure '{name}' needs {UNMET['threshold']}{other}.")
    if sign:
        measure = measure.numbered(_fraction(text, number, up_to_one=name == "partial_auc"))
    return replace(measure, model=model)


def declared(texts: Iterable[str]) -> list[Measure]:
    """What these measures declare of themselves. An unknown one is refused by `find_measure`."""
    parts = (str(text).casefold().partition("@") for text in texts)
    keys = (name.strip() + sign for name, sign, _ in parts)
    return [MEASURES[key] for key in keys if key in MEASURES]


def _fraction(text: str, number: str, *, up_to_one: bool) -> float:
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not (0 < value < 1 or (up_to_one and value == 1)):
        raise InputError(f"In the measure '{text}', the number after @ must lie between 0 and 1.")
    return value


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
