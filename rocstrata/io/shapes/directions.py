"""Which way each condition's scores point."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from os.path import splitext

import numpy as np

from rocstrata.errors import InputError
from rocstrata.io.columns.cells import sampled_rows
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import find_label
from rocstrata.io.names import SCORE_WORDS, stem
from rocstrata.io.schema.performance import Area
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.io.thresholds import MOST_LABELS
from rocstrata.measures.froc import CPM
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import listing
from rocstrata.questions import Answer, Choice

_READINGS_SEEN = 5  # of each condition


def with_directions(readings: list[Reading], options: Options) -> list[Reading]:
    conditions = list(dict.fromkeys(reading.condition for reading in readings))
    if options.lower_is_positive:
        Situation.ALL_LOWER.check(options)
    # A condition can be named by itself, or by its column or its file.
    by_name = {name: name for name in conditions}
    for name, condition in product(options.lower_for, conditions):
        if condition in (stem(name, SCORE_WORDS), splitext(name)[0]):
            by_name[name] = condition
    names = list(by_name)
    lower = {
        by_name[names[find_label(name, names, "the scores (--lower-for)")]]
        for name in options.lower_for
        if name not in readings[0].confidences
    }
    if lower and options.value:
        raise InputError(
            "With --confidence or --loss, --lower-for takes a confidence, not a value."
        )
    if options.lower_is_positive:
        lower = set(conditions)
    return [replace(r, score=-r.score, sign=-1) if r.condition in lower else r for r in readings]


def ask_about_directions(tables: Sequence[Roles], cases: Cases) -> None:
    """Ask about guessed scores that are clearly lower in the positive cases. None is turned."""
    with_truth = next(roles for roles in tables if roles.truths)
    options = with_truth.options
    if options.score or options.lower_is_positive or cases.outcome != "binary" or cases.exclusive:
        return
    if any(roles.sheet.declared_scores or "score" in roles.questions for roles in tables):
        return
    if with_truth.is_truth_open or cases.measure == CPM.name:
        return
    # Columns that bear the options' own names are as good as the options.
    if all(with_truth.chosen.get(role) == [role] for role in ("truth", "score")):
        return
    lower = _reversed_conditions(cases)
    if not lower:
        return
    columns = [column for roles in tables for column in roles.score_columns]
    truth, is_every = next(iter(with_truth.truths.values())), len(lower) == len(cases.conditions)
    turned: Answer = {"lower_for": lower}
    if is_every and not options.lower_for:
        turned = {"lower_is_positive": True}
    choices = [Choice("a low value means positive", turned)]
    if len(lower) > 1:
        choices += [
            Choice(f"a low '{c}' means positive", {"lower_for": [c]}) for c in lower[:MOST_LABELS]
        ]
    # The other class's own score would be taken with it, and would be as low.
    has_both = any("other class" in roles.chosen for roles in tables)
    is_named = options.positive or options.negative
    if is_every and len(truth.negative) == 1 and not (has_both or is_named):
        meaning = f"the positive class is '{truth.negative[0]}'"
        choices.append(Choice(meaning, {"positive": list(truth.negative)}))
    if not is_every and set(lower) <= set(columns):
        choices.append(Choice("it is not a score: leave it out", {"ignore": lower}))
    as_it_is = {"score": list(dict.fromkeys(columns))}
    choices.append(Choice("the result is worse than chance: report it so", as_it_is))
    text = f"The positive cases have lower values of {listing(lower)} than the others. Why?"
    # The question that a score's name raised has fewer choices.
    with_truth.questions.pop("direction", None)
    with_truth.ask("direction", text, choices)
    if "models" in with_truth.questions:
        # Its answer may name the scores, which would settle this question too; so it comes later.
        with_truth.questions["models"] = with_truth.questions.pop("models")


def _reversed_conditions(cases: Cases) -> list[str]:
    rows = sampled_rows(len(cases.truth))
    areas: dict[str, list[Area]] = {condition: [] for condition in cases.conditions}
    for reading in cases.readings:
        if reading.sign > 0 and len(areas[reading.condition]) < _READINGS_SEEN:
            truth = np.asarray(reading.truth[rows], dtype=float)
            areas[reading.condition].append(Area.of(reading.score[rows], truth))
    return [c for c, seen in areas.items() if 2 * sum(a.is_reversed for a in seen) > len(seen)]
