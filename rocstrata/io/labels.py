"""The rules for labels, which tables and arrays share: their spelling, order and meaning."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocstrata.categories import TRUTH_LABELS
from rocstrata.errors import InputError
from rocstrata.phrases import suggestion

_STATUSES = (*TRUTH_LABELS, ("alive", "dead"), ("censored", "event"))


def natural_key(name: str) -> tuple[Any, ...]:
    if re.fullmatch(r"-?[0-9]+\.?[0-9]*", name):
        return (0, float(name), name)
    parts = re.split(r"([0-9]{1,30})", name.casefold())
    return (1, [int(part) if i % 2 else part for i, part in enumerate(parts)], name)


def label_text(value: object) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip()


def find_label(value: str, labels: list[str], where: str) -> int:
    """The position of the label that the user means."""
    if value in labels:
        return labels.index(value)
    close = [i for i, label in enumerate(labels) if plain_label(label) == plain_label(value)]
    if len(close) != 1:
        raise InputError(f"There is no '{value}' in {where}. {suggestion(value, labels)}")
    return close[0]


def plain_label(label: str) -> str:
    """Without case or Unicode form, and with 1.0 as 1."""
    text = unicodedata.normalize("NFKC", label).casefold().replace("−", "-")
    return re.sub(r"^[+']?(-?\d+)(?:[.,]0*)?(?:e\+?0+)?$", r"\1", text)


def numbered_grades(labels: Iterable[str]) -> list[re.Match[str]]:
    """Each label's prefix, number and suffix, if only the numbers differ, as in G1 and G2."""
    parts = [re.fullmatch(r"(\D*?)(-?\d+(?:\.\d+)?)(\D*)", label) for label in labels]
    matches = [match for match in parts if match]
    are_alike = len({(match[1], match[3]) for match in matches}) == 1
    return matches if are_alike and len(matches) == len(parts) else []


class Statuses(NamedTuple):
    """The plain labels of follow-up. Any other label is a competing event."""

    events: list[str]
    censored: list[str]


def find_status(label: str, typed: Mapping[str, str], where: str) -> str:
    """The plain form of a status that the user names. Only 0 and 1 need not occur."""
    if plain_label(label) in ("0", "1", *typed):
        return plain_label(label)
    return list(typed)[find_label(label, list(typed.values()), where)]


def statuses_of(
    labels: Sequence[str], events: list[str], censored: str | None, *, may_be_reversed: bool = False
) -> Statuses | None:
    """Fill in the event or the censoring, if it was not named. None if the labels leave it open.

    All labels are in their plain form. With `may_be_reversed`, a 1 or a yes may mean no event.
    """
    usual = next((pair for pair in _STATUSES if set(labels) <= set(pair)), ("0", "1"))
    usual_censored, usual_event = usual
    is_event_named = bool(events)
    others = [label for label in labels if label not in events and label != censored]
    if not events and censored is not None and len(others) == 1:
        events, others = others, []
    elif not events and usual_event in labels and not (may_be_reversed and usual in TRUTH_LABELS):
        events, others = [usual_event], [label for label in others if label != usual_event]
    if censored is None and (usual_censored in others or not others):
        censored = usual_censored
    elif censored is None and is_event_named and len(others) == 1:
        censored = others[0]
    if not events or censored is None or (censored in events and censored in labels):
        return None
    return Statuses(events, [censored])
