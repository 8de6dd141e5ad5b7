"""Risk groups, the figures along the score, and the size of a validation."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight
from statsmodels.stats.proportion import proportion_confint

from rocstrata import InputError, compare, load_example, sample_size

PATIENTS, COHORT = load_example("diagnosis").query("split == 'test'"), load_example("prognosis")
FOLLOWED = {"time": "years", "horizon": 5, "score": "marker_5", "risk_groups": [0.2, 0.4]}
GROUP = np.digitize(COHORT["marker_5"], [0.2, 0.4])


def test_risks_are_wilson_s_and_ratios_simel_s():
    edges = [0.1, PATIENTS["image"].quantile(0.75, "lower")]  # one case lies on an edge
    rows = compare(PATIENTS, score="image", risk_groups=edges).tables["risk_groups"]
    counts = pd.crosstab(np.digitize(PATIENTS["image"], edges), PATIENTS["truth"]).to_numpy()
    (negatives, positives), (all_negatives, all_positives) = counts.T, counts.sum(axis=0)
    assert rows["events"].tolist() == positives.tolist()
    limits = proportion_confint(positives, negatives + positives, method="wilson")
    assert pytest.approx(np.array(limits)) == rows[["ci_low", "ci_high"]].to_numpy().T
    ratio = positives / all_positives / (negatives / all_negatives)
    se = np.sqrt(1 / positives - 1 / all_positives + 1 / negatives - 1 / all_negatives)
    assert rows["likelihood_ratio"].to_numpy() == pytest.approx(ratio)
    assert rows["ratio_high"].to_numpy() == pytest.approx(ratio * np.exp(1.959964 * se))


def test_empty_and_pure_groups_have_rows_and_edges_off_the_scale_are_refused():
    rows = compare(PATIENTS, score="image", risk_groups=[0.0005, 0.5, 2]).tables["risk_groups"]
    assert (rows["events"].iloc[0], rows["n"].iloc[-1]) == (0, 0)
    assert rows["ratio_high"].iloc[0] > rows["likelihood_ratio"].iloc[0] == 0
    with pytest.raises(InputError, match="in one group"):
        compare(PATIENTS, score="image", risk_groups=[10, 40])


def test_without_competing_events_the_limits_are_greenwood_s():
    cohort = COHORT.assign(status=(COHORT["status"] == 1) * 1)
    for row, (_, own) in zip(
        compare(cohort, **FOLLOWED).tables["risk_groups"].itertuples(),
        cohort.groupby(GROUP),
        strict=True,
    ):
        curve = SurvfuncRight(own["years"], own["status"])
        survival, se = (v[curve.surv_times <= 5][-1] for v in (curve.surv_prob, curve.surv_prob_se))
        lowest = survival ** np.exp(-1.959963985 * se / survival / np.log(survival))
        assert (row.risk, row.ci_high) == pytest.approx((1 - survival, 1 - lowest))


def test_curves_risks_ratios_and_numbers_at_risk_agree_with_aalen_and_johansen():
    report = compare(COHORT, **FOLLOWED)
    rows, ax = report.tables["risk_groups"], report.plot("risk_groups").axes[0]
    numbers = [text.get_text() for text in ax.texts]
    for row, line, (_, own) in zip(rows.itertuples(), ax.lines, COHORT.groupby(GROUP), strict=True):
        curve = CumIncidenceRight(own["years"].to_numpy(), own["status"].to_numpy())
        assert row.risk == pytest.approx(curve.cinc[0][curve.times <= 5][-1])
        assert line.get_ydata()[1:] == pytest.approx(curve.cinc[0])
        first = numbers.index(row.group) + 1
        assert numbers[first : first + 3] == [str((own["years"] >= t).sum()) for t in (0, 2, 4)]
    # By Bayes' rule, the ratio takes the odds of all cases to those of the group.
    overall = np.average(rows["risk"], weights=rows["n"])
    odds = rows["likelihood_ratio"] * overall / (1 - overall)
    assert (odds / (1 + odds)).to_numpy() == pytest.approx(rows["risk"].to_numpy())


def test_copies_of_a_patient_add_no_precision_and_get_no_log_rank_test():
    once, twice = (compare(table, **FOLLOWED).tables for table in (COHORT, pd.concat([COHORT] * 2)))
    assert twice["risk_groups"]["ci_low"].to_numpy() == pytest.approx(
        once["risk_groups"]["ci_low"], rel=0.01
    )
    assert ["log_rank" in set(tables["tests"]["test"]) for tables in (once, twice)] == [True, False]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_figures_along_the_score_have_the_observed_rates(sign):
    table = PATIENTS.assign(image=sign * PATIENTS["image"])
    report = compare(table, score="image", lower_is_positive=sign < 0)
    positives = table.loc[table["truth"] == 1, "image"].to_numpy()
    cutoffs, sensitivity = report.plot("cutoffs").axes[0].lines[0].get_data()
    wanted = [np.mean(sign * positives >= sign * cutoff) for cutoff in cutoffs[::2]]
    assert np.append(1, sensitivity[1::2]) == pytest.approx([1, *wanted[1:]])
    x, y = report.plot("scores").axes[0].lines[1].get_data()
    assert y[1:-1:2] == pytest.approx(np.histogram(positives, x[::2])[0] / len(positives))


def test_validation_sizes_are_those_of_riley_s_formulas():
    """The exact sizes are from a separate solution of pmvalsampsize's examples."""
    widths = {"width": 0.1, "oe_width": 0.2, "slope_width": 0.2}
    rows = sample_size(auc=0.8, prevalence=0.2, **widths).tables["size"]
    assert rows["criterion"].tolist() == ["auc", "observed_expected", "calibration_slope"]
    assert rows["exact_cases"].tolist() == pytest.approx([470.780929, 1541.695280, 2670.256258])
    assert rows["cases"].tolist() == [471, 1542, 2671]
    given = sample_size(auc=0.8, prevalence=0.2, cases=1542, **widths).tables["size"]
    assert given["width"][1] == pytest.approx(0.2, abs=1e-4)


def test_a_linear_predictor_that_contradicts_the_prevalence_gets_a_warning():
    report = sample_size(prevalence=0.018, slope_width=0.2, linear_predictor=[-5, 2.5])
    assert report.tables["size"]["exact_cases"].item() == pytest.approx(4553.709952)
    assert "mean risk of 0.0523" in report.warnings[0]


def test_several_statuses_may_be_censored():
    status = COHORT["status"].mask((COHORT["status"] == 0) & (COHORT.index % 2 == 0), 9)
    found = compare(COHORT.assign(status=status), censored=[0, 9], **FOLLOWED).tables["risk_groups"]
    pd.testing.assert_frame_equal(found, compare(COHORT, **FOLLOWED).tables["risk_groups"])
