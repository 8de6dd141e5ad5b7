"""From one or more tables, wide or long, to the cases of an ROC analysis."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from os.path import splitext

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, rows_by_code
from rocstrata.choices import Origin
from rocstrata.errors import InputError, counted, listing
from rocstrata.inference.sample import Cohort
from rocstrata.io import names
from rocstrata.io.joining import CaseIndex, check_repeated_ids, index_cases, pooled_labels
from rocstrata.io.roles import Roles, stem
from rocstrata.io.sheet import Labels, Sheet, natural_key
from rocstrata.io.truth import Truth, read_truth
from rocstrata.limits import check_limit
from rocstrata.options import Options


@dataclass(frozen=True, eq=False)
class Reading:
    """One condition's scores, by one reader: a value per case, NaN where there is none."""

    condition: str
    score: Floats  # higher means positive
    sign: int = 1  # −1 where the file's scores were negated to make it so
    reader: str | None = None
    reliability: Floats | None = None
    group: Ints | None = None  # −1 for no group


@dataclass(frozen=True, eq=False)
class Cases:
    truth: Bools
    readings: list[Reading]
    cluster: Ints | None = None
    group_names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    exclusions: list[str] = field(default_factory=list)
    origin: Origin | None = None  # of the reliabilities

    @cached_property
    def cohort(self) -> Cohort:
        return Cohort(len(self.truth), self.cluster)

    @property
    def total(self) -> int:
        return self.cohort.total(np.arange(self.cohort.size))

    @property
    def readers(self) -> list[str]:
        return list(dict.fromkeys(r.reader for r in self.readings if r.reader is not None))


@dataclass
class _Part:
    """One sheet, with its roles found."""

    roles: Roles
    truth: Truth | None
    scores: dict[str, Floats]
    reliabilities: list[str]
    condition: Labels | None
    reader: Labels | None
    group: Labels | None

    @property
    def is_long(self) -> bool:
        return any(labels and len(labels.names) > 1 for labels in (self.condition, self.reader))


def load_cases(sheets: list[Sheet], options: Options) -> Cases:
    parts = [_find_roles(sheet, options) for sheet in sheets]
    first = parts[0].roles
    if all(part.truth is None for part in parts):
        first.needed("truth", None)
    for part in parts:
        if not part.scores and (part.truth is None or not any(p.scores for p in parts)):
            part.roles.needed("score", None)
    pairing = "its rows across conditions and readers" if parts[0].is_long else None
    pairing = "the files" if len(parts) > 1 else pairing
    index, cluster, notes = index_cases([part.roles for part in parts], pairing=pairing)
    if pairing is None and parts[0].truth is not None:
        check_repeated_ids(first, parts[0].truth.values, "truths")
    truths = [part.truth.values if part.truth else None for part in parts]
    truth = index.per_case(truths, "truths", "Correct it, or pass the right id as --case.")

    groups, group_names = pooled_labels([part.group for part in parts])
    readings = [
        reading
        for number, part in enumerate(parts)
        for reading in _readings(part, number, index, groups[number], options, len(parts) > 1)
    ]
    _check_names(readings)
    exclusions = _exclusions(parts, index, truth)
    origins = {part.roles.origin() for part in parts if part.reliabilities}
    notes = [
        *(note for part in parts for note in (*part.roles.sheet.notes, part.roles.note())),
        *dict.fromkeys(_class_note(part.truth, readings) for part in parts if part.truth),
        *exclusions,
        *notes,
    ]
    origin = origins.pop() if len(origins) == 1 else None
    origin = "same-cases" if "same-cases" in origins else origin
    cases = Cases(truth == 1, readings, cluster, group_names, notes, exclusions, origin)
    return _without(cases, np.isnan(truth) | np.all([np.isnan(r.score) for r in readings], axis=0))


def _find_roles(sheet: Sheet, options: Options) -> _Part:
    roles = Roles(sheet, options)
    column = roles.truth()
    truth = None if column is None else read_truth(sheet, column, options.positive)
    scores = roles.scores(truth)
    check_limit("conditions", len(scores), "Pick the scores with --score.")
    if column in scores:
        raise InputError(f"'{column}' cannot be both the truth and a score.")
    reliabilities = roles.reliabilities(scores) if "reliability" in options.accepted else []
    # Beside several scores, a column such as 'treatment' describes the patient.
    condition = roles.one("condition", [] if len(scores) != 1 else None)
    reader = roles.one("reader")
    return _Part(
        roles,
        truth,
        {name: sheet.numbers(name) for name in scores},
        reliabilities,
        roles.groups("condition", condition),
        roles.groups("reader", reader),
        roles.groups("by", roles.one("by", [])),
    )


def _readings(
    part: _Part,
    number: int,
    index: CaseIndex,
    group: Ints | None,
    options: Options,
    files: bool,
) -> list[Reading]:
    sheet, cases = part.roles.sheet, index.rows[number]
    if options.lower_is_positive and sheet.declared_scores:
        raise InputError(f"{sheet.name} states its directions. Leave out --lower-is-positive.")
    condition, reader = (
        labels or Labels(np.zeros(len(cases), dtype=np.intp), [""])
        for labels in (part.condition, part.reader)
    )
    slots = condition.codes * len(reader.names) + reader.codes
    if index.id_columns:
        index.check_once(
            number, slots, "under one condition" + (" and reader" if part.reader else "")
        )
    counts = np.bincount(slots)
    size = index.size * int((counts > 0).sum()) * len(part.scores)
    check_limit("values after pivoting", size, "Pick conditions or readers with --where.")
    ordered = rows_by_code(slots)
    flip = -1 if options.lower_is_positive else 1

    def spread(values: Floats, rows: Ints, fill: float = np.nan) -> Floats:
        if not index.id_columns:
            return values
        by_case = np.full(index.size, fill, dtype=values.dtype)
        by_case[cases[rows]] = values[rows]
        return by_case

    readings = []
    own_reliability = len(set(part.reliabilities)) > 1
    for i, (column, values) in enumerate(part.scores.items()):
        score = values * flip
        r = (
            sheet.fractions(part.reliabilities[i], names.NO_NEIGHBOR)
            if part.reliabilities
            else None
        )
        short = stem(column, names.SCORE_WORDS) if own_reliability else column
        for slot in np.flatnonzero(counts):
            label, who = divmod(int(slot), len(reader.names))
            pieces = [_file_label(sheet)] if files and not part.condition else []
            if part.condition:
                pieces.append(condition.names[label])
            if len(part.scores) > 1 or not pieces:
                pieces.append(short)
            rows = ordered[slot]
            readings.append(
                Reading(
                    ": ".join(pieces),
                    spread(score, rows),
                    flip * sheet.declared_scores.get(column, 1),
                    reader.names[who] if part.reader else None,
                    None if r is None else spread(r, rows),
                    None
                    if group is None
                    else spread(group.astype(float), rows, -1).astype(np.intp),
                )
            )
    return readings


def _file_label(sheet: Sheet) -> str:
    return splitext(sheet.name.removesuffix(".gz"))[0]


def _check_names(readings: list[Reading]) -> None:
    check_limit("conditions", len({r.condition for r in readings}), "Pick some with --where.")
    keys = [(reading.condition, reading.reader) for reading in readings]
    if repeated := sorted({key[0] for key in keys if keys.count(key) > 1}, key=natural_key):
        raise InputError(f"Two conditions are both named {listing(repeated)}. Rename one of them.")
    if len({reading.reliability is None for reading in readings}) > 1:
        raise InputError("Only some files have a reliability. Add it, or pass --reliability none.")


def _class_note(truth: Truth, readings: list[Reading]) -> str:
    signs = {reading.sign for reading in readings}
    direction: dict[tuple[int, ...], str] = {
        (1,): " Higher scores mean positive.",
        (-1,): " Lower scores mean positive.",
    }
    negative = f"; negative: {listing(truth.negative)}" if truth.negative else ""
    return f"Positive class: '{truth.positive}'{negative}.{direction.get(tuple(signs), '')}"


def _exclusions(parts: list[_Part], index: CaseIndex, truth: Floats) -> list[str]:
    notes = []
    for part, cases in zip(parts, index.rows, strict=True):
        sheet, no_truth = part.roles.sheet, np.isnan(truth[cases])
        blank = [np.isnan(values) for values in part.scores.values()]
        no_score = np.all(blank, axis=0) & ~no_truth & bool(blank)
        for rows, what in ((no_truth, "truth"), (no_score, "score")):
            if rows.any():
                where = (f"{sheet.name}, " if len(parts) > 1 else "") + sheet.places(rows)
                notes.append(
                    f"Left out {counted(int(rows.sum()), 'row')} with no {what} ({where})."
                )
        if part.group and (ungrouped := part.group.codes < 0).any():
            notes.append(
                f"{counted(int(ungrouped.sum()), 'row')} with no group ({sheet.places(ungrouped)}) "
                "count only toward all cases."
            )
    return notes


def _without(cases: Cases, dropped: Bools) -> Cases:
    if dropped.all():
        raise InputError("No case has both a truth and a score. Check the columns and the ids.")
    if not dropped.any():
        return cases
    kept = ~dropped
    readings = [
        replace(
            reading,
            score=reading.score[kept],
            reliability=None if reading.reliability is None else reading.reliability[kept],
            group=None if reading.group is None else reading.group[kept],
        )
        for reading in cases.readings
    ]
    cluster = cases.cluster
    cluster = None if cluster is None else np.unique(cluster[kept], return_inverse=True)[1]
    return replace(cases, truth=cases.truth[kept], readings=readings, cluster=cluster)
