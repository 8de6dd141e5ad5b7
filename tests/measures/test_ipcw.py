"""Censored follow-up and partial verification."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from statsmodels.duration.survfunc import survdiff

from rocstrata import InputError, compare, compare_scores, estimate, load_example
from tests.answers import answers_to
from validation.internals import core, measures_for

MEASURES = measures_for("binary")

CASES = Path(__file__).parents[1] / "cases"
NUMBERS = {"a count": "4", "a range to 1": "0.7"}
NAMES = [
    name + NUMBERS.get(measure.number_is, "0.6") * name.endswith("@")
    for name, measure in MEASURES.items()
    if not measure.needs_layout
]


def at_cutoff(name):
    return {"threshold": 0.4} if name in MEASURES and "threshold" in MEASURES[name].needs else {}


@pytest.fixture
def cohort(rng):
    """With tied times and scores, and a competing event."""
    hidden = rng.normal(size=240)
    ends = rng.exponential([np.full(240, 12), 8 * np.exp(-hidden), np.full(240, 30)])
    risks = expit(hidden + rng.normal(size=(2, 240)) * [[0.5], [1]] - 0.4).round(2)
    table = {"months": np.ceil(ends.min(axis=0)), "status": ends.argmin(axis=0)}
    return pd.DataFrame(table | {"a": risks[0], "b": risks[1]})


def followed(cohort, name="auc", horizon=6, score="a", **more):
    time = cohort["months"]
    return estimate(cohort["status"], cohort[score], name, time=time, horizon=horizon, **more)


def uncensored_chance(cohort, until):
    """By the definition, over the times up to and with `until`."""
    time, is_censored, chance = cohort["months"], cohort["status"] == 0, 1.0
    for at in np.unique(time[is_censored & (time <= until)]):
        chance *= (
            1
            - (is_censored & (time == at)).sum()
            / ((time > at) | (is_censored & (time == at))).sum()
        )
    return chance


def test_values_at_a_horizon_equal_their_definitions(cohort):
    time, status = cohort["months"], cohort["status"]
    chances = np.array([uncensored_chance(cohort, min(t - 0.5, 6)) for t in time])
    weight, truth = ((time > 6) | (status > 0)) / chances, (time <= 6) & (status == 1)
    area = roc_auc_score(truth, cohort["a"], sample_weight=weight)
    assert followed(cohort).value == pytest.approx(area, abs=1e-12)
    brier, risk = np.mean(weight * (truth - cohort["a"]) ** 2), np.mean(weight * truth)
    assert followed(cohort, "brier").value == pytest.approx(brier)
    assert followed(cohort, "scaled_brier").value == pytest.approx(1 - brier / risk / (1 - risk))
    assert followed(cohort, "observed_expected").value == pytest.approx(risk / cohort["a"].mean())


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
def test_the_observed_risk_has_greenwoods_error(cohort):
    cohort["status"] = cohort["status"].clip(upper=1)
    sample = stats.CensoredData.right_censored(cohort["months"], cohort["status"] == 0)
    curve = stats.ecdf(sample).cdf
    high = curve.confidence_interval().high.evaluate(6)
    expected = 0.3  # for every case, so that it has no error of its own
    found = followed(cohort.assign(a=expected), "observed_expected")
    assert found.value * expected == pytest.approx(curve.evaluate(6))
    assert found.se * expected == pytest.approx((high - curve.evaluate(6)) / 1.959964, rel=0.005)


@pytest.mark.parametrize("horizon", [None, 6])
@pytest.mark.parametrize("name", ["c_index", "uno_c"])
def test_concordance_equals_a_count_of_all_pairs(name, horizon, cohort):
    time, is_event, score = (
        cohort["months"].to_numpy(),
        cohort["status"].to_numpy() == 1,
        cohort["a"].to_numpy(),
    )
    first = (is_event & (time <= (horizon or np.inf))) * 1.0
    if name == "uno_c":
        first /= np.array([uncensored_chance(cohort, t - 0.5) for t in time]) ** 2
    pairs = first[:, None] * ((time[:, None] < time) | ((time[:, None] == time) & ~is_event))
    agreeing = pairs * ((score[:, None] > score) + (score[:, None] == score) / 2)
    value = agreeing.sum() / pairs.sum()
    residual = agreeing - value * pairs
    found = followed(cohort, name, horizon)
    assert found.value == pytest.approx(value, abs=1e-12)
    assert found.influence == pytest.approx(
        (residual.sum(0) + residual.sum(1)) / pairs.sum(), abs=1e-12
    )


@pytest.mark.parametrize(
    "name", ["auc", "brier", "ppv", "f1", "observed_expected", "scaled_brier", "ici"]
)
@pytest.mark.parametrize("kind", ["censored", "stratified", "verified"])
def test_influence_is_the_derivative_through_the_weights(name, kind, cohort, rng):
    weight = rng.uniform(0.5, 2, 240)
    truth, design = cohort["status"], {"time": cohort["months"], "horizon": 6}
    if kind == "stratified":
        design["censoring"] = kind
    elif kind == "verified":
        truth = np.where(rng.random(240) < cohort["b"] + 0.2, truth == 1, np.nan)
        design = {"verification": cohort["b"] > 0.4}

    def found(weight):
        return estimate(truth, cohort["a"], name, weight=weight, **design, **at_cutoff(name))

    whole, direction = found(weight), rng.normal(size=240)
    change = (found(weight * (1 + 1e-6 * direction)).value - whole.value) / 1e-6
    assert whole.influence @ direction == pytest.approx(change, rel=1e-3)
    assert core(whole).revalue(1 + 1e-6 * direction) - whole.value == pytest.approx(
        1e-6 * change, rel=1e-3
    )


def summary(found):
    return [found.value, found.se, *found.confidence_interval()]


@pytest.mark.parametrize("name", NAMES)
def test_without_censoring_every_result_is_the_binary_one(name, cohort):
    cohort.loc[cohort["status"] == 0, "months"] = 50
    truth = (cohort["months"] <= 6) & (cohort["status"] == 1)
    plain = estimate(truth, cohort["a"], name, model="empirical", **at_cutoff(name))
    assert summary(followed(cohort, name, **at_cutoff(name))) == summary(plain)


@pytest.mark.parametrize("name", ["auc", "sensitivity", "c_index", "uno_c", "observed_expected"])
def test_order_and_counts_change_nothing(name, cohort, rng):
    count = rng.integers(0, 3, 240)
    repeated = cohort.loc[cohort.index.repeat(count)].sample(frac=1, random_state=0)
    counted = followed(cohort, name, count=count, **at_cutoff(name))
    assert summary(counted) == pytest.approx(summary(followed(repeated, name, **at_cutoff(name))))


@pytest.mark.parametrize(
    "design", ["by", "cluster", "weight", "iteration", "reliability", "blanks"]
)
def test_every_measure_works_at_a_horizon_in_every_design(design, cohort):
    table = cohort.assign(case=cohort.index, g=1 + cohort.index % 2)
    options = {design: "g"}
    if design == "cluster":
        table["g"] = table["case"] // 3
    elif design == "reliability":
        table["g"], options["bins"] = table["case"] / 240, [0.5]
    elif design == "iteration":
        table = pd.concat([table.assign(g=1), table.assign(g=2, a=table["b"], b=table["a"] ** 2)])
    elif design == "blanks":
        table["a"], options = (
            table["a"].mask(table["case"] < 40),
            {"ignore": "g", "margin": 0.1, "reference": "b"},
        )
    names = [*NAMES, "c_index"]
    report = compare(
        table, time="months", horizon=6, score=["a", "b"], measure=names, threshold=0.4, **options
    )
    tests = report.tables["comparisons"].dropna(subset="pvalue")
    # A calibration error near 0 has no test, and a measure with an ideal value takes no margin.
    untested = {"ece@4", "classwise_ece@4", "ici"}
    if "margin" in options:
        untested |= {name for name, measure in MEASURES.items() if measure.ideal is not None}
    assert set(names) - set(tests["measure"]) <= untested
    assert set(tests["horizon"]) == {6}
    assert report.render()


def test_a_group_has_its_own_censoring_curve_and_counts(cohort):
    cohort["site"] = cohort.index % 2
    rows = compare(cohort, time="months", horizon=6, score="a", by="site", bootstrap=20).tables[
        "estimates"
    ]
    own = cohort.query("site == 1")
    assert rows.loc[1, ["estimate", "se"]].tolist() == pytest.approx(summary(followed(own))[:2])
    ended = own.query("months <= 6")["status"].value_counts()
    assert (
        rows.loc[1, ["n_censored", "n_events", "n_competing"]].tolist()
        == ended.sort_index().tolist()
    )


def test_the_example_has_a_score_for_each_horizon_and_its_figures():
    table = load_example("prognosis")
    asked = {"measure": ["auc", "net_benefit", "ici"], "threshold": 0.2}
    report = compare(table, time="years", horizon=[2, 5], **asked)
    rows = report.tables["estimates"].query("measure == 'auc'").set_index(["condition", "horizon"])
    direct = estimate(table["status"], table["marker_2"], time=table["years"], horizon=2)
    assert rows.loc[("marker", 2), "estimate"] == direct.value
    assert len(rows) == 4
    assert not report.warnings
    for name in ("roc", "over_time", "calibration", "decision"):
        assert report.plot(name).axes
    risk = estimate(
        table["status"], np.ones(800), "observed_expected", time=table["years"], horizon=5
    ).value
    assert report.tables["decisions"]["estimate"].iloc[-1] == pytest.approx(risk - (1 - risk) / 4)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"months": lambda t: t["months"] - 2}, {}, "no follow-up time"),
        ({"months": lambda t: t["months"].mask(t.index == 3)}, {}, "no follow-up time"),
        ({}, {"horizon": 500}, "past the last follow-up"),
        ({}, {"measure": "auc"}, "--horizon"),
        ({"status": lambda t: 1 + (t["status"] == 1)}, {}, 'positive="2", censored="1"'),
        ({}, {"time": None, "horizon": 6, "positive": 1}, "without --time"),
    ],
)
def test_bad_follow_up_is_refused(change, options, message, cohort):
    with pytest.raises(InputError, match=message):
        compare(cohort.assign(**change), **{"time": "months"} | options)


def test_a_group_that_cannot_be_estimated_says_why(cohort):
    is_early, has_none = cohort["months"] <= 4, cohort["status"] != 1
    cohort["site"] = np.select(
        [is_early & (cohort.index < 120), has_none & (cohort.index > 200)],
        ["early", "none"],
        "rest",
    )
    rows = compare(cohort, time="months", horizon=6, score="a", by="site").tables["estimates"]
    assert rows["reason"].tolist()[:3] == [
        "nobody is at risk at the horizon",
        "only negative cases",
        "",
    ]
    late = compare(
        cohort, time="months", horizon=cohort["months"].nlargest(3).iloc[-1] - 1, score="a"
    )
    assert "A few cases decide" in late.warnings[0]


@pytest.mark.parametrize("name", ["rfstime", "x7"])
def test_a_follow_up_time_is_told_by_its_cells(name, cohort, rng):
    time = rng.exponential([np.full(240, 2000), np.full(240, 500)]).round()
    status = (cohort["status"] == 1) * 1
    table = pd.DataFrame({name: np.choose(status, time), "status": status, "risk": cohort["a"]})
    assert {"time": name} in answers_to(compare, table)
    blanked = answers_to(compare, table.assign(status=status.mask(table.index % 2 == 0)))
    assert not any("negative" in answer for answer in blanked)


def test_verification_gives_begg_and_greenes_correction():
    file, roles = CASES / "verification.csv", {"truth": "disease", "score": "test"}
    assert {"verification": ["test"]} in answers_to(compare, file, **roles)
    report = compare(file, **roles, verification="test")
    rows = report.tables["operating_points"].set_index("measure")
    assert rows["estimate"].tolist()[:2] == pytest.approx([0.6508, 0.9294], abs=5e-5)
    assert not report.warnings
    table = pd.read_csv(file)
    (called, uncalled), share = (
        (table.query(f"test == {t}")["disease"] for t in (1, 0)),
        table["test"].mean(),
    )
    # Their variance of the logit, from the three independent proportions behind it.
    variance = 1 / (len(table) * share * (1 - share))
    variance += sum((1 - own.mean()) / own.sum() for own in (called, uncalled))
    value, se = rows.loc["sensitivity", ["estimate", "se"]]
    assert se == pytest.approx(value * (1 - value) * np.sqrt(variance), rel=1e-3)


def test_a_group_with_no_verified_case_is_refused():
    table = pd.read_csv(CASES / "verification.csv").eval(
        "disease = disease.where(test == 1)", engine="python"
    )
    with pytest.raises(InputError, match="no case is verified"):
        compare(table, truth="disease", score="test", verification="test")
    found = compare_scores(
        table["disease"], table["test"], table["test"], verification=table["test"]
    )
    assert "no case is verified" in found.reason


def test_follow_up_that_was_cut_at_the_horizon_has_reached_it(cohort):
    is_later = cohort["months"] > 6
    cohort.loc[(cohort["months"] == 6) & (cohort["status"] == 0), "months"] = 6.5
    cut = cohort.assign(
        months=cohort["months"].clip(upper=6), status=cohort["status"].mask(is_later, 0)
    )
    assert summary(followed(cut)) == pytest.approx(summary(followed(cohort)))


def test_files_must_agree_on_the_follow_up(cohort):
    files = [cohort[["months", "status", name]].assign(id=cohort.index) for name in "ab"]
    files[1]["months"] += 1
    with pytest.raises(InputError, match="240 cases a different follow-up"):
        compare(dict(zip("ab", files, strict=True)), time="months", score=["a", "b"])


def test_a_score_of_another_horizon_is_left_out():
    report = compare(load_example("prognosis"), time="years", horizon=5)
    assert report.tables["estimates"]["condition"].tolist() == ["clinical_5", "marker_5"]
    assert any("ends in another horizon" in note for note in report.notes)


def test_an_unseen_false_negative_widens_the_interval_and_warns():
    test = [1] * 55 + [0] * 65
    disease = [1] * 31 + [0] * 24 + [0] * 13 + [np.nan] * 52
    report = compare({"disease": disease, "test": test}, score="test", verification="test")
    assert report.tables["operating_points"]["ci_low"][0] < 0.72
    assert "A few cases decide" in " ".join(report.warnings)


def test_the_scaled_brier_score_has_no_limit_above_1():
    truth = np.repeat([0, 1], 8)
    risk = np.r_[0.6, np.abs(truth[1:] - 0.02)]
    assert estimate(truth, risk, "scaled_brier").confidence_interval().high == 1


def test_observed_over_expected_allows_for_the_variation_of_both(rng):
    risk = expit(rng.normal(-1, 3, 300)).round(2)
    truth = rng.random(300) < risk
    found, ratio = estimate(truth, risk, "observed_expected"), truth.sum() / risk.sum()
    se_log = np.linalg.norm(truth / truth.sum() - risk / risk.sum())
    limits = ratio * np.exp(stats.norm.interval(0.95, 0, se_log))
    assert summary(found) == pytest.approx([ratio, ratio * se_log, *limits])
    without_each = (truth.sum() - truth) / (risk.sum() - risk)
    by_rank = core(found).sample.influence(core(found).tally.starts, core(found).without_one())
    assert by_rank == pytest.approx(without_each[core(found).rows])
    other = np.sqrt(risk)
    test = compare_scores(truth, risk, other, "observed_expected")
    assert test.se_log == pytest.approx(np.linalg.norm(risk / risk.sum() - other / other.sum()))


@pytest.fixture
def by_risk():
    """Simulated, with most censoring at low risk. Uncensored, the AUC is 0.769."""
    return pd.read_csv(CASES / "censoring_by_risk.csv")


def test_censoring_that_depends_on_the_score_is_estimated_within_its_quintiles(by_risk, rng):
    asked = {"time": "years", "horizon": 1, "measure": ["auc", "brier"]}
    report = compare(by_risk, **asked)
    values = report.tables["estimates"]["estimate"].tolist()
    assert values == [pytest.approx(0.769, abs=0.02), pytest.approx(0.169, abs=0.005)]
    assert report.render().count("quintiles") == 1
    assert not report.warnings
    on_arrays = estimate(by_risk["status"], by_risk["risk"], time=by_risk["years"], horizon=1)
    assert on_arrays.value == values[0]
    assert "quintiles" in on_arrays.reason
    for censoring, expected in (("marginal", [0.716, 0.193]), ("stratified", values)):
        fixed = compare(by_risk.sample(frac=1, random_state=0), censoring=censoring, **asked)
        assert fixed.tables["estimates"]["estimate"].tolist() == pytest.approx(expected, abs=5e-4)
        assert "quintiles" not in fixed.render()
    assert "quintiles" not in compare(by_risk, time="years").render()
    assert "quintiles" in compare(by_risk, time="years", measure="uno_c").render()
    both = compare(by_risk.assign(noise=rng.random(1500)), score=["risk", "noise"], **asked)
    assert "the score of risk (p" in " ".join(both.findings)


def test_models_share_their_strata_and_so_their_observed_risk(by_risk, rng):
    x, y = by_risk["risk"], rng.permutation(by_risk["risk"]) ** 1.1
    test = compare_scores(
        by_risk["status"], x, y, "observed_expected", time=by_risk["years"], horizon=1
    )
    assert test.ratio == pytest.approx(y.sum() / x.sum())
    assert test.se_log == pytest.approx(np.linalg.norm(x / x.sum() - y / y.sum()), rel=1e-3)


def test_censoring_by_one_models_score_does_not_bias_the_other(rng):
    risk = rng.normal(size=40_000)
    event = rng.exponential(np.exp(-risk))
    leaves = rng.exponential(np.exp(-0.8 * risk))
    weak = risk + 1.5 * rng.normal(size=40_000)
    table = {"truth": event <= leaves, "t": np.minimum(event, leaves), "good": risk, "weak": weak}
    rows = compare(table, score=["good", "weak"], time="t", horizon=0.5).tables["estimates"]
    uncensored = [roc_auc_score(event <= 0.5, score) for score in (risk, weak)]
    assert rows["estimate"].tolist() == pytest.approx(uncensored, abs=0.008)
    alone = estimate(table["truth"], weak, time=table["t"], horizon=0.5)
    assert abs(alone.value - uncensored[1]) > 0.008


@pytest.mark.parametrize("is_top_lost", [False, True])
def test_stratified_weights_equal_their_definition(is_top_lost, cohort, rng):
    cohort["a"] = (cohort["a"] + rng.normal(size=240) / 2).rank() / 241
    stratum = (cohort["a"].rank() - 1) // 48
    if is_top_lost:
        cohort.loc[(stratum == 4) & (cohort["months"] > 5), ["months", "status"]] = 5, 0
        stratum = stratum.clip(upper=3)
    time, status, score = (cohort[name].to_numpy() for name in ("months", "status", "a"))
    # Each case's chance of no censoring before the months 1 to 7.
    curves = {
        k: [uncensored_chance(own, t) for t in range(7)] for k, own in cohort.groupby(stratum)
    }
    chance, month = np.array([curves[k] for k in stratum]), np.minimum(time, 7).astype(int) - 1
    own = chance[np.arange(240), month]
    weight, truth = ((time > 6) | (status > 0)) / own, (time <= 6) & (status == 1)
    area = followed(cohort, censoring="stratified")
    assert area.value == pytest.approx(roc_auc_score(truth, score, sample_weight=weight))
    comparable = (time[:, None] < time) | ((time[:, None] == time) & (status != 1))
    pairs = (truth / own)[:, None] * comparable / chance[:, month].T
    uno = np.sum(pairs * (score[:, None] > score)) / pairs.sum()
    assert followed(cohort, "uno_c", censoring="stratified").value == pytest.approx(uno)


def test_the_check_of_censoring_is_the_log_rank_test(cohort):
    cohort["a"] = cohort["a"] > 0.3
    cohort.loc[cohort["status"] > 0, "months"] -= 0.5  # at a tie, events leave first
    is_censored = (cohort["status"] == 0) & (cohort["months"] <= 6)
    _, pvalue = survdiff(cohort["months"], is_censored * 1, cohort["a"])
    sample = core(followed(cohort)).sample.unweighted
    assert sample.outcome.trend_test(sample) == pytest.approx(pvalue)


def test_censoring_by_the_score_needs_cases_at_risk(by_risk):
    late = by_risk["years"].nlargest(4).iloc[-1]
    report = compare(by_risk, time="years", horizon=late, censoring="stratified")
    assert "too few cases remain at risk" in " ".join(report.warnings)
    with pytest.raises(InputError, match="without --time"):
        compare(by_risk, truth="status", score="risk", censoring="marginal")
    with pytest.raises(InputError, match="stratified"):
        estimate(by_risk["status"], by_risk["risk"], time=by_risk["years"], censoring="cox")


def advised(report):
    return re.findall(r"--verification ([\w:.,]*\w)", " ".join(report.warnings))


def offered(source, **options):
    answers = answers_to(compare, source, **options)
    return [column for answer in answers for column in answer.get("verification", ())]


def test_every_test_that_decided_on_verification_is_named():
    file, both = CASES / "two_screens.csv", ["test_a", "test_b"]
    assert offered(file, truth="disease", score=both) == both
    assert advised(compare(file, truth="disease", score=both, verification="test_a")) == both
    assert sorted(offered(file, truth="disease", score="test_b")) == both
    report = compare(file, truth="disease", score=both, verification=both)
    assert not advised(report)
    rows = report.tables["operating_points"].set_index(["condition", "measure"])
    assert rows.loc[("test_b", "specificity"), "estimate"] == pytest.approx(0.954, abs=5e-4)


@pytest.mark.parametrize("rule", ["above", "gradual", "gray zone"])
def test_a_score_that_decided_gets_enough_cells_to_remove_the_bias(rule, rng):
    risk = rng.beta(1, 2, 4000)
    truth = rng.random(4000) < risk
    rules = {"above": risk > 0.45, "gradual": risk, "gray zone": (risk > 0.15) & (risk < 0.45)}
    is_verified = rng.random(4000) < 0.2 + 0.8 * rules[rule]
    table = {"truth": np.where(is_verified, truth, np.nan), "risk": risk}
    table |= {"copy": risk + rng.normal(size=4000) / 5, "sex": rng.choice(["f", "m"], 4000)}
    asked = {"score": ["risk", "copy"], "model": "empirical"}
    (advice,) = offered(table, **asked)
    (finer,) = advised(compare(table, verification="risk:0.1", **asked))
    for verification in (advice, finer):
        assert verification.startswith("risk:")
        assert verification.count(",") >= 2
    for verification in (advice, finer, "risk"):
        report = compare(table, verification=verification, **asked)
        assert not report.warnings
        area = report.tables["estimates"]["estimate"][0]
        assert area == pytest.approx(roc_auc_score(truth, risk), abs=0.02)
