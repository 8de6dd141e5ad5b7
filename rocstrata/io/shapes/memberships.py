"""From a table of soft labels to arrays of memberships."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.errors import InputError
from rocstrata.inference.outcome import Memberships
from rocstrata.io import names
from rocstrata.io.columns.covariates import read_masses
from rocstrata.io.columns.factors import read_factor
from rocstrata.io.columns.roles import Roles, asking, distinct_classes
from rocstrata.io.columns.truth import is_fractional
from rocstrata.io.labels import Labels, natural_key, plain_label
from rocstrata.io.schema.model import Schema
from rocstrata.io.schema.models import name_left_out
from rocstrata.io.schema.pooling import ask_about_pooling
from rocstrata.io.schema.reliabilities import find_reliabilities
from rocstrata.io.schema.scores import find_scores
from rocstrata.io.schema.truth import find_truth
from rocstrata.io.shapes.joining import CaseIndex, rows_as_cases
from rocstrata.io.shapes.left_out import without_excluded_cases
from rocstrata.io.shapes.model import Cases, Reading
from rocstrata.io.sheet import Sheet
from rocstrata.limits import check_limit
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.phrases import counted, listing
from rocstrata.questions import Choice
from rocstrata.soft.measures import open_world_notes

POSITIVE = "positive"
_FEW_DRAWS = 0.1  # of the truths


def with_notes_on_sums(cases: Cases) -> Cases:
    """With a note if the memberships of a sample do not sum to 1."""
    notes = open_world_notes(np.asarray(cases.truth), [reading.score for reading in cases.readings])
    return replace(cases, notes=[*cases.notes, *map(Note, notes)])


def _prefixed(sheet: Sheet, side: str) -> dict[str, str]:
    """Class and column of each `ref_<class>` or `pred_<class>`."""
    pairs = []
    for column in sheet.columns:
        match = names.membership(column)
        is_other = names.has_role(column, "score", "prediction") or names.is_id(column)
        if match and match[0] == side and not is_other:
            pairs.append((match[1], column))
    return distinct_classes(pairs)


def is_soft(roles: Roles) -> bool:
    """Whether the table is one of memberships, rather than of two classes and scores."""
    sheet, options = roles.sheet, roles.options
    if options.measure or sheet.measure or options.value or options.confidence:
        return False
    if options.ref or options.pred:
        return True
    if not options.truth and any(map(sheet.is_numeric, _prefixed(sheet, "ref").values())):
        return bool(_prefixed(sheet, "pred")) or len(_prefixed(sheet, "ref")) > 1
    truth = find_truth(roles)
    if truth is None or is_fractional(sheet, truth):
        return truth is not None and not options.positive
    classes = {plain_label(name) for name in _prefixed(sheet, "pred")}
    if len(classes) < 3 or options.score or options.positive:
        return False
    return len(classes & set(sheet.labels(truth).plain)) > 2


def _membership_columns(roles: Roles, side: str) -> dict[str, str]:
    """The columns that --ref or --pred name, or else those with that prefix."""
    options, sheet = roles.options, roles.sheet
    pairs = roles.class_columns(side)
    overridden = getattr(options, "truth" if side == "ref" else "score")
    columns = pairs if pairs or overridden else _prefixed(sheet, side)
    check_limit("classes", len(columns), "Merge rare classes.")
    roles.take({"ref": "reference", "pred": "prediction"}[side], list(columns.values()))
    return columns


def soft_reference(roles: Roles) -> tuple[list[str], Floats] | None:
    """The classes and memberships of a table without predictions, unless its truth is crisp."""
    sheet = roles.sheet
    refs = _membership_columns(roles, "ref")
    if any(map(sheet.is_numeric, refs.values())):
        return list(refs), np.array([sheet.fractions(column) for column in refs.values()]).T
    roles.chosen.clear()
    truth = find_truth(roles)
    if truth and is_fractional(sheet, truth):
        return [POSITIVE], sheet.fractions(truth)[:, None]
    roles.chosen.clear()
    return None


def _read_sides(roles: Roles) -> tuple[list[str], Floats, dict[str, Floats]]:
    """The classes, each row's reference, and its predictions by score column."""
    sheet = roles.sheet
    refs, preds = _membership_columns(roles, "ref"), _membership_columns(roles, "pred")
    truth = None if refs else roles.needed("truth", find_truth(roles))
    if truth and (is_fractional(sheet, truth) or (not preds and _is_binary(sheet, truth))):
        scores = list(preds.values()) or find_scores(roles, None) or [roles.needed("score", None)]
        check_limit("conditions", len(scores), "Pick the scores with --score.")
        by_score = {column: sheet.fractions(column)[:, None] for column in scores}
        return [POSITIVE], sheet.fractions(truth)[:, None], by_score
    crisp = None
    if not preds:
        crisp = roles.needed("score", roles.one("score", roles.candidates("prediction")))
    classes = list(refs or preds)
    if not classes:
        typed = {plain_label(n): n for c in (crisp, truth) for n in sheet.labels(str(c)).names}
        missing = names.missing_among(typed.values())
        classes = sorted((n for key, n in typed.items() if key not in missing), key=natural_key)
        check_limit("classes", len(classes), f"'{crisp}' and '{truth}' should hold class names.")
    reference = _memberships(sheet, classes, refs, truth, "pred")
    return classes, reference, {"prediction": _memberships(sheet, classes, preds, crisp, "ref")}


def _is_binary(sheet: Sheet, column: str) -> bool:
    return set(sheet.labels(column).plain) - names.MISSING <= {"0", "1"}


def _memberships(
    sheet: Sheet, classes: list[str], columns: dict[str, str], crisp: str | None, other: str
) -> Floats:
    places = {plain_label(name): i for i, name in enumerate(classes)}
    if crisp is not None:
        labels = sheet.labels(crisp)
        unknown = [key not in places and key not in names.MISSING for key in labels.plain]
        problem = f"is a class with no {other}_ column; those are for {listing(classes)}."
        sheet.refuse_labels(crisp, unknown, problem)
        one_hot = np.vstack([np.eye(len(classes)), np.full(len(classes), np.nan)])
        return np.take(one_hot, labels.recoded(places, -1).astype(np.intp), axis=0)
    by_class = {plain_label(name): column for name, column in columns.items()}
    for name in [*classes, *columns]:
        if plain_label(name) not in by_class.keys() & places:
            side, lacking = ("pred", "ref") if name in columns else ("ref", "pred")
            raise InputError(
                f"In the header of {sheet.name}, class '{name}' has a column {side}_{name} but no "
                f"{lacking}_{name}. Add it, or match the columns with --ref and --pred "
                "CLASS=COLUMN."
            )
    return np.array([sheet.fractions(by_class[key]) for key in places]).T


def load_memberships(sheets: Sequence[Sheet], options: Options) -> Cases:
    if len(sheets) > 1:
        raise InputError(
            "Soft labels take one table. Stack the files, with a column for the model."
        )
    roles = Roles(sheets[0], options)
    with asking(roles):
        cases = _cases_of(roles)
    is_long = roles.chosen.keys() & {"condition", "iteration"}
    schema = Schema(roles.sheet, options, roles.chosen)
    if is_long and (fewer := without_excluded_cases(sheets, [schema])):
        return load_memberships(fewer, options)
    return cases


def _cases_of(roles: Roles) -> Cases:
    sheet, options = roles.sheet, roles.options
    classes, reference, predictions = _read_sides(roles)
    _ask_about_draws(roles, reference)
    Situation.SOFT_LABELS.check(options)
    Situation.SOFT_CLASSES.check(options)
    single = Labels.constant("", len(reference))
    condition = roles.groups("condition", roles.one("condition")) or single
    iteration = roles.groups("iteration", roles.one("iteration")) or single
    factors = dict(filter(None, (read_factor(roles, text) for text in options.by)))
    r_columns = find_reliabilities(roles, list(predictions))
    shape = (len(condition.names), len(iteration.names))
    pairing = "its rows across models and runs" if max(shape) > 1 else None
    index, cluster, notes = rows_as_cases(roles, pairing)
    slots = condition.codes * shape[1] + iteration.codes
    if pairing:
        index.check_once(0, slots, "in one run and model")
    slots = slots * index.size + index.rows[0]
    size = index.size * len(classes) * shape[0] * shape[1] * len(predictions)
    check_limit("values after pivoting", size, "Does the sample id repeat across runs?")

    exclusions = _exclusions(sheet, reference, list(predictions.values()))
    if r_columns and shape[1] > 1:
        notes.append(Note("Strata use each sample's mean reliability over the runs."))
    by_sample = [index.per_case([values], "references", "Correct it.") for values in reference.T]
    reference = np.array(by_sample).T.copy()
    weight = _weight_per_sample(roles, index)
    if weight is not None and not weight.all():
        reference[weight == 0] = np.nan
        weightless = counted(int((weight == 0).sum()), "sample")
        exclusions.append(Note.exclusion(f"{weightless} with no weight"))

    outcome, readings = Memberships(reference), []
    for i, (column, values) in enumerate(predictions.items()):
        cube = _pivoted(values, slots, (*shape, index.size))
        r = sheet.fractions(r_columns[i], names.NO_NEIGHBOR) if r_columns else None
        for code, name in enumerate(condition.names):
            if not name:
                name = column
            elif len(predictions) > 1:
                name = f"{name}: {column}"
            rows = condition.codes == code
            groups = {by: _group_per_sample(index, labels, rows) for by, labels in factors.items()}
            mean_r = None if r is None else _mean_per_sample(index, r, rows)
            readings.append(Reading(name, outcome, cube[code], reliability=mean_r, groups=groups))
    name_left_out(roles)
    ask_about_pooling(roles, None, is_paired=pairing is not None)
    cases = Cases(
        readings,
        cluster,
        weight=weight,
        factors={factor: labels.names for factor, labels in factors.items()},
        notes=[
            *sheet.notes,
            *roles.notes(),
            *exclusions,
            *notes,
        ],
        classes=classes,
    )
    return with_notes_on_sums(cases)


def _weight_per_sample(roles: Roles, index: CaseIndex) -> Floats | None:
    """0 for a blank."""
    if not (column := roles.one("weight", [])):
        return None
    by_row = read_masses(roles, "weight", column)
    weight: Floats = np.nan_to_num(index.per_case([by_row], "weights", "Correct it."))
    if not weight.any():
        raise InputError(f"No sample has a weight above 0 in '{column}'. Pick another --weight.")
    return weight


def _ask_about_draws(roles: Roles, reference: Floats) -> None:
    """A truth of two classes with a few draws in it may be meant for an ROC analysis."""
    fractions = int(((reference > 0) & (reference < 1)).sum())
    if roles.options.command != "compare" or "truth" not in roles.chosen or reference.shape[1] > 1:
        return
    if fractions <= _FEW_DRAWS * len(reference):
        choices = [
            Choice("draws: leave them out", {"positive": ["1"], "negative": ["0"]}),
            Choice("partly positive: count them so in the area", {"measure": ["auc"]}),
        ]
        text = f"{counted(fractions, 'truth')} of {len(reference):,} lie between 0 and 1."
        otherwise = "For the summary of soft labels, run rocstrata soft."
        roles.ask("draws", f"{text} What are those cases?", choices, otherwise)


def _pivoted(values: Floats, places: Ints, shape: tuple[int, int, int]) -> Floats:
    """From rows to conditions × samples × classes × iterations.

    Filling iteration by iteration and transposing afterwards keeps the writes near each other.
    """
    filled = np.full((values.shape[1], math.prod(shape)), np.nan)
    for target, column in zip(filled, values.T, strict=True):
        target[places] = column
    return filled.reshape(-1, *shape).transpose(1, 3, 0, 2)


def _mean_per_sample(index: CaseIndex, values: Floats, rows: Bools) -> Floats:
    known = rows & ~np.isnan(values)
    samples = index.rows[0][known]
    totals = np.bincount(samples, values[known], minlength=index.size)
    with np.errstate(invalid="ignore"):
        return totals / np.bincount(samples, minlength=index.size)


def _group_per_sample(index: CaseIndex, group: Labels, rows: Bools) -> Ints:
    codes = np.where(rows, group.as_floats(), np.nan)
    by_sample = index.per_case([codes], "groups", "A sample's --by group must not change.")
    return Labels.from_floats(by_sample, group.names).codes


def _exclusions(sheet: Sheet, reference: Floats, predictions: list[Floats]) -> list[Note]:
    lacking = np.isnan(
        sum(values @ np.ones(values.shape[1]) for values in [reference, *predictions])
    )
    if lacking.all():
        raise InputError(f"No row of {sheet.name} has both a reference and a prediction.")
    return sheet.exclusions(lacking, "no whole reference or prediction")
