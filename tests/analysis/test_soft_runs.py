"""Soft labels with several training seeds, on simulated data."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t, ttest_ind

import rocstrata
from rocstrata import soft_summary
from rocstrata.inference.runs import median_inflation


def seeded(rng, seeds=5, between=0.04, noise=0.05, gain=0.0, n=200, of_sites=0.0):
    """Each seed shifts a model's predictions, and adds noise of its own to each case."""
    truth, site = rng.random(n), np.arange(n) % 2
    models = {"old": 0.3 + 0.4 * truth, "new": 0.3 + gain + 0.4 * truth}
    runs = []
    for seed in range(seeds):
        run = pd.DataFrame({"case": range(n), "truth": truth, "site": site, "seed": seed})
        for name, mean in models.items():
            shift = between * rng.normal() + of_sites * rng.normal(size=2)[site]
            run[name] = np.clip(mean + shift + noise * rng.normal(size=n), 0, 1)
        runs.append(run)
    return pd.concat(runs)


def first(table, name="comparisons", score=("old", "new"), **options):
    report = soft_summary(table, score=list(score), iteration="seed", resamples=400, **options)
    rows = report.tables[name]
    return rows[(rows["measure"] == "sensitivity") & (rows["operator"] == "product")].iloc[0]


def by_seed(table, score):
    sums = table.assign(hit=table["truth"] * table[score]).groupby("seed").sum()
    return sums["hit"] / sums["truth"]


def test_where_only_seeds_differ_the_test_is_welchs(rng):
    table = seeded(rng, seeds=2, noise=0.001)  # the median of two is their mean
    welch = ttest_ind(by_seed(table, "old"), by_seed(table, "new"), equal_var=False)
    row = first(table, inference="classical")
    assert row["method"] == "runs"
    assert [row["statistic"], row["df"], row["pvalue"]] == pytest.approx(
        [welch.statistic, welch.df, welch.pvalue], rel=0.01
    )


def test_noise_of_the_cases_does_not_count_twice(rng):
    tables = [seeded(rng, seeds=2, between=0, noise=0.1) for _ in range(20)]
    # The variance of Σ r·e / Σ r, for two models with two seeds each.
    truths = [table["truth"].to_numpy()[:200] for table in tables]
    expected = np.mean([0.1**2 * (r @ r) / r.sum() ** 2 for r in truths])
    assert 0.9 < np.mean([first(table)["se"] ** 2 for table in tables]) / expected < 1.75


def test_a_shift_that_both_groups_share_cancels(rng):
    shared, apart = (
        first(seeded(rng, seeds=4, **spread), score=["old"], by="site")["se"]
        for spread in ({"between": 0.1}, {"between": 0, "of_sites": 0.1})
    )
    assert shared < 0.025 < apart


def test_where_only_seeds_differ_a_lone_models_interval_is_students(rng):
    table = seeded(rng, seeds=2, between=0, noise=0.001, n=20_000)
    table["old"] += 0.03 * table["seed"]
    values = by_seed(table, "old")
    row = first(table, "soft", ["old"])
    expected = t.interval(0.95, 1, values.mean(), values.sem())
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected, abs=0.01)


def test_hardened_intervals_count_the_seeds(rng):
    truth = np.arange(20_000) % 2
    hits = 0.7 + 0.02 * np.arange(-2, 3)
    runs = [
        pd.DataFrame({"case": range(len(truth)), "seed": seed, "ref_a": truth}).assign(
            pred_a=np.where(rng.random(len(truth)) < hit, 0.9 * truth, 0.1)
        )
        for seed, hit in enumerate(hits)
    ]
    report = soft_summary(pd.concat(runs), iteration="seed", harden="max", resamples=0)
    row = report.tables["hardened"].iloc[0]
    values = pd.Series([(run["pred_a"][truth == 1] > 0.5).mean() for run in runs])
    # The median of five normal values has 1.434 times the variance of their mean.
    expected = t.interval(0.95, 4, values.median(), values.sem() * 1.434**0.5)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected, abs=0.004)


def test_models_that_tie_in_every_resample_have_no_interval(rng):
    table = seeded(rng, seeds=1)
    row = first(table.assign(new=table["old"]))
    assert np.isnan([row["ci_low"], row["ci_high"]]).all()
    assert "no interval" in row["reason"]


@pytest.mark.parametrize("runs", [1, 2, 3, 4, 5, 10, 25])
def test_the_variance_of_a_median(rng, runs):
    medians = np.median(rng.normal(size=(100_000, runs)), axis=1)
    assert median_inflation(runs) == pytest.approx(runs * medians.var(), rel=0.04)


def test_a_reference_directs_only_its_own_factor(rng):
    table = seeded(rng, seeds=1).assign(sex=np.repeat(["f", "m"], 100))
    with pytest.raises(rocstrata.InputError, match="one --by at a time"):
        soft_summary(table, score="old", by=["site", "sex"], margin=0.05, reference="f")
