"""From the predictors to the terms of a logistic model, refusing those that it cannot estimate."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rocstrata.arrays import Bools, Floats, Ints
from rocstrata.errors import InputError
from rocstrata.io.columns.model import Variable
from rocstrata.io.labels import Labels
from rocstrata.io.shapes.model import Cases
from rocstrata.limits import check_limit
from rocstrata.options.values import flag
from rocstrata.phrases import counted, listing, shell_word
from rocstrata.roc.logistic import separates

_COLLINEAR = 1e-6  # the part of a term's spread that the earlier terms leave unexplained


class Term(NamedTuple):
    """A column of the design matrix. A number is centered and scaled there."""

    variable: Variable
    values: Floats
    center: float = 0.0
    scale: float = 1.0
    level: str = ""  # of a category
    against: str = ""  # its first level

    @property
    def name(self) -> str:
        if self.level:
            return f"{self.variable.column}: {self.level}"
        _, column, form = self.variable
        if form.startswith("per"):
            return f"{column}/{form.removeprefix('per')}"
        return f"log2({column})" if form else column


def terms_of(cases: Cases, rows: Ints) -> list[Term]:
    """Those of the base model, and then the markers'. `rows` has each case once."""
    truth, terms = np.asarray(cases.truth[rows], dtype=bool), list[Term]()
    rarer = min(int(truth.sum()), int((~truth).sum()))
    if not rarer:
        raise InputError("The cases that have all their predictors are of one class. Check them.")
    for variable, values in cases.variables.items():
        if variable.role not in ("base", "marker"):
            continue
        if isinstance(values, Labels):
            terms += _of_categories(variable, Labels(values.codes[rows], values.names), truth)
        else:
            terms.append(_of_numbers(variable, values[rows], truth))
    check_limit("model terms", len(terms), "Pass fewer predictors, or merge their categories.")
    if len(terms) >= rarer:
        raise InputError(
            f"The extended model has {counted(len(terms), 'term')}, and the rarer class only "
            f"{counted(rarer, 'case')}. Pass fewer predictors, or merge their categories."
        )
    _refuse_collinear(terms)
    if separates(design_of(terms), truth):
        raise InputError(
            "Together, the predictors separate some or all of the cases perfectly, so the model "
            "has no finite odds ratios. Pass fewer, and check that none was made from the truth."
        )
    return terms


def design_of(terms: Sequence[Term]) -> Floats:
    """With the intercept first."""
    return np.column_stack([np.ones(len(terms[0].values)), *(term.values for term in terms)])


def _constant(variable: Variable) -> InputError:
    return InputError(
        f"'{variable.column}' has one value in all the analyzed cases. Leave it out of "
        f"{flag(variable.role)}."
    )


def _of_numbers(variable: Variable, values: Floats, truth: Bools) -> Term:
    if not np.ptp(values):
        raise _constant(variable)
    if values[truth].min() >= values[~truth].max() or values[~truth].min() >= values[truth].max():
        raise InputError(
            f"'{variable.column}' separates the classes: beyond some value, all cases are of one "
            "class, so it has no finite odds ratio. Check that it was not made from the truth, or "
            f"leave it out of {flag(variable.role)}."
        )
    center, scale = float(values.mean()), float(values.std())
    return Term(variable, (values - center) / scale, center, scale)


def _of_categories(variable: Variable, labels: Labels, truth: Bools) -> Iterator[Term]:
    first, *others = np.unique(labels.codes)
    if not others:
        raise _constant(variable)
    for code in (first, *others):
        of_level = truth[labels.codes == code]
        if of_level.all() or not of_level.any():
            neighbor = labels.names[others[0] if code == first else first]
            merged = f"{variable.column}:{neighbor}+{labels.names[code]}"
            lacking = "negative" if of_level.all() else "positive"
            raise InputError(
                f"'{variable.column}' separates the classes: its value '{labels.names[code]}' has "
                f"{counted(len(of_level), 'case')}, and no {lacking} "
                "one, so it has no finite odds ratio. Merge it with another, as in "
                f"{flag(variable.role)} {shell_word(merged)}."
            )
    for code in others:
        values = (labels.codes == code).astype(float)
        yield Term(variable, values, level=labels.names[code], against=labels.names[first])


def _refuse_collinear(terms: Sequence[Term]) -> None:
    design = design_of(terms)
    triangle = np.asarray(np.linalg.qr(design / np.linalg.norm(design, axis=0), mode="r"))
    for place in np.flatnonzero(np.abs(np.diag(triangle)) < _COLLINEAR)[:1]:
        weights = np.linalg.solve(triangle[:place, :place], triangle[:place, place])
        sources = [term for term, w in zip(terms, weights[1:], strict=False) if abs(w) > 1e-4]
        raise InputError(
            f"'{terms[place - 1].name}' is collinear with {listing(t.name for t in sources)}: it "
            "follows exactly from them, so it adds nothing that could be estimated. Leave one out."
        )
