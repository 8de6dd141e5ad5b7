"""Paths with roles, as in `runs/{condition}/seed{iteration}/preds.csv`: many files as one sheet."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.labels import natural_key
from rocstrata.io.numbers import as_text
from rocstrata.io.sheet import Sheet
from rocstrata.limits import LIMITS, check_limit
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.phrases import counted, listing, series
from rocstrata.questions import Choice, Question

ROLES = ("condition", "iteration", "fold", "task", "reader", "dataset")
IF_DATASETS = (
    "If each file is a data set or an out-of-distribution source, pass one path such as "
    "'results/{dataset}.csv' in their place."
)
_NUMBERED = ("iteration", "fold")
_FIELD = re.compile(r"\{([^{}/\\]*)\}")
Values = dict[str, str]  # what one path has in each role


class File(NamedTuple):
    name: str
    sha256: str | None
    path: Path | None


@dataclass(frozen=True, eq=False)
class StackedFiles(Sheet):
    """Files one under another. The index counts through them all, and leads back to each line."""

    files: tuple[File, ...] = ()
    lines: "list[pd.Index[int]]" = field(default_factory=list)

    def place(self, position: int) -> str:
        row = self.frame.index[position]
        for file, lines in zip(self.files, self.lines, strict=True):
            if row < len(lines):
                return f"{self.row_word} {lines[row]} of {file.name}"
            row -= len(lines)
        return super().place(position)

    def places(self, rows: Bools) -> str:
        positions = np.flatnonzero(rows)
        shown = ", ".join(map(self.place, positions[:3]))
        return f"{shown}, ..." if len(positions) > 3 else shown


def files_of(sheets: Iterable[Sheet]) -> list[File]:
    """Every file or table that was read."""
    files: list[File] = []
    for sheet in sheets:
        if isinstance(sheet, StackedFiles):
            files += sheet.files
        else:
            files.append(File(sheet.name, sheet.sha256, sheet.path))
    return files


def is_pattern(source: object) -> bool:
    """A file whose name really has braces is that file."""
    if not isinstance(source, str | os.PathLike):
        return False
    return bool(_FIELD.search(os.fspath(source))) and not os.path.exists(source)


def paths_of(inputs: Iterable[str]) -> list[Path]:
    """The files that these paths and patterns name."""
    paths: list[Path] = []
    for text in inputs:
        paths += map(Path, _matches(text) if is_pattern(text) else [text])
    return paths


def open_pattern(
    pattern: str, read: Callable[[str], Sheet], options: Options, beside: Collection[str] = ()
) -> Sheet:
    """Stack the files that match, but for those that were passed `beside` the pattern."""
    pattern, others = Path(pattern).as_posix(), set(map(os.path.realpath, beside))
    matches = {p: v for p, v in _matches(pattern).items() if os.path.realpath(p) not in others}
    if not matches:
        raise InputError(f"Only files that are also passed by name match {pattern}. Check it.")
    check_limit("unpacked bytes", sum(map(os.path.getsize, matches)), "Narrow the pattern.")
    sheets, rows = {}, 0
    for path in matches:
        sheets[path] = read(path)
        rows += len(sheets[path].frame)
        check_limit("rows", rows, "Narrow the pattern.")
    stack = stacked(pattern, matches, sheets, options, _gaps(list(matches.values())))
    questions = _ask_about_split(pattern, matches, stack, options)
    return stack.with_questions(*questions, *_ask_about_folds(pattern, matches, sheets, options))


def _regex(pattern: str, greedy: Collection[str]) -> re.Pattern[str]:
    parts = _FIELD.split(pattern)
    pieces = [re.escape(parts[0])]
    for i in range(1, len(parts), 2):
        role, lazy = parts[i], "" if parts[i] in greedy else "?"
        again = role in parts[1:i:2]
        pieces += [f"(?P={role})" if again else f"(?P<{role}>[^/]+{lazy})", re.escape(parts[i + 1])]
    return re.compile("".join(pieces))


def _matches(pattern: str) -> dict[str, Values]:
    pattern = Path(pattern).as_posix()
    parts = _FIELD.split(pattern)
    if unknown := [role for role in parts[1::2] if role not in ROLES]:
        known = series([f"{{{name}}}" for name in ROLES], "or")
        raise InputError(
            f"There is no file {pattern}, and {{{unknown[0]}}} is no role. A path takes {known}; "
            "a model is a condition, and a seed an iteration."
        )
    if "" in parts[2:-1:2]:
        raise InputError(f"Two roles touch in {pattern}. Write what stands between them.")
    wildcards = "*".join(map(glob.escape, parts[::2]))
    paths = list(islice(glob.iglob(wildcards), LIMITS["files"] + 1))
    if len(paths) > LIMITS["files"]:
        raise InputError(
            f"Too many files match {pattern}: the limit is {LIMITS['files']:,}. Narrow the "
            "pattern, or stack the files yourself."
        )
    # A model's name may hold the separator, as in `res_net_1`; a run's number does not.
    regex = _regex(pattern, greedy=set(ROLES) - set(_NUMBERED))
    files = sorted((Path(p).as_posix() for p in paths if not Path(p).is_dir()), key=natural_key)
    matches = {path: match.groupdict() for path in files if (match := regex.fullmatch(path))}
    if not matches:
        raise InputError(
            f"No file matches {pattern}. Check the path: it ends in a file's name, and a role "
            "stands for all or part of one name, never for several folders."
        )
    return matches


def _ask_about_split(
    pattern: str, matches: dict[str, Values], stack: Sheet, options: Options
) -> list[Question]:
    """`res_net_edema` fits `{condition}_{task}` in two ways. An option confirms the first."""
    other_way = _regex(pattern, greedy=())
    for path, values in matches.items():
        match = other_way.fullmatch(path)
        roles = [r for r in values if match and r not in _NUMBERED and match[r] != values[r]]
        if len(roles) > 1 and not getattr(options, roles[0]):
            reading = _described(values.items())
            text = f"{Path(path).name} fits the pattern in two ways. Is it {reading}?"
            confirmed = Choice("yes", {roles[0]: stack.declared[roles[0]][0]})
            return [Question(text, [confirmed], "If not, give each role a folder.")]
    return []


def _described(values: Iterable[tuple[str, str]]) -> str:
    return series([f"{role} '{value}'" for role, value in values])


def _gaps(matches: list[Values]) -> list[Note]:
    """A run that crashed leaves no file, and the others may flatter its model."""
    roles = list(matches[0])
    levels = [list(dict.fromkeys(values[role] for values in matches)) for role in roles]
    present = {tuple(values.values()) for values in matches}
    missing = prod(map(len, levels)) - len(present)
    if not missing:
        return []
    first = islice((cell for cell in product(*levels) if cell not in present), 3)
    shown = "; ".join(_described(zip(roles, cell, strict=True)) for cell in first)
    rest = f"; and {missing - 3:,} more" if missing > 3 else ""
    return [Note.warning(f"The files form no whole grid: there is none for {shown}{rest}.")]


def _ask_about_folds(
    pattern: str, matches: dict[str, Values], sheets: dict[str, Sheet], options: Options
) -> list[Question]:
    if options.fold:
        return []
    runs = defaultdict(list)
    for path, values in matches.items():
        runs[tuple(value for role, value in values.items() if role != "fold")].append(sheets[path])
    for folds in runs.values():
        if len(folds) > 1 and share_cases(folds, case_ids(folds, options)):
            as_runs = pattern.replace("{fold}", "{iteration}")
            choices = [
                Choice("each fold's model scored the same test set", {"files": as_runs}),
                Choice("the ids start anew in each fold", {"fold": "fold", "cluster": "none"}),
                Choice("a patient may be in several folds", {"fold": "fold"}),
            ]
            text = f"The folds of {Path(pattern).name} share cases. Why?"
            return [Question(text, choices, paths=[pattern])]
    return []


def stacked(
    pattern: str,
    matches: dict[str, Values],
    read: dict[str, Sheet],
    options: Options,
    notes: Sequence[Note],
) -> StackedFiles:
    # Names start at the last fixed folder, so that a report holds no path of this machine.
    parts = Path(pattern).parts
    start = max(next(i for i, part in enumerate(parts) if _FIELD.search(part)) - 1, 0)
    if parts[start] == Path(pattern).anchor:
        start += 1

    def shown(path: str) -> str:
        return "/".join(Path(path).parts[start:])

    sheets = [replace(read[path], name=shown(path)) for path in matches]
    _check_alike(sheets)
    first, sizes = sheets[0], [len(sheet.frame) for sheet in sheets]
    frame = pd.concat([sheet.frame for sheet in sheets], ignore_index=True)
    declared, counts = dict(first.declared), []
    for role in next(iter(matches.values())):
        labels = [values[role] for values in matches.values()]
        cells = pd.Series(np.repeat(labels, sizes), dtype="str")
        is_taken = first.has(role) and not (role in frame and as_text(frame[role]).equals(cells))
        column = f"{role} (path)" if is_taken else role
        if role in declared or getattr(options, role) not in (None, column):
            other = f"{first.name} itself" if role in declared else f"--{role}"
            raise InputError(
                f"The path {shown(pattern)} gives the {role}, and so does {other}. Leave one of "
                "them out."
            )
        frame[column], declared[role] = cells, [column]
        counts.append(counted(len(set(labels)), role))
    account = Note.account(
        f"Read {counted(len(sheets), 'file')} as {shown(pattern)}: {series(counts)}."
    )
    return StackedFiles(
        frame,
        shown(pattern),
        first.row_word,
        next((sheet.decimal for sheet in sheets if sheet.decimal), None),
        Path(*parts[: start + 1]).absolute(),
        notes=(account, *notes, *dict.fromkeys(note for sheet in sheets for note in sheet.notes)),
        questions=first.questions,
        declared_scores=first.declared_scores,
        codes=first.codes,
        declared=declared,
        measure=first.measure,
        files=tuple(files_of(sheets)),
        lines=[sheet.frame.index for sheet in sheets],
    )


def _check_alike(sheets: list[Sheet]) -> None:
    first = sheets[0]
    for sheet in sheets[1:]:
        for has, lacks in ((first, sheet), (sheet, first)):
            if extra := [column for column in has.columns if column not in lacks.columns]:
                raise InputError(
                    f"{has.name} has {listing(extra)}, and {lacks.name} does not. The files of one "
                    "pattern need the same columns: rename them, or narrow the pattern."
                )
        if (sheet.codes, sheet.declared_scores) != (first.codes, first.declared_scores):
            raise InputError(
                f"{first.name} and {sheet.name} code their values differently. Save them alike."
            )


def case_ids(sheets: list[Sheet], options: Options) -> list[str]:
    """The columns that are said, or named, to be the case's id."""
    if options.case:
        return [c for c in sheets[0].columns if names.key(c) == names.key(options.case)]
    frame = sheets[0].frame
    return [c for c in frame.columns if names.has_role(c, "case") and frame[c].dtype.kind != "f"]


def share_cases(sheets: list[Sheet], ids: list[str]) -> bool:
    """Whether the files overlap in each of these ids. Row numbers overlap though cases do not."""

    def overlaps(column: str) -> bool:
        labels = [sheet.labels(column).names for sheet in sheets if column in sheet.columns]
        return len(set().union(*labels)) < sum(map(len, labels))

    return bool(ids) and all(map(overlaps, ids))
