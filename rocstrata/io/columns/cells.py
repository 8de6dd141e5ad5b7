"""What a column can be, by its cells alone."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats, Ints
from rocstrata.io import names
from rocstrata.io.numbers import parse_numbers
from rocstrata.io.sheet import Sheet
from rocstrata.io.thresholds import ENOUGH, ROWS_SEEN

_MOST, _SLIPS = 0.9, 0.02  # proportions of a column's values
_LONG_NUMBER, _REGISTER = 1000, 10_000
_DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}(?![\w.]*\.)|\d{4}-\d\d$|\d\d?:\d\d")


def sampled_rows(size: int) -> Ints:
    """The same rows for every column, from all parts of a table that may be sorted."""
    if size <= ROWS_SEEN:
        return np.arange(size)
    return np.sort(np.random.default_rng(0).choice(size, ROWS_SEEN, replace=False))


@dataclass(frozen=True, eq=False)
class Cells:
    sheet: Sheet
    column: str
    rows: Ints

    @cached_property
    def is_numeric(self) -> bool:
        return self.sheet.is_numeric(self.column)

    @cached_property
    def values(self) -> Floats:
        """Of the sampled rows; NaN for a cell that is no number."""
        return self.at(self.rows)

    def at(self, rows: Ints) -> Floats:
        cells = self.sheet.cells(self.column)
        if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
            return self.sheet.numbers(self.column)[rows]
        cells = pd.Series(cells.array.take(rows), copy=False)
        if cells.dtype.kind in "biuf":
            return cells.to_numpy(float, na_value=np.nan)
        return parse_numbers(cells, self.sheet.decimal, names.NO_NEIGHBOR).values

    @cached_property
    def numbers(self) -> Floats:
        """The different ones, in order."""
        return np.unique(self.values[np.isfinite(self.values)]) if self.is_numeric else np.empty(0)

    @cached_property
    def distinct(self) -> int:
        """How many different values there are; beyond 10, no more than a bound."""
        if (early := len(self.sheet.early(self.column))) > ENOUGH:
            return early
        labels = self.sheet.labels(self.column)
        return len(set(labels.plain) - names.missing_among(labels.names))

    @property
    def is_graded(self) -> bool:
        """Numbers with more than two values, unlike a yes and a no."""
        return self.is_numeric and self.distinct > 2

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and not (self.numbers % 1).any()

    @property
    def is_probability(self) -> bool:
        if not self.is_graded or self.is_whole:
            return False
        return bool(self.numbers[0] >= -1e-7 and self.numbers[-1] <= 1 + 2e-7)

    @property
    def is_all_but_probability(self) -> bool:
        """Whether a few typing errors or codes are all that lies outside [0, 1]."""
        return self.is_continuous and bool(np.mean(np.abs(self.numbers - 0.5) <= 0.5) > _MOST)

    @property
    def may_be_times(self) -> bool:
        """Numbers from 0 upward, but for a typing error."""
        if not self.is_graded or self.is_probability:
            return False
        return bool(np.mean(self.values < 0) < _SLIPS)

    @property
    def holds_names(self) -> bool:
        """Text that is no date."""
        early = [str(value) for value in self.sheet.early(self.column)]
        is_date = "date" in names.key(self.column) or all(map(_DATE.match, early))
        return not (self.is_numeric or is_date)

    @cached_property
    def holds_codes(self) -> bool:
        """Names such as P017, or a register's numbers."""
        if self.is_numeric:
            return self._is_from_a_register()
        early = (str(value) for value in self.sheet.early(self.column))
        return self.holds_names and all(re.fullmatch(r"\S*\d\S*", value) for value in early)

    def _is_from_a_register(self) -> bool:
        """Whole numbers that are padded, long, or each in one run of rows."""
        if not self.is_whole or len(self.numbers) < 2 * ENOUGH:
            return False
        cells = self.sheet.cells(self.column)
        texts = () if cells.dtype.kind in "iuf" else map(str, cells.array[:ROWS_SEEN])
        is_padded = any(re.match(r"0\d", text) for text in texts)
        if is_padded or self.numbers[0] >= max(_REGISTER, self.numbers[-1] / 10):
            return True
        values = self.at(np.arange(min(ROWS_SEEN, len(self.sheet.frame))))
        if not is_in_runs(values) or len(np.unique(values)) > _MOST * len(values):
            return False
        # A table that is sorted by a score has it in runs too, but with gaps or from 0.
        steps = np.diff(values)
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
        counts_up = values[0] > 0 and steps.min() == 0 and steps.max() == 1
        return bool(not is_sorted or counts_up or values.min() >= _LONG_NUMBER)

    @property
    def is_continuous(self) -> bool:
        return len(self.numbers) >= ENOUGH and bool(np.mean(self.numbers % 1 > 0) > 0.5)

    @property
    def scale(self) -> str:
        """Columns of one kind, such as several models' outputs, have one scale."""
        if self.is_probability:
            return "probability"
        if self.is_whole:
            return "whole"
        return "signed" if self.numbers[0] < 0 else "positive"

    @property
    def may_be_logit(self) -> bool:
        return self.is_continuous and self.scale == "signed"

    @property
    def can_name(self) -> bool:
        """Whether it can be an id, or the name of a group."""
        return self.distinct > 1 and (not self.is_numeric or self.is_whole)

    @property
    def is_serial(self) -> bool:
        """Whether it gives each row a whole number of its own, as a counter or a register does."""
        cells = self.sheet.cells(self.column)
        if not (self.is_whole and len(self.numbers) == len(self.rows) >= 2 * ENOUGH):
            return False
        is_dense = np.ptp(self.numbers) < len(cells)
        return bool(is_dense or self.numbers[0] >= _REGISTER) and cells.is_unique

    @property
    def may_be_ranks(self) -> bool:
        """Ranks do not follow the rows, unless the table is sorted by them: then the name tells."""
        cells = self.sheet.cells(self.column)
        if not self.is_serial or names.is_counter(self.column) or self.numbers[-1] > len(cells):
            return False
        in_order = cells.is_monotonic_increasing or cells.is_monotonic_decreasing
        return not in_order or names.has_word(self.column, names.RANK_WORDS)


def is_in_runs(values: Ints | Floats) -> bool:
    """Whether the rows of each value stand together."""
    return bool(np.count_nonzero(np.diff(values)) < len(np.unique(values)))


def rank_alike(first: Floats, second: Floats) -> bool:
    """Whether no two cases are in opposite order. Rounding may tie some in one column alone."""
    known = ~np.isnan(first + second)
    if not np.array_equal(np.isnan(first), np.isnan(second)):
        return False
    first, second = first[known], second[known]
    if min(len(np.unique(first)), len(np.unique(second))) < ENOUGH:
        return False
    return bool((np.diff(second[np.lexsort([second, first])]) >= 0).all())
