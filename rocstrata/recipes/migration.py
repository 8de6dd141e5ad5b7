"""Bring an analysis file up to date as it is read. Release 0.3.0 had keys that are now gone."""

from collections.abc import Mapping
from typing import Any

from rocstrata.errors import InputError, check_choice

_INFERENCE_OF_SCALE = {"auc": "classical", "probit": "small-sample"}
_COMMANDS_WITH_SCALE = ("compare", "fit", "readers", "study")
# Keys that a command took, but only with one of these values, which did nothing.
_WITHOUT_EFFECT: dict[str, dict[str, list[Any]]] = {
    "study": {
        "score": [[], {}],
        "reliability": [[], {}],
        "by": [[], {}],
        "pred": [[], {}],
        "lower_is_positive": [False],
    },
    "size": {"adjust": ["holm"], "scale": ["probit"]},
}


def migrated_analysis(entry: Mapping[str, Any], data: Mapping[str, Any]) -> dict[str, Any]:
    """One [[analysis]], with today's keys.

    A `scale` in [data] becomes each analysis' own `inference`. It cannot be renamed where it
    stands, since `soft` takes an `inference` from [data], and never took a `scale`.
    """
    command = entry.get("command", "compare")
    migrated = _with_effect(entry, command)
    keys = {**data, **entry}
    if command in _COMMANDS_WITH_SCALE and "scale" in keys:
        migrated.pop("scale", None)
        migrated["inference"] = _inference(keys["scale"], keys.get("inference", "auto"))
    return migrated


def migrated_data(data: Mapping[str, Any]) -> dict[str, Any]:
    """[data], with today's keys. A value that did nothing is also every other command's default."""
    migrated = {key: value for key, value in data.items() if key != "scale"}
    for command in _WITHOUT_EFFECT:
        migrated = _with_effect(migrated, command)
    return migrated


def _with_effect(table: Mapping[str, Any], command: str) -> dict[str, Any]:
    idle_values = _WITHOUT_EFFECT.get(command, {})
    return {key: value for key, value in table.items() if value not in idle_values.get(key, [])}


def _inference(scale: Any, inference: Any) -> str:
    check_choice("scale", scale, list(_INFERENCE_OF_SCALE))
    meant = _INFERENCE_OF_SCALE[scale]
    if inference not in ("auto", meant):
        raise InputError(
            f"scale '{scale}' means inference '{meant}', not '{inference}'. Remove it."
        )
    return meant
