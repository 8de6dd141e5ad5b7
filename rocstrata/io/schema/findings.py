"""Many findings side by side: a truth and a score column for each, in one file or several."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.categories import TRUTH_LABELS
from rocstrata.errors import InputError
from rocstrata.inference.classes import is_one_hot
from rocstrata.inference.outcome import OneVsRest
from rocstrata.io import names
from rocstrata.io.columns.classes import class_probabilities
from rocstrata.io.columns.model import Score
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import is_fractional, read_truths
from rocstrata.io.labels import plain_label
from rocstrata.io.thresholds import ENOUGH
from rocstrata.limits import check_limit
from rocstrata.phrases import listing

Words = tuple[str, ...]
Findings = dict[Words, str]  # for each finding, the column of its truth
Matches = dict[tuple[str, Words], str]  # for each model and finding, the column of its scores

_TRUTH_WORDS = (names.OF_TRUTHS - {"outcome"}) | {"y", "labels", "ref", "actual"}
_SCORE_WORDS = names.SCORE_WORDS | {"y", "hat", "risk"}
_SCORE_WORDS |= {"predicted", "prediction", "predictions", "preds"}
_LABELS_OF_A_FINDING = 4  # yes, no, uncertain and blank
_SINGLE_PRECISION = 1e-7
_LABELS = {label for pair in TRUTH_LABELS for label in pair} | {"uncertain", "u", "2"}


def find_findings(tables: Sequence[Roles]) -> bool:
    """Whether there are any. They are found by the scores whose names hold a truth's name."""
    options = tables[0].options
    if options.task or any("task" in r.chosen or r.sheet.declared_scores for r in tables):
        return False
    if options.ref:
        _take_named_pairs(tables[0])
        return True
    truths = [_truth_columns(roles, is_alone=len(tables) == 1) for roles in tables]
    truths = _without_predictions(tables, truths)
    every: Findings = {}
    for of_table in reversed(truths):
        every |= of_table
    scores = [
        _score_columns(roles, labels, every) for roles, labels in zip(tables, truths, strict=True)
    ]
    pairs = [pair for matches in scores for pair in matches]
    scored = {finding for _, finding in pairs}
    matched = {finding: column for finding, column in every.items() if finding in scored}
    if len(matched) == 1 and any(model.isdigit() for model, _ in pairs):
        return False  # an array of classes beside an array of truths, both without a name
    is_apart = any(matches and not labels for matches, labels in zip(scores, truths, strict=True))
    if not _are_findings(tables, list(matched.values()), is_apart=is_apart):
        return False
    if options.truth:
        return _take_one(tables, matched, scores)
    tasks = {finding: _shown(column, finding) for finding, column in matched.items()}
    for roles, labels, matches in zip(tables, truths, scores, strict=True):
        _take(
            roles,
            {task: labels[finding] for finding, task in tasks.items() if finding in labels},
            {(model or "score", tasks[finding]): c for (model, finding), c in matches.items()},
        )
        present = {finding for _, finding in matches}
        absent = [task for finding, task in tasks.items() if finding not in present]
        if present and absent:
            roles.warn(f"{roles.sheet.name} has no score for {listing(absent)}.")
    if any(roles.outcome is OneVsRest for roles in tables):
        for roles, matches in zip(tables, scores, strict=True):
            _soften_logits(roles, matches, tasks)
    return True


def _without_predictions(tables: Sequence[Roles], truths: list[Findings]) -> list[Findings]:
    """Where all files hold only yes and no, the one that is named like a truth has it."""
    are_alike = all(of_file.keys() & truths[0].keys() for of_file in truths)
    if len(tables) == 1 or not are_alike or tables[0].options.score:
        return truths
    for roles, of_file in zip(tables, truths, strict=True):
        has_plain_truth = len(of_file) > 1 and roles.candidates("truth")
        others = (column for column in roles.measured() if column not in of_file.values())
        if has_plain_truth or any(_may_be_a_score(roles, column) for column in others):
            return truths
    files = [roles.sheet.name for roles in tables]
    is_named = [names.has_word(file, names.REFERENCE_FILES) for file in files]
    if sum(is_named) != 1:
        raise InputError(
            f"Each of {listing(files)} holds only yes and no, so any could be the truth. Put "
            "'truth' in the name of the one that is."
        )
    return [of_file if named else {} for of_file, named in zip(truths, is_named, strict=True)]


def _may_be_a_score(roles: Roles, column: str) -> bool:
    if names.is_covariate(column):
        return False
    return roles.is_graded(column) or _is_score(column) or names.has_role(column, "prediction")


def _soften_logits(roles: Roles, matches: Matches, tasks: Findings) -> None:
    """One-hot truths are classes, and a class's logit means nothing without the others'."""
    for model in dict.fromkeys(model for model, _ in matches):
        columns = {tasks[finding]: c for (owner, finding), c in matches.items() if owner == model}
        is_signed = any(
            (roles.sheet.numbers(c) < -_SINGLE_PRECISION).any() for c in columns.values()
        )
        if is_signed and len(columns) == len(tasks):
            by_task = class_probabilities(roles, columns)
            name = roles.as_given(model or "score", next(iter(columns.values())))
            roles.scores = [
                replace(s, values=by_task[str(s.task)]) if s.name == name else s
                for s in roles.scores
            ]


def _truth_columns(roles: Roles, *, is_alone: bool) -> Findings:
    columns = {}
    for column in roles.named("truth") + roles.measured():
        # Across files, a `label` may hold the truths in one and the scores in another.
        finding = _finding(column) or (() if is_alone else tuple(names.words(column)))
        is_own_truth = names.is_truth_of(column, roles.sheet.columns, roles.named("truth"))
        if is_own_truth:
            finding = tuple(word for word in names.words(column)[:-1] if word not in _SCORE_WORDS)
        if finding and (is_own_truth or not _is_score(column)) and _holds_labels(roles, column):
            columns[finding] = column
    return columns


def _score_columns(roles: Roles, truths_here: Findings, truths: Findings) -> Matches:
    matches: Matches = {}
    offered = roles.named("score") or roles.named("truth") + roles.measured()
    columns = [
        c for c in offered if truths and c not in truths_here.values() and roles.sheet.is_numeric(c)
    ]
    for column in columns:
        match = _match(tuple(names.words(column)), truths)
        if not match or names.has_word(column, names.SPREAD_WORDS) or names.is_reliability(column):
            continue
        if match in matches and roles.is_graded(matches[match]) and roles.is_graded(column):
            if roles.cells(matches[match]).is_probability == roles.cells(column).is_probability:
                choices = roles.by_ignoring([matches[match], column])
                roles.ask(column, f"Which column is the score of '{truths[match[1]]}'?", choices)
            # Of a logit and its probability, the second serves more measures.
            matches[match] = column if roles.cells(column).is_probability else matches[match]
        elif match not in matches or roles.is_graded(column):
            matches[match] = column
    matches |= _shortened(roles, [c for c in columns if c not in matches.values()], matches, truths)
    is_numbered = [names.words(c)[-1:] for c in columns] == [[str(j)] for j in range(len(truths))]
    if not (matches or truths_here) and is_numbered and len(truths) > 1:
        roles.remark(
            f"The columns of {roles.sheet.name} have no names, and were taken in the order of "
            f"the truths: {listing(truths.values())}."
        )
        return {("", finding): column for finding, column in zip(truths, columns, strict=True)}
    return matches


def _shortened(roles: Roles, columns: list[str], matches: Matches, truths: Findings) -> Matches:
    """Beside a model's other findings, `prob_effusion` is its score for `Pleural Effusion`."""
    more: Matches = {}
    for model in dict.fromkeys(model for model, _ in matches):
        model_words = set(names.words(model))
        for column in filter(_is_score, columns):
            if not model_words <= set(names.words(column)):
                continue
            rest = set(names.words(column)) - model_words - _SCORE_WORDS
            fitting = [finding for finding in truths if rest and rest < set(finding)]
            if len(fitting) == 1 and (model, fitting[0]) not in matches | more:
                more[model, fitting[0]] = column
                roles.remark(f"'{column}' was taken as a score for '{truths[fitting[0]]}'.")
    return more


def _are_findings(tables: Sequence[Roles], matched: list[str], *, is_apart: bool) -> bool:
    """Not if there is just one pair; nor beside a plain truth, where labels are predictions."""
    if len(matched) < 2 and not (matched and (is_apart or names.membership(matched[0]))):
        return False
    others = (
        column
        for roles in tables
        for column in roles.candidates("truth")
        if column not in matched and _holds_labels(roles, column)
    )
    return any(names.has_word(c, _TRUTH_WORDS) for c in matched) or not any(others)


def _take_one(tables: Sequence[Roles], matched: Findings, scores: list[Matches]) -> bool:
    """With --truth, only that finding's scores are scores."""
    key = names.key(tables[0].options.truth)
    wanted = [finding for finding, column in matched.items() if names.key(column) == key]
    if not wanted or tables[0].options.score:
        return False
    for roles, matches in zip(tables, scores, strict=True):
        columns = [column for (_, finding), column in matches.items() if finding in wanted]
        others = [c for c in roles.free() if c in matches.values() or c in matched.values()]
        roles.set_aside |= {c: "it is of another finding" for c in others if c not in columns}
        for column in roles.take("score", columns, "its name holds that of the truth"):
            roles.scores.append(Score(column, roles.sheet.numbers(column)))
        for column in roles.take("truth", [c for c in roles.named("truth") if c not in columns]):
            (roles.truths[None],) = read_truths(roles, [column])
    return True


def _take_named_pairs(roles: Roles) -> None:
    truths, scores = (roles.class_columns(side) for side in ("ref", "pred"))
    if truths.keys() != scores.keys():
        raise InputError("--ref and --pred must name the same classes.")
    _take(roles, truths, {("score", task): column for task, column in scores.items()})


def _take(roles: Roles, truths: dict[str, str], scores: dict[tuple[str, str], str]) -> None:
    check_limit("tasks", len(truths), "Pick some with --score.")
    sheet = roles.sheet
    columns = roles.take(
        "truth", list(truths.values()), "it holds labels, and a score has its name"
    )
    read = read_truths(roles, columns) if columns else []
    for task, truth in zip(truths, read, strict=True):
        is_crisp = np.isin(truth.values, (0, 1)).all()
        roles.truths[task] = replace(truth, values=truth.values == 1) if is_crisp else truth
    values = [truth.values for truth in roles.truths.values()]
    if is_one_hot(values):
        roles.outcome = OneVsRest
    roles.take("score", list(scores.values()), "its name holds that of a truth")
    roles.scores = [
        Score(roles.as_given(model, c), sheet.numbers(c), task)
        for (model, task), c in scores.items()
    ]


def _finding(column: str) -> Words:
    return tuple(word for word in names.words(column) if word not in _TRUTH_WORDS)


def _is_score(column: str) -> bool:
    return names.has_word(column, _SCORE_WORDS - {"y", "risk"})


def _shown(column: str, finding: Words) -> str:
    """The finding's name as the column spells it."""
    lower, words = column.casefold(), tuple(names.words(column))
    if finding == words:
        return column
    start = lower.rfind(finding[0]) if words[-1:] == finding else lower.find(finding[0])
    return column[start : lower.find(finding[-1], start) + len(finding[-1])]


def _holds_labels(roles: Roles, column: str) -> bool:
    head = roles.sheet.early(column)
    is_few = len(head) <= _LABELS_OF_A_FINDING
    if is_few and {plain_label(str(cell)) for cell in head} <= _LABELS | names.MISSING:
        return True
    # The votes of a few raters take few values, 0 among them; a model's outputs take many.
    holds_votes = len(head) <= ENOUGH and 0 in head
    is_named = names.has_word(column, _TRUTH_WORDS - {"y"}) and bool(_finding(column))
    return (is_named or holds_votes) and is_fractional(roles.sheet, column)


def _match(words: Words, truths: Findings) -> tuple[str, Words] | None:
    """The model and the longest finding in a score's name."""
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length, -1, -1):
            if (finding := words[start : start + length]) in truths:
                rest = words[:start] + words[start + length :]
                return "_".join(word for word in rest if word not in _SCORE_WORDS), finding
    return None
