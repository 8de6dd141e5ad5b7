"""Free-response data: a row per mark, with the lesion that it found, or 0 for none."""

from dataclasses import replace
from os.path import splitext

import numpy as np
import pandas as pd

from rocstrata.arrays import Bools
from rocstrata.choices import UNMET
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.formats.patterns import StackedFiles, files_of
from rocstrata.io.labels import Labels
from rocstrata.io.schema.design import find_ids
from rocstrata.io.schema.thresholds import MOST, ROUNDING_OF_WEIGHTS
from rocstrata.io.sheet import Sheet
from rocstrata.limits import LIMITS, check_limit
from rocstrata.measures.curve import WAFROC
from rocstrata.measures.froc import CPM
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import declared
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import counted, listing
from rocstrata.questions import Choice

_READING = ["reader", "condition", "iteration"]
_NO_LESION = -1  # in the place of a lesion's code. The false marks of FROC count down from it.
_BY_CASE = "cases"  # beside the names of the two default measures, what a row may stand for
_FILE = "detector (file)"


def with_marks_stacked(sheets: list[Sheet], options: Options) -> list[Sheet]:
    """Files of marks are one table. One without ratings only lists the cases and the lesions."""
    wanted = any("marks" in measure.needs for measure in declared(options.measure))
    if len(sheets) < 2 or not (
        wanted or any(_has_marks(Roles(s, options, sheets)) for s in sheets)
    ):
        return sheets
    widest, frames = max(sheets, key=lambda sheet: len(sheet.columns)), []
    for sheet in sheets:
        roles = Roles(sheet, options, sheets)
        _lesion_column(roles)
        if others := [c for c in _rating_columns(roles) if c not in widest.columns]:
            raise InputError(
                f"{sheet.name} has {listing(others)}, and {widest.name} does not. Files of marks "
                "need the same names for their columns."
            )
        is_named = roles.named("condition") or _detector_columns(roles)
        frames.append(sheet.frame.assign(**{} if is_named else {_FILE: splitext(sheet.name)[0]}))
    frame = pd.concat(frames, ignore_index=True)
    has_names = len(set(_detector_columns(Roles(Sheet(frame), options))) - {_FILE}) > 0
    stack = StackedFiles(
        frame.drop(columns=_FILE, errors="ignore") if has_names or options.condition else frame,
        listing([sheet.name for sheet in sheets], quote=False),
        widest.row_word,
        widest.decimal,
        notes=tuple(note for sheet in sheets for note in sheet.notes),
        questions=tuple(question for sheet in sheets for question in sheet.questions),
        declared=widest.declared,
        measure=widest.measure,
        files=tuple(files_of(sheets)),
        lines=[lines for s in sheets for lines in getattr(s, "lines", [s.frame.index])],
    )
    return [stack]


def unfold_marks(roles: Roles) -> None:
    """Give every reading the same rows: the cases, their lesions and, for FROC, false marks."""
    sheet, counts = roles.sheet, _what_counts(roles)
    if counts is None:
        return
    lesion = _lesion_column(roles)
    Situation.MARKS.check(roles.options)
    roles.take("lesion", [lesion], "it names the lesion of each mark")
    find_ids(roles)
    case = roles.needed("case", roles.one("case") or roles.one("cluster"))
    table, levels = _read_marks(roles, case, lesion)
    if counts == CPM.name and not roles.options.measure and len(levels["reader"].names) > 1:
        counts = WAFROC.name
    if counts == CPM.name:
        Situation.FALSE_MARKS.check(roles.options)
    notes = _check_marks(roles, table, case, lesion, counts)
    rows = _rows_of_readings(sheet, table, case, counts)

    sign = -1 if roles.options.lower_is_positive else 1
    frame = pd.DataFrame({"case": rows["unit"], "truth": rows["truth"]})
    frame["rating"] = sign * rows["rating"]
    made = {"truth": "truth", "score": "rating", "case": "case"}
    for role, labels in levels.items():
        if role != "iteration" or role in roles.chosen:
            frame[role], made[role] = np.array(labels.names)[rows[role]], role
    patients = [column for column in roles.chosen.get("cluster", ()) if column != case]
    if patients or counts != _BY_CASE:
        cluster_of_case = table.groupby("case")["cluster"].first()
        frame["cluster"], made["cluster"] = rows["case"].map(cluster_of_case), "cluster"
    if counts == WAFROC.name:
        frame["weight"], made["weight"] = rows["weight"], "weight"

    sources = roles.chosen | {"truth": [lesion], "case": [case], "cluster": patients}
    roles.chosen = {}
    roles.rewrite(frame, *notes)
    roles.sheet = replace(roles.sheet, measure=None if counts == _BY_CASE else counts)
    if "assigned" in sheet.columns:
        roles.excused["assigned"] = "it says who read which case"
    for role, column in made.items():
        roles.derive(role, column, sources.get(role, []), "in a table with a row for each mark")


def _what_counts(roles: Roles) -> str | None:
    """wAFROC's rows, FROC's rows, or the cases. None if the table is not one of marks."""

    def counted_by(measure: Measure) -> str:
        if "false marks" in measure.needs:
            return CPM.name
        return WAFROC.name if "marks" in measure.needs else _BY_CASE

    wanted = {counted_by(measure): measure.name for measure in declared(roles.options.measure)}
    if len(wanted) > 1:
        first, second, *_ = (name.removesuffix("@") for name in wanted.values())
        raise InputError(f"{first} and {second} count the marks in different ways. Run them apart.")
    if wanted.keys() - {_BY_CASE}:
        return next(iter(wanted))
    default = roles.sheet.measure or (CPM.name if _has_marks(roles) else None)
    return _BY_CASE if default and wanted else default


def _named_lesions(roles: Roles) -> list[str]:
    return [c for c in roles.sheet.columns if names.key(c).removesuffix("id") == "lesion"]


def _rating_columns(roles: Roles) -> list[str]:
    named = roles.candidates("score") or roles.marked(names.CONFIDENCE_WORDS)
    return roles.named("score") or named


def _detector_columns(roles: Roles) -> list[str]:
    marked = roles.marked(names.SLOT_WORDS["condition"])
    return roles.candidates("condition") or [c for c in marked if not roles.sheet.is_numeric(c)]


def _has_marks(roles: Roles) -> bool:
    """With no truth, a case has lesion 0 again and again, and its lesions 1, 2 ... once each."""
    options, lesions = roles.options, _named_lesions(roles)
    is_told = options.truth or options.positive or options.value
    if is_told or not lesions or roles.candidates("truth") or not roles.takes_values:
        return False
    ids = [c for c in roles.candidates("case", "cluster") if c not in lesions]
    ids = roles.named("case") or ids
    lesion = roles.sheet.labels(lesions[0])
    if not (ids and _rating_columns(roles) and "0" in lesion.names and len(lesion.names) > 2):
        return False
    readings = [*roles.named("condition"), *_detector_columns(roles), *roles.candidates("reader")]
    readings += _run_columns(roles)
    comes_again = roles.sheet.frame.duplicated([*ids, *readings, lesions[0]]).to_numpy()
    is_false = lesion.codes == lesion.names.index("0")
    return bool(comes_again[is_false].any() and comes_again[~is_false].mean() < 1 - MOST)


def _run_columns(roles: Roles) -> list[str]:
    return [column for column in roles.free() if names.key(column) in names.REPEATS["iteration"]]


def _lesion_column(roles: Roles) -> str:
    columns = roles.named("truth") or _named_lesions(roles)
    if not columns:
        raise InputError(
            f"This measure needs {UNMET['marks']}, but {roles.sheet.name} has no column 'lesion'. "
            "Name the column of each mark's lesion with --truth."
        )
    return columns[0]


def _read_marks(roles: Roles, case: str, lesion: str) -> tuple[pd.DataFrame, dict[str, Labels]]:
    """Each row's codes and its rating, which is higher if it is more suspicious."""
    sheet = roles.sheet
    score = roles.needed("score", roles.one("score", _rating_columns(roles)))
    rating = sheet.numbers(score) * (-1 if roles.options.lower_is_positive else 1)
    sheet.refuse_unless(rating != np.inf, score, "is no rating. Give it a finite one.")
    is_marked, cases = rating > -np.inf, sheet.required(case)
    weights = [c for c in roles.free() if names.key(c) in ("weight", "lesionweight")]
    weight, patient = roles.one("weight", weights), roles.one("cluster", [])
    table = pd.DataFrame({"case": cases.codes, "cluster": sheet.required(patient or case).codes})
    # Image 1 of one patient is not image 1 of another.
    table["case"] = table.groupby(["cluster", "case"], sort=False).ngroup()
    is_on_lesion = _is_on_lesion(sheet, lesion, is_marked)
    table["lesion"] = np.where(is_on_lesion, sheet.labels(lesion).codes, _NO_LESION)
    table["rating"] = np.where(is_marked, rating, np.nan)
    table["weight"] = sheet.numbers(weight) if weight else np.nan

    levels = {}
    guesses = {"condition": _detector_columns(roles), "iteration": _run_columns(roles)}
    for role in _READING:
        levels[role] = Labels.constant("score", len(table))
        if column := roles.one(role, guesses.get(role)):
            levels[role] = sheet.labels(column).sorted()
            problem = "is not allowed in a mark. Fill it in."
            sheet.refuse_unless(~is_marked | (levels[role].codes >= 0), column, problem)
        table[role] = levels[role].codes
    return table, levels


def _is_on_lesion(sheet: Sheet, column: str, is_marked: Bools) -> Bools:
    """A false mark has a blank or 0; or -1, beside lesions that are numbered from 0."""
    lesions = sheet.labels(column)
    is_named = [name.casefold() not in names.MISSING | {"fp", "false"} for name in lesions.names]
    has_name = lesions.by_row(is_named, False)
    code = "-1" if "-1" in lesions.names else "0"
    has_code = lesions.by_row([name == code for name in lesions.names], False)
    if (has_code & is_marked).any() and (~has_name & is_marked).any():
        raise InputError(
            f"Some marks have the '{column}' {code}, and others have none. Give every false mark "
            "a 0, and number the lesions from 1."
        )
    return np.asarray(has_name & ~has_code)


def _check_marks(
    roles: Roles, table: pd.DataFrame, case: str, lesion: str, counts: str
) -> list[Note]:
    """Refuse a lesion's second mark, unless it is a detector's. Return how the marks count."""
    sheet, on_lesions = roles.sheet, table[table["lesion"] != _NO_LESION]
    hits = on_lesions.dropna(subset="rating")
    is_second = hits.duplicated([*_READING, "case", "lesion"])
    twice = table.index.isin(hits.index[is_second])
    if twice.any():
        _ask_what_differs(roles, hits)
    if counts != CPM.name:
        problem = "has a lesion that one reader marked twice. Keep one mark."
        sheet.refuse_unless(~twice, case, problem)
        notes = [Note("Unmarked lesions and cases are rated below all marks.")]
        return [*notes, Note("Each case has its highest mark.")] if counts == _BY_CASE else notes

    if on_lesions["lesion"].nunique() == 1:
        problem = f"has several marks with one '{lesion}'. Number each case's lesions 1, 2 and on."
        sheet.refuse_unless(~twice, case, problem)
    notes = []
    if twice.any():
        others = counted(int(twice.sum()), "lower mark")
        notes.append(Note(f"A lesion counts by its highest mark, which leaves out {others}."))
    if table["rating"].notna().all():
        notes.append(
            Note(
                "Every row has a rating. A lesion that was never marked, or a case without any "
                "mark, needs a row with a blank rating, or it is not counted."
            )
        )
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


def _rows_of_readings(sheet: Sheet, table: pd.DataFrame, case: str, counts: str) -> pd.DataFrame:
    """Each unit under each reading, with its highest rating; below all others if it has none."""
    marks = table.dropna(subset="rating").sort_values("rating", ascending=False)
    cases = pd.DataFrame({"case": table["case"].unique(), "lesion": _NO_LESION, "weight": 1.0})
    lesions = _lesions(sheet, table, case, are_weighted=counts == WAFROC.name)
    if counts == _BY_CASE:
        units = cases.assign(truth=cases["case"].isin(lesions["case"]).astype(int))
        marks["lesion"] = _NO_LESION
    elif counts == WAFROC.name:
        units = pd.concat([cases[~cases["case"].isin(lesions["case"])].assign(truth=0), lesions])
    else:
        # A case's first, second ... false mark is a unit. `measures/froc.py` explains the rows.
        is_false = marks["lesion"] == _NO_LESION
        place = marks[is_false].groupby([*_READING, "case"]).cumcount()
        marks.loc[is_false, "lesion"] = _NO_LESION - 1 - place
        false_marks = marks.loc[is_false, ["case", "lesion"]].drop_duplicates()
        units = pd.concat([pd.concat([cases, false_marks]).assign(truth=0), lesions])

    readings = marks[_READING].drop_duplicates().sort_index()
    check_limit("values after pivoting", len(readings) * len(units), "Pick readers with --where.")
    numbered = units.reset_index(drop=True).reset_index(names="unit")
    if "assigned" in sheet.columns:
        # A split plot: a reader has not overlooked a case that was never shown.
        is_assigned = sheet.frame["assigned"].eq(True).to_numpy()
        rows = table.loc[is_assigned, [*_READING, "case"]].drop_duplicates().merge(numbered)
    else:
        rows = readings.merge(numbered, how="cross")
    highest = marks.groupby([*_READING, "case", "lesion"], as_index=False)["rating"].max()
    rows = rows.merge(highest, how="left").fillna({"rating": -np.inf})
    if counts == CPM.name:
        rows.loc[rows["lesion"] == _NO_LESION, "rating"] = np.inf
    return rows


def _lesions(sheet: Sheet, table: pd.DataFrame, case: str, *, are_weighted: bool) -> pd.DataFrame:
    """Each lesion once. For wAFROC, the weights of a case's lesions sum to 1."""
    lesions = table[table["lesion"] != _NO_LESION].groupby(["case", "lesion"], as_index=False)
    weighted = lesions[["weight"]].max().fillna(0).assign(truth=1)
    if not are_weighted:
        return weighted
    total, number = (weighted.groupby("case")["weight"].transform(how) for how in ("sum", "size"))
    is_wrong = ((total != 0) & ((total - 1).abs() > ROUNDING_OF_WEIGHTS)) | (weighted["weight"] < 0)
    sheet.refuse_unless(
        ~table["case"].isin(weighted["case"][is_wrong]),
        case,
        "has lesion weights that do not sum to 1. Correct them, or make them all 0 for equal "
        "weights.",
    )
    return weighted.assign(weight=(weighted["weight"] / total).where(total > 0, 1 / number))
