"""Read partial verification, and find the columns that decided who has a truth."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.ipw import PartlyVerified
from rocstrata.io.columns.factors import read_factor
from rocstrata.io.columns.model import OutcomeColumns, Truth
from rocstrata.io.columns.ratings import read_limits
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import Labels
from rocstrata.options.applies import Situation
from rocstrata.options.values import number
from rocstrata.phrases import shell_word
from rocstrata.questions import as_flags

_NO_ACCIDENT = 3.3  # standard errors; 1 in 1,000
_MOST_LEVELS = 10  # a column with more values is cut at edges
_FEWEST_CELLS = 4  # of a column that is cut
_FEWEST_CASES = 5  # with a truth, and without
_MOST_COLUMNS = 20  # scores that are checked, and as many other columns

Edges = dict[str, list[float]]  # by column


@dataclass(frozen=True, eq=False)
class VerificationColumns(OutcomeColumns):
    is_unverified: Floats | None
    groups: Mapping[str, Labels]  # by column of --verification

    def outcome(self, truth: Bools | Floats) -> PartlyVerified:
        is_verified = np.asarray(self.is_unverified != 1)
        return PartlyVerified.of(truth, is_verified, [g.codes for g in self.groups.values()])


def read_verification(roles: Roles) -> VerificationColumns | None:
    if not roles.options.verification:
        return None
    Situation.VERIFICATION.check(roles.options)
    named, groups = [_with_edges(roles, text) for text in roles.options.verification], {}
    for text in named:
        if factor := read_factor(roles, text, "verification"):
            column, labels = factor
            if column in roles.chosen.get("score", ()):
                labels = _with_non_results(roles, column, labels)
            groups[column] = roles.sheet.required(column, labels)
    if not roles.truths:
        return VerificationColumns(None, groups)
    if None not in roles.truths:
        raise InputError("--verification takes one truth. Pick a finding with --truth.")
    truth = roles.truths[None]
    if wanted := deciding_columns(roles, truth.values, named):
        flags = as_flags({"verification": wanted})
        roles.warn(
            "The correction for verification bias may be incomplete: other columns, or narrower "
            f"ranges, still predict which truths are blank. To include them, pass {flags}."
        )
    # An unverified case stays among the cases, with a truth that nothing reads.
    roles.truths[None] = Truth(
        np.nan_to_num(truth.values), truth.positive, truth.negative, truth.notes
    )
    return VerificationColumns(np.isnan(truth.values).astype(float), groups)


def _with_non_results(roles: Roles, column: str, labels: Labels) -> Labels:
    """That a test was not done, or was indeterminate, may decide on verification too."""
    is_indeterminate = roles.sheet.indeterminate.get(column, False)
    codes = np.where(labels.codes < 0, len(labels.names) + is_indeterminate, labels.codes)
    return Labels(codes, [*labels.names, "(not done)", "(indeterminate)"])


def deciding_columns(roles: Roles, truth: Floats, named: Sequence[str] = ()) -> list[str]:
    """As --verification takes them, all on which blank truths depend. None if `named` suffice."""
    table, given = _Table.of(roles, truth), _given_edges(roles, named)
    if given is None or not table.has_both_kinds or len(np.unique(truth[~table.blank])) < 2:
        return []
    scores = [c for c in roles.chosen.get("score", []) if roles.sheet.is_numeric(c)]
    edges = table.refined(given, [*given, *scores[:_MOST_COLUMNS]], are_scores=True)
    if not edges:
        return []
    for column in roles.unused()[:_MOST_COLUMNS]:
        read_limits(roles, column)  # a cell such as '<150' must not hide its column
    others = [c for c in roles.unused() if _may_decide(roles, c)]
    edges = table.refined(edges, others[:_MOST_COLUMNS], are_scores=False)
    deciding = [column for column in edges if edges[column] != given.get(column)]
    if not deciding:
        return []
    for column in deciding:
        edges = table.with_enough_cells(edges, column)
    return [_text(roles, column, edges[column]) for column in edges]


def _with_edges(roles: Roles, text: str) -> str:
    """A numeric column of --verification is cut, if its values cannot each be a cell."""
    column, cuts = roles.find_with_edges(text, "verification")
    if column is not None:
        read_limits(roles, column)
    if cuts or column is None or None not in roles.truths or not _is_cut(roles, column):
        return text
    table = _Table.of(roles, roles.truths[None].values)
    if table.is_estimable({column: _levels(roles, column)}):
        return text
    quartiles = table.with_enough_cells({column: []}, column)
    text = _text(roles, column, table.refined(quartiles, [column], are_scores=False)[column])
    roles.remark(f"'{column}' was cut into cells, as by --verification {shell_word(text)}.")
    return text


@dataclass(frozen=True, eq=False)
class _Table:
    roles: Roles
    blank: Bools
    count: Floats  # the cases of each row

    @classmethod
    def of(cls, roles: Roles, truth: Floats) -> "_Table":
        columns = roles.chosen.get("count")
        count = roles.sheet.numbers(columns[0]) if columns else np.ones(len(truth))
        if roles.scores:
            # A case with no score is in no estimate, whatever its truth.
            count = count * np.any([~np.isnan(score.values) for score in roles.scores], axis=0)
        return cls(roles, np.isnan(truth), count)

    @property
    def has_both_kinds(self) -> bool:
        return bool(min(self.count @ self.blank, self.count @ ~self.blank) >= _FEWEST_CASES)

    def refined(self, edges: Edges, columns: list[str], *, are_scores: bool) -> Edges:
        """Add the column or the edge that matters most, until blanks depend on none within cells.

        A step that leaves a cell without a verified case is skipped, unless it names a new score.
        """
        patterns = {column: _patterns(self.roles, column) for column in columns}
        while patterns:
            cell = self._cells(edges)
            z = {c: max(self._trend(x, cell) for x in patterns[c]) for c in patterns}
            column = max(z, key=z.__getitem__)
            if z[column] < _NO_ACCIDENT:
                break
            if _is_cut(self.roles, column):
                added = [self._change_point(column, cell)]
            else:
                added = _levels(self.roles, column)
            finer = edges | {column: sorted({*edges.get(column, []), *added})}
            is_new_score = are_scores and column not in edges
            if finer != edges and (is_new_score or self.is_estimable(finer)):
                edges = finer
            else:
                del patterns[column]
        return edges

    def with_enough_cells(self, edges: Edges, column: str) -> Edges:
        """Halve the column's largest ranges, as long as each cell keeps a verified case."""
        values = _values(self.roles, column)
        while _is_cut(self.roles, column) and len(edges[column]) < _FEWEST_CELLS - 1:
            code = self._cells({column: edges[column]})
            largest_first = np.argsort(-np.bincount(code, self.count), kind="stable")
            medians = (_median_edge(values[code == k]) for k in largest_first)
            tried = (edges | {column: sorted(edges[column] + edge)} for edge in medians if edge)
            finer = next(filter(self.is_estimable, tried), None)
            if finer is None:
                break
            edges = finer
        return edges

    def is_estimable(self, edges: Edges) -> bool:
        """Whether every cell that has cases has a verified one."""
        cell = self._cells(edges)
        everyone = np.bincount(cell, self.count)
        return bool(np.bincount(cell, self.count * ~self.blank)[everyone > 0].all())

    def _cells(self, edges: Edges) -> Ints:
        cell = np.zeros(len(self.blank), dtype=np.intp)
        for column, cuts in edges.items():
            values = _values(self.roles, column)
            code = np.searchsorted(cuts, values, "right")
            cell = np.unique(cell * (len(cuts) + 1) + code, return_inverse=True)[1]
        return cell

    def _centered(self, values: Floats | Bools, cell: Ints) -> Floats:
        sizes = np.maximum(np.bincount(cell, self.count), 1)
        return np.asarray(values - (np.bincount(cell, self.count * values) / sizes)[cell])

    def _trend(self, values: Floats, cell: Ints) -> float:
        """The Cochran-Mantel-Haenszel statistic for blanks against these values, as |z|."""
        x, y = self._centered(values, cell), self._centered(self.blank, cell)
        sizes, squares_x, squares_y = (np.bincount(cell, self.count * v) for v in (1, x**2, y**2))
        variance = np.sum(squares_x * squares_y / np.maximum(sizes - 1, 1))
        return float(abs(self.count @ (x * y)) / math.sqrt(variance)) if variance > 1e-12 else 0.0

    def _change_point(self, column: str, cell: Ints) -> float:
        """Where the cumulative sum of the unexplained blanks is furthest from 0."""
        excess = pd.Series(self.count * self._centered(self.blank, cell))
        sums = excess.groupby(_values(self.roles, column)).sum().cumsum()
        place = int(np.argmax(sums.abs().round(9).to_numpy()[:-1]))
        return _round_between(sums.index[place], sums.index[place + 1])


def _given_edges(roles: Roles, named: Sequence[str]) -> Edges | None:
    """Those of --verification. None if one of its columns is in another file."""
    edges = {}
    for text in named:
        column, cuts = roles.find_with_edges(text, "verification")
        if column is None:
            return None
        edges[column] = sorted(map(number, cuts.split(","))) if cuts else _levels(roles, column)
    return edges


def _may_decide(roles: Roles, column: str) -> bool:
    """What decided is known of every case."""
    cells = roles.cells(column)
    has_groups = cells.distinct > 1 and (cells.is_numeric or cells.distinct <= _MOST_LEVELS)
    return has_groups and not np.isnan(_values(roles, column)).any()


def _is_cut(roles: Roles, column: str) -> bool:
    return len(roles.cells(column).numbers) > _MOST_LEVELS


def _values(roles: Roles, column: str) -> Floats:
    """Its numbers, or else a code for each label."""
    if roles.sheet.is_numeric(column):
        return roles.cells(column).at(np.arange(len(roles.sheet.frame)))
    return roles.sheet.labels(column).sorted().as_floats()


def _levels(roles: Roles, column: str) -> list[float]:
    """The edges that give each value a cell."""
    values = _values(roles, column)
    return [float(value) for value in np.unique(values[~np.isnan(values)])[1:]]


def _patterns(roles: Roles, column: str) -> list[Floats]:
    """What blanks may go with: a label; or a number's rank, and its distance from the middle."""
    values = _values(roles, column)
    if not roles.sheet.is_numeric(column):
        return [(values == code).astype(float) for code in np.unique(values)]
    rank = np.asarray(pd.Series(values).rank(pct=True).fillna(0.5), dtype=np.float64)
    return [rank, np.abs(rank - 0.5)]


def _median_edge(values: Floats) -> list[float]:
    """The edge that comes nearest to halving them; none if they are all equal."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 2:
        return []
    place = np.argmin(np.abs(np.cumsum(counts)[:-1] - counts.sum() / 2))
    return [_round_between(distinct[place], distinct[place + 1])]


def _round_between(lower: float, upper: float) -> float:
    """A number with few digits that lies above `lower`, and not above `upper`."""
    rounded = (float(f"{(lower + upper) / 2:.{digits}g}") for digits in range(1, 13))
    return next((edge for edge in rounded if lower < edge <= upper), float(upper))


def _text(roles: Roles, column: str, edges: list[float]) -> str:
    """As --verification takes it."""
    if not edges or edges == _levels(roles, column):
        return column
    return f"{column}:{','.join(f'{edge:.12g}' for edge in edges)}"
