"""The simulated files in `cases/`: as they are, and with their columns renamed and reordered."""

import csv
import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from scipy.special import expit

from rocstrata import InputError, compare, load_example

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = pd.read_csv(CASES / "expected.csv", dtype=str).fillna("")
SYNONYMS = {
    "truth": "diagnosis",
    "label": "y_true",
    "prob": "y_score",
    "id": "case_id",
    "Y": "target",
    "Y_hat": "predicted",
    "p_0": "prob_0",
    "p_1": "prob_1",
    "p_2": "prob_2",
    "count": "freq",
    "negatives": "controls",
    "positives": "cases",
    "prediction": "pred",
    "confidence": "conf",
    "logit_0": "logits_neg",
    "logit_1": "logits_pos",
    "model_a": "resnet",
    "model_b": "vit",
    "probs": "softmax",
    "epoch": "checkpoint",
    "split": "subset",
    "birads": "assessment",
    "troponin": "hs_ctni",
    "crp": "il6",
    "healthy": "controls",
    "diseased": "patients",
    "test_a": "pcr",
    "test_b": "antigen",
    "video_id": "eye",
    "frame": "scan",
    "fold": "cv_fold",
    ".imp": "imputation",
    ".id": "subject",
    "time": "followup_months",
    "status": "event",
    "prob_mean": "mean_score",
    "prob_std": "score_sd",
    "outcome": "truth",
    "obs": "observed",
}
VARIANTS = {
    "as saved": lambda rows: rows,
    "renamed": lambda rows: [[SYNONYMS.get(name, name) for name in rows[0]], *rows[1:]],
    "reordered": lambda rows: [row[::-1] for row in rows],
    "upper case": lambda rows: [[name.upper() for name in rows[0]], *rows[1:]],
}


@pytest.fixture(params=VARIANTS)
def analyze(request, run, tmp_path):
    """The JSON report of `compare` on a variant of the files, or the message of its stop."""

    def report(files, options=""):
        for name in files.split():
            if not name.endswith(".csv") or name in ("transposed.csv", "repeated_header.csv"):
                shutil.copy(CASES / name, tmp_path)
                continue
            rows = list(csv.reader((CASES / name).read_text("utf-8").splitlines()))
            with (tmp_path / name).open("w", newline="") as file:
                csv.writer(file).writerows(VARIANTS[request.param](rows))
        words = shlex.split(options)
        if request.param == "renamed":
            words = [SYNONYMS.get(word, word) for word in words]
        result = run("compare", *files.split(), *words, "--model", "empirical", "--format", "json")
        assert result.code in (0, 2)
        return result.err if result.code else json.loads(result.out)

    return report


def overall(report, column="estimate"):
    assert isinstance(report, dict), report
    return [row[column] for row in report["tables"]["estimates"] if row["group"] == "all"]


@pytest.mark.parametrize("row", list(EXPECTED.itertuples()), ids=list(EXPECTED["files"]))
def test_a_shape_gives_the_right_areas(row, analyze):
    report = analyze(row.files, row.options)
    if isinstance(report, str) and row.a_stop_is_also_right == "yes":
        assert "--" in report or "transposed" in report
        return
    areas = sorted(map(float, row.empirical_areas.split()))
    assert sorted(overall(report)) == pytest.approx(areas, abs=1e-6)
    assert not row.cases or overall(report, "n") == [int(row.cases)]


@pytest.mark.parametrize(
    ("file", "named"),
    [
        ("censored.csv", "--time"),
        ("blank_is_negative.csv", "--negative"),
        ("mixed_direction.csv", "--lower-for"),
        ("epochs.csv", "--where"),
        ("train_test.csv", "--where"),
        ("word_ratings.csv", "--order"),
    ],
)
def test_what_would_mislead_is_a_stop(file, named, analyze):
    stop = analyze(file)
    assert isinstance(stop, str)
    assert named in stop


def test_means_over_folds(analyze):
    means = [row["estimate"] for row in analyze("fold_offsets.csv")["tables"]["fold_means"]]
    assert sorted(means) == pytest.approx([0.803, 0.898], abs=5e-4)


def test_imputations_are_pooled_by_rubins_rules(analyze):
    report = analyze("imputations.csv")
    found = [overall(report, column)[0] for column in ("n", "estimate", "se")]
    assert found == pytest.approx([150, 0.916, 0.036], abs=6e-4)


@pytest.mark.parametrize(
    ("options", "area"), [("--negative blank --negative -1", 0.815), ("--negative blank", 0.856)]
)
def test_blanks_can_be_negative(options, area, analyze):
    assert overall(analyze("blank_is_negative.csv", options)) == pytest.approx([area], abs=5e-4)


def test_a_spread_is_no_model_and_a_footer_no_case(analyze):
    spread, footer = analyze("mean_and_spread.csv"), analyze("footer_row.csv")
    assert overall(spread) + overall(footer) == pytest.approx([0.780, 0.780], abs=5e-4)
    assert "--uncertainty" in " ".join(spread["notes"])


def test_repeats_do_not_shrink_the_standard_error(analyze):
    (one,), (three,) = (overall(analyze(f), "se") for f in ("tidymodels.csv", "caret_repeats.csv"))
    assert three == pytest.approx(one)


def test_two_yes_or_no_tests_get_their_table(analyze):
    tables = analyze("binary_tests.csv")["tables"]
    assert {"sensitivity", "specificity"} <= {
        r["measure"] for r in tables["proportion_comparisons"]
    }


def test_frames_of_one_video_are_a_cluster():
    row = compare(CASES / "frames.csv", model="empirical").tables["estimates"]
    assert row.loc[0, ["ci_low", "ci_high"]].tolist() == pytest.approx([0.58, 0.90], abs=0.03)


def test_repeats_without_an_id_are_never_silently_new_cases():
    table = load_example()[["truth", "o"]]
    with pytest.raises(InputError, match="--iteration"):
        compare(pd.concat([table] * 3))
    with pytest.raises(InputError, match="--case"):
        compare(pd.concat(table.sample(frac=1, random_state=i).assign(seed=i) for i in range(3)))


def test_covariates_are_no_models_unless_they_are_named_like_one(pair, rng):
    truth, x, y = pair
    table = {"truth": truth, "image": expit(x), "image_and_age": expit(y)}
    report = compare(
        table | {"age_years": rng.integers(20, 90, 160), "hospital": rng.integers(4, size=160)}
    )
    assert report.tables["estimates"]["condition"].tolist() == ["image", "image_and_age"]
    assert "Not used: 'age_years', 'hospital'. To compare" in " ".join(report.notes)


def test_a_misspelled_model_is_a_warning():
    table = load_example("findings").query("seed == 1")
    table.loc[0, "model"] = "resnet."
    assert "'resnet.' has hardly any cases" in compare(table, model="empirical").warnings[0]


def test_ordinary_columns_raise_no_warning(rng):
    size = 569
    extras = {
        "age": rng.integers(30, 90, size),
        "weight_kg": rng.normal(75, 12, size).round(1),
        "site": rng.choice(["north", "south"], size),
        "path": [f"images/{i}.png" for i in range(size)],
        "comment": rng.choice(["", "blurred", "see 2.1"], size),
    }
    assert compare(load_example()[["case", "truth", "o"]].assign(**extras)).warnings == []
