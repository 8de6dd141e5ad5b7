"""A default curve that does not fit gives way to the empirical one, and says so."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from rocstrata import compare, compare_scores, estimate

CHANGED = "the curve is empirical"


@pytest.fixture
def scores(rng):
    """The truth, a binormal score, and one that puts 5% of the positives below all negatives."""
    truth = np.tile([0, 1], 1000)
    regular, spoilt = rng.normal(size=(2, 2000)) + 2.5 * truth
    spoilt[1:100:2] -= 10
    return truth, regular, spoilt


@pytest.mark.parametrize("measure", ["auc", "sensitivity@0.9"])
def test_an_estimate_turns_to_the_empirical_curve(measure, scores):
    truth, _, spoilt = scores
    default, chosen = (estimate(truth, spoilt, measure, model=m) for m in (None, "binormal"))
    fpf, tpf, _ = roc_curve(truth, spoilt, drop_intermediate=False)
    wanted = roc_auc_score(truth, spoilt) if measure == "auc" else tpf[fpf <= 0.1].max()
    assert (default.value, CHANGED in default.reason) == (pytest.approx(wanted), True)
    assert (abs(chosen.value - wanted) > 0.01, chosen.reason) == (True, "")


def test_nothing_is_said_where_the_curve_fits_or_is_not_used(scores):
    truth, regular, spoilt = scores
    assert estimate(truth, regular).reason == ""
    assert estimate(truth, spoilt, "average_precision").reason == ""
    assert estimate(truth, spoilt, weight=1 + truth).reason == ""


def test_a_comparison_names_each_side_that_does_not_fit(scores):
    truth, regular, spoilt = scores
    for x, y, named in ((spoilt, regular, "x"), (regular, spoilt, "y"), (spoilt, spoilt, "xy")):
        result = compare_scores(truth, x, y)
        assert result.reason.endswith(f"does not fit {' or '.join(named)}")
        assert result.difference == pytest.approx(roc_auc_score(truth, x) - roc_auc_score(truth, y))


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
    assert "no binormal curve could be fitted for a." in default.findings[-1]


def test_the_two_kinds_of_area_stay_on_request(three_values):
    statuses = compare(three_values, model="binormal").tables["estimates"]["status"]
    assert list(statuses) == ["degenerate", "ok"]


def test_a_comparison_of_arrays_has_one_kind_of_area(three_values):
    assert compare_scores(*three_values.values()).method == "delong"


def test_a_constant_or_perfect_score_leaves_the_other_its_curve(three_values):
    truth, _, fitted = three_values.values()
    for other in (0 * truth, truth):
        assert CHANGED not in compare_scores(truth, other, fitted).reason
