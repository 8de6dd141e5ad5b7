"""Inputs that could be misread in silence. Expected values come from pandas and scikit-learn."""

import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from rocstrata import InputError, compare, estimate, load_example, read_table
from rocstrata.cli import main

CASES = Path(__file__).parents[1] / "cases"


def first(report, column="estimate"):
    return report.tables["estimates"][column].iloc[0]


def case(name):
    return pd.read_csv(CASES / f"{name}.csv", keep_default_na=False)


# --where


@pytest.fixture
def visits(tmp_path):
    """Eight kinds of row, each with two negative and two positive cases."""
    kinds = pd.DataFrame(
        {
            "site": ["West", "west", "East", "East", "North", "NA", "", "North"],
            "age": ["9", "65", "65.0", "70", "100", "NA", "", "40"],
            "dose": ["0.5", "0.50", "1", "1", "2", "2", "2", "2"],
            "band": ["<65", ">=65", ">=65", ">=65", ">=65", "<65", "<65", "<65"],
            "age>65": ["no", "no", "no", "yes", "yes", "no", "no", "no"],
            "seen": [f"2024-03-0{day} 14:30" for day in range(1, 8)] + [""],
            "german": [f"0{day}.03.2024" for day in range(1, 9)],
            "unclear": [f"0{day}/03/2024" for day in range(1, 9)],
        }
    )
    cases = pd.DataFrame({"truth": [0, 0, 1, 1], "score": [0.1, 0.6, 0.4, 0.9]})
    kinds.merge(cases, how="cross").to_csv(tmp_path / "visits.csv", index=False)
    return tmp_path / "visits.csv"


def kept(source, where):
    return first(compare(source, truth="truth", score="score", model="empirical", where=where), "n")


@pytest.mark.parametrize(("where", "rows"), [("site!=West", 717), ("age>=65", 263)])
def test_where_on_the_example(where, rows):
    report = compare(load_example("diagnosis"), where=where, by="split", model="empirical")
    assert report.tables["estimates"]["n"].max() == rows


@pytest.mark.parametrize(
    ("where", "kinds"),
    [
        ("site=West", 2),
        ("site != west", 5),
        (["site=West", "site=East"], 4),
        (["site!=West", "site!=East"], 3),
        ("age<65", 2),
        ("age<=65", 4),
        ("age>65", 2),
        ("age >= 65", 4),
        ("age=65", 2),
        ("age!=65", 4),
        ("age!=-999", 6),
        (["age>=40", "age<70"], 3),
        ("dose=.5", 2),
        ("dose!=0.5", 6),
        ("band=<65", 4),
        ("band=>=65", 4),
        ("age>65=yes", 2),
        ("seen<=2024-03-02", 2),
        ("seen>2024-03-02", 5),
        ("seen=2024-03-02", 1),
        ("seen!=2024-03-02", 6),
        ("german>=2024-03-06", 3),
        ("unclear>2023-12-31", 8),
    ],
)
def test_where_keeps_the_right_rows(visits, where, kinds):
    assert kept(visits, where) == 4 * kinds


@pytest.mark.parametrize(
    ("where", "message"),
    [
        *(
            (text, "takes COLUMN=VALUE")
            for text in (
                *("age", "age>", "=65", "age==65", "age=>65", "age=<65", "age> =65", "age≥65"),
                *("site<>West", "site~=West", "site^=West", "site! =West", "!site=West"),
            )
        ),
        ("site!=Wets", "no 'Wets'"),
        ("site>East", "needs numbers"),
        ("age>old", "needs a number"),
        ("age>nan", "needs a number"),
        ("age>40,60", "needs a number"),
        ("40<age<60", "no column"),
        ("seen>2024", "Write a date as"),
        ("seen>2024-13-01", "is no date"),
        ("age>2024-03-01", "is no date"),
        ("unclear>2024-03-04", "day or the month first"),
        ("age>100", "No row"),
    ],
)
def test_where_refuses_anything_else(visits, where, message):
    with pytest.raises(InputError, match=message):
        kept(visits, where)


def test_where_counts_the_rows_that_a_blank_left_out(visits):
    report = compare(visits, truth="truth", score="score", where="age>=65")
    assert "A blank left out 8 rows" in " ".join(str(report).split())


def test_where_on_typed_columns():
    frame = pd.DataFrame({"truth": [0, 1] * 6, "score": np.arange(12) / 12})
    frame["dose"] = np.repeat(np.float32([0.1, 0.7, 0.9]), 4)
    frame["day"] = np.repeat(pd.date_range("2024-01-30", periods=3), 4)
    frame["stage"] = pd.Categorical(
        np.repeat(["low", "mid", "high"], 4), ["low", "mid", "high"], True
    )
    for where in ("dose>=0.7", "dose>0.1", "dose!=0.1", "day<2024-02-01", "stage>=mid"):
        assert kept(frame, where) == 8


def test_where_takes_codes_and_labels():
    pyreadstat = pytest.importorskip("pyreadstat")
    rows = (pyreadstat.read_sav(CASES / "rating.sav")[0]["rating"] >= 3).sum()
    for where in ("rating>=3", "rating>=unsure"):
        assert first(compare(CASES / "rating.sav", where=where), "n") == rows


def test_where_applies_to_the_file_that_has_its_column():
    truths = pd.DataFrame({"case": range(40), "truth": [0, 1] * 20, "age": range(40, 80)})
    scores = pd.DataFrame({"case": range(40), "score": np.random.default_rng(0).random(40)})
    assert first(compare([truths, scores], where="age>=60"), "n") == 20


def test_where_survives_an_analysis_file(visits, monkeypatch):
    monkeypatch.chdir(visits.parent)
    for arguments in (
        ["init", "visits.csv", "--where", "age>=65", "--where", "site!=West", "--score", "score"],
        ["run", "analysis.toml", "--out", "results.json"],
    ):
        monkeypatch.setattr("sys.argv", ["rocstrata", *arguments])
        with pytest.raises(SystemExit, match="0"):
            main()
    results = pd.read_json("results.json", typ="series")
    assert results["analyses"]["primary"]["tables"]["estimates"][0]["n"] == 12


def test_a_cut_off_is_not_chosen_on_patients_who_are_evaluated():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"patient": np.arange(200) // 2, "truth": np.arange(200) // 2 % 2})
    frame["score"] = rng.normal(frame["truth"])
    frame["year"] = np.where(np.arange(200) < 60, 2020, 2022)
    frame.loc[60:140:2, "year"] = 2021
    options = {"threshold": "youden", "measure": "sensitivity", "score": "score"}
    found = compare(frame, choose_on="year<2022", **options)
    apart = compare(frame[frame["year"] != 2021], choose_on="year=2020", **options)
    assert first(found, "threshold") == first(apart, "threshold")
    with pytest.raises(InputError, match="also among the evaluated"):
        compare(frame, choose_on="year=2021", **options)


# Several values for each case


def means(report):
    rows = report.tables["estimates"]
    if "task" in rows:
        rows = rows[rows["task"].isna() | (rows["task"] == "macro")]
    return rows.set_index(["measure", "condition"])["estimate"].to_dict()


def test_two_values_are_two_measures_of_each_method():
    frame = case("segmentation")
    report = compare(frame, value=["dice", "hd95"], task="organ")
    expected = frame.groupby("method")[["dice", "hd95"]].mean().unstack().to_dict()
    assert means(report) == pytest.approx(expected)
    pairs = report.tables["comparisons"]
    assert set(pairs["condition_x"]) | set(pairs["condition_y"]) == {"unet", "nnunet", "swin"}


@pytest.mark.parametrize(
    ("name", "options"),
    [("hd95", {}), ("hd95", {"lower_for": "hd95"}), ("gap", {"lower_for": "gap"})],
)
@pytest.mark.parametrize("others", [[], ["dice"]])
def test_the_lowest_distance_is_the_best(name, options, others, tmp_path):
    frame = case("segmentation").rename(columns={"hd95": name})
    report = compare(frame, value=[*others, name], task="organ", style="ml", **options)
    report.save(tmp_path / "report.md", table="summary")
    bold = re.findall(r"\*\*(\d\.\d+) \(", (tmp_path / "report.md").read_text("utf-8"))
    best = {"dice": "0.893", name: "5.932"}
    assert bold == [best[column] for column in [*others, name]]


def test_a_blank_value_leaves_the_others_in():
    frame = case("segmentation").query("organ == 'liver'").reset_index(drop=True)
    frame.loc[:8, "dice"] = np.nan
    frame.loc[9:20, "hd95"] = np.nan
    expected = frame.groupby("method")[["dice", "hd95"]].mean().unstack().to_dict()
    assert means(compare(frame, value=["dice", "hd95"])) == pytest.approx(expected)


@pytest.mark.parametrize("layout", ["long", "files", "wide"])
def test_values_in_any_layout(layout):
    frame = (
        case("segmentation").query("organ == 'liver' and method != 'swin'").drop(columns="organ")
    )
    wide = frame.pivot(index="case", columns="method", values=["dice", "hd95"])
    source, value = frame, ["dice", "hd95"]
    if layout == "files":
        source = {name: own.drop(columns="method") for name, own in frame.groupby("method")}
    if layout == "wide":
        value = [f"{method}_{measure}" for measure, method in wide.columns]
        source = wide.set_axis(value, axis=1)
    pairs = compare(source, value=value).tables["comparisons"]
    expected = [
        stats.ttest_rel(wide[m, "unet"], wide[m, "nnunet"]).pvalue for m in ("dice", "hd95")
    ]
    assert pairs["measure"].tolist() == ["dice", "hd95"]
    assert pairs["pvalue"].tolist() == pytest.approx(expected)


def test_one_models_measures_are_not_compared():
    frame = case("segmentation").query("organ == 'liver' and method == 'unet'")[["dice", "hd95"]]
    tables = compare(frame, value=["dice", "hd95"]).tables
    assert tables["estimates"]["estimate"].tolist() == pytest.approx(frame.mean().tolist())
    assert len(tables.get("comparisons", [])) == 0


@pytest.mark.parametrize(
    "options",
    [
        {"value": "hd95", "margin": 0.5},
        {"value": "hd95", "margin": 0.5, "alternative": "less"},
        {"value": ["dice", "hd95"], "margin": ["dice=0.01", "hd95=0.5"]},
    ],
)
def test_a_margin_faces_the_better_side(options):
    frame = case("segmentation").query("organ == 'liver' and method != 'swin'")
    wide = frame.pivot(index="case", columns="method", values="hd95")
    expected = stats.ttest_rel(wide["nnunet"] - 0.5, wide["unet"], alternative="less").pvalue
    pairs = compare(frame, reference="unet", **options).tables["comparisons"]
    assert pairs["pvalue"].iloc[-1] == pytest.approx(expected)


def test_each_value_has_the_scores_of_all_folds():
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([["a", "b"], range(3), range(5)])
    frame = index.to_frame(index=False, name=["model", "repeat", "fold"])
    frame[["auc", "f1"]] = rng.uniform(0.6, 0.9, (30, 2))
    frame.loc[0, "auc"] = np.nan
    expected = frame.groupby("model")[["auc", "f1"]].mean().unstack().to_dict()
    assert means(compare(frame, value=["auc", "f1"])) == pytest.approx(expected)


def test_a_reader_study_takes_several_values():
    frame = case("segmentation").rename(columns={"organ": "reader"})
    both = compare(frame, value=["dice", "hd95"]).tables["comparisons"].set_index("measure")
    for name in ("dice", "hd95"):
        mean = frame.groupby("method")[name].mean()
        for row in both.loc[name].itertuples():
            assert row.difference == pytest.approx(mean[row.condition_x] - mean[row.condition_y])


# Classes and grades


@pytest.mark.parametrize("word", ["none", "None"])
def test_none_is_a_class(word, tmp_path):
    case("class_none").replace("none", word).to_csv(tmp_path / "calls.csv", index=False)
    report = compare(tmp_path / "calls.csv")
    assert (first(report), first(report, "n")) == (pytest.approx(188 / 240), 240)


@pytest.mark.parametrize("pair", [("0", "1"), ("no", "yes"), ("benign", "malignant")])
def test_pythons_none_is_a_blank(pair):
    frame = pd.DataFrame({"truth": [*pair, *pair, "None"] * 10, "score": np.arange(50) / 50})
    assert first(compare(frame), "n") == 40


def test_a_class_in_full_width_letters_is_the_same_class():
    frame = case("class_none")
    frame.loc[0, "y_true"] = "ｎｏｎｅ"
    assert first(compare(frame)) == pytest.approx(188 / 240)


def kappa(frame, labels):
    return cohen_kappa_score(frame["y_true"], frame["y_pred"], labels=labels, weights="quadratic")


def test_grades_in_words_need_their_order():
    frame, order = case("grade_words"), ["low", "medium", "high"]
    expected = kappa(frame, order)
    assert expected == pytest.approx(0.781, abs=5e-4)
    ordered = frame.astype(pd.CategoricalDtype(order, ordered=True))
    scores = {f"prob_{word}": np.where(frame["y_pred"] == word, 0.8, 0.1) for word in order}
    scored = frame[["y_true"]].assign(**scores)
    for source, given in ((frame, order), (ordered, None), (scored, order)):
        found = compare(source, measure="quadratic_kappa", order=given)
        assert first(found) == pytest.approx(expected)
    for source in (frame, scored):
        with pytest.raises(InputError, match="needs the order"):
            compare(source, measure="quadratic_kappa")
    with pytest.raises(InputError, match="'medium' is not in --order"):
        compare(frame, measure="quadratic_kappa", order="low,high")
    with pytest.raises(InputError, match="needs the order"):
        estimate(frame["y_true"], frame["y_pred"], "quadratic_kappa")


def test_unused_grades_are_named_and_can_be_listed():
    frame = case("grade_gap")
    closed = compare(frame, measure="quadratic_kappa")
    assert first(closed) == pytest.approx(kappa(frame, [0, 1, 2, 5]))
    assert "0,1,2,3,4,5" in str(closed)
    listed = compare(frame, measure="quadratic_kappa", order="0,1,2,3,4,5")
    assert first(listed) == pytest.approx(kappa(frame, range(6)))
    assert first(listed) == pytest.approx(0.797, abs=5e-4)


def test_a_group_that_lacks_a_grade_keeps_the_scale():
    frame = case("grade_gap")
    frame["site"] = np.where((frame == 1).any(axis=1), "a", "b")
    rows = compare(frame, measure="quadratic_kappa", by="site").tables["estimates"]
    expected = kappa(frame[frame["site"] == "b"], [0, 1, 2, 5])
    assert rows.set_index("group")["estimate"]["b"] == pytest.approx(expected)


# Follow-up


@pytest.mark.parametrize("reasons", [1, 3])
def test_cdiscs_zero_is_the_event(reasons):
    frame = case("adtte")
    frame["CNSR"] *= 1 + np.arange(len(frame)) % reasons
    assert first(compare(frame, time="AVAL", horizon=365)) == pytest.approx(0.823, abs=5e-4)


@pytest.mark.parametrize("name", ["cens", "is_censored", "alive", "event_free"])
def test_a_status_that_may_run_backward_is_a_stop(name):
    frame = case("adtte").rename(columns={"CNSR": name})
    with pytest.raises(InputError, match='positive="0", censored="1"'):
        compare(frame, truth=name, time="AVAL", horizon=365)
    found = compare(frame, truth=name, time="AVAL", horizon=365, positive=0)
    assert first(found) == pytest.approx(0.823, abs=5e-4)


@pytest.mark.parametrize("name", ["start", "time1", "a"])
@pytest.mark.parametrize("cluster", ["id", None])
def test_start_stop_rows_are_refused(name, cluster):
    frame = case("start_stop").rename(columns={"start": name}).sample(frac=1, random_state=0)
    with pytest.raises(InputError, match="start-stop data are not supported"):
        compare(frame, time="stop", cluster=cluster)


@pytest.mark.parametrize(
    ("entry", "time"),
    [("entry", "time"), ("tstart", "tstop"), ("EntryTime", "years"), ("age_in", "age_out")],
)
def test_delayed_entry_is_refused(entry, time):
    frame = case("delayed_entry").rename(columns={"entry": entry, "time": time})
    with pytest.raises(InputError, match=r"delayed entry .* is not supported"):
        compare(frame, time=time)
    assert first(compare(frame, time=time, ignore=entry), "n") == len(frame)


def test_other_columns_are_no_entry_times():
    frame = case("delayed_entry").rename(columns={"entry": "psa_at_entry"})
    frame = frame.assign(start=0, entry_year=2010 + frame.index % 5, relapse=frame["time"] / 2)
    assert first(compare(frame, time="time", score="risk", truth="status"), "n") == len(frame)


# Ordered categories


@pytest.mark.parametrize(
    ("name", "module"), [("ordered_factor.parquet", "pyarrow"), ("rating.sav", "pyreadstat")]
)
def test_ordered_categories_keep_their_values(name, module):
    pytest.importorskip(module)
    table = read_table(CASES / name)
    found = [
        first(compare(source, measure="sensitivity", threshold=3))
        for source in (CASES / name, table)
    ]
    found.append(estimate(table["truth"], table["rating"], "sensitivity", threshold=3).value)
    assert found == pytest.approx([0.971] * 3, abs=5e-4)


def test_uneven_codes_reach_arrays(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame({"truth": [0, 0, 1, 1, 1, 1], "rating": [0, 10, 0, 10, 50, 50]})
    labels = {"rating": {0: "low", 10: "mid", 50: "high"}}
    pyreadstat.write_sav(frame, str(tmp_path / "r.sav"), variable_value_labels=labels)
    table = read_table(tmp_path / "r.sav")
    assert estimate(table["truth"], table["rating"], "sensitivity", threshold=10).value == 0.75
    assert first(compare(table, measure="sensitivity", threshold="high")) == 0.5


def test_yes_is_positive_whatever_its_code():
    pytest.importorskip("pyreadstat")
    path = CASES / "yes1_no2.dta"
    for table in (read_table(path), pd.read_stata(path)):
        expected = roc_auc_score(table["truth"] == "Yes", table["rating"])
        assert expected == pytest.approx(0.874, abs=5e-4)
        found = estimate(table["truth"], table["rating"], model="empirical")
        assert found.value == pytest.approx(expected)


# Workbooks


def test_prefixed_xml_hides_no_merged_cell():
    table = read_table(CASES / "merged_prefixed.xlsx")
    expected = pd.read_excel(CASES / "merged_prefixed.xlsx", engine="openpyxl").ffill()
    assert table["patient"].tolist() == expected["patient"].tolist()
    report = compare(CASES / "merged_prefixed.xlsx", model="empirical")
    limits = first(report, "ci_low"), first(report, "ci_high")
    assert limits == pytest.approx((0.688, 0.930), abs=5e-4)


def test_prefixed_xml_hides_no_error():
    with pytest.raises(InputError, match="#DIV/0!"):
        compare(CASES / "errors_prefixed.xlsx")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'r="B3" t="e"', b't="e" r="B3"'),
        (b'r="B3" t="e"', b"r='B3' t='e'"),
        (b'r="B3" t="e"', b't="e"'),
        (b"<v>#", b"\n  <v>#"),
        (b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"),
    ],
)
def test_an_error_is_found_however_the_xml_is_written(old, new, tmp_path):
    book = openpyxl.Workbook()
    for row in [("truth", "score"), (0, 0.1), (1, "#N/A"), (1, 0.7), (0, 0.3)]:
        book.active.append(row)
    book.active["B3"] = "#DIV/0!"
    book.save(tmp_path / "plain.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "plain.xlsx") as plain,
        zipfile.ZipFile(tmp_path / "other.xlsx", "w") as other,
    ):
        assert old in plain.read("xl/worksheets/sheet1.xml")
        for name in plain.namelist():
            other.writestr(name, plain.read(name).replace(old, new))
    with pytest.raises(InputError, match="#DIV/0!"):
        compare(tmp_path / "other.xlsx")


def test_soft_labels_name_an_unused_probability(rng):
    table = pd.DataFrame({name: rng.random(40) for name in ("truth", "score", "other_prob")})
    assert "Not used: 'other_prob'. To compare it" in " ".join(compare(table).notes)


def test_values_of_several_runs_may_be_a_data_frame(rng):
    by_run = rng.random((3, 40))
    from_frame, from_array = estimate(None, pd.DataFrame(by_run)), estimate(None, by_run)
    assert from_frame.value == pytest.approx(by_run.mean())
    assert from_frame.se == pytest.approx(from_array.se)
