"""A default curve that does not fit keeps its value, and says so."""

import numpy as np
import pytest

from rocstrata import compare, compare_scores, estimate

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


@pytest.fixture
def three_values():
    """Two scores that differ in one case, without which the first has no curve."""
    truth = np.repeat([0, 1], 100)
    fitted = np.repeat([1, 2, 3, 1, 2, 3], [84, 15, 1, 32, 45, 23])
    unfitted = np.where((truth == 0) & (fitted == 3), 2, fitted)
    return {"truth": truth, "a": unfitted, "b": fitted}


def test_a_fitted_area_is_not_tested_against_an_empirical_one(three_values):
    default, empirical = compare(three_values), compare(three_values, model="empirical")
    assert default.tables["comparisons"].equals(empirical.tables["comparisons"])
    assert "no regular curve fits 'a'" in default.findings[1]


@pytest.mark.parametrize("options", [{"model": "binormal"}, {"inference": "small-sample"}])
def test_the_two_kinds_of_area_stay_on_request(options, three_values):
    assert list(compare(three_values, **options).tables["estimates"]["status"]) == [
        "degenerate",
        "ok",
    ]


def test_a_comparison_of_arrays_names_the_two_kinds_of_area(three_values):
    assert ADVICE in compare_scores(*three_values.values()).reason
    assert ADVICE not in compare_scores(*three_values.values(), model="binormal").reason


def test_a_constant_or_perfect_score_leaves_the_other_its_curve(three_values):
    truth, _, fitted = three_values.values()
    for other in (0 * truth, truth):
        assert ADVICE not in compare_scores(truth, other, fitted).reason
