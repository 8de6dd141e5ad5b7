"""Which columns say how far each score can be trusted."""

from dataclasses import replace

from rocstrata.arrays import Floats
from rocstrata.choices import Origin
from rocstrata.errors import InputError
from rocstrata.io import names
from rocstrata.io.columns.model import Score
from rocstrata.io.columns.roles import Roles
from rocstrata.options.applies import Situation
from rocstrata.phrases import listing, shell_word


def with_reliabilities(roles: Roles) -> list[Score]:
    """The scores, each with its own; a model's findings or classes share one."""
    scores = roles.scores
    if scores[0].task is not None:
        models = list(dict.fromkeys(score.name for score in scores))
        by_model = dict(zip(models, _read(roles, models), strict=True))
        return [replace(score, reliability=by_model[score.name]) for score in scores]
    reliabilities = _read(roles, [score.name for score in scores])
    if len(roles.chosen.get("reliability", ())) > 1:
        scores = [replace(s, name=names.stem(s.name, names.SCORE_WORDS)) for s in scores]
    return [replace(score, reliability=r) for score, r in zip(scores, reliabilities, strict=True)]


def _read(roles: Roles, scores: list[str]) -> list[Floats | None]:
    sheet = roles.sheet
    if uncertainties := roles.take("uncertainty", roles.named("uncertainty")):
        Situation.UNCERTAINTY.check(roles.options)
        if len(uncertainties) not in (1, len(scores)):
            raise InputError("Pass one --uncertainty for all scores, or one for each --score.")
        values = {column: sheet.numbers(column) for column in uncertainties}
        return [values[uncertainties[i % len(uncertainties)]] for i in range(len(scores))]
    has_strata = roles.options.command in ("compare", "fit", "soft", "monitor")
    columns = find_reliabilities(roles, scores) if has_strata else []
    for column in dict.fromkeys(columns):
        if names.has_word(column, names.SPREAD_WORDS):
            roles.warn(
                f"A higher '{column}' was taken as more reliable. If lower is better, pass "
                f"--uncertainty {shell_word(column)} instead."
            )
    read = {column: sheet.fractions(column, names.NO_NEIGHBOR) for column in dict.fromkeys(columns)}
    return [read[column] for column in columns] or [None] * len(scores)


def is_reliability(roles: Roles, column: str) -> bool:
    """A lone letter, as in `r_svm` or `DeepSeek-R1`, counts only beside the score of its stem."""
    if not names.is_reliability(column):
        return False
    if names.has_role(column, "reliability") or "r" not in names.words(column):
        return True
    model = names.key(names.stem(column, names.RELIABILITY_WORDS))
    others = (other for other in roles.sheet.columns if other != column)
    return any(names.key(names.stem(other, names.SCORE_WORDS)) == model for other in others)


def find_reliabilities(roles: Roles, scores: list[str]) -> list[str]:
    """A reliability column for each score, or none at all."""
    columns = roles.named("reliability")
    if roles.is_off("reliability") or (roles.options.by and not columns):
        return []
    if not columns:
        marked = roles.with_word(names.RELIABILITY_WORDS)
        by_stem = {names.key(names.stem(c, names.RELIABILITY_WORDS)): c for c in marked}
        by_score = [by_stem.get(names.key(names.stem(c, names.SCORE_WORDS))) for c in scores]
        if all(by_score) and not any(names.has_role(str(c), "reliability") for c in by_score):
            columns = [str(column) for column in by_score]
        elif len(scores) > 1 and any(by_score):
            lacking = [score for score, r in zip(scores, by_score, strict=True) if not r]
            raise InputError(
                f"{listing(lacking)} has no reliability column, but other scores do. Pick "
                "scores with --score, or pass --reliability none."
            )
        elif shared := roles.one("reliability"):
            columns = [shared]
    if len(columns) not in (0, 1, len(scores)):
        raise InputError("Pass one --reliability for all scores, or one for each --score.")
    roles.take("reliability", columns)
    return columns * len(scores) if len(columns) == 1 else columns


def origin_of(roles: Roles) -> Origin | None:
    """Where the neighbors behind the reliabilities came from, if the table says."""
    column = roles.one("origin of r", roles.candidates("origin of r")[:1])
    if column is None:
        return None
    keys = [names.key(name) for name in roles.sheet.labels(column).names]
    is_unknown = [key not in ("samecases", "elsewhere") for key in keys]
    roles.sheet.refuse_labels(
        column, is_unknown, "is no origin of r. Write same-cases or elsewhere."
    )
    if not keys:
        return None
    return "same-cases" if "samecases" in keys else "elsewhere"
