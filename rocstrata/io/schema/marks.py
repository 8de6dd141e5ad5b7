"""Free-response data: a row per mark, with the lesion that it found, or 0 for none."""

import re
from dataclasses import replace
from enum import Enum

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import Labels
from rocstrata.io.mark_counts import MarkCounts
from rocstrata.io.schema import mark_columns as columns
from rocstrata.io.sheet import Sheet
from rocstrata.limits import LIMITS, check_limit
from rocstrata.measures.curve import WAFROC
from rocstrata.measures.froc import CPM
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import declared
from rocstrata.notes import Note
from rocstrata.options.applies import Situation
from rocstrata.phrases import counted
from rocstrata.questions import Choice

_READING = ["reader", "condition", "iteration"]
_NO_LESION = -1  # in the place of a lesion's code. The false marks of FROC count down from it.
_ROUNDING_OF_WEIGHTS = 0.0101  # of the sum of a case's lesion weights
_FAR_FEWER = 2 / 3
_LIST = re.compile(r"^[\w-]+\s*[;|,]\s*[\w-]+")
_UNIT = "case or lesion"


class _Rows(Enum):
    """What the marks are unfolded into. The values name each kind's default measure."""

    CASES = None
    WAFROC = WAFROC.name  # the lesions, and the cases without any
    FROC = CPM.name  # the lesions, the false marks, and all cases


def unfold_marks(roles: Roles) -> None:
    """Give every reading the same rows: the cases, their lesions and, for FROC, false marks."""
    sheet, counts = roles.sheet, _what_counts(roles)
    if counts is None:
        return
    lesion = columns.lesion_column(roles)
    Situation.MARKS.check(roles.options)
    marked = max((sheet.cells(c).count() for c in columns.rating_columns(roles)), default=0)
    check_limit("marks", marked, "Leave out those with the lowest ratings, with --where.")
    case = columns.case_column(roles)
    table, levels = _read_marks(roles, case, lesion)
    if counts == _Rows.FROC and not roles.options.measure and len(levels["reader"].names) > 1:
        counts = _Rows.WAFROC
    if counts == _Rows.FROC:
        Situation.FALSE_MARKS.check(roles.options)
    notes = _check_marks(roles, table, case, lesion, counts)
    if counts == _Rows.FROC:
        notes += _on_unmarked_cases(table, levels["condition"])
    rows = _rows_of_readings(sheet, table, case, counts)

    sign = -1 if roles.options.lower_is_positive else 1
    frame = pd.DataFrame({_UNIT: rows["unit"], "truth": rows["truth"]})
    frame["rating"] = sign * rows["rating"]
    made = {"truth": "truth", "score": "rating", "case": _UNIT}
    for role, labels in levels.items():
        if role != "iteration" or role in roles.chosen:
            frame[role], made[role] = np.array(labels.names)[rows[role]], role
    patients = [column for column in roles.chosen.get("cluster", ()) if column != case]
    if patients or counts != _Rows.CASES:
        cluster_of_case = table.groupby("case")["cluster"].first()
        made["cluster"] = patients[0] if patients else "cluster"
        frame[made["cluster"]] = rows["case"].map(cluster_of_case)
    if counts == _Rows.WAFROC:
        frame["weight"], made["weight"] = rows["weight"], "weight"

    sources = roles.chosen | {"truth": [lesion], "case": [case], "cluster": patients}
    roles.chosen = {role: roles.chosen[role] for role in roles.chosen.keys() & {"exclude"}}
    roles.rewrite(frame, *notes)
    roles.sheet = replace(roles.sheet, measure=None)
    if counts != _Rows.CASES:
        lesions = table.loc[table["lesion"] != _NO_LESION, ["case", "lesion"]].drop_duplicates()
        sizes = table["case"].nunique(), lesions["case"].nunique(), len(lesions)
        marks = MarkCounts(*sizes, has_false_marks=counts == _Rows.FROC, ids=(case, *patients))
        roles.sheet = replace(roles.sheet, measure=counts.value, marks=marks)
    if "assigned" in sheet.columns:
        roles.set_aside["assigned"] = "it says who read which case"
    for role, column in made.items():
        roles.derive(role, column, sources.get(role, []), "in a table with a row for each mark")


def _what_counts(roles: Roles) -> _Rows | None:
    """wAFROC's rows, FROC's rows, or the cases. None if the table is not one of marks."""

    def counted_by(measure: Measure) -> _Rows:
        if "false marks" in measure.needs:
            return _Rows.FROC
        return _Rows.WAFROC if "marks" in measure.needs else _Rows.CASES

    wanted = {counted_by(measure): measure.name for measure in declared(roles.options.measure)}
    if len(wanted) > 1:
        first, second, *_ = (name.removesuffix("@") for name in wanted.values())
        raise InputError(
            f"{first} and {second} count the marks in different ways. Run them separately."
        )
    if wanted.keys() - {_Rows.CASES}:
        return next(iter(wanted))
    if not (roles.sheet.measure or columns.has_marks(roles)):
        return None
    return _Rows.CASES if wanted else _Rows(roles.sheet.measure or CPM.name)


def _read_marks(roles: Roles, case: str, lesion: str) -> tuple[pd.DataFrame, dict[str, Labels]]:
    """Each row's codes and its rating, which is higher if it is more suspicious."""
    sheet = roles.sheet
    score = roles.needed("score", roles.one("score", columns.rating_columns(roles)))
    rating = sheet.numbers(score) * (-1 if roles.options.lower_is_positive else 1)
    sheet.refuse_unless(rating != np.inf, score, "is not a rating. Give a finite one.")
    is_marked = rating > -np.inf
    if not is_marked.any():
        raise InputError(f"No row of {sheet.name} has a rating. Check '{score}', and any --where.")
    weights = [c for c in roles.free() if names.key(c) in ("weight", "lesionweight")]
    weight, patient = roles.one("weight", weights), roles.one("cluster", [])
    table = pd.DataFrame({"case": columns.case_codes(roles, case)})
    patients = pd.Series(sheet.labels(patient or case).codes).groupby(table["case"])
    table["cluster"] = patients.transform("max")
    sheet.refuse_unless(table["cluster"] >= 0, patient or case, "leaves a case without a patient.")
    lesions = columns.lesions_of(sheet, lesion, is_marked)
    are_several = lesions.by_row([bool(_LIST.search(name)) for name in lesions.names], False)
    sheet.refuse_unless(~are_several, lesion, "names several lesions. Give each a row of its own.")
    table["lesion"] = lesions.codes
    table["rating"] = np.where(is_marked, rating, np.nan)
    table["weight"] = sheet.numbers(weight) if weight else np.nan

    levels = {}
    guesses = {
        "condition": columns.detector_columns(roles),
        "iteration": columns.run_columns(roles),
    }
    for role in _READING:
        levels[role] = Labels.constant("score", len(table))
        if column := roles.one(role, guesses.get(role)):
            levels[role] = roles.merged(column, sheet.labels(column).sorted())
            problem = "is not allowed in a mark. Fill it in."
            sheet.refuse_unless(~is_marked | (levels[role].codes >= 0), column, problem)
        # The rows of lesions may name the reference standard in the place of a detector.
        is_truth = [names.has_word(name, names.OF_OUTCOMES) for name in levels[role].names]
        is_listing = levels[role].by_row(is_truth, True) & ~is_marked
        table[role] = np.where(is_listing, -1, levels[role].codes)
    return table, levels


def _check_marks(
    roles: Roles, table: pd.DataFrame, case: str, lesion: str, counts: _Rows
) -> list[Note]:
    """Refuse a lesion's second mark, unless it is a detector's. Return how the marks count."""
    sheet, on_lesions = roles.sheet, table[table["lesion"] != _NO_LESION]
    hits = on_lesions.dropna(subset="rating")
    is_second = hits.duplicated([*_READING, "case", "lesion"])
    twice = table.index.isin(hits.index[is_second])
    if twice.any():
        _ask_what_differs(roles, hits)
    # With one name for all lesions, or with no false mark, the column may only say hit or miss.
    is_flag = on_lesions["lesion"].nunique() == 1 or len(hits) == table["rating"].count()
    if is_flag:
        problem = (
            f"has several marks with one '{lesion}'. Number each case's lesions 1, 2 and on, and "
            "give a false mark a 0."
        )
        sheet.refuse_unless(~twice, case, problem)
    if counts != _Rows.FROC and "reader" in roles.chosen:
        problem = "has a lesion that one reader marked twice. Keep one mark."
        sheet.refuse_unless(~twice, case, problem)

    notes = []
    if counts != _Rows.FROC:
        notes.append(Note("Unmarked lesions and cases are rated below all marks."))
    if counts == _Rows.CASES:
        notes.append(Note("Each case has its highest mark."))
    elif twice.any():
        others = counted(int(twice.sum()), "lower mark")
        notes.append(Note(f"A lesion counts by its highest mark, which leaves out {others}."))
    if table["rating"].notna().all():
        notes.append(
            Note.warning(
                "Every row has a rating, so no lesion counts as missed by all, and no case as "
                "unmarked. List those with a blank rating; or list all, in a file of their own."
            )
        )
    return notes


def _on_unmarked_cases(table: pd.DataFrame, detectors: Labels) -> list[Note]:
    """A detector that was run on some cases looks like one that found nothing in the rest."""
    marked = table.dropna(subset="rating").groupby("condition")["case"].nunique()
    cases, notes = table["case"].nunique(), []
    for code in marked.index[marked < _FAR_FEWER * marked.max()]:
        without = f"{cases - marked[code]:,} of {cases:,} cases"
        text = f"'{detectors.names[code]}' has no mark in {without}, and so found nothing there."
        notes.append(Note(f"{text} If it was not run on those, leave them out for all."))
    return notes


def _ask_what_differs(roles: Roles, hits: pd.DataFrame) -> None:
    """Lesions that are marked again under each value of a column are those of several readings."""
    for column in roles.free():
        labels = roles.sheet.labels(column) if roles.cells(column).can_name else None
        if labels is None or not 1 < len(labels.names) <= LIMITS["conditions"]:
            continue
        codes = hits.assign(other=labels.codes[hits.index])
        values = codes.groupby([*_READING, "case", "lesion"])["other"].nunique()
        if values.median() > 1:
            meanings = {"condition": "detectors", "iteration": "runs", "reader": "readers"}
            choices = [Choice(meaning, {role: column}) for role, meaning in meanings.items()]
            choices.append(Choice("nothing that matters here", {"ignore": [column]}))
            text = f"Lesions are marked again under each {roles.shown(column)}. What are these?"
            roles.ask(column, text, choices)


def _rows_of_readings(sheet: Sheet, table: pd.DataFrame, case: str, counts: _Rows) -> pd.DataFrame:
    """Each unit under each reading, with its highest rating; below all others if it has none."""
    marks = table.dropna(subset="rating").sort_values("rating", ascending=False)
    cases = pd.DataFrame({"case": table["case"].unique(), "lesion": _NO_LESION, "weight": 1.0})
    lesions = _lesions(sheet, table, case, are_weighted=counts == _Rows.WAFROC)
    if counts == _Rows.CASES:
        units = cases.assign(truth=cases["case"].isin(lesions["case"]).astype(int))
        marks["lesion"] = _NO_LESION
    elif counts == _Rows.WAFROC:
        units = pd.concat([cases[~cases["case"].isin(lesions["case"])].assign(truth=0), lesions])
    else:
        # A case's first, second ... false mark is a unit. `measures/froc.py` explains the rows.
        is_false = marks["lesion"] == _NO_LESION
        place = marks[is_false].groupby([*_READING, "case"]).cumcount()
        marks.loc[is_false, "lesion"] = _NO_LESION - 1 - place
        false_marks = marks.loc[is_false, ["case", "lesion"]].drop_duplicates()
        units = pd.concat([pd.concat([cases, false_marks]).assign(truth=0), lesions])

    # A detector that marked nothing is known by a row without a rating.
    readings = table.loc[(table[_READING] >= 0).all(axis=1), _READING].drop_duplicates()
    remedy = (
        "Each detector or reader gets a row for each case, lesion and false mark. Pick some of "
        "them with --where."
    )
    check_limit("rows", len(readings) * len(units), remedy)
    numbered = units.reset_index(drop=True).reset_index(names="unit")
    if "assigned" in sheet.columns:
        # A split plot: a reader has not overlooked a case that was never shown.
        is_assigned = sheet.frame["assigned"].eq(True).to_numpy()
        plan = table.loc[is_assigned, [*_READING, "case"]].drop_duplicates()
        rows = plan[(plan[_READING] >= 0).all(axis=1)].merge(numbered)
    else:
        rows = readings.merge(numbered, how="cross")
    highest = marks.groupby([*_READING, "case", "lesion"], as_index=False)["rating"].max()
    rows = rows.merge(highest, how="left").fillna({"rating": -np.inf})
    if counts == _Rows.FROC:
        rows.loc[rows["lesion"] == _NO_LESION, "rating"] = np.inf
    return rows


def _lesions(sheet: Sheet, table: pd.DataFrame, case: str, *, are_weighted: bool) -> pd.DataFrame:
    """Each lesion once. For wAFROC, the weights of a case's lesions sum to 1."""
    lesions = table[table["lesion"] != _NO_LESION].groupby(["case", "lesion"], as_index=False)
    weighted = lesions[["weight"]].max().fillna(0).assign(truth=1)
    if not are_weighted:
        return weighted
    total, number = (weighted.groupby("case")["weight"].transform(how) for how in ("sum", "size"))
    sums_wrongly = (total != 0) & ((total - 1).abs() > _ROUNDING_OF_WEIGHTS)
    is_wrong = sums_wrongly | (weighted["weight"] < 0)
    sheet.refuse_unless(
        ~table["case"].isin(weighted["case"][is_wrong]),
        case,
        "has lesion weights that do not sum to 1. Correct them, or make them all 0 for equal "
        "weights.",
    )
    return weighted.assign(weight=(weighted["weight"] / total).where(total > 0, 1 / number))
