"""Which columns are one model's probabilities or logits, of two classes or of many."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rocstrata.arrays import Floats, sums_to_one
from rocstrata.categories import TRUTH_LABELS
from rocstrata.io import names
from rocstrata.io.columns import grades
from rocstrata.io.columns.classes import (
    Models,
    against_the_rest,
    each_in_turn,
    predictions_against_the_rest,
)
from rocstrata.io.columns.outcomes import take_predicted_classes
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names, is_fractional, read_truth
from rocstrata.io.labels import is_known_pair, known_pairs, plain_label
from rocstrata.io.sheet import Sheet
from rocstrata.io.thresholds import COLUMNS_SEEN, ENOUGH, MOST, MOST_LABELS, ROWS_SUMMED
from rocstrata.limits import LIMITS
from rocstrata.notes import Note
from rocstrata.phrases import listing
from rocstrata.questions import Choice


def find_class_scores(tables: Sequence[Roles]) -> bool:
    """Whether each of several classes is positive in turn. Otherwise, each model gets one score."""
    with_truth = next(roles for roles in tables if "truth" in roles.chosen)
    sheet, (truth,), options = with_truth.sheet, with_truth.chosen["truth"], with_truth.options
    if is_fractional(sheet, truth) or not with_truth.cells(truth).distinct > 1:
        return False
    classes = class_names(sheet, truth)
    if len(classes) > LIMITS["tasks"]:
        return False
    by_table = [_class_columns(roles, list(classes)) for roles in tables]
    for number, roles in enumerate(tables):
        if not by_table[number]:
            by_table[number] = _in_order(roles, classes)
            for columns in by_table[number].values():
                _confirm_order(roles, classes, columns)
        elif len(classes) > 2:
            _ask_about_votes(roles, by_table[number])
    is_binary = len(classes) == 2 and all(
        len(c) == 2 for models in by_table for c in models.values()
    )
    if any(by_table) and not (is_binary or options.positive):
        each_in_turn(tables, by_table, classes)
        return True
    predicted = [[] if is_binary else _predicted_classes(roles, classes) for roles in tables]
    takes_labels = len(classes) > 2 and with_truth.takes_values
    if takes_labels and any(predicted) and not options.positive:
        take_predicted_classes(tables, predicted, classes)
        return True
    for roles, models, predictions in zip(tables, by_table, predicted, strict=True):
        if not (models or predictions):
            continue
        positive = [plain_label(label) for label in read_truth(with_truth, truth).positive]
        if is_binary:
            _two_classes(roles, positive[0], models)
        elif models:
            against_the_rest(roles, positive, models)
        else:
            predictions_against_the_rest(roles, positive, predictions)
    return False


def guess_class_truth(tables: Sequence[Roles]) -> None:
    """Where no name tells, the only column for each of whose several classes there is a score."""
    for roles in tables:
        fitting = _scored_truths(tables, roles)
        if not fitting and len(roles.sheet.columns) == 1:
            classes = class_names(roles.sheet, roles.sheet.columns[0])
            is_scored = len(classes) > 2 and any(_in_order(table, classes) for table in tables)
            fitting = roles.sheet.columns if is_scored else []
        if roles.one("truth", fitting, "each of its classes has a column of scores"):
            return


def _scored_truths(tables: Sequence[Roles], roles: Roles) -> list[str]:
    """The free columns, other than predictions, whose classes are in the names of scores."""
    truths = []
    width = len(roles.sheet.columns + roles.elsewhere)
    for column in roles.free()[:COLUMNS_SEEN]:
        if not 2 < roles.cells(column).distinct < width:
            continue
        is_other = roles.is_label(column) and not names.has_word(column, names.OF_TRUTHS)
        if is_other or names.has_word(column, names.PREDICTED_WORDS) or names.is_covariate(column):
            continue
        if not roles.cells(column).can_name or len(roles.sheet.labels(column).names) >= width:
            continue
        classes = list(class_names(roles.sheet, column))
        models = [(table, c) for table in tables for c in _class_columns(table, classes).values()]
        # A count or a grade from 0 to 2 is not the truth of ten classes.
        is_scored = any(len(classes) > MOST * len(columns) for _, columns in models)
        here = (columns for table, columns in models if table is roles)
        if is_scored and not any(_is_top(roles, column, columns) for columns in here):
            truths.append(column)
    return truths


def _is_top(roles: Roles, column: str, columns: dict[str, str]) -> bool:
    """Whether it always holds the class with the highest score."""
    labels = roles.sheet.labels(column)
    held = labels.by_row(labels.plain, "")
    top = np.array(list(columns))[_values(roles.sheet, columns, slice(None)).argmax(axis=0)]
    return bool((held == top).all())


def _in_order(roles: Roles, classes: dict[str, str]) -> Models:
    """As many outputs as classes, in whose names no class is."""
    is_numeric = all(key.lstrip("-").isdigit() for key in classes)
    keys = sorted(classes, key=lambda key: int(key) if is_numeric else classes[key])
    numbers = [str(place) for place in range(len(keys))]
    order = list(grades.listed_order(roles.options))
    # --order lists the classes of numbered columns, or else the columns' words for the classes.
    in_turn = order if set(order) == set(keys) else keys
    groups: Models = defaultdict(dict)  # by the rest of the name, each first or last word's column
    for column in filter(roles.is_graded, roles.named("score") or roles.measured()):
        if len(words := names.words(column)) > 1:
            groups["_".join(words[:-1])][words[-1]] = column
            groups["_".join(words[1:])][words[0]] = column
    models: Models = {}
    for stem, columns in groups.items():
        if len(columns) != len(keys):
            continue
        values, is_logit = _values(roles.sheet, columns), _are_logits(roles, stem, columns)
        # Two probabilities that sum to 1 are settled by naming one of them.
        if not (is_logit or (len(keys) > 2 and _sum_to_one(values))):
            continue
        is_named = len(keys) > 2 or names.has_word(stem, names.SCORE_WORDS | names.LOGIT_WORDS)
        is_likely = is_named and _compete(values) and not roles.named("score")
        is_array = set(columns.values()) <= roles.sheet.of_arrays
        if list(columns) == numbers and (is_array or is_likely):
            models[stem] = dict(zip(in_turn, columns.values(), strict=True))
        elif set(order) == columns.keys():
            models[stem] = {key: columns[word] for key, word in zip(keys, order, strict=True)}
        elif keys == numbers and is_likely:
            models[stem] = dict(zip(keys, columns.values(), strict=True))
    return models


def _confirm_order(roles: Roles, classes: dict[str, str], columns: dict[str, str]) -> None:
    """An array has the classes in sorted order. Of columns, only --order can tell."""
    outputs = list(columns.values())
    labels = listing((classes[key] for key in columns), most=MOST_LABELS)
    reading = f"one model's scores for the classes {labels}, in that order"
    ends = [[names.words(column)[end] for column in outputs] for end in (-1, 0)]
    words = max(ends, key=lambda end: len(set(end)))
    if words[0].isdigit():
        words = [classes[key] for key in columns]
    is_given = grades.listed_order(roles.options).keys() == set(map(plain_label, words))
    if is_given or set(outputs) <= roles.sheet.of_arrays:
        roles.remark(f"{listing(outputs, most=MOST_LABELS)} were taken as {reading}.")
        return
    choices = [
        Choice(reading, {"order": ",".join(words)}),
        Choice("separate models", {"score": outputs}),
    ]
    text = f"What are {listing(outputs, most=MOST_LABELS)}?"
    roles.ask("score", text, choices, "If their classes have another order, give it in --order.")


def _ask_about_votes(roles: Roles, models: Models) -> None:
    """Proportions of each class, unless named as scores, may be the votes that made the truth."""
    if roles.options.score or any(map(_is_score_stem, models)):
        return
    votes = [column for columns in models.values() for column in columns.values()]
    graded = [column for column in roles.graded() if column not in votes]
    rivals = [column for column in graded if names.has_word(column, names.OUTPUT_WORDS)]
    truths = roles.chosen.get("truth", [])
    if rivals or any(_is_top(roles, c, columns) for c in truths for columns in models.values()):
        choices = [Choice("the columns with a probability for each class", {"score": votes})]
        choices += [Choice(roles.shown(column), {"score": [column]}) for column in rivals]
        text = (
            f"Which is the model's score? {listing(votes, most=MOST_LABELS)} may be the votes "
            "that made the truth."
        )
        roles.ask(
            "score", text, choices, "" if rivals else "If it is in another file, pass that too."
        )


def _are_logits(roles: Roles, stem: str, columns: dict[str, str]) -> bool:
    """Signed numbers that are of one array, are called scores, or have no score beside them."""
    cells = [roles.cells(column) for column in columns.values()]
    if not all(c.is_graded and not c.is_whole for c in cells):
        return False
    if not any(c.scale == "signed" for c in cells):
        return False
    if set(columns.values()) <= roles.sheet.of_arrays or names.has_word(stem, names.SCORE_WORDS):
        return True
    others = (c for c in roles.measured()[:COLUMNS_SEEN] if c not in columns.values())
    return not _names_rivals(stem) and not any(
        roles.cells(c).is_probability or names.has_role(c, "score") for c in others
    )


def _names_rivals(stem: str) -> bool:
    """`model_0` and `model_1`, or `prob_seed0` and `prob_seed1`, are no classes."""
    return any(names.has_word(stem, words) for words in names.SLOT_WORDS.values())


def _class_columns(roles: Roles, classes: list[str]) -> Models:
    """The models that have a column for every class."""
    if len(roles.options.score) == 1:
        return {}
    complete = {}
    for stem, columns in _named_after_classes(roles, classes).items():
        are_predictions = (_is_hard_prediction(roles, column) for column in columns.values())
        if not set(classes) <= columns.keys() or all(are_predictions):
            continue
        if len(classes) > 2 or len(columns) == 2 or _are_one_model(_values(roles.sheet, columns)):
            complete[stem] = _with_absent_classes(roles, stem, columns)
    is_any_marked = any(map(_is_score_stem, complete))

    def is_model(stem: str, columns: dict[str, str]) -> bool:
        if _is_score_stem(stem):
            return True
        is_offered = bool(roles.named("score"))
        if not is_any_marked and (is_offered or _sum_to_one(_values(roles.sheet, columns))):
            return True
        return len(columns) == len(classes) and _are_logits(roles, stem, columns)

    return {stem: columns for stem, columns in complete.items() if is_model(stem, columns)}


def _named_after_classes(roles: Roles, classes: list[str]) -> Models:
    """Names that start or end with a class, grouped by the rest of the name."""
    by_words = {tuple(names.words(key) or [key]): key for key in classes if key != "-1"}
    if is_known_pair(classes):
        # Beside a truth of 0 and 1, prob_no and prob_yes name its classes too.
        negative, positive = known_pairs(classes)[0]
        for low, high in TRUTH_LABELS:
            if (len(low) > 1 or low == "0") and low != "-1":
                by_words = {(low,): negative, (high,): positive} | by_words
    models: Models = defaultdict(dict)
    for column in roles.named("score") or roles.free():
        words = tuple(names.words(column))
        splits = [(words[i:], words[:i]) for i in range(len(words))]
        splits += [(words[:i], words[i:]) for i in range(len(words) - 1, 0, -1)]
        for part, rest in splits:
            key = by_words.get(part)
            if key is None and len(part) == 1 and part[0].isdigit() and classes[0].isdigit():
                key = part[0]  # a class that no case has still has a probability
            if key is not None and not roles.is_label(column) and roles.sheet.is_numeric(column):
                models["_".join(rest)][key] = column
                break
    return models


def _are_one_model(values: Floats) -> bool:
    """Beside two classes, score_0 to score_2 may as well be three models."""
    return _sum_to_one(values) or _compete(values)


def _with_absent_classes(roles: Roles, stem: str, columns: dict[str, str]) -> dict[str, str]:
    """Add the columns, named alike, that bring the probabilities to 1: classes without a case."""
    if len(columns) <= 2 or _sum_to_one(_values(roles.sheet, columns)):
        return columns
    wider = dict(columns)
    for column in roles.named("score") or roles.measured():
        words = names.words(column)
        if words and column not in columns.values() and roles.cells(column).is_probability:
            for word, rest in ((words[-1], words[:-1]), (words[0], words[1:])):
                if "_".join(rest) == stem:
                    wider[word] = column
    return wider if _sum_to_one(_values(roles.sheet, wider)) else columns


def _is_hard_prediction(roles: Roles, column: str) -> bool:
    return not roles.is_graded(column) and roles.cells(column).is_whole


def _is_score_stem(stem: str) -> bool:
    return (
        not stem
        or names.has_word(stem, names.SCORE_WORDS | {"class"})
        or names.has_role(stem, "prediction")
    )


def _values(sheet: Sheet, columns: dict[str, str], rows: slice = slice(ROWS_SUMMED)) -> Floats:
    return np.array([sheet.numbers(column)[rows] for column in columns.values()])


def _sum_to_one(values: Floats) -> bool:
    return sums_to_one(values.T)


def _compete(values: Floats) -> bool:
    """Whether they correlate negatively, as one model's classes do and rival models do not."""
    known = values[:, np.isfinite(values).all(axis=0)]
    if (size := known.shape[1]) < ENOUGH:
        return False
    return bool(known.sum(axis=0).var() < (1 - 2 / np.sqrt(size)) * known.var(axis=1).sum())


def _two_classes(roles: Roles, positive: str, models: Models) -> None:
    sheet = roles.sheet
    for stem, columns in models.items():
        high = columns.get(positive)
        if high is None:
            return
        (low,) = set(columns.values()) - {high}
        both = _values(sheet, {"": low, "+": high}, slice(None))
        known = both[:, np.isfinite(both).all(axis=0)]
        numbered = names.words(high)[-1].isdigit() and not names.has_word(stem, names.LOGIT_WORDS)
        is_array = {low, high} <= sheet.of_arrays and _are_logits(roles, stem, columns)
        is_array &= set(roles.named("score")) != {low, high}
        is_opposed = np.cov(known)[0, 1] < 0 if _is_score_stem(stem) else _compete(known)
        if _sum_to_one(both):
            roles.take("score", [high], "its name holds the positive class")
            roles.take("other class", [low], "it is 1 less the positive class's score")
        elif is_array or not numbered or is_opposed:
            name = f"{high} - {low}"
            note = Note(
                f"'{low}' and '{high}' are one model's two outputs, so the score is their "
                "difference."
            )
            roles.set_column(name, both[1] - both[0], note)
            roles.derive("score", name, [], "")
            roles.take("other class", [low, high], "one of a model's two outputs")
        elif not (roles.named("score") or _names_rivals(stem)):
            graded = roles.graded()
            scores = [c for c in graded if c in (low, high) or names.has_word(c, names.SCORE_WORDS)]
            choices = [
                Choice("two models", {"score": scores}),
                Choice("one model's scores for the two classes", {"ignore": [low]}),
            ]
            roles.ask("score", f"What are '{low}' and '{high}'?", choices)


def _predicted_classes(roles: Roles, classes: dict[str, str]) -> list[str]:
    """A class is never a score, although its number looks like one."""
    offered = roles.named("score") if len(classes) > 2 else []
    counts, proportions = {}, {}  # of each column's labels that are classes
    for column in offered or roles.measured():
        if not roles.cells(column).is_numeric or roles.cells(column).is_whole:
            labels = class_names(roles.sheet, column).keys()
            counts[column] = len(labels & classes.keys())
            proportions[column] = counts[column] / max(len(labels), 1)
    named = [c for c in proportions if names.has_word(c, names.PREDICTED_WORDS)]
    named = [column for column in named if proportions[column] >= 1 / 2]

    others = [column for column in offered or roles.measured() if proportions.get(column, 0) < MOST]
    beside_scores = any(roles.is_graded(c) and (offered or _may_be_a_score(c)) for c in others)

    def holds_classes(column: str) -> bool:
        # With one class set against the rest, a number in the truth's range may well be a rating.
        if roles.options.positive or names.is_covariate(column):
            return False
        # Beside a named prediction or a graded score, so may any number be.
        if (named or beside_scores) and roles.cells(column).is_numeric:
            return False
        return proportions[column] >= MOST and 2 * counts[column] > len(classes) > 2

    columns = [column for column in proportions if column in named or holds_classes(column)]
    return roles.take("predicted class", columns, "its cells are the truth's classes")


def _may_be_a_score(column: str) -> bool:
    """And not the confidence in a predicted class, or a property of the case."""
    is_confidence = names.has_word(column, names.CONFIDENCE_OR_SCORE)
    is_bystander = names.is_covariate(column) or names.describes(column)
    return not (is_confidence or is_bystander or names.is_measurement(column))
