"""The order of classes that are grades, which weighted kappa needs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rocstrata.errors import InputError
from rocstrata.io.columns.roles import Roles
from rocstrata.io.columns.truth import class_names
from rocstrata.io.labels import label_text, natural_key, numbered_grades, plain_label
from rocstrata.measures.registry import declared
from rocstrata.notes import Note
from rocstrata.options import Options
from rocstrata.phrases import listing, shell_word

_WIDEST_SCALE = 100  # beyond it, numbers are codes, and nobody would list those between


def listed_order(options: Options) -> dict[str, str]:
    """The labels of --order, by their plain form."""
    typed = [word.strip() for word in options.order.split(",")] if options.order else []
    order = {plain_label(word): word for word in typed}
    if typed and (len(order) < len(typed) or len(order) < 2):
        raise InputError("--order takes two or more different ratings, such as low,medium,high.")
    return order


def orders_the_classes(tables: Sequence[Roles]) -> bool:
    """Whether --order lists the truth's classes, and not the ratings of a score."""
    options = tables[0].options
    if not options.order or options.positive or options.negative or options.time:
        return False
    for roles in tables:
        for column in roles.chosen.get("truth", ()):
            classes = class_names(roles.sheet, column).keys()
            if len(classes) > 2 and classes & listed_order(options).keys():
                return True
    return False


def in_order(tables: Sequence[Roles], classes: dict[str, str]) -> dict[str, str]:
    """The classes from lowest to highest, by their plain form. Grades may have no case."""
    with_truth = next(roles for roles in tables if "truth" in roles.chosen)
    options = with_truth.options
    graded = [m.name for m in declared([*options.measure, *options.margins]) if "order" in m.needs]
    if orders_the_classes(tables):
        order = listed_order(options)
        if others := [name for key, name in classes.items() if key not in order]:
            raise InputError(f"The class {listing(others)} is not in --order. Add it.")
        with_truth.levels |= {key: place for place, key in enumerate(order, 1)}
    else:
        order = _categorical_order(with_truth, classes)
    if not order:
        order = {key: classes[key] for key in sorted(classes, key=natural_key)}
        if graded and len(order) > 2:
            with_truth.remarks += _check_numbered(order, graded[0])
    elif graded:
        with_truth.remarks.append(Note.account(f"The grades run {' < '.join(order.values())}."))
    return {key: classes.get(key, name) for key, name in order.items() if key in classes or graded}


def _categorical_order(with_truth: Roles, classes: dict[str, str]) -> dict[str, str]:
    """That of an ordered categorical truth, if it has every class."""
    kind = with_truth.sheet.cells(with_truth.chosen["truth"][0]).dtype
    if not (isinstance(kind, pd.CategoricalDtype) and kind.ordered):
        return {}
    order = {plain_label(name): name for name in map(label_text, kind.categories)}
    return order if classes.keys() <= order.keys() else {}


def _check_numbered(classes: dict[str, str], measure: str) -> list[Note]:
    """Only numbers, as in 2 or G2, tell their own order. Uneven steps get a note."""
    shown = listing(classes.values())
    matches = numbered_grades(classes)
    if not matches:
        raise InputError(
            f"{measure} needs the order of the classes {shown}. List them from lowest to highest, "
            "as in --order low,medium,high."
        )
    grades = np.array([float(match[2]) for match in matches])
    if np.allclose(np.diff(grades), grades[1] - grades[0]):
        return []
    example = "A,B,C"
    if not (grades % 1).any() and np.ptp(grades) < _WIDEST_SCALE:
        scale = range(int(grades.min()), int(grades.max()) + 1)
        example = ",".join(f"{matches[0][1]}{grade}{matches[0][3]}" for grade in scale)
    note = Note.account(
        f"For {measure}, the grades {shown} count as one step apart. If the scale has grades "
        f"that no case has, list them all, as in --order {shell_word(example)}."
    )
    return [note]
