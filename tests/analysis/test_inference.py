"""Which method gives each interval and test, and whether the report names it truly."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score
from statsmodels.stats.proportion import proportion_confint

import rocstrata
from rocstrata import InputError, compare, estimate, load_example
from rocstrata.measures.precision import jackknife_bias

CASES = Path(__file__).parents[1] / "cases"


def only(report, table):
    (row,) = report.tables[table].to_dict("records")
    return row


def limits(row):
    return row["ci_low"], row["ci_high"]


def two_models(rng, negatives, positives, shifts):
    truth = np.repeat([0, 1], [negatives, positives])
    common = rng.normal(size=len(truth))
    return truth, *(common + rng.normal(size=len(truth)) + shift * truth for shift in shifts)


def delong(truth, *scores):
    """The areas and their covariance, from every pair of cases."""
    wins = np.array([np.sign(s[truth == 1, None] - s[truth == 0]) / 2 + 0.5 for s in scores])
    covariance = sum(np.cov(wins.mean(axis=k)) / wins.shape[3 - k] for k in (1, 2))
    return wins.mean(axis=(1, 2)), covariance


def delong_pvalue(*data):
    areas, covariance = delong(*data)
    z = (areas[0] - areas[1]) / np.sqrt([1, -1] @ covariance @ [1, -1])
    return 2 * stats.norm.sf(abs(z))


def test_ordinary_data_get_delongs_interval_and_test(rng):
    truth, x, y = two_models(rng, 300, 300, (1.8, 1.6))
    report = compare({"truth": truth, "a_score": x, "b_score": y}, model="empirical")
    areas, covariance = delong(truth, x, y)
    wanted = stats.norm.interval(0.95, areas[0], np.sqrt(covariance[0, 0]))
    assert limits(report.tables["estimates"].iloc[0]) == pytest.approx(wanted, abs=1e-12)
    pair = only(report, "comparisons")
    assert pair["pvalue"] == pair["pvalue_classical"] == pytest.approx(delong_pvalue(truth, x, y))
    assert pair["inference"] == "classical"
    assert "own" not in report.methods
    assert not report.warnings


@pytest.mark.parametrize(("positives", "basis"), [(50, "classical"), (49, "small-sample")])
def test_the_rule_is_ten_errors(positives, basis):
    truth = np.repeat([0, 1], [100, positives])
    # Each positive lies above 79 or 81 of the 100 negatives, and the last one above 80.
    places = np.append(np.resize([78.5, 80.5], positives // 2 * 2), [79.5] * (positives % 2))
    report = compare(
        {"truth": truth, "score": np.append(np.arange(100), places)}, model="empirical"
    )
    row = only(report, "estimates")
    assert (row["estimate"], row["inference"]) == (pytest.approx(0.8), basis)


def test_with_few_errors_our_test_is_named_and_delongs_stands_beside_it():
    report = compare(CASES / "few_errors.csv", model="empirical")
    pair = only(report, "comparisons")
    assert pair["inference"] == "small-sample"
    assert (round(pair["pvalue"], 3), round(pair["pvalue_classical"], 4)) == (0.291, 0.0096)
    text = " ".join(report.render().split())
    assert "Small-sample form of DeLong's test. [a] Small-sample method." in text
    assert "The classical test gives p = 0.010." in text
    assert "compared using a small-sample form of DeLong's test" in report.methods
    assert "the classical test disagree" in report.warnings[0]
    classical = compare(CASES / "few_errors.csv", model="empirical", inference="classical")
    assert only(classical, "comparisons")["pvalue"] == pair["pvalue_classical"]
    assert not classical.warnings


def test_the_methods_cite_only_what_was_used():
    patients = load_example("diagnosis").query("split == 'test'")
    point = compare(patients, measure="sensitivity@0.9", model="empirical").methods
    assert "DeLong" not in point
    assert "No results were missing" in point
    readings = load_example("readers")
    ours, hillis = (
        rocstrata.reader_study(readings, inference=choice).methods
        for choice in ("small-sample", "classical")
    )
    assert "t intervals (Hillis 2007)" in hillis
    assert "t intervals (Hillis 2007)" not in ours
    assert "were small-sample intervals" in ours


def test_a_floored_interaction_test_is_not_called_walds():
    patients = load_example("diagnosis").query("split == 'test'")
    for choice in ("classical", "small-sample"):
        report = compare(patients, by="site", model="empirical", inference=choice)
        is_adapted = "Wald test of interaction" not in report.methods
        has_floor = "a lower bound on each variance" in report.render("markdown", full=True)
        assert is_adapted == has_floor == (choice == "small-sample")


def test_large_clusters_have_the_width_of_their_sites_spread():
    report = compare(CASES / "large_clusters.csv", cluster="site", model="empirical")
    assert sorted(np.abs(limits(only(report, "comparisons")))) == pytest.approx(
        (0.037, 0.049), abs=0.001
    )


def test_random_splits_count_each_case_once():
    report = compare(CASES / "random_splits.csv", model="empirical")
    first = report.tables["estimates"].iloc[0]
    assert (first["n_positive"], first["n_negative"]) == (117, 445)
    assert "refitted on random splits" in report.methods
    assert not any("fewer than 20" in note for note in report.notes)


def test_few_clusters_are_not_called_few_cases():
    report = compare(CASES / "six_clusters.csv")
    assert "only 6 clusters" in report.warnings[0]
    assert not any("fewer than 20 cases" in note for note in report.notes)


def test_seeds_of_unequal_spread_have_welchs_degrees_of_freedom(rng):
    truth, noise = np.repeat([0, 1], 20_000), rng.normal(size=40_000)
    shifts = {"steady": (1.0, 1.02, 1.04), "wild": (0.4, 1.0, 1.7)}
    table = pd.concat(
        pd.DataFrame(
            {"case": np.arange(40_000), "truth": truth, "score": noise + shift * truth}
        ).assign(model=name, seed=seed)
        for name, own in shifts.items()
        for seed, shift in enumerate(own)
    )
    report = compare(table, model="empirical")
    areas = [
        [estimate(truth, noise + s * truth, model="empirical").value for s in own]
        for own in shifts.values()
    ]
    welch = stats.ttest_ind(*areas, equal_var=False)
    pair = only(report, "comparisons")
    assert (pair["df"], pair["pvalue"]) == pytest.approx((welch.df, welch.pvalue), rel=1e-3)


def test_the_bias_of_average_precision_is_the_jackknifes(rng):
    truth = rng.random(60) < 0.2
    score = np.round(rng.normal(size=60) + truth, 1)
    whole = average_precision_score(truth, score)
    rest = [average_precision_score(np.delete(truth, i), np.delete(score, i)) for i in range(60)]
    place = np.unique(score, return_inverse=True)[1]
    table = np.array([np.bincount(place, side) for side in (~truth, truth)])
    assert jackknife_bias(table) == pytest.approx(59 * (np.mean(rest) - whole))


def test_a_macro_average_precision_holds_its_corrected_value(rng):
    truths = rng.random((1000, 10)) < 0.012
    scores = expit(rng.normal(size=truths.shape) + 1.5 * truths)
    rows = compare({"truth": truths * 1, "score": scores}, measure="average_precision").tables
    row = rows["estimates"].query("task == 'macro'").iloc[0]
    assert row["estimate"] == pytest.approx(average_precision_score(truths, scores))
    assert row["ci_low"] < row["estimate_corrected"] < row["estimate"] <= row["ci_high"]


def test_a_fit_that_does_not_fit_gives_way_unless_it_was_chosen():
    report = compare(CASES / "misfit.csv")
    assert "0.894" in report.findings[0]
    assert "did not fit" in report.findings[1]
    assert "0.860" in compare(CASES / "misfit.csv", model="binormal").findings[0]


def test_the_same_calls_give_an_interval_of_some_width():
    rows = compare(CASES / "same_calls.csv", threshold=0.5).tables["operating_comparisons"]
    row = rows.query("measure == 'f1'").iloc[0]
    assert row["ci_low"] < -0.03
    assert row["ci_high"] > 0.03


def test_equal_weights_are_no_weights():
    found = [
        compare(CASES / "weights_of_one.csv", weight=weight, threshold=0.5, model="empirical")
        .tables["proportion_comparisons"]["pvalue"]
        .tolist()
        for weight in ("w", "none")
    ]
    assert found[0] == found[1]
    assert 0.342 in np.round(found[0], 3)


def test_a_weighted_table_has_the_files_weights_and_its_cases():
    table = {"truth": [0, 0, 0, 1, 1, 1], "score": [1, 2, 5, 3, 6, 7], "w": [9, 9, 3, 2, 4, 5]}
    row = only(compare(table, weight="w", threshold=4), "cutoff_counts")
    assert [row[cell] for cell in ("tp", "fp", "fn", "tn", "tp_cases")] == [9, 3, 2, 18, 2]


def test_a_case_control_sample_has_a_predictive_value_as_narrow_as_its_error(rng):
    truth = np.repeat([0, 1], [600, 300])
    score, weight = rng.normal(size=900) + 1.5 * truth, np.where(truth, 1, 10)
    found = estimate(truth, score, "npv", threshold=0.75, weight=weight)
    assert np.ptp(found.confidence_interval()) == pytest.approx(3.92 * found.se, rel=0.05)


def test_unequal_clusters_give_a_proportion_fewer_degrees_of_freedom(rng):
    cluster = np.repeat(np.arange(24), [100] * 4 + [3] * 20)
    score = rng.normal(size=24)[cluster] + rng.normal(size=460)
    found = estimate(np.ones(460), score, "sensitivity", threshold=0, cluster=cluster)
    size = found.value * (1 - found.value) / found.se**2
    size *= (1.96 / stats.t.ppf(0.975, 460**2 / (4 * 100**2 + 20 * 9) - 1)) ** 2
    wanted = proportion_confint(found.value * size, size, method="wilson")
    assert found.confidence_interval() == pytest.approx(wanted, abs=1e-3)


def test_a_ratio_lies_inside_its_interval():
    chosen = compare(CASES / "empty_cell_ratio.csv", threshold="youden").tables["thresholds"]
    typed = [f"{row.condition}={row.threshold}" for row in chosen.itertuples()]
    rows = compare(CASES / "empty_cell_ratio.csv", threshold=typed).tables
    ratios = rows["operating_comparisons"].dropna(subset="ratio")
    assert np.isinf(ratios["ratio"]).any()
    assert ratios["ratio"].between(ratios["ratio_low"], ratios["ratio_high"]).all()


def test_a_point_at_the_edge_of_a_fit_has_an_interval():
    report = compare(CASES / "no_interval.csv", measure="sensitivity@0.8", model="proper")
    assert (report.tables["estimates"]["ci_low"] < 1).all()


def test_certain_risks_do_not_decide_a_slope():
    row = only(compare(CASES / "forest_votes.csv", measure="calibration_slope"), "estimates")
    assert row["estimate"] == pytest.approx(0.981, abs=0.0005)
    assert "without 181 risks" in row["reason"]


def test_a_tied_cutoff_is_named():
    report = compare(CASES / "tied_youden.csv", threshold="youden")
    assert any("cut-off 3 is as good as 2" in note for note in report.notes)


def test_the_intercept_of_a_knn_model_makes_its_risks_sum_to_the_events(rng):
    risk = rng.binomial(5, expit(3 * rng.normal(size=500))) / 5
    truth = rng.random(500) < 0.1 + 0.6 * risk
    shift = estimate(truth, risk, "calibration_intercept").value
    assert expit(logit(risk.clip(1e-6, 1 - 1e-6)) + shift).sum() == pytest.approx(truth.sum())


def test_readers_likelihood_ratios_meet_a_margin_as_a_ratio():
    options = {"measure": "lr_positive", "threshold": 3, "margin": 0.2, "reference": "unaided"}
    pair = only(rocstrata.reader_study(load_example("readers"), **options), "comparisons")
    assert pair["ratio"] == pytest.approx(pair["estimate_x"] / pair["estimate_y"])
    t = np.log(pair["ratio"] / 0.8) / pair["se_log"]
    assert pair["pvalue"] == pytest.approx(stats.t.sf(t, pair["df"]))


def test_blanks_are_checked_at_a_cutoff_too():
    report = compare(CASES / "blank_when_unsure.csv", model="empirical", threshold=0.5)
    checked = report.tables["operating_shared_cases"]
    assert checked["measure"].tolist() == ["sensitivity", "specificity"]
    assert report.tables["proportion_comparisons"]["design"].tolist() == ["paired"] * 2


def test_a_margin_without_a_reference_is_a_question(pair):
    table = dict(zip(("truth", "new_score", "old_score"), pair, strict=True))
    for asked in ({"margin": 0.05}, {"alternative": "greater"}, {"co_primary": True}):
        with pytest.raises(rocstrata.InputError, match='reference="old_score"'):
            compare(table, **asked)
    assert not compare(table, margin=0.05, inference="classical", reference="old_score").warnings


def test_an_interval_that_disagrees_with_its_adjusted_p_is_explained():
    options = {"reliability": "none", "model": "empirical", "inference": "classical"}
    report = compare(load_example("models"), adjust="bonferroni", **options)
    rows, text = report.tables["comparisons"], report.render(table="differences")
    assert ((rows["pvalue"] < 0.05) & (rows["pvalue_adjusted"] > 0.05)).any()
    assert "P-values, but not intervals, are adjusted" in " ".join(text.split())


def test_an_empty_column_of_groups_is_refused(pair):
    with pytest.raises(InputError, match="'site'"):
        compare({"truth": pair[0], "score": pair[1], "site": [None] * 160}, by="site")


def test_the_main_job_opens_with_the_matrix(run):
    screen = run("compare", "-", stdin=run("example").out).out
    assert "P-values for differences in A_z between strata" in screen
    assert "Reference" not in screen
