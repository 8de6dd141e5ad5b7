"""Inputs on which other ROC tools give a wrong number."""

import numpy as np
import pandas as pd
import pytest

from rocstrata import (
    InputError,
    binomial_interval,
    compare,
    compare_auc,
    empirical_auc,
    fit_binormal,
)
from validation.published import from_counts

MODELS = ["binormal", "proper", "empirical"]


@pytest.fixture
def frame(pair):
    return pd.DataFrame(dict(zip(("truth", "a", "b"), pair, strict=True)))


def test_blanks_on_different_rows_drop_no_case(frame):
    frame.loc[:19, "a"] = frame.loc[20:49, "b"] = np.nan
    report = compare(frame)
    (row,) = report.tables["comparisons"].itertuples()
    assert (row.design, row.n_shared, row.n_x_only, row.n_y_only) == (
        "partially_paired",
        110,
        30,
        20,
    )
    assert "110 / 30 / 20" in report.render(full=True)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("transform", [np.copy, np.exp])
def test_the_same_ranks_twice(model, transform, pair):
    truth, x, _ = pair
    result = compare_auc(truth, x, transform(x), model=model)
    assert (result.difference, result.pvalue) == (0, 1)
    assert compare({"truth": truth, "a": x, "b": transform(x)}, model=model).tables["tests"][
        "pvalue"
    ].min() == pytest.approx(1)


@pytest.mark.parametrize("model", MODELS)
def test_swapping_and_shuffling_change_only_the_sign(model, frame):
    frame.loc[:19, "a"] = np.nan
    shuffled = frame.sample(frac=1, random_state=0)[["b", "truth", "a"]]
    first, second = (
        compare(f, model=model).tables["comparisons"].iloc[0] for f in (frame, shuffled)
    )
    assert [first["difference"], first["statistic"], first["ci_low"]] == pytest.approx(
        [-second["difference"], -second["statistic"], -second["ci_high"]], abs=1e-6
    )
    assert [first["pvalue"], first["se"]] == pytest.approx(
        [second["pvalue"], second["se"]], rel=1e-5
    )


def test_an_area_below_chance_is_reported_as_it_is(frame):
    reversed_ = frame[["truth"]].assign(score=-frame["a"])
    report = compare(reversed_)
    assert report.tables["estimates"]["auc"][0] < 0.2
    assert "--lower-is-positive" in " ".join(report.notes)
    assert compare(reversed_, lower_is_positive=True).tables["estimates"]["auc"][0] > 0.8


def test_swapped_classes():
    truth, score = from_counts([[2, 3, 5, 6], [0, 4, 7, 11]])
    plain, swapped = fit_binormal(truth, score), fit_binormal(1 - truth, score)
    assert (1 - swapped.auc, swapped.se) == pytest.approx((plain.auc, plain.se))


def test_bad_strata_keep_their_rows_and_leave_the_family(frame):
    r = np.resize([0.99, 0.99, 0.92, 0.92], 160)
    r[[0, 2]], r[[4, 6, 1]] = 0.87, 0.82
    tables = compare(frame[["truth", "a"]].assign(r=r)).tables
    assert tables["estimates"]["status"].tolist()[:5] == [
        "ok",
        "ok",
        "one_class",
        "too_few",
        "empty",
    ]
    assert tables["estimates"]["reason"][2:5].all()
    (tested,) = (
        tables["comparisons"].query("family == 'strata'").dropna(subset="pvalue").itertuples()
    )
    assert tested.pvalue_adjusted == tested.pvalue


@pytest.mark.parametrize("model", MODELS)
def test_perfect_separation(model, frame, rng):
    table = frame.assign(a=frame["truth"] + rng.random(160) / 2, b=rng.normal(size=160))
    tables = compare(table, score=["a", "b"], model=model).tables
    perfect = tables["estimates"].iloc[0]
    assert (perfect["status"], perfect["auc"], perfect["ci_high"]) == ("perfect", 1, 1)
    assert 0.9 < perfect["ci_low"] < 1
    assert tables["comparisons"]["pvalue"][0] < 1e-6


@pytest.mark.parametrize(
    "spread",
    [
        lambda x: 99 + x / 10,
        lambda x: 1e-300 * np.exp(x),
        lambda x: np.select([x == x.max(), x == x.min()], [np.inf, -np.inf], x),
    ],
)
def test_extreme_scores_keep_their_ranks(spread, pair, write):
    truth, x, _ = pair
    path = write(pd.DataFrame({"truth": truth, "score": spread(x)}).to_csv(index=False))
    assert compare(path).tables["estimates"]["auc"][0] == fit_binormal(truth, x).auc


def test_a_million_rows_do_not_overflow():
    result = empirical_auc(np.arange(1_000_000) % 2, np.arange(1_000_000, dtype=np.int32))
    assert result.auc == pytest.approx(0.5 + 1e-6, abs=1e-12)


@pytest.mark.parametrize(
    "method", ["wilson", "wilson_cc", "clopper_pearson", "jeffreys", "agresti_coull"]
)
def test_limits_are_pinned(method):
    assert binomial_interval(0, 77, method=method).low == 0
    assert binomial_interval(38, 38, method=method).high == 1
    low, high = binomial_interval(0, 500, method=method, confidence_level=1 - 2e-6)
    assert low == 0 < high < 0.1
    for k, n in ((11, 10), (0, 0)):
        with pytest.raises(InputError, match="impossible"):
            binomial_interval(k, n, method=method)


@pytest.mark.parametrize("name", ["case", "patient_id"])
def test_a_repeated_id_is_clustered(name, frame):
    once = frame[["truth", "a"]].assign(**{name: range(160)})
    report = compare(pd.concat([once] * 3).sort_index(), model="empirical")
    assert report.tables["estimates"]["se"][0] == pytest.approx(
        empirical_auc(frame["truth"], frame["a"]).se, rel=0.01
    )
    assert "--cluster" in " ".join(report.notes)


@pytest.mark.parametrize(
    "text",
    ["case,truth,score\nA7,0,1\nB,1,2\nA7,1,3\n", "case,model,truth,score\nA7,x,0,1\nA7,y,1,2\n"],
)
def test_a_case_with_two_truths(text, write):
    with pytest.raises(InputError, match="Case 'A7' has two different truths"):
        compare(write(text))


def test_a_repeated_case_and_condition(write):
    with pytest.raises(InputError, match=r"Case 'A7' appears twice .*line 2 and line 4"):
        compare(write("case,model,truth,score\nA7,x,0,1\nA7,y,0,2\nA7,x,0,3\n"))


def test_a_fractional_truth_is_a_soft_label():
    soft = compare({"truth": [0.9, 0, 1], "score": [0.5, 0.2, 1]}).tables["soft"]
    assert soft.query("measure == 'sensitivity' and operator == 'product'")[
        "estimate"
    ].item() == pytest.approx(1.45 / 1.9)
    with pytest.raises(InputError, match="soft_performance"):
        fit_binormal([0.9, 0, 1], [1, 2, 3])


@pytest.mark.parametrize(
    ("r", "stratum"),
    [
        ("0.75", "0.75-0.80"),
        ("0.85", "0.85-0.90"),
        ("8.499999999999999778e-01", "0.85-0.90"),
        (repr(float(np.float32(0.95))), "0.95-1.00"),
        (repr(0.7 + 0.1), "0.80-0.85"),
        ("0.8499", "0.80-0.85"),
        ("1", "0.95-1.00"),
        *((blank, "no neighbor") for blank in ("", "NN", "NA", "NaN")),
    ],
)
def test_reliability_lands_in_its_bin(r, stratum, write):
    estimates = compare(write(f"o,r,truth\n0.2,{r},0\n0.7,0.1,1\n")).tables["estimates"]
    assert estimates.set_index("group")["n"][stratum] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("o,r,truth\n.1,.9,0\n.2,85,1\n", "line 3, column 'r'.*percentages"),
        ("o,r,truth\n.1,-0.1,0\n.2,1,1\n", r"line 2, column 'r': '-0.1' is outside \[0, 1\]"),
        ("ref_a,ref_b,pred_a,pred_b\n1,0,1,0\n0,1,0,1.2\n", "line 3, column 'pred_b'"),
        ("ref_a,ref_b,pred_a,pred_c\n1,0,1,0\n", "ref_b but no pred_b"),
    ],
)
def test_fractions_outside_their_range_and_lone_classes(text, message, write):
    with pytest.raises(InputError, match=message):
        compare(write(text))
