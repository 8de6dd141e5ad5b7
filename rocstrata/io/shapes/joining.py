"""Match rows to cases: across conditions, readers, iterations and files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from rocstrata.arrays import Floats, Ints
from rocstrata.errors import InputError
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import Labels
from rocstrata.io.schema.design import POSITION, find_ids, require_ids
from rocstrata.io.schema.model import Schema
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.phrases import counted, listing, shell_word

FEW_CLUSTERS = 20
_AGGREGATES = {"max": "highest", "mean": "mean"}  # the rules of --aggregate, in words

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class CaseIndex:
    """Which case each row of each sheet belongs to."""

    sheets: list[Sheet]
    rows: list[Ints]
    size: int
    id_columns: list[str]

    def name(self, part: int, row: int) -> str:
        frame = self.sheets[part].frame
        return str(frame[self.id_columns[part]].iloc[row] if self.id_columns else frame.index[row])

    def per_case(self, columns: Sequence[Floats | None], what: str, remedy: str) -> Floats:
        """One value per case from all its rows, which must agree; NaN does not count."""
        given = [(i, np.s_[:], column) for i, column in enumerate(columns) if column is not None]
        return self.merged(given, what, remedy)

    def merged(
        self, pieces: Sequence[tuple[int, Ints | slice, Floats]], what: str, remedy: str
    ) -> Floats:
        """The same from pieces, each a part's number, some of its rows, and their values."""
        values = np.full(self.size, np.nan)
        for part, rows, column in reversed(pieces):
            known = ~np.isnan(column) if np.isnan(column.sum()) else slice(None)
            values[self.rows[part][rows][known][::-1]] = column[known][::-1]
        for part, rows, column in pieces:
            gaps = values[self.rows[part][rows]]
            gaps -= column
            clash = np.abs(gaps, out=gaps) > 1e-9
            if clash.any():
                row = int(np.arange(len(self.rows[part]))[rows][np.argmax(clash)])
                sheet = self.sheets[part]
                raise InputError(
                    f"Case '{self.name(part, row)}' has two different {what} (see {sheet.name}, "
                    f"{sheet.place(row)}). {remedy}"
                )
        return values

    def of_rows(self, part: int, rows: Ints, values: Floats) -> Floats:
        """The values of some rows of one sheet, by case; NaN for the other cases."""
        if not self.id_columns:
            return values
        by_case = np.full(self.size, np.nan)
        by_case[self.rows[part][rows]] = values[rows]
        return by_case

    def aggregated(self, part: int, rows: Ints, values: Floats, rule: str) -> Floats:
        """The same where a case has several of those rows, as a slide has tiles."""
        by_case = pd.Series(values[rows]).groupby(self.rows[part][rows]).agg(rule)
        return by_case.reindex(np.arange(self.size)).to_numpy(float)

    def check_once(self, part: int, slots: Ints, within: str, by: Sequence[str] = ()) -> None:
        """Refuse a case that comes twice in one slot, such as a condition. `by` is from --by."""
        keys = slots * self.size + self.rows[part]
        dense = int(keys.max()) < 4 * len(keys)
        if dense and np.bincount(keys).max() == 1:
            return
        again = pd.Index(keys).duplicated()
        if not again.any():
            return
        row, sheet = int(np.argmax(again)), self.sheets[part]
        first, case = int(np.argmax(keys == keys[row])), self.name(part, row)
        places = f"{sheet.name}, {sheet.place(first)} and {sheet.place(row)}"
        for column in by:
            if sheet.labels(column).codes[first] != sheet.labels(column).codes[row]:
                raise InputError(
                    f"Case '{case}' has several values of '{column}' ({places}), but --by needs "
                    "each case in one group. Leave that --by out. If its values are findings or "
                    f"organs, pass --task {shell_word(column)} in its place."
                )
        raise InputError(
            f"Case '{case}' appears twice {within} ({places}). Remove the repeat, or name the "
            "column that tells the two apart: with --condition for models, --iteration for runs, "
            "--task for findings, or --case for views and lesions, whose patient is then the "
            "--cluster."
        )


@dataclass(frozen=True)
class JoinedColumn:
    """One column of several sheets, whose labels are numbered together."""

    index: CaseIndex
    name: str
    by_part: list[Floats | None]
    labels: list[str] | None

    @classmethod
    def of(cls, index: CaseIndex, name: str, by_part: Sequence[Any]) -> "JoinedColumn":
        labels = {part: c for part, c in enumerate(by_part) if isinstance(c, Labels)}
        if not labels:
            return cls(index, name, list(by_part), None)
        pooled = pooled_labels(list(labels.values()))
        codes: list[Floats | None] = [None] * len(by_part)
        for part, column in zip(labels, pooled, strict=True):
            codes[part] = column.as_floats()
        return cls(index, name, codes, pooled[0].names)

    @cached_property
    def _of_all_rows(self) -> Floats:
        return self.index.per_case(self.by_part, f"values of '{self.name}'", "Correct it.")

    def by_case(self, part: int, rows: Ints | None) -> Labels | Floats:
        column = self.by_part[part]
        if column is None or rows is None:
            values = self._of_all_rows
        else:
            values = self.index.of_rows(part, rows, column)
        if self.labels is None:
            return values
        return Labels.from_floats(values, self.labels)


@dataclass(frozen=True)
class JoinedColumns(Generic[_Record]):
    """A record of columns from each sheet, such as its `Covariates`, to be read by case."""

    index: CaseIndex
    records: Sequence[_Record]
    _columns: dict[tuple[str, ...], JoinedColumn] = field(default_factory=dict)

    def by_case(self, part: int, rows: Ints | None) -> _Record:
        """From these rows of one sheet. A column that it lacks comes from the other sheets.

        Without `rows`, every column comes from all the rows of a case, which must agree.
        """

        def join(path: tuple[str, ...], by_part: Sequence[Any]) -> Any:
            given = [item for item in by_part if item is not None]
            if not given:
                return None
            if isinstance(given[0], Labels | np.ndarray):
                if path not in self._columns:
                    self._columns[path] = JoinedColumn.of(self.index, path[-1], by_part)
                return self._columns[path].by_case(part, rows)
            if isinstance(given[0], Mapping):
                names = dict.fromkeys(name for columns in given for name in columns)
                return {name: join((*path, name), [d.get(name) for d in by_part]) for name in names}
            by_field = {
                item.name: join((item.name,), [getattr(r, item.name, None) for r in by_part])
                for item in fields(given[0])
            }
            return replace(given[0], **by_field)

        record: _Record = join((), self.records)
        return record


def pooled_labels(parts: Sequence[Labels]) -> list[Labels]:
    """Several sheets' labels, with codes into one list of names."""
    if len(parts) == 1:
        return list(parts)
    pooled = pd.Index([name for part in parts for name in part.names]).unique()
    names = pooled.tolist()
    return [
        Labels(part.by_row(pooled.get_indexer(pd.Index(part.names)), -1), names) for part in parts
    ]


def rows_as_cases(
    roles: Roles, pairing: str | None = None
) -> tuple[CaseIndex, Ints | None, list[Note]]:
    """`index_cases`, for a table whose command has found its other roles itself."""
    find_ids(roles)
    if pairing:
        require_ids([roles], pairing)
    return index_cases([Schema(roles.sheet, roles.options, roles.chosen)], is_paired=bool(pairing))


def index_cases(
    parts: Sequence[Schema], *, is_paired: bool
) -> tuple[CaseIndex, Ints | None, list[Note]]:
    """The cases and their clusters, with notes. Unless rows are paired by id, each is a case."""
    ids, clusters = ([part.column(role) for part in parts] for role in ("case", "cluster"))
    sheets, options = [part.sheet for part in parts], parts[0].options
    size = len(sheets[0].frame)
    if not is_paired:
        index = CaseIndex(sheets, [np.arange(size)], size, [])
        if clusters[0] is None and options.cluster != "none":
            clusters = ids
    elif not any(ids):
        note = Note("The tables have no case id, and were paired by their index.")
        return CaseIndex(sheets, [np.arange(size)] * len(parts), size, []), None, [note]
    else:
        index = _match_ids(sheets, [str(column) for column in ids], clusters)
    if POSITION in ids and options.join:
        _check_lengths(parts)
    if not any(clusters):
        return index, None, []
    labels = [
        sheet.labels(column) if column else None
        for sheet, column in zip(sheets, clusters, strict=True)
    ]
    by_row = JoinedColumn.of(index, "cluster", labels).by_part
    by_case = index.per_case(by_row, "clusters", "Correct it.")
    blank = np.isnan(by_case)
    column, explicit = next(filter(None, clusters)), options.cluster not in (None, "none")
    if len(np.unique(by_case[~blank])) == np.count_nonzero(~blank) and not explicit:
        return index, None, []
    if blank.any():
        part = next(i for i, rows in enumerate(index.rows) if blank[rows].any())
        problem = "leaves a case without a cluster. Fill it in, or pass --cluster none."
        sheets[part].refuse(blank[index.rows[part]], clusters[part] or ids[part] or column, problem)
    cluster = np.unique(by_case, return_inverse=True)[1]
    notes = _cluster_notes(column, int(cluster.max()) + 1, index.size, explicit)
    if sheets[0].measure:
        notes[0] = Note("Every interval and test allows for the correlation of marks in a case.")
    return index, cluster, notes


def _cluster_notes(column: str, clusters: int, cases: int, explicit: bool) -> list[Note]:
    sizes = f"{counted(cases, 'case')} in {counted(clusters, 'cluster')}"
    if explicit:
        note = Note(f"Every interval and test allows for clustering by '{column}' ({sizes}).")
    else:
        note = Note(
            f"'{column}' repeats, so every interval and test allows for clustering by it "
            f"({sizes}). Pass --cluster to choose another column, or none."
        )
    if clusters >= FEW_CLUSTERS:
        return [note]
    few = counted(clusters, "cluster")
    return [note, Note.warning(f"With only {few}, intervals and p-values are rough.")]


def _check_lengths(parts: Sequence[Schema]) -> None:
    """Rows that are matched by their order must be as many in every file and run."""
    lengths = {}
    for part in parts:
        times = np.bincount(part.sheet.labels(str(part.column("case"))).codes)
        lengths[f"{part.sheet.name} has {len(times):,}"] = len(times)
        if times.min() < times.max():
            lengths[f"some models or runs of {part.sheet.name} have fewer"] = 0
    if len(set(lengths.values())) > 1:
        raise InputError(
            f"--join rows needs the same cases everywhere, but {listing(lengths, quote=False)}. "
            "Add an id, and pass --case COLUMN."
        )


def _match_ids(sheets: list[Sheet], ids: list[str], clusters: list[str | None]) -> CaseIndex:
    def codes(columns: Sequence[str | None]) -> Ints:
        labels = [sheet.required(str(c)) for sheet, c in zip(sheets, columns, strict=True)]
        parts = [part.codes for part in pooled_labels(labels)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    cases = codes(ids)
    if all(clusters) and clusters != ids:
        patients, owner = codes(clusters), np.empty(cases.max() + 1, dtype=np.intp)
        owner[cases] = patients
        if (owner[cases] != patients).any():
            # Lesion 1 of one patient is not lesion 1 of another.
            cases = pd.factorize(patients * len(owner) + cases)[0]
    rows = np.split(cases, np.cumsum([len(sheet.frame) for sheet in sheets])[:-1])
    return CaseIndex(sheets, rows, int(cases.max()) + 1, ids)


def check_repeated_ids(schema: Schema, values: Floats, what: str) -> None:
    """Where rows are cases, an id may repeat, but not with two truths unless it is a cluster."""
    column = schema.column("case")
    if column is None or "cluster" in schema.columns or schema.options.cluster == "none":
        return
    labels = schema.sheet.labels(column)
    blank = labels.codes < 0
    index = CaseIndex([schema.sheet], [labels.codes + 1], len(labels.names) + 1, [column])
    remedy = (
        "Correct it, or if its rows are separate findings, pass --task COLUMN or --cluster "
        f"{shell_word(column)}."
    )
    index.per_case([np.where(blank, np.nan, values)], what, remedy)


def aggregate_rule(options: Options) -> str | None:
    """How --aggregate makes one score of a case's rows."""
    if not options.aggregate:
        return None
    column, _, rule = options.aggregate.rpartition(":")
    if rule not in _AGGREGATES:
        name = column or rule
        raise InputError(f"--aggregate takes {name}:max or {name}:mean, not '{options.aggregate}'.")
    # The most suspicious row decides, whichever way the scores point.
    if rule == "max" and (options.lower_is_positive or options.lower_for):
        raise InputError(
            "With scores in which low means positive, the highest is the least suspicious. Negate "
            f"them in the file, or pass --aggregate {shell_word(column + ':mean')}."
        )
    return rule


def aggregate_note(parts: Sequence[Schema], index: CaseIndex) -> Note:
    column, _, rule = str(parts[0].options.aggregate).rpartition(":")
    rows = sum(len(part.sheet.frame) for part in parts if part.scores)
    return Note.account(
        f"Each value of '{column}' is one case, with the {_AGGREGATES[rule]} score of its rows "
        f"({counted(rows, 'row')}, {counted(index.size, 'case')})."
    )
