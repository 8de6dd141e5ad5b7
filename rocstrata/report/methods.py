"""One methods section from the steps of all that a document shows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from rocstrata.phrases import series
from rocstrata.report.markup import sentence

_MOST_NAMED = 4  # measures in the last clause of a sentence


class Place(IntEnum):
    """The order of the methods. A second paragraph begins at GROUPS."""

    CASES = auto()
    DESIGN = auto()  # true of all results of an analysis, as its clusters or its folds are
    CURVES = auto()
    MEASURES = auto()
    INTERVALS = auto()
    TESTS = auto()
    SCALES = auto()
    GROUPS = auto()
    CHECKS = auto()
    SMALL_SAMPLES = auto()
    SIDES = auto()
    ADJUSTMENT = auto()
    SOFTWARE = auto()


class Record(NamedTuple):
    """A line of the full record of the methods."""

    result: str  # such as "confidence interval"
    measure: str
    method: str


@dataclass(frozen=True)
class Step:
    """A sentence of the methods, or one clause of it. It has no capital and no full stop.

    Steps with one `opening` share a sentence, which says for which `subject` each `text` holds.
    """

    place: Place
    text: str
    opening: str = ""
    subject: str = ""
    is_minor: bool = False  # only named if nothing else is named for its subject
    beside_others: str = ""  # its text where its place has other steps too
    record: Record | None = None


def paragraphs(steps_by_analysis: Mapping[str, Sequence[Step]]) -> list[str]:
    """Each step once. `steps_by_analysis` is by heading."""
    halves: tuple[list[str], list[str]] = [], []
    for place in Place:
        by_owners: dict[str, list[Step]] = {}
        for step, owners in _with_owners(steps_by_analysis, place).items():
            by_owners.setdefault(owners, []).append(step)
        for owners, steps in by_owners.items():
            texts = [f"{owners}{text}" for text in _sentences(steps)]
            halves[place >= Place.GROUPS].extend(map(sentence, texts))
    first, second = halves
    if len(second) < 4:
        return [" ".join([*first, *second])] if first or second else []
    return [" ".join(half) for half in halves if half]


def _with_owners(by_analysis: Mapping[str, Sequence[Step]], place: Place) -> dict[Step, str]:
    """Each step with the words that say which analyses it is true of, if the reader needs those."""
    headings: dict[Step, dict[str, None]] = {}
    for heading, steps in by_analysis.items():
        for step in steps:
            if step.place is place:
                headings.setdefault(step, {})[heading] = None
    # What the first analysis did stands for all, until another says otherwise.
    unsaid = set(next(iter(headings.values()), {}))
    of_cases = {name for name, steps in by_analysis.items() if _has(steps, Place.CASES)}
    owners = {}
    for step, names in headings.items():
        is_exception = place in (Place.CASES, Place.CURVES) and not unsaid & names.keys()
        if is_exception or (place is Place.DESIGN and of_cases - names.keys()):
            owners[step] = f"for {series([f'“{name}”' for name in names])}, "
        else:
            owners[step] = ""
    return owners


def _has(steps: Iterable[Step], place: Place) -> bool:
    return any(step.place is place for step in steps)


def _sentences(steps: Sequence[Step]) -> list[str]:
    by_opening: dict[str, list[Step]] = {}
    for step in sorted(steps, key=lambda step: bool(step.beside_others)):
        by_opening.setdefault(step.opening or step.text, []).append(step)
    sentences = []
    for first, *others in by_opening.values():
        if first.opening:
            sentences.append(f"{first.opening} {_clauses([first, *others])}")
        elif first.beside_others and len(by_opening) > 1:
            sentences.append(first.beside_others)
        else:
            sentences.append(first.text)
    return sentences


def _clauses(steps: Sequence[Step]) -> str:
    """Such as 'DeLong's test for AUC, and McNemar's test for sensitivity and specificity'."""
    named = {step.subject for step in steps if not step.is_minor}
    subjects: dict[str, dict[str, None]] = {}
    for step in steps:
        if not (step.is_minor and step.subject in named):
            subjects.setdefault(step.text, {})[step.subject] = None
    if not steps[0].subject:
        return _joined(list(subjects))
    texts: dict[str, list[str]] = {}
    for text, names in subjects.items():
        others = {name for other in subjects if other != text for name in subjects[other]}
        is_rest = (
            text == list(subjects)[-1] and len(names) > _MOST_NAMED and not others & set(names)
        )
        texts.setdefault("the other measures" if is_rest else series(list(names)), []).append(text)
    if len(texts) == 1:
        return series(next(iter(texts.values())), "or")
    return _joined([f"{series(either, 'or')} for {names}" for names, either in texts.items()])


def _joined(clauses: Sequence[str]) -> str:
    """Clauses that have lists of their own are set apart more strongly."""
    *others, last = clauses
    if not others or not any("," in clause or " and " in clause.split("(")[0] for clause in others):
        return series(clauses)
    return "; ".join([*others, f"and {last}"]) if len(others) > 1 else f"{others[0]}, and {last}"
