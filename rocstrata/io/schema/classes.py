"""A score for each class: probabilities or logits, of two classes or of many."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from rocstrata.arrays import Floats, sums_to_one
from rocstrata.categories import TRUTH_LABELS
from rocstrata.errors import InputError
from rocstrata.inference.classes import are_logits
from rocstrata.inference.outcome import OneVsRest
from rocstrata.io import names
from rocstrata.io.labels import is_known_pair, known_pairs, plain_label
from rocstrata.io.schema import grades
from rocstrata.io.schema.cells import ENOUGH
from rocstrata.io.schema.model import Score, Truth
from rocstrata.io.schema.outcomes import take_predicted_classes
from rocstrata.io.schema.roles import Roles
from rocstrata.io.schema.truth import ONLY_OF_TRUTHS, class_names, is_fractional, read_truth
from rocstrata.io.sheet import Sheet
from rocstrata.limits import LIMITS
from rocstrata.measures.registry import takes_classes
from rocstrata.notes import Note
from rocstrata.phrases import listing

Models = dict[str, dict[str, str]]  # for each model, each class's column


def find_class_scores(tables: Sequence[Roles]) -> bool:
    """Whether each of several classes is positive in turn. Otherwise, each model gets one score."""
    holder = next(roles for roles in tables if "truth" in roles.chosen)
    sheet, (truth,), options = holder.sheet, holder.chosen["truth"], holder.options
    if is_fractional(sheet, truth) or not holder.cells(truth).distinct > 1:
        return False
    classes = class_names(sheet, truth)
    if len(classes) > LIMITS["tasks"]:
        return False
    by_table = [_class_columns(roles, list(classes)) for roles in tables]
    if not any(by_table) and len(classes) > 2:
        _refuse_codes(tables, holder, truth)
    for number, roles in enumerate(tables):
        if not by_table[number]:
            by_table[number], remarks = _in_order(roles, classes)
            roles.remarks += remarks
    is_binary = len(classes) == 2 and all(
        len(c) == 2 for models in by_table for c in models.values()
    )
    if any(by_table) and not (is_binary or options.positive):
        _each_in_turn(tables, by_table, classes)
        return True
    predicted = [[] if is_binary else _predicted_classes(roles, classes) for roles in tables]
    takes_labels = len(classes) > 2 and holder.takes_values
    if takes_labels and any(predicted) and not options.positive:
        take_predicted_classes(tables, predicted, classes)
        return True
    for roles, models, calls in zip(tables, by_table, predicted, strict=True):
        if not (models or calls):
            continue
        positive = [plain_label(label) for label in read_truth(sheet, truth, options).positive]
        if is_binary:
            _two_classes(roles, positive[0], models)
        elif models:
            _against_the_rest(roles, positive, models)
        else:
            _calls_against_the_rest(roles, positive, calls)
    return False


def guess_class_truth(tables: Sequence[Roles]) -> None:
    """Where no name tells, the only column for each of whose several classes there is a score."""
    for roles in tables:
        fitting = _scored_truths(tables, roles)
        if not fitting and len(roles.sheet.columns) == 1:
            classes = class_names(roles.sheet, roles.sheet.columns[0])
            is_scored = len(classes) > 2 and any(_in_order(table, classes)[0] for table in tables)
            fitting = roles.sheet.columns if is_scored else []
        if roles.one("truth", fitting, "each of its classes has a column of scores"):
            return


def _scored_truths(tables: Sequence[Roles], roles: Roles) -> list[str]:
    """The free columns whose classes are in the names of scores, and that are no calls."""
    truths = []
    width = len(roles.sheet.columns + roles.elsewhere)
    for column in roles.free()[:100]:
        if not 2 < roles.cells(column).distinct < width:
            continue
        is_other = roles.is_label(column) and not names.is_marked(column, ONLY_OF_TRUTHS)
        if is_other or names.is_marked(column, names.CALL_WORDS) or names.is_covariate(column):
            continue
        if not roles.cells(column).can_name or len(roles.sheet.labels(column).names) >= width:
            continue
        classes = list(class_names(roles.sheet, column))
        models = [(table, c) for table in tables for c in _class_columns(table, classes).values()]
        # A count or a grade from 0 to 2 is not the truth of ten classes.
        is_scored = any(len(classes) > 0.8 * len(columns) for _, columns in models)
        is_call = (_is_top(roles, column, columns) for table, columns in models if table is roles)
        if is_scored and not any(is_call):
            truths.append(column)
    return truths


def _is_top(roles: Roles, column: str, columns: dict[str, str]) -> bool:
    """Whether it always holds the class with the highest score."""
    labels = roles.sheet.labels(column)
    held = labels.by_row(labels.plain, "")
    top = np.array(list(columns))[_values(roles.sheet, columns, slice(None)).argmax(axis=0)]
    return bool((held == top).all())


def _refuse_codes(tables: Sequence[Roles], holder: Roles, truth: str) -> None:
    """The truth holds the classes' numbers, and another column their names."""
    if holder.options.positive:
        return
    frame = holder.sheet.frame
    for column in _scored_truths(tables, holder):
        if len(frame.value_counts([truth, column])) == frame[column].nunique():
            holder.stop(
                f"The scores are named after the classes in '{column}', not those in '{truth}'.",
                [["--truth", column]],
            )


def _in_order(roles: Roles, classes: dict[str, str]) -> tuple[Models, list[Note]]:
    """As many outputs as classes, in whose names no class is; and what was assumed of them."""
    is_numeric = all(key.lstrip("-").isdigit() for key in classes)
    keys = sorted(classes, key=lambda key: int(key) if is_numeric else classes[key])
    numbers = [str(place) for place in range(len(keys))]
    groups: Models = defaultdict(dict)  # by the rest of the name, each first or last word's column
    for column in filter(roles.is_graded, roles.named("score") or roles.measured()):
        if len(words := names.words(column)) > 1:
            groups["_".join(words[:-1])][words[-1]] = column
            groups["_".join(words[1:])][words[0]] = column
    models: Models = {}
    remarks: list[Note] = []
    for stem, columns in groups.items():
        if len(columns) != len(keys):
            continue
        values, is_logit = _values(roles.sheet, columns), _are_logits(roles, stem, columns)
        # Two probabilities that sum to 1 are settled by naming one of them.
        if not (is_logit or (len(keys) > 2 and _sum_to_one(values))):
            continue
        text = (
            f"{listing(columns.values(), most=4)} were taken as one model's scores for the classes "
            f"{listing([classes[key] for key in keys], most=4)}, in that order."
        )
        is_named = len(keys) > 2 or names.is_marked(stem, names.SCORE_WORDS | names.LOGIT_WORDS)
        is_likely = is_named and _compete(values) and not roles.named("score")
        if list(columns) == numbers and set(columns.values()) <= roles.sheet.of_arrays:
            remarks.append(Note(text))
        elif (keys == numbers or list(columns) == numbers) and is_likely:
            remedy = "end each name with its class; for separate models, name them with --score"
            remarks.append(Note.warning(f"{text} To settle that, {remedy}."))
        else:
            continue
        models[stem] = dict(zip(keys, columns.values(), strict=True))
    return models, remarks


def _are_logits(roles: Roles, stem: str, columns: dict[str, str]) -> bool:
    """Signed numbers that are of one array, are called scores, or have no score beside them."""
    cells = [roles.cells(column) for column in columns.values()]
    if not all(c.is_graded and not c.is_whole for c in cells):
        return False
    if not any(c.scale == "signed" for c in cells):
        return False
    if set(columns.values()) <= roles.sheet.of_arrays or names.is_marked(stem, names.SCORE_WORDS):
        return True
    is_rival = any(names.is_marked(stem, marks) for marks in names.SLOT_WORDS.values())
    others = (c for c in roles.measured()[:100] if c not in columns.values())
    return not is_rival and not any(
        roles.cells(c).is_probability or names.has_role(c, "score") for c in others
    )


def _class_columns(roles: Roles, classes: list[str]) -> Models:
    """The models that have a column for every class."""
    if len(roles.options.score) == 1:
        return {}
    complete = {}
    for stem, columns in _named_after_classes(roles, classes).items():
        if not set(classes) <= columns.keys() or all(_is_call(roles, c) for c in columns.values()):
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
                key = part[0]  # a class that no case has still takes its share of the probabilities
            if key is not None and not roles.is_label(column) and roles.sheet.is_numeric(column):
                models["_".join(rest)][key] = column
                break
    return models


def _are_one_model(values: Floats) -> bool:
    """Beside two classes, score_0 to score_2 may as well be three models."""
    return _sum_to_one(values) or _compete(values)


def _with_absent_classes(roles: Roles, stem: str, columns: dict[str, str]) -> dict[str, str]:
    """Add the columns, named alike, that bring the probabilities to 1: classes without a case."""
    if len(columns) < 3 or _sum_to_one(_values(roles.sheet, columns)):
        return columns
    wider = dict(columns)
    for column in roles.named("score") or roles.measured():
        words = names.words(column)
        if words and column not in columns.values() and roles.cells(column).is_probability:
            for word, rest in ((words[-1], words[:-1]), (words[0], words[1:])):
                if "_".join(rest) == stem:
                    wider[word] = column
    return wider if _sum_to_one(_values(roles.sheet, wider)) else columns


def _is_call(roles: Roles, column: str) -> bool:
    return not roles.is_graded(column) and roles.cells(column).is_whole


def _is_score_stem(stem: str) -> bool:
    return (
        not stem
        or names.is_marked(stem, names.SCORE_WORDS | {"class"})
        or names.has_role(stem, "prediction")
    )


def _values(sheet: Sheet, columns: dict[str, str], rows: slice = slice(200)) -> Floats:
    return np.array([sheet.numbers(column)[rows] for column in columns.values()])


def _sum_to_one(values: Floats) -> bool:
    return sums_to_one(values.T)


def _compete(values: Floats) -> bool:
    """One model's classes take from each other, beyond chance; models of one truth agree."""
    known = values[:, np.isfinite(values).all(axis=0)]
    if (size := known.shape[1]) < ENOUGH:
        return False
    return bool(known.sum(axis=0).var() < (1 - 2 / np.sqrt(size)) * known.var(axis=1).sum())


def _model_name(stem: str, models: Models) -> str:
    name = "_".join(word for word in stem.split("_") if word not in names.SCORE_WORDS)
    if name and len(models) > 1:
        return name
    return stem or "score"


def _two_classes(roles: Roles, positive: str, models: Models) -> None:
    sheet = roles.sheet
    for stem, columns in models.items():
        high = columns.get(positive)
        if high is None:
            return
        (low,) = set(columns.values()) - {high}
        both = _values(sheet, {"": low, "+": high}, slice(None))
        known = both[:, np.isfinite(both).all(axis=0)]
        numbered = names.words(high)[-1].isdigit() and not names.is_marked(stem, names.LOGIT_WORDS)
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
        elif not roles.named("score"):
            roles.warn(
                f"'{low}' and '{high}' were taken as two models. If they are one model's two "
                "outputs, name them logit_0 and logit_1; if not, name them with --score."
            )


def class_probabilities(roles: Roles, columns: dict[str, str]) -> dict[str, Floats]:
    """Each class's column of one model; their softmax if they are logits."""
    sheet = roles.sheet
    by_class = {key: sheet.numbers(column) for key, column in columns.items()}
    if not are_logits(np.transpose(list(by_class.values()))):
        return by_class
    roles.remark(f"{listing(columns.values(), most=3)} are logits, so their softmax was used.")
    with np.errstate(invalid="ignore"):
        return dict(zip(by_class, softmax(list(by_class.values()), axis=0), strict=True))


def _against_the_rest(roles: Roles, positive: list[str], models: Models) -> None:
    """The score is the summed probability of the positive classes."""
    for columns in models.values():
        by_class = class_probabilities(roles, columns)
        sources = [columns[key] for key in positive]
        name = " + ".join(sources)
        roles.set_column(name, np.sum([by_class[key] for key in positive], axis=0))
        roles.derive("score", name, sources, "its name holds a positive class")
        roles.take(
            "other class", [c for c in columns.values() if c != name], "its name holds a class"
        )


def _predicted_classes(roles: Roles, classes: dict[str, str]) -> list[str]:
    """A class is never a score, although its number looks like one."""
    offered = roles.named("score") if len(classes) > 2 else []
    counts, shares = {}, {}  # of each column's labels that are classes
    for column in offered or roles.measured():
        if not roles.cells(column).is_numeric or roles.cells(column).is_whole:
            labels = class_names(roles.sheet, column).keys()
            counts[column] = len(labels & classes.keys())
            shares[column] = counts[column] / max(len(labels), 1)
    named = [c for c in shares if names.is_marked(c, names.CALL_WORDS) and shares[c] >= 0.5]

    def holds_classes(column: str) -> bool:
        # With one class set against the rest, a number in the truth's range may well be a rating.
        if roles.options.positive or names.is_covariate(column):
            return False
        if named and roles.cells(column).is_numeric:
            return False
        return shares[column] >= 0.8 and 2 * counts[column] > len(classes) > 2

    columns = [column for column in shares if column in named or holds_classes(column)]
    return roles.take("predicted class", columns, "its cells are the truth's classes")


def _calls_against_the_rest(roles: Roles, positive: list[str], calls: list[str]) -> None:
    """Each model says yes where it predicts a positive class."""
    others = [c for c in roles.measured() if roles.is_graded(c)]
    confidences = [
        c for c in others if names.is_marked(c, names.CONFIDENCE_WORDS | names.SCORE_WORDS)
    ]
    roles.excused |= dict.fromkeys(confidences, "it is of the predicted class, whichever that is")
    if roles.options.score:
        return
    for column in calls:
        labels, name = roles.sheet.labels(column), f"{column} = {' or '.join(positive)}"
        roles.set_column(name, labels.by_row([key in positive for key in labels.plain]))
        roles.derive("score", name, [], "")
        roles.remark(f"'{column}' holds classes, so the test is whether {name}.")


def _each_in_turn(tables: Sequence[Roles], by_table: list[Models], classes: dict[str, str]) -> None:
    if tables[0].options.negative or tables[0].options.task:
        raise InputError(
            "With several classes, each is positive in turn. Leave out --negative and --task, "
            "or pass --positive LABEL."
        )
    if takes_classes(tables[0].options.measure) or tables[0].options.confidence:
        # A class that no case has can still be called.
        scored = (columns for models in by_table for columns in models.values())
        classes = {key: key for columns in scored for key in columns} | classes
    classes = grades.in_order(tables, classes)
    keys = list(classes)
    places = {key: place for place, key in enumerate(keys)}
    for roles, models in zip(tables, by_table, strict=True):
        roles.outcome = OneVsRest
        for stem, columns in models.items():
            by_class, nothing = (
                class_probabilities(roles, columns),
                np.zeros(len(roles.sheet.frame)),
            )
            name = roles.as_given(_model_name(stem, models), next(iter(columns.values())))
            roles.scores += [Score(name, by_class.get(k, nothing), classes[k]) for k in keys]
            roles.take("score", list(columns.values()), "its name holds a class")
            _excuse_highest(roles, by_class)
        for labels in map(roles.sheet.labels, roles.chosen.get("truth", ())):
            codes = labels.recoded(places)
            is_blank = np.isnan(codes)
            for key, place in places.items():
                is_of_class = codes == place
                values = np.where(is_blank, np.nan, is_of_class) if is_blank.any() else is_of_class
                roles.truths[classes[key]] = Truth(values)


def _excuse_highest(roles: Roles, probabilities: dict[str, Floats]) -> None:
    others = [column for column in roles.free() if roles.cells(column).is_probability]
    for cells in map(roles.cells, others[:100]):
        highest = np.max([values[cells.rows] for values in probabilities.values()], axis=0)
        if np.allclose(highest, cells.values, 0, 0.006, equal_nan=True):
            roles.excused[cells.column] = "it is the highest of the classes' probabilities"


def turn_winners_confidence(roles: Roles, truth: str) -> None:
    """A score that is the probability of the predicted class becomes the positive class's."""
    if is_fractional(roles.sheet, truth) or roles.cells(truth).distinct != 2:
        return
    marked = [
        c for c in roles.measured() if names.is_marked(c, names.SCORE_WORDS) and roles.is_graded(c)
    ]
    confidences = [] if marked or "score" in roles.chosen else roles.marked(names.CONFIDENCE_WORDS)
    for column in filter(roles.is_graded, roles.named("score") or marked or confidences):
        if column in roles.chosen.get("score", ()) or column in roles.chosen.get("other class", ()):
            continue
        score = roles.sheet.numbers(column)
        low, high = np.nanmin(score), np.nanmax(score)
        whole = 1 if high <= 1 else 100
        if whole / 2 <= low < high <= whole and np.count_nonzero(~np.isnan(score)) >= ENOUGH:
            _turn(roles, truth, column, whole)


def _turn(roles: Roles, truth: str, column: str, whole: int) -> None:
    sheet, free = roles.sheet, roles.measured() + roles.chosen.get("predicted class", [])
    classes, score = class_names(sheet, truth).keys(), sheet.numbers(column)
    calls = [c for c in free if not roles.is_graded(c) and class_names(sheet, c).keys() == classes]
    if sheet.is_numeric(truth):
        calls = [
            c
            for c in calls
            if names.is_marked(c, names.CALL_WORDS) or names.has_role(c, "prediction", "truth")
        ]
    if len(calls) > 1:
        calls = [
            c for c in calls if set(names.words(c)) & (set(names.words(column)) - names.SCORE_WORDS)
        ]
    if len(calls) != 1:
        may_be_a_rating = whole == 100 and not names.is_marked(column, names.CONFIDENCE_WORDS)
        if may_be_a_rating or (np.nanmin(score) > 0.6 * whole and len(score) < 30):
            return
        roles.warn(
            f"No value of '{column}' is below {whole / 2:g}. If it is the confidence in the "
            "predicted class, add that class as a column named 'prediction'."
        )
        return
    called = read_truth(sheet, calls[0], roles.options).values
    if not np.nanmax(score[called == 0], initial=0) > np.nanmin(score[called == 1], initial=whole):
        return  # the prediction is a cut on the score, which is therefore the positive class's
    turned = np.where(
        np.isnan(called), np.nan, np.where(called == 1, score, whole - score).round(12)
    )
    note = Note(
        f"'{column}' is the confidence in the class in '{calls[0]}', so the score is {whole} − "
        f"{column} where that is negative."
    )
    roles.set_column(column, turned, note)
    roles.take("predicted class", calls, "its cells are the truth's classes")
    roles.take("score", [column], "it is the confidence in the predicted class")
