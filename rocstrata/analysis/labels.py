"""Give the cases their labels, so that every table, figure and sentence has them."""

from dataclasses import replace
from itertools import chain

from rocstrata.inference.keys import ALL, MACRO
from rocstrata.io.shapes.memberships import SoftCases
from rocstrata.io.shapes.model import Cases
from rocstrata.options import Options
from rocstrata.options.labels import Renaming


def labelled(cases: Cases, options: Options) -> Cases:
    label = options.labels
    if not label.new:
        return cases
    names = [*cases.conditions, *cases.tasks, *cases.classes, *cases.readers, *options.confidence]
    cases.notes.extend(label.unused([*names, *cases.quantities, *_names_in(cases.factors)]))
    return renamed(cases, label)


def renamed(cases: Cases, label: Renaming) -> Cases:
    readings = [
        replace(
            reading,
            condition=label(reading.condition),
            task=reading.task and label(reading.task),
            reader=reading.reader and label(reading.reader),
            groups={label(column): codes for column, codes in reading.groups.items()},
        )
        for reading in cases.readings
    ]
    columns = cases.columns | {"sites": [*map(label, cases.columns.get("sites", []))]}
    factors, classes = _factors(cases.factors, label), [*map(label, cases.classes)]
    attempts = cases.attempts and renamed(cases.attempts, label)
    return replace(
        cases,
        readings=readings,
        factors=factors,
        classes=classes,
        columns=columns,
        attempts=attempts,
    )


def soft_labelled(cases: SoftCases, options: Options) -> SoftCases:
    label = options.labels
    cases.notes.extend(
        label.unused([*cases.predictions, *cases.classes, *_names_in(cases.factors)])
    )
    return replace(
        cases,
        classes=[*map(label, cases.classes)],
        predictions={label(name): values for name, values in cases.predictions.items()},
        groups={label(column): codes for column, codes in cases.groups.items()},
        factors=_factors(cases.factors, label),
    )


def _names_in(factors: dict[str, list[str]]) -> list[str]:
    return [ALL, MACRO, *factors, *chain.from_iterable(factors.values())]


def _factors(factors: dict[str, list[str]], label: Renaming) -> dict[str, list[str]]:
    return {label(column): [*map(label, groups)] for column, groups in factors.items()}
