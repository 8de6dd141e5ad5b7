"""Which column plays which role, and what the Python functions accept."""

import numpy as np
import pandas as pd
import pytest

from rocstrata import InputError, compare, compare_auc, empirical_auc


def columns(pair):
    truth, x, y = pair
    p, q = 1 / (1 + np.exp(1 - x)), 1 / (1 + np.exp(1 - y))
    return {
        "t": truth,
        "p": p,
        "q": q,
        "c": 1 - p,
        "h": (p > 0.5) * 1,
        "i": np.arange(160),
        "f": np.arange(160) % 5,
    }


@pytest.mark.parametrize(
    ("header", "kinds", "scores"),
    [
        ("Actual,Predicted,Probability_Malignant", "thp", ["Probability_Malignant"]),
        ("patient_id,fold,y_true,y_pred,y_prob", "ifthp", ["y_prob"]),
        ("slide_id,Y,Y_hat,p_0,p_1", "ithcp", ["p_1"]),
        (
            "row_index,actual,mlp_probability,logistic_probability",
            "itpq",
            ["mlp_probability", "logistic_probability"],
        ),
        ("truth,model_a,model_b", "tpq", ["model_a", "model_b"]),
        (",truth,marker", "itp", ["marker"]),
        ("Unnamed: 0,truth,marker", "itp", ["marker"]),
    ],
)
def test_scores_are_found_by_name(header, kinds, scores, pair, write):
    values = columns(pair)
    report = compare(
        write(
            header
            + "\n"
            + pd.DataFrame({k: values[k] for k in kinds}).to_csv(index=False, header=False)
        )
    )
    assert report.tables["estimates"]["condition"].tolist() == scores
    assert report.tables["estimates"]["empirical_auc"][0] == empirical_auc(*pair[:2]).auc
    assert f"score = '{scores[0]}'" in report.notes[0]


@pytest.mark.parametrize(
    "labels",
    [
        "0 1",
        "-1 1",
        "0.0 1.0",
        "FALSE TRUE",
        "no Yes",
        "negative positive",
        "benign malignant",
        "normal abnormal",
    ],
)
def test_known_truth_labels(labels, write):
    negative, positive = labels.split()
    report = compare(
        write(f"truth,score\n{positive},3\n{negative},1\n{negative},2\n{positive},4\n")
    )
    assert report.tables["estimates"]["auc"][0] == 1
    assert (
        f"Positive class: '{positive.removesuffix('.0')}'".casefold()
        in " ".join(report.notes).casefold()
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("truth,score\n1,3\n2,4\n", 'positive="1".*positive="2"'),
        ("truth,score\nGood,3\nPoor,4\n", 'positive="Good".*positive="Poor"'),
        ("truth,score\n0,3\n1,4\n-1,5\n0,1\n1,1\n", "'-1' is only in line 4.*negative="),
        ("truth,score,prob\n0,3,.1\n1,4,.2\n", 'score="score".*score="prob"'),
        ("truth,label,score\n0,1,3\n1,0,4\n", 'truth="truth".*truth="label"'),
        ("a,b\n0,3\n1,4\n", 'truth="a"'),
        ("model,truth,score\nx,0,1\ny,1,2\n", "--case COLUMN, or --by model"),
    ],
)
def test_ambiguity_is_refused_with_its_remedy(text, message, write):
    with pytest.raises(InputError, match=f"(?s){message}"):
        compare(write(text))


def test_a_mistyped_name_gets_a_suggestion():
    table = {"outcome": ["Good", "Poor"], "marker": [1, 2]}
    for options, hint in (
        ({"score": "markr", "positive": "Poor"}, "marker"),
        ({"positive": "Por"}, "Poor"),
        ({"postive": "Poor"}, "positive"),
    ):
        with pytest.raises(InputError, match=f"Did you mean '{hint}'"):
            compare(table, **options)


def test_missing_truths_and_scores_are_counted(write):
    report = compare(write("truth,score\n0,1\n,2\n1,\n1,3\nNA,4\n"))
    assert report.tables["estimates"]["n"][0] == 2
    assert {
        "Left out 2 rows with no truth (lines 3, 6).",
        "Left out 1 row with no score (line 4).",
    } <= set(report.notes)


def test_wide_long_and_several_files_agree(pair, write):
    wide = pd.DataFrame({"case": range(160), "truth": pair[0], "a": pair[1], "b": pair[2]})
    wide.loc[:9, "a"] = np.nan
    long = (
        wide.melt(["case", "truth"], var_name="model", value_name="score")
        .dropna()
        .sample(frac=1, random_state=0)
    )
    files = [
        write(rows.drop(columns="model").to_csv(index=False), f"{name}.csv")
        for name, rows in long.groupby("model")
    ]
    expected = compare_auc(wide["truth"], wide["a"], wide["b"]).pvalue
    for source in (wide, long, files):
        assert compare(source).tables["comparisons"]["pvalue"].item() == pytest.approx(expected)


def test_one_condition_in_several_spellings():
    model = ["Net é", "Net é", "NET É", "Net  e\u0301"]
    report = compare(
        {"model": model, "truth": [0, 1, 0, 1], "score": [1, 2, 3, 4]}, where="model=net é"
    )
    assert report.tables["estimates"][["condition", "n"]].to_numpy().tolist() == [["Net é", 4]]
    assert "letter case and spacing were ignored" in " ".join(report.notes)


def test_files_need_an_id_to_join_on():
    with pytest.raises(InputError, match="--case"):
        compare([{"truth": [0, 1], "score": [1, 2]}] * 2)


def test_too_many_groups_or_resamples_are_refused():
    table = {
        "patient_id": np.arange(50_000),
        "truth": np.arange(50_000) % 2,
        "score": np.arange(50_000) / 3,
    }
    with pytest.raises(InputError, match="Too many strata: 50,000"):
        compare(table, by="patient_id")
    with pytest.raises(InputError, match="Too many resamples"):
        compare(table, bootstrap=10**9)


def test_series_are_never_paired_by_position_in_silence(pair):
    truth, score = pd.Series(pair[0]), pd.Series(pair[1])
    with pytest.raises(InputError, match="different indexes"):
        empirical_auc(truth, score[::-1])


def test_pandas_dtypes_and_columns(pair):
    truth, rating = pair[0], np.digitize(pair[1], [0, 2])
    ordered = pd.Series(pd.Categorical.from_codes(rating, ["low", "medium", "high"], ordered=True))
    expected = empirical_auc(truth, rating).auc
    for form in (
        (pd.Series(truth, dtype="boolean"), pd.Series(rating, dtype="Int64")),
        (pd.Series(truth, dtype="category"), ordered),
        (truth[:, None], rating[:, None]),
        (list(2 * truth - 1), list(rating)),
    ):
        assert empirical_auc(*form).auc == expected
    assert (
        compare({"truth": truth, "rating": ordered}).tables["estimates"]["empirical_auc"][0]
        == expected
    )


def test_class_probabilities_get_a_message(pair):
    with pytest.raises(InputError, match=r"score\[:, 1\]"):
        empirical_auc(pair[0], np.column_stack(pair[1:]))


def test_inputs_are_never_modified(pair):
    for array in pair:
        array.flags.writeable = False
    frame = pd.DataFrame({" Truth": pair[0], "a": pair[1], "b": pair[2]})
    before = frame.copy()
    assert (
        compare(frame, lower_is_positive=True, pairing="joint").tables["comparisons"]["pvalue"][0]
        == compare_auc(pair[0], -pair[1], -pair[2]).pvalue
    )
    assert frame.equals(before)


def test_columns_of_ranks_are_scores(pair):
    truth, x, y = pair
    scores = pd.DataFrame({"alder": x, "birch": y})
    plain = compare(scores.assign(truth=truth), model="empirical")
    ranked = compare(
        scores.rank().assign(truth=truth, line=np.arange(len(truth))), model="empirical"
    )
    assert ranked.tables["estimates"]["auc"].equals(plain.tables["estimates"]["auc"])
    assert not ranked.warnings


def test_ranks_beside_a_probability_are_not_left_out_in_silence(pair):
    truth, x, y = pair
    table = pd.DataFrame({"truth": truth, "alder": 1 / (1 + np.exp(-x))})
    report = compare(table.assign(birch=pd.Series(y).rank()))
    assert "--score alder --score birch" in " ".join(report.notes)
    assert not report.warnings


@pytest.mark.parametrize("ascending", [True, False])
def test_a_table_that_is_sorted_by_one_models_ranks_keeps_that_model(pair, ascending):
    truth, x, y = pair
    table = pd.DataFrame({"elm_rank": x, "fir_rank": y}).rank().assign(truth=truth)
    report = compare(table.sort_values("elm_rank", ascending=ascending), model="empirical")
    assert list(report.tables["estimates"]["condition"]) == ["elm_rank", "fir_rank"]
    assert not report.warnings


@pytest.mark.parametrize("name", ["elm", "image"])
def test_ranks_that_pass_for_an_id_beside_ranks_get_advice_that_works(pair, name):
    truth, x, y = pair
    table = pd.DataFrame({name: x, "fir": y}).rank().assign(truth=truth).sort_values(name)
    assert f"--score fir --score {name}" in " ".join(compare(table, model="empirical").notes)
    followed = compare(table, model="empirical", score=["fir", name])
    assert followed.tables["estimates"]["auc"][1] == pytest.approx(share_in_order(truth, x))


def share_in_order(truth, score):
    return (score[truth == 1, None] > score[truth == 0]).mean()


def test_row_numbers_and_a_scores_own_rank_raise_no_warning(pair):
    truth, x, _ = pair
    rows = np.arange(1, len(truth) + 1)
    by_score = pd.DataFrame({"truth": truth, "elm": 1 / (1 + np.exp(-x))}).sort_values("elm")
    assert not compare(by_score.assign(rank=rows[::-1]), model="empirical").warnings
    by_truth = pd.DataFrame({"elm": x}).rank().assign(truth=truth).sort_values("truth")
    assert not compare(by_truth.assign(line=rows), model="empirical").warnings
