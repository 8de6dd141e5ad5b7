"""Cut-offs, calibration, subgroups and covariates."""

import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix, roc_curve

from rocstrata import InputError, compare, compare_scores, load_example
from rocstrata.roc.permutation import paired_statistic, unpaired_statistic


@pytest.fixture
def study():
    return load_example("diagnosis")


@pytest.fixture
def cases(study):
    return study.query("split == 'test'").drop(columns="split")


@pytest.mark.parametrize("rule", ["youden", "sensitivity=0.9", "specificity=0.9"])
def test_a_cutoff_is_chosen_on_some_rows_and_judged_on_the_rest(rule, study, cases):
    tuning = study.query("split == 'val'")
    fpf, tpf, cuts = roc_curve(tuning["truth"], tuning["image"], drop_intermediate=False)
    cut = {
        "youden": cuts[np.argmax(tpf - fpf)],
        "sensitivity=0.9": cuts[tpf >= 0.9].max(),
        "specificity=0.9": cuts[fpf <= 0.1].min(),
    }[rule]
    report = compare(study, score="image", threshold=rule, choose_on="split=val")
    chosen, counts = (report.tables[name].iloc[0] for name in ("thresholds", "cutoff_counts"))
    assert (chosen["threshold"], chosen["n_chosen_on"], report.warnings) == (cut, 300, [])
    expected = confusion_matrix(cases["truth"], cases["image"] >= cut).ravel().tolist()
    assert counts[["tn", "fp", "fn", "tp"]].tolist() == expected


def test_a_cutoff_chosen_on_the_same_rows_is_corrected(cases):
    report = compare(cases, score="image", threshold="youden")
    row, (fpf, tpf, _) = report.tables["thresholds"].iloc[0], roc_curve(cases.truth, cases.image)
    optimism = 1 + (tpf - fpf).max() - row["sensitivity_corrected"] - row["specificity_corrected"]
    assert 0.005 < optimism < 0.05
    assert "optimism-corrected" in report.findings[1]


def test_each_condition_has_its_cutoff_and_the_prevalence_moves_predictive_values(cases):
    options = {"threshold": ["clinical=0.3", "image=0.2"], "prevalence": 0.05}
    rows = compare(cases, measure=["ppv", "net_benefit"], **options).tables["estimates"]
    called, truth = cases["image"] >= 0.2, cases["truth"] == 1
    hits, false = 0.05 * called[truth].mean(), 0.95 * called[~truth].mean()
    assert rows.query("condition == 'image'")["estimate"].tolist() == pytest.approx(
        [hits / (hits + false), hits - false * 0.2 / 0.8]
    )


@pytest.mark.parametrize("measure", ["calibration_intercept", "calibration_slope", "net_benefit"])
def test_risks_must_be_probabilities(measure, cases):
    with pytest.raises(InputError, match=rf"{measure}.*\[0, 1\]"):
        compare(
            cases.assign(image=100 * cases["image"]), score="image", measure=measure, threshold=0.2
        )


def test_risks_of_exactly_0_are_noted(cases):
    report = compare(cases.assign(image=cases["image"].round(2)), measure="calibration_slope")
    assert report.tables["estimates"]["estimate"].notna().all()
    assert "exactly 0 or 1" in report.tables["estimates"]["reason"].iloc[-1]


def test_the_interaction_is_the_difference_of_differences(cases):
    table = cases.assign(age=cases["age"].mask(cases.index % 20 == 0))
    tables = compare(table, by=["age:60", "site"], measure="brier").tables
    ages = tables["estimates"].query("factor == 'age' and condition == 'image'")
    assert ages["n"].tolist() == [(table["age"] < 60).sum(), (table["age"] >= 60).sum(), 30]
    young, old = (
        compare_scores(t["truth"], t["clinical"], t["image"], "brier")
        for t in (table[table["age"] < 60], table[table["age"] >= 60])
    )
    z = (young.difference - old.difference) / np.hypot(young.se, old.se)
    row = tables["tests"].query("test == 'interaction' and factor == 'age'")
    assert row["pvalue"].item() == pytest.approx(2 * stats.norm.sf(abs(z)), abs=0.01)


def test_a_small_group_in_which_the_models_agree_is_no_interaction():
    # A true gap of 0.1 leaves 15 cases without a disagreement one time in five.
    calls = [[1, 1]] * 15 + [[1, 1]] * 125 + [[1, 0]] * 15 + [[0, 0]] * 10
    found = pd.DataFrame(calls, columns=["a", "b"]).assign(truth=1, site=["x"] * 15 + ["y"] * 150)
    table = pd.concat([found, found.assign(truth=0, a=found["b"], b=found["a"])])
    tables = compare(table, score=["a", "b"], by="site", measure="sensitivity", threshold=1).tables
    assert tables["tests"].query("test == 'interaction'")["pvalue"].item() > 0.2


def test_an_infinite_likelihood_ratio_leaves_an_interaction_test(cases):
    top = cases.query("truth == 0").groupby("site")["image"].max().min()
    report = compare(
        cases, by="site", measure="lr_positive", threshold={"image": top + 1e-9, "clinical": 0.3}
    )
    assert np.isinf(report.tables["estimates"]["estimate"]).any()
    row = report.tables["tests"].query("test == 'interaction'")
    assert row["df"].item() == cases["site"].nunique() - 1
    assert 0 < row["pvalue"].item() < 1


def test_ratios_stay_ratios_beside_untested_groups_and_a_same_case_reliability():
    table = load_example("models").filter(regex="truth|bpnn|svm")
    options = {"measure": "lr_positive", "threshold": 0.5, "reliability_from": "same-cases"}
    report = compare(table, bins=[0.5, 0.8, 0.9], full=True, **options)
    rows = report.tables["comparisons"].query("family == 'strata'")
    assert rows["pvalue"].isna().any()
    tested = rows.dropna(subset="pvalue")
    assert tested["statistic"].tolist() == pytest.approx(np.log(tested["ratio"]) / tested["se_log"])


def test_a_cutoff_that_calls_no_case_positive():
    rows = compare(load_example("models"), threshold=2).tables["operating_comparisons"]
    assert set(rows["pvalue"].dropna()) == {1}


def test_covariate_analyses_use_ranks_alone(cases):
    plain, bent = (
        compare(t, score="image", along="age", adjust_for="age").tables
        for t in (cases, cases.assign(image=np.exp(5 * cases["image"])))
    )
    for name in ("smooth", "estimates", "tests"):
        pd.testing.assert_frame_equal(plain[name], bent[name])


def test_the_smooth_curve_finds_a_known_slope(rng):
    truth, x = rng.random(20_000) < 0.5, rng.random(20_000)
    table = {"truth": truth, "score": rng.normal(size=20_000) + 2 * x * truth - x, "x": x}
    curve = compare(table, score="score", along="x").tables["smooth"]
    assert curve["auc"].tolist() == pytest.approx(stats.norm.cdf(2**0.5 * curve["at"]), abs=0.02)


def test_a_score_that_only_knows_the_site_is_useless_once_adjusted(rng):
    site = rng.integers(3, size=3000)
    truth, score = rng.random(3000) < 0.1 + 0.3 * site, site + 0.5 * rng.normal(size=3000)
    table = {"truth": truth, "score": score, "site": site}
    plain, adjusted = compare(table, adjust_for="site").tables["estimates"]["estimate"]
    assert (plain > 0.7, adjusted) == (True, pytest.approx(0.5, abs=0.03))


def test_low_uncertainty_is_high_reliability(rng):
    truth, entropy = rng.random(900) < 0.5, rng.exponential(3, 900)
    table = {"truth": truth, "score": rng.normal(size=900) * entropy + truth, "entropy": entropy}
    areas = compare(table, uncertainty="entropy", bins=3).tables["estimates"]["auc"][:3]
    assert areas.is_monotonic_decreasing


def test_plain_compare_does_not_import_statsmodels():
    code = "import sys, rocstrata as r; r.compare(r.load_example()); print(*sys.modules)"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "rocstrata.roc" in found.stdout
    assert not {"statsmodels", "matplotlib", "sklearn"} & set(found.stdout.split())


def errors_at_each_rank(truth, score):
    ranks = stats.rankdata(score)
    return np.array([np.sum((ranks > k) != truth) for k in range(1, len(truth))])


def test_venkatramans_statistics_by_brute_force(pair):
    truth, x, y = pair[0] == 1, *pair[1:]
    gaps = errors_at_each_rank(truth, x) - errors_at_each_rank(truth, y)
    assert paired_statistic(truth, x, y) == np.abs(gaps).sum()
    first, curves = np.arange(160) < 70, []
    for rows in (first, ~first):
        own, score = truth[rows], x[rows]
        missed, cleared = (
            np.array([np.mean(score[side] <= cut) for cut in np.sort(score)])
            for side in (own, ~own)
        )
        curves.append(((missed + cleared) / 2, (missed + 1 - cleared) / 2))
    grid = np.union1d(curves[0][0], curves[1][0])
    grid = grid[grid >= max(curves[0][0][0], curves[1][0][0])]
    between = np.abs(np.interp(grid, *curves[0]) - np.interp(grid, *curves[1]))
    assert unpaired_statistic(truth, x, first) == pytest.approx(np.trapezoid(between, grid))


def test_within_a_tie_the_errors_are_their_mean_over_all_orders():
    truth, tied = np.array([0, 0, 1, 0, 1, 1], bool), np.array([1.0, 2, 2, 2, 2, 3])
    other, orders = np.array([3.0, 1, 6, 5, 2, 4]), []
    for places in combinations(range(1, 5), 2):
        arranged = np.isin(np.arange(6), [*places, 5])
        orders.append(errors_at_each_rank(arranged, np.arange(6)))
    gaps = np.mean(orders, axis=0) - errors_at_each_rank(truth, other)
    assert paired_statistic(truth, tied, other) == pytest.approx(np.abs(gaps).sum())


def test_permutations_see_crossing_curves_and_not_the_order_of_rows(rng):
    truth = np.tile([0, 1], 200)
    a, b = (
        np.round(2 * (rng.normal(size=400) * np.where(truth, *s) + 2 * truth))
        for s in ((3, 1), (1, 3))
    )
    table = pd.DataFrame({"truth": truth, "a": a, "b": b})
    first, second = (
        compare(t, permutations=200, model="empirical").tables for t in (table, table[::-1])
    )
    pd.testing.assert_frame_equal(first["tests"], second["tests"])
    curves = first["tests"].query("test == 'equal_curves'")
    assert curves["pvalue"].item() < 0.01 < first["comparisons"]["pvalue"].item()


def test_the_methods_name_no_permutation_test_that_could_not_run(pair):
    truth, x, y = pair
    table = {"truth": truth, "x": x, "y": y, "w": 1.0 + np.arange(len(truth)) % 3}
    report = compare(table, score=["x", "y"], weight="w", permutations=100, model="empirical")
    assert "Venkatraman" not in report.methods
    assert any("--permutations gave no test" in warning for warning in report.warnings)


def test_likelihood_ratios_without_a_test_are_still_compared_as_a_ratio(cases):
    report = compare(cases, score=["image", "clinical"], threshold=50)
    pairs = report.tables["operating_comparisons"].set_index("measure")
    assert pairs.loc["lr_negative", "ratio"] == 1
    assert np.isnan(pairs.loc["lr_negative", "pvalue"])


@pytest.mark.parametrize("is_lower", [False, True])
@pytest.mark.parametrize(("threshold", "is_off"), [(50, True), (-1, True), (0.3, False)])
def test_a_cutoff_outside_the_scores_gets_a_warning(threshold, is_off, is_lower, cases):
    cases = cases.assign(image=1 - cases["image"]) if is_lower else cases
    report = compare(cases, score="image", threshold=threshold, lower_is_positive=is_lower)
    assert ["outside the scores" in warning for warning in report.warnings] == [True] * is_off


def test_only_the_condition_on_another_scale_is_named(cases):
    cases = cases.assign(points=100 * cases["image"], baseline=0.2)
    report = compare(cases, score=["image", "points", "baseline"], threshold=30)
    (warning,) = (own for own in report.warnings if "outside the scores" in own)
    assert [name in warning for name in ("image", "points", "baseline")] == [True, False, False]
