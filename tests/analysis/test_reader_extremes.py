"""Reader studies with empty cells, perfect readers, empty groups and mostly tied ratings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rocstrata import InputError, compare, load_example, reader_study, sample_size
from rocstrata.analysis.bootstrap import estimate_row
from rocstrata.inference.agreement import icc
from rocstrata.inference.keys import Key
from rocstrata.inference.readers import ReaderAnova

CASES = Path(__file__).parents[1] / "cases"


def widths(report):
    """Of every interval in the data tables."""
    found = []
    for table in report.tables.values():
        for name in ("ci", "ratio"):
            if f"{name}_low" in table:
                found += (table[f"{name}_high"] - table[f"{name}_low"]).dropna().tolist()
    return np.array(found)


def test_groups_that_are_all_too_small_leave_the_overall_result():
    report = compare(CASES / "readers_by.csv", by="sex")
    overall = compare(CASES / "readers_by.csv")
    pd.testing.assert_frame_equal(report.tables["comparisons"], overall.tables["comparisons"])
    assert sum("fewer than two readers have enough cases" in note for note in report.notes) == 2


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"inference": "classical", "agreement": True},
        {"covariance": "u-statistic"},
        {"covariance": "jackknife", "fixed": "readers", "model": "empirical"},
        {"model": "empirical", "bootstrap": 100},
        {"measure": ["lr_positive", "lr_negative", "specificity"], "threshold": -9},
        {"measure": ["lr_positive", "sensitivity"], "threshold": 99, "inference": "classical"},
    ],
)
def test_perfect_readers_get_no_interval_of_zero_width(options):
    report = compare(CASES / "readers_perfect.csv", **options)
    assert (widths(report) > 1e-3).all()
    pair = report.tables["comparisons"].iloc[0]
    assert np.isnan(pair["ci_low"])
    assert pair["reason"].capitalize() in report.render("markdown")


def test_perfect_readers_show_no_non_inferiority_and_plan_nothing():
    report = compare(CASES / "readers_perfect.csv", reference="b", margin=0.05)
    assert not report.tables["comparisons"]["noninferior"].item()
    with pytest.raises(InputError, match="no variance"):
        sample_size(CASES / "readers_perfect.csv", difference=0.05)


@pytest.mark.parametrize("fixed", [None, "readers", "cases"])
def test_rounding_in_equal_covariances_is_no_variance(fixed):
    covariance = np.kron([[1 + 1e-15, 1], [1, 1 + 1e-15]], 0.01 + 0.01 * np.eye(3))
    anova = ReaderAnova(np.array([[0.7, 0.8, 0.9]] * 2), covariance, fixed)
    assert anova.difference(0, 1).se == 0


def test_resamples_that_nearly_all_agree_give_no_interval():
    for draws in (np.append(np.ones(999), 0.9), 1 - np.arange(1000) % 2 * 1e-16):
        assert np.isnan(estimate_row(Key("a"), 1.0, draws, 0.95).ci_low)


def test_cases_with_equal_mean_ratings_give_the_icc_no_interval():
    ratings = 0.1 * np.array([[1, 2, 4], [4, 1, 2], [2, 4, 1], [1, 4, 2]])
    assert np.isnan(icc(ratings, 0.95).ci_low)


def test_kappas_of_rare_calls_have_no_interval():
    table = load_example("readers").query("case % 3 == 0")
    assert (table["rating"] >= 5).groupby(table["modality"]).sum().max() / 5 < 10
    rows = reader_study(table, agreement=True, threshold=5, model="empirical").tables["agreement"]
    has_interval = rows["ci_low"].notna()
    assert has_interval[rows["cutoff"].isna()].all()
    assert set(rows["statistic"][has_interval & rows["cutoff"].notna()]) == {"gwet_ac1"}


@pytest.fixture
def calls():
    """Reader 1 has no false positive when aided, and reader 2 calls nothing when unaided."""
    table = load_example("readers")
    is_aided = table["modality"] == "aided"
    table.loc[(table["reader"] == 1) & is_aided & (table["truth"] == 0), "rating"] = 1
    table.loc[(table["reader"] == 2) & ~is_aided, "rating"] = 1
    return table.assign(called=table["rating"] >= 3)


def log_ratio(table, measure, weight=1.0):
    """Of the aided readers' pooled likelihood ratio to the unaided ones'."""
    sums = table.assign(hits=table["called"] * weight, weight=weight).groupby(["modality", "truth"])
    rates = sums["hits"].sum() / sums["weight"].sum()
    rates = rates if measure == "lr_positive" else 1 - rates
    return np.log(rates["aided", 1] / rates["aided", 0] / rates["unaided", 1] * rates["unaided", 0])


@pytest.mark.parametrize("measure", ["lr_positive", "lr_negative"])
@pytest.mark.parametrize(("fixed", "random"), [("cases", "reader"), ("readers", "case")])
def test_a_ratio_of_mean_rates_has_the_error_of_numerical_derivatives(
    calls, measure, fixed, random
):
    options = {"measure": measure, "threshold": 3, "score": "rating", "reference": "unaided"}
    report = reader_study(calls, fixed=fixed, **options)
    pair = report.tables["comparisons"].iloc[0]
    assert report.tables["modalities"]["n_readers"].tolist() == [5, 5]
    assert not report.warnings
    assert np.log(pair["ratio"]) == pytest.approx(log_ratio(calls, measure))
    units = calls[random].unique()
    nudged = [log_ratio(calls, measure, 1 + 1e-6 * (calls[random] == unit)) for unit in units]
    influence = (np.array(nudged) - log_ratio(calls, measure)) / 1e-6
    bessel = len(units) / (len(units) - 1) if random == "reader" else 1
    assert pair["se_log"] == pytest.approx(np.sqrt(bessel * influence @ influence), rel=1e-4)


def test_a_modality_without_any_false_positive_has_an_infinite_ratio_and_no_test(calls):
    calls.loc[(calls["modality"] == "aided") & (calls["truth"] == 0), "rating"] = 1
    tables = reader_study(calls, measure="lr_positive", threshold=3, score="rating").tables
    assert tables["modalities"].set_index("condition")["estimate"]["aided"] == np.inf
    assert np.isnan(tables["comparisons"]["pvalue"].item())
    assert "infinite" in tables["comparisons"]["reason"].item()


def test_the_bootstrap_draws_the_seeds():
    table = load_example("readers").query("modality == 'aided'")
    table = table[table["reader"] == 1].drop(columns=["modality", "reader"])
    runs = pd.concat(
        table.assign(reader=reader, seed=seed, rating=table["rating"] + seed - 2)
        for reader in "ab"
        for seed in range(4)
    )
    options = {"measure": "sensitivity", "threshold": 3, "fixed": "cases", "bootstrap": 2000}
    row = reader_study(runs, iteration="seed", **options).tables["bootstrap"].iloc[0]
    by_seed = runs.assign(called=runs["rating"] >= 3).query("truth == 1").groupby("seed")["called"]
    assert row["se"] == pytest.approx(stats.sem(by_seed.mean()), rel=0.06)


def test_mostly_tied_ratings_get_empirical_areas():
    # A useless rating whose few values above the floor spread differently in the two classes.
    negative = np.repeat([0, 1, 2, 3], [180, 14, 4, 2])
    positive = np.repeat([0, 1, 2, 3], [180, 2, 4, 14])
    cases = pd.DataFrame({"case": range(400), "truth": np.repeat([0, 1], 200)})
    table = pd.concat(
        cases.assign(reader=reader, rating=np.append(np.roll(negative, shift), positive))
        for shift, reader in enumerate("abc")
    )
    report = reader_study(table)
    expected = stats.mannwhitneyu(positive, negative).statistic / 200**2
    assert report.tables["modalities"]["estimate"].item() == pytest.approx(expected)
    assert "mostly extrapolated" in report.methods
