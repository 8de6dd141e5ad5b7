"""The printed tables are those that a paper prints."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

import rocstrata
from rocstrata import compare, load_example
from rocstrata.report.numbers import NumberStyle


def printed(report, name):
    return [table for table in report._contents.paper.tables if table.name == name]


def texts(table):
    return {row[0].text: [cell.text for cell in row[1:]] for row in table.rows}


def first_number(text):
    return float(re.match(r"−?[\d.]+", text)[0].replace("−", "-"))


@pytest.fixture(scope="module")
def patients():
    return load_example("diagnosis")


SCORES = {"score": ["clinical_5", "marker_5"], "time": "years"}
REPORTS = [
    ("diagnosis", {"threshold": "youden", "choose_on": "split=val", "by": ["site", "age:50,65"]}),
    ("diagnosis", {"by": ["site", "age:50"], "at_fpf": 0.1, "permutations": 20}),
    ("diagnosis", {"measure": ["brier", "net_benefit", "ppv"], "threshold": [0.2, 0.4]}),
    ("diagnosis", {"measure": ["auc", "brier"], "bootstrap": 100, "model": "empirical"}),
    ("diagnosis", {"score": "image", "by": ["site", "age:50"], "measure": ["auc", "brier"]}),
    ("prognosis", {"time": "years", "horizon": [2, 5], "measure": ["auc", "scaled_brier"]}),
    ("prognosis", SCORES | {"horizon": 5, "measure": ["observed_expected", "ici"]}),
    ("digits", {"measure": ["accuracy", "top@2", "f1", "ece@15", "log_loss"]}),
    ("digits", {"measure": ["accuracy", "augrc"], "confidence": ["max_probability", "entropy"]}),
    ("sites", {"sites": "hospital", "measure": ["auc", "fpr"], "threshold": 0.3}),
    ("findings", {"model": "empirical", "measure": ["auc", "brier"], "threshold": 0.5}),
    ("strata", {"measure": ["auc", "brier"], "threshold": 0.5}),
    ("readers", {"measure": ["auc", "partial_auc@0.2"]}),
]


@pytest.mark.parametrize(("example", "options"), REPORTS)
def test_no_two_captions_agree(example, options):
    report = compare(load_example(example), **options)
    captions = [table.title for table in report._contents.paper.tables]
    captions += [drawing.legend for drawing in report._contents.paper.drawings.values()]
    assert len(set(captions)) == len(captions)
    assert report.figures[-1] == "flow" != report.figures[0]


def test_measures_are_rows_and_each_difference_is_of_its_row(patients):
    report = compare(patients, measure=["auc", "brier"], by="site", reference="clinical", digits=6)
    whole, by_site, *_ = printed(report, "summary")
    assert whole.header[1:] == ["clinical", "image", "Difference (95% CI)", "p"]
    assert list(texts(whole))[1:] == ["Brier score"]
    checked = 0
    for table in (whole, by_site):
        place, *sides = map(table.header.index, ("Difference (95% CI)", "image", "clinical"))
        assert "Difference: image minus clinical." in table.footnotes
        for row in (row for row in table.rows if row[place].text):
            x, y, gap = (first_number(row[i].text) for i in (*sides, place))
            assert gap == pytest.approx(x - y, abs=2e-6)
            checked += 1
        assert not any("ratio" in note for _, note in table.lettered)
    assert checked == 5


@pytest.mark.parametrize("models", [3, 5])
def test_more_models_still_give_one_narrow_summary(rng, models):
    truth = np.tile([0, 1], 100)
    scores = {f"m{i}": 1 / (1 + np.exp(-rng.normal(2 * truth - 1))) for i in range(models)}
    frame = pd.DataFrame({"truth": truth, **scores})
    report = compare(frame, measure=["auc", "brier", "log_loss"], model="empirical")
    (table,) = printed(report, "summary")
    assert len(table.header) <= 7
    cells = [cell.text for row in table.rows for cell in row]
    for row in report.tables["summary"].itertuples():
        assert NumberStyle().interval(row.estimate, row.ci_low, row.ci_high) in cells


def test_horizons_share_a_summary():
    report = compare(load_example("prognosis"), time="years", horizon=[2, 5])
    (table,) = printed(report, "summary")
    assert {"2-year AUC", "5-year AUC"} <= {row[0].text for row in table.rows}
    assert report.tables["summary"]["horizon"].tolist() == [2, 2, 5, 5]


def test_the_tests_at_a_cutoff_have_each_measures_unit(patients):
    report = compare(patients, threshold=0.3, percent=True)
    (rates,) = printed(report, "proportion_comparisons")
    (others,) = printed(report, "operating_comparisons")
    rows = texts(rates) | texts(others)
    assert len(rows) == 8
    assert "points" in rows["Sensitivity"][2]
    assert "%" not in "".join(rows["Positive likelihood ratio"])


def test_the_compact_table_has_the_spread_over_seeds_and_the_best_in_bold():
    measures = ["auc", "brier", "calibration_slope"]
    report = compare(load_example("findings"), style="ml", measure=measures, model="empirical")
    table, runs = printed(report, "summary")[0], report.tables["iterations"]
    runs = runs[runs["task"] == "macro"]
    picks = (np.argmax, np.argmin, lambda means: np.argmin(abs(means - 1)))
    for column, (measure, pick) in enumerate(zip(measures, picks, strict=True), 1):
        own = runs[runs["measure"] == measure].groupby("condition")["estimate"].agg(["mean", "std"])
        cells = table.column(column)
        texts = [cell.text.removesuffix("†") for cell in cells]
        assert texts == [f"{m:.3f} ± {s:.3f}" for m, s in own.to_numpy()]
        assert [i for i, cell in enumerate(cells) if cell.bold] == [pick(own["mean"].to_numpy())]


def test_percent_is_for_shares_alone(patients):
    measures = ["sensitivity", "kappa", "lr_positive", "brier", "calibration_slope"]
    plain, report = (
        compare(patients, measure=measures, threshold=0.3, percent=own) for own in (False, True)
    )
    before, after = (texts(printed(own, "summary")[0]) for own in (plain, report))
    assert [label for label in before if before[label] != after[label]] == [
        "Sensitivity at a cut-off of 0.3"
    ]
    share = (patients["image"][patients["truth"] == 1] >= 0.3).mean()
    assert after["Sensitivity at a cut-off of 0.3"][1].startswith(f"{share:.1%} (")
    assert f"{share:.1%}" in report.findings[0]
    assert " percentage points, 95% CI" in report.findings[0]
    assert report.findings[1:] == plain.findings[1:]
    pd.testing.assert_frame_equal(report.tables["estimates"], plain.tables["estimates"])


def test_a_percentage_is_never_rounded_to_none_or_all():
    style = NumberStyle().in_percent
    assert style.interval(0.9996, 0.0001, 1) == "99.96% (0.01, 100.0)"
    assert style.of_differences.interval(0.01, -0.04996, 0.1, -0.05) == "1.0 points (−4.996, 10.0)"
    assert style.number(1.234, digits=2) == "1.23"


def test_cutoffs_on_words_print_the_words():
    frame = pd.DataFrame(
        {
            "truth": [0] * 30 + [1] * 30,
            "rating": ["low"] * 22 + ["mid"] * 5 + ["high"] * 3 + ["mid"] * 9 + ["high"] * 21,
        }
    )
    report = compare(frame, order="low,mid,high", threshold=["high", "youden"])
    assert "at a cut-off of 'high'" in printed(report, "operating_points")[0].title
    assert texts(printed(report, "thresholds")[0])["rating"][0] == "mid"
    assert set(report.tables["operating_points"]["cutoff"]) == {"3", "youden"}
    fitted = rocstrata.fit_curves(frame, order="low,mid,high", model="empirical")
    assert texts(printed(fitted, "youden")[0])["rating"][0] == "mid"


def flow_of(report):
    table = report.tables["flow"].fillna({"class": "all"})
    return table.set_index(["step", "class"])["n"].to_dict()


def test_the_flow_accounts_for_every_row(rng):
    frame = pd.DataFrame({"truth": ["no", "yes"] * 100, "score": rng.normal(size=200).astype(str)})
    frame = frame.assign(site="a", split="test", w=1.0)
    frame.loc[:9, "site"] = "b"
    frame.loc[10:49, "split"] = "val"
    frame.loc[50:52, "truth"] = None
    frame.loc[53:56, "truth"] = "unsure"
    frame.loc[56:61, "score"] = None
    frame.loc[62:64, "score"] = "Invalid"
    frame.loc[65, "w"] = 0
    options = {"where": "site=a", "choose_on": "split=val", "threshold": "youden", "weight": "w"}
    report = compare(frame, positive="yes", negative="no", **options)
    flow = flow_of(report)
    assert {step: n for (step, kind), n in flow.items() if kind == "all"} == {
        "read": 200,
        "where": 10,
        "choose_on": 40,
        "other_label": 4,
        "no_truth": 3,
        "indeterminate": 3,
        "no_score": 5,
        "no_weight": 1,
        "analyzed": 134,
        "cases": 134,
    }
    assert [flow[step, "positive"] for step in ("no_score", "indeterminate", "cases")] == [3, 1, 67]
    shown = " ".join(text.get_text() for text in report.plot("flow").axes[0].texts)
    assert "Cases assessed (n = 200) Excluded (n = 51)" in shown
    branches = report.tables["flow_branches"].groupby("result")["n"].sum()
    assert (branches.sum(), branches["not done"], branches["indeterminate"]) == (149, 6, 3)


def test_the_flow_of_a_long_table_and_of_classes():
    readings, digits = load_example("readers"), load_example("digits")
    flow = flow_of(compare(readings))
    assert (flow["read", "all"], flow["cases", "all"]) == (
        len(readings),
        readings["case"].nunique(),
    )
    flow = flow_of(compare(digits, measure="accuracy"))
    by_class = [n for (step, kind), n in flow.items() if step == "cases" and kind != "all"]
    assert (len(by_class), sum(by_class)) == (10, flow["cases", "all"])


@pytest.mark.parametrize("word", ["indeterminate", "Ungradable"])
def test_indeterminate_results_have_their_rows_and_their_rate(word):
    results = ["positive"] * 30 + ["negative"] * 6 + [word] * 4
    results += ["positive"] * 5 + ["negative"] * 48 + [word] * 7
    report = compare(pd.DataFrame({"truth": [1] * 40 + [0] * 60, "test": results}))
    rows = texts(printed(report, "operating_points")[0])
    labels = (
        "True positives",
        "True negatives",
        "Indeterminate, positive",
        "Indeterminate, negative",
    )
    assert [rows[label][0] for label in labels] == ["30", "48", "4", "7"]
    low, high = proportion_confint(11, 100, method="wilson")
    assert rows["Indeterminate rate"][0] == f"0.110 ({low:.3f}, {high:.3f})"
    assert flow_of(report)["indeterminate", "all"] == 11


def test_a_rating_in_the_order_is_not_indeterminate():
    frame = pd.DataFrame({"truth": [0, 0, 1, 1, 0, 1] * 9, "r1": ["no", "equivocal", "yes"] * 18})
    report = compare(frame, score="r1", order="no,equivocal,yes")
    assert "indeterminate" not in report.tables
    assert flow_of(report)["cases", "all"] == 54


def two_tests_with_gaps():
    truth = [1, 0] * 40
    first, second = (
        ["yes" if t != (i % k == 0) else "no" for i, t in enumerate(truth)] for k in (5, 7)
    )
    first[:6], second[10:12] = ["indeterminate"] * 6, ["indeterminate"] * 2
    table = {"truth": truth, "ct": first, "mri": second, "site": ["a"] * 40 + ["b"] * 40}
    return partial(compare, table, score=["ct", "mri"], model="empirical")


def test_indeterminate_results_follow_their_condition_s_label():
    report = two_tests_with_gaps()(label={"ct": "mri", "mri": "ct"})
    rows = texts(printed(report, "operating_points")[0])
    assert rows["Indeterminate, positive"][:2] == ["3", "1"]
    assert texts(printed(report, "flow")[0])["Indeterminate for mri"][0] == "6"
    assert report.tables["indeterminate"].set_index("condition")["n_positive"]["ct"] == 3


def test_counts_are_not_one_condition_s_where_they_differ():
    report = two_tests_with_gaps()(by="site")
    assert texts(printed(report, "summary")[1])["a"][:2] == ["34–38", "17–19"]
    assert not any("Over all 80 cases" in finding for finding in report.findings)
