"""A detector's marks."""

import numpy as np
import pandas as pd
import pytest

from rocstrata import InputError, compare, load_example
from validation.calibration.ranks import by_definition

MARKS = load_example("marks")
MEASURES = ["froc@0.5", "cpm", "lesion_ap"]


def of_detector(marks, name):
    """With a blank for the other's marks, so that every case and lesion keeps a row."""
    rows = marks.assign(rating=marks["rating"].where(marks["detector"] == name))
    rows = rows.sort_values("rating", ascending=False)
    return rows[(rows["lesion"] == 0) | ~rows.duplicated(["case", "lesion"])]


def estimates(marks, **options):
    return compare(marks, measure=MEASURES, **options).tables["estimates"]


@pytest.mark.parametrize("digits", [4, 1])
def test_values_are_those_of_the_definitions(digits):
    marks = MARKS.assign(rating=MARKS["rating"].round(digits))
    rows = estimates(marks).query("condition == 'new'")
    own = of_detector(marks, "new")
    assert rows["estimate"].tolist() == pytest.approx([*by_definition(own, MEASURES).values()])
    counts = [150, (own["lesion"] > 0).sum(), own.query("lesion == 0")["rating"].count()]
    assert rows[["n", "n_positive", "n_false_marks"]].iloc[0].tolist() == counts


def test_standard_errors_are_those_of_resampling_the_cases(rng):
    copies = rng.multinomial(150, np.full(150, 1 / 150), 600)
    resampled = []
    for name in ("current", "new"):
        own = of_detector(MARKS, name)
        weights, is_lesion = copies[:, own["case"] - 1], (own["lesion"] > 0).to_numpy()
        lesions, marked = weights @ is_lesion, own["rating"].notna().to_numpy()
        found, false = (
            (weights * side)[:, marked].cumsum(axis=1) for side in (is_lesion, ~is_lesion)
        )
        rates = 150 * 2.0 ** np.arange(-3, 4)
        at_rates = np.array([np.interp(rates, x, y) for x, y in zip(false, found, strict=True)])
        precisions = np.diff(found, prepend=0) * found / np.maximum(found + false, 1)
        resampled.append([at_rates[:, 2], at_rates.mean(axis=1), precisions.sum(axis=1)] / lesions)
    tables = compare(MARKS, measure=MEASURES).tables
    of_new = tables["estimates"].query("condition == 'new'")
    assert of_new["se"].to_numpy() == pytest.approx(resampled[1].std(axis=1), rel=0.15)
    differences = np.subtract(*resampled).std(axis=1)
    assert tables["comparisons"]["se"].to_numpy() == pytest.approx(differences, rel=0.15)


def test_other_ways_to_write_the_marks_give_the_same_result(tmp_path):
    expected = estimates(MARKS)[["estimate", "se"]].to_numpy()
    in_words = MARKS["lesion"].map(lambda number: f"L{number}" if number else None)
    hits = MARKS.query("lesion > 0")
    MARKS[["case", "lesion"]].drop_duplicates().to_csv(tmp_path / "all.csv", index=False)
    for name, rows in MARKS.dropna().groupby("detector"):
        rows.drop(columns="detector").to_csv(tmp_path / f"{name}.csv", index=False)
    for rows in (
        estimates(MARKS.sample(frac=1, random_state=0)).sort_values("condition", kind="stable"),
        estimates(MARKS.assign(lesion=in_words)),
        estimates(MARKS.assign(lesion=MARKS["lesion"] - 1)),
        estimates(MARKS.assign(rating=-MARKS["rating"]), lower_is_positive=True),
        estimates(MARKS.rename(columns={"lesion": "matched"}), truth="matched"),
        estimates(pd.concat([MARKS, hits.assign(rating=hits["rating"] / 2)])),
        estimates(sorted(tmp_path.glob("*.csv"))),
    ):
        rows = rows.set_index(["measure", "condition"]).loc[MEASURES].sort_index(level=1)
        ours = rows.loc[[(m, c) for m in MEASURES for c in ("current", "new")]]
        assert ours[["estimate", "se"]].to_numpy() == pytest.approx(expected)


def test_a_table_of_marks_needs_no_option_and_counts_cases():
    report = compare(MARKS)
    assert set(report.tables["estimates"]["measure"]) == {"cpm"}
    assert (report.figures[0], report.warnings, len(report.tables["froc"])) == ("froc", [], 14)
    lesions = len(MARKS.query("lesion > 0").groupby(["case", "lesion"]))
    assert f"150 cases with {lesions} lesions" in report.methods


def test_a_patient_s_scans_are_one_cluster():
    twice = pd.concat([MARKS.assign(patient=MARKS["case"], case=scan) for scan in "ab"])
    columns = ["estimate", "se"]
    assert estimates(twice)[columns].to_numpy() == pytest.approx(
        estimates(MARKS)[columns].to_numpy()
    )
    assert estimates(twice)["n"][0] == 300


def test_seeds_are_averaged_and_an_unknown_column_of_runs_is_asked_about():
    runs = MARKS.dropna(subset="detector").rename(columns={"detector": "seed"})
    both = (
        estimates(runs.rename(columns={"seed": "detector"})).groupby("measure")["estimate"].mean()
    )
    assert estimates(runs)["estimate"].tolist() == pytest.approx(both[MEASURES].tolist())
    with pytest.raises(InputError, match="marked again under each 'variety'"):
        estimates(runs.rename(columns={"seed": "variety"}))


def test_a_flag_for_hits_is_no_lesion_and_other_measures_run_apart():
    with pytest.raises(InputError, match="Number each case's lesions"):
        estimates(MARKS.assign(lesion=MARKS["lesion"].clip(upper=1)))
    with pytest.raises(InputError, match="Run them separately"):
        compare(MARKS, measure=["cpm", "wafroc"])


def test_where_selects_cases_lesions_or_marks_and_keeps_the_lists():
    def same(rows, expected):
        columns = ["estimate", "se", "n", "n_positive"]
        assert rows[columns].to_numpy() == pytest.approx(expected[columns].to_numpy())

    same(estimates(MARKS, where="detector=new"), estimates(MARKS).query("condition == 'new'"))
    low = MARKS["rating"] <= 0.5
    same(
        estimates(MARKS, where="rating>0.5"), estimates(MARKS.mask(low, MARKS.assign(rating=None)))
    )

    is_first = ~MARKS["case"].duplicated()  # the only row of its case that says so
    sites = MARKS.assign(site=np.where(MARKS["case"] % 2, "east", "west"))
    east = estimates(MARKS[MARKS["case"] % 2 == 1])
    same(estimates(sites.assign(site=sites["site"].where(is_first)), where="site=east"), east)
    reasons = np.where(is_first & (MARKS["case"] % 2 == 0), "motion", "")
    same(estimates(MARKS.assign(why=reasons), exclude="why"), east)

    sizes = MARKS.assign(size=(10 / MARKS["lesion"]).replace(np.inf, np.nan))
    without = MARKS.mask(MARKS["lesion"] > 1, MARKS.assign(lesion=0, rating=None))
    same(estimates(sizes, where="size>6"), estimates(without))


def test_lists_of_cases_and_lesions_are_checked_against_the_marks():
    marks = MARKS.dropna()
    tables = {
        "scans": MARKS[["case"]].drop_duplicates(),
        "lesions": MARKS.query("lesion > 0")[["case", "lesion"]].drop_duplicates(),
        "marks": marks,
    }
    assert estimates(tables)["estimate"].tolist() == estimates(MARKS)["estimate"].tolist()
    with pytest.raises(InputError, match="the file of cases lacks"):
        estimates(tables | {"marks": marks.assign(case=marks["case"] + 1000)})
    with pytest.raises(InputError, match="the file of lesions lacks"):
        estimates(tables | {"marks": marks.assign(lesion=marks["lesion"] * 9)})
    assert "no lesion counts as missed" in compare(marks).warnings[0]


def test_two_equal_detectors_differ_by_no_more_than_a_few_cases_could():
    new = MARKS[MARKS["detector"] != "current"]
    report = compare(pd.concat([new, new.dropna().assign(detector="copy")]))
    assert 0 < report.tables["comparisons"]["ci_high"][0] < 0.1
    assert report.tables["flow"].query("step == 'cases'")["n"].iloc[0] == new["case"].nunique()


def test_a_seed_that_marked_nothing_counts():
    found = MARKS[MARKS["detector"] != "current"].drop(columns="detector").assign(seed=1)
    both = pd.concat([found, found[:1].assign(seed=2, rating=np.nan)])
    assert estimates(both)["estimate"].tolist() == pytest.approx(estimates(found)["estimate"] / 2)


@pytest.mark.parametrize(
    ("changes", "where", "message"),
    [
        ({"size": np.arange(len(MARKS))}, "size>9", "one value in each case"),
        ({}, "rating>2", "has a rating"),
        ({"lesion": MARKS["lesion"].mask(MARKS.index == 5, -1)}, None, "rare beside 0"),
    ],
)
def test_marks_with_two_readings_are_refused(changes, where, message):
    with pytest.raises(InputError, match=message):
        estimates(MARKS.assign(**changes), where=where)
