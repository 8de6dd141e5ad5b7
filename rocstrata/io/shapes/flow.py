"""Leave out the cases that cannot be used, and count the rows that were read, left out and kept."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints, as_booleans
from rocstrata.errors import InputError
from rocstrata.io.columns.truth import class_names
from rocstrata.io.schema.model import Schema
from rocstrata.io.shapes.indeterminate import indeterminate_rows
from rocstrata.io.shapes.joining import CaseIndex
from rocstrata.io.shapes.left_out import Loss, cases_left_out, marked_cases_left_out, rows_left_out
from rocstrata.io.shapes.model import Cases, Eligible, Step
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


def _notes_on_rows(parts: Sequence[Schema], by_part: Sequence[dict[str, Bools]]) -> list[Note]:
    """On those that have no truth or no score."""
    notes, names_file = [], len(parts) > 1
    no_score_is = "no value" if parts[0].options.value else "no score"
    if parts[0].options.fits_models:
        no_score_is = "a missing predictor"
    for part, reasons in zip(parts, by_part, strict=True):
        no_truth = reasons["no_truth"]
        no_score = reasons["no_score"] & _rows_without_score(part) & ~no_truth
        is_indeterminate = _has_indeterminate(part)
        for rows, lack in (
            (no_truth, "no truth"),
            (no_score & is_indeterminate, "an indeterminate result"),
            (no_score & ~is_indeterminate, no_score_is),
        ):
            notes += part.sheet.exclusions(rows, lack, names_file=names_file)
        findings = []
        for task, truth in part.truths.items():
            if task and (blanks := np.isnan(truth.values[~no_truth]).sum()):
                findings.append(f"{task} ({blanks:,})")
        if findings:
            left_out = "cases with no truth for a finding from that finding alone"
            notes.append(Note.exclusion(f"{left_out}: {listing(findings, quote=False)}"))
    return notes


def _rows_without_score(part: Schema) -> Bools:
    """In a file that has no scores, no row lacks one."""
    if not part.scores:
        return np.zeros(len(part.sheet.frame), dtype=bool)
    is_blank = np.asarray(np.all([np.isnan(score.values) for score in part.scores], axis=0))
    if part.options.indeterminate == "exclude":
        return is_blank
    return np.asarray(is_blank & ~_has_indeterminate(part))


def _has_indeterminate(part: Schema) -> Bools:
    """The rows in which any result says that it is indeterminate."""
    rows = np.zeros(len(part.sheet.frame), dtype=bool)
    for score in part.scores:
        if (marked := indeterminate_rows(part, score)) is not None:
            rows |= marked
    return rows


def with_flow(
    cases: Cases, sheets: Sequence[Sheet], parts: Sequence[Schema], index: CaseIndex
) -> Cases:
    """With notes on what is left out, and its count both in rows and in cases."""
    if cases.marks:  # whose rows are neither the file's nor cases
        left_out = _steps_of_options(marked_cases_left_out(sheets[0], cases.marks.ids))
        return replace(cases, steps=_steps_of_reading(sheets, Counter()), left_out=left_out)
    lacking = _lacking(cases)
    by_options, in_other_files = cases_left_out(sheets, parts, index, ~lacking["score"])
    # A case that --where takes from one file is not selected, and lacks nothing in the others.
    is_gone, other_rows = np.zeros(index.size, dtype=bool), Counter[Loss]()
    for option, is_taken in in_other_files.items():
        is_gone |= is_taken
        other_rows[option, ""] = sum(int(is_taken[rows].sum()) for rows in index.rows)
    by_part = [_reasons(*pair, lacking, is_gone) for pair in zip(parts, index.rows, strict=True)]
    is_of_two_classes = len(cases.tasks) < 2 and cases.outcome == "binary" and not cases.is_soft
    is_of_two_classes &= not cases.is_imputed and cases.horizon is None
    by_class = is_of_two_classes and not cases.outcomes[0].is_weighted
    steps = _steps_of_rows(sheets, other_rows, index, by_part, cases.truth if by_class else None)

    by_case = {name: np.zeros(index.size, dtype=bool) for name in ("other_label", "indeterminate")}
    for of_part, rows in zip(by_part, index.rows, strict=True):
        for name, flagged in by_case.items():
            flagged[rows[of_part[name]]] = True
    left_out = [*_steps_of_options(by_options), *_steps_of_cases(cases, lacking | by_case, is_gone)]

    eligible = None
    if is_of_two_classes and not cases.has_tasks_or_runs:
        kept = ~(is_gone | lacking["weight"])
        eligible = Eligible(cases if kept.all() else cases.only(kept), by_case["other_label"][kept])
    notes = [*cases.notes, *_notes_on_rows(parts, by_part)]
    return replace(cases, notes=notes, steps=steps, left_out=left_out, eligible=eligible)


def _steps_of_cases(cases: Cases, flagged: Mapping[str, Bools], is_gone: Bools) -> list[Step]:
    """A case counts under the first loss that applies, in the order of a STARD diagram.

    There the test comes before the reference standard, unlike in the account of the rows.
    """
    has_result = np.any([r.is_scored for r in cases.readings], axis=0) | flagged["indeterminate"]
    counts, remaining, losses = np.nan_to_num(cases.cohort.counts), ~is_gone, Counter[str]()
    for name, is_lost in (
        ("no_weight", flagged["weight"]),
        ("no_score", ~has_result),
        ("other_label", flagged["truth"] & flagged["other_label"]),
        ("no_truth", flagged["truth"]),
        ("indeterminate", flagged["score"] & flagged["indeterminate"]),
        ("no_score", flagged["score"]),  # its only scores are of findings that have no truth
    ):
        losses[name] += int(counts[remaining & is_lost].sum())
        remaining &= ~is_lost
    return [Step(name, n) for name, n in losses.items() if n]


def _steps_of_options(losses: Counter[Loss]) -> list[Step]:
    """The reasons of --exclude come last, from the commonest."""
    in_order = sorted(losses, key=lambda loss: (bool(loss[1]), -losses[loss] if loss[1] else 0))
    return [Step(option, losses[option, reason], reason=reason) for option, reason in in_order]


def _steps_of_reading(sheets: Sequence[Sheet], other_rows: Counter[Loss]) -> list[Step]:
    """`other_rows` are still in the sheets, but an option left out their cases."""
    by_options, kept = rows_left_out(sheets), sum(len(sheet.frame) for sheet in sheets)
    read = kept + by_options.total()
    by_options.update(other_rows)
    return [Step("read", read), *_steps_of_options(by_options)]


def _steps_of_rows(
    sheets: Sequence[Sheet],
    other_rows: Counter[Loss],
    index: CaseIndex,
    by_part: Sequence[dict[str, Bools]],
    truth: Bools | Floats | None,
) -> list[Step]:
    """Summed over the files. A row counts under the first reason to leave it out.

    With the cases' `truth`, the negative and the positive rows are counted too.
    """
    steps, kept = _steps_of_reading(sheets, other_rows), sum(len(sheet.frame) for sheet in sheets)
    if (reshaped := sum(map(len, index.rows))) != kept:
        steps.append(Step("reshaped", reshaped - other_rows.total()))

    remaining = np.ones(reshaped, dtype=bool)
    for name in by_part[0]:
        rows = remaining & np.concatenate([reasons[name] for reasons in by_part])
        remaining &= ~rows
        if not rows.any():
            continue
        counts = {}
        if truth is not None and name not in ("other_label", "no_truth"):
            truths = truth[np.concatenate(index.rows)[rows]]
            counts = {"negative": int((truths == 0).sum()), "positive": int((truths == 1).sum())}
        steps.append(Step(name, int(rows.sum()), counts))
    return steps


def _reasons(
    part: Schema, cases: Ints, lacking: dict[str, Bools], is_gone: Bools
) -> dict[str, Bools]:
    """For each reason to leave a row out, in the order in which they are tried, its rows."""
    no_truth = lacking["truth"][cases]
    if part.truth and "task" in part.slots:
        no_truth = np.isnan(part.truth.values)  # each row is one finding, and needs its truth
    no_score = lacking["score"][cases] | _rows_without_score(part)
    reasons = {
        "other_label": no_truth & _has_label(part) if no_truth.any() else no_truth,
        "no_truth": no_truth,
        "indeterminate": no_score & _has_indeterminate(part),
        "no_score": no_score,
        "no_weight": lacking["weight"][cases],
        "analyzed": np.ones(len(cases), dtype=bool),
    }
    is_selected = ~is_gone[cases]
    return {name: rows & is_selected for name, rows in reasons.items()}


def _has_label(part: Schema) -> Bools:
    """Whether each row's truth is anything but a blank."""
    sheet, column = part.sheet, part.column("truth")
    if part.truth is None or column is None or column not in sheet.columns:
        return np.zeros(len(sheet.frame), dtype=bool)
    return sheet.labels(column).rows_of(class_names(sheet, column), plain=True)
