"""Free-response data: a row per mark, with the lesion that it found, or 0 for none."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rocstrata.choices import UNMET
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.roles import Roles
from rocstrata.io.labels import Labels
from rocstrata.io.schema.design import find_ids
from rocstrata.io.schema.thresholds import ROUNDING_OF_WEIGHTS
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.measures.curve import WAFROC
from rocstrata.measures.registry import declared
from rocstrata.notes import Note
from rocstrata.options.applies import Situation


def unfold_marks(roles: Roles) -> None:
    """For wAFROC, a row for each negative case and each lesion; otherwise, for each case."""
    sheet, wanted = roles.sheet, declared(roles.options.measure)
    of_lesions = [measure for measure in wanted if "marks" in measure.needs]
    if not (of_lesions or sheet.measure):
        return
    if 0 < len(of_lesions) < len(wanted):
        raise InputError(
            f"{of_lesions[0].name} counts lesions, and the other measures count cases. Run them "
            "apart."
        )
    lesion = next((c for c in sheet.columns if names.key(c).removesuffix("id") == "lesion"), None)
    if lesion is None:
        raise InputError(
            f"{WAFROC.name} needs {UNMET['marks']}, but {sheet.name} has no column 'lesion'."
        )
    Situation.MARKS.check(roles.options)
    roles.take("lesion", [lesion])
    find_ids(roles)
    case = roles.needed("case", roles.one("case") or roles.one("cluster"))
    rating = sheet.numbers(roles.needed("score", roles.one("score")))
    weight = roles.one(
        "weight", [c for c in roles.free() if names.key(c) in ("weight", "lesionweight")]
    )
    marked, cases, lesions = ~np.isnan(rating), sheet.required(case), sheet.labels(lesion)
    is_lesion = [name.casefold() not in names.MISSING | {"0"} for name in lesions.names]
    on_lesion = lesions.by_row(is_lesion, False)
    sign = -1 if roles.options.lower_is_positive else 1
    table = pd.DataFrame({"case": cases.codes, "lesion": np.where(on_lesion, lesions.codes, -1)})
    table["rating"] = sign * rating
    table["weight"] = sheet.numbers(weight) if weight else np.nan
    levels = {}
    for role in ("reader", "condition"):
        column = roles.one(role)
        if column:
            levels[role] = sheet.labels(column).sorted()
            problem = "is not allowed in a mark. Fill it in."
            sheet.refuse_unless(~marked | (levels[role].codes >= 0), column, problem)
        else:
            levels[role] = Labels.constant("score", len(table))
        table[role] = levels[role].codes
    key = ["reader", "condition", "case", "lesion"]
    twice = table.duplicated(key).to_numpy() & on_lesion & marked
    sheet.refuse_unless(~twice, case, "has a lesion that one reader marked twice. Keep one mark.")

    by_lesion = bool(of_lesions) or not wanted
    units = _units(sheet, table, case, by_lesion)
    marks = table[marked] if by_lesion else table[marked].assign(lesion=-1)
    readings = marks[["reader", "condition"]].drop_duplicates()
    check_limit("values after pivoting", len(readings) * len(units), "Pick readers with --where.")
    highest = marks.groupby(key, as_index=False)["rating"].max()
    numbered = units.reset_index(names="unit")
    if "assigned" in sheet.columns:
        # A split plot: a reader has not overlooked a case that was never shown.
        is_assigned = sheet.frame["assigned"].eq(True).to_numpy()
        plan = table.loc[is_assigned, ["reader", "condition", "case"]].drop_duplicates()
        rows = plan.merge(numbered)
    else:
        rows = readings.merge(numbered, how="cross")
    rows = rows.merge(highest, how="left")
    frame = pd.DataFrame({"case": rows["unit"], "truth": rows["truth"]})
    frame["rating"] = sign * rows["rating"].fillna(-np.inf)
    for role, labels in levels.items():
        frame[role] = np.array(labels.names)[rows[role]]
    notes = [Note("Unmarked lesions and cases are rated below all marks.")]
    made = {"truth": "truth", "score": "rating", "case": "case"}
    made |= {role: role for role in levels}
    if by_lesion:
        frame = frame.assign(cluster=rows["case"], weight=rows["weight"])
        made |= {"cluster": "cluster", "weight": "weight"}
    else:
        notes.append(Note("Each case has its highest mark."))
    sources = roles.chosen | {"truth": [lesion], "case": [case], "cluster": []}
    roles.chosen = {}
    roles.rewrite(frame, *notes)
    roles.sheet = replace(roles.sheet, measure=WAFROC.name if by_lesion else None)
    if "assigned" in sheet.columns:
        roles.excused["assigned"] = "it says who read which case"
    for role, column in made.items():
        roles.derive(role, column, sources.get(role, []), "in a table with a row for each mark")


def _units(sheet: Sheet, table: pd.DataFrame, case: str, by_lesion: bool) -> pd.DataFrame:
    lesions = (
        table[table["lesion"] >= 0].groupby(["case", "lesion"], as_index=False)["weight"].max()
    )
    lesions["weight"] = lesions["weight"].fillna(0)
    total, number = (lesions.groupby("case")["weight"].transform(how) for how in ("sum", "size"))
    wrong = lesions["case"][
        ((total != 0) & ((total - 1).abs() > ROUNDING_OF_WEIGHTS)) | (lesions["weight"] < 0)
    ]
    sheet.refuse_unless(
        ~table["case"].isin(wrong),
        case,
        "has lesion weights that do not sum to 1. Correct them, or make them all 0 for equal "
        "weights.",
    )
    lesions["weight"] = (lesions["weight"] / total).where(total > 0, 1 / number)
    cases = pd.DataFrame({"case": table["case"].unique(), "lesion": -1, "weight": 1.0})
    cases["truth"] = cases["case"].isin(lesions["case"]).astype(int)
    if not by_lesion:
        return cases
    return pd.concat([cases[cases["truth"] == 0], lesions.assign(truth=1)], ignore_index=True)
