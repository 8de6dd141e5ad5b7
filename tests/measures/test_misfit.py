"""A default curve that does not fit keeps its value, and says so."""

import numpy as np
import pytest

from rocstrata import compare_scores, estimate

ADVICE = 'model="empirical"'


@pytest.fixture
def scores(rng):
    """The truth, a binormal score, and one that puts 5% of the positives below all negatives."""
    truth = np.tile([0, 1], 1000)
    regular, spoilt = rng.normal(size=(2, 2000)) + 2.5 * truth
    spoilt[1:100:2] -= 10
    return truth, regular, spoilt


@pytest.mark.parametrize("measure", ["auc", "sensitivity@0.9"])
def test_an_estimate_names_the_empirical_model(measure, scores):
    truth, _, spoilt = scores
    default, chosen = (estimate(truth, spoilt, measure, model=m) for m in (None, "binormal"))
    assert ADVICE in default.reason
    assert (default.status, default.value, default.se) == ("ok", chosen.value, chosen.se)
    assert chosen.reason == ""


def test_nothing_is_said_where_the_curve_fits_or_is_not_used(scores):
    truth, regular, spoilt = scores
    assert estimate(truth, regular).reason == ""
    assert estimate(truth, spoilt, "average_precision").reason == ""
    assert estimate(truth, spoilt, weight=1 + truth).reason == ""


def test_a_comparison_names_each_side_that_does_not_fit(scores):
    truth, regular, spoilt = scores
    for x, y, named in ((spoilt, regular, "x"), (regular, spoilt, "y"), (spoilt, spoilt, "xy")):
        default, chosen = (compare_scores(truth, x, y, model=m) for m in (None, "binormal"))
        assert "".join(s for s in "xy" if f"does not fit {s}" in default.reason) == named
        assert default.reason.startswith(chosen.reason)
        assert (ADVICE in default.reason, ADVICE in chosen.reason) == (True, False)
        assert default.pvalue == chosen.pvalue


def test_a_macro_mean_says_so_too(scores):
    truth, _, spoilt = scores
    assert ADVICE in estimate(np.c_[truth, truth], np.c_[spoilt, spoilt]).reason
