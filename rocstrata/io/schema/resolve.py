"""Resolve every column's role, once: the layout, the truth, the design, the scores, the rest."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from rocstrata.arrays import Floats
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.labels import Labels
from rocstrata.io.schema import classes, design, follow_up, frequencies, outcomes, values
from rocstrata.io.schema.doubts import account_for
from rocstrata.io.schema.factors import read_factors
from rocstrata.io.schema.findings import find_findings
from rocstrata.io.schema.grades import orders_the_classes
from rocstrata.io.schema.marks import unfold_marks
from rocstrata.io.schema.model import SLOTS, Covariates, OutcomeColumns, Schema, Score
from rocstrata.io.schema.panels import unfold_readings
from rocstrata.io.schema.quantities import find_quantities
from rocstrata.io.schema.reliabilities import origin_of, with_reliabilities
from rocstrata.io.schema.roles import Roles, roles_for
from rocstrata.io.schema.scores import find_scores
from rocstrata.io.schema.truth import find_truth, guess_truth, read_truth, refuse_truths
from rocstrata.io.schema.verification import read_verification
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.options import Options

_MOST_FOLDS = 100
_MOST_GROUPS_TO_ADJUST_FOR = 20
# One for each kind of outcome that needs more than a truth. Each gives None if it does not apply.
OUTCOME_READERS: list[Callable[[Roles], OutcomeColumns | None]] = [
    follow_up.read_follow_up,
    read_verification,
]


def resolve(sheets: Sequence[Sheet], options: Options) -> list[Schema]:
    tables = roles_for(sheets, options)
    for roles in tables:
        unfold_marks(roles)
        frequencies.unfold_two_by_two(roles)
        design.find_repeats(roles)
    if outcomes.is_of_values(options):
        outcomes.take_values(tables)
    else:
        _find_truths(tables)
    for roles in tables:
        frequencies.find_counts(roles)
        design.find_design(roles)
    design.find_shared_id(tables)
    _find_scores(tables)
    find_quantities(tables)
    for roles in tables:
        design.find_unpaired_conditions(roles)
    return _schemas(tables)


def _find_truths(tables: Sequence[Roles]) -> None:
    """Findings side by side; a column that is named like a truth; or the only one that can be."""
    if not tables[0].options.time and find_findings(tables):
        return
    for roles in tables:
        find_truth(roles)
    for roles in tables:
        if not orders_the_classes(tables):
            values.read_ratings(roles)
        frequencies.unfold_classes(roles)
    if not any("truth" in roles.chosen for roles in tables):
        classes.guess_class_truth(tables)
    if not any("truth" in roles.chosen for roles in tables):
        guess_truth(tables)
    if not any("truth" in roles.chosen for roles in tables):
        # The message shows what the other columns would be.
        with suppress(InputError):
            design.find_ids(tables[0])
            find_scores(tables[0], None)
        tables[0].excused.clear()
        refuse_truths(tables[0])
    for roles in tables:
        unfold_readings(roles)


def _find_scores(tables: Sequence[Roles]) -> None:
    is_timed = tables[0].options.time
    if any(roles.truths for roles in tables):
        return
    if not is_timed and classes.find_class_scores(tables):
        return
    for roles in tables:
        column = roles.one("truth", [])
        if column and is_timed:
            roles.truths[None] = follow_up.read_status(roles, column)
        elif column:
            classes.turn_winners_confidence(roles, column)
            roles.truths[None] = read_truth(roles.sheet, column, roles.options)
    truth = next(roles.truths[None] for roles in tables if roles.truths)
    # A file of truths and groups has scores only if their names say so.
    are_elsewhere = any(not roles.truths and _has_numbers(roles) for roles in tables)
    for roles in tables:
        is_key = are_elsewhere and bool(roles.truths)
        if not is_key:
            values.find_yes_or_no_tests(roles, truth)
        columns = find_scores(roles, truth, named_only=is_key)
        check_limit("conditions", len(columns), "Pick the scores with --score.")
        if both := set(columns) & set(roles.chosen.get("truth", ())):
            raise InputError(f"'{both.pop()}' cannot be both the truth and a score.")
        roles.scores = [Score(column, roles.sheet.numbers(column)) for column in columns]
        for column in columns:
            values.name_levels(roles, column)


def _has_numbers(roles: Roles) -> bool:
    is_given = "score" in roles.chosen or bool(roles.named("score"))
    return is_given or any(map(roles.is_graded, roles.measured()))


def _schemas(tables: Sequence[Roles]) -> list[Schema]:
    drafts = [_read(roles) for roles in tables]
    for roles, schema in zip(tables, drafts, strict=True):
        has_outcome = bool(schema.truths) or not _is_empty(schema.outcome_columns)
        is_idle = not (schema.scores or has_outcome) and _is_empty(schema.covariates)
        if is_idle or not any(other.scores for other in drafts):
            roles.needed("score", None)
    pairing = pairing_of(drafts)
    if pairing and not _are_aligned(drafts):
        design.require_ids(tables, pairing)
    schemas = []
    for roles, schema in zip(tables, drafts, strict=True):
        truth = schema.truth.values if schema.truth and schema.outcome.kind == "binary" else None
        doubts = design.unborne_designs(roles) + account_for(roles, truth, pooled=not pairing)
        doubts += _on_unknown_outcomes(roles, truth)
        notes = [*roles.sheet.notes, *roles.notes(), *doubts]
        schemas.append(replace(schema, columns=roles.chosen, notes=notes))
    return schemas


def _is_empty(columns: Covariates | OutcomeColumns | None) -> bool:
    """Whether a table has none of these columns."""
    fields = vars(columns).values() if columns else ()
    return all(value is None or (isinstance(value, dict) and not value) for value in fields)


def _on_unknown_outcomes(roles: Roles, truth: Floats | None) -> list[Note]:
    guessed = [] if roles.options.score else roles.chosen.get("score", [])[:20]
    times = [
        c
        for c in guessed
        if c in roles.sheet.frame and follow_up.looks_like_follow_up(roles, c, truth)
    ]
    on_blanks = follow_up.doubts_on_blanks(roles, truth)
    # Labels of 1, -1 and blank are also how report labelers write yes, uncertain and no.
    signed = any(-1 in roles.cells(column).numbers for column in roles.chosen.get("truth", []))
    if on_blanks and not signed:
        roles.truths[None] = replace(roles.truths[None], many_blanks=None)
    return [*map(follow_up.follow_up_warning, times), *on_blanks]


def pairing_of(schemas: Sequence[Schema]) -> str | None:
    """Why rows must be matched by id. Where they need not be, each row is a case."""
    if len(schemas) > 1:
        return "the files"
    if schemas[0].is_long or schemas[0].options.aggregate:
        return "its rows across conditions, readers and runs"
    return None


def _are_aligned(schemas: Sequence[Schema]) -> bool:
    """A dict's tables with one index and no ids are paired by it, as in pandas."""
    first = schemas[0].sheet.frame.index
    return len(schemas) > 1 and all(
        schema.sheet.aligned
        and not schema.columns.keys() & {"case", "cluster", *SLOTS}
        and not any(names.has_role(column, "row number") for column in schema.sheet.columns)
        and schema.sheet.frame.index.equals(first)
        for schema in schemas
    )


def _read(roles: Roles) -> Schema:
    """Read the columns that have a role, and give the last ones theirs."""
    slots = {role: labels for role in SLOTS if (labels := roles.groups(role, roles.one(role, [])))}
    if "iteration" in slots and "imputation" in slots:
        raise InputError(
            "Rows can be iterations or imputations, but not both. Pick one run with --where."
        )
    factors = read_factors(roles)
    masses = {r: read_masses(roles, r, c) for r in ("count", "weight") if (c := roles.one(r, []))}
    confidences = outcomes.read_confidences(roles)
    loss, decision = outcomes.read_loss(roles), outcomes.read_decisions(roles)
    outcome_columns = next(filter(None, (read(roles) for read in OUTCOME_READERS)), None)
    scores = with_reliabilities(roles) if roles.scores else []
    fold, along, adjust_for = _read_fold(roles), _read_along(roles), _read_adjust_for(roles)
    return Schema(
        roles.sheet,
        roles.options,
        roles.chosen,
        truths=roles.truths,
        scores=scores,
        slots=slots,
        covariates=Covariates(factors, fold, along, adjust_for, decision, loss, confidences),
        masses=masses,
        levels=roles.levels,
        outcome=roles.outcome,
        outcome_columns=outcome_columns,
        classes=roles.classes,
        quantities=roles.quantities,
        origin=origin_of(roles) if "reliability" in roles.chosen else None,
    )


def read_masses(roles: Roles, role: str, column: str) -> Floats:
    sheet, values = roles.sheet, roles.sheet.numbers(column)
    sheet.refuse_unless(
        (values >= 0) & (values < 2**53), column, f"is no {role}: that must be a number, 0 or more."
    )
    if role == "count":
        sheet.refuse_unless(
            values % 1 == 0, column, "is no whole number. For fractions, pass --weight."
        )
    return values


def _read_fold(roles: Roles) -> Labels | None:
    sheet = roles.sheet
    if roles.options.command not in ("compare", "readers", "study"):
        return None
    candidates = [
        c
        for c in roles.candidates("fold")
        if 1 < sheet.frame[c].nunique() <= _MOST_FOLDS and not names.is_split(sheet.labels(c).names)
    ]
    column = roles.one("fold", candidates[:1])
    if column is None:
        return None
    check_limit("folds", len(sheet.labels(column).names), "Leave out --fold.")
    return sheet.required(column, sheet.groups(column))


def _read_along(roles: Roles) -> Floats | None:
    column = roles.one("along", [])
    if column is None:
        return None
    if not roles.is_graded(column) or names.is_id(column):
        raise InputError(
            f"--along needs a column of numbers, and '{column}' is none. Pass it to --by."
        )
    return roles.sheet.numbers(column, names.NO_NEIGHBOR)


def _read_adjust_for(roles: Roles) -> Labels | Floats | None:
    """A column with few distinct values is taken as groups."""
    sheet, column = roles.sheet, roles.one("adjust_for", [])
    if column is None:
        return None
    is_measured = roles.is_graded(column) and not names.is_id(column)
    if is_measured and sheet.frame[column].nunique() > _MOST_GROUPS_TO_ADJUST_FOR:
        return sheet.numbers(column, names.NO_NEIGHBOR)
    return sheet.groups(column)
