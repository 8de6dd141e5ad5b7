"""The rules that give every column its role, in their order, and then the questions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns import covariates, outcomes, ratings
from rocstrata.io.columns.factors import read_factors
from rocstrata.io.columns.follow_up import read_follow_up, read_status
from rocstrata.io.columns.grades import orders_the_classes
from rocstrata.io.columns.model import SLOTS, Covariates, OutcomeColumns, Score
from rocstrata.io.columns.quantities import find_quantities
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import read_truth, unify_spellings
from rocstrata.io.columns.variables import read_variables, where_complete
from rocstrata.io.columns.verification import read_verification
from rocstrata.io.schema import classes, design, frequencies, models, scores, truth
from rocstrata.io.schema.codes import ask_about_codes
from rocstrata.io.schema.confidence import turn_winners_confidence
from rocstrata.io.schema.findings import find_findings
from rocstrata.io.schema.follow_up import ask_about_blanks, ask_about_follow_up
from rocstrata.io.schema.marks import unfold_marks
from rocstrata.io.schema.model import Schema
from rocstrata.io.schema.panels import go_without_truth, unfold_readings
from rocstrata.io.schema.pooling import ask_about_pooling
from rocstrata.io.schema.reliabilities import origin_of, with_reliabilities
from rocstrata.limits import check_limit

Rule = Callable[[Sequence[Roles]], object]

# One for each kind of outcome that needs more than a truth. Each gives None if it does not apply.
OUTCOME_READERS: list[Callable[[Roles], OutcomeColumns | None]] = [
    read_follow_up,
    read_verification,
]


def _in_each(rule: Callable[[Roles], object]) -> Rule:
    return lambda tables: list(map(rule, tables))


def _has_truth(tables: Sequence[Roles]) -> bool:
    return any(roles.truths or "truth" in roles.chosen for roles in tables)


def _find_truths(tables: Sequence[Roles]) -> None:
    if outcomes.is_of_values(tables[0].options):
        outcomes.take_values(tables)
        return
    if not tables[0].options.time and find_findings(tables):
        return
    for roles in tables:
        truth.find_truth(roles)
    for roles in tables:
        if not (orders_the_classes(tables) or roles.options.fits_models):
            ratings.read_ratings(roles)
        frequencies.unfold_classes(roles)
    for rule in _WHERE_NO_NAME_TELLS:
        if not _has_truth(tables):
            rule(tables)
    for roles in tables:
        unfold_readings(roles)


def _ask_for_truth(tables: Sequence[Roles]) -> None:
    with_truth = next(filter(truth.possible_truths, tables), tables[0])
    truth.ask_for_truth(tables, with_truth, "The names alone do not tell.")


def _find_scores(tables: Sequence[Roles]) -> None:
    is_timed = tables[0].options.time
    if any(roles.scores for roles in tables):
        return
    if not (
        is_timed or tables[0].truths or tables[0].options.fits_models
    ) and classes.find_class_scores(tables):
        return
    for roles in tables:
        column = roles.one("truth", [])
        if column and is_timed:
            roles.truths[None] = read_status(roles, column)
        elif column:
            turn_winners_confidence(roles, column)
            roles.truths[None] = read_truth(roles, column)
    if tables[0].options.fits_models:
        # The scores are yet to be fitted. A case can have one if it has all its predictors.
        tables[0].scores = [Score("extended", where_complete(tables[0]))]
        return
    labels = next(roles.truths[None] for roles in tables if roles.truths)
    # A file of truths, or of what describes the cases, has scores only if their names say so.
    with_scores = [r for r in tables if not r.named("describe") and _has_numbers(r)]
    are_elsewhere = any(not roles.truths for roles in with_scores)
    for roles in tables:
        is_key = bool(with_scores if roles.named("describe") else are_elsewhere and roles.truths)
        if not is_key:
            scores.find_yes_or_no_tests(roles, labels)
        columns = scores.find_scores(roles, labels, named_only=is_key)
        check_limit("conditions", len(columns), "Pick the scores with --score.")
        if both := set(columns) & set(roles.chosen.get("truth", ())):
            raise InputError(f"'{both.pop()}' cannot be both the truth and a score.")
        roles.scores = [Score(column, roles.sheet.numbers(column)) for column in columns]
        for column in columns:
            ratings.name_levels(roles, column)
    # A team that gave every case the same score has it in the same column as the others.
    usual = {column for roles in tables for column in roles.chosen.get("score", ())}
    for roles in tables:
        if not (roles.scores or roles.truths):
            columns = [c for c in roles.free() if c in usual and roles.sheet.is_numeric(c)]
            roles.take("score", columns, "as in the other files")
            roles.scores = [Score(column, roles.sheet.numbers(column)) for column in columns]


def _has_numbers(roles: Roles) -> bool:
    return "score" in roles.chosen or bool(roles.named("score") or roles.graded())


_WHERE_NO_NAME_TELLS: tuple[Rule, ...] = (
    classes.guess_class_truth,  # each of its classes has a column of scores
    go_without_truth,  # for --agreement alone
    truth.guess_truth,  # it is the only column of two classes
    _ask_for_truth,
)

# An option always wins. A rule gives a role only where there is one reading, and otherwise asks.
RULES: tuple[Rule, ...] = (
    truth.tell_submissions_from_key,  # predicted labels under the truth's own heading
    _in_each(unfold_marks),  # a row for each mark
    _in_each(frequencies.unfold_two_by_two),  # TP, FP, FN and TN
    _in_each(design.find_repeats),  # seeds, findings and imputations, by name
    _in_each(unify_spellings),  # Y beside yes
    _find_truths,
    _in_each(frequencies.find_counts),
    _in_each(design.find_design),  # ids, and the columns under which cases come again
    design.find_shared_id,
    _find_scores,
    find_quantities,  # whether columns of --value are models or measures
    _in_each(design.find_unpaired_conditions),
    truth.ask_about_truth,  # it is a score's cut, or the scores predict another column as well
)


def resolve(tables: Sequence[Roles]) -> list[Schema]:
    """The questions that come up are left in the tables, for `asking` to raise."""
    for rule in RULES:
        rule(tables)
    drafts = [_read(roles) for roles in tables]
    for roles, schema in zip(tables, drafts, strict=True):
        has_outcome = bool(schema.truths) or not _is_empty(schema.outcome_columns)
        has_use = schema.scores or has_outcome or schema.variables or roles.named("exclude")
        is_idle = not has_use and _is_empty(schema.covariates)
        if is_idle or not any(other.scores for other in drafts):
            roles.needed("score", None)
    pairing = pairing_of(drafts)
    if pairing and not _are_aligned(drafts):
        design.require_ids(tables, pairing)
    for roles, schema in zip(tables, drafts, strict=True):
        _ask_questions(roles, schema, is_paired=bool(pairing))
    models.ask_about_models(tables)
    return [
        replace(schema, columns=roles.chosen, notes=[*roles.sheet.notes, *roles.notes()])
        for roles, schema in zip(tables, drafts, strict=True)
    ]


def _ask_questions(roles: Roles, schema: Schema, *, is_paired: bool) -> None:
    """Look at the columns that have no role, in case they would change a number."""
    is_binary = schema.truth is not None and schema.outcome.kind == "binary"
    labels = np.asarray(roles.truths[None].values, dtype=float) if is_binary else None
    ask_about_follow_up(roles, labels)
    ask_about_blanks(roles, labels)
    design.ask_about_design(roles)
    ask_about_pooling(roles, labels, is_paired=is_paired)
    # Only now, so that describing a column settles no doubt about it.
    for variable in schema.variables:
        roles.take(variable.role, [variable.column])
    variables = schema.variables.items()
    ask_about_codes(roles, [v.column for v, values in variables if isinstance(values, np.ndarray)])
    models.name_left_out(roles)


def _is_empty(columns: Covariates | OutcomeColumns | None) -> bool:
    """Whether a table has none of these columns."""
    fields = vars(columns).values() if columns else ()
    return all(value is None or (isinstance(value, dict) and not value) for value in fields)


def pairing_of(schemas: Sequence[Schema]) -> str | None:
    """Why rows must be matched by id. Where they need not be, each row is a case."""
    if len(schemas) > 1:
        return "the files"
    if schemas[0].is_long or schemas[0].options.aggregate:
        return "its rows across models, readers and runs"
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
            "Rows can be runs or imputations, but not both. Pick one run with --where."
        )
    factors = read_factors(roles)
    masses = {
        r: covariates.read_masses(roles, r, c)
        for r in ("count", "weight")
        if (c := roles.one(r, []))
    }
    confidences = covariates.read_confidences(roles)
    loss, decision = covariates.read_loss(roles), covariates.read_decisions(roles)
    outcome_columns = next(filter(None, (read(roles) for read in OUTCOME_READERS)), None)
    scores = with_reliabilities(roles) if roles.scores else []
    fold = design.find_folds(roles)
    along, adjust_for = covariates.read_along(roles), covariates.read_adjust_for(roles)
    variables = read_variables(roles)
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
        variables=variables,
        origin=origin_of(roles) if "reliability" in roles.chosen else None,
    )
