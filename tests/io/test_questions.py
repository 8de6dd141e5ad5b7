"""Tables with several readings: each is asked about, and its answer gives the right number."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score as auc
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import rocstrata
from rocstrata import InputError, compare
from tests.answers import answers_to

CASES = Path(__file__).parents[1] / "cases"
N = 240
RNG = np.random.default_rng(34)
Y, OTHER = RNG.integers(2, size=(2, N))
A, B = (expit(RNG.normal(Y * shift - shift / 2)) for shift in (1.2, 2))
NOISE = RNG.random(N)


def area_in(file, truth, score, query=None):
    table = pd.read_csv(CASES / file)
    table = table.query(query) if query else table
    return auc(table[truth], table[score])


def areas(report):
    rows = report["tables"]["estimates"]
    rows = [row for row in rows if row["task"] == "macro"] or rows
    return [row["estimate"] for row in rows if row["group"] == "all"]


@pytest.fixture
def answer(run, monkeypatch):
    """Run a command line, and add each answer once it has been offered. Gives the last report."""
    monkeypatch.chdir(CASES)

    def report(line, *answers):
        words = ["compare", *shlex.split(line), "--model=empirical", "--format=json"]
        for options in answers:
            stop = run(*words)
            assert (stop.code, stop.out) == (2, "")
            assert re.search(rf"(?m)^  {re.escape(options)}  ", stop.err), stop.err
            words += shlex.split(options)
        result = run(*words)
        assert result.code == 0, result.err
        return json.loads(result.out)

    return report


@pytest.mark.parametrize(
    ("line", "answers", "expected"),
    [
        ("try_own_call.csv", ["--truth ground_truth"], [0.827]),
        ("spss_group.csv", ["--truth Group"], [area_in("spss_group.csv", "Group", "PRE_1")]),
        (
            "status_truth.csv",
            ["--truth LN_metastasis"],
            [area_in("status_truth.csv", "LN_metastasis", "pred_prob")],
        ),
        (
            "flag_truth.csv",
            ["--truth hospital_expire_flag"],
            [area_in("flag_truth.csv", "hospital_expire_flag", model) for model in ("xgb", "lr")],
        ),
        (
            "tiles_xy.csv",
            ["--truth tumor", "--cluster wsi"],
            [area_in("tiles_xy.csv", "tumor", "prob")],
        ),
        (
            "try_other_side.csv --truth p_a_outcome",
            ["--score p_a", "--positive 1 --negative 0"],
            [0.774],
        ),
        ("stacked_tasks.csv", ["--task biomarker"], [0.591]),
        ("negative_time.csv negative_time_truth.csv", ["--time DFS_time"], [0.746]),
        ("false_follow_up.csv --truth Response", [], [0.857]),
        (
            "pixel_spacing.csv",
            [],
            [area_in("pixel_spacing.csv", "label", model) for model in ("resnet50", "densenet121")],
        ),
        ("own_accuracy.csv", [], [area_in("own_accuracy.csv", "true_label", "mean_prob")]),
        ("dose_not_ai.csv", [], [area_in("dose_not_ai.csv", "malignancy", "AI")]),
        (
            " ".join(f"calls_per_file_{n}.csv" for n in ("reader1", "groundtruth", "reader2")),
            [],
            [0.883, 0.872],
        ),
    ],
)
def test_the_right_answer_is_offered_and_gives_the_right_number(line, answers, expected, answer):
    report = answer(line, *answers)
    assert areas(report) == pytest.approx(expected, abs=6e-4)
    assert report["warnings"] == []


@pytest.mark.parametrize(
    ("file", "truth", "a_z"),
    [("spss_group.csv", "Group", 0.910), ("status_truth.csv", "LN_metastasis", 0.896)],
)
def test_the_fitted_area_after_the_answer(file, truth, a_z):
    rows = compare(CASES / file, truth=truth).tables["estimates"]
    assert rows["estimate"].tolist() == pytest.approx([a_z], abs=6e-4)


def test_each_score_is_set_against_its_own_truth(answer):
    rows = answer("own_truths.csv")["tables"]["estimates"]
    assert [row["estimate"] for row in rows[1:]] == pytest.approx([0.683, 0.658, 0.768], abs=6e-4)


def test_a_time_named_like_a_truth(answer):
    table = pd.read_csv(CASES / "time_and_event.csv")
    time, event, risk = table[["T", "E", "risk"]].to_numpy().T
    earlier = (time[:, None] < time) | ((time[:, None] == time) & (event == 0))
    comparable = earlier & (event[:, None] == 1)
    harrells_c = (np.sign(risk[:, None] - risk)[comparable].mean() + 1) / 2
    assert areas(answer("time_and_event.csv", "--truth E", "--time T")) == pytest.approx(
        [harrells_c]
    )


def test_a_reference_standard_in_words(answer):
    table = pd.read_csv(CASES / "stard.csv").dropna(subset=["ica", "calcium_score"])
    expected = auc(table["ica"] == "CAD", table["calcium_score"])
    assert areas(answer("stard.csv", "--truth ica")) == pytest.approx([expected])


def test_the_votes_that_made_the_truth(answer):
    table = pd.read_csv(CASES / "vote_shares.csv")
    report = answer("vote_shares.csv", "--score hard_pred", "--positive wren")
    assert areas(report) == pytest.approx([auc(table["target"] == "wren", table["hard_pred"])])


def test_a_code_for_a_blank(answer):
    report = answer("code_999.csv --score marker_a", "--missing -999")
    expected = area_in("code_999.csv", "outcome", "marker_a", "marker_a != -999")
    assert areas(report) == pytest.approx([expected])
    fitted = compare("code_999.csv", score="marker_a", missing=-999).tables["estimates"]
    assert fitted["estimate"][0] == pytest.approx(0.903, abs=6e-4)
    kept = answer("code_999.csv", "--missing none")
    assert areas(kept)[0] == pytest.approx(area_in("code_999.csv", "outcome", "marker_a"))


def test_an_event_that_two_columns_name_is_a_cluster(answer):
    (row,) = answer("repeated_forecasts.csv", "--cluster year+region")["tables"]["estimates"]
    table = pd.read_csv(CASES / "repeated_forecasts.csv")
    event = table["year"].astype(str) + table["region"]
    one_column = compare(table, cluster=event, model="empirical").tables["estimates"]
    assert row["se"] == pytest.approx(one_column["se"][0])
    # With 40 events, the interval is the small-sample one, which is not symmetric.
    assert [row["ci_low"], row["ci_high"]] == pytest.approx([0.63, 0.90], abs=0.025)


def test_two_schemes_of_cross_validation(answer):
    report = answer("two_schemes.csv --case Name --iteration cv_round", "--where split=grouped")
    table = pd.read_csv(CASES / "two_schemes.csv").query("split == 'grouped'")
    by_run = table.groupby(["method", "cv_round"])[["y_true", "y_prob"]]
    means = by_run.apply(lambda rows: auc(*rows.to_numpy().T)).groupby("method").mean()
    assert areas(report) == pytest.approx(means.tolist())


def test_the_first_screen_names_columns_that_could_be_scores(run):
    result = run("compare", CASES / "hidden_models.csv")
    text = " ".join(result.out.split())
    assert "Not used: 'ALPHA', 'beta_rankscore', 'GAMMA'" in text
    assert "--score" in text
    assert "Warning" not in text


@pytest.mark.parametrize("layout", ["wide", "long", "names", "yes and no"])
def test_agreement_needs_no_truth(layout):
    table = pd.read_csv(CASES / "agreement_no_truth.csv", index_col="case")
    if layout == "yes and no":
        table = (table > 1).astype(int)
    expected = fleiss_kappa(aggregate_raters(table)[0])
    assert layout == "yes and no" or expected == pytest.approx(0.479, abs=5e-4)
    if layout == "long":
        table = table.reset_index().melt("case", var_name="reader", value_name="rating")
    if layout == "names":
        table.columns = ["ash", "elm", "fir"]
    rows = compare(table, agreement=True).tables["agreement"].set_index("statistic")
    assert rows.loc["fleiss_kappa", "estimate"] == pytest.approx(expected)


@pytest.mark.parametrize("order", [None, "absent,mild,moderate,severe"])
@pytest.mark.parametrize("is_long", [False, True])
def test_agreement_on_words(order, is_long):
    numbers = pd.read_csv(CASES / "agreement_no_truth.csv", index_col="case")
    table = numbers.map(["absent", "mild", "moderate", "severe"].__getitem__)
    if is_long:
        table = table.reset_index().melt("case", var_name="reader", value_name="rating")
    found = compare(table, agreement=True, order=order).tables["agreement"]["estimate"]
    of_numbers = compare(numbers, agreement=True).tables["agreement"]["estimate"]
    assert found[0] == pytest.approx(fleiss_kappa(aggregate_raters(numbers)[0]))
    assert found[2:].tolist() == pytest.approx(
        of_numbers[2:].tolist() if order else [np.nan] * 2, nan_ok=True
    )


def estimates(table, **options):
    return compare(table, model="empirical", **options).tables["estimates"]["estimate"].tolist()


@pytest.mark.parametrize(
    ("table", "right", "expected"),
    [
        ({"relapse": Y, "rash": OTHER, "prob": A}, {"truth": "relapse"}, [auc(Y, A)]),
        ({"label": A > 0.4, "fraud": Y, "prob": A}, {"truth": "fraud"}, [auc(Y, A)]),
        ({"outcome": OTHER, "stroke": Y, "prob": B}, {"truth": "stroke"}, [auc(Y, B)]),
        ({"outcome": Y + 1, "prob": A}, {"positive": ["2"]}, [auc(Y, A)]),
        ({"y": Y, "ash": A, "fir": NOISE}, {"ignore": ["fir"]}, [auc(Y, A)]),
        ({"y": Y, "ash": A, "fir": NOISE}, {"score": ["ash", "fir"]}, [auc(Y, A), auc(Y, NOISE)]),
        ({"y": Y, "fir": NOISE, "ash": 100 * A}, {"score": ["ash"]}, [auc(Y, A)]),
        ({"y": Y, "ash": A, "elm": 1 - B}, {"lower_for": ["elm"]}, [auc(Y, A), auc(Y, B)]),
        (
            {"y": Y, "cnn": B, "usage": expit(RNG.normal(0.55 * Y))},
            {"ignore": ["usage"]},
            [auc(Y, B)],
        ),
        ({"y": Y, "psa": 9 * A, "isup": 2 * Y + OTHER}, {"ignore": ["isup"]}, [auc(Y, A)]),
        (
            {"mood": np.where(Y, "pos", "neg"), "label": np.where(A > 0.5, "POSITIVE", "NEGATIVE")}
            | {"score": np.maximum(A, 1 - A)},
            {"truth": "mood"},
            [auc(Y, A)],
        ),
        ({"y": Y, "LOS": 99 * A, "read_time": 9 * B}, {"score": ["LOS"]}, [auc(Y, A)]),
        (
            {
                "ref": RNG.choice(list("ACGT"), N),
                "alt": RNG.choice(list("ACGT"), N),
                "harm": Y,
                "prob": A,
            },
            {"truth": "harm"},
            [auc(Y, A)],
        ),
        ({"survived": 1 - Y, "risk": A}, {"positive": ["0"]}, [auc(Y, A)]),
        (
            {"y": Y, "prob": np.where(OTHER & (NOISE < 0.1), -1, A)},
            {"missing": ["-1"]},
            [auc(*(values[~(OTHER.astype(bool) & (NOISE < 0.1))] for values in (Y, A)))],
        ),
        (
            {"y": Y, "prob": A, "cohort": np.where(OTHER, "internal", "external")},
            {"where": ["cohort=external"]},
            [auc(Y[OTHER == 0], A[OTHER == 0])],
        ),
        (
            {"y": Y, "prob": np.where(OTHER, B, NOISE), "part": np.where(OTHER, "val", "test")},
            {"where": ["part=val"]},
            [auc(Y[OTHER == 1], B[OTHER == 1])],
        ),
        ({"y": np.where(Y, 1, np.nan), "prob": A}, {"negative": ["blank"]}, [auc(Y, A)]),
        (
            {"y": Y, "prob": A, "ipw": 1 + OTHER},
            {"weight": "ipw"},
            [auc(Y, A, sample_weight=1 + OTHER)],
        ),
        (
            {"y": Y, "rating": np.where(Y, np.where(OTHER, "4", "5"), np.where(OTHER, "4a", "3"))},
            {"order": "3,4a,4,5"},
            [1],
        ),
    ],
)
def test_other_tables_of_each_kind(table, right, expected):
    assert right in answers_to(estimates, table)
    assert estimates(table, **right) == pytest.approx(expected)


def test_a_class_of_0_as_the_positive_one_turns_a_predicted_class():
    table = {"y_true": Y, "y_pred": (A > 0.5).astype(int)}
    assert {"lower_is_positive": True} in answers_to(compare, table, positive=0)
    report = compare(table, positive=0, lower_is_positive=True, measure="accuracy")
    assert report.tables["estimates"]["estimate"][0] == pytest.approx(np.mean((A > 0.5) == Y))


def test_a_proportion_beside_named_models_is_left_out_unless_it_is_named_like_one():
    table = {"y": Y, "elm_prob": A, "fir_prob": B, "usage": (A + B) / 2, "xgb": A * B}
    assert estimates(table) == pytest.approx([auc(Y, A), auc(Y, B), auc(Y, A * B)])


def test_files_that_each_hold_the_truth_take_a_named_score():
    files = [pd.DataFrame({"id": range(N), "label": Y, "out": score}) for score in (A, B)]
    assert estimates(files, score="out") == pytest.approx([auc(Y, A), auc(Y, B)])


def test_files_of_yes_and_no_must_say_which_is_the_truth():
    calls = {name: {"id": range(N), "Mass": Y, "Edema": OTHER} for name in ("ash", "elm")}
    with pytest.raises(InputError, match="Put 'truth' in the name"):
        compare(calls)


@pytest.mark.parametrize(
    ("columns", "given", "still_offered"),
    [
        ({"followup": 60 * NOISE, "er_status": OTHER}, {}, {"time": "followup"}),
        ({"n": 1 + OTHER, "ipw": 1 + NOISE}, {"count": "n"}, {"weight": "ipw"}),
        ({"seed": np.arange(N) % 7}, {}, {"where": ["seed=6"]}),
    ],
)
def test_another_column_or_option_hides_no_question(columns, given, still_offered):
    assert still_offered in answers_to(compare, {"label": Y, "prob": A} | columns, **given)


def test_the_direction_is_asked_before_an_answer_could_name_the_scores():
    answers = answers_to(compare, {"y": Y, "crp": 9 * A, "mmse": 30 - 9 * B, "junk": 9 * NOISE})
    assert answers[0] == {"lower_for": ["mmse"]}
    assert {"ignore": ["junk"]} in answers


def test_two_by_two_tables_keep_their_own_column_named_test():
    counts = {"TP": [80, 60], "FP": [20, 9], "FN": [20, 40], "TN": [180, 191]}
    table = counts | {"test": ["ct", "mri"]}
    assert {"condition": "test"} in answers_to(compare, table)
    assert estimates(table, condition="test") == pytest.approx([0.85, 0.7775])


def test_seeds_side_by_side_are_no_classes():
    table = {"y": Y, "prob_seed0": A, "prob_seed1": B, "prob_mean": (A + B) / 2}
    assert estimates(table) == pytest.approx([auc(Y, A), auc(Y, B), auc(Y, A + B)])


def test_a_code_in_one_column_leaves_the_same_value_in_another():
    percent, rating = (99 * B / B.max()).round(), np.where(NOISE < 0.1, 99, (5 * A).round())
    table, kept = {"y": Y, "ash": percent, "elm": rating}, NOISE >= 0.1
    assert {"missing": ["elm=99"]} in answers_to(compare, table)
    found = estimates(table, missing="elm=99", pairing="separate")
    assert found == pytest.approx([auc(Y, percent), auc(Y[kept], rating[kept])])


def test_a_rating_in_the_range_of_the_grades_is_no_predicted_grade():
    grade, rating = 3 * Y + np.arange(N) % 3, np.ceil(5 * A)
    table = {"truth": grade, "pirads": rating, "psa": 20 * B}
    for options in ({}, {"score": ["pirads", "psa"]}):
        assert {"positive": ["3"]} in answers_to(compare, table, **options)
    found = estimates(table, positive=[3, 4, 5])
    assert found == pytest.approx([auc(Y, rating), auc(Y, B)])


def test_numbers_of_patients_that_start_anew_at_each_site():
    table = {"site": np.arange(N) // 60, "patient": np.arange(N) % 60 // 2, "y": Y, "prob": A}
    assert {"cluster": "site+patient"} in answers_to(compare, table)
    assert "in 120 clusters" in " ".join(compare(table, cluster="site+patient").notes)


def test_made_clusters_join_files_and_long_tables():
    ids = pd.DataFrame({"site": np.arange(N) // 60, "patient": np.arange(N) % 60})
    files = [ids.assign(y=Y), ids.assign(prob=A)[:9:-1]]
    assert estimates(files, cluster="site+patient") == pytest.approx([auc(Y[10:], A[10:])])
    named = pd.DataFrame({"file": [f"p{i // 4}_s{i % 4}.png" for i in range(N)], "y": Y})
    long = pd.concat([named.assign(model="ash", prob=A), named.assign(model="elm", prob=B)])
    assert estimates(long, cluster="file:prefix") == pytest.approx([auc(Y, A), auc(Y, B)])


def test_patients_under_an_unknown_name_or_in_file_names():
    patient = np.arange(N) // 4
    table = pd.DataFrame({"y": Y, "prob": A, "donor": [f"D{i}" for i in patient]})
    assert {"cluster": "donor"} in answers_to(compare, table)
    named = table.drop(columns="donor").assign(
        file=[f"p{i}_s{j % 4}.png" for j, i in enumerate(patient)]
    )
    assert {"cluster": "file:prefix"} in answers_to(compare, named)
    by_prefix, by_column = compare(named, cluster="file:prefix"), compare(table, cluster="donor")
    assert by_prefix.tables["estimates"]["se"][0] == pytest.approx(
        by_column.tables["estimates"]["se"][0]
    )


def test_all_open_questions_come_together_and_every_choice_settles_its_own():
    table = {"relapse": Y, "rash": OTHER, "ash": A, "fir": NOISE}
    table |= {"fold_name": np.where(np.arange(N) % 2, "train", "test")}
    with pytest.raises(InputError) as raised:
        compare(table)
    for keyword in ('truth="relapse"', 'truth="rash"', 'ignore="fir"', 'where="fold_name=test"'):
        assert keyword in str(raised.value)
    assert len(raised.value.questions) == 3
    for question in raised.value.questions:
        for choice in question.choices:
            assert choice.answer not in answers_to(compare, table, **choice.answer)


def test_the_best_performer_is_never_taken_for_the_truth():
    table = pd.DataFrame({"relapse": Y, "rash": OTHER, "prob": B})
    for columns in (table.columns, table.columns[::-1]):
        assert len(answers_to(compare, table[columns])) == 2


def test_named_columns_raise_no_question_on_how_they_perform():
    table = {"label": A > 0.4, "fraud": Y, "ash": A, "fir": NOISE, "elm": 1 - B}
    found = estimates(table, truth="label", score=["ash", "fir", "elm"])
    assert found == pytest.approx([auc(A > 0.4, score) for score in (A, NOISE, 1 - B)])


@pytest.mark.parametrize(
    "table",
    [
        {"histology": np.where(Y, "tumor", "normal"), "portable": OTHER, "prob": A},
        {"label": np.where(Y, "fake", "real"), "prob_fake": A},
        {"Final diagnosis": np.where(Y, "MI", "No MI"), "fasting": OTHER, "prob": A},
        {"is_fraud": Y, "abroad": OTHER, "p_fraud": A, "p_fraud_lower": A / 2},
        {"y": Y, "ash": 9 * A, "chart": [f"{i:05}" for i in RNG.choice(90_000, N, replace=False)]},
        {"sepsis": np.array([["N", "no"], ["Y", "Yes "]])[Y, OTHER], "prob": A},
        {"gt": np.where(Y, "defective", "good"), "anomaly_score": A},
        {"aki": Y, "hypertension": OTHER, "prob": A, "lesion_fraction": B, "scan_time": NOISE},
        {"Embolie": np.where(Y, "ja", "nein"), "Alter": (90 * NOISE).round(), "D-Dimer": 9 * A},
    ],
)
def test_names_and_labels_that_leave_one_reading(table):
    assert estimates(table) == pytest.approx([auc(Y, A)])


@pytest.mark.parametrize(
    "name",
    ["strata", "models", "predictions", "readers", "findings", "diagnosis", "sites", "digits"],
)
def test_a_shipped_example_raises_no_question(name):
    assert not compare(rocstrata.load_example(name), model="empirical").tables["estimates"].empty


@pytest.mark.parametrize("command", ["fit_curves", "sample_size", "study", "add_reliability"])
def test_other_commands_ask_too(command):
    table = {"truth": Y, "label": OTHER, "prob": A, "x": NOISE}
    assert {"truth": "label"} in answers_to(getattr(rocstrata, command), table)
    unnamed = {"relapse": Y, "rash": OTHER, "prob": A, "x": NOISE}
    assert {"truth": "rash"} in answers_to(getattr(rocstrata, command), unnamed)


def test_the_positive_labels_may_be_named_in_each_of_their_spellings():
    table = {"sepsis": np.array([["N", "no"], ["Y", "yes"]])[Y, OTHER], "prob": A}
    assert estimates(table, truth="sepsis", positive=["Y", "yes"]) == pytest.approx([auc(Y, A)])


def test_a_score_named_after_the_negative_class_is_asked_about_whatever_its_area():
    table = pd.DataFrame({"label": np.where(Y, "malignant", "benign"), "prob_benign": 1 - A})
    assert {"lower_is_positive": True} in answers_to(compare, table[:12])
    assert estimates(table[:12], lower_is_positive=True) == pytest.approx([auc(Y[:12], A[:12])])
    assert {"score": ["prob_benign"]} in answers_to(rocstrata.add_reliability, table.assign(x=B))


def test_an_option_wins_but_is_warned_of_where_the_column_speaks_against_it():
    table = {"truth": Y, "prob": A, "confidence": np.maximum(A, 1 - A), "entropy": NOISE}
    assert "'confidence' is below 0.5" in compare(table, score="confidence").warnings[0]
    assert "more reliable" in compare(table, score="prob", reliability="entropy").warnings[0]


@pytest.mark.parametrize(("column", "is_named"), [("fir_pred", True), ("elm_pred", False)])
def test_another_models_yes_and_no_is_named_when_left_out(column, is_named):
    notes = compare({"truth": Y, "elm_prob": A, column: B.round()}).notes
    assert any(f"Not used: '{column}'. To compare" in note for note in notes) == is_named


def test_a_truth_that_is_named_in_one_file_raises_no_question_in_another():
    truths = pd.DataFrame({"id": range(N), "harm": Y})
    scores = pd.DataFrame({"id": range(N), "ref": [*"ACGT"] * 60, "exonic": OTHER, "prob": A})
    assert estimates([truths, scores], truth="harm") == pytest.approx([auc(Y, A)])


def test_a_file_with_a_part_of_a_crossed_cluster_is_refused():
    truths = pd.DataFrame({"id": range(N), "site": OTHER, "patient": np.arange(N) // 4, "y": Y})
    scores = truths[["id", "site"]].assign(prob=A)
    with pytest.raises(InputError, match="has 'site' but not 'patient'"):
        compare([truths, scores], cluster="site+patient")


def test_a_truth_named_after_its_score_is_set_against_that_score_alone():
    table = {"prob_rain": A, "prob_rain_label": Y, "prob_hail": 1 - B, "prob_hail_label": 1 - Y}
    assert {"truth": "prob_rain_label"} in answers_to(compare, table)
    assert estimates(table, truth="prob_rain_label") == pytest.approx([auc(Y, A)])
