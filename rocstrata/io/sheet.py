"""A table that knows where each of its rows came from, so that messages can point at them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rocstrata.arrays import Bools, Floats, as_floats
from rocstrata.categories import category_numbers
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.labels import Labels, label_text, plain_label
from rocstrata.io.mark_counts import MarkCounts
from rocstrata.io.numbers import may_hold_numbers, parse_numbers
from rocstrata.notes import Note
from rocstrata.phrases import counted, listing, suggestion
from rocstrata.questions import Question

# It ends the name of a later column of the same name. Names are stripped, so no other ends in it.
COPY_MARK = "\n"
_OR_MISSING = "Correct it; or if it stands for a blank, name it with --missing."


class LeftOut(NamedTuple):
    """The rows that an option took from a table."""

    option: str
    frame: pd.DataFrame  # as it was before
    rows: Bools
    reasons: Sequence[str]  # one for each of those rows, if the user gave any


@dataclass(frozen=True, eq=False)
class Sheet:
    """The frame's index holds the file's line numbers, or a data frame's own row labels."""

    frame: pd.DataFrame
    name: str = "the table"
    row_word: str = "row"
    decimal: str | None = None
    path: Path | None = None
    sha256: str | None = None
    notes: tuple[Note, ...] = ()
    questions: tuple[Question, ...] = ()  # those that its format or its path leaves open
    # ROCKIT files name their scores, and say which of them were negated to point upward.
    declared_scores: dict[str, int] = field(default_factory=dict)
    codes: dict[str, dict[str, Any]] = field(default_factory=dict)  # behind a column's value labels
    declared: dict[str, list[str]] = field(default_factory=dict)  # by a format or a path, by role
    aligned: bool = False  # one of a dict of tables, whose index pairs their rows
    measure: str | None = None
    marks: MarkCounts | None = None
    of_arrays: frozenset[str] = frozenset()  # the columns that an n × k array was split into
    left_out: tuple[LeftOut, ...] = ()
    # By column, the rows that said they were indeterminate, and are now blank.
    indeterminate: dict[str, Bools] = field(default_factory=dict)
    # By column, the limits of detection in cells that are now numbers, such as ("<", 5).
    limits: dict[str, list[tuple[str, float]]] = field(default_factory=dict)
    repeated: frozenset[str] = frozenset()  # the names that head several columns, which differ
    typed: pd.DataFrame | None = None  # the frame before --missing made any cell blank
    _cells: "dict[str, pd.Series[Any]]" = field(default_factory=dict, init=False)
    _labels: dict[str, Labels] = field(default_factory=dict, init=False)
    _early: dict[str, list[Any]] = field(default_factory=dict, init=False)
    _numeric: dict[str, bool] = field(default_factory=dict, init=False)

    @cached_property
    def columns(self) -> list[str]:
        return [column for column in self.frame.columns if not column.endswith(COPY_MARK)]

    def cells(self, column: str) -> "pd.Series[Any]":
        """The column; pandas would build it anew each time."""
        if column not in self._cells:
            self._cells[column] = self.frame[column]
        return self._cells[column]

    def coded(self, column: str) -> dict[str, str]:
        """Each value label's number, both in their plain form."""
        return {plain_label(k): label_text(v) for k, v in self.codes.get(column, {}).items()}

    def levels(self, column: str) -> dict[str, float]:
        """The number that each of an ordered column's categories stands for."""
        labels = [label_text(category) for category in self.cells(column).cat.categories]
        return dict(zip(labels, category_numbers(labels, self.codes.get(column, {})), strict=True))

    def has(self, name: str) -> bool:
        return names.key(name) in map(names.key, self.columns)

    def find(self, name: str, option: str) -> str:
        """The column that an option names; case and punctuation count only if they must."""
        column = name
        if name not in self.columns:
            matches = [other for other in self.columns if names.key(other) == names.key(name)]
            if len(matches) != 1 or not names.key(name):
                hint = suggestion(name, self.columns)
                raise InputError(f"There is no column '{name}' in {self.name} ({option}). {hint}")
            (column,) = matches
        if option != "--ignore":
            self.refuse_repeated([column])
        return column

    def refuse_repeated(self, columns: Iterable[str]) -> None:
        """Stop before a column is used whose name heads another one, with other cells."""
        for column in columns:
            if column in self.repeated:
                raise InputError(
                    f"Several columns of {self.name} are named '{column}', and their cells differ. "
                    "Give each its own name, or remove the one that is not meant."
                )

    def place(self, position: int) -> str:
        return f"{self.row_word} {self.frame.index[position]}"

    def places(self, rows: Bools) -> str:
        lines = self.frame.index[rows]
        shown = listing(lines[:5], quote=False)
        if len(lines) > 5:
            shown += ", ..."
        return f"{self.row_word}s {shown}" if len(lines) > 1 else f"{self.row_word} {shown}"

    def exclusions(self, rows: Bools, lack: str, *, names_file: bool = False) -> list[Note]:
        """The note that these rows were left out, if there are any. `lack` is as 'no truth'."""
        if not rows.any():
            return []
        places = f"{self.name}, {self.places(rows)}" if names_file else self.places(rows)
        left_out = counted(int(rows.sum()), "row")
        return [Note.exclusion(f"{left_out} with {lack}", places)]

    def refuse(self, rows: Bools, column: str, problem: str) -> NoReturn:
        """Stop at the first of these rows, quoting its value."""
        position = int(np.argmax(rows))
        value = self.cells(column).iloc[position]
        text = "a blank" if pd.isna(value) or value == "" else f"'{label_text(value)[:60]}'"
        others = int(rows.sum()) - 1
        more = f" (and {counted(others, 'other row')})" if others else ""
        where = f"{self.name}, {self.place(position)}{more}, column '{column}'"
        raise InputError(f"In {where}: {text} {problem}")

    def refuse_unless(self, fine: ArrayLike, column: str, problem: str) -> None:
        if not np.all(fine):
            self.refuse(~np.asarray(fine), column, problem)

    def refuse_labels(self, column: str, is_wrong: Sequence[bool] | Bools, problem: str) -> None:
        """Stop at the first row with a wrong label. `is_wrong` has an entry for each label."""
        self.refuse_unless(~self.labels(column).by_row(is_wrong, False), column, problem)

    def early(self, column: str) -> list[Any]:
        """Up to 11 different values of the first rows: enough to tell labels from measurements."""
        if column not in self._early:
            values = self.cells(column).array[:1000].unique()
            self._early[column] = list(values[~values.isna()][:11])
        return self._early[column]

    def is_text(self, column: str) -> bool:
        """Whether the cells are stored as text or as categories, whatever they mean."""
        return self.cells(column).dtype.kind in "OT"

    def is_numeric(self, column: str) -> bool:
        """Whether the column is meant as numbers, even if a few of its cells are not."""
        if column not in self._numeric:
            self._numeric[column] = self._is_numeric(column)
        return self._numeric[column]

    def _is_numeric(self, column: str) -> bool:
        values = self.cells(column)
        if _holds_numbers(values):
            return bool(self.early(column) or values.notna().any())
        cells = values.array[~values.array.isna()][:1000]
        if not may_hold_numbers(cells.tolist()):
            return False
        parsed = parse_numbers(pd.Series(cells), self.decimal, names.NO_NEIGHBOR)
        good = np.count_nonzero(~np.isnan(parsed.values) | parsed.ambiguous)
        return bool(good > np.count_nonzero(parsed.bad & ~parsed.ambiguous))

    def numbers(self, column: str, missing: Collection[str] = ()) -> Floats:
        values = self.cells(column)
        if values.dtype == "category" and _holds_numbers(values):
            levels = self.levels(column)
            by_code = [levels[label_text(category)] for category in values.cat.categories]
            return np.array([*by_code, np.nan])[values.cat.codes]
        if values.dtype == np.float64:
            # A figure is drawn later, and by then the user may have changed their table.
            return values.to_numpy(copy=True)
        if _holds_numbers(values):
            return as_floats(values, column)
        parsed = parse_numbers(values, self.decimal, missing)
        if parsed.ambiguous.any():
            problem = (
                "may have a decimal comma or a thousands comma. Pass --decimal , or --decimal ."
            )
            self.refuse(parsed.ambiguous, column, problem)
        if parsed.bad.any():
            remedy = _OR_MISSING
            if parsed.bad.mean() > 0.5:
                remedy = "For ratings in words, pass them least suspicious first: --order A,B,C."
            if "±" in str(values.iloc[int(parsed.bad.argmax())]):
                remedy = "Keep the mean alone, or give each seed a row."
            self.refuse(parsed.bad, column, f"is not a number. {remedy}")
        return parsed.values

    def fractions(
        self, column: str, missing: Collection[str] = (), remedy: str = _OR_MISSING
    ) -> Floats:
        """Numbers in [0, 1], give or take the rounding of single precision."""
        values = self.numbers(column, missing)
        if np.fmin.reduce(values) >= 0 and np.fmax.reduce(values) <= 1:
            return values
        outside = (values < -1e-7) | (values > 1 + 2e-7)
        if outside.any():
            if np.nanmin(values) >= 0 and 1.5 < np.nanmax(values) <= 100:
                remedy = "If these are percentages, divide them by 100."
            self.refuse(outside, column, f"is outside [0, 1]. {remedy}")
        return np.clip(values, 0, 1)

    def labels(self, column: str) -> Labels:
        """The column's text, in order of first appearance."""
        if column not in self._labels:
            self._labels[column] = self._read_labels(column)
        return self._labels[column]

    def _read_labels(self, column: str) -> Labels:
        codes, distinct = pd.factorize(self.cells(column))
        if distinct.dtype.kind in "iu":
            return Labels(codes, list(map(str, distinct.tolist())))
        if pd.api.types.is_string_dtype(distinct) and distinct.dtype != "category":
            text = distinct.str.strip()
            if text.equals(distinct) and "" not in text:
                return Labels(codes, text.tolist())
        else:
            text = pd.Index([label_text(value) for value in distinct], dtype="str")
        merged, kept = pd.factorize(text.where(text != ""))
        return Labels(np.append(merged, -1)[codes].astype(np.intp), kept.tolist())

    def groups(self, column: str) -> Labels:
        """The column's text, in natural order or in a categorical's own."""
        labels, values = self.labels(column), self.cells(column)
        if not isinstance(values.dtype, pd.CategoricalDtype):
            return labels.sorted()
        used = values.cat.remove_unused_categories()
        return Labels(
            np.asarray(used.cat.codes, dtype=np.intp), [*map(label_text, used.cat.categories)]
        )

    def required(self, column: str, labels: Labels | None = None) -> Labels:
        """The column's labels, or these that were made of it. A blank is refused."""
        labels = labels or self.labels(column)
        self.refuse_unless(labels.codes >= 0, column, "is not allowed here. Fill it in.")
        return labels

    def with_columns(self, columns: Mapping[str, Any]) -> Self:
        return replace(self, frame=self.frame.assign(**columns))

    def with_notes(self, *notes: Note) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def with_questions(self, *questions: Question) -> Self:
        return replace(self, questions=(*self.questions, *questions))

    def subset(self, rows: Bools, option: str = "", reasons: Sequence[str] = ()) -> Self:
        """The other rows are counted if an `option` leaves them out; else they were no data."""
        left_out = self.left_out
        if option and not rows.all():
            left_out += (LeftOut(option, self.frame, ~rows, reasons),)
        typed = None if self.typed is None else self.typed[rows]
        return replace(self, frame=self.frame[rows], typed=typed, left_out=left_out)


def _holds_numbers(values: "pd.Series[Any]") -> bool:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return bool(values.dtype.ordered)
    return values.dtype.kind in "biuf"
