"""What the names of a model's columns say: the horizon of a risk, and whose a confidence is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rocstrata.arrays import Floats
from rocstrata.inference.classes import CONFIDENCES
from rocstrata.io.names import key, words
from rocstrata.io.shapes.model import Cases, Reading, RiskAt
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.phrases import listing

_ENDS_IN_A_TIME = re.compile(
    r"(.*?)[\W_]*(?<![\d.])(\d+(?:\.\d+)?)[\W_]*(?:[ymwd]|yrs?|mo|years?|months?|weeks?|days?)?"
)


def with_horizons(cases: Cases, options: Options) -> Cases:
    """`risk_2` and `risk_5` are one model's risks at two times, if one of those is a --horizon."""
    horizons, named = set(options.horizon), {}
    for condition in cases.conditions:
        if match := _ENDS_IN_A_TIME.fullmatch(condition):
            named[condition] = RiskAt(match[1] or "score", float(match[2]))
    asked = {name: risk for name, risk in named.items() if risk.horizon in horizons}
    models = {risk.model for risk in asked.values()}
    others = [name for name, risk in named.items() if risk.model in models and name not in asked]
    readings, notes = cases.readings, cases.notes
    if others and not options.score:
        text = (
            f"{listing(others)} was left out, as its name ends in another horizon. If it is a "
            "model of its own, name every score with --score."
        )
        notes = [*notes, Note(text)]
        readings = [reading for reading in readings if reading.condition not in others]
    if len(horizons) > 1:
        readings = [replace(r, risk_at=asked.get(r.condition)) for r in readings]
    return replace(cases, readings=readings, notes=notes)


def with_confidences(readings: list[Reading], options: Options) -> list[Reading]:
    """Give each reading the confidences that were asked for, unless they name another model."""
    columns = readings[0].confidences
    by_key = {key(column): column for column in columns}
    names = [by_key.get(key(name), name) for name in options.confidence] or list(columns)
    if not names:
        return readings
    models = list(dict.fromkeys(reading.condition for reading in readings))
    owners = {name: _owner(name, models) for name in names}

    def confidences_of(reading: Reading) -> Mapping[str, Floats | None]:
        kept = [name for name in names if owners[name] in (None, reading.condition)]
        return {name: reading.confidences.get(name) for name in kept}

    return [replace(reading, confidences=confidences_of(reading)) for reading in readings]


def _owner(confidence: str, models: Sequence[str]) -> str | None:
    """The one model whose own words stand in the column's name, as in `vit_confidence`."""
    if len(models) < 2 or confidence in CONFIDENCES:
        return None
    common = set.intersection(*(set(words(model)) for model in models))
    unique = {model: set(words(model)) - common for model in models}
    named = [model for model in models if unique[model] and unique[model] <= set(words(confidence))]
    return max(named, key=lambda model: len(unique[model]), default=None)
