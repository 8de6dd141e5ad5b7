"""The roles of columns in the simulated files of `cases/`, and advice that leads to the answer."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import rocstrata
from rocstrata import InputError, compare
from tests.answers import answers_to

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def analyze(run, monkeypatch):
    """The JSON report of a command line, or the message of its stop."""
    monkeypatch.chdir(CASES)

    def report(line):
        result = run("compare", *shlex.split(line), "--model=empirical", "--format=json")
        return result.err if result.code else json.loads(result.out)

    return report


def areas(report):
    assert isinstance(report, dict), report
    rows = report["tables"]["estimates"]
    whole = [row for row in rows if row["group"] == "all" and row["task"] != "macro"]
    return [row["estimate"] for row in whole if row.get("reader") in (None, "mean")]


def near(*values):
    return pytest.approx(values, abs=6e-4)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("one_suffix.csv", (0.8275, 0.8307)),
        ("name_fragment.csv", (0.8751, 0.8573, 0.8844)),
        ("clinical_scores.csv", (0.8039, 0.8155, 0.8328)),
        ("markers.csv", (0.7545, 0.7553, 0.804)),
        ("slice_number.csv", (0.8209, 0.7979)),
        ("logit_and_probability.csv", (0.8845, 0.8662)),
        ("model_version.csv", (0.839, 0.845)),
        ("study_uid.csv", (0.815, 0.857)),
        ("survey_year.csv", (0.884,)),
        ("prior_biopsy.csv", (0.884,)),
        ("tumor_size.csv", (0.884,)),
        ("quality_score.csv", (0.884, 0.847)),
        ("two_sides.csv", (0.8308,)),
        ("sleep_epochs.csv", (0.884,)),
        ("truths.csv probs.csv", (0.7848, 0.8538, 0.8403)),
        ("truths.csv probs.csv --truth Edema", (0.7848,)),
        ("truths_no_id.csv probs.npy --join rows", (0.7848, 0.8538, 0.8403)),
    ],
)
def test_a_table_with_one_reading_needs_no_option_and_gets_no_warning(line, expected, analyze):
    report = analyze(line)
    assert areas(report) == near(*expected)
    assert report["warnings"] == []


def test_repeated_rows_of_a_patient_are_a_cluster(analyze):
    for file, column in (("two_sides.csv", "patient_id"), ("sleep_epochs.csv", "subject")):
        assert analyze(file)["settings"]["resolved"]["cluster"] == [column]


def test_classes_whose_probabilities_take_two_values(analyze):
    assert areas(analyze("two_valued.csv")) == [1] * 10


def test_a_column_per_reader_beside_a_modality(analyze):
    means = [row["estimate"] for row in analyze("wide_readers.csv")["tables"]["modalities"]]
    assert means == near(0.7094, 0.8432)


@pytest.mark.parametrize(
    ("line", "advice", "expected"),
    [
        ("rating_as_reader.csv", "--score ai_score --score radiologist", (0.858, 0.736)),
        ("treatment.csv", "--by treatment", (0.884,)),
        ("truths_no_id.csv probs.npy", "--join rows", (0.7848, 0.8538, 0.8403)),
        ("epochs.csv", "--where epoch=3", (0.949495,)),
        ("train_test.csv", "--where split=test", (0.828283,)),
    ],
)
def test_advice_leads_to_the_right_number(line, advice, expected, analyze):
    assert advice in analyze(line)
    assert areas(analyze(f"{line} {advice}")) == near(*expected)


def test_two_draws_do_not_hide_the_area():
    assert {"measure": ["auc"]} in answers_to(compare, CASES / "two_draws.csv")
    table = compare(CASES / "two_draws.csv", measure="auc").tables["estimates"]
    assert table["estimate"].tolist() == near(0.690)


def test_a_class_is_never_a_score(analyze):
    table = pd.read_csv(CASES / "class_index.csv")
    expected = roc_auc_score(table["true_label"] == 1, table["pred_label"] == 1)
    assert areas(analyze("class_index.csv --positive 1")) == near(expected)


@pytest.fixture
def frame(pair):
    truth, x, y = pair
    return pd.DataFrame({"id": np.arange(160), "truth": truth, "a": expit(x), "b": expit(y)})


def test_a_case_that_appears_twice_names_the_option_for_models(frame):
    long = frame.melt(["id", "truth"], var_name="which", value_name="score")
    long = pd.concat([long.assign(reader=1), long.assign(reader=2)])
    long["which"] = long["which"].map({"a": 1, "b": 2})
    assert {"condition": "which"} in answers_to(compare, long)
    with pytest.raises(InputError, match=r"appears twice.*--condition"):
        compare(long.drop(columns="which"))
    assert len(compare(long, condition="which", model="empirical").tables["comparisons"]) == 1


def test_every_column_has_a_row_with_its_role_and_reason(frame):
    report = compare(frame.assign(note="x", noise=frame["b"][::-1].to_numpy()), ignore="noise")
    roles = report.tables["columns"].set_index("column")
    assert list(report.tables["columns"]) == ["file", "column", "role", "reason"]
    assert roles["role"].to_dict() == {
        "id": "case",
        "truth": "truth",
        "a": "score",
        "b": "score",
        "note": "unused",
        "noise": "ignored",
    }
    assert roles["reason"].str.len().min() > 5
    assert report.settings["resolved"]["score"] == ["a", "b"]
    assert "Score: a, b." in " ".join(report.render().split())
    assert "named by --ignore" in report.render(table="columns")


@pytest.mark.parametrize(
    ("function", "example", "column", "options"),
    [
        ("fit_curves", "diagnosis", "site", {"where": "split=test"}),
        ("soft_summary", "soft", "patient", {"resamples": 0}),
        ("reader_study", "readers", "extra", {"model": "empirical"}),
        ("monitor", "monitor", "extra", {}),
        ("sample_size", "diagnosis", "clinical", {"where": "split=test"}),
    ],
)
def test_every_command_ignores_a_column(function, example, column, options):
    table = rocstrata.load_example(example).assign(extra=1)
    report = getattr(rocstrata, function)(table, ignore=column, **options)
    assert report.settings["resolved"]["ignored"] == [column]


@pytest.mark.parametrize("rule", ["max", "mean"])
def test_tiles_become_slides(rule, rng):
    slide = rng.integers(60, size=900)
    tiles = pd.DataFrame({"tile_id": np.arange(900), "wsi": slide, "label": slide % 2})
    tiles = tiles.assign(
        site=slide % 3, patient=slide // 2, prob=expit(rng.normal(slide % 2 * 0.4))
    )
    slides = tiles.groupby("wsi").agg(rule).drop(columns="tile_id")
    options = {"model": "empirical", "by": "site", "score": "prob"}
    found, expected = compare(tiles, aggregate=f"wsi:{rule}", **options), compare(slides, **options)
    pd.testing.assert_frame_equal(found.tables["estimates"], expected.tables["estimates"])
    for column, what in (("label", "truths"), ("site", "values of 'site'")):
        with pytest.raises(InputError, match=f"two different {what}"):
            compare(tiles.assign(**{column: tiles["tile_id"] % 2}), aggregate="wsi:max", **options)
    with pytest.raises(InputError, match="wsi:max or wsi:mean"):
        compare(tiles, aggregate="wsi")


def test_rows_are_joined_only_if_they_are_as_many(frame):
    with pytest.raises(InputError, match=r"has 160, .* has 159"):
        compare([frame[["truth"]], frame[["a"]][1:]], join="rows")


def test_a_row_of_counts_for_each_study():
    table = {"study": ["A", "B"], "TP": [40, 25], "FP": [10, 30], "FN": [5, 15], "TN": [45, 90]}
    assert {"by": ["study"]} in answers_to(compare, table)
    points = compare(table, by="study").tables["operating_points"]
    found = points.set_index(["group", "measure"])["estimate"]
    assert [found["A", "sensitivity"], found["B", "specificity"], found["all", "ppv"]] == (
        pytest.approx([40 / 45, 90 / 120, 65 / 105])
    )
