"""The numbers that ordered categories stand for, in tables and in arrays alike."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

# Pairs of truth labels, negative first.
TRUTH_LABELS = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("f", "t"),
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("-", "+"),
    ("benign", "malignant"),
    ("b", "m"),
    ("normal", "abnormal"),
    ("absent", "present"),
    ("healthy", "diseased"),
    ("control", "case"),
)

# The key in a data frame's `attrs` under which each column has the codes of its value labels.
CODES = "rocstrata_codes"


def category_numbers(categories: Sequence[Any], codes: Mapping[str, Any]) -> list[float]:
    """A number for each category. `codes` are those behind an SPSS or Stata file's labels.

    Numbers are themselves. No and yes are 0 and 1, in whichever order they come. Other words take
    their codes, or else count from 1 as the ratings of --order do.
    """
    labels = [str(category).strip() for category in categories]
    words = [label.casefold() for label in labels]
    numbers = [_number(label) for label in labels]
    if not any(map(math.isnan, numbers)):
        return numbers
    for negative, positive in TRUTH_LABELS:
        if sorted(words) == sorted((negative, positive)):
            return [float(word == positive) for word in words]
    if all(isinstance(codes.get(label), Real) for label in labels):
        return [float(codes[label]) for label in labels]
    first = 0 if len(labels) <= 2 else 1
    return [float(first + place) for place in range(len(labels))]


def _number(label: str) -> float:
    try:
        return float(label)
    except ValueError:
        return math.nan
