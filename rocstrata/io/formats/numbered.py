"""Files whose names differ only in the number of a fold or a run."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from rocstrata.io import names
from rocstrata.io.formats.patterns import StackedFiles, case_ids, share_cases, stacked
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.phrases import counted, listing
from rocstrata.questions import Choice, Question

_COUNTER = re.compile(
    r"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:(?P<fold>k?fold|split|cv)|seed|run|rep|repeat|repetition|iter|iteration|trial)"
    r"[-_= .]?(?P<number>\d+)"
)


def with_numbered_files(
    paths: Sequence[object], sheets: list[Sheet], options: Options
) -> list[Sheet]:
    """Files that differ only in a fold's or a run's number are hardly rival models."""
    families: dict[str, dict[int, str]] = defaultdict(dict)
    for i, path in enumerate(paths):
        if isinstance(path, str | os.PathLike) and not isinstance(sheets[i], StackedFiles):
            text = Path(path).as_posix()
            without_numbers = _COUNTER.sub(lambda m: m[0].rstrip("0123456789") + "\0", text)
            families[without_numbers][i] = text
    result = dict(enumerate(sheets))
    for members in families.values():
        if len(members) < 2 or len(set(members.values())) < len(members):
            continue
        merged = _family(list(members.values()), [sheets[i] for i in members], options)
        for i in members:
            del result[i]
        result |= dict(zip(members, merged, strict=False))
    return [result[i] for i in sorted(result)]


def _family(paths: list[str], sheets: list[Sheet], options: Options) -> list[Sheet]:
    """One stack of folds; or the sheets as they are, with the question of what they are."""
    # For each counter in the name, its match in every path.
    counters = list(zip(*(_COUNTER.finditer(path) for path in paths), strict=True))
    varying = [matches for matches in counters if len({m["number"] for m in matches}) > 1]
    numbers = {tuple(m["number"] for m in matches) for matches in varying}
    ids = _ids(sheets, options)

    def pattern(fold_role: str) -> str:
        text = paths[0]
        for match, *_ in reversed(varying):
            role = fold_role if match["fold"] else "iteration"
            text = f"{text[: match.start('number')]}{{{role}}}{text[match.end() :]}"
        return text

    has_folds = any(matches[0]["fold"] for matches in varying)
    only_folds = len(numbers) == 1 and all(matches[0]["fold"] for matches in varying)
    apart = "fold" if only_folds else "iteration"
    if options.condition or getattr(options, apart) == "none":
        return sheets
    if only_folds and ids and not share_cases(sheets, ids) and _can_stack(sheets, options):
        folds = {path: {"fold": n} for path, n in zip(paths, numbers.pop(), strict=True)}
        note = Note(
            f"{listing((sheet.name for sheet in sheets), most=3, quote=False)} share no case and "
            "differ in a fold's number, so they were read as one model's folds. To set them "
            "against each other, pass --fold none."
        )
        read = dict(zip(paths, sheets, strict=True))
        return [stacked(pattern("fold"), folds, read, options, [note])]

    as_folds = Choice("one model's folds", {"files": pattern("fold")})
    as_runs = Choice("runs of one model on the same cases", {"files": pattern("iteration")})
    choices, otherwise = [as_folds], ""
    if not has_folds and len(numbers) > 1:
        choices, otherwise = [], "For runs of one model, stack them and pass --iteration COLUMN."
    elif not has_folds or (only_folds and share_cases(sheets, ids)):
        choices = [as_runs]
    elif only_folds and not ids:
        choices = [as_folds, as_runs]
    choices.append(Choice("models, to compare", {apart: "none"}))
    text = (
        f"The names of {counted(len(paths), 'file')} differ only in the number of a "
        f"{'fold' if only_folds else 'run'}. What are they? A path with braces replaces them all."
    )
    return [sheets[0].with_questions(Question(text, choices, otherwise, paths=paths)), *sheets[1:]]


def _can_stack(sheets: list[Sheet], options: Options) -> bool:
    same_columns = len({frozenset(sheet.columns) for sheet in sheets}) == 1
    return (
        same_columns
        and options.command in ("compare", "reliability")
        and options.fold in (None, "fold")
    )


def _ids(sheets: list[Sheet], options: Options) -> list[str]:
    """The case's ids, or else whatever could tell the cases apart."""
    first = sheets[0]

    def may_be_id(column: str) -> bool:
        if names.is_id(column) or column == options.cluster:
            return True
        return first.frame[column].dtype.kind != "f" and first.frame[column].is_unique

    return case_ids(sheets, options) or list(filter(may_be_id, first.columns))
