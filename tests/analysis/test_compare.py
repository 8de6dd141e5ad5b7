import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

import rocstrata
from rocstrata import InputError, compare, compare_scores, fit_curves, load_example


@pytest.fixture(scope="module")
def strata():
    return load_example("strata")


@pytest.fixture(scope="module")
def report(strata):
    return compare(strata, threshold=0.5, filter=True)


def within(table, low, high):
    return table["o"].where(table["r"].between(low, high, inclusive="left"))


def test_the_summary_compares_with_the_last_stratum_that_can_be_tested(report):
    rows = report.tables["summary"].dropna(subset="pvalue")
    assert rows["group"].tolist() == ["0.95-1.00", "0.90-0.95", "0.85-0.90", "no neighbor"]
    assert set(rows["reference"]) == {"0.80-0.85"}


def test_strata_run_from_most_reliable_to_all(report, strata):
    estimates = report.tables["estimates"].set_index("group")
    assert estimates.index.tolist() == [
        "0.95-1.00",
        "0.90-0.95",
        "0.85-0.90",
        "0.80-0.85",
        "0.75-0.80",
        "below 0.75",
        "no neighbor",
        "all",
    ]
    assert estimates["share"][:-1].sum() == pytest.approx(1)
    assert (
        estimates["auc"]["0.85-0.90"]
        == rocstrata.fit_binormal(strata["truth"], within(strata, 0.85, 0.9)).auc
    )


def test_each_pair_is_compare_auc_and_families_are_adjusted_apart(strata):
    report = compare(strata, bins=[0.85, 0.9, 0.95], reliability_from="elsewhere")
    pairs = report.tables["comparisons"].set_index(["group_x", "group_y"])
    direct = rocstrata.compare_auc(
        strata["truth"], within(strata, 0.9, 0.95), within(strata, 0.85, 0.9)
    )
    assert pairs["pvalue"]["0.90-0.95", "0.85-0.90"] == direct.pvalue
    for (family, rows), size in zip(pairs.groupby("family"), (5, 10), strict=True):
        assert rows["pvalue_adjusted"].min() == pytest.approx(size * rows["pvalue"].min()), family


def test_a_stratum_against_all_allows_for_the_overlap(rng):
    truth = np.tile([0, 1], 2000)
    table = {
        "truth": truth,
        "score": rng.normal(size=4000) + truth,
        "half": np.arange(4000) // 2000,
    }
    pairs = compare(table, by="half").tables["comparisons"]
    # One half against the whole is the same question as one half against the other.
    assert pairs["design"].tolist() == ["unpaired", "nested", "nested"]
    assert pairs["se"][1] == pytest.approx(pairs["se"][0] / 2, rel=0.05)


def test_small_strata_show_an_estimate_but_no_test(strata):
    def tested(**options):
        return compare(strata, **options).tables["estimates"].set_index("group").loc["below 0.75"]

    assert (tested()["tested"], tested()["auc"], tested(min_cases=4)["tested"]) == (False, 1, True)


def test_trend_is_positive_where_reliable_cases_are_more_accurate(rng):
    truth, r = np.tile([0, 1], 500), rng.uniform(0.7, 1, 1000)
    tests = compare(
        {"truth": truth, "r": r, "o": rng.normal(size=1000) + truth * 8 * (r - 0.7)}
    ).tables["tests"]
    assert tests["test"].tolist() == ["homogeneity", "trend"]
    assert tests["statistic"][1] > 4


def test_quantile_bins(strata):
    assert np.ptp(compare(strata, bins=4).tables["estimates"]["n"][:4]) <= 2


def test_operating_points_and_their_comparisons(strata):
    report = compare(strata, bins=[0.85, 0.9, 0.95], threshold=0.5, reliability_from="elsewhere")
    points = report.tables["operating_points"].set_index(["group", "measure"])
    called = strata["truth"][strata["o"] >= 0.5]
    row = points.loc["all", "ppv"]
    assert (row["k"], row["n"]) == (called.sum(), len(called))
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(
        stats.binomtest(row["k"], row["n"]).proportion_ci(method="wilson")
    )
    first = report.tables["proportion_comparisons"].iloc[0]
    counts = [
        points.loc[(first[side], "sensitivity"), c] for side in ("group_x", "group_y") for c in "kn"
    ]
    assert first["pvalue"] == rocstrata.compare_proportions(*counts).pvalue


def test_paired_sensitivities_get_mcnemars_test(pair):
    truth, x, y = pair
    row = (
        compare({"truth": truth, "a": x, "b": y}, threshold=1)
        .tables["proportion_comparisons"]
        .iloc[0]
    )
    only_x, only_y = (int(((a >= 1) & (b < 1) & (truth == 1)).sum()) for a, b in ((x, y), (y, x)))
    assert row["pvalue_exact"] == pytest.approx(stats.binomtest(only_x, only_x + only_y).pvalue)


def test_filter_and_its_control_keep_as_many_cases(report, strata):
    rows = report.tables["filter"].set_index(["cut", "filter"]).loc["r ≥ 0.90"]
    by_r = strata[strata["r"] >= 0.9]
    by_confidence = strata.loc[(strata["o"] - 0.5).abs().nlargest(len(by_r)).index]
    for name, kept in (("reliability", by_r), ("confidence", by_confidence)):
        assert rows["auc"][name] == rocstrata.fit_binormal(kept["truth"], kept["o"]).auc


def test_models_with_their_own_reliability():
    models = load_example("models")
    tables = compare(models, bins=[0.95], reference="svm", pairing="joint", fold="none").tables
    pairs = tables["comparisons"].query("condition_x != condition_y")
    assert set(pairs["condition_y"]) == {"svm"}
    methods = pairs.set_index(["condition_x", "group_x"])["method"]
    assert (methods["grnn", "all"], methods["grnn", "0.95-1.00"]) == ("bivariate", "influence")
    assert (
        tables["estimates"].query("condition == 'svm'")["n"].iloc[0]
        == (models["r_svm"] >= 0.95).sum()
    )


def test_rockits_three_tests(pair):
    tables = compare(
        dict(zip(("truth", "a", "b"), pair, strict=True)),
        at_fpf=0.1,
        inference="classical",
        pairing="joint",
    ).tables
    joint, tests = rocstrata.fit_bivariate(*pair), tables["tests"].set_index("test")["statistic"]
    assert tables["comparisons"]["statistic"][0] == joint.test_area(inference="classical").statistic
    assert (tests["tpf"], tests["equal_curves"]) == (
        joint.test_tpf(0.1).statistic,
        joint.test_curves().statistic,
    )


def test_bootstrap_agrees_with_the_formulas_whatever_the_workers(pair):
    table = dict(zip(("truth", "a", "b"), pair, strict=True))
    one, two = (compare(table, model="empirical", bootstrap=400, workers=n).tables for n in (1, 2))
    pd.testing.assert_frame_equal(one["bootstrap"], two["bootstrap"])
    assert one["bootstrap"]["se"].tolist() == pytest.approx(
        [*one["estimates"]["se"], *one["comparisons"]["se"]], rel=0.12
    )


def test_a_hook_points_to_the_proper_model(rng):
    truth = np.tile([0, 1], 200)
    assert "--model proper" in " ".join(
        compare({"truth": truth, "score": rng.normal(truth, 1 + 2 * truth)}).notes
    )


def test_an_option_that_would_be_ignored_is_refused(strata):
    with pytest.raises(InputError, match="--harden does not apply"):
        compare(strata, harden="max")


def test_fit_against_scikit_learn_and_the_formulas(pair):
    truth, score, _ = pair
    empirical = fit_curves({"truth": truth, "score": score}, model="empirical").tables
    assert empirical["partial_areas"]["estimate"][1] == pytest.approx(
        roc_auc_score(truth, score, max_fpr=0.2)
    )
    fpf, tpf, _ = roc_curve(truth, score)
    assert empirical["youden"]["youden"][0] == pytest.approx((tpf - fpf).max())
    fitted = fit_curves(
        {"truth": truth, "score": score}, at_fpf=0.1, at_tpf=0.9, partial_fpf=1
    ).tables
    a, b, auc = fitted["estimates"].loc[0, ["a", "b", "auc"]]
    z = stats.norm.ppf(0.9)
    assert fitted["curve_points"]["estimate"].tolist() == pytest.approx(
        stats.norm.cdf([a - b * z, (z - a) / b])
    )
    assert fitted["partial_areas"]["estimate"][0] == pytest.approx(auc)


def test_goodness_of_fit_tells_a_wrong_model(rng):
    truth, noise = np.tile([0, 1], 1500), rng.normal(size=3000)

    def pvalue(shift):
        return fit_curves({"truth": truth, "score": noise + truth * shift}).tables["tests"][
            "pvalue"
        ][0]

    assert pvalue(1) > 0.01 > pvalue(rng.choice([-0.8, 0.8], 3000) - 0.7 * noise)


@pytest.mark.parametrize("model", ["binormal", "empirical"])
@pytest.mark.parametrize("hypothesis", [{}, {"alternative": "greater", "margin": 0.05}])
def test_many_pairs_at_once_give_what_each_gives_alone(model, hypothesis, rng):
    truth = np.tile([0, 1], 30)
    scores = rng.normal(size=60) + rng.normal(size=(5, 60)) + np.outer([0.5, 1, 2, 3, 20], truth)
    scores[1, :10] = np.nan
    table = pd.DataFrame(scores.T).add_prefix("model_").assign(truth=truth)
    reference = "model_2" if hypothesis else None
    report = compare(table, model=model, reference=reference, **hypothesis)
    rows = report.tables["comparisons"].to_dict("records")
    assert len(rows) == (4 if reference else 10)
    for row in rows:
        x, y = table[row["condition_x"]], table[row["condition_y"]]
        alone = compare_scores(truth, x, y, model=model, **hypothesis)
        assert (row["statistic"], row["pvalue"], row["ci_low"], row["ci_high"]) == pytest.approx(
            (alone.statistic, alone.pvalue, *alone.confidence_interval()), rel=1e-6, abs=1e-9
        )
