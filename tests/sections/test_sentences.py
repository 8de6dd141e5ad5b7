"""The results name the better model first, and a difference has one direction everywhere."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar

from rocstrata import compare, load_example, reader_study, sample_size

NUMBER = r"−?\d+\.\d+"


def number(text):
    return float(text.replace("−", "-"))


@pytest.fixture(scope="module")
def patients():
    return load_example("diagnosis").query("split == 'test'").drop(columns=["split", "patient"])


@pytest.mark.parametrize("seed", range(8))
def test_a_difference_has_one_direction_in_the_sentence_the_table_and_the_figure(seed):
    rng = np.random.default_rng(seed)
    truth, shifts = np.tile([0, 1], 150), rng.permutation([0.6, 2.0])
    scores = dict(
        zip(("elm", "oak"), expit(rng.normal(np.outer(shifts, truth - 0.5))), strict=True)
    )
    measure, sklearn, word = [
        ("auc", roc_auc_score, "higher"),
        ("brier", brier_score_loss, "lower"),
    ][seed % 2]
    reference = [None, None, "elm", "oak"][seed // 2]
    values = {name: sklearn(truth, score) for name, score in scores.items()}
    better, worse = sorted(values, key=values.get, reverse=word == "higher")
    second = reference or worse
    (first,) = set(values) - {second}
    expected = pytest.approx(values[first] - values[second], abs=5e-4)

    report = compare(
        scores | {"truth": truth},
        score=list(scores),
        model="empirical",
        measure=measure,
        reference=reference,
    )
    (finding,) = report.findings
    assert re.match(rf"{better} had a {word} \w+( score)? than {worse} \(", finding)
    assert (f"[{first} minus {second}]" in finding) == (first != better)
    assert number(re.search(rf"difference[^;]*? ({NUMBER}),", finding)[1]) == expected
    for name in ("summary", "differences"):
        row = [line for line in report.render("markdown", table=name).splitlines() if "| " in line][
            -1
        ]
        assert row.startswith(f"| {first}")
        assert number(re.findall(rf"({NUMBER}) \(", row)[-1]) == expected
    assert report.plot("forest").axes[0].lines[0].get_xdata()[1] == expected
    assert report.tables["summary"]["difference"].dropna().item() == expected
    pair = report.tables["comparisons"].iloc[0]
    assert pair["condition_y"] == (reference or "oak")


def test_a_measure_with_an_ideal_value_is_closer_to_it(rng):
    logits = rng.normal(size=4000)
    table = {"truth": rng.random(4000) < expit(logits), "bold": expit(2 * logits)}
    table |= {"bolder": expit(4 * logits), "shy": expit(logits / 2)}
    same_side = compare(table, score=["bolder", "bold"], measure="calibration_slope").findings[0]
    assert "higher for bold than for bolder, and closer to its ideal of 1" in same_side
    # The test is of the difference, so it cannot tell which of two sides is the closer.
    opposite = compare(table, score=["shy", "bold"], measure="calibration_slope").findings[0]
    assert "was lower for bold than for shy, and closer" in opposite


def test_a_one_sided_test_keeps_the_level_of_its_interval(patients):
    report = compare(patients, reference="clinical", margin=0.05, model="empirical")
    low, high = report.tables["comparisons"].loc[0, ["ci_low", "ci_high"]]
    assert f"95% CI {low:.3f} to {high:.3f}; margin 0.05; one-sided p" in report.findings[0]


def test_the_users_nouns_and_labels_are_used(patients):
    labels = {"image": "image model", "clinical": "clinical model", "auc": "AUROC"}
    words = {"unit": "women", "disease": "breast cancer", "label": labels, "percent": True}
    report = compare(patients, model="empirical", threshold=0.3, **words)
    assert report.methods.startswith("We analyzed 600 women, of whom 183 had breast cancer.")
    assert report.findings[0].startswith("The image model had a higher AUROC than the clinical")
    found = patients.query("truth == 1")["image"].ge(0.3).sum()
    assert f"{found / 183:.1%} ({found} of 183)" in report.findings[1]
    assert "\nImage model " in str(report)
    assert not [note for note in report.notes if "was not used" in note]


def test_a_column_gives_the_word_for_the_models_and_for_time():
    cohort = load_example("prognosis").rename(columns={"years": "t"})
    asked = {"time": "t", "horizon": 5, "score": "marker_5"}
    assert "The 5-month AUC" in compare(cohort, time_unit="months", **asked).findings[0]
    assert "--time-unit" in " ".join(compare(cohort, **asked).notes)
    long = load_example("sites").melt(
        ["patient", "truth"], ["current", "new"], "algorithm", "score"
    )
    assert "The algorithms were compared" in compare(long, model="empirical").methods


def test_yes_no_tests_lead_with_their_counts_and_no_area(patients):
    tests = patients[["truth", "site"]].assign(
        rapid=patients["image"] > 0.3, swab=patients["clinical"] > 0.3
    )
    sick = tests.query("truth == 1")
    pvalue = mcnemar(pd.crosstab(sick["rapid"], sick["swab"]), exact=False, correction=False).pvalue
    for by in (None, "site"):
        report = compare(tests, score=["swab", "rapid"], by=by)
        assert report.findings[0].startswith("rapid had a higher sensitivity than swab")
        assert f"[{sick['rapid'].sum()} of 183]" in report.findings[0]
        assert f"p = {pvalue:.3f}" in report.findings[0]
        assert not re.search("AUC|ROC curve|cut-off", str(report) + report.methods)
    assert "AUC" in compare(tests, score=["swab", "rapid"], measure="auc").findings[0]


@pytest.mark.parametrize("threshold", [60, "age=60", "sensitivity=0.9"])
def test_a_yes_no_test_needs_no_cutoff_beside_a_score(threshold, patients):
    table = patients.assign(rapid=(patients["image"] > 0.3) * 1)
    report = compare(table, score=["rapid", "age"], threshold=threshold, model="empirical")
    counts = report.tables["cutoff_counts"].set_index("condition").loc["rapid"]
    assert [counts["fp"], counts["tp"]] == table.groupby("truth")["rapid"].sum().tolist()
    assert "sensitivity" in report.findings[0]
    assert not report.warnings


def test_a_standalone_score_does_not_cut_the_readers_yes_or_no():
    table = load_example("readers").query("modality == 'aided'")
    is_model = table["reader"] == 1
    table = table.assign(rating=np.where(is_model, table["rating"], table["rating"] >= 3))
    rows = reader_study(table, standalone=1, threshold=4, model="empirical").tables["estimates"]
    sick = table.query("truth == 1")
    expected = (
        (sick["rating"] >= np.where(sick["reader"] == 1, 4, 1)).groupby(sick["reader"]).mean()
    )
    assert rows.query("measure == 'sensitivity'")["estimate"].tolist() == pytest.approx(expected)


def test_a_reader_studys_table_has_its_standard_error_and_degrees_of_freedom():
    report = reader_study(load_example("readers"), model="empirical")
    se, df = report.tables["comparisons"].loc[0, ["se", "df"]]
    lines = rf"Standard error.* {se:.3f} .*\n.*Degrees of freedom.* {df:.1f} "
    assert re.search(lines, report.render("markdown"))


def test_a_plans_caveats_stand_beside_it():
    report = sample_size(auc=0.97, unit="patients")
    plan, _, _ = str(report).partition("\n\n")
    assert "patients give a power" in plan
    assert "prevalence is assumed to be 0.5" in plan
    assert "only approximate" in plan
    assert "--" not in plan + report.methods


def test_the_first_screen_is_short(patients):
    assert len(str(compare(patients)).splitlines()) <= 15
    strata = str(compare(load_example("strata")))
    assert len(strata.splitlines()) <= 36
    assert "A_z by reliability" in strata
    assert "P-values for differences in A_z between strata" in strata


def test_a_report_prints_on_a_console_without_unicode(monkeypatch):
    report = compare(load_example("sites"), sites="hospital", model="empirical")
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr("sys.stdout", console)
    print(report, flush=True)
    text = console.buffer.getvalue().decode("cp1252")
    assert "tau²" in text
    assert "was -0.0" in text
    assert "?" not in text


def test_a_margin_is_tested_by_tango_and_not_by_mcnemar(patients):
    options = {"threshold": 0.3, "measure": "sensitivity", "reference": "clinical"}
    assert "McNemar's test" in compare(patients, **options).methods
    methods = compare(patients, margin=0.05, **options).methods
    assert "Tango's score test (Tango 1998) for sensitivity" in methods


@pytest.fixture
def distances(rng):
    """The new network's are 1 mm shorter."""
    old = rng.normal(8, 1, 40)
    hd95 = np.concatenate([old, old + rng.normal(-1, 0.5, 40)])
    return {"case": np.tile(np.arange(40), 2), "model": np.repeat(["old", "new"], 40), "hd95": hd95}


@pytest.mark.parametrize("alternative", ["greater", "less"])
def test_a_shorter_distance_is_the_better_one(distances, alternative):
    report = compare(distances, value="hd95", reference="old", alternative=alternative)
    assert re.match(
        r"new had a lower mean HD95 than old|The mean HD95 was lower for new", report.findings[0]
    )


def test_a_margin_is_in_the_unit_of_its_value(distances):
    report = compare(distances, value="hd95", reference="new", margin=1.1)
    old, new = distances["hd95"].reshape(2, -1)
    expected = stats.ttest_1samp(old - new, 1.1, alternative="less").pvalue
    assert report.tables["comparisons"].loc[0, "pvalue"] == pytest.approx(expected)


def test_a_model_that_is_in_no_test_is_still_reported(rng):
    risk = rng.uniform(0.05, 0.95, 2000)
    scores = {"calibrated": risk, "high": risk**0.5, "higher": risk**0.3}
    table = {"truth": rng.random(2000) < risk, **scores}
    report = compare(table, score=list(scores), measure="ece@10")
    assert report.tables["comparisons"]["pvalue"].notna().sum() == 1
    assert "for calibrated" in report.findings[0]


def test_a_stratum_that_no_case_is_in_is_not_described():
    table = load_example("strata")
    assert "no neighbor" in compare(table).render("markdown")
    assert "no neighbor" not in compare(table.dropna(subset="r")).render("markdown")


def test_the_methods_say_which_marker_was_reversed_and_how_many_results_were_missing(patients):
    table = patients.assign(clinical=-patients["clinical"])
    table.loc[table.index[::50], "image"] = np.nan
    methods = compare(table, score=["image", "clinical"], lower_for="clinical").methods
    assert "For clinical, lower values indicated a positive case" in methods
    assert "(12 for image)" in methods


def test_tables_and_figures_are_numbered_as_they_are_cited(patients):
    report = compare(patients, by="site", measure=["auc", "brier"], model="empirical")
    results = report.render("markdown").partition("**Table 1")[0]
    for kind in ("Table", "Figure"):
        cited = [int(number) for number in re.findall(rf"{kind}s? (\d)", results)]
        assert len(cited) > 2
        assert cited == sorted(cited)
