"""From the schemas of one or more tables, wide or long, to the cases of an ROC analysis."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from os.path import splitext
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, rows_by_code
from rocstrata.errors import InputError
from rocstrata.inference.keys import Key
from rocstrata.inference.outcome import OneVsRest, Outcome
from rocstrata.io.columns.model import TABLE_CELLS, Covariates, OutcomeColumns, Score, Variable
from rocstrata.io.columns.roles import asking, roles_for
from rocstrata.io.formats.patterns import IF_DATASETS
from rocstrata.io.labels import Labels, natural_key
from rocstrata.io.schema.model import Schema
from rocstrata.io.schema.resolve import pairing_of, resolve
from rocstrata.io.shapes.directions import ask_about_directions, with_directions
from rocstrata.io.shapes.flow import with_flow, without_unusable
from rocstrata.io.shapes.indeterminate import indeterminate_rows, with_indeterminate_counted
from rocstrata.io.shapes.joining import (
    CaseIndex,
    JoinedColumn,
    JoinedColumns,
    aggregate_note,
    aggregate_rule,
    check_repeated_ids,
    index_cases,
)
from rocstrata.io.shapes.left_out import without_excluded_cases
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.io.shapes.names import with_confidences, with_horizons
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.measures.registry import takes_classes
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import counted, listing

Layer = tuple[str | None, str | None]  # the task and the imputation, each of which has its truth


class _Block(NamedTuple):
    """The rows of a sheet that are of one condition, task, reader and run."""

    labels: dict[str, str]  # by role
    rows: Ints
    covariates: Covariates  # by case
    outcome_columns: OutcomeColumns | None  # by case


def load_cases(sheets: list[Sheet], options: Options) -> Cases:
    tables = roles_for(sheets, options)
    with asking(*tables):
        parts = resolve(tables)
        if pairing_of(parts) and (fewer := without_excluded_cases(sheets, parts)):
            return load_cases(fewer, options)
        cases = _cases_of(sheets, parts, options)
        ask_about_directions(tables, cases)
    return with_horizons(cases, options) if options.horizon else cases


def _cases_of(sheets: list[Sheet], parts: list[Schema], options: Options) -> Cases:
    is_paired = pairing_of(parts) is not None
    index, cluster, cluster_notes = index_cases(parts, is_paired=is_paired)
    if not is_paired and parts[0].truth is not None:
        check_repeated_ids(parts[0], np.asarray(parts[0].truth.values, dtype=float), "truths")
    truths = _truths(parts, index)
    builder = _ReadingsBuilder(parts, index, truths)
    by_quantity = {}
    for quantity in parts[0].quantities or [None]:
        by_quantity[quantity] = builder.readings(
            [[score for score in part.scores if score.quantity == quantity] for part in parts]
        )
        _check_names(by_quantity[quantity])
    readings = _with_all_values(by_quantity)
    if not parts[0].quantities:
        readings = with_directions(readings, parts[0].options)
    readings = with_confidences(readings, options)
    notes = [note for part in parts for note in part.notes]
    readings = with_indeterminate_counted(readings, parts)
    if all(reading.is_indeterminate is None for reading in readings):
        notes += Situation.NO_INDETERMINATE.notes(options)
    notes += _class_notes(parts, readings)
    origins = {part.origin for part in parts if "reliability" in part.columns}
    if "same-cases" in origins:
        origins = {"same-cases"}
    cases = Cases(
        readings,
        cluster,
        _masses(parts, index, "count"),
        _masses(parts, index, "weight"),
        factors=builder.factors,
        notes=notes,
        origin=origins.pop() if len(origins) == 1 else None,
        columns={role: columns for part in parts for role, columns in part.columns.items()},
        is_imputed=any("imputation" in part.slots for part in parts),
        levels={word: level for part in parts for word, level in part.levels.items()},
        measure=parts[0].sheet.measure,
        marks=parts[0].sheet.marks,
        classes=parts[0].classes,
        quantities=parts[0].quantities,
        variables=_variables(parts, index),
        limits=[
            (column, *limit)
            for part in parts
            for column, limits in part.sheet.limits.items()
            for limit in limits
        ],
    )
    cases = with_flow(cases, sheets, parts, index)
    notes = [*cases.notes, *cluster_notes, *_blank_decisions(parts, readings)]
    if options.aggregate:
        notes.append(aggregate_note(parts, index))
    return without_unusable(replace(cases, notes=notes))


def _variables(parts: list[Schema], index: CaseIndex) -> dict[Variable, Labels | Floats]:
    by_case = {}
    for variable in dict.fromkeys(variable for part in parts for variable in part.variables):
        by_part = [part.variables.get(variable) for part in parts]
        by_case[variable] = JoinedColumn.of(index, variable.column, by_part).by_case(0, None)
    return by_case


def _with_all_values(by_quantity: Mapping[str | None, list[Reading]]) -> list[Reading]:
    """One reading for each condition, task, reader and run, which holds all its values."""
    first, *others = by_quantity.values()
    if not others:
        return first
    blanks = dict.fromkeys(map(str, by_quantity), np.full(len(first[0].score), np.nan))
    merged: dict[Key, Reading] = {}
    for quantity, readings in by_quantity.items():
        for reading in readings:
            merged.setdefault(reading.key, replace(reading, values=dict(blanks)))
            merged[reading.key].values[str(quantity)] = reading.score
    return list(merged.values())


def _masses(parts: list[Schema], index: CaseIndex, role: str) -> Floats | None:
    columns = [part.masses.get(role) for part in parts]
    if all(column is None for column in columns):
        return None
    return index.per_case(columns, f"{role}s", "Correct it.")


def _blocks(part: Schema, roles: tuple[str, ...]) -> Iterator[tuple[dict[str, str], Ints]]:
    """The rows under each combination of these slots, with its labels."""
    slots = {role: part.slots[role] for role in roles if role in part.slots}
    if not slots:
        yield {}, np.arange(len(part.sheet.frame))
        return
    shape = [len(labels.names) for labels in slots.values()]
    combined = np.ravel_multi_index([labels.codes for labels in slots.values()], shape)
    if np.prod(shape) > len(combined):
        combined = np.unique(combined, return_inverse=True)[1]
    for rows in rows_by_code(combined):
        if len(rows):
            first = rows[0]
            yield {role: labels.names[labels.codes[first]] for role, labels in slots.items()}, rows


def _truths(parts: list[Schema], index: CaseIndex) -> dict[Layer, Bools | Floats]:
    """Each layer's truth by case, from all the rows that give it."""
    pieces: dict[Layer, list[tuple[int, Ints, Bools | Floats]]] = {}
    for number, part in enumerate(parts):
        if not part.truths:
            continue
        for labels, rows in _blocks(part, ("task", "imputation")):
            for task, truth in part.truths.items():
                layer = task or labels.get("task"), labels.get("imputation")
                pieces.setdefault(layer, []).append((number, rows, truth.values))
    check_limit("values after pivoting", len(pieces) * index.size, "Pick some tasks with --where.")
    if not index.id_columns:
        return {layer: of_layer[0][2] for layer, of_layer in pieces.items()}
    remedy = "Correct it, pass the right id as --case, or pass the finding as --task."
    if sum(bool(part.truths and part.scores) for part in parts) > 1 and parts[0].sheet.path:
        remedy += f" {IF_DATASETS}"
    truths: dict[Layer, Bools | Floats] = {}
    for layer, of_layer in pieces.items():
        by_row = [(number, rows, values[rows].astype(float)) for number, rows, values in of_layer]
        truths[layer] = index.merged(by_row, "truths", remedy)
    return truths


class _ReadingsBuilder:
    """Makes the readings: one for each score in each block of rows, such as a reader's."""

    def __init__(
        self, parts: list[Schema], index: CaseIndex, truths: dict[Layer, Bools | Floats]
    ) -> None:
        self.parts, self.index, self.truths = parts, index, truths
        self.factors: dict[str, list[str]] = {}  # the groups of each column of --by
        self._aggregate = aggregate_rule(parts[0].options)
        self._covariates = JoinedColumns(index, [part.covariates for part in parts])
        self._outcome_columns = JoinedColumns(index, [part.outcome_columns for part in parts])
        self._kind = next((part.outcome for part in parts if part.outcome is not Outcome), Outcome)
        self._outcomes: dict[tuple[Layer, OutcomeColumns | None], Outcome] = {}
        self._first_columns: dict[tuple[str | None, str | None], tuple[str, OutcomeColumns]] = {}

    def readings(self, scores: Sequence[Sequence[Score]]) -> list[Reading]:
        """`scores` has those of each part."""
        readings: list[Reading] = []
        for number, of_part in enumerate(scores):
            readings += self._of_part(number, of_part)
        return readings

    def _of_part(self, number: int, scores: Sequence[Score]) -> Iterator[Reading]:
        part = self.parts[number]
        blocks = self._blocks_of(number, len(scores))
        has_several = len({score.name for score in scores}) > 1
        for score, block in product(scores, blocks):
            names = [_file_label(part.sheet)] if len(self.parts) > 1 else []
            if "condition" in block.labels:
                names = [block.labels["condition"]]
            if has_several or not names:
                names.append(score.name)
            reading = self._reading(": ".join(names), number, score, block)
            if block.outcome_columns is not None:
                self._check(reading, block.outcome_columns)
            yield reading
        if self._aggregate and any(score.reliability is not None for score in scores):
            raise InputError("A reliability cannot be aggregated. Pass --reliability none.")
        if part.sheet.declared_scores:
            Situation.STATED_DIRECTIONS.check(part.options)

    def _blocks_of(self, number: int, scores: int) -> list[_Block]:
        part, index = self.parts[number], self.index
        by_labels = list(_blocks(part, tuple(part.slots)))
        if index.id_columns and scores and not self._aggregate:
            slots = np.empty(len(index.rows[number]), dtype=np.intp)
            for slot, (_, rows) in enumerate(by_labels):
                slots[rows] = slot
            within = f"under one {' and '.join(part.slots) or 'condition'}"
            index.check_once(number, slots, within, part.columns.get("by", ()))
        readings = len(by_labels) * scores
        remedy = "Pick models or readers with --where."
        check_limit("values after pivoting", index.size * readings, remedy)
        check_limit("estimates", readings, "Pick some with --where or --score.")
        blocks = []
        for labels, rows in by_labels:
            # An aggregated case has several rows, which must agree in all but the score.
            single_rows = None if self._aggregate else rows
            covariates = self._covariates.by_case(number, single_rows)
            self.factors = {name: groups.names for name, groups in covariates.groups.items()}
            outcome_columns = self._outcome_columns.by_case(number, single_rows)
            blocks.append(_Block(labels, rows, covariates, outcome_columns))
        return blocks

    def _reading(self, condition: str, number: int, score: Score, block: _Block) -> Reading:
        index, sheet = self.index, self.parts[number].sheet
        labels, rows, covariates, outcome_columns = block
        task = score.task or labels.get("task")
        layer = (task, labels.get("imputation"))
        if layer not in self.truths:
            layer = (task, None)
        if layer not in self.truths:
            raise InputError(
                f"{sheet.name} has scores for '{task or 'no task'}', but no file has that truth."
            )
        if self._aggregate:
            values = index.aggregated(number, rows, score.values, self._aggregate)
        else:
            values = index.of_rows(number, rows, score.values)
        reliability = score.reliability
        adjust_for = covariates.adjust_for
        is_indeterminate = indeterminate_rows(self.parts[number], score)
        if is_indeterminate is not None:
            flagged = np.zeros(index.size, dtype=bool)
            flagged[index.rows[number][rows[is_indeterminate[rows]]]] = True
            # An aggregated case is indeterminate only if none of its rows has a score.
            is_indeterminate = flagged & np.isnan(values)
        return Reading(
            condition,
            self._outcome(layer, outcome_columns),
            values,
            sign=sheet.declared_scores.get(score.name, 1),
            task=task,
            reader=labels.get("reader"),
            iteration=labels.get("iteration", labels.get("imputation")),
            reliability=None if reliability is None else index.of_rows(number, rows, reliability),
            groups={name: groups.codes for name, groups in covariates.groups.items()},
            fold=None if covariates.fold is None else covariates.fold.codes,
            along=covariates.along,
            adjust_for=adjust_for.codes if isinstance(adjust_for, Labels) else adjust_for,
            decision=covariates.decision,
            loss=covariates.loss,
            confidences=covariates.confidences,
            is_indeterminate=is_indeterminate,
        )

    def _outcome(self, layer: Layer, columns: OutcomeColumns | None) -> Outcome:
        """Readings with the same truth and the same columns share one."""
        if (layer, columns) not in self._outcomes:
            make = self._kind if columns is None else columns.outcome
            self._outcomes[layer, columns] = make(self.truths[layer])
        return self._outcomes[layer, columns]

    def _check(self, reading: Reading, columns: OutcomeColumns) -> None:
        place = reading.task, reading.iteration
        first, of_first = self._first_columns.setdefault(place, (reading.condition, columns))
        is_scored = reading.is_scored & ~np.isnan(reading.truth)
        columns.check(reading.condition, is_scored, first, of_first)


def _file_label(sheet: Sheet) -> str:
    return (
        splitext(sheet.name.removesuffix(".gz").removesuffix(".zip"))[0]
        if sheet.path
        else sheet.name
    )


def _check_names(readings: list[Reading]) -> None:
    check_limit("conditions", len({r.condition for r in readings}), "Pick some with --where.")
    keys = Counter((r.condition, r.task, r.reader, r.iteration) for r in readings)
    if repeated := sorted({key[0] for key, count in keys.items() if count > 1}, key=natural_key):
        raise InputError(f"Two models are both named {listing(repeated)}. Rename one of them.")
    if len({reading.reliability is None for reading in readings}) > 1:
        raise InputError("Only some files have a reliability. Add it, or pass --reliability none.")


def _blank_decisions(parts: list[Schema], readings: list[Reading]) -> list[Note]:
    decided = [(r.decision, r.score) for r in readings if r.decision is not None]
    blanks = sum(int((np.isnan(decision) & ~np.isnan(score)).sum()) for decision, score in decided)
    if not blanks:
        return []
    warning = Note.warning(
        f"'{parts[0].columns['decision'][0]}' is blank beside {counted(blanks, 'rating')}. "
        "Sensitivity and specificity are those of the other readings. If a blank means no, fill "
        "it in."
    )
    return [warning]


def _class_notes(parts: list[Schema], readings: list[Reading]) -> list[Note]:
    lower = list(dict.fromkeys(r.condition for r in readings if r.sign < 0))
    direction = "Higher scores mean positive."
    if parts[0].options.fits_models:
        direction = ""
    elif lower:
        some = f" for {listing(lower)}" if any(r.sign > 0 for r in readings) else ""
        direction = f"Lower scores mean positive{some}."
    notes: list[Note] = []
    for part in parts:
        is_made = part.column("count") == TABLE_CELLS or part.sheet.measure
        if not part.truths or part.outcome.kind != "binary" or is_made:
            continue
        truth = next(iter(part.truths.values()))
        classes = "A truth t counts as t of a positive and 1 − t of a negative."
        if truth.account:
            classes = truth.account
        elif truth.positive:
            negative = f"; negative: {listing(truth.negative)}" if truth.negative else ""
            classes = f"Positive class: {listing(truth.positive)}{negative}."
        elif part.outcome is OneVsRest:
            classes = "Each class is positive in turn."
        names = [name for name in part.options.measure if not callable(name)]
        if part.outcome is OneVsRest and takes_classes(names) and not part.options.threshold:
            classes, direction = "The prediction is the most probable class.", ""
        notes += [Note.account(f"{classes} {direction}".strip()), *truth.notes]
    return notes
