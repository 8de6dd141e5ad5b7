"""Leave out the cases that cannot be used, and count the rows that were read, left out and kept."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, as_booleans
from rocstrata.errors import InputError
from rocstrata.inference.outcome import Outcome
from rocstrata.io.columns.model import Score
from rocstrata.io.columns.truth import class_names
from rocstrata.io.schema.model import Schema
from rocstrata.io.shapes.joining import CaseIndex
from rocstrata.io.shapes.model import Cases, Step
from rocstrata.io.sheet import Sheet
from rocstrata.notes import Note
from rocstrata.phrases import counted, listing


def without_unusable(cases: Cases) -> Cases:
    """Without the cases that lack a truth, a score, a count or a weight."""
    usable, notes = ~_lacking(cases)["score"], list(cases.notes)
    for role, masses in (("count", cases.count), ("weight", cases.weight)):
        if masses is None:
            continue
        left_out = usable & ~(masses > 0)
        # A count of 0 is an empty cell of a table, and needs no note.
        if left_out.any() and (role == "weight" or np.isnan(masses[left_out]).any()):
            notes.append(Note(f"Left out {counted(int(left_out.sum()), 'case')} with no {role}."))
        usable &= ~left_out
    if not usable.any():
        raise InputError("No case has both a truth and a score. Check the columns and the ids.")
    cases = cases if usable.all() else cases.only(usable)
    outcomes = {
        outcome: replace(outcome, truth=as_booleans(outcome.truth)) for outcome in cases.outcomes
    }
    readings = [replace(r, outcome=outcomes[r.outcome]) for r in cases.readings]
    return replace(cases, readings=readings, notes=notes)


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


def exclusions(
    parts: Sequence[Schema], index: CaseIndex, truths: Iterable[Bools | Floats]
) -> list[Note]:
    """Notes on the rows that have no truth or no score. `truths` are by case."""
    lacks_truth = np.ones(index.size, dtype=bool)
    for values in truths:
        lacks_truth &= np.isnan(values)
    notes, names_file = [], len(parts) > 1
    for part, cases in zip(parts, index.rows, strict=True):
        no_truth = _rows_without_truth(part, lacks_truth[cases])
        no_score = _rows_without_score(part) & ~no_truth
        notes += part.sheet.exclusions(no_truth, "truth", names_file=names_file)
        notes += part.sheet.exclusions(no_score, "score", names_file=names_file)
        findings = []
        for task, truth in part.truths.items():
            if task and (blanks := np.isnan(truth.values[~no_truth]).sum()):
                findings.append(f"{task} ({blanks:,})")
        if findings:
            left_out = "cases with no truth for a finding from that finding alone"
            notes.append(Note.exclusion(f"{left_out}: {listing(findings, quote=False)}"))
    return notes


def _rows_without_truth(part: Schema, case_has_none: Bools) -> Bools:
    """Where each row is one finding of a case, it needs a truth of its own."""
    if part.truth and "task" in part.slots:
        return np.asarray(np.isnan(part.truth.values))
    return case_has_none


def _rows_without_score(part: Schema) -> Bools:
    """In a file that has no scores, no row lacks one."""
    if not part.scores:
        return np.zeros(len(part.sheet.frame), dtype=bool)
    return np.asarray(np.all([np.isnan(score.values) for score in part.scores], axis=0))


def indeterminate_rows(part: Schema, score: Score) -> Bools:
    """Those whose result says that it is indeterminate, or is a blank in a test of yes and no."""
    blank = np.isnan(score.values)
    if part.outcome is not Outcome or not blank.any():
        return np.zeros_like(blank)
    if set(np.unique(score.values[~blank])) == {0, 1}:
        return blank
    said = part.sheet.indeterminate.get(score.name, blank[:0])
    # Once a table is reshaped its rows are others, and they count as having no score.
    return said if len(said) == len(blank) else np.zeros_like(blank)


def steps_of(
    sheets: Sequence[Sheet],
    parts: Sequence[Schema],
    index: CaseIndex,
    cases: Cases,
    *,
    by_class: bool,
) -> list[Step]:
    """Summed over the files. A row counts under the first reason to leave it out.

    With `by_class`, the negative and the positive rows are counted too.
    """
    filtered = Counter[str]()
    for sheet in sheets:
        filtered.update(sheet.left_out)
    kept = sum(len(sheet.frame) for sheet in sheets)
    steps = [Step("read", kept + filtered.total())]
    steps += [Step(reason, n) for reason, n in filtered.items()]
    if (reshaped := sum(map(len, index.rows))) != kept:
        steps.append(Step("reshaped", reshaped))

    lacking = _lacking(cases)
    by_part = [_fates(*pair, lacking) for pair in zip(parts, index.rows, strict=True)]
    remaining = np.ones(reshaped, dtype=bool)
    for name in by_part[0]:
        rows = remaining & np.concatenate([fates[name] for fates in by_part])
        remaining &= ~rows
        if not rows.any():
            continue
        counts = {}
        if by_class and name not in ("other_label", "no_truth"):
            truths = cases.truth[np.concatenate(index.rows)[rows]]
            counts = {"negative": int((truths == 0).sum()), "positive": int((truths == 1).sum())}
        steps.append(Step(name, int(rows.sum()), counts))
    return steps


def _fates(part: Schema, cases: Ints, lacking: dict[str, Bools]) -> dict[str, Bools]:
    """The rows to which each fate applies, in the order in which they are tried."""
    no_truth = _rows_without_truth(part, lacking["truth"][cases])
    no_score = lacking["score"][cases] | _rows_without_score(part)
    indeterminate = np.zeros(len(cases), dtype=bool)
    if no_score.any():
        for score in part.scores:
            indeterminate |= indeterminate_rows(part, score)
    return {
        "other_label": no_truth & _has_label(part) if no_truth.any() else no_truth,
        "no_truth": no_truth,
        "indeterminate": no_score & indeterminate,
        "no_score": no_score,
        "no_weight": lacking["weight"][cases],
        "analyzed": np.ones(len(cases), dtype=bool),
    }


def _has_label(part: Schema) -> Bools:
    """Whether each row's truth is anything but a blank."""
    sheet, column = part.sheet, part.column("truth")
    if part.truth is None or column is None or column not in sheet.columns:
        return np.zeros(len(sheet.frame), dtype=bool)
    labels, known = sheet.labels(column), class_names(sheet, column)
    return labels.by_row([name in known for name in labels.plain], False)
