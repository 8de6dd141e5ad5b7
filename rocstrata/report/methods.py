"""One methods section from the steps of all that a document shows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import NamedTuple

from rocstrata.phrases import series
from rocstrata.report.markup import sentence

_FEWEST_SENTENCES = 4  # of a second paragraph
_MOST_NAMED = 3  # measures in the last clause of a sentence


class Place(IntEnum):
    """The order of the methods. A second paragraph begins at GROUPS."""

    CASES = auto()
    DESIGN = auto()  # true of all results of an analysis, as its clusters or its folds are
    CURVES = auto()
    MEASURES = auto()
    FOLLOW_UP = auto()
    INTERVALS = auto()
    TESTS = auto()
    SCALES = auto()
    GROUPS = auto()
    CHECKS = auto()
    SMALL_SAMPLES = auto()
    SIDES = auto()
    ADJUSTMENT = auto()
    PLAN = auto()  # a paragraph of its own, before the others
    SOFTWARE = auto()


class Record(NamedTuple):
    """A line of the full record of the methods."""

    result: str  # such as "confidence interval"
    measure: str
    method: str
    details: tuple[str, ...]


@dataclass(frozen=True)
class Step:
    """A sentence of the methods, or one clause of it. It has no capital and no full stop.

    Steps with one `opening` share a sentence, which says for which `subject` each `text` holds.
    """

    place: Place
    text: str
    opening: str = ""
    subject: str = ""
    ending: str = ""  # added to the text; a step with the same text and no ending is then dropped
    form_of: str = ""  # the text of the method whose small-sample form it is
    beside_others: str = ""  # its text where its place has other steps too
    record: Record | None = None


def paragraphs(steps_by_analysis: Mapping[str, Sequence[Step]]) -> list[str]:
    """Each step once. `steps_by_analysis` is by heading."""
    first: list[str] = []
    second: list[str] = []
    plan: list[str] = []
    for place in Place:
        by_prefix: dict[str, list[Step]] = {}
        for step, prefix in _with_prefixes(steps_by_analysis, place).items():
            by_prefix.setdefault(prefix, []).append(step)
        for prefix, steps in by_prefix.items():
            texts = _sentences(_with_endings(steps))
            # The sentences on one analysis's cases follow on from the first.
            named = 1 if place is Place.CASES else len(texts)
            texts[:named] = [f"{prefix}{text}" for text in texts[:named]]
            if place is Place.PLAN:
                plan += map(sentence, texts)
            elif place < Place.GROUPS:
                first += map(sentence, texts)
            else:
                second += map(sentence, texts)
    written = [texts for texts in (plan, first, second) if texts]
    if second and len(second) < _FEWEST_SENTENCES and len(written) > 1:
        written[-2:] = [written[-2] + second]
    return [" ".join(texts) for texts in written]


def _with_prefixes(by_analysis: Mapping[str, Sequence[Step]], place: Place) -> dict[Step, str]:
    """Each step with the words that say which analyses it is true of, if the reader needs those."""
    headings: dict[Step, dict[str, None]] = {}
    for heading, steps in by_analysis.items():
        for step in steps:
            if step.place is place:
                headings.setdefault(step, {})[heading] = None
    of_cases = {name for name, steps in by_analysis.items() if _has(steps, Place.CASES)}
    prefixes = dict.fromkeys(headings, "")
    for step, names in headings.items():
        # What most analyses did stands for all, until another says otherwise.
        is_exception = place is Place.CASES and 2 * len(names) <= len(of_cases)
        if place is Place.CURVES:
            first = next(iter(headings))
            is_exception = step.text != first.text and not names.keys() & headings[first].keys()
        if is_exception or (place is Place.DESIGN and of_cases - names.keys()):
            titles = series([f"“{name}”" for name in names])
            prefixes[step] = f"in the {'analyses' if len(names) > 1 else 'analysis'} {titles}, "
    return prefixes


def _with_endings(steps: Sequence[Step]) -> list[Step]:
    ended = {step.text for step in steps if step.ending}
    kept = [step for step in steps if step.ending or step.text not in ended]
    return [replace(step, text=step.text + step.ending) for step in kept]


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
    by_subject: dict[str, dict[str, str]] = {}
    for step in steps:
        by_subject.setdefault(step.subject, {})[step.text] = step.form_of
    if "" in by_subject:
        return _joined(_with_forms(by_subject[""]))
    # Measures that differ only in which form of one method they used share a clause.
    by_methods: dict[frozenset[str], list[str]] = {}
    for subject, methods in by_subject.items():
        kinds = frozenset(form_of or text for text, form_of in methods.items())
        by_methods.setdefault(kinds, []).append(subject)
    subjects = {}
    for names in by_methods.values():
        methods = {text: form_of for name in names for text, form_of in by_subject[name].items()}
        subjects[series(_with_forms(methods), "or")] = names
    if len(subjects) == 1:
        return next(iter(subjects))
    clauses = {text: f"{text} for {series(names)}" for text, names in subjects.items()}
    commonest = max(reversed(subjects), key=lambda text: len(subjects[text]))
    if len(subjects[commonest]) > _MOST_NAMED:
        del clauses[commonest]
        clauses[commonest] = f"{commonest} for the other measures"
    return _joined(list(clauses.values()))


def _with_forms(methods: Mapping[str, str]) -> list[str]:
    """`methods` has for each the one whose small-sample form it is, if any."""
    texts = []
    for text in (text for text, form_of in methods.items() if form_of not in methods):
        form = next((other for other, form_of in methods.items() if form_of == text), "")
        if form.startswith("a "):
            form = "its small-sample form"
        texts.append(f"{text} or {form}" if form else text)
    return texts


def _joined(clauses: Sequence[str]) -> str:
    """Clauses that have lists of their own are set apart more strongly."""
    *others, last = clauses
    if not any(re.search(r",| and | or ", re.sub(r"\(.*?\)", "", clause)) for clause in others):
        return series(clauses)
    return "; ".join([*others, f"and {last}"]) if len(others) > 1 else f"{others[0]}, and {last}"
