"""One sheet, with each of its columns' roles found and read."""

from dataclasses import dataclass

from rocstrata.arrays import Bools, Floats
from rocstrata.errors import Caution, InputError
from rocstrata.io import names
from rocstrata.io.shapes.factors import read_factor
from rocstrata.io.shapes.roles import Roles, shell_word, stem
from rocstrata.io.shapes.scores import find_reliabilities, find_scores
from rocstrata.io.shapes.truth import Truth, read_truth
from rocstrata.io.sheet import Labels
from rocstrata.limits import check_limit
from rocstrata.options.applies import Situation

# The columns whose values tell the rows of one case apart.
SLOTS = ("condition", "task", "reader", "iteration", "imputation")
_MOST_FOLDS = 100


@dataclass(frozen=True)
class Score:
    name: str
    task: str | None
    values: Floats
    reliability: Floats | None = None


@dataclass(frozen=True)
class Part:
    roles: Roles
    truth: Truth | None
    truths: dict[str | None, Bools | Floats]  # by task, where each has its own column
    scores: list[Score]
    slots: dict[str, Labels]
    factors: dict[str, Labels]
    covariates: dict[str, Labels | Floats]
    masses: dict[str, Floats]  # the counts and the weights
    notes: list[str]

    @property
    def is_long(self) -> bool:
        return any(len(labels.names) > 1 for labels in self.slots.values())


def read_part(roles: Roles, *, scores_elsewhere: bool) -> Part:
    sheet, notes, truth = roles.sheet, list[str](), None
    if sheet.tasks:
        truths: dict[str | None, Bools | Floats] = dict(sheet.tasks.truths.items())
        scores = [Score(name, task, values) for (name, task), values in sheet.tasks.scores.items()]
        shared = _reliabilities(roles, ["score"], notes)[0] if scores else None
        scores = [Score(s.name, s.task, s.values, shared) for s in scores]
    else:
        column = roles.truth()
        truth = None if column is None else read_truth(sheet, column, roles.options)
        truths = {None: truth.values} if truth else {}
        columns = find_scores(roles, truth, named_only=scores_elsewhere and truth is not None)
        check_limit("conditions", len(columns), "Pick the scores with --score.")
        if column in columns:
            raise InputError(f"'{column}' cannot be both the truth and a score.")
        found = _reliabilities(roles, columns, notes)
        own = len(roles.chosen.get("reliability", ())) > 1
        scores = [
            Score(stem(c, names.SCORE_WORDS) if own else c, None, sheet.numbers(c), r)
            for c, r in zip(columns, found, strict=True)
        ]
    # Beside several scores, a column such as 'treatment' describes the patient.
    guessed = {"condition": len({score.name for score in scores}) == 1, "reader": True}
    columns_of = {role: roles.one(role, None if guessed.get(role) else []) for role in SLOTS}
    slots = {role: labels for role, c in columns_of.items() if (labels := roles.groups(role, c))}
    if "iteration" in slots and "imputation" in slots:
        raise InputError(
            "Rows can be iterations or imputations, but not both. Pick one run with --where."
        )
    factors = dict(filter(None, (read_factor(roles, text) for text in roles.options.by)))
    masses = {
        role: read_masses(roles, role, c)
        for role in ("count", "weight")
        if (c := roles.one(role, []))
    }
    return Part(roles, truth, truths, scores, slots, factors, _covariates(roles), masses, notes)


def _reliabilities(roles: Roles, scores: list[str], notes: list[str]) -> list[Floats | None]:
    sheet = roles.sheet
    if spreads := roles.take("uncertainty", roles.named("uncertainty")):
        Situation.UNCERTAINTY.check(roles.options)
        if len(spreads) not in (1, len(scores)):
            raise InputError("Pass one --uncertainty for all scores, or one for each --score.")
        values = {column: sheet.numbers(column) for column in spreads}
        return [values[spreads[i % len(spreads)]] for i in range(len(scores))]
    columns = find_reliabilities(roles, scores) if "reliability" in roles.options.accepted else []
    for column in (c for c in dict.fromkeys(columns) if names.is_marked(c, names.SPREAD_WORDS)):
        notes.append(
            Caution(
                f"A higher '{column}' was taken as more reliable. If lower is better, pass "
                f"--uncertainty {shell_word(column)} instead."
            )
        )
    read = {column: sheet.fractions(column, names.NO_NEIGHBOR) for column in dict.fromkeys(columns)}
    return [read[column] for column in columns] or [None] * len(scores)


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


def _covariates(roles: Roles) -> dict[str, Labels | Floats]:
    sheet, found = roles.sheet, dict[str, Labels | Floats]()
    if "bootstrap" not in roles.options.accepted:
        return found
    folds = [
        c
        for c in roles.candidates("fold")
        if 1 < sheet.frame[c].nunique() <= _MOST_FOLDS and not names.is_split(sheet.labels(c).names)
    ]
    if column := roles.one("fold", folds[:1]):
        check_limit("folds", len(sheet.labels(column).names), "Leave out --fold.")
        found["fold"] = sheet.required(column, sheet.groups(column))
    for role in ("along", "adjust_for"):
        if column := roles.one(role, []):
            numeric = (
                roles.is_graded(column)
                and not names.is_id(column)
                and (role == "along" or sheet.frame[column].nunique() > 20)
            )
            if role == "along" and not numeric:
                raise InputError(
                    f"--along needs a column of numbers, and '{column}' is none. Pass it to --by."
                )
            found[role] = (
                sheet.numbers(column, names.NO_NEIGHBOR) if numeric else sheet.groups(column)
            )
    return found
