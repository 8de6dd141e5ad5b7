"""Many findings side by side: a truth and a score column for each, in one file or several."""

from dataclasses import replace

import numpy as np

from rocstrata.errors import Caution, InputError, listing
from rocstrata.io import names
from rocstrata.io.shapes.roles import Roles
from rocstrata.io.shapes.truth import is_fractional, read_truths
from rocstrata.io.sheet import Sheet, Tasks, plain_label
from rocstrata.limits import check_limit

Words = tuple[str, ...]
_TRUTH_WORDS = {"y", "true", "truth", "label", "labels", "gt", "ref", "target", "actual", "gold"}
_SCORE_WORDS = names.SCORE_WORDS | {
    "y",
    "hat",
    "predicted",
    "prediction",
    "predictions",
    "preds",
    "logits",
    "risk",
}
_LABELS = (
    {label for pair in names.TRUTH_LABELS for label in pair}
    | names.MISSING
    | {"uncertain", "u", "2"}
)


def with_findings(roles: Roles) -> Sheet:
    sheet, options = roles.sheet, roles.options
    if sheet.tasks or options.truth or options.task or sheet.declared_scores:
        return sheet
    if options.ref:
        return _named_pairs(roles)
    free = [column for column in roles.free() if not roles.sheet.is_label(column)]
    truths = {
        _finding(c): c for c in free if _finding(c) and not _is_score(c) and _holds_labels(sheet, c)
    }
    if len(truths) < 2 and not any(names.membership(column) for column in truths.values()):
        return sheet
    scores: dict[tuple[str, Words], str] = {}
    for column in roles.named("score") or [
        c for c in free if c not in set(truths.values()) or _is_score(c)
    ]:
        match = _match(tuple(names.words(column)), truths)
        if (
            match
            and sheet.is_numeric(column)
            and not names.is_marked(column, names.SPREAD_WORDS | names.RELIABILITY_WORDS)
        ):
            if match in scores and roles.is_graded(scores[match]) and roles.is_graded(column):
                raise InputError(
                    f"Both '{scores[match]}' and '{column}' could be the score of "
                    f"'{truths[match[1]]}'. Name the scores with --score."
                )
            if match not in scores or roles.is_graded(column):
                scores[match] = column
    matched = {finding: truths[finding] for finding in truths if finding in {f for _, f in scores}}
    other_truth = [c for c in free if names.has_role(c, "truth") and _holds_labels(sheet, c)]
    lone = len(matched) == 1 and not names.membership(next(iter(matched.values())))
    if (
        not matched
        or lone
        or (
            other_truth
            and not any(names.is_marked(c, frozenset(_TRUTH_WORDS)) for c in matched.values())
        )
    ):
        return sheet
    tasks = {finding: _shown(column, finding) for finding, column in matched.items()}
    columns = {
        (model or "score", tasks[finding]): column for (model, finding), column in scores.items()
    }
    return _declare(roles, {tasks[finding]: column for finding, column in matched.items()}, columns)


def _named_pairs(roles: Roles) -> Sheet:
    truths, scores = (roles.class_columns(side) for side in ("ref", "pred"))
    if truths.keys() != scores.keys():
        raise InputError("--ref and --pred must name the same classes.")
    return _declare(roles, truths, {("score", task): column for task, column in scores.items()})


def _declare(roles: Roles, truths: dict[str, str], scores: dict[tuple[str, str], str]) -> Sheet:
    check_limit("tasks", len(truths), "Pick some with --score.")
    sheet = roles.sheet
    found = read_truths(sheet, list(truths.values()), roles.options)
    values = {
        t: f.values == 1 if np.isin(f.values, (0, 1)).all() else f.values
        for t, f in zip(truths, found, strict=True)
    }
    exclusive = (
        len(values) > 1
        and all(v.dtype == bool for v in values.values())
        and (np.sum(list(values.values()), axis=0) == 1).all()
    )
    tasks = Tasks(
        values,
        {key: sheet.numbers(c) for key, c in scores.items()},
        bool(exclusive),
        found[0].positive,
        found[0].negative,
    )
    sheet = replace(sheet, tasks=tasks, notes=(*sheet.notes, *found[0].notes))
    return sheet.declaring(truth=list(truths.values()), score=list(scores.values()))


def _finding(column: str) -> Words:
    return tuple(word for word in names.words(column) if word not in _TRUTH_WORDS)


def _is_score(column: str) -> bool:
    return names.is_marked(column, _SCORE_WORDS - {"y", "risk"})


def _shown(column: str, finding: Words) -> str:
    """The finding's name as the column spells it."""
    lower = column.casefold()
    start = (
        lower.rfind(finding[0])
        if names.words(column)[-len(finding) :] == list(finding) and len(finding) == 1
        else lower.find(finding[0])
    )
    return (
        column
        if finding == tuple(names.words(column))
        else column[start : lower.find(finding[-1], start) + len(finding[-1])]
    )


def _holds_labels(sheet: Sheet, column: str) -> bool:
    head = sheet.early(column)
    if len(head) <= 4 and {plain_label(str(cell)) for cell in head} <= _LABELS:
        return True
    is_named = names.is_marked(column, frozenset(_TRUTH_WORDS - {"y"}))
    return (is_named or _holds_votes(sheet, column)) and is_fractional(sheet, column)


def _holds_votes(sheet: Sheet, column: str) -> bool:
    """Shares of a few raters take few values, 0 among them; a model's outputs take many."""
    values = sheet.early(column)
    return len(values) <= 10 and 0 in values and sheet.frame[column].dtype.kind == "f"


def _match(words: Words, truths: dict[Words, str]) -> tuple[str, Words] | None:
    """The model and the longest finding in a score's name."""
    for length in range(len(words) - 1, 0, -1):
        for start in range(len(words) - length, -1, -1):
            if words[start : start + length] in truths:
                rest = words[:start] + words[start + length :]
                return "_".join(w for w in rest if w not in _SCORE_WORDS), words[
                    start : start + length
                ]
    return None


def with_findings_across_files(parts: list[Roles]) -> list[Sheet] | None:
    """One file has the truths, and each of the others a model's scores under the same names."""
    if len(parts) < 2 or parts[0].options.truth or parts[0].options.score:
        return None
    columns = [
        {names.key(c): c for c in roles.free() if not roles.sheet.is_label(c)} for roles in parts
    ]
    labels = [
        {k for k, c in own.items() if _holds_labels(roles.sheet, c)}
        for roles, own in zip(parts, columns, strict=True)
    ]
    first = max(range(len(parts)), key=lambda i: len(labels[i]))
    graded = [
        {
            k
            for k in labels[first] & own.keys()
            if k not in labels[i] and parts[i].sheet.is_numeric(own[k])
        }
        for i, own in enumerate(columns)
    ]
    if not all(graded[i] for i in range(len(parts)) if i != first):
        return None
    tasks = {
        key: name for key, name in columns[first].items() if any(key in keys for keys in graded)
    }
    sheets = []
    for i, (roles, own) in enumerate(zip(parts, columns, strict=True)):
        if i == first:
            sheets.append(_declare(roles, {name: name for name in tasks.values()}, {}))
            continue
        scores, notes = (
            {
                ("", task): roles.sheet.numbers(own[key])
                for key, task in tasks.items()
                if key in own
            },
            roles.sheet.notes,
        )
        if absent := [task for key, task in tasks.items() if key not in own]:
            notes += (Caution(f"{roles.sheet.name} has no score for {listing(absent)}."),)
        sheet = replace(roles.sheet, tasks=Tasks({}, scores), notes=notes)
        sheets.append(sheet.declaring(score=[own[key] for key in tasks if key in own]))
    return sheets
