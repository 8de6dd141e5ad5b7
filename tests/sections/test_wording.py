"""A report uses the words of its own kind of data, in complete sentences."""

import re

import numpy as np
import pandas as pd
import pytest

from rocstrata import compare, load_example


@pytest.fixture
def scores():
    rng, truth = np.random.default_rng(0), np.tile([0, 1], 40)
    return pd.DataFrame({"truth": truth} | {name: rng.normal(truth) for name in ("a", "b", "c")})


@pytest.fixture
def organs():
    return load_example("organs").drop(columns="hd95")


@pytest.mark.parametrize(
    ("keyword", "column", "groups"),
    [
        ("dataset", "source", "data sets"),
        ("by", "dataset", "data sets"),
        ("by", "source", "groups by source"),
    ],
)
def test_data_sets_that_share_a_class_are_called_data_sets(scores, keyword, column, groups):
    scores[column] = np.where(scores["truth"], np.repeat(["near", "far"], 40), "familiar")
    report = compare(scores, score=["a", "b"], shared="negatives", **{keyword: column})
    assert report.findings[0].startswith(f"On average over the {groups},")
    assert ("group by" in report.render(full=True)) == (groups != "data sets")


def test_an_organ_that_no_model_has_a_value_for_is_not_missing_at_random(organs):
    is_absent = (organs["organ"] == "spleen") & (organs["scan"] <= 6)
    methods = compare(organs[~is_absent], value="dice").methods
    assert "Not all cases had a value for every organ" in methods
    assert "at random" not in methods
    has_failed = is_absent & (organs["method"] == "U-Net")
    assert "missing at random" in compare(organs[~has_failed], value="dice").methods


def test_the_methods_and_notes_on_values_speak_of_no_classes(organs):
    liver = organs.query("organ == 'liver'").drop(columns="organ")
    liver["site"] = pd.cut(liver["scan"], [0, 3, 20, 40], labels=["A", "B", "C"])
    report = compare(liver, value="dice", by="site")
    assert "Subgroups with fewer than 5 cases were left out" in report.methods
    assert any(note.startswith("There are fewer than 20 cases") for note in report.notes)
    assert not re.search(r"\b(class|score)", report.render(table="flow"))


@pytest.mark.parametrize(("blank", "left"), [(1, "negative"), (0, "positive")])
def test_the_reason_for_a_missing_estimate_has_a_verb(scores, blank, left):
    scores.loc[scores["truth"] == blank, "a"] = np.nan
    (finding,) = compare(scores, score="a").findings
    assert finding.endswith(f"could not be estimated, because there were only {left} cases.")


def test_one_submission_of_zeros_and_ones_does_not_make_all_models_tests(scores):
    names = ["a", "b", "c"]
    for name, noun in (("a", "models"), ("b", "tests")):
        scores[name] = (scores[name] > 0.5).astype(int)
        assert f"Of the 3 {noun}" in compare(scores, score=names, model="empirical").render()


def test_the_footnotes_on_values_speak_of_no_classes_or_scores(organs):
    liver = organs.query("organ == 'liver'").drop(columns="organ")
    liver["site"] = pd.cut(liver["scan"], [0, 3, 20, 40], labels=["A", "B", "C"])
    liver["patient"] = liver["scan"] // 4
    liver.loc[liver["scan"] == 40, "dice"] = np.nan
    report = compare(liver, value="dice", by="site", cluster="patient")
    text = report.render("markdown", full=True)
    assert "Left out 3 rows with no value" in text
    assert not re.search(r"\b(class|scores?)\b", text)


@pytest.mark.parametrize("order", [["a", "b"], ["b", "a"]])
def test_a_footnote_names_the_model_that_has_no_estimate(scores, order):
    # The cases that the two share are all negative.
    positives = scores.index[scores["truth"] == 1]
    scores.loc[positives[:20], "a"] = scores.loc[positives[20:], "b"] = np.nan
    text = compare(scores, score=order, model="empirical").render("markdown", table="shared_cases")
    assert f"In {order[0]}, only negative cases." in text


def test_the_account_of_the_columns_has_plain_words_and_no_repeats(scores, organs, tmp_path):
    def account(report):
        return " ".join(report.render().split())

    assert "Model: method." in account(compare(organs, value="dice"))
    of_datasets = account(compare(load_example("datasets"), dataset="dataset"))
    assert "Data set: dataset." in of_datasets
    assert "Case:" not in of_datasets
    files = {tmp_path / "truth.csv": ["truth"], tmp_path / "scores.csv": ["a", "b"]}
    for path, columns in files.items():
        scores[columns].to_csv(path, index_label="case")
    assert account(compare(list(files), model="empirical")).count("Case: case.") == 1


def test_a_report_on_the_shared_cases_says_so_and_counts_no_false_blanks(rng):
    truth = np.repeat([0, 1], 200)
    a, b = rng.normal(1.5 * truth, size=(2, 400))
    b[(a > 0.2) & (a < 1.3)] = np.nan
    report = compare({"truth": truth, "a": a, "b": b}, score=["a", "b"])
    assert "Some results were missing, and each comparison used" in report.methods
    assert "Only shared cases were compared" in report.render("markdown", table="summary")
