"""Comparisons in which each value borrows from the other score."""

import numpy as np
import pytest

from rocstrata import compare_scores
from validation.internals import core


@pytest.mark.parametrize(
    ("model", "pairing", "method", "is_joint"),
    [
        ("binormal", "joint", "bivariate", True),
        ("empirical", "joint", "least_squares", True),
        ("binormal", "separate", "influence", False),
    ],
)
def test_a_comparison_says_whether_it_is_joint(model, pairing, method, is_joint, pair):
    truth, x, y = pair
    y[:40] = np.nan
    result = compare_scores(truth, x, y, model=model, pairing=pairing)
    assert (result.method, core(result).is_joint) == (method, is_joint)
