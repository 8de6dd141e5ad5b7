"""ROCKIT's and LABMRMC's input files."""

import math
import re

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io.formats.layout import unique_names
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.phrases import counted, listing

# One or two free lines, the quoted names, and a direction word for each.
_HEADING = re.compile(r'((?:.*\n){1,2}?)[ \t]*((?:"[^"\n]*"[ \t]*)+)\n[ \t]*([A-Za-z].*)\n')
_STAR = re.compile(rb"^[ \t]*\*", re.MULTILINE)
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([ed][-+]?[0-9]+)?", re.IGNORECASE)


def is_rockit(head: str, utf8: bytes) -> bool:
    return bool(_HEADING.match(head) and _STAR.search(utf8))


def parse_rockit(text: str, name: str) -> Sheet:
    heading = _HEADING.match(text)
    assert heading is not None
    above = heading[1].split("\n")[:-1]
    first_reader = above[1].strip().strip('"') if len(above) == 2 else ""
    where = f"{name}, line {len(above) + 1}"
    quoted = [label.strip() for label in re.findall(r'"([^"]*)"', heading[2])]
    if taken := sorted({"case", "reader", "truth"}.intersection(quoted)):
        raise InputError(f"In {where}: a condition cannot be named {listing(taken)}. Rename it.")
    conditions = unique_names(quoted)
    letters = [_direction(word.upper()) for word in heading[3].split()][: len(conditions)]
    if len(letters) < len(conditions) or set(letters) - {"L", "S"}:
        raise InputError(
            f"In {name}, line {len(above) + 2}: each of the {len(conditions)} conditions needs a "
            "direction: L if large scores are positive, or S if small ones are."
        )
    lines = list(enumerate(text[heading.end() :].split("\n"), len(above) + 3))
    check_limit("rows", len(lines), "Split the file.")
    first_reader = "" if first_reader.upper() == "KIT" else first_reader
    frame = _read_blocks(lines, conditions, first_reader or None, name)
    signs = {c: -1 if letter == "S" else 1 for c, letter in zip(conditions, letters, strict=True)}
    frame[conditions] *= np.array(list(signs.values()))
    notes = [Note(f"Read {name} in {'LABMRMC' if first_reader else 'ROCKIT'}'s layout.")]
    if negated := [condition for condition, sign in signs.items() if sign < 0]:
        notes.append(Note(f"Small scores are positive for {listing(negated)}, as the file states."))
    return Sheet(frame, name, "line", notes=tuple(notes), declared_scores=signs)


def _direction(code: str) -> str:
    """A word's first letter, or the second of a code such as CSL."""
    return code[1] if re.fullmatch("[CD][LS][A-Z]", code) else code[0]


def _read_blocks(
    lines: list[tuple[int, str]], conditions: list[str], reader: str | None, name: str
) -> pd.DataFrame:
    rows: dict[int, list[object]] = {}
    sizes: list[int] = []  # of the blocks read so far, two per reader
    in_block, size = True, 0
    for number, line in lines:
        fields = line.split()
        if not fields:
            continue
        if not in_block:
            if line.lstrip().startswith("#"):
                break
            if reader is None:
                raise InputError(
                    f"In {name}, line {number}: more follows the second *. Keep one data set per "
                    "file."
                )
            reader, in_block = line.strip().strip('"'), True
        elif fields[0].startswith("*"):
            sizes.append(size)
            if size != sizes[(len(sizes) - 1) % 2]:
                raise InputError(
                    f"In {name}, line {number}: reader '{reader}' has {counted(size, 'case')} in "
                    "this block, unlike the first reader. Every reader needs the same cases."
                )
            in_block, size = len(sizes) % 2 == 1, 0
        else:
            size += 1
            truth = len(sizes) % 2
            scores = _scores(fields, conditions, f"{name}, line {number}")
            rows[number] = [str(size + (sizes[0] if truth else 0)), reader, truth, *scores]
    if in_block or not rows:
        raise InputError(
            f"{name} ends early. It needs the negative cases, a line with *, the positive cases, "
            "and another *."
        )
    columns = ["case", "reader", "truth", *conditions]
    frame = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns)
    return frame.drop(columns="reader") if reader is None else frame


def _scores(fields: list[str], conditions: list[str], where: str) -> list[float]:
    if len(fields) < len(conditions):
        raise InputError(
            f"In {where}: {counted(len(fields), 'score')} for {len(conditions)} conditions. "
            "Write # for a missing score."
        )
    for value, condition in zip(fields, conditions, strict=False):
        if value != "#" and not _NUMBER.fullmatch(value):
            raise InputError(
                f"In {where}, column '{condition}': '{value[:60]}' is not a number. "
                "Correct it, or write # for a missing score."
            )
    return [
        math.nan if value == "#" else float(value.lower().replace(",", ".").replace("d", "e"))
        for value in fields[: len(conditions)]
    ]
