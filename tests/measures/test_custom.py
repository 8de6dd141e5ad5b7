"""A Python function as a measure."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from rocstrata import InputError, compare, compare_scores, estimate
from rocstrata.functions import with_names
from validation.internals import core


def squared_error(truth, score, sample_weight=None):
    return np.average((truth - score) ** 2, weights=sample_weight)


def drawn(rng, n):
    truth = np.arange(n) % 2
    x = rng.normal(size=n) + truth
    return truth, expit(x), expit(x + rng.normal(size=n) / 2)


def test_few_cases_get_the_exact_jackknife_in_any_order(rng):
    truth, x, y = drawn(rng, 120)
    errors = (truth - x) ** 2
    found = estimate(truth[::-1], x[::-1], brier_score_loss)
    assert [found.value, found.se] == pytest.approx([errors.mean(), pd.Series(errors).sem()])
    assert found.influence[::-1] == pytest.approx((errors - errors.mean()) / np.sqrt(120 * 119))
    paired = compare_scores(truth, x, y, squared_error)
    assert paired.se == pytest.approx(pd.Series(errors - (truth - y) ** 2).sem())


@pytest.mark.parametrize("design", ["plain", "cluster", "weight", "count", "partial"])
def test_groups_give_the_error_of_the_built_in_measure(design, rng):
    truth, x, y = drawn(rng, 1500)
    options = {}
    if design == "cluster":
        truth, x, y = (np.repeat(values, 3) for values in (truth, x, y))
        options = {"cluster": np.arange(4500) // 3}
    elif design == "partial":
        x[:300] = y[-300:] = np.nan
    elif design != "plain":
        options = {design: rng.integers(0, 9, 1500)}
    for function, scores in ((estimate, [x]), (compare_scores, [x, y])):
        own, known = (function(truth, *scores, m, **options) for m in (squared_error, "brier"))
        assert float(own) == pytest.approx(float(known))
        assert own.se == pytest.approx(known.se, rel=0.15)  # three times its own uncertainty


def test_a_count_gives_what_repeated_rows_give():
    truth, score, count = [0, 0, 1, 1], [0.2, 0.6, 0.2, 0.6], [300, 100, 50, 250]
    counted = estimate(truth, score, squared_error, count=count)
    repeated = estimate(np.repeat(truth, count), np.repeat(score, count), squared_error)
    assert counted.confidence_interval() == pytest.approx(repeated.confidence_interval())
    assert counted.influence**2 @ count == pytest.approx(counted.se**2)


def test_with_clusters_the_order_of_rows_changes_nothing(rng):
    truth, x, _ = drawn(rng, 900)
    cluster, order = np.arange(900) // 3, rng.permutation(900)
    moved = estimate(truth[order], x[order], squared_error, cluster=cluster[order])
    assert moved.se == pytest.approx(estimate(truth, x, squared_error, cluster=cluster).se)


def test_a_report_names_the_function_and_its_variance(rng):
    truth, x, y = drawn(rng, 80)
    table = pd.DataFrame({"truth": truth, "a": x, "b": y, "site": np.arange(80) // 39})
    table.loc[78, "truth"] = 1  # which leaves the last site one class
    measures = [squared_error, "brier", lambda t, s: s.mean(), lambda t, s: s.std()]
    report = compare(table, score=["a", "b"], measure=measures, by="site", bootstrap=30)
    names = ["squared_error", "brier", "lambda", "lambda_2"]
    assert json.loads(report.render("json"))["settings"]["measure"] == names
    rows = report.tables["estimates"].query("group == 'all' and condition == 'a'")
    assert rows["estimate"].tolist()[2:] == pytest.approx([x.mean(), x.std()])
    assert "one_class" in report.tables["estimates"]["status"].tolist()
    assert (
        "squared_error, a user-defined function whose variance came from a jackknife"
        in report.methods
    )


def test_a_function_may_have_the_name_of_a_measure(rng):
    def sensitivity(truth, score):
        return score[truth == 1].mean()

    truth, x, y = drawn(rng, 80)
    table = pd.DataFrame({"truth": truth, "a": x, "b": y})
    tables = compare(table, score=["a", "b"], measure=sensitivity, threshold=0.5).tables
    assert tables["estimates"]["estimate"][0] == pytest.approx(x[truth == 1].mean())
    called = tables["operating_points"].query("measure == 'sensitivity'")["estimate"]
    assert called.tolist() == pytest.approx([(s[truth == 1] >= 0.5).mean() for s in (x, y)])


def test_reversed_risks_are_still_risks(rng):
    truth, x, _ = drawn(rng, 60)
    table = pd.DataFrame({"truth": truth, "score": 1 - x})
    report = compare(table, measure=brier_score_loss, lower_is_positive=True)
    assert report.tables["estimates"]["estimate"][0] == pytest.approx(brier_score_loss(truth, x))


def test_a_loss_is_better_when_lower(rng):
    truth, x, _ = drawn(rng, 100)
    assert compare_scores(truth, x, 1 - x, squared_error, alternative="greater").pvalue < 0.001


def test_a_function_that_fails_is_named():
    def broken(truth, score):
        return 1 / 0

    cases = [0, 0, 1, 1], [1, 3, 2, 4]
    with pytest.raises(InputError, match=r"'broken'.*ZeroDivisionError"):
        estimate(*cases, broken)
    with pytest.raises(InputError, match="sample_weight"):
        estimate(*cases, broken, weight=[1, 2, 3, 4])
    with pytest.raises(InputError, match="one number"):
        estimate(*cases, lambda truth, score: score)


@pytest.mark.parametrize(
    ("truth", "status"),
    [([], "empty"), ([1, 1], "one_class"), ([0, 1, 0], "too_few"), ([0, 0, 1, 1], "degenerate")],
)
def test_awkward_samples_have_a_reason(truth, status):
    found = estimate(truth, np.arange(len(truth)), roc_auc_score)
    assert (found.status, bool(found.reason), np.isnan(found.se)) == (status, True, True)


def test_workers_can_get_a_function_and_its_estimate(rng):
    truth, x, _ = drawn(rng, 40)
    (named,) = pickle.loads(pickle.dumps(with_names([squared_error])))
    found = pickle.loads(pickle.dumps(estimate(truth, x, named)))
    count = rng.integers(0, 3, 40)
    assert core(found).revalue(count) == pytest.approx(squared_error(truth, x, count))
