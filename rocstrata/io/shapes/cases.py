"""From the schemas of one or more tables, wide or long, to the cases of an ROC analysis."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from os.path import splitext

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, rows_by_code
from rocstrata.errors import Account, InputError, counted, listing
from rocstrata.inference.keys import Key
from rocstrata.inference.outcome import Outcome
from rocstrata.io.names import SCORE_WORDS
from rocstrata.io.schema.model import Schema
from rocstrata.io.schema.resolve import pairing_of, resolve
from rocstrata.io.schema.roles import stem
from rocstrata.io.shapes.aggregates import aggregate_note, reducer
from rocstrata.io.shapes.flow import indeterminate_rows, steps_of
from rocstrata.io.shapes.joining import CaseIndex, check_repeated_ids, index_cases, pooled_labels
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.io.sheet import Labels, Sheet, find_label, natural_key
from rocstrata.limits import check_limit
from rocstrata.measures.registry import takes_classes
from rocstrata.options import Options
from rocstrata.options.applies import Situation

Layer = tuple[str | None, str | None]  # the task and the imputation, each of which has its truth
Shared = dict[str, list[Floats | None]]  # by name, each part's values by row


def load_cases(sheets: list[Sheet], options: Options) -> Cases:
    parts = resolve(sheets, options)
    is_paired = pairing_of(parts) is not None
    index, cluster, cluster_notes = index_cases(parts, is_paired=is_paired)
    if not is_paired and parts[0].truth is not None:
        check_repeated_ids(parts[0], np.asarray(parts[0].truth.values, dtype=float), "truths")
    truths = _truths(parts, index)
    groups, factors = _pooled([part.factors for part in parts])
    covariates, labelled = _pooled([part.covariates for part in parts])
    by_quantity = {}
    for quantity in parts[0].quantities or [None]:
        own = [replace(p, scores=[s for s in p.scores if s.quantity == quantity]) for p in parts]
        by_quantity[quantity] = [
            reading
            for number in range(len(parts))
            for reading in _readings(own, number, index, truths, groups, covariates)
        ]
        _check_names(by_quantity[quantity])
    readings = _with_all_values(by_quantity)
    if not parts[0].quantities:
        readings = _with_directions(readings, parts[0].options)
    exclusions = _exclusions(parts, index, truths)
    notes = [note for part in parts for note in part.notes]
    notes += [*_class_notes(parts, readings), *exclusions, *cluster_notes]
    if parts[0].options.aggregate:
        notes.append(aggregate_note(parts, index))
    origins = {part.origin for part in parts if "reliability" in part.columns}
    origins = {"same-cases"} if "same-cases" in origins else origins
    cases = Cases(
        readings,
        cluster,
        _masses(parts, index, "count"),
        _masses(parts, index, "weight"),
        factors,
        notes,
        exclusions,
        origins.pop() if len(origins) == 1 else None,
        {role: columns for part in parts for role, columns in part.columns.items()},
        frozenset(labelled),
        any(part.exclusive for part in parts),
        {word: level for part in parts for word, level in part.levels.items()},
        parts[0].sheet.measure,
        parts[0].outcome,
        parts[0].classes,
        quantities=parts[0].quantities,
    )
    is_of_two_classes = len(truths) == 1 and cases.outcome == "binary" and not cases.is_soft
    is_known = is_of_two_classes and not (options.time or options.verification)
    truth = np.asarray(cases.truth, dtype=float) if is_known else None
    steps = steps_of(sheets, parts, index.rows, truth, _lacking(cases))
    attempts = _attempts(parts, index, truths, cases) if is_known else None
    return _without_unusable(replace(cases, steps=steps, attempts=attempts))


def _with_all_values(by_quantity: Mapping[str | None, list[Reading]]) -> list[Reading]:
    """One reading for each condition, task, reader and run, which holds all its values."""
    first, *others = by_quantity.values()
    if not others:
        return first
    blanks = dict.fromkeys(map(str, by_quantity), np.full(len(first[0].score), np.nan))
    merged: dict[Key, Reading] = {}
    for quantity, readings in by_quantity.items():
        for reading in readings:
            holder = merged.setdefault(reading.key, replace(reading, values=dict(blanks)))
            holder.values[str(quantity)] = reading.score
    return list(merged.values())


def _lacking(cases: Cases) -> dict[str, Bools]:
    """The cases that have no truth, no score beside a truth, or no weight."""
    size = len(cases.truth)
    has_truth, has_both, has_mass = np.zeros(size, bool), np.zeros(size, bool), np.ones(size, bool)
    for reading in cases.readings:
        known = ~np.isnan(reading.truth)
        has_truth |= known
        has_both |= known & reading.is_scored
    for masses in (cases.count, cases.weight):
        if masses is not None:
            has_mass &= masses > 0
    return {"truth": ~has_truth, "score": ~has_both, "weight": ~has_mass}


def _attempts(
    parts: list[Schema], index: CaseIndex, truths: dict[Layer, Bools | Floats], cases: Cases
) -> Cases | None:
    """The same cases, with a score of 1 for an indeterminate result and 0 for any other result."""
    if len(cases.readings) > len(cases.conditions) or parts[0].options.aggregate:
        return None
    marks = [[indeterminate_rows(part, score) for score in part.scores] for part in parts]
    if not any(rows.any() for own in marks for rows in own):
        return None
    marked = []
    for part, own in zip(parts, marks, strict=True):
        scores = [
            replace(score, values=np.where(np.isnan(score.values) & ~rows, np.nan, rows))
            for score, rows in zip(part.scores, own, strict=True)
        ]
        marked.append(replace(part, scores=scores))
    readings = [r for i in range(len(parts)) for r in _readings(marked, i, index, truths, {}, {})]
    attempts = _without_unusable(replace(cases, readings=readings, notes=[]))
    return attempts if any((r.score == 1).any() for r in attempts.readings) else None


def _masses(parts: list[Schema], index: CaseIndex, role: str) -> Floats | None:
    columns = [part.masses.get(role) for part in parts]
    if all(column is None for column in columns):
        return None
    return index.per_case(columns, f"{role}s", "Correct it.")


def _pooled(
    by_part: Sequence[Mapping[str, Labels | Floats]],
) -> tuple[Shared, dict[str, list[str]]]:
    """Each column by row, with labels numbered alike in all files; and those labels."""
    values: Shared = {}
    labels = {}
    for name in dict.fromkeys(name for columns in by_part for name in columns):
        found = [columns.get(name) for columns in by_part]
        values[name] = [None if isinstance(column, Labels) else column for column in found]
        if any(isinstance(column, Labels) for column in found):
            codes, labels[name] = pooled_labels(
                [c if isinstance(c, Labels) else None for c in found]
            )
            values[name] = [None if c is None else np.where(c < 0, np.nan, c) for c in codes]
    return values, labels


def _blocks(part: Schema, roles: tuple[str, ...]) -> Iterator[tuple[dict[str, str], Ints]]:
    """The rows under each combination of these slots, with its labels."""
    slots = {role: part.slots[role] for role in roles if role in part.slots}
    if not slots:
        yield {}, np.arange(len(part.sheet.frame))
        return
    shape = [len(labels.names) for labels in slots.values()]
    combined = np.ravel_multi_index([labels.codes for labels in slots.values()], shape)
    for rows in rows_by_code(
        np.unique(combined, return_inverse=True)[1] if np.prod(shape) > len(combined) else combined
    ):
        if len(rows):
            yield (
                {role: labels.names[labels.codes[rows[0]]] for role, labels in slots.items()},
                rows,
            )


def _truths(parts: list[Schema], index: CaseIndex) -> dict[Layer, Bools | Floats]:
    found: dict[Layer, list[tuple[int, Ints, Bools | Floats]]] = {}
    for number, part in enumerate(parts):
        for labels, rows in _blocks(part, ("task", "imputation")) if part.truths else ():
            for task, truth in part.truths.items():
                found.setdefault((task or labels.get("task"), labels.get("imputation")), []).append(
                    (number, rows, truth.values)
                )
    check_limit("values after pivoting", len(found) * index.size, "Pick some tasks with --where.")
    remedy = "Correct it, pass the right id as --case, or pass the finding as --task."
    truths: dict[Layer, Bools | Floats] = {}
    for layer, pieces in found.items():
        values = (
            index.merged(
                [(n, rows, v[rows].astype(float)) for n, rows, v in pieces], "truths", remedy
            )
            if index.id_columns
            else pieces[0][2]
        )
        truths[layer] = values
    return truths


def _readings(
    parts: list[Schema],
    number: int,
    index: CaseIndex,
    truths: dict[Layer, Bools | Floats],
    groups: Shared,
    covariates: Shared,
) -> Iterator[Reading]:
    part, cases = parts[number], index.rows[number]
    sheet, blocks = part.sheet, list(_blocks(part, tuple(part.slots)))
    reduce = reducer(part.options)
    if index.id_columns and part.scores and not reduce:
        slots = np.empty(len(cases), dtype=np.intp)
        for slot, (_, rows) in enumerate(blocks):
            slots[rows] = slot
        index.check_once(number, slots, f"under one {' and '.join(part.slots) or 'condition'}")
    check_limit(
        "values after pivoting",
        index.size * len(blocks) * len(part.scores),
        "Pick conditions or readers with --where.",
    )
    check_limit("estimates", len(blocks) * len(part.scores), "Pick some with --where or --score.")

    def spread(values: Floats, rows: Ints) -> Floats:
        if not index.id_columns:
            return values
        by_case = np.full(index.size, np.nan)
        by_case[cases[rows]] = values[rows]
        return by_case

    def per_case(values: Floats, rows: Ints) -> Floats:
        return reduce(cases[rows], values[rows], index.size) if reduce else spread(values, rows)

    @cache
    def from_other_files(name: str, kind: str) -> Floats:
        return index.per_case(
            (groups if kind == "groups" else covariates)[name], f"values of '{name}'", "Correct it."
        )

    def by_case(shared: Shared, kind: str, rows: Ints) -> dict[str, Floats]:
        own = {name: columns[number] for name, columns in shared.items()}
        return {
            name: from_other_files(name, kind) if values is None or reduce else spread(values, rows)
            for name, values in own.items()
        }

    several = len({score.name for score in part.scores}) > 1
    described = [
        (
            {
                n: np.nan_to_num(v, nan=-1).astype(np.intp)
                for n, v in by_case(groups, "groups", rows).items()
            },
            by_case(covariates, "covariates", rows),
        )
        for _, rows in blocks
    ]
    for score in part.scores:
        for (labels, rows), (own_groups, own_covariates) in zip(blocks, described, strict=True):
            pieces = [_file_label(sheet)] if len(parts) > 1 else []
            pieces = [labels["condition"]] if "condition" in labels else pieces
            task = score.task or labels.get("task")
            layers = [(task, labels.get("imputation")), (task, None)]
            truth = next((truths[layer] for layer in layers if layer in truths), None)
            if truth is None:
                raise InputError(
                    f"{sheet.name} has scores for '{task or 'no task'}', but no file has that "
                    "truth."
                )
            yield Reading(
                ": ".join([*pieces, score.name] if several or not pieces else pieces),
                Outcome(truth),
                per_case(score.values, rows),
                sheet.declared_scores.get(score.name, 1),
                task,
                labels.get("reader"),
                labels.get("iteration", labels.get("imputation")),
                None if score.reliability is None else spread(score.reliability, rows),
                own_groups,
                own_covariates,
            )
    if reduce and any(score.reliability is not None for score in part.scores):
        raise InputError("A reliability cannot be aggregated. Pass --reliability none.")
    if sheet.declared_scores:
        Situation.STATED_DIRECTIONS.check(part.options)


def _with_directions(readings: list[Reading], options: Options) -> list[Reading]:
    conditions = list(dict.fromkeys(reading.condition for reading in readings))
    if options.lower_is_positive:
        Situation.ALL_LOWER.check(options)
    known = {name: name for name in conditions} | {
        c: name
        for c in options.lower_for
        for name in conditions
        if name in (stem(c, SCORE_WORDS), splitext(c)[0])
    }
    lower = {
        list(known.values())[find_label(name, list(known), "the scores (--lower-for)")]
        for name in options.lower_for
        if f"confidence {name}" not in readings[0].covariates
    }
    if lower and options.value:
        raise InputError(
            "With --confidence or --loss, --lower-for takes a confidence, not a value."
        )
    return [
        replace(r, score=-r.score, sign=-1)
        if options.lower_is_positive or r.condition in lower
        else r
        for r in readings
    ]


def _file_label(sheet: Sheet) -> str:
    return splitext(sheet.name.removesuffix(".gz"))[0] if sheet.path else sheet.name


def _check_names(readings: list[Reading]) -> None:
    check_limit("conditions", len({r.condition for r in readings}), "Pick some with --where.")
    keys = Counter((r.condition, r.task, r.reader, r.iteration) for r in readings)
    if repeated := sorted({key[0] for key, count in keys.items() if count > 1}, key=natural_key):
        raise InputError(f"Two conditions are both named {listing(repeated)}. Rename one of them.")
    if len({reading.reliability is None for reading in readings}) > 1:
        raise InputError("Only some files have a reliability. Add it, or pass --reliability none.")


def _class_notes(parts: list[Schema], readings: list[Reading]) -> list[str]:
    lower = list(dict.fromkeys(r.condition for r in readings if r.sign < 0))
    direction = "Higher scores mean positive."
    if lower:
        some = f" for {listing(lower)}" if any(r.sign > 0 for r in readings) else ""
        direction = f"Lower scores mean positive{some}."
    notes: list[str] = []
    for part in (part for part in parts if part.truths and part.outcome == "binary"):
        found = next(iter(part.truths.values()))
        classes = "A truth t counts as t of a positive and 1 − t of a negative."
        if found.account:
            classes = found.account
        elif found.positive:
            negative = f"; negative: {listing(found.negative)}" if found.negative else ""
            classes = f"Positive class: {listing(found.positive)}{negative}."
        elif part.exclusive:
            classes = "Each class is positive in turn."
        if part.exclusive and takes_classes(part.options.measure) and not part.options.threshold:
            classes, direction = "Each case is called its most probable class.", ""
        notes += [Account(f"{classes} {direction}".strip()), *found.notes]
    return notes


def _exclusions(
    parts: list[Schema], index: CaseIndex, truths: dict[Layer, Bools | Floats]
) -> list[str]:
    notes = []
    lacking = np.ones(index.size, dtype=bool)
    for values in truths.values():
        lacking &= np.isnan(values)
    for part, cases in zip(parts, index.rows, strict=True):
        sheet, no_truth = part.sheet, lacking[cases]
        if part.truth and "task" in part.slots:
            no_truth = np.isnan(part.truth.values)
        no_score = ~no_truth & bool(part.scores)
        for score in part.scores:
            no_score &= np.isnan(score.values)
        for rows, what in ((no_truth, "truth"), (no_score, "score")):
            if rows.any():
                where = (
                    f"{sheet.name}, {sheet.places(rows)}" if len(parts) > 1 else sheet.places(rows)
                )
                notes.append(
                    f"Left out {counted(int(rows.sum()), 'row')} with no {what} ({where})."
                )
        blanks = {
            task: int(np.isnan(t.values[~no_truth]).sum())
            for task, t in part.truths.items()
            if task
        }
        if named := [f"{task} ({n:,})" for task, n in blanks.items() if n]:
            notes.append(
                "Cases with no truth were left out of that finding alone: "
                f"{listing(named, quote=False)}."
            )
    return notes


def _without_unusable(cases: Cases) -> Cases:
    usable = ~_lacking(cases)["score"]
    for role, values in (("count", cases.count), ("weight", cases.weight)):
        if values is not None and (usable & ~(values > 0)).any():
            if role == "weight" or np.isnan(values[usable]).any():
                cases.notes.append(
                    f"Left out {counted(int((usable & ~(values > 0)).sum()), 'case')} with no "
                    f"{role}."
                )
            usable &= values > 0
    if not usable.any():
        raise InputError("No case has both a truth and a score. Check the columns and the ids.")
    cases = cases if usable.all() else cases.only(usable)
    truths = {id(reading.truth): reading.truth for reading in cases.readings}
    crisp = {
        key: t if t.dtype == bool or (t * (1 - t) != 0).any() else t == 1
        for key, t in truths.items()
    }
    readings = [replace(r, outcome=Outcome(crisp[id(r.truth)])) for r in cases.readings]
    return replace(cases, readings=readings)
