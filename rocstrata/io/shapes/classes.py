"""A score for each class: probabilities or logits, of two classes or of many."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from rocstrata.arrays import Floats
from rocstrata.errors import Caution, InputError, listing
from rocstrata.io import names
from rocstrata.io.shapes.roles import Roles
from rocstrata.io.shapes.truth import class_names, is_fractional, read_truth
from rocstrata.io.sheet import Sheet, Tasks, natural_key, plain_label
from rocstrata.limits import LIMITS

Models = dict[str, dict[str, str]]  # for each model, each class's column
_SLACK = 0.011  # thirds, written with two decimals, sum to 0.99


def with_class_scores(roles: Roles) -> Sheet:
    sheet, truth = roles.sheet, roles.truth()
    if truth is None or is_fractional(sheet, truth) or len(roles.named("score")) == 1:
        return sheet
    classes = class_names(sheet, truth)
    if not 1 < len(classes) <= LIMITS["tasks"]:
        return sheet
    models = _class_columns(roles, list(classes))
    if len(classes) == 2 and all(len(columns) == 2 for columns in models.values()):
        return _two_classes(roles, truth, models) if models else sheet
    return _many_classes(roles, truth, classes, models) if models else sheet


def _class_columns(roles: Roles, classes: list[str]) -> Models:
    """Names that start or end with a class, grouped by the rest of the name."""
    by_words = {tuple(names.words(key) or [key]): key for key in classes if key != "-1"}
    for low, high in (
        names.TRUTH_LABELS if any(set(classes) == set(p) for p in names.TRUTH_LABELS) else ()
    ):
        pair = next(pair for pair in names.TRUTH_LABELS if set(classes) == set(pair))
        if (len(low) > 1 or low == "0") and low != "-1":
            by_words = {(low,): pair[0], (high,): pair[1]} | by_words
    models: Models = defaultdict(dict)
    for column in roles.named("score") or roles.free():
        words = tuple(names.words(column))
        splits = [(words[i:], words[:i]) for i in range(len(words))]
        splits += [(words[:i], words[i:]) for i in range(len(words) - 1, 0, -1)]
        for part, rest in splits:
            # A class that no case has still takes its share of the probabilities.
            key = by_words.get(
                part,
                part[0] if len(part) == 1 and part[0].isdigit() and classes[0].isdigit() else None,
            )
            if (
                key is not None
                and not roles.sheet.is_label(column)
                and roles.sheet.is_numeric(column)
            ):
                models["_".join(rest)][key] = column
                break
    whole = {
        stem: columns
        for stem, columns in models.items()
        if set(classes) <= columns.keys() and any(map(roles.is_graded, columns.values()))
    }
    marked = {stem: columns for stem, columns in whole.items() if _is_score_stem(stem)}
    return marked or {
        s: c
        for s, c in whole.items()
        if roles.named("score") or _sum_to_one(_values(roles.sheet, c))
    }


def _is_score_stem(stem: str) -> bool:
    return (
        not stem
        or names.is_marked(stem, names.SCORE_WORDS | {"class"})
        or names.has_role(stem, "prediction")
    )


def _values(sheet: Sheet, columns: dict[str, str], rows: slice = slice(200)) -> Floats:
    return np.array([sheet.numbers(column)[rows] for column in columns.values()])


def _sum_to_one(values: Floats) -> bool:
    with np.errstate(invalid="ignore"):
        return not (np.abs(values.sum(axis=0) - 1) > _SLACK + 0.001 * len(values)).any()


def _model_name(stem: str, models: Models) -> str:
    own = "_".join(word for word in stem.split("_") if word not in names.SCORE_WORDS)
    return (own if len(models) > 1 else "") or stem or "score"


def _two_classes(roles: Roles, truth: str, models: Models) -> Sheet:
    sheet, found = roles.sheet, read_truth(roles.sheet, truth, roles.options)
    scores, spent, notes, frame = [], [], list[str](), sheet.frame
    for stem, columns in models.items():
        high = columns.get(plain_label(found.positive[0]))
        if high is None:
            return sheet
        (low,) = set(columns.values()) - {high}
        both = _values(sheet, {"": low, "+": high}, slice(None))
        if _sum_to_one(both):
            scores.append(high)
            spent.append(low)
            continue
        known = both[:, np.isfinite(both).all(axis=0)]
        numbered = names.words(high)[-1].isdigit() and not names.is_marked(stem, names.LOGIT_WORDS)
        if numbered and np.cov(known)[0, 1] >= 0:
            if not roles.named("score"):
                notes.append(
                    Caution(
                        f"'{low}' and '{high}' were taken as two models. If they are one model's "
                        "two outputs, name them logit_0 and logit_1; if not, name them with "
                        "--score."
                    )
                )
            scores += [low, high]
            continue
        scores.append(f"{high} - {low}")
        spent += [low, high]
        frame = frame.assign(**{scores[-1]: both[1] - both[0]})
        notes.append(
            f"'{low}' and '{high}' are one model's two outputs, so the score is their difference."
        )
    if not spent:
        return replace(sheet, notes=(*sheet.notes, *notes))
    others = [
        c
        for c in roles.named("score") or roles.marked(names.SCORE_WORDS)
        if c not in scores + spent and roles.is_graded(c)
    ]
    return replace(sheet, frame=frame, notes=(*sheet.notes, *notes)).declaring(
        score=scores + others, other_class=spent
    )


def _many_classes(roles: Roles, truth: str, classes: dict[str, str], models: Models) -> Sheet:
    sheet, options, notes = roles.sheet, roles.options, []
    scores: dict[str, dict[str, Floats]] = {}
    for stem, columns in models.items():
        head, own = _values(sheet, columns), {key: sheet.numbers(c) for key, c in columns.items()}
        if ((head < 0) | (head > 1.001)).any() and not _sum_to_one(head / 100):
            with np.errstate(invalid="ignore"):
                own = dict(zip(own, softmax(list(own.values()), axis=0), strict=True))
            notes.append(
                f"{listing(columns.values(), most=3)} are logits, so their softmax was used."
            )
        scores[_model_name(stem, models)] = own
    used = [column for columns in models.values() for column in columns.values()]
    sheet = replace(sheet, notes=(*sheet.notes, *notes))
    if options.positive:
        wanted = [plain_label(label) for label in read_truth(sheet, truth, options).positive]
        labels = [" + ".join(columns[key] for key in wanted) for columns in models.values()]
        added = {
            n: np.sum([own[key] for key in wanted], axis=0)
            for n, own in zip(labels, scores.values(), strict=True)
        }
        sheet = replace(sheet, frame=sheet.frame.assign(**added))
        return sheet.declaring(score=labels, other_class=[c for c in used if c not in labels])
    if options.negative or roles.named("task"):
        raise InputError(
            "With several classes, each is positive in turn. Leave out --negative and --task, "
            "or pass --positive LABEL."
        )
    labels_of = sheet.labels(truth)
    keys = sorted(classes, key=natural_key)
    places = {key: place for place, key in enumerate(keys)}
    codes = np.array([places.get(plain_label(name), -1) for name in labels_of.names] + [-1])[
        labels_of.codes
    ]
    truths = {
        classes[key]: np.where(codes < 0, np.nan, codes == i) if (codes < 0).any() else codes == i
        for i, key in enumerate(keys)
    }
    by_task = {(model, classes[key]): own[key] for model, own in scores.items() for key in keys}
    return replace(sheet, tasks=Tasks(truths, by_task, exclusive=True)).declaring(
        truth=[truth], score=used
    )


def with_winners_confidence(roles: Roles) -> Sheet:
    """A score that is the probability of the predicted class becomes the positive class's."""
    sheet, truth = roles.sheet, roles.truth()
    if (
        truth is None
        or sheet.tasks
        or is_fractional(sheet, truth)
        or len(class_names(sheet, truth)) != 2
    ):
        return sheet
    free = [column for column in roles.free() if not roles.sheet.is_label(column)]
    for column in roles.named("score") or [
        c for c in free if names.is_marked(c, names.SCORE_WORDS | names.CONFIDENCE_WORDS)
    ]:
        if not roles.is_graded(column):
            continue
        score = sheet.numbers(column)
        low, high = np.nanmin(score), np.nanmax(score)
        whole = 1 if high <= 1 else 100
        if not whole / 2 <= low < high <= whole or np.count_nonzero(~np.isnan(score)) < 10:
            continue
        sheet = _turned(roles, sheet, truth, column, whole, [c for c in free if c != column])
    return sheet


def _turned(
    roles: Roles, sheet: Sheet, truth: str, column: str, whole: int, free: list[str]
) -> Sheet:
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
        if (whole == 100 and not names.is_marked(column, names.CONFIDENCE_WORDS)) or (
            np.nanmin(score) > 0.6 * whole and len(score) < 30
        ):
            return sheet
        text = (
            f"No value of '{column}' is below {whole / 2:g}. If it is the confidence in the "
            "predicted class, add that class as a column named 'prediction'."
        )
        return replace(sheet, notes=(*sheet.notes, Caution(text)))
    called = read_truth(sheet, calls[0], roles.options).values
    if not np.nanmax(score[called == 0], initial=0) > np.nanmin(score[called == 1], initial=whole):
        return (
            sheet  # the prediction is a cut on the score, which is therefore the positive class's
        )
    turned = np.where(
        np.isnan(called), np.nan, np.where(called == 1, score, whole - score).round(12)
    )
    note = (
        f"'{column}' is the confidence in the class in '{calls[0]}', so the score is {whole} − "
        f"{column} where that is negative."
    )
    scores = [*sheet.declared.get("score", ()), column]
    sheet = replace(sheet, frame=sheet.frame.assign(**{column: turned}), notes=(*sheet.notes, note))
    sheet = sheet.declaring(
        truth=[truth], predicted_class=[*sheet.declared.get("predicted class", ()), *calls]
    )
    return sheet if roles.named("score") else sheet.declaring(score=scores)
