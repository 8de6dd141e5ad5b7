"""Arrays and tables take one path, so `estimate`, `compare_scores` and `compare` agree."""

import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn import metrics

from rocstrata import InputError, compare, compare_scores, estimate
from rocstrata.measures.registry import MEASURES
from validation.internals import measures_for

CASES = Path(__file__).parent / "cases"
SIZE = 150
NOTHING = {}
NUMBERS = {"a share": "0.8", "a range from 0": "0.3", "a range to 1": "0.7", "a count": "2"}


def names(kind, *, without=(), having=None):
    """The measures of an outcome that have none of some needs, or that have one."""
    return [
        name + NUMBERS[measure.number_is] if name.endswith("@") else name
        for name, measure in measures_for(kind).items()
        if not {*without, "covariate", "marks"} & set(measure.needs)
        if having is None or having in measure.needs
    ]


OF_SCORES = names("binary", without=("threshold", "classes"))
OF_RANKS = names("binary", without=("threshold", "classes", "risks"))
AT_CUTOFF = names("binary", having="threshold")
OF_CALLS = names("classes", without=("confidence",))
OF_LABELS = names("classes", without=("confidence", "probabilities"))
SELECTIVE = names("classes", having="confidence")
AGAINST_THE_REST = [n for n in names("binary", without=("threshold",)) if n not in OF_CALLS]


class Study(NamedTuple):
    truth: object
    x: object
    y: object
    measures: list
    keywords: dict = NOTHING  # the same for arrays and tables
    columns: dict = NOTHING  # arrays, which a table has as columns


def squared_error(truth, score):
    return np.mean((truth - score) ** 2)


def studies():
    rng = np.random.default_rng(3)
    truth = (rng.random(SIZE) < 0.4) * 1
    signal = rng.normal(size=SIZE) + 1.5 * truth - 0.8
    x, y = (expit(signal + noise * rng.normal(size=SIZE)) for noise in (0.3, 0.9))
    cut = {"threshold": 0.4}
    designs = {
        "plain": {},
        "clusters": {"cluster": np.arange(SIZE) // 3},
        "weights": {"weight": rng.uniform(0.5, 3, SIZE)},
        "counts": {"count": rng.integers(1, 4, SIZE)},
    }
    for name, columns in designs.items():
        # A report has one model for all its measures, and these counts fit a binormal one poorly.
        model = {"model": "empirical"} if name == "counts" else {}
        yield f"scores, {name}", Study(truth, x, y, OF_SCORES, model, columns)
        yield f"cut-off, {name}", Study(truth, x, y, AT_CUTOFF, cut, columns)
    yield "small-sample", Study(truth, x, y, OF_SCORES, {"inference": "small-sample"})
    yield "a margin", Study(truth, x, y, ["auc", "brier"], {"margin": 0.05})
    yield "default measure", Study(truth, x, y, [None])
    yield "a function", Study(truth, x, y, [squared_error], {}, designs["clusters"])
    yield "positive 0", Study(truth, x, y, ["auc", "brier"], {"positive": 0})
    yield "words", Study(np.array(["no", "yes"])[truth], x, y, ["auc"])
    yield "named words", Study(np.array(["b", "a"])[truth], x, y, ["auc"], {"positive": "a"})
    of_calls = [name for name in AT_CUTOFF if name != "net_benefit"]
    yield "yes or no", Study(truth, (x > 0.5) * 1, (y > 0.5) * 1, ["auc", *of_calls])
    yield (
        "calls of 0",
        Study(truth, (x < 0.5) * 1, (y < 0.5) * 1, of_calls[:2], {"positive": 0, "threshold": 1}),
    )
    yield "soft truth", Study((truth + 2 * x.round(1)) / 3, x, y, ["auc", "brier", "log_loss"])
    yield "calls of scores", Study(truth, x, y, [*SELECTIVE, "multiclass_brier"])
    yield "margin", Study(truth, x, y, SELECTIVE, {"threshold": 0.3, "confidence": "margin"})
    yield "runs", Study(truth, np.array([x, y, x * y]), np.array([y, y**2, x]), OF_SCORES)

    by_two = [np.column_stack([1 - p, p]) for p in (x, y)]
    yield "two probabilities", Study(truth, *by_two, [*OF_SCORES, *SELECTIVE])
    yield "two logits", Study(truth, *(np.log(p) + 1 for p in by_two), OF_RANKS)

    at_random = np.where(np.arange(SIZE) % 5 == 0, np.nan, y)
    hard = np.where(np.abs(y - truth) > 0.55, np.nan, y)
    yield "random blanks", Study(truth, x, at_random, ["auc", "brier", "average_precision"])
    yield "hard blanks", Study(truth, x, hard, ["auc", "brier"])
    yield "shared cases", Study(truth, x, at_random, ["auc"], {"pairing": "shared"})
    yield "joint fit", Study(truth, x, y, ["auc"], {"pairing": "joint"})
    many = np.tile([0, 1], 1000)
    regular, spoilt = rng.normal(size=(2, 2000)) + 2.5 * many
    spoilt[1:100:2] -= 10
    yield "misfit", Study(many, regular, spoilt, ["auc"])
    splits = np.where(rng.random((4, SIZE)) < 0.5, np.nan, 0)
    yield "random splits", Study(truth, x + splits, y + splits, ["auc"])

    classes = rng.integers(4, size=SIZE)
    logits = rng.normal(size=(SIZE, 4)) + 1.5 * np.eye(4)[classes]
    a, b = (
        logits + s * rng.normal(size=logits.shape) + rng.normal(size=(SIZE, 1)) for s in (0.3, 1)
    )
    p, q = softmax(a, axis=1), softmax(b, axis=1)
    every = [*OF_CALLS, *SELECTIVE, *AGAINST_THE_REST]
    yield "probabilities", Study(classes, p, q, every, {}, designs["weights"])
    yield "logits", Study(classes, a, b, every)
    yield "one-hot", Study(np.eye(4, dtype=int)[classes], a, b, ["auc", "accuracy", "log_loss"])
    yield "against the rest", Study(classes, p, q, AT_CUTOFF, cut)
    yield "one class", Study(classes, a, b, ["auc", "brier"], {"positive": 2})
    yield "an absent class", Study(classes % 3, p, q, ["auc", "brier"])
    yield "entropy", Study(classes, p, q, SELECTIVE, {"confidence": "entropy"})
    yield "losses", Study(classes, p, q, ["aurc"], {}, {"loss": rng.random(SIZE)})
    yield "labels", Study(classes, a.argmax(1), b.argmax(1), OF_LABELS, {}, designs["clusters"])
    yield "default of labels", Study(classes, a.argmax(1), b.argmax(1), [None])
    yield "micro classes", Study(classes, a, b, ["auc"], {"average": "micro"})

    findings = (rng.random((SIZE, 3)) < 0.4) * 1
    u, v = (expit(rng.normal(size=(SIZE, 3)) + gap * findings - 1) for gap in (2, 1))
    yield "findings", Study(findings, u, v, OF_SCORES)
    yield "micro", Study(findings, u, v, ["auc", "average_precision"], {"average": "micro"})

    event, lost = rng.exponential(1 / x), np.linspace(0.5, 8, SIZE)
    time, status = np.minimum(event, lost), (event < lost) * 1
    competing = np.where(rng.random(SIZE) < 0.2, 2, 1) * status
    concordance = names("follow-up")
    yield "follow-up", Study(status, x, y, concordance, {}, {"time": time})
    at_horizon = [*OF_SCORES, *concordance]
    yield "horizon", Study(status, x, y, at_horizon, {"horizon": 2}, {"time": time})
    yield "competing", Study(competing, x, y, AT_CUTOFF, {"horizon": 2, **cut}, {"time": time})
    lost = rng.exponential(0.5 / x**2)
    by_risk = {"time": np.minimum(event, lost)}
    yield "censoring by risk", Study((event < lost) * 1, x, y, ["auc"], {"horizon": 1.5}, by_risk)

    screen = (x > 0.5) * 1
    verified = np.where((screen == 1) | (rng.random(SIZE) < 0.5), truth, np.nan)
    yield "verification", Study(verified, x, y, OF_SCORES, {}, {"verification": screen})
    yield "values", Study(None, x, y, ["mean"], {}, designs["clusters"])


STUDIES = dict(studies())


def report_of(study):
    scores = {"prob_x": study.x, "prob_y": study.y}
    if study.truth is None:
        table, roles = scores, {"value": list(scores)}
    else:
        table = {"truth": study.truth, **scores}
        roles = {"score": list(scores)} if np.ndim(study.x) == 1 else {}
    roles |= {name: name for name in study.columns}
    if "margin" in study.keywords:
        roles["reference"] = "prob_y"
    measures = [name for name in study.measures if name]
    return compare(table | study.columns, measure=measures, **roles, **study.keywords)


def headline(table):
    is_whole = table["task"].isna() | table["task"].isin(["macro", "micro"])
    return table[is_whole]


def close(values):
    return pytest.approx(list(values), rel=1e-7, abs=1e-10, nan_ok=True)


@pytest.mark.parametrize("name", STUDIES)
def test_arrays_and_tables_agree(name):
    study = STUDIES[name]
    tables = report_of(study).tables
    estimates, comparisons = headline(tables["estimates"]), headline(tables["comparisons"])
    keywords = study.keywords | study.columns
    reported = list(dict.fromkeys(comparisons["measure"]))
    for measure, label in zip(study.measures, reported, strict=True):
        (row,) = comparisons[comparisons["measure"] == label].itertuples()
        result = compare_scores(study.truth, study.x, study.y, measure, **keywords)
        assert result.method == row.method, label
        numbers = [result.value_x, result.value_y, *result.confidence_interval(), result.pvalue]
        expected = [row.estimate_x, row.estimate_y, row.ci_low, row.ci_high, row.pvalue]
        assert numbers == close(expected), label
        # In these, each model's estimate depends on the other model.
        if name in ("misfit", "censoring by risk", "joint fit", "shared cases") or "blanks" in name:
            continue
        row = next(estimates[estimates["measure"] == label].itertuples())
        alone = {key: value for key, value in keywords.items() if key != "margin"}
        result = estimate(study.truth, study.x, measure, **alone)
        numbers = [result.value, result.se, *result.confidence_interval()]
        assert numbers == close([row.estimate, row.se, row.ci_low, row.ci_high]), label


def test_the_studies_cover_every_measure_that_arrays_can_have():
    covered = {str(name).partition("@")[0] for s in STUDIES.values() for name in s.measures}
    left = {measure.name.partition("@")[0] for measure in MEASURES} - covered
    assert left == {"adjusted_auc", "wafroc", "froc", "cpm", "lesion_ap"}


@pytest.mark.parametrize(
    ("name", "reason"),
    [("misfit", "is empirical"), ("hard blanks", "not at random"), ("censoring by risk", "quint")],
)
def test_the_studies_fail_the_checks_that_they_are_named_after(name, reason):
    study = STUDIES[name]
    assert reason in compare_scores(*study[:3], **study.keywords, **study.columns).reason


@pytest.fixture(scope="module")
def survival():
    return pd.read_csv(CASES / "surv12.csv")


def test_statuses_are_read_as_in_a_table(survival):
    status, risk, time = (survival[name] for name in ("status", "risk", "time"))
    area = estimate(status, risk, time=time, horizon=365, positive=2)
    assert area.value == pytest.approx(0.823, abs=5e-4)
    durations = pd.to_timedelta(time, unit="D")
    forms = [
        (status.astype(object), time, 365),
        (status.astype(str), time, 365),
        (status, durations, 365),
        (status, [timedelta(days=days) for days in time], timedelta(days=365)),
    ]
    for statuses, times, horizon in forms:
        brier = estimate(statuses, risk, "brier", time=times, horizon=horizon, positive=2)
        assert brier.value == pytest.approx(0.170, abs=5e-4)
    table = survival[["status", "risk"]].assign(time=durations)
    report = compare(table, truth="status", time="time", horizon=365, positive=2)
    assert report.tables["estimates"]["estimate"][0] == pytest.approx(area.value)


@pytest.mark.parametrize("labels", [{}, {"positive": 3}, {"positive": 2, "censored": "alive"}])
def test_a_status_that_is_open_or_absent_is_refused(labels, survival):
    with pytest.raises(InputError, match=r"Name the event|There is no"):
        estimate(survival["status"], survival["risk"], time=survival["time"], **labels)


def test_grades_are_in_the_order_of_their_numbers(rng):
    truth = rng.integers(1, 13, 300)
    called = np.clip(truth + rng.integers(-2, 3, 300), 1, 12)
    expected = metrics.cohen_kappa_score(truth, called, weights="quadratic")
    for kind in (object, str, float):
        kappa = estimate(truth.astype(kind), called.astype(kind), "quadratic_kappa")
        assert kappa.value == pytest.approx(expected)
    words = [f"{letter} grade" for letter in "lkjihgfedcba"]
    ordered = pd.Categorical.from_codes(truth - 1, words, ordered=True)
    kappa = estimate(ordered, np.array(words)[called - 1], "quadratic_kappa")
    assert kappa.value == pytest.approx(expected)
    scores = np.eye(12)[called - 1]
    assert estimate(truth.astype(object), scores, "accuracy").value == np.mean(truth == called)
    with pytest.raises(InputError, match="either order"):
        estimate(truth.astype(str), scores, "accuracy")


def test_a_function_gets_all_the_classes():
    truth, x, y = (values[:40] for values in STUDIES["probabilities"][:3])

    def log_loss(truth, probabilities):
        return -np.log(probabilities[np.arange(len(truth)), truth]).mean()

    theirs, ours = estimate(truth, x, metrics.log_loss), estimate(truth, x, "log_loss")
    assert [theirs.value, theirs.se] == close(
        [metrics.log_loss(truth, x), ours.se * np.sqrt(40 / 39)]
    )
    report = compare({"truth": truth, "prob_x": x, "prob_y": y}, measure=log_loss, bootstrap=20)
    assert report.tables["estimates"]["estimate"][0] == pytest.approx(theirs.value)
    assert "log_loss" in report.render()


@pytest.mark.parametrize("name", ["logits", "one-hot", "findings"])
def test_arrays_keep_their_names(name):
    truth, x, y = STUDIES[name][:3]
    report = compare({"truth": truth, "resnet50": x, "ViT_b16": y})
    assert list(report.tables["estimates"]["condition"].unique()) == ["resnet50", "ViT_b16"]


def test_two_columns_serve_the_measures_of_classes():
    truth, probabilities, _ = STUDIES["two probabilities"][:3]
    for scores in (probabilities, np.log(probabilities)):
        accuracy = metrics.accuracy_score(truth, probabilities.argmax(axis=1))
        assert estimate(truth, scores, "accuracy").value == pytest.approx(accuracy)
        loss = metrics.log_loss(truth, probabilities)
        assert estimate(truth, scores, "log_loss").value == pytest.approx(loss)


def test_predicted_labels_count_against_the_positive_one():
    truth, called, _ = STUDIES["labels"][:3]
    words = np.array(["ash", "elm", "fir", "oak"])
    expected = metrics.recall_score(truth == 1, called == 1)
    assert estimate(truth, called, "sensitivity", positive=1).value == pytest.approx(expected)
    result = estimate(words[truth], words[called], "sensitivity", positive="elm")
    assert result.value == pytest.approx(expected)


@pytest.mark.parametrize(
    "keywords",
    [
        {"positive": 7},
        {"censored": 0},
        {"horizon": 1},
        {"censoring": "marginal"},
        {"average": "micro"},
        {"measure": "auc", "confidence": "margin"},
        {"measure": "mcc", "model": "proper", "threshold": 0.5},
        {"measure": "brier", "threshold": 0.5},
    ],
)
def test_a_keyword_that_would_do_nothing_is_refused(keywords, pair):
    with pytest.raises(InputError, match="|".join(keywords)):
        estimate(*pair[:2], **keywords)


def test_the_higher_of_two_ordered_categories_is_positive(pair):
    truth, x, _ = pair
    ordered = pd.Categorical.from_codes(truth * 1, ["low", "high"], ordered=True)
    assert estimate(ordered, x).value == estimate(truth, x).value


def test_a_batch_without_an_event_has_a_reason():
    assert estimate([0, 0, 0], [1, 2, 3], time=[4, 5, 6], horizon=4.5).status == "one_class"


def test_ratings_beside_several_classes_are_no_predicted_classes():
    with pytest.raises(InputError, match="Name the positive label"):
        estimate([0, 1, 2, 2], [1, 2, 4, 5])


def test_the_functions_on_arrays_need_no_pandas():
    call = "rocstrata.compare_scores([0, 1, 1], [1, 2, 3], [2, 1, 3], time=[3, 2, 1])"
    program = f"import sys, rocstrata; {call}; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
