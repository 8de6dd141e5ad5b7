"""A reader study's numbers: its Results, the ratios' intervals, the runs and the bootstrap."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rocstrata import load_example, reader_study
from rocstrata.analysis.driver import analyze
from rocstrata.io.schema.opening import open_sheets
from rocstrata.io.shapes.cases import load_cases
from rocstrata.options import Options
from rocstrata.results.estimates import MeasureResult
from rocstrata.results.readers import WhoRead

SENSITIVITY = {"measure": "sensitivity", "threshold": 3, "inference": "classical"}


@pytest.fixture
def table():
    return load_example("readers")


def calls(table, *columns):
    """A row per positive case, with whether each reading called it positive."""
    positives = table[table["truth"] == 1]
    return (positives.pivot(index="case", columns=list(columns), values="rating") >= 3) * 1.0


def with_model(table, rng, offsets):
    """The unaided readers, who have one run, and a model that has several."""
    people = table[table["modality"] == "unaided"].drop(columns="modality").assign(seed=0)
    cases = people[people["reader"] == 1]
    noise = rng.normal(0, 0.3, (len(offsets), len(cases)))
    runs = [
        cases.assign(reader="ai", seed=seed, rating=cases["rating"] + offset + noise[seed])
        for seed, offset in enumerate(offsets)
    ]
    return pd.concat([people, *runs], ignore_index=True)


def with_aid(table, offsets):
    """Every reader reads again with the aid of each seed's model."""
    aided = table[table["modality"] == "aided"]
    runs = [aided.assign(seed=k, rating=aided["rating"] + by) for k, by in enumerate(offsets)]
    return pd.concat([table[table["modality"] == "unaided"].assign(seed=0), *runs])


def test_results_hold_the_numbers_without_any_text(table):
    options = Options(measure=("sensitivity",), threshold=("3",), fixed="cases")
    results = analyze(load_cases(open_sheets(table, options), options), options)
    by_reader = calls(table, "modality", "reader").mean()
    (design,), (result,) = results.of_kind(WhoRead), results.of_kind(MeasureResult)
    assert (design.row.n_readers, design.row.n_modalities) == (5, 2)
    means = {key.condition: result.estimates[key].estimate for key in result.layout.overall}
    assert means["aided"] == pytest.approx(by_reader["aided"].mean())
    gaps = by_reader["aided"] - by_reader["unaided"]
    by_line = results.tables["summary"]["difference"].dropna()
    assert by_line.tolist() == pytest.approx([*gaps, gaps.mean()])
    assert result.families[0].rows[0].pvalue == pytest.approx(stats.ttest_1samp(gaps, 0).pvalue)


def test_a_mean_likelihood_ratio_has_its_interval_on_the_log_scale(table):
    report = reader_study(
        table, measure="lr_positive", threshold=3, fixed="cases", inference="classical"
    )
    rates = (table["rating"] >= 3).groupby([table[c] for c in ("modality", "truth", "reader")])
    true, false = rates.mean()["unaided"][1], rates.mean()["unaided"][0]
    # The textbook variance of the logarithm of a ratio of two means.
    se = (true / true.mean() - false / false.mean()).sem()
    logs = stats.t.interval(0.95, 4, np.log(true.mean() / false.mean()), se)
    row = report.tables["modalities"].set_index("condition").loc["unaided"]
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(np.exp(logs))


def test_the_footnote_marks_the_mean_with_a_small_sample_interval(table):
    report = reader_study(table, measure="lr_positive", threshold=3)
    assert report.tables["modalities"]["inference"].tolist() == ["small-sample", "classical"]
    (means,) = (line for line in report.render("markdown").splitlines() if "| Mean |" in line)
    assert ["<sup>" in cell for cell in means.split("|")[2:4]] == [False, True]


def test_a_models_seeds_against_readers_on_fixed_cases_are_welchs_test(table, rng):
    rows = with_model(table, rng, [-0.8, 0, 0.3, 0.9])
    report = reader_study(rows, standalone="ai", iteration="seed", fixed="cases", **SENSITIVITY)
    seeds = calls(rows[rows["reader"] == "ai"], "seed").mean()
    welch = stats.ttest_ind(
        seeds, calls(rows[rows["reader"] != "ai"], "reader").mean(), equal_var=False
    )
    pair, test = report.tables["comparisons"].iloc[0], report.tables["tests"].iloc[0]
    assert (pair["statistic"], pair["df"], pair["pvalue"]) == pytest.approx(
        (welch.statistic, welch.df, welch.pvalue)
    )
    assert (test["df2"], test["pvalue"]) == pytest.approx((welch.df, welch.pvalue))
    assert report.tables["iterations"]["estimate"].tolist() == pytest.approx(seeds.tolist())


def test_seeds_of_an_aid_with_fixed_readers_follow_the_two_way_mean_squares(table):
    rows = with_aid(table, [-1, 0, 1])
    report = reader_study(rows, iteration="seed", fixed="readers", **SENSITIVITY)
    aided = calls(rows[rows["modality"] == "aided"], "seed", "reader").T.groupby("seed").mean().T
    unaided = calls(rows[rows["modality"] == "unaided"], "reader").mean(axis=1)
    gaps = aided.sub(unaided, axis=0).to_numpy()
    cases, seeds = gaps.shape
    residual = gaps - gaps.mean(axis=0) - gaps.mean(axis=1, keepdims=True) + gaps.mean()
    both = np.square(residual).sum() / ((cases - 1) * (seeds - 1)) / gaps.size
    of_cases, of_seeds = gaps.mean(axis=1).var(ddof=1) / cases, gaps.mean(axis=0).var(ddof=1) / 3
    pair = report.tables["comparisons"].iloc[0]
    assert pair["difference"] == pytest.approx(gaps.mean())
    assert pair["se"] ** 2 == pytest.approx(of_cases + of_seeds - both, rel=0.01)
    assert report.tables["tests"]["pvalue"][0] == pytest.approx(pair["pvalue"])


def test_seeds_that_agree_change_nothing(table):
    table["density"] = table["case"] % 2
    once = reader_study(table, model="empirical", by="density").tables
    twice = reader_study(
        with_aid(table, [0, 0]), model="empirical", by="density", iteration="seed"
    ).tables
    for name, column in (("comparisons", "pvalue"), ("tests", "pvalue"), ("modalities", "ci_low")):
        assert sorted(twice[name][column]) == pytest.approx(sorted(once[name][column]))


@pytest.mark.parametrize("fixed", [None, "readers", "cases"])
def test_the_bootstrap_has_the_exact_variance_of_a_two_way_resample(fixed, table):
    wide = calls(table, "modality", "reader")
    gaps = (wide["aided"] - wide["unaided"]).to_numpy()
    by_case, by_reader = gaps.mean(axis=1, keepdims=True), gaps.mean(axis=0)
    terms = {"cases": by_reader.var() / 5, "readers": by_case.var() / len(gaps)}
    terms[None] = sum(terms.values()) + (gaps - by_case - by_reader).var() / gaps.size
    report = reader_study(table, bootstrap=1500, fixed=fixed, **SENSITIVITY)
    pair = report.tables["bootstrap"].iloc[-1]
    assert pair["estimate"] == pytest.approx(gaps.mean())
    assert pair["se"] == pytest.approx(np.sqrt(terms[fixed]), rel=0.06)


def test_nested_readers_are_resampled_within_their_modality(table):
    rows = table[(table["reader"] > 2) == (table["modality"] == "aided")]
    means = calls(rows, "modality", "reader").mean().groupby("modality")
    report = reader_study(rows, bootstrap=4000, fixed="cases", **SENSITIVITY)
    expected = np.sqrt((means.var(ddof=0) / means.size()).sum())
    assert report.tables["bootstrap"]["se"].iloc[-1] == pytest.approx(expected, rel=0.04)
