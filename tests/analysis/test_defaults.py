"""The defaults for two models, against the simulated cases' known results and plain formulas."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import log_loss, roc_auc_score

import rocstrata
from rocstrata import compare, compare_auc, compare_scores, estimate

CASES = Path(__file__).parents[1] / "cases"


def tables_of(name, **options):
    return compare(CASES / f"{name}.csv", **options).tables


def delong_variance(truth, *scores):
    """Of one area, or of the difference of two, from every pair of a negative and a positive."""
    signs = [np.sign(s[truth == 1, None] - s[truth == 0]) / 2 for s in map(np.asarray, scores)]
    wins = signs[0] - sum(signs[1:])
    return sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))


def two_models(rng, size, shift=1.4):
    truth, common = np.arange(size) % 2, rng.normal(size=size)
    a, b = (common + rng.normal(size=(2, size))) / 2**0.5 + shift * truth
    return pd.DataFrame({"truth": truth, "a": a, "b": b})


@pytest.mark.parametrize("blanks", [0, 40])
def test_the_difference_of_two_models_is_that_of_their_printed_areas(blanks, rng):
    table = two_models(rng, 240)
    table.loc[: blanks - 1, "b"] = np.nan
    report = compare(table)
    areas, pair = report.tables["estimates"]["estimate"], report.tables["comparisons"].iloc[0]
    assert pair["difference"] == pytest.approx(areas[0] - areas[1], abs=1e-12)
    assert pair["method"] == ("bivariate" if blanks else "influence")
    assert "Joint" not in report.render()


def test_rockits_paired_test_is_there_on_request(rng):
    table = two_models(rng, 300)
    joint = rocstrata.fit_bivariate(table["truth"], table["a"], table["b"])
    variance = joint.se_x**2 + joint.se_y**2 - 2 * joint.correlation * joint.se_x * joint.se_y
    pvalue = 2 * stats.norm.sf(abs(joint.auc_x - joint.auc_y) / variance**0.5)
    assert compare_auc(*table.T.values).pvalue == pytest.approx(pvalue)
    assert compare(table, pairing="joint").tables["comparisons"]["pvalue"][0] == pytest.approx(
        pvalue
    )


def test_a_model_that_skips_hard_cases_does_not_win():
    report = compare(CASES / "hard_blanks.csv")
    pair = report.tables["comparisons"].iloc[0]
    assert report.tables["estimates"]["n"].tolist() == [476, 476]
    assert abs(pair["difference"]) == pytest.approx(0.015, abs=0.001)
    assert pair["pvalue"] > 0.05
    assert report.tables["all_cases"]["method"].tolist() == ["bivariate"]
    assert "Only shared cases were compared" in report.render()
    assert not report.warnings


def test_arrays_take_the_shared_cases_too_and_an_option_wins():
    table = pd.read_csv(CASES / "hard_blanks.csv")
    both = table.dropna()
    areas = [roc_auc_score(both["truth"], both[name]) for name in ("model_a", "model_b")]
    result = compare_scores(*table.T.values, model="empirical")
    assert (result.n_shared, result.difference) == (476, pytest.approx(areas[0] - areas[1]))
    forced = compare(table, pairing="joint")
    assert forced.tables["comparisons"]["pvalue"][0] < 0.001
    assert forced.warnings


def test_blanks_among_one_class_are_checked_too(rng):
    table = two_models(rng, 400)
    table["b"] = table["b"].mask((table["truth"] == 1) & (table["a"] + table["b"] < 1.5))
    assert compare(table).tables["comparisons"]["n_x_only"][0] == 0


def test_models_with_few_cases_in_common_are_compared_pair_by_pair(rng):
    table = two_models(rng, 600)
    table["c"], third = table["a"] + rng.normal(size=600), np.arange(600) // 200
    for number, name in enumerate("abc"):
        table.loc[third == number, name] = np.nan
    pairs = compare(table, pairing="shared", model="empirical").tables["comparisons"]
    both = table[third == 2]
    assert pairs["n_shared"].tolist() == [200] * 3
    assert pairs["estimate_x"][0] == pytest.approx(roc_auc_score(both["truth"], both["a"]))


@pytest.mark.parametrize("column", ["patient", "seed", "finding"])
def test_clusters_runs_and_findings_have_the_empirical_area(column, rng):
    parts = [two_models(rng, 100).assign(case=np.arange(100), **{column: n}) for n in range(2)]
    table = pd.concat(parts)
    area = np.mean([roc_auc_score(part["truth"], part["a"]) for part in parts])
    if column == "patient":
        table = table.assign(patient=table["case"]).drop(columns="case")
        area = roc_auc_score(table["truth"], table["a"])
    assert compare(table).tables["estimates"]["estimate"][0] == pytest.approx(area)


def test_a_useless_score_with_a_floor_has_the_area_of_chance():
    report, table = compare(CASES / "floor_fit.csv"), pd.read_csv(CASES / "floor_fit.csv")
    assert report.tables["estimates"]["estimate"].round(3).tolist() == [0.501, 0.513]
    assert report.tables["comparisons"]["pvalue"][0] > 0.5
    assert "mostly extrapolated" in " ".join(report.render().split())
    assert not report.warnings
    assert rocstrata.fit_curves(table).tables["estimates"]["auc"][0] == pytest.approx(
        0.501, abs=5e-4
    )
    assert estimate(table["label"], table["alarm_score"]).value == pytest.approx(0.501, abs=5e-4)


def test_only_the_stratum_with_an_extrapolated_fit_is_empirical(rng):
    floor = pd.read_csv(CASES / "floor_fit.csv")
    floor = pd.DataFrame({"truth": floor["label"], "a": floor["alarm_score"], "r": 0.87})
    table = pd.concat([floor, two_models(rng, 1500).drop(columns="b").assign(r=0.97)])
    rows = compare(table).tables["estimates"].set_index("group")
    assert rows["estimate"]["0.85-0.90"] == pytest.approx(roc_auc_score(floor["truth"], floor["a"]))
    assert np.isnan(rows["a"]["0.85-0.90"])
    assert np.isfinite(rows["a"]["0.95-1.00"])


def test_a_degenerate_fit_beside_a_regular_one_makes_both_empirical(rng):
    table = two_models(rng, 60).round()
    table["b"] = np.where(table["b"] > 0, 5, 2)
    areas = compare(table, score=["a", "b"]).tables["estimates"]["estimate"]
    assert areas.tolist() == pytest.approx([roc_auc_score(table["truth"], table[s]) for s in "ab"])


@pytest.mark.parametrize("folds", [3, 10])
def test_folds_multiply_the_variance(folds, rng):
    table = two_models(rng, 1200).assign(fold=np.arange(1200) // 2 % folds)
    tables, factor = compare(table, model="empirical").tables, 1 + folds / (folds - 1)
    variances = [delong_variance(table["truth"], *(table[s] for s in own)) for own in ("a", "ab")]
    errors = tables["estimates"]["se"][0], tables["comparisons"]["se"][0]
    assert errors == pytest.approx(np.sqrt(factor * np.array(variances)))


def test_repeats_earn_no_smaller_variance(rng):
    design = {"case": np.arange(600), "fold": np.arange(600) // 2 % 5}
    repeats = [two_models(rng, 600).assign(repeat=number, **design) for number in range(8)]
    of_one = np.mean([delong_variance(r["truth"], r["a"], r["b"]) for r in repeats])
    se = compare(pd.concat(repeats)).tables["comparisons"]["se"][0]
    assert 1 - 1e-9 < se / np.sqrt(2.25 * of_one) < 1.05


def test_random_splits_count_as_one_cross_validation(rng):
    table = two_models(rng, 500).assign(case=np.arange(500))
    splits = [table.sample(100, random_state=n).assign(repeat=n) for n in range(30)]
    k = pd.concat(splits)["case"].nunique() / 100
    of_one = np.mean([delong_variance(s["truth"], s["a"], s["b"]) for s in splits])
    se = compare(pd.concat(splits)).tables["comparisons"]["se"][0]
    assert 1 - 1e-9 < se / np.sqrt((1 / k + 1 / (k - 1)) * of_one) < 1.03


def test_the_mean_over_folds_leads_where_scores_shift_between_them():
    report, table = compare(CASES / "fold_offsets.csv"), pd.read_csv(CASES / "fold_offsets.csv")
    areas = [roc_auc_score(own["truth"], own["model_a"]) for _, own in table.groupby("fold")]
    assert report.tables["estimates"]["estimate"][0] == pytest.approx(np.mean(areas))
    assert "averaged over the folds" in report.render()


@pytest.mark.parametrize("repeats", [10, 1])
def test_one_score_per_fold_gets_the_corrected_t_test(repeats):
    table = pd.read_csv(CASES / "fold_scores.csv").query(f"repeat < {repeats}")
    wide = table.pivot(index=["repeat", "fold"], columns="pipeline", values="auc")
    gaps = wide["forest"] - wide["knn"]
    se = np.sqrt((1 / 5 + 1 / 4) * gaps.var())
    table = table.sample(frac=1, random_state=0).drop(columns=["repeat"] * (repeats == 1))
    report = compare(table, value="auc", condition="pipeline")
    pair = report.tables["comparisons"].iloc[0]
    assert (abs(pair["difference"]), pair["se"]) == pytest.approx((abs(gaps.mean()), se))
    assert pair["pvalue"] == pytest.approx(2 * stats.t.sf(abs(gaps.mean()) / se, len(gaps) - 1))
    assert not report.warnings
    if repeats == 10:
        assert (round(gaps.mean(), 4), round(se, 4)) == (0.0312, 0.0277)


def test_a_chosen_cutoff_leads_with_corrected_values(rng):
    table = two_models(rng, 100)
    report = compare(table, score="a", threshold="youden")
    cut = report.tables["thresholds"].iloc[0]
    points = report.tables["operating_points"].set_index("measure")
    called = table["a"] >= cut["threshold"]
    apparent = called[table["truth"] == 1].mean()
    sensitivity, specificity = points["estimate"][["sensitivity", "specificity"]]
    assert 0.005 < apparent - sensitivity < 0.06
    assert sensitivity == pytest.approx(cut["sensitivity_corrected"])
    assert points["estimate"]["ppv"] == pytest.approx(sensitivity / (sensitivity + 1 - specificity))
    # Wilson's limits are the two shares from which the estimate lies 1.96 standard errors.
    ends = points.loc["sensitivity", ["ci_low", "ci_high"]].to_numpy(float)
    distances = (sensitivity - ends) / np.sqrt(ends * (1 - ends) / 50)
    assert distances == pytest.approx([1.96, -1.96], abs=1e-4)
    assert not report.warnings


def partial_area(truth, score):
    """To an FPF of 0.4, from McClish's form of it."""
    return 0.08 + (2 * roc_auc_score(truth, score, max_fpr=0.4) - 1) * 0.32


@pytest.mark.parametrize(
    ("options", "value_of", "scale", "by_class"),
    [
        ({"measure": "log_loss"}, log_loss, np.log, False),
        (
            {"measure": "partial_auc@0.4", "model": "empirical"},
            partial_area,
            lambda area: logit(area / 0.4),
            True,
        ),
    ],
)
def test_the_jackknife_is_that_of_leaving_each_case_out(options, value_of, scale, by_class, rng):
    truth, *scores = two_models(rng, 40).T.values
    scores, changes = expit(2 * np.round(scores, 1) - 1.4), []
    groups = truth if by_class else np.zeros(40)
    for score in scores:
        without = [value_of(np.delete(truth, i), np.delete(score, i)) for i in range(40)]
        by_group = pd.Series(scale(np.array(without))).groupby(groups)
        changes.append(by_group.transform(lambda u: (u - u.mean()) * (1 - 1 / len(u)) ** 0.5))
    u = changes[0] - changes[1]
    df = min(2 * (u @ u) ** 2 / ((u**2 - (u**2).mean()) ** 2).sum(), 39)
    gap = scale(value_of(truth, scores[0])) - scale(value_of(truth, scores[1]))
    result = compare_scores(truth, *scores, **options)
    assert result.df == pytest.approx(df)
    assert result.pvalue == pytest.approx(2 * stats.t.sf(abs(gap) / (u @ u) ** 0.5, df))


@pytest.mark.parametrize("measure", ["partial_auc@0.1", "ece@10", "ici"])
def test_where_no_test_holds_there_is_the_estimate_and_the_reason(measure, rng):
    risks = expit(rng.normal(size=80))
    table = {"truth": rng.random(80) < risks, "a": risks, "b": expit(logit(risks) + rng.random(80))}
    pair = compare(table, measure=measure).tables["comparisons"].iloc[0]
    assert np.isfinite(pair["difference"])
    assert np.isnan(pair["pvalue"])
    assert "fewer than 5 negative" in pair["reason"] or "near 0" in pair["reason"]
    assert np.isnan(compare_scores(*table.values(), measure).pvalue)
    assert 0 < compare_scores(*table.values(), measure, inference="classical").pvalue < 1


def test_one_rare_finding_does_not_keep_a_large_study_from_delongs_method(rng):
    truth = rng.random((4000, 10)) < np.r_[0.01, np.full(9, 0.03)]
    x, y = rng.normal(size=(2, *truth.shape)) + 1.3 * truth
    assert estimate(truth[:, 0], x[:, 0], model="empirical").errors < 10
    assert compare_scores(truth, x, y).inference == "classical"
    few = truth & (np.arange(4000)[:, None] < [1000, *[4000] * 9])
    assert compare_scores(few[:, :2], x[:, :2], y[:, :2]).inference == "small-sample"


def test_two_perfect_models_are_not_shown_non_inferior():
    options = {"measure": "average_precision", "reference": "b", "margin": 0.05}
    pair = tables_of("zero_width", **options)["comparisons"].iloc[0]
    assert pair["ci_low"] < -0.05
    assert not pair["noninferior"]


def test_a_kappa_without_calls_has_no_interval():
    options = {"verification": "a:0.5", "score": "c", "threshold": 0.9, "by": "sex"}
    rows = tables_of("kappa_zero", measure="kappa", **options)["estimates"].set_index("group")
    assert rows.loc["M", ["ci_low", "ci_high"]].isna().all()
    assert "no interval" in rows["reason"]["M"]


def test_the_curve_of_several_seeds_has_their_mean_area():
    table = pd.read_csv(CASES / "seed_curves.csv").query("model == 'A'")
    area = np.mean([roc_auc_score(own["label"], own["score"]) for _, own in table.groupby("seed")])
    lines = compare(CASES / "seed_curves.csv", reference="A").plot("roc").axes[0].lines
    curve = next(line for line in lines if len(line.get_xdata()) > 10)
    assert np.trapezoid(curve.get_ydata(), curve.get_xdata()) == pytest.approx(area, abs=0.001)


def test_the_mean_over_sets_leads_where_they_share_their_negatives():
    tables = tables_of("ood_sets", by="dataset", shared="negatives", score=["msp", "energy"])
    for group in ("all", "mean"):
        rows = tables["estimates"].query(f"group == '{group}'")
        assert rows["estimate"].round(3).tolist() == [0.851, 0.921]
    assert tables["comparisons"]["difference"][0] == pytest.approx(-0.070, abs=0.001)


@pytest.mark.parametrize("measure", ["failure_auc", "aurc"])
def test_a_reversed_confidence_is_named(measure):
    options = {"confidence": "mutual_info", "measure": measure}
    (warning,) = compare(CASES / "reversed_confidence.csv", **options).warnings
    assert "--lower-for" in warning
    assert not compare(
        CASES / "reversed_confidence.csv", lower_for="mutual_info", **options
    ).warnings


def test_no_share_is_printed_as_nan(run):
    text = run("compare", CASES / "nan_percent.csv", "--measure", "calibration_slope", "--full").out
    assert " 24 " in text
    assert "nan%" not in text


def test_a_margin_gives_no_verdict_on_a_measure_whose_best_value_is_in_the_middle(rng):
    table = two_models(rng, 200)
    table[["a", "b"]] = expit(table[["a", "b"]] - 0.7)
    options = {"measure": "calibration_slope", "margin": 0.5, "reference": "b"}
    pair = compare(table, **options).tables["comparisons"].iloc[0]
    assert np.isnan(pair["pvalue"])
    assert pair["ci_low"] < pair["difference"] < pair["ci_high"]


def test_with_reliability_strata_only_comparisons_of_models_allow_for_folds(rng):
    table = two_models(rng, 1200).assign(fold=np.arange(1200) // 2 % 5, r=rng.uniform(0.9, 1, 1200))
    tables = compare(table, model="empirical").tables
    whole = tables["estimates"].query("group == 'all'").iloc[0]
    pair = tables["comparisons"].query("family == 'conditions'").iloc[0]
    assert whole["se"] ** 2 == pytest.approx(delong_variance(table["truth"], table["a"]))
    assert pair["se"] ** 2 == pytest.approx(2.25 * delong_variance(*table.iloc[:, :3].T.values))


@pytest.mark.parametrize("column", ["finding", "seed", "site"])
def test_hard_blanks_are_found_within_a_finding_a_run_or_a_group(column, rng):
    parts = []
    for number in range(3):
        part = two_models(rng, 400).assign(case=np.arange(400), **{column: f"no{number}"})
        is_hard = (part["a"] + part["b"] - 1.4) * (part["truth"] - 0.5) < 0
        if column == "seed" or number == 0:
            part["b"] = part["b"].mask(is_hard & (rng.random(400) < 0.8))
        parts.append(part.assign(case=part["case"] + 400 * number * (column == "site")))
    options = {"site": {"by": "site"}, "seed": {"iteration": "seed"}}.get(column, {})
    report = compare(pd.concat(parts), model="empirical", **options)
    shared = [part.dropna() for part in parts]
    if column == "site":
        shared = [pd.concat(shared)]
    area = np.mean([roc_auc_score(part["truth"], part["a"]) for part in shared])
    assert report.tables["comparisons"]["estimate_x"][0] == pytest.approx(area)
    assert "refitted" not in report.methods


def test_a_model_that_is_perfect_in_every_fold_has_a_t_test(rng):
    scores = {"perfect": np.ones(10), "other": rng.uniform(0.9, 1, 10)}
    table = pd.DataFrame(scores).reset_index(names="fold").melt("fold", None, "model", "auc")
    tables, gaps = compare(table, value="auc", condition="model").tables, 1 - scores["other"]
    t = gaps.mean() / np.sqrt((1 / 10 + 1 / 9) * gaps.var(ddof=1))
    assert tables["comparisons"]["pvalue"][0] == pytest.approx(2 * stats.t.sf(t, 9))
    assert tables["estimates"]["ci_high"].max() <= 1
