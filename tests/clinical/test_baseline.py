"""The baseline table, against pandas, R's tableone and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import CumIncidenceRight

from rocstrata import InputError, compare, load_example


@pytest.fixture
def patients(rng):
    size = 200
    table = pd.DataFrame({"truth": rng.random(size) < 0.4, "age": rng.normal(60, 9, size).round()})
    table["psa"] = np.where(rng.random(size) < 0.1, np.nan, rng.lognormal(1, 1, size))
    table["smoker"] = rng.choice(["Yes", "No", "NA"], size)
    table["stage"] = rng.choice([1, 2, 3], size)
    return table.assign(prob=rng.random(size) * 0.6 + 0.4 * table["truth"])


def baseline(table, describe, **options):
    report = compare(table, describe=describe, model="empirical", **options)
    return report.tables["baseline"].set_index(["variable", "group"]).sort_index()


def test_numbers_are_summarized_without_their_blanks(patients):
    rows = baseline(patients, ["psa"]).loc["psa"]
    groups = dict(
        zip(("negative", "positive"), (g for _, g in patients.groupby("truth")), strict=True)
    )
    for name, group in (groups | {"all": patients}).items():
        psa = group["psa"]
        wanted = [len(psa), psa.isna().sum(), psa.mean(), psa.std(), *psa.quantile([0.25, 0.75])]
        assert list(rows.loc[name, ["n", "missing", "mean", "sd", "q1", "q3"]]) == pytest.approx(
            wanted
        )
    x, y = (group["psa"] for group in groups.values())
    smd = abs(x.mean() - y.mean()) / np.sqrt((x.var() + y.var()) / 2)
    assert rows["smd"].tolist() == pytest.approx([smd] * 3)


def test_each_column_is_shown_as_suits_it_or_as_asked(patients):
    def lines(*describe):
        return compare(patients, describe=describe).render(table="baseline")

    shown = lines("age", "psa", "smoker", "stage")
    for line in ("age, mean (SD)", "psa, median (IQR)", "– Yes", "stage, n (%)", "– Missing, n"):
        assert line in shown
    assert "– NA" not in shown
    shown = lines("age:55,65", "psa:mean", "stage:median")
    for line in ("– 55-65", "psa, mean (SD)", "stage, median (IQR)"):
        assert line in shown
    with pytest.raises(InputError, match="age:median"):
        lines("age:middle")


def test_the_difference_of_categories_is_tableone_s(rng):
    counts = [[78, 65, 57, 22], [30, 35, 31, 16]]  # of each stage, in each class
    rows = [
        (truth, stage)
        for truth, own in enumerate(counts)
        for stage, n in enumerate(own)
        for _ in range(n)
    ]
    table = pd.DataFrame(rows, columns=["truth", "stage"])
    table["prob"] = rng.random(len(table))
    assert baseline(table, "stage")["smd"].iloc[0] == pytest.approx(0.20385898631130744, abs=1e-12)


def test_groups_that_share_no_level_have_no_difference(patients):
    table = patients.assign(arm=["a", "b", "c", "c"] * 50, scanner=["A", "A", "B", "C"] * 50)
    report = compare(table, describe=["scanner", "age"], describe_by="arm")
    smd = report.tables["baseline"].groupby("variable")["smd"].first()
    assert np.isnan(smd["scanner"])
    assert "The groups do not overlap" in report.render(table="baseline")
    ages = table.groupby("arm")["age"].agg(["mean", "var"]).to_numpy()
    pairs = [abs(x[0] - y[0]) / np.sqrt((x[1] + y[1]) / 2) for x in ages for y in ages]
    assert smd["age"] == pytest.approx(max(pairs))


def test_a_patient_counts_once_and_a_lesion_s_own_value_by_lesion(patients, rng):
    people = patients.assign(patient=range(200))
    lesions = people.loc[people.index.repeat(rng.integers(1, 5, 200))].reset_index(drop=True)
    lesions["size"] = rng.normal(20, 4, len(lesions))
    lesions["prob"] += rng.random(len(lesions)) / 100
    lesions.loc[lesions.duplicated("patient") & (lesions.index % 2 == 0), "truth"] = False
    rows = baseline(lesions, ["age", "size"], cluster="patient")
    ill = people.loc[people["truth"], "age"]
    assert list(rows.loc[("age", "positive"), ["n", "mean"]]) == pytest.approx(
        [len(ill), ill.mean()]
    )
    assert rows.loc[("age", "all"), "n"] == 200
    assert rows.loc[("size", "positive"), "n"] == lesions["truth"].sum()


def test_a_long_table_two_files_and_counts_describe_the_same_cases(patients):
    wide = patients.assign(case=range(200))[["case", "truth", "age", "prob"]]
    long = pd.concat([wide.assign(model="a"), wide.assign(model="b", prob=wide["prob"] ** 2)])
    files = [wide[["case", "age"]][::-1], wide.drop(columns="age")]
    wanted = baseline(wide, "age")
    for source in (long, files):
        pd.testing.assert_frame_equal(baseline(source, "age"), wanted)
    counted = baseline(wide.assign(n=3), "age", count="n").loc["age", "all"]
    assert (counted["n"], counted["mean"]) == (600, pytest.approx(wide["age"].mean()))


def test_describing_a_column_changes_no_result(patients):
    plain, described = (compare(patients, describe=names) for names in ([], ["prob", "age"]))
    pd.testing.assert_frame_equal(plain.tables["estimates"], described.tables["estimates"])


def test_a_code_for_a_blank_is_asked_about(patients):
    patients.loc[:3, "age"] = -999
    with pytest.raises(InputError, match="-999 in 'age'"):
        compare(patients, describe="age")


def test_follow_up_has_its_median_and_its_incidence():
    cohort = load_example("prognosis")
    rows = baseline(cohort, "age", time="years", horizon=5)
    curve = CumIncidenceRight(cohort["years"].to_numpy(), cohort["status"].to_numpy())
    incidence = curve.cinc[0][curve.times <= 5][-1]
    assert rows.loc[("cumulative incidence", "all"), "percent"] == pytest.approx(100 * incidence)
    followed = 1.0
    for time in np.unique(cohort["years"]):
        lost = (cohort["years"] == time) & (cohort["status"] == 0)
        followed *= 1 - lost.sum() / (cohort["years"] >= time).sum()
        if followed < 0.5:
            break
    assert rows.loc[("follow-up", "all"), "median"] == time


def test_a_code_s_label_holds_in_its_own_column_alone(patients):
    table, names = patients.assign(sex=[1, 2] * 100), ["sex", "stage"]
    with pytest.raises(InputError, match="sex:1=Male"):
        compare(table, describe=names, label={"1": "Male"})
    labels = {"sex:1": "Yes", "stage:3": "Yes"}
    lines = compare(table, describe=names, label=labels).render(table="baseline").splitlines()
    assert [line.split()[1] for line in lines if line[:1] == "–"] == ["Yes", "2", "1", "2", "Yes"]


def test_a_limit_of_detection_counts_as_the_lowest_value(patients):
    psa = patients["psa"].fillna(2).round(2)
    rows = baseline(patients.assign(psa=psa.astype(str).mask(psa < 0.6, "<0.6")), "psa")
    assert list(rows.loc[("psa", "all"), ["missing", "median"]]) == [0, pytest.approx(psa.median())]


@pytest.mark.parametrize(
    ("beyond", "measured", "printed"),
    [
        (["<12"] * 45, range(20, 56), "<12 (<12, 35.0)"),
        (["≤0.005"] * 25, range(20, 76), "35.0 (≤0.005, 55.0)"),
        (["undetectable"] * 45, range(20, 56), "<20 (<20, 35.0)"),
        (["<5"] * 25 + ["<12"] * 20, range(20, 56), "<12 (<12, 35.0)"),
        ([">900"] * 45, range(20, 56), ">900 (40, >900)"),
        (["<1"] * 3, range(20, 98), "57.0 (37.0, 77.0)"),
    ],
)
def test_a_quartile_beyond_a_limit_of_detection_is_printed_as_a_bound(beyond, measured, printed):
    cells = [*beyond, *map(str, measured)]
    table = pd.DataFrame({"truth": np.arange(81) % 2, "score": np.arange(81), "troponin": cells})
    text = compare(table, score="score", describe="troponin").render("markdown")
    (line,) = [line for line in text.splitlines() if "troponin, median (IQR)" in line]
    assert line.replace("\\", "").split("|")[2].strip() == printed
