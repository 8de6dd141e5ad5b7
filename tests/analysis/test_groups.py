"""Conclusions over many sites, groups and endpoints."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

from rocstrata import (
    InputError,
    compare,
    compare_scores,
    load_example,
    reader_study,
)
from rocstrata.inference.simultaneous import MaxT, tukey_level

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def hospitals():
    return load_example("sites")


def run(table, **options):
    return compare(table, model="empirical", **options)


def random_effects(y, se):
    """By the definitions, with a general optimizer."""

    def deviance(tau2):
        w = 1 / (se**2 + tau2)
        return w @ (y - np.average(y, weights=w)) ** 2 - np.log(w).sum() + np.log(w.sum())

    tau2 = optimize.minimize_scalar(deviance, bounds=(0, 2), options={"xatol": 1e-12}).x
    w, k = 1 / (se**2 + tau2), len(y)
    mean = np.average(y, weights=w)
    error = np.sqrt(max(w @ (y - mean) ** 2 / (k - 1), 1) / w.sum())
    new = stats.t.interval(0.95, k - 2, mean, np.sqrt(tau2 + error**2))
    return np.array([mean, *stats.t.interval(0.95, k - 1, mean, error), *new]), tau2


def delong(table, scores):
    """The areas and their covariance, from all pairs of a positive and a negative case."""
    positives, negatives = (table.loc[table["truth"] == k, scores].to_numpy().T for k in (1, 0))
    wins = (1 + np.sign(positives[:, :, None] - negatives[:, None, :])) / 2
    placements = wins.mean(axis=2), wins.mean(axis=1)
    return wins.mean(axis=(1, 2)), sum(np.cov(side) / side.shape[1] for side in placements)


def by_site(table, x="new", y="current"):
    """Each site's logit of y's area, and its difference from x's; each with its error."""
    logits, gaps = [], []
    for _, site in table.groupby("hospital"):
        (first, area), covariance = delong(site, [x, y])
        logits.append((logit(area), np.sqrt(covariance[1, 1]) / area / (1 - area)))
        gaps.append((first - area, np.sqrt([1, -1] @ covariance @ [1, -1])))
    return np.transpose(logits), np.transpose(gaps)


def confidence_draws(y, se, rng):
    """Of the mean and of a new site, by simulation: τ² is read off a grid of Cochran's Q."""
    grid = np.append(0, np.geomspace(1e-7, 50, 4000))
    w = 1 / (se**2 + grid[:, None])
    means = w @ y / w.sum(axis=1)
    q = (w * (y - means[:, None]) ** 2).sum(axis=1)
    drawn = np.searchsorted(-q, -rng.chisquare(len(y) - 1, 400_000)).clip(max=len(grid) - 1)
    mean = rng.normal(means[drawn], w.sum(axis=1)[drawn] ** -0.5)
    return mean, rng.normal(mean, np.sqrt(grid[drawn]))


LIMITS = ["ci_low", "ci_high", "prediction_low", "prediction_high"]


def test_the_classical_summary_is_hartung_and_knapps(hospitals):
    report = run(hospitals, sites="hospital", reference="current", inference="classical")
    pooled, (logits, gaps) = report.tables["pooled"], by_site(hospitals)
    numbers, tau2 = random_effects(*logits)
    assert pooled.loc[0, ["estimate", *LIMITS, "tau2"]].tolist() == pytest.approx(
        [*expit(numbers), tau2], abs=1e-6
    )
    numbers, _ = random_effects(*gaps)
    assert pooled.loc[2, ["estimate", *LIMITS]].tolist() == pytest.approx(numbers, abs=1e-6)


def test_the_default_summary_averages_over_tau2_and_leads_the_report(hospitals, rng):
    report = run(hospitals, sites="hospital", reference="current")
    pooled, (logits, gaps) = report.tables["pooled"], by_site(hospitals)
    for row, (y, se), back in ((0, logits, expit), (2, gaps, np.asarray)):
        limits = np.quantile(confidence_draws(y, se, rng), [0.025, 0.975], axis=1).T.ravel()
        assert pooled.loc[row, LIMITS].tolist() == pytest.approx(back(limits), abs=1e-3)
        assert pooled.loc[row, "estimate"] == pytest.approx(back(random_effects(y, se)[0][0]))
    assert report.findings[0].startswith("Across 8 hospitals, new had a higher AUC than current")
    assert not report.warnings
    assert len(report.plot("sites").axes[0].patches) == 1  # the diamond


@pytest.mark.parametrize("number", [1, 2])
def test_a_site_where_the_models_agree_gives_one_result_in_any_order(number):
    table = pd.read_csv(CASES / f"site_order_{number}.csv")
    row = compare(table, sites="site", threshold=0.5, measure="sensitivity").tables["pooled"].loc[2]
    calls = table.query("truth == 1").set_index("site")[["a", "b"]] >= 0.5
    gaps = (calls["a"] * 1 - calls["b"]).groupby("site")
    se = np.array(gaps.std(ddof=0) / np.sqrt(gaps.size()))
    # Tango's interval for no discordant pair of n reaches z² / (n + z²).
    se = np.where(se > 0, se, 1 / (gaps.size() + stats.norm.ppf(0.975) ** 2))
    assert row["estimate"] == pytest.approx(random_effects(gaps.mean(), se)[0][0], abs=1e-6)


@pytest.mark.parametrize("inference", ["auto", "classical"])
def test_the_limits_of_a_difference_over_sites_stay_in_its_range(inference):
    site, truth = np.repeat([0, 1, 2], 80), np.arange(240) % 2
    is_right = (np.arange(240) % 80 < 72) == (site == 0)
    table = {"truth": truth, "a": truth == is_right, "b": truth != is_right, "site": site}
    options = {"measure": "sensitivity", "threshold": 1, "inference": inference}
    report = run(table, score=["a", "b"], sites="site", **options)
    assert report.tables["pooled"].loc[2, LIMITS].tolist() == [-1, 1, -1, 1]


def test_an_error_that_noise_raises_is_not_pooled(hospitals):
    report = run(hospitals, sites="hospital", measure="ici", score="new")
    assert report.tables["pooled"]["estimate"].isna().all()
    assert any("Pool calibration_slope" in warning for warning in report.warnings)


def test_awkward_sites_each_have_a_reason(hospitals):
    few = run(hospitals.query("hospital < 'C'"), sites="hospital")
    assert few.tables["pooled"]["estimate"].isna().all()
    assert "fewer than 3 sites" in few.warnings[0]
    hospitals.loc[hospitals["hospital"] == "G", "truth"] = 0
    hospitals.loc[hospitals["hospital"] == "H", "new"] = hospitals["truth"] / 2 + 0.1
    report = run(hospitals, sites="hospital", score="new")
    assert report.tables["pooled"]["sites"].tolist() == [7]
    assert "'G' (only negative cases)" in report.warnings[0]
    assert any("perfect, or 0, at 'H'" in note for note in report.notes)


def pooled_sensitivity(found, positives, **options):
    site = np.repeat(np.arange(len(found)), 2 * positives)
    place = np.arange(len(site)) % (2 * positives)
    table = {"truth": place < positives, "score": 1 * (place < np.array(found)[site]), "site": site}
    asked = {"measure": "sensitivity", "threshold": 1, "sites": "site", "reference": "0"}
    return run(pd.DataFrame(table), **asked, **options).tables["pooled"].iloc[0]


def test_small_sites_that_are_alike_pool_to_their_common_share():
    found = [10, 9, 9, 8, 10, 9, 9, 9, 8, 10] * 2
    row = pooled_sensitivity(found, 10)
    assert [row["estimate"], row["tau2"]] == pytest.approx([0.91, 0], abs=1e-6)
    assert pooled_sensitivity(found, 10, inference="classical")["estimate"] < 0.89


def test_small_sites_that_are_equal_have_the_binomial_interval_of_all_their_cases():
    row = pooled_sensitivity([9] * 20, 10)
    limits = expit(stats.norm.interval(0.95, logit(0.9), (200 * 0.9 * 0.1) ** -0.5))
    assert row[LIMITS].tolist() == pytest.approx([*limits, *limits], abs=1e-6)


def test_a_site_that_fails_altogether_counts_as_much_as_one_that_nearly_does():
    none, one = (pooled_sensitivity([51, 50, 52, 51, 49, last], 60) for last in (0, 1))
    assert none["tau2"] > one["tau2"] > 3
    assert none["prediction_low"] < 0.05


def test_endpoints_test_each_margin_on_the_summary_over_sites(hospitals, rng):
    hospitals["third"] = hospitals["new"] + hospitals["current"]
    options = {"score": ["current", "new", "third"], "reference": "new", "co_primary": True}
    report = run(hospitals, sites="hospital", margin={"auc": 0.04}, **options)
    rows = report.tables["endpoints"].query("measure == 'auc'")
    means = [
        confidence_draws(*by_site(hospitals, x, "new")[1], rng)[0] for x in rows["condition_x"]
    ]
    pvalues = np.mean(np.less(means, -0.04), axis=1)
    holm = multipletests(pvalues, method="holm")[1]
    assert rows["pvalue"].tolist() == pytest.approx(holm, abs=0.002)
    assert rows["ci_low"].tolist() == pytest.approx(np.quantile(means, 0.025, axis=1), abs=5e-4)
    assert rows["passed"].tolist() == [False, True]


def test_an_audit_names_the_groups_that_it_leaves_out(hospitals):
    small = hospitals.query("hospital == 'H'").groupby("truth").head(3)
    table = pd.concat([hospitals.query("hospital != 'H'"), small])
    report = run(table, score="new", by="hospital")
    assert report.tables["disparities"]["untested"].tolist() == ["H"]
    assert any("The audit leaves out 'H'" in warning for warning in report.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "kind", "shared": "positives"}, "Pass --shared negatives"),
        ({"margin": ["auc=0.1", "auc=0.05"]}, "two values for auc"),
    ],
)
def test_options_that_contradict_the_data_or_each_other_are_refused(hospitals, options, message):
    table = hospitals.assign(kind=hospitals["hospital"].where(hospitals["truth"] == 1))
    with pytest.raises(InputError, match=message):
        run(table, **options)


def test_readers_whose_calls_never_differ_can_be_shown_noninferior():
    table = load_example("readers")
    table["recall"] = np.maximum(table["truth"], table["rating"] >= 4)
    report = reader_study(
        table, decision="recall", reference="unaided", margin={"sensitivity": 0.2}
    )
    pair = report.tables["comparisons"].iloc[0]
    assert pair["ci_high"] == pytest.approx(stats.norm.ppf(0.975) ** 2 / 50)
    assert pair["noninferior"]


def test_a_ratio_is_pooled_as_a_ratio(hospitals):
    asked = {"measure": "lr_positive", "threshold": 0.3, "inference": "classical"}
    pooled = run(hospitals, sites="hospital", **asked).tables["pooled"]
    assert (pooled["ci_low"] * pooled["ci_high"]).tolist() == pytest.approx(pooled["estimate"] ** 2)


@pytest.mark.parametrize("two_sided", [True, False])
def test_max_t_agrees_with_a_simulation_of_the_largest_statistic(two_sided, rng):
    root = rng.normal(size=(6, 6))
    first, second = np.triu_indices(6, 1)
    differences = root[first] - root[second]
    z = (
        rng.normal(size=(200_000, 6))
        @ (differences / np.linalg.norm(differences, axis=1)[:, None]).T
    )
    largest, cuts = (np.abs(z) if two_sided else z).max(axis=1), np.array([0.5, 2, 2.8])
    joint = MaxT.of(root @ root.T, first, second, two_sided=two_sided)
    found = joint.adjusted(stats.norm.sf(cuts) * (1 + two_sided))
    assert found == pytest.approx((largest[:, None] > cuts).mean(axis=0), abs=0.004)


@pytest.mark.parametrize("options", [{}, {"margin": 0.03, "reference": "m4"}])
def test_simultaneous_intervals_and_p_values_follow_the_largest_statistic(options, rng):
    truth, common = np.arange(300) % 2, rng.normal(size=300)
    scores = {f"m{k}": common + rng.normal(size=300) / 2 + truth * (1 + k / 12) for k in range(6)}
    table = pd.DataFrame({"truth": truth, **scores})
    pairs = run(table, adjust="max-t", inference="classical", **options).tables["comparisons"]
    areas, covariance = delong(table, list(scores))
    x, y = (np.eye(6)[pairs[f"condition_{side}"].str[1].astype(int)] for side in "xy")
    gaps, se = (x - y) @ areas, np.sqrt(np.diag((x - y) @ covariance @ (x - y).T))
    draws = rng.multivariate_normal(np.zeros(6), covariance, 200_000) @ (x - y).T / se
    z = (gaps + options.get("margin", 0)) / se
    largest, z = (draws.max(axis=1), z) if options else (np.abs(draws).max(axis=1), np.abs(z))
    pvalues = (largest[:, None] > z).mean(axis=0)
    assert pairs["pvalue_adjusted"].tolist() == pytest.approx(pvalues, abs=0.005)
    lower = gaps - np.quantile(largest, 0.975 if options else 0.95) * se
    assert pairs["ci_low_adjusted"].tolist() == pytest.approx(lower, abs=5e-4)


def test_tukeys_level_is_that_of_the_studentized_range():
    z = stats.studentized_range.ppf(0.95, 12, np.inf) / np.sqrt(2)
    assert stats.norm.ppf((1 + tukey_level(0.95, 12)) / 2) == pytest.approx(z, abs=1e-3)


def test_an_audit_names_the_worst_of_the_crossed_groups(hospitals):
    report = run(hospitals, score="new", by="sex+hospital", measure=["auc", "fpr"], threshold=0.3)
    groups = dict(list(hospitals.groupby(hospitals["sex"] + " + " + hospitals["hospital"])))
    areas = pd.Series({name: roc_auc_score(g["truth"], g["new"]) for name, g in groups.items()})
    rates = pd.Series(
        {name: (g.query("truth == 0")["new"] >= 0.3).mean() for name, g in groups.items()}
    )
    rows = report.tables["disparities"]
    assert rows["worst"].tolist() == [areas.idxmin(), rates.idxmax()]
    assert rows["gap"].tolist() == pytest.approx([np.ptp(areas), np.ptp(rates)])
    assert ((rows["gap_low"] <= rows["gap"]) & (rows["gap"] < rows["gap_high"])).all()
    negatives = groups[rates.idxmax()].query("truth == 0")["new"]
    test = stats.binomtest((negatives >= 0.3).sum(), len(negatives))
    wilson = test.proportion_ci(0.95 ** (1 / 16), "wilson")
    assert rows.loc[1, ["ci_low", "ci_high"]].tolist() == pytest.approx(list(wilson))
    largest = max(groups, key=lambda name: len(groups[name]))
    lines = report.render(table="summary").splitlines()
    assert [largest in line for line in lines if "Reference" in line] == [True, True]


def test_crossed_groups_have_a_limit_and_yield_to_a_column_of_that_name(hospitals):
    with pytest.raises(InputError, match="Too many strata"):
        run(hospitals.assign(ward=hospitals.index % 20), by="ward+hospital")
    named = run(hospitals.assign(**{"sex+hospital": hospitals.index % 2}), by="sex+hospital")
    assert set(named.tables["estimates"]["group"]) == {"0", "1", "all"}


def test_groups_that_differ_qualify_the_finding_on_all_cases(hospitals):
    hospitals.loc[hospitals["hospital"] == "A", "new"] = hospitals["patient"] / 3000
    assert (
        "AUC differed by hospital"
        in (differing := run(hospitals, score="new", by="hospital")).findings[1]
    )
    assert "only this mix of subgroups" in " ".join(differing.notes)
    assert "mix" not in " ".join(run(hospitals, score="current", by="sex").notes)


def test_kinds_share_their_negatives():
    table = pd.read_csv(CASES / "generators.csv")
    report = run(table, by="model", shared="negatives")
    rows = report.tables["estimates"].set_index("group")
    assert rows["estimate"][["gen_a", "gen_b", "mean"]].tolist() == pytest.approx(
        [0.8874, 0.7147, 0.80105], abs=1e-4
    )
    without = [table["detector"].mask(table["model"] == other) for other in ("gen_b", "gen_a")]
    direct = compare_scores(table["label"], *without, model="empirical")
    assert report.tables["comparisons"]["se"][0] == pytest.approx(direct.se)
    assert direct.se < np.hypot(*rows["se"][["gen_a", "gen_b"]])
    assert "--shared negatives" in " ".join(run(table, by="model").render(full=True).split())


@pytest.mark.parametrize(("specificity", "passes"), [(0.3, True), (0.02, False)])
def test_co_primary_endpoints_need_every_measure_to_pass(specificity, passes):
    table, margins = load_example("readers"), {"sensitivity": 0.1, "specificity": specificity}
    common = {"threshold": 3, "reference": "unaided"}
    report = reader_study(table, margin=margins, co_primary=True, **common)
    alone = [
        reader_study(table, measure=name, margin=margin, **common).tables["comparisons"]["pvalue"][
            0
        ]
        for name, margin in margins.items()
    ]
    rows = report.tables["endpoints"]
    assert rows["measure"].tolist() == [*margins, "all"]
    assert rows["pvalue"].tolist() == [*alone, max(alone)]
    assert rows["passed"].tolist() == [True, passes, passes]
    assert ("aided met both" in report.findings[0]) == passes


def test_an_endpoint_without_a_margin_must_be_superior(hospitals):
    options = {"measure": ["auc", "brier"], "margin": "brier=0.01", "co_primary": True}
    better, worse = (
        run(hospitals, reference=r, **options).tables["endpoints"] for r in ("current", "new")
    )
    assert better["margin"].tolist()[:2] == [0, 0.01]
    assert (better["passed"].tolist(), worse["passed"].tolist()) == ([True] * 3, [False] * 3)


def test_a_shared_class_is_refused_for_selective_prediction_beside_an_area():
    with pytest.raises(InputError, match="--shared does not apply to measures of classes"):
        compare(load_example("sites"), by="sex", shared="negatives", measure=["auc", "aurc"])
