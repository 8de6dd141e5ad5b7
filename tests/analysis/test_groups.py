"""Conclusions over many sites, groups and endpoints."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from rocstrata import (
    InputError,
    compare,
    compare_scores,
    estimate,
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


def test_sites_are_pooled_by_their_definition_and_lead_the_report(hospitals):
    report = run(hospitals, sites="hospital", reference="current")
    pooled, by_site = report.tables["pooled"], [own for _, own in hospitals.groupby("hospital")]
    columns = ["estimate", "ci_low", "ci_high", "prediction_low", "prediction_high"]
    found = [estimate(own["truth"], own["current"], model="empirical") for own in by_site]
    area, se = np.array([(own.value, own.se) for own in found]).T
    numbers, tau2 = random_effects(logit(area), se / area / (1 - area))
    assert pooled.loc[0, [*columns, "tau2"]].tolist() == pytest.approx(
        [*expit(numbers), tau2], abs=1e-6
    )
    gaps = [compare_scores(s["truth"], s["new"], s["current"], model="empirical") for s in by_site]
    numbers, _ = random_effects(*np.array([(gap.difference, gap.se) for gap in gaps]).T)
    assert pooled.loc[2, columns].tolist() == pytest.approx(numbers, abs=1e-6)
    assert report.findings[0].startswith("Over 8 sites, the mean difference")
    assert not report.warnings
    assert len(report.plot("sites").axes[0].patches) == 1  # the diamond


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


def test_a_site_that_fails_altogether_counts_as_much_as_one_that_nearly_does():
    none, one = (pooled_sensitivity([51, 50, 52, 51, 49, last], 60) for last in (0, 1))
    assert none["tau2"] > one["tau2"] > 3
    assert none["prediction_low"] < 0.05


def test_endpoints_and_adjusted_pvalues_rest_on_the_summary_over_sites(hospitals):
    hospitals["third"] = hospitals["new"] + hospitals["current"]
    options = {"score": ["current", "new", "third"], "reference": "current", "threshold": 0.3}
    margins = {"auc": 0.02, "sensitivity": 0.05}
    report = run(hospitals, sites="hospital", margin=margins, co_primary=True, **options)
    pairs = report.tables["pooled"].dropna(subset="condition_y").set_index(["measure", "condition"])
    verdicts = report.tables["endpoints"].set_index(["measure", "condition_x"]).loc[pairs.index]
    assert verdicts["pvalue"].tolist() == pairs["pvalue_adjusted"].tolist()
    assert verdicts["ci_low"].tolist() == pairs["ci_low"].tolist()
    areas = pairs.loc["auc"]
    assert areas["pvalue_adjusted"].min() == pytest.approx(2 * areas["pvalue"].min())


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
    pooled = run(hospitals, sites="hospital", measure="lr_positive", threshold=0.3).tables["pooled"]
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
def test_simultaneous_intervals_agree_with_their_p_values(options, rng):
    truth, common = np.arange(150) % 2, rng.normal(size=150)
    table = {f"m{k}": common + rng.normal(size=150) / 2 + truth * (1 + k / 6) for k in range(8)}
    pairs = run({"truth": truth, **table}, adjust="max-t", **options).tables["comparisons"]
    is_beyond = pairs["ci_low_adjusted"] > -options.get("margin", 0)
    is_beyond |= (pairs["ci_high_adjusted"] < 0) & (not options)
    assert is_beyond.tolist() == (pairs["pvalue_adjusted"] < (0.025 if options else 0.05)).tolist()
    assert 0 < is_beyond.sum() < len(pairs)
    assert (pairs["pvalue_adjusted"] <= pairs["pvalue"] * len(pairs)).all()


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
    assert f"compared with {largest}." in " ".join(report.render().split())


def test_crossed_groups_have_a_limit_and_yield_to_a_column_of_that_name(hospitals):
    with pytest.raises(InputError, match="Too many strata"):
        run(hospitals.assign(ward=hospitals.index % 20), by="ward+hospital")
    named = run(hospitals.assign(**{"sex+hospital": hospitals.index % 2}), by="sex+hospital")
    assert set(named.tables["estimates"]["group"]) == {"0", "1", "all"}


def test_groups_that_differ_qualify_the_finding_on_all_cases(hospitals):
    hospitals.loc[hospitals["hospital"] == "A", "new"] = hospitals["patient"] / 3000
    assert "this mix of groups only" in run(hospitals, score="new", by="hospital").findings[0]
    assert "mix" not in run(hospitals, score="current", by="sex").findings[0]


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
    assert "--shared negatives" in run(table, by="model").tables["estimates"]["reason"][0]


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
    assert ("met every" in report.findings[0]) == passes


def test_an_endpoint_without_a_margin_must_be_superior(hospitals):
    options = {"measure": ["auc", "brier"], "margin": "brier=0.01", "co_primary": True}
    better, worse = (
        run(hospitals, reference=r, **options).tables["endpoints"] for r in ("current", "new")
    )
    assert better["margin"].tolist()[:2] == [0, 0.01]
    assert (better["passed"].tolist(), worse["passed"].tolist()) == ([True] * 3, [False] * 3)
