"""Tables whose rows are not single cases: counts, 2 × 2 tables, and a column for each class."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pandas as pd

from rocstrata.categories import TRUTH_LABELS
from rocstrata.inference.sites import FEWEST_SITES
from rocstrata.io import names
from rocstrata.io.columns.covariates import read_masses
from rocstrata.io.columns.model import SLOTS, TABLE_CELLS
from rocstrata.io.columns.roles import PROVISIONAL, Roles
from rocstrata.io.columns.truth import class_names
from rocstrata.io.labels import known_pairs, plain_label
from rocstrata.io.schema.design import POSITION
from rocstrata.io.sheet import Sheet
from rocstrata.io.thresholds import MOST, ROWS_SEEN
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.questions import Choice

_PAIRS = [(low, high) for low, high in TRUTH_LABELS if len(low) > 1 and low != "-1"]
_PAIRS += [
    ("control", "patient"),
    ("healthy", "sick"),
    ("healthy", "disease"),
    ("nondiseased", "diseased"),
    ("noise", "signal"),
    ("0", "1"),
]
_BESIDE_A_CLASS = ("n", "num", "count", "score", "scores", "group", "actually")
_CELLS = {"tn": (0, 0), "fp": (0, 1), "fn": (1, 0), "tp": (1, 1)}  # the truth, and the result
# TP, True Pos, n_true_positives, tp_count and so on.
_CELL = re.compile(r"(?:n|num)?(t|f)(?:rue|alse)?(p|n)(?:os|eg)?(?:itive|ative)?s?(?:n|count)?")
_STUDY_WORDS = {"study", "studies", "studlab", "author", "authors", "trial", "paper", "publication"}
_STUDY_WORDS |= {"citation", "site", "center", "centre", "hospital", "reference"}
_COLUMNS_OF_COUNTS, _ROWS_OF_COUNTS = 8, 4  # the most columns and fewest rows of such a table
_FULL_GRID, _ROWS_OF_GRID = 0.75, 6  # the least proportion and number of combinations that occur
_MOST_CROSSED = 6  # columns
_NEGATIVES, _POSITIVES = ({pair[side] for pair in _PAIRS} for side in (0, 1))


def holds_counts(sheet: Sheet, column: str) -> bool:
    if sheet.cells(column).dtype.kind not in "iuf":
        return False
    values = sheet.cells(column).dropna().to_numpy(float)
    return bool((np.isfinite(values) & (values >= 0) & (np.floor(values) == values)).all())


def _cells_of_tables(roles: Roles) -> dict[tuple[int, int], str]:
    """The columns TP, FP, FN and TN, if each row is a 2 × 2 table."""
    spelled = {column: _CELL.fullmatch(names.key(column)) for column in roles.free()}
    cells = {_CELLS[match[1] + match[2]]: column for column, match in spelled.items() if match}
    if len(cells) < len(_CELLS) or roles.options.truth:
        return {}
    # A review's 'Reference' names a paper or a reference standard, and is no case's truth.
    for column in roles.candidates("truth"):
        if roles.sheet.is_numeric(column) or known_pairs(class_names(roles.sheet, column)):
            return {}
    return cells


def with_studies_as_sites(sheets: Sequence[Sheet], options: Options) -> Options:
    """A file of 2 × 2 tables that names each one's study is a meta-analysis."""
    if len(sheets) > 1 or options.sites or options.dataset or options.cluster:
        return options
    if sum(bool(_CELL.fullmatch(names.key(column))) for column in sheets[0].columns) < len(_CELLS):
        return options
    roles = Roles(sheets[0], options)
    if not _cells_of_tables(roles):
        return options
    columns = [*roles.free(), *roles.named("by")]
    studies = [column for column in columns if _STUDY_WORDS & set(names.words(column))]
    years = [c for c in columns if "year" in names.words(c) and c not in studies]
    tests = roles.named_or_candidates("condition")
    # Papers are known by their author and their year.
    authors = [column for column in studies if "author" in names.key(column)]
    for naming in [*product(authors, years), *([c] for c in studies), *product(studies, years)]:
        frame = roles.sheet.frame[[*naming, *tests]]
        is_each_once = not frame.duplicated().any() and frame.notna().all(axis=None)
        if is_each_once and len(frame[list(naming)].drop_duplicates()) >= FEWEST_SITES:
            sites = "+".join(naming)
            others = [text for text in options.by if names.key(text) != names.key(sites)]
            return replace(
                options, sites=sites, by=(sites, *others), given=(*options.given, "sites")
            )
    return options


def unfold_two_by_two(roles: Roles) -> None:
    """A row of TP, FP, FN and TN, as for each study of a review, becomes four counted rows."""
    sheet = roles.sheet
    cells = _cells_of_tables(roles)
    if not cells:
        return
    counts = {}
    for column in cells.values():
        problem = "is no count. Fill it in, or leave the table out with --exclude or --where."
        sheet.refuse_unless(~np.isnan(sheet.numbers(column)), column, problem)
        counts[column] = read_masses(roles, "count", column)
    rest = sheet.frame.drop(columns=list(cells.values()))
    score = "(test)" if "test" in rest else "test"
    parts = [
        rest.assign(**{"(truth)": truth, score: result}).assign(**{TABLE_CELLS: counts[column]})
        for (truth, result), column in cells.items()
    ]
    frame = pd.concat(parts).assign(**{POSITION: range(len(_CELLS) * len(rest))})
    roles.rewrite(
        frame, Note("Each row is a 2 × 2 table. It is assumed that no case is in two tables.")
    )
    reason = "a cell of a 2 × 2 table"
    roles.derive("count", TABLE_CELLS, list(cells.values()), reason)
    for role, column in (("truth", "(truth)"), ("score", score), ("case", POSITION)):
        roles.derive(role, column, [], reason)
    studies = [c for c in roles.free() if not sheet.is_numeric(c) or names.is_id(c)]
    conditions = roles.candidates("condition") if roles.is_open("condition") else []
    roles.set_aside |= {c: "it describes a table" for c in roles.free() if c not in conditions}
    apart = conditions + [c for role in SLOTS for c in roles.chosen.get(role) or roles.named(role)]
    apart += roles.named("by")
    added = int(rest.duplicated(apart, keep=False).sum()) if apart else len(rest)
    is_cut = any(":" in text for text in roles.options.by)  # into ranges, which hold several tables
    if "cluster" in roles.options.given:
        return
    if roles.options.sites:
        _ask_about_repeated_studies(roles, rest, apart, studies)
    elif added > 1 or (is_cut and len(rest) > 1):
        columns = [column for column in studies if column not in apart]
        choices = []
        for column in columns:
            each = f"no: show each {roles.shown(column)}"
            choices.append(Choice(f"{each}, and their random-effects mean", {"sites": column}))
            choices.append(Choice(f"{each}, and their sum", {"by": [column]}))
            if roles.is_open("condition"):
                choices.append(Choice(f"no: each '{column}' is a test", {"condition": column}))
        for study, test in permutations(columns[:_MOST_CROSSED], 2):
            is_a_study = _STUDY_WORDS & set(names.words(study)) and rest[study].duplicated().any()
            if is_a_study and not rest.duplicated([study, test]).any():
                meaning = f"no: each '{test}' is a test, to pool over each '{study}'"
                choices.insert(0, Choice(meaning, {"sites": study, "condition": test}))
        choices.append(Choice("yes: add them up", {"cluster": "none"}))
        text = f"Are the {added or len(rest):,} tables of one population?"
        advice = "For a meta-analysis, add a column 'study' with a different name for each study."
        roles.ask("cluster", text, choices, advice)


def _ask_about_repeated_studies(
    roles: Roles, tables: pd.DataFrame, apart: list[str], others: list[str]
) -> None:
    """A study's second table may hold its patients again, under another test or cut-off."""
    if not tables.duplicated(apart).any():
        return
    choices = []
    for column in others:
        if column not in apart and not tables.duplicated([*apart, column]).any():
            choices.append(Choice(f"each {roles.shown(column)} is a test", {"condition": column}))
    choices.append(Choice("they hold different cases: add them up", {"cluster": "none"}))
    lines = roles.as_read.places(tables.duplicated(apart, keep=False).to_numpy())
    text = f"Some values of '{roles.options.sites}' have several tables ({lines}). What are those?"
    advice = "If they are different studies, give each its own name, or pass --sites AUTHOR+YEAR."
    roles.ask("cluster", text, choices, advice)


def unfold_classes(roles: Roles) -> None:
    """Each class's scores; or, beside a rating, each class's counts."""
    sheet, options = roles.sheet, roles.options
    if "truth" in roles.chosen or roles.options.truth:
        return
    numeric = [column for column in roles.measured() if sheet.is_numeric(column)]
    negatives = [column for column in numeric if _class_of(column) in _NEGATIVES]
    positives = [column for column in numeric if _class_of(column) in _POSITIVES]
    chosen = [c for c in numeric if plain_label(c) in map(plain_label, options.positive)]
    if len(chosen) == 1 and len(numeric) == 2:
        negatives, positives = [c for c in numeric if c not in chosen], chosen
    if len(negatives) != 1 or len(positives) != 1:
        return
    both = negatives + positives
    labels = both if options.positive else ["negative", "positive"]
    others = [
        c
        for c in sheet.columns
        if c not in both and (c in roles.named("score") or not roles.is_label(c))
    ]
    if any(map(sheet.is_numeric, others)) and all(holds_counts(sheet, c) for c in both):
        name, rest = "count", sheet.frame.drop(columns=both)
    elif others:
        return
    else:
        name, rest = "score", sheet.frame[[]]
    frame = pd.concat(
        rest.assign(truth=label, **{name: sheet.numbers(c)})
        for c, label in zip(both, labels, strict=True)
    )
    note = Note(
        f"'{both[0]}' holds the {name}s of the negative cases, and '{both[1]}' those of the "
        "positive ones."
    )
    roles.rewrite(frame[frame[name].notna()], note)
    roles.derive("truth", "truth", [], "")
    roles.derive(name, name, both, "its name is that of a class")


def _class_of(column: str) -> str:
    """The class in a name such as `n_controls`, in the singular."""
    words = [word for word in names.words(column) if word not in _BESIDE_A_CLASS]
    if words[1:] == ["cases"]:
        words.pop()
    return re.sub(r"(?<=[^s])s$", "", "".join(words))


def find_counts(roles: Roles) -> None:
    """Each combination of the other columns appears once, so a column of whole numbers counts."""
    sheet = roles.sheet
    if (
        not roles.is_open("count")
        or roles.named("weight")
        or len(sheet.columns) > _COLUMNS_OF_COUNTS
    ):
        return
    has_ids = any(names.has_role(column, "case", "cluster") for column in sheet.columns)
    if "truth" not in roles.chosen or roles.truths or has_ids or len(sheet.frame) < _ROWS_OF_COUNTS:
        return
    for column in sorted(roles.free(), key=lambda c: not names.is_count(c)):
        if names.is_id(column) or names.has_role(column, "score", "prediction"):
            continue
        if not (names.is_count(column) or holds_counts(sheet, column)):
            continue
        others = sheet.frame[[c for c in sheet.columns if c != column and not names.is_id(c)]]
        levels = others.iloc[:ROWS_SEEN].nunique().tolist()
        full = len(others) >= _FULL_GRID * math.prod(levels) and len(others) >= _ROWS_OF_GRID
        tied = names.is_count(column) and max(others.nunique(), default=0) <= MOST * len(others)
        if not (full or tied) or len(levels) < 2:
            continue
        if not sheet.is_numeric(column) or others.duplicated().any():
            continue
        if names.is_count(column):
            roles.remark(
                f"Each row stands for as many cases as '{column}' says; --count none turns that "
                "off."
            )
            roles.take("count", [column], "by its name, and the other columns never repeat")
            return
        scored = any(
            names.has_role(c, "score") or (roles.is_graded(c) and not roles.is_label(c))
            for c in others.columns
        )
        if scored and not roles.is_label(column) and np.ptp(sheet.numbers(column)):
            ask_if_counts(roles, column)
            roles.take("count", [column], PROVISIONAL)
            return


def ask_if_counts(roles: Roles, column: str) -> None:
    choices = [
        Choice("yes", {"count": column}),
        Choice("no, each row is one", {"ignore": [column]}),
    ]
    roles.ask(column, f"Does {roles.shown(column)} say how many cases a row stands for?", choices)
