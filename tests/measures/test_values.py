"""Each measure against something independent."""

import numpy as np
import pytest
from scipy.special import expit

import rocstrata
from rocstrata import InputError, compare_scores, estimate
from validation import agreement, peers


@pytest.mark.parametrize("check", peers.CHECKS, ids=lambda check: check[1])
def test_against_other_libraries(check):
    assert agreement.largest_difference(check[3]())[1] <= check[2]


@pytest.mark.parametrize(
    "name",
    [
        "partial_auc@0.2",
        "sensitivity@0.9",
        "specificity@0.9",
        "average_precision",
        "brier",
        "f1",
        "ppv",
        "lr_positive",
    ],
)
def test_standard_error_is_the_bootstraps(name, rng):
    truth = np.tile([0, 1], 200)
    table = {"truth": truth, "score": expit(rng.normal(size=400) + 1.5 * truth - 0.75)}
    tables = rocstrata.compare(
        table, measure=name, model="empirical", threshold=0.5, bootstrap=1500
    ).tables
    assert tables["estimates"]["se"][0] == pytest.approx(tables["bootstrap"]["se"][0], rel=0.1)


def test_points_of_the_empirical_curve_are_interpolated():
    truth, score = [0] * 5 + [1] * 4, [1, 2, 3, 4, 4, 3, 4, 4, 5]
    found = [
        estimate(truth, score, f"sensitivity@{at}", model="empirical").value
        for at in (0.8, 0.6, 0.5)
    ]
    assert found == pytest.approx([0.5, 0.75, 0.875])


def test_likelihood_ratios_by_simels_formula():
    truth, call = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [26, 15, 14, 58], axis=1)
    result = estimate(truth, call, "lr_positive", threshold=1)
    # DTComPair 1.2.2 on the same counts.
    assert (result.value, *result.confidence_interval()) == pytest.approx(
        (3.26132404, 1.93023632, 5.51032762)
    )


def test_an_empty_cell_still_gives_a_ratio_an_interval():
    result = estimate([0] * 20 + [1] * 20, [0] * 25 + [1] * 15, "lr_positive", threshold=1)
    low, high = result.confidence_interval()
    assert (result.status, result.value, high) == ("degenerate", np.inf, np.inf)
    assert 1 < low < 10


def test_ratios_are_tested_and_printed_as_ratios(pair):
    table = dict(zip(("truth", "a", "b"), pair, strict=True))
    report = rocstrata.compare(table, measure="lr_positive", threshold=1)
    (row,) = report.tables["comparisons"].itertuples()
    assert row.statistic == pytest.approx(np.log(row.estimate_x / row.estimate_y) / row.se_log)
    assert "Ratio (95% CI)" in report.render(table="differences")


def test_better_means_lower_for_an_error(pair):
    truth, x, y = pair[0], expit(pair[1] - 1.1), expit(pair[2] - 0.6)
    result = compare_scores(truth, x, y, "brier", alternative="greater")
    assert result.difference < 0
    assert result.pvalue < 0.01


def test_separate_pairing_gives_the_difference_of_the_printed_estimates(pair):
    truth, x, y = pair
    result = compare_scores(*pair, pairing="separate")
    assert result.difference == estimate(truth, x).value - estimate(truth, y).value
    assert (result.method, compare_scores(*pair, pairing="joint").method) == (
        "influence",
        "bivariate",
    )


def test_least_squares_pairing_is_as_precise_as_the_joint_fit(rng):
    truth, common = np.tile([0, 1], 2000), rng.normal(size=4000)
    x, y = (common + 0.4 * rng.normal(size=4000) + truth for _ in range(2))
    x[:1000], y[3000:] = np.nan, np.nan
    pooled, apart = (
        compare_scores(truth, x, y, model="empirical", pairing=p) for p in ("joint", "separate")
    )
    assert pooled.method == "least_squares"
    assert pooled.se == pytest.approx(compare_scores(truth, x, y, pairing="joint").se, rel=0.1)
    assert pooled.se < 0.8 * apart.se


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "brier"}, "needs probabilities"),
        ({"measure": "f1"}, "needs a cut-off"),
        ({"measure": "partial_auc"}, "needs a number"),
        ({"measure": "sensitivity@90"}, "between 0 and 1"),
        ({"measure": "auc@0.2"}, "takes no number"),
        ({"measure": "avg_precision"}, "Did you mean 'average_precision'"),
        ({"measure": "average_precision", "model": "proper"}, "has no model"),
        ({"threshold": 0.5}, "cannot take the threshold"),
        ({"count": [0.5] * 160}, "whole number"),
        ({"weight": [-1] * 160}, "position 0"),
    ],
)
def test_what_makes_no_sense_is_refused_by_name(options, message, pair):
    with pytest.raises(InputError, match=message):
        estimate(*pair[:2], **options)


def test_the_calibration_curve_is_a_line_where_a_spline_separates_the_classes():
    from statsmodels.api import Logit

    risk = np.linspace(0.05, 0.95, 20)
    truth = (risk > 0.3) & (risk < 0.85)
    line = Logit(truth, np.column_stack([np.ones(20), np.log(risk / (1 - risk))])).fit(disp=0)
    expected = np.abs(line.predict() - risk).mean()
    assert estimate(truth, risk, "ici").value == pytest.approx(expected, abs=1e-9)

    separated = estimate(risk > 0.5, risk, "ici")
    assert np.isnan(separated.value)
    assert separated.reason == "no calibration curve can be fitted"
