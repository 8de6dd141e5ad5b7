import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rocstrata import InputError, compare, compare_auc, load_example, reader_study, sample_size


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
        wide["truth"], wide["aided"], wide["unaided"], model="empirical", scale="auc"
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
    table, level = dict(zip(("truth", "a", "b"), pair, strict=True)), 1 - compare_auc(*pair).pvalue
    assert sample_size(table, cases=160, confidence_level=level).tables["size"]["power"][
        0
    ] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say what to plan"),
        ({"auc": 0.8, "width": 0.1}, "--width does not apply"),
        ({"auc": [0.8, 0.8]}, "cannot be reached"),
        ({"sensitivity": 90, "width": 0.1}, "write 0.9"),
    ],
)
def test_bad_plans_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        sample_size(**options)
