"""Results act as numbers and survive pickling; lists of measures; survival and Arrow input."""

import copy
import datetime
import json
import pickle
import statistics

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

import rocstrata as rs
from rocstrata import InputError
from rocstrata.io.shapes import arrays

RNG = np.random.default_rng(0)
TRUTH, CLASSES = np.tile([0, 1], 30), np.tile([0, 1, 2], 20)
X, Y = 1 / (1 + np.exp(-RNG.normal(TRUTH, size=(2, 60))))
PROBABILITIES = RNG.dirichlet([1, 1, 1], 60)
DAYS = RNG.integers(1, 900, 60)


def test_results_are_numbers():
    results = [rs.empirical_auc(TRUTH, X), rs.estimate(TRUTH, Y, "auroc")]
    results += [rs.compare_scores(TRUTH, X, Y, "auroc"), rs.compare_proportions(3, 4, 1, 4)]
    x, y = roc_auc_score(TRUTH, X), roc_auc_score(TRUTH, Y)
    numbers = [x, y, x - y, 0.5]
    assert results == pytest.approx(numbers)
    assert numbers[0] == pytest.approx(results[0])
    assert sorted(results) == pytest.approx(sorted(numbers))
    assert max(results) is results[np.argmax(numbers)]
    assert [round(result, 2) for result in results] == [round(number, 2) for number in numbers]
    assert np.mean(results) == pd.Series(results).mean() == pytest.approx(np.mean(numbers))
    assert statistics.mean(results[:2]) == pytest.approx((x + y) / 2)
    assert json.loads(json.dumps(results)) == results
    assert {results[3], 0.5} == {0.5}
    assert rs.plan_auc_difference(results[0], 0.6).cases == rs.plan_auc_difference(x, 0.6).cases


def test_a_repr_names_the_measure_and_the_interval():
    result = rs.estimate([1] * 20 + [0], [1] * 18 + [0] * 3, "sensitivity", threshold=1)
    assert repr(result).startswith(
        "Estimate(measure='sensitivity', value=0.9, ci_95=(0.699, 0.9721)"
    )
    assert "status='one_class'" in repr(rs.estimate([1, 1], [1, 2]))


def test_a_list_of_measures_gives_a_dict_in_its_order():
    results = rs.estimate(TRUTH, np.c_[1 - X, X], ["f1", "AUROC", "accuracy"])
    expected = [f1_score(TRUTH, X > 0.5), roc_auc_score(TRUTH, X), accuracy_score(TRUTH, X > 0.5)]
    assert list(results) == ["f1", "AUROC", "accuracy"]
    assert list(results.values()) == pytest.approx(expected)


def test_a_keyword_is_for_the_measures_that_can_use_it():
    keywords = {"auc": {"model": "proper"}, "ppv": {"threshold": 0.5}, "aurc": {"confidence": Y}}
    keywords["aurc"]["threshold"] = 0.5
    together = rs.compare_scores(
        TRUTH, X, Y, list(keywords), model="proper", threshold=0.5, confidence=Y
    )
    for name, own in keywords.items():
        assert together[name].to_dict() == rs.compare_scores(TRUTH, X, Y, name, **own).to_dict()
    with pytest.raises(InputError, match="cannot take the threshold"):
        rs.estimate(TRUTH, X, ["auc", "brier"], threshold=0.5)


def test_measures_of_scores_share_one_reading(monkeypatch):
    readings, read = [], arrays.cases_from_arrays
    monkeypatch.setattr(arrays, "cases_from_arrays", lambda *a: readings.append(1) or read(*a))
    rs.estimate(TRUTH, X, ["auroc", "average_precision", "brier", "ppv"], threshold=0.5)
    assert len(readings) == 1


@pytest.mark.parametrize(
    ("truth", "score", "measures", "keywords"),
    [
        (TRUTH, X, ["auc", "ici", "lr_positive", lambda t, s: s.mean()], {"threshold": 0.5}),
        (TRUTH, [X, Y], ["auc", "ece@5"], {"cluster": np.arange(60) // 2}),
        (CLASSES, PROBABILITIES, ["hand_till", "f1", "aurc"], {}),
        (TRUTH, X, ["auc", "c_index", "brier"], {"time": DAYS, "horizon": 400}),
        (np.where(DAYS > 700, np.nan, TRUTH), X, ["auc"], {"verification": CLASSES}),
    ],
)
def test_results_work_after_pickling(truth, score, measures, keywords):
    estimates = rs.estimate(truth, score, measures, **keywords)
    comparisons = rs.compare_scores(truth, score, np.flip(score, 0), measures, **keywords)
    for result in [*estimates.values(), *comparisons.values()]:
        for restored in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
            assert restored.to_dict(0.8) == result.to_dict(0.8)


def test_errors_can_be_pickled():
    for call in (
        lambda: rs.compare({"a": TRUTH, "b": 1 - TRUTH[::-1], "c": X}),
        lambda: rs.estimate(TRUTH, X, wieght=Y),
        lambda: rs.plan_auc(0.5),
    ):
        with pytest.raises(InputError) as caught:
            call()
        restored = pickle.loads(pickle.dumps(caught.value))
        assert (type(restored), str(restored)) == (caught.type, str(caught.value))


def estimate_in(report):
    return report.tables["estimates"]["estimate"].iloc[0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_structured_outcome_is_a_status_and_a_time(order):
    outcome = np.rec.fromarrays([TRUTH == 1, DAYS][::order], names=["u", "v"])
    expected = rs.estimate(TRUTH, X, time=DAYS, horizon=365)
    assert rs.estimate(outcome, X, horizon=365) == expected
    report = rs.compare({"y": outcome, "score": X}, horizon=365)
    assert estimate_in(report) == pytest.approx(expected)
    with pytest.raises(InputError, match="holds the times"):
        rs.estimate(outcome, X, time=DAYS)


@pytest.mark.parametrize(
    "horizon", [pd.Timedelta(days=364), np.timedelta64(52, "W"), datetime.timedelta(364)]
)
def test_a_horizon_may_be_a_duration(horizon):
    expected, time = rs.estimate(TRUTH, X, time=DAYS, horizon=364), pd.to_timedelta(DAYS, unit="D")
    assert rs.estimate(TRUTH, X, time=time, horizon=horizon) == expected
    table = {"truth": TRUTH, "score": X, "t": time}
    report = rs.compare(table, time="t", horizon=[horizon])
    assert estimate_in(report) == pytest.approx(expected)
    assert "364-day" in report.findings[0]
    in_days = rs.compare(table | {"t": DAYS}, time="t", horizon=horizon, time_unit="days")
    assert estimate_in(in_days) == pytest.approx(expected)
    for unit in (None, "mo"):
        with pytest.raises(InputError, match="that count days"):
            rs.compare(table | {"t": DAYS}, time="t", horizon=horizon, time_unit=unit)


def test_arrows_half_precision(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    half = X.astype(np.float16)
    table = arrow.table({"truth": TRUTH.astype(np.float16), "score": half})
    parquet.write_table(table, tmp_path / "a.parquet")
    frame, expected = table.to_pandas(types_mapper=pd.ArrowDtype), roc_auc_score(TRUTH, half)
    for source in (table, frame):
        assert rs.estimate(source["truth"], source["score"], "auroc") == pytest.approx(expected)
    for source in (table, frame, tmp_path / "a.parquet"):
        assert estimate_in(rs.compare(source, measure="auroc")) == pytest.approx(expected)


def test_roles_are_found_among_arrows_half_precision():
    arrow = pytest.importorskip("pyarrow")
    columns = {"truth": TRUTH, "score": X, "t": np.arange(60) + 1}
    table = arrow.table({name: column.astype(np.float16) for name, column in columns.items()})
    report = rs.compare(table.to_pandas(types_mapper=pd.ArrowDtype), measure="auroc")
    assert estimate_in(report) == pytest.approx(roc_auc_score(TRUTH, X.astype(np.float16)))


def test_a_time_may_be_a_difference_of_dates():
    time = pd.Series([datetime.timedelta(int(days)) for days in DAYS], dtype=object)
    report = rs.compare({"truth": TRUTH, "score": X, "t": time}, time="t", horizon=364)
    assert estimate_in(report) == pytest.approx(rs.estimate(TRUTH, X, time=DAYS, horizon=364))


def test_a_result_is_a_number_to_pandas_and_in_an_option():
    results = [rs.estimate(TRUTH, X), rs.compare_proportions(3, 9, 4, 9)]
    assert pd.DataFrame(results)[0].tolist() == [results[0].value, results[1].difference]
    report = rs.compare({"truth": TRUTH, "score": X}, threshold={"score": results[0]})
    assert report.tables["thresholds"]["threshold"].tolist() == [results[0].value]


def test_two_models_columns_are_not_read_as_two_logits():
    with pytest.raises(InputError, match="compare_scores"):
        rs.estimate(TRUTH, pd.DataFrame({"gbm": X, "vit": 2 * X}))
    for names in (["logit_a", "logit_b"], ["out_0", "out_1"], [0, 1]):
        logits = pd.DataFrame(np.column_stack([X, 2 * X]), columns=names)
        assert rs.estimate(TRUTH, logits, "auroc") == pytest.approx(roc_auc_score(TRUTH, X))
