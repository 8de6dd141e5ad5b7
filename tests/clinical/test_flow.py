"""Exclusions, indeterminate results and the STARD diagram, against counts by pandas."""

from pathlib import Path

import pandas as pd
import pytest

import rocstrata
from rocstrata import InputError, compare
from rocstrata.examples import example_file

STARD = pd.read_csv(Path(__file__).parents[1] / "cases" / "stard.csv")
ELIGIBLE = STARD[STARD["excluded"].isna()]
OPTIONS = {"truth": "ica", "positive": "CAD", "exclude": "excluded"}
TESTS = ["ccta", "stress_echo"]
RESULTS = {"Positive": "positive", "Negative": "negative", "Non-diagnostic": "indeterminate"}


def boxes(report):
    return [" ".join(text.get_text().split()) for text in report.plot("flow").axes[0].texts]


def branches(report):
    rows = report.tables["flow_branches"].query("n > 0")
    return rows.set_index(["condition", "result", "reference"])["n"].to_dict()


def counted_by_hand():
    reference = ELIGIBLE["ica"].map({"CAD": "positive", "No CAD": "negative"}).fillna("unverified")
    return {
        (test, *pair): n
        for test in TESTS
        for result in [ELIGIBLE[test].map(RESULTS).fillna("not done")]
        for pair, n in reference.groupby([result, reference]).size().items()
    }


def test_every_patient_is_in_one_branch_of_each_test():
    report = compare(STARD, score=TESTS, unit="patients", **OPTIONS)
    assert branches(report) == counted_by_hand()
    shown = boxes(report)
    assert "Patients assessed (n = 720)" in shown
    assert "Excluded (n = 35) Renal failure: 21 Withdrew consent: 14" in shown
    assert "Not done (n = 10)" in shown
    assert "35 patients (Renal failure, 21; Withdrew consent, 14)" in report.methods


def test_a_blank_is_not_indeterminate():
    rate = compare(STARD, score="stress_echo", **OPTIONS).tables["indeterminate"].iloc[0]
    results = ELIGIBLE.dropna(subset=["ica", "stress_echo"])["stress_echo"]
    assert (rate["k"], rate["n"]) == ((results == "Non-diagnostic").sum(), len(results))


def test_the_words_not_done_are_a_blank():
    table = STARD.fillna({"stress_echo": "Not done"})
    assert branches(compare(table, score=TESTS, **OPTIONS)) == counted_by_hand()


@pytest.mark.parametrize("side", ["positive", "negative"])
def test_indeterminate_results_count_as_asked_and_keep_their_branch(side):
    report = compare(STARD, score=TESTS, indeterminate=side, **OPTIONS)
    recoded = compare(STARD.replace("Non-diagnostic", side.title()), score=TESTS, **OPTIONS)
    for name in ("cutoff_counts", "proportion_comparisons"):
        pd.testing.assert_frame_equal(report.tables[name], recoded.tables[name])
    assert branches(report) == counted_by_hand()
    assert f"counted as {side}" in report.methods


def test_an_indeterminate_score_is_positive_also_where_low_means_positive():
    scores = ["invalid", "invalid", 1, 2, 3, 6, 4, 7, 8, 9]
    table = pd.DataFrame({"truth": ([1, 0] + [1] * 4 + [0] * 4) * 3, "score": scores * 3})
    options = {"lower_is_positive": True, "threshold": 3.5, "model": "empirical"}
    counts = compare(table, indeterminate="positive", **options).tables["cutoff_counts"]
    assert counts.loc[0, ["tp", "fp", "fn", "tn"]].tolist() == [12, 3, 3, 12]


def test_one_reason_excludes_all_the_rows_of_a_case():
    long = STARD.melt(["study_no", "ica", "excluded"], TESTS, "modality", "result")
    long.loc[long["modality"] == "ccta", "excluded"] = None
    files = {"truths": STARD[["study_no", "ica", "excluded"]], "x": STARD[["study_no", *TESTS]]}
    for report in (
        compare(long, score="result", case="study_no", **OPTIONS),
        compare(files, score=TESTS, case="study_no", **OPTIONS),
    ):
        assert sorted(branches(report).values()) == sorted(counted_by_hand().values())
        assert boxes(report)[:2] == [
            "Cases assessed (n = 720)",
            "Excluded (n = 35) Renal failure: 21 Withdrew consent: 14",
        ]


def test_a_column_of_yes_and_no_is_its_own_reason():
    table = STARD.assign(pregnant=["yes"] * 4 + ["no"] * 716)
    flow = compare(table, score="ccta", **OPTIONS | {"exclude": ["pregnant", "excluded"]})
    reasons = flow.tables["flow"].dropna(subset="reason").set_index("reason")["n"]
    assert reasons.to_dict() == {"pregnant": 4, **STARD["excluded"][4:].value_counts()}
    with pytest.raises(InputError, match="Every row has a reason"):
        compare(STARD, score="ccta", **OPTIONS | {"exclude": "centre"})


def test_unverified_cases_stay_in_the_analysis_and_have_their_own_boxes():
    table = ELIGIBLE[ELIGIBLE["ccta"] != "Non-diagnostic"].copy()
    table.loc[(table["ccta"] == "Negative") & (table.index % 2 == 0), "ica"] = None
    report = compare(table, score="ccta", verification="ccta", describe="age", **OPTIONS)
    unverified = table["ica"].isna()
    negative = (unverified & (table["ccta"] == "Negative")).sum()
    assert branches(report)["ccta", "negative", "unverified"] == negative
    assert report.tables["baseline"].set_index("group")["n"]["unverified"] == unverified.sum()


@pytest.mark.parametrize("name", ["diagnosis.toml", "prognosis.toml"])
def test_a_shipped_paper_opens_with_its_flow_and_its_patients(name):
    paper = rocstrata.run_analysis(str(example_file(name))).render("markdown")
    assert "**Table 1. Characteristics of the patients" in paper
    assert "**Figure 1.** Flow of patients" in paper


def test_the_methods_count_patients_whatever_the_layout():
    long = STARD.melt(["study_no", "ica", "excluded"], TESTS, "modality", "result")
    wanted = "25 cases with no reference standard and 5 cases with an indeterminate result."
    for report in (
        compare(long, score="result", **OPTIONS),
        compare(STARD, score=TESTS, **OPTIONS),
    ):
        assert wanted in report.methods


def test_an_inconclusive_reference_does_not_settle_what_a_blank_one_is():
    table = ELIGIBLE.copy()
    table.loc[(table["ccta"] == "Negative") & (table.index % 2 == 0), "ica"] = None
    table.loc[table.index[:6], "ica"] = "Unclear"
    options = OPTIONS | {"score": "ccta", "negative": "No CAD"}
    with pytest.raises(InputError, match="What is a blank"):
        compare(table, **options)
    left_out = branches(compare(table, **options, verification="none"))
    assert sum(n for key, n in left_out.items() if key[2] == "other label") == 6
    # The test's own indeterminate results are no obstacle to the correction.
    tables = compare(table, **options, verification="ccta").tables
    assert tables["indeterminate"][["k", "n"]].iloc[0].tolist() == [43, 685]
    corrected = tables["operating_points"]
    shares = table.groupby("ccta")["ica"].apply(
        lambda t: (t == "CAD").sum() / t.str.contains("CAD").sum()
    )
    ill = (shares * table["ccta"].value_counts())[["Positive", "Negative"]]
    assert corrected["estimate"].iloc[0] == pytest.approx(ill["Positive"] / ill.sum())


def test_excluded_rows_of_counts_are_counted_as_their_cases():
    counts = {"truth": [0, 0, 1, 1, 0, 1], "test": [0, 1, 0, 1, 1, 1], "n": [50, 10, 5, 40, 20, 30]}
    table = pd.DataFrame(counts).assign(why=[None] * 4 + ["poor image"] * 2)
    paper = compare(table, count="n", exclude="why").render("markdown")
    assert "Of 155 cases, 50 were excluded and 105 were analyzed" in paper


def test_one_reason_excludes_every_run_of_a_soft_sample():
    table = rocstrata.load_example("soft")
    table["why"] = ["artifact"] + [None] * (len(table) - 1)
    found = rocstrata.soft_summary(table, exclude="why", resamples=0)
    rest = table[table["sample"] != table["sample"][0]].drop(columns="why")
    wanted = rocstrata.soft_summary(rest, resamples=0)
    pd.testing.assert_frame_equal(found.tables["soft"], wanted.tables["soft"])


def test_a_cut_off_that_leaves_no_room_for_indeterminate_results_is_refused():
    table = pd.DataFrame({"truth": [0, 1] * 12, "score": ["invalid", 2, 1, 3, 2, 4] * 4})
    with pytest.raises(InputError, match="no result of 'score' is negative"):
        compare(table, indeterminate="negative", threshold=1, model="empirical")


def test_a_flow_of_one_box_is_drawn_on_request_and_is_no_main_figure():
    report = compare(ELIGIBLE, value="bmi", describe="age")
    assert boxes(report) == ["Cases analyzed (n = 685)"]
    assert "**Figure 1.** Flow" not in report.render("markdown")
