"""Simulated files on which a plausible analysis gives a confident wrong answer."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rocstrata
from rocstrata import InputError, compare, load_example

CASES = Path(__file__).parents[1] / "cases"


def only(report, table):
    (row,) = report.tables[table].to_dict("records")
    return row


def test_a_model_that_abstains_is_compared_on_the_shared_cases():
    report = compare(CASES / "blank_when_unsure.csv", model="empirical")
    shared = only(report, "shared_cases")
    assert only(report, "all_cases")["pvalue"] < 0.01
    assert (shared["n_shared"], round(abs(shared["difference"]), 3)) == (197, 0.010)
    assert shared["pvalue"] == pytest.approx(0.64, abs=0.02)
    assert only(report, "comparisons")["pvalue"] == shared["pvalue"]


@pytest.mark.parametrize("model", ["binormal", "proper", "empirical"])
def test_an_undetectable_marker_has_its_empirical_area(model):
    report = compare(CASES / "undetectable.csv", model=model)
    assert report.tables["estimates"]["auc"][0] == pytest.approx(0.6)
    pair = only(report, "comparisons")
    assert pair["difference"] < 0
    assert pair["pvalue"] < 0.001
    assert bool(report.warnings) == (model != "empirical")


def test_yes_or_no_readings_keep_their_empirical_areas_in_a_reader_study():
    table = load_example("readers")
    table = table.assign(rating=(table["rating"] > table["rating"].median()) * 1)
    fitted, empirical = (
        rocstrata.reader_study(table, model=model).tables for model in ("binormal", "empirical")
    )
    for name, column in (("estimates", "auc"), ("modalities", "auc"), ("comparisons", "pvalue")):
        expected = empirical[name][column].dropna().tolist()
        assert expected
        assert fitted[name][column].dropna().tolist() == pytest.approx(expected)


def test_a_difference_stands_beside_its_own_two_areas():
    report = compare(CASES / "sign_flip.csv", margin=0.13, reference="marker_b")
    pair = only(report, "comparisons")
    assert pair["difference"] == pytest.approx(pair["estimate_x"] - pair["estimate_y"])
    assert pair["ci_low"] < -0.13
    assert pair["noninferior"] is False
    assert "marker_a to marker_b in A_z was not shown" in report.findings[0]
    assert report.tables["estimates"]["estimate"].tolist() == [
        pair["estimate_x"],
        pair["estimate_y"],
    ]


def test_a_constant_is_a_condition_without_variance():
    report = compare(CASES / "constant_baseline.csv", model="empirical", inference="classical")
    assert report.tables["estimates"].loc[1, ["auc", "se"]].tolist() == [0.5, 0]
    pair = only(report, "comparisons")
    found = [pair[name] for name in ("difference", "ci_low", "ci_high")]
    assert found == pytest.approx([0.450, 0.403, 0.497], abs=5e-4)


@pytest.mark.parametrize("options", [[], ["--lower-is-positive"]])
def test_a_printed_cutoff_gives_the_printed_counts(run, options):
    printed = run("fit", CASES / "youden.csv", "--table", "youden", *options).out
    cutoff, *counts = re.search(r"([−\d.]+)\S*\s+(\d+ of \d+) \S+\s+(\d+ of \d+)", printed).groups()
    again = run("compare", CASES / "youden.csv", "--threshold", cutoff, *options).out
    assert all(count in again for count in counts)


def test_months_run_in_calendar_order():
    table = rocstrata.monitor(CASES / "months.csv").tables["monitor"]
    assert table["period"][0] == "Jan 2026"
    assert pd.to_datetime(table["period"], format="%b %Y").is_monotonic_increasing


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y"])
def test_every_reads_common_dates(spelling, rng):
    days = pd.date_range("2026-01-01", "2026-03-31")
    table = {"date": days.strftime(spelling)[::-1], "r": rng.random(len(days))}
    found = rocstrata.monitor(table, every="month").tables["monitor"]
    assert found["period"].tolist() == ["2026-01", "2026-02", "2026-03"]


def test_an_ambiguous_date_is_refused():
    with pytest.raises(InputError, match="ambiguous"):
        rocstrata.monitor({"date": ["03/04/2026", "05/06/2026"], "r": [1, 1]}, every="month")


def test_a_single_precision_score_is_at_its_threshold():
    table = {"truth": [0, 0, 1, 1], "score": np.float32([0.1, 0.2, 0.7, 0.9])}
    assert compare(table, threshold=0.7).tables["operating_points"]["k"][0] == 2


def test_one_positive_gives_a_partial_area_no_interval():
    table = {"truth": [0] * 9 + [1], "score": [*range(9), 7.5]}
    assert rocstrata.fit_curves(table).tables["partial_areas"]["ci_low"].isna().all()


def test_the_soft_bootstrap_ignores_the_order_of_rows():
    table = load_example("soft")
    first, second = (
        rocstrata.soft_summary(rows, resamples=100).tables["soft"]["ci_low"]
        for rows in (table, table.sample(frac=1, random_state=0))
    )
    assert first.tolist() == pytest.approx(second.tolist())


def test_the_origin_of_r_decides_which_p_value_counts():
    table = load_example().drop(columns="r_from")
    unknown, same, other = (
        compare(table, bins=3, reliability_from=origin).tables["tests"]
        for origin in (None, "same-cases", "elsewhere")
    )
    assert unknown["pvalue"].tolist() == other["pvalue"].tolist()
    assert unknown["pvalue_same_cases"].tolist() == same["pvalue"].tolist()
    assert (same["pvalue"] > other["pvalue"]).all()
    assert compare(load_example(), bins=3).tables["tests"].equals(same)


def test_a_repeated_option_is_refused(run):
    result = run("compare", CASES / "youden.csv", "--model", "proper", "--model", "empirical")
    assert (result.code, "--model takes one value" in result.err) == (2, True)


def test_text_is_no_boolean():
    with pytest.raises(InputError, match="True or False"):
        compare(CASES / "youden.csv", lower_is_positive="False")


@pytest.mark.parametrize(
    "option", [{"margin": 0.1}, {"adjust": "none"}, {"seed": 2}, {"separator": ";"}]
)
def test_an_idle_option_is_named(option):
    notes = compare(pd.read_csv(CASES / "youden.csv"), **option).notes
    assert any(f"--{next(iter(option))} had no effect" in note for note in notes)


def test_warnings_follow_the_answer_and_lead_the_notes_for_the_authors():
    report = compare(CASES / "undetectable.csv", model="binormal")
    assert json.loads(report.render("json"))["warnings"] == report.warnings != []
    assert report.render().split("\n\n")[1].startswith("Warning: No regular curve")
    for format in ("markdown", "html"):
        paper, _, notes = report.render(format).partition("Notes for the authors")
        assert "Warning" not in paper
        assert notes.index("No regular curve") < notes.index("Columns of")


@pytest.mark.parametrize("name", ["strata", "models", "predictions", "readers", "soft"])
def test_an_ordinary_file_raises_no_warning(name):
    assert compare(load_example(name)).warnings == []
