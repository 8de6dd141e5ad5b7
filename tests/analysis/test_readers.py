import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from rocstrata import (
    InputError,
    compare,
    compare_auc,
    compare_scores,
    estimate,
    load_example,
    reader_study,
    sample_size,
)
from validation.internals import core


@pytest.fixture
def table():
    return load_example("readers")


def test_the_global_test_from_brute_force_covariances(table):
    wide = table.pivot(
        index=["truth", "case"], columns=["modality", "reader"], values="rating"
    ).sort_index(axis=1)
    wins = (np.sign(wide.loc[1].to_numpy()[:, None] - wide.loc[0].to_numpy()) + 1) / 2
    gaps = wins[..., :5] - wins[..., 5:]
    covariance = sum(np.cov(gaps.mean(axis=k).T) / gaps.shape[1 - k] for k in (0, 1))
    by_reader = gaps.mean(axis=(0, 1))
    variance = by_reader.var(ddof=1) / 5 + max(covariance[~np.eye(5, dtype=bool)].mean(), 0)
    tables = compare(table, model="empirical").tables
    test, pair = tables["tests"].iloc[0], tables["comparisons"].iloc[0]
    assert (test["test"], test["statistic"]) == (
        "modality",
        pytest.approx(by_reader.mean() ** 2 / variance),
    )
    assert test["df2"] == pytest.approx(4 * (5 * variance / by_reader.var(ddof=1)) ** 2)
    assert (pair["difference"], pair["pvalue"]) == pytest.approx((by_reader.mean(), test["pvalue"]))


def test_copies_of_one_reader_give_delongs_test(table):
    one = table[table["reader"] == 1]
    wide = one.pivot(index=["truth", "case"], columns="modality", values="rating").reset_index()
    delong = compare_auc(
        wide["truth"], wide["aided"], wide["unaided"], model="empirical", inference="classical"
    )
    copies = pd.concat([one.assign(reader=name) for name in "abc"])
    for fixed in (None, "readers"):
        assert reader_study(copies, model="empirical", fixed=fixed).tables["tests"]["pvalue"][
            0
        ] == pytest.approx(delong.pvalue)


def test_perfect_and_one_class_readers_are_flagged(table):
    table.loc[table["reader"] == 1, "rating"] = table["truth"]
    report = reader_study(table.query("not (reader == 2 and modality == 'aided' and truth == 1)"))
    assert set(report.tables["estimates"]["status"]) == {"ok", "perfect", "one_class"}
    assert report.tables["modalities"]["n_readers"].tolist() == [4, 4]
    assert 0 < report.tables["tests"]["pvalue"][0] < 1
    assert "reader '2' (in 'aided', only negative cases)" in report.warnings[0]


@pytest.mark.parametrize("covariance", ["influence", "jackknife"])
def test_copies_within_a_patient_add_no_evidence(covariance, table):
    copies = pd.concat(
        [table.assign(patient=table["case"], case=table["case"] + k / 2) for k in (0, 1)]
    )
    once, twice = (
        reader_study(t, model="empirical", covariance=covariance).tables["tests"]["pvalue"][0]
        for t in (table, copies)
    )
    assert twice == pytest.approx(once, rel=0.01)


def test_a_standalone_model_against_the_panel(table):
    aided = table[table["modality"] == "aided"]
    areas = np.array(
        [roc_auc_score(rows["truth"], rows["rating"]) for _, rows in aided.groupby("reader")]
    )
    row = (
        reader_study(aided, standalone=1, model="empirical", confidence_level=0.9)
        .tables["comparisons"]
        .iloc[0]
    )
    assert row["difference"] == pytest.approx(areas[0] - areas[1:].mean())
    at_limit = reader_study(aided, standalone=1, model="empirical", margin=-row["ci_low"])
    assert at_limit.tables["comparisons"]["pvalue"][0] == pytest.approx(0.05)


def test_reader_plans_need_fewer_cases_with_more_readers(table):
    plans = sample_size(table, difference=0.1).tables["size"].dropna(subset="cases")
    assert plans["cases"].is_monotonic_decreasing
    row = plans.iloc[0]
    assert sample_size(
        table, difference=0.1, readers=int(row["readers"]), cases=int(row["cases"])
    ).tables["size"]["power"][0] == pytest.approx(0.8, abs=0.01)
    assert "cannot be reached" in sample_size(table, difference=0.001, readers=3).findings[0]


def test_a_pilot_at_its_own_p_value_has_even_odds(pair):
    table = dict(zip(("truth", "a", "b"), pair, strict=True))
    level = 1 - compare_scores(*pair).pvalue
    power = sample_size(table, cases=160, confidence_level=level).tables["size"]["power"].item()
    assert power == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say what to plan"),
        ({"auc": 0.8, "width": 0.1}, "needs --prevalence"),
        ({"proportions": [0.8, 0.9], "width": 0.1}, "--width does not apply"),
        ({"auc": [0.8, 0.8]}, "cannot be reached"),
        ({"sensitivity": 90, "width": 0.1}, "write 0.9"),
    ],
)
def test_bad_plans_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        sample_size(**options)


def by_reader(table, function):
    """Modalities × readers."""
    return np.array(
        [
            [function(rows) for _, rows in own.groupby("reader")]
            for _, own in table.groupby("modality")
        ]
    )


def area(rows):
    return roc_auc_score(rows["truth"], rows["rating"])


def test_sensitivity_with_fixed_cases_is_a_paired_t_test(table):
    shares = by_reader(table, lambda rows: (rows.query("truth == 1")["rating"] >= 3).mean())
    tables = reader_study(table, measure="sensitivity", threshold=3, fixed="cases").tables
    assert sorted(tables["modalities"]["estimate"]) == pytest.approx(sorted(shares.mean(axis=1)))
    assert tables["tests"]["pvalue"][0] == pytest.approx(stats.ttest_rel(*shares).pvalue)


def test_nested_readers_with_fixed_cases_are_a_two_sample_t_test(table):
    nested = table.assign(reader=table["reader"].astype(str) + table["modality"])
    tables = reader_study(nested, model="empirical", fixed="cases").tables
    assert "nested in modalities" in tables["design"]["design"].item()
    expected = stats.ttest_ind(*by_reader(table, area)).pvalue
    assert tables["tests"]["pvalue"][0] == pytest.approx(expected)


def test_a_split_plot_is_named_and_drawn(table):
    report = reader_study(table[table["reader"] % 2 == table["case"] % 2], model="empirical")
    assert "split-plot" in report.tables["design"]["design"].item()
    assert {"design", "roc"} <= set(report.figures)


@pytest.mark.parametrize("factor", ["case", "reader"])
def test_a_group_is_the_study_of_its_rows(factor, table):
    table = table.assign(kind=np.where(table[factor] % 2, "odd", "even"))
    grouped = reader_study(table, by="kind", model="empirical").tables
    alone = reader_study(table, where="kind=odd", model="empirical").tables["comparisons"]
    columns = ["difference", "se", "pvalue"]
    own = grouped["comparisons"].query("group_x == 'odd'")
    assert own[columns].to_numpy() == pytest.approx(alone[columns].to_numpy())
    assert grouped["tests"].query("test == 'interaction'")["pvalue"].between(0, 1).item()


def test_the_mean_curve_has_the_mean_area(table):
    tables = reader_study(table).tables
    areas = [
        np.trapezoid(c["tpf"], c["fpf"])
        for _, c in tables["mean_curve"].groupby("condition", sort=False)
    ]
    assert areas == pytest.approx(tables["modalities"]["auc"].tolist(), abs=0.003)


def test_wafroc_by_brute_force(rng):
    lesions = [(case, k, w) for case in range(10, 20) for k, w in ((1, 0.7), (2, 0.3))]
    units = pd.DataFrame(
        [*lesions, *((c, 0, 0) for c in range(10))], columns=["case", "lesion", "weight"]
    )
    marks = pd.concat(
        units.assign(
            reader=r,
            modality=m,
            rating=np.where(rng.random(30) < 0.7, rng.integers(1, 5, 30), np.nan),
        )
        for m in "ab"
        for r in (1, 2, 3)
    )

    def wafroc(rows):
        rating = rows["rating"].fillna(-1).to_numpy()
        return (
            rows["weight"][:20] @ (np.sign(rating[:20, None] - rating[20:]) + 1).mean(axis=1) / 20
        )

    found = reader_study(marks, measure="wafroc").tables["estimates"]["estimate"]
    assert sorted(found) == pytest.approx(sorted(by_reader(marks, wafroc).ravel()))


def jackknife_error(truth, rating, model):
    cells = np.unique([truth, rating], axis=1, return_index=True)[1]
    refits = [estimate(np.delete(truth, i), np.delete(rating, i), model=model).value for i in cells]
    quick = core(estimate(truth, rating, model=model)).without_one()
    return max(np.nanmin(np.abs(quick - value)) for value in refits)


@pytest.mark.parametrize("model", ["proper", "contaminated"])
def test_the_quick_jackknife_equals_whole_refits(model, table):
    rows = table.query("reader == 2 and modality == 'aided'")
    assert jackknife_error(rows["truth"].to_numpy(), rows["rating"].to_numpy(), model) < 1e-5


@pytest.mark.parametrize(
    ("model", "counts"),
    [
        ("proper", [[21, 20, 10, 6, 0], [6, 9, 10, 7, 7]]),
        ("proper", [[10, 10, 7, 6, 1], [0, 4, 9, 8, 5]]),
        ("proper", [[15, 14, 11, 7, 1], [1, 5, 4, 3, 12]]),
        ("contaminated", [[23, 17, 10, 6, 3], [3, 3, 4, 1, 11]]),
        ("contaminated", [[11, 13, 7, 6, 1], [1, 5, 5, 4, 7]]),
    ],
)
def test_the_jackknife_finds_a_peak_that_one_case_raises(model, counts):
    # Simulated readings; the known peaks alone would be off by 0.02 or more.
    truth, rating = np.repeat(np.indices((2, 5)).reshape(2, -1), np.ravel(counts), axis=1)
    assert jackknife_error(truth, rating, model) < 2e-4


def test_a_duplicate_reading_is_refused_and_a_shared_note_printed_once(table):
    with pytest.raises(InputError, match="appears twice"):
        reader_study(pd.concat([table, table[:1]]))
    two_levels = table.assign(rating=(table["rating"] > 2) * 1)
    notes = reader_study(two_levels, model="binormal").notes
    assert sum("No regular curve" in note for note in notes) == 1


def test_a_pilot_in_any_measure_counts_its_patients(pair):
    table = dict(zip(("truth", "a", "b"), pair, strict=True))
    result = compare_scores(*pair, "average_precision")
    options = {"measure": "average_precision", "cases": 160, "confidence_level": 1 - result.pvalue}
    assert sample_size(table, **options).tables["size"]["power"][0] == pytest.approx(0.5, abs=0.02)
    even, rare = (sample_size(table, prevalence=p).tables["size"]["cases"][0] for p in (0.5, 0.1))
    assert 2 * even < rare < 5 * even
    plan = sample_size(table | {"patient": np.arange(160) // 4}).tables["size"].iloc[0]
    assert plan["patients"] == pytest.approx(plan["cases"] / 4, abs=1)
