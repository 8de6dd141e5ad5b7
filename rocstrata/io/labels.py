"""The rules for labels, which tables and arrays share: their spelling, order and meaning."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocstrata.arrays import Bools, Floats, Ints, at_or_above
from rocstrata.categories import TRUTH_LABELS
from rocstrata.errors import InputError
from rocstrata.phrases import suggestion

_STATUSES = (*TRUTH_LABELS, ("alive", "dead"), ("censored", "event"))


@dataclass(frozen=True)
class Labels:
    """A label per row, as codes into `names`; −1 is a blank."""

    codes: Ints
    names: list[str]

    @classmethod
    def constant(cls, name: str, rows: int) -> "Labels":
        return cls(np.zeros(rows, dtype=np.intp), [name])

    @classmethod
    def from_floats(cls, codes: Floats, names: list[str]) -> "Labels":
        return cls(np.nan_to_num(codes, nan=-1).astype(np.intp), names)

    def as_floats(self) -> Floats:
        """The codes, with NaN for a blank."""
        return np.where(self.codes < 0, np.nan, self.codes)

    @property
    def plain(self) -> list[str]:
        """The names in their plain form."""
        return [plain_label(name) for name in self.names]

    def by_row(self, by_name: Sequence[Any] | NDArray[Any], blank: Any = np.nan) -> NDArray[Any]:
        """From a value for each name to one for each row. All take the type of `blank`."""
        return np.append(np.asarray(by_name, dtype=type(blank)), blank)[self.codes]

    def rows_of(self, wanted: Container[str], *, plain: bool = False) -> Bools:
        """The rows whose label, or its plain form, is among those wanted."""
        return self.by_row(
            [name in wanted for name in (self.plain if plain else self.names)], False
        )

    def recoded(self, numbers: Mapping[str, float], blank: float = np.nan) -> Floats:
        """Each row's number, by its label's plain form. Any other label counts as a blank."""
        return self.by_row([numbers.get(name, blank) for name in self.plain], blank)

    def sorted(self, keys: Sequence[Any] | None = None) -> "Labels":
        """By `keys`, or in natural order, so that the order of the rows changes nothing."""
        ranks = keys or [natural_key(name) for name in self.names]
        order = sorted(range(len(self.names)), key=ranks.__getitem__)
        return Labels(self.by_row(np.argsort(order), -1), [self.names[i] for i in order])

    def prefixes(self) -> "Labels":
        """Each name up to the end of its first number, as `P017` is of `P017_slice3.png`."""
        starts = [re.sub(r"(?s)(\d+).*", r"\1", name, count=1) for name in self.names]
        distinct, codes = np.unique(starts, return_inverse=True)
        return Labels(self.by_row(codes, -1), distinct.tolist())

    def merged(self) -> "Labels":
        """Names that differ only in case, spacing or Unicode form become their commonest one."""
        counts = np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]
        keys = [
            " ".join(unicodedata.normalize("NFKC", name).casefold().split()) for name in self.names
        ]
        commonest = {keys[i]: int(i) for i in np.argsort(-counts, kind="stable")[::-1]}
        if len(commonest) == len(keys):
            return self
        kept, codes = np.unique([commonest[key] for key in keys], return_inverse=True)
        return Labels(self.by_row(codes, -1), [self.names[i] for i in kept])


def crossed_labels(factors: Sequence[Labels]) -> Labels:
    """The combinations that occur. A row that lacks one of its labels has none."""
    crossed, *others = factors
    for factor in others:
        is_whole = (crossed.codes >= 0) & (factor.codes >= 0)
        width = len(factor.names)
        cells, cell = np.unique(
            (crossed.codes * width + factor.codes)[is_whole], return_inverse=True
        )
        codes = np.full(len(is_whole), -1)
        codes[is_whole] = cell
        names = [f"{crossed.names[i // width]} + {factor.names[i % width]}" for i in cells]
        crossed = Labels(codes, names)
    return crossed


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


def known_pairs(labels: Iterable[str]) -> list[tuple[str, str]]:
    """The usual pairs of a negative and a positive label that hold all these plain labels."""
    wanted = set(labels)
    return [pair for pair in TRUTH_LABELS if wanted <= set(pair)]


def is_known_pair(labels: Iterable[str]) -> bool:
    """Whether these plain labels are both those of a usual pair, such as no and yes."""
    wanted = set(labels)
    return len(wanted) == 2 and bool(known_pairs(wanted))


def range_names(edges: Sequence[str]) -> list[str]:
    """The names of the groups into which these edges cut numbers."""
    between = [f"{low}-{high}" for low, high in pairwise(edges)]
    return [f"below {edges[0]}", *between, f"{edges[-1]} and above"]


def cut_at(edges: Sequence[float], values: Floats) -> Labels:
    """The range of each value. An edge belongs to the range above it."""
    edges = sorted(set(edges))
    codes = np.sum([at_or_above(values, edge) for edge in edges], axis=0)
    names = range_names([f"{edge:.12g}" for edge in edges])
    return Labels(np.where(np.isnan(values), -1, codes), names)


def numbered_grades(labels: Iterable[str]) -> list[re.Match[str]]:
    """Each label's prefix, number and suffix, if only the numbers differ, as in G1 and G2."""
    parts = [re.fullmatch(r"(\D*?)(-?\d+(?:\.\d+)?)(\D*)", label) for label in labels]
    matches = [match for match in parts if match]
    differ_in_number = len({(match[1], match[3]) for match in matches}) == 1
    return matches if differ_in_number and len(matches) == len(parts) else []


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
    labels: Sequence[str], events: list[str], censored: list[str], *, may_be_reversed: bool = False
) -> Statuses | None:
    """Fill in the event or the censoring, if it was not named. None if the labels leave it open.

    All labels are in their plain form. With `may_be_reversed`, a 1 or a yes may mean no event.
    """
    usual = next((pair for pair in _STATUSES if set(labels) <= set(pair)), ("0", "1"))
    usual_censored, usual_event = usual
    is_event_named = bool(events)
    others = [label for label in labels if label not in events + censored]
    if not events and censored and len(others) == 1:
        events, others = others, []
    elif not events and usual_event in labels and not (may_be_reversed and usual in TRUTH_LABELS):
        events, others = [usual_event], [label for label in others if label != usual_event]
    if not censored and (usual_censored in others or not others):
        censored = [usual_censored]
    elif not censored and is_event_named and len(others) == 1:
        censored = others
    if not (events and censored) or set(censored) & set(events) & set(labels):
        return None
    return Statuses(events, censored)
