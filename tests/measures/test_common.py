"""What must hold for every measure in the registry."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import rocstrata
from rocstrata import compare_scores, estimate
from rocstrata.inference.formula import from_formula
from rocstrata.inference.rules import Rule
from rocstrata.inference.scales import IDENTITY
from rocstrata.measures.measure import Measure
from rocstrata.measures.registry import MEASURES

CUT = 0.45
AT = {"partial_auc@": "0.3", "sensitivity@": "0.8", "specificity@": "0.8"}
# What each measure becomes when the classes swap, and the scores turn round with them.
MIRRORS = {
    "auc": "auc",
    "sensitivity@0.8": "specificity@0.8",
    "sensitivity": "specificity",
    "ppv": "npv",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "brier": "brier",
}


def variants(needing=None):
    return [
        pytest.param(
            measure.name + AT.get(measure.name, ""), options, id=f"{measure.name}{model or ''}"
        )
        for measure in MEASURES.values()
        if (needing is None or needing in measure.needs) and not measure.needs_layout
        for model in (("binormal", "proper", "empirical") if "model" in measure.needs else [None])
        for options in [
            {"model": model, "threshold": CUT if "threshold" in measure.needs else None}
        ]
    ]


every_measure = pytest.mark.parametrize(("name", "options"), variants())


@pytest.fixture
def scores(pair):
    truth, x, y = pair
    return truth, expit(x - 1).round(2), expit(y - 0.6)


def summary(result):
    return [result.value, result.se, *result.confidence_interval()]


def verdict(result):
    return [result.difference, result.se, result.pvalue, *result.confidence_interval()]


@every_measure
def test_row_order_changes_nothing(name, options, scores, rng):
    order = rng.permutation(160)
    plain, moved = (estimate(*np.array(scores)[:2, o], name, **options) for o in (..., order))
    assert summary(moved) == pytest.approx(summary(plain))
    assert moved.influence == pytest.approx(plain.influence[order], abs=1e-9)


@pytest.mark.parametrize(("name", "options"), variants("ranks"))
def test_an_increasing_transform_changes_nothing(name, options, scores):
    truth, x, y = scores
    plain, moved = (compare_scores(truth, s, y, name, **options) for s in (x, np.exp(9 * x)))
    assert verdict(moved) == pytest.approx(verdict(plain))


@every_measure
def test_swapped_conditions_change_the_sign(name, options, scores):
    truth, x, y = scores
    x[:30], y[30:50] = np.nan, np.nan
    plain, swapped = (compare_scores(truth, *both, name, **options) for both in ((x, y), (y, x)))
    gap, se, p, low, high = verdict(plain)
    assert verdict(swapped) == pytest.approx([-gap, se, p, -high, -low], rel=1e-5)


@every_measure
def test_a_score_does_not_differ_from_itself(name, options, scores):
    result = compare_scores(*scores[:2], scores[1], name, **options)
    assert (result.difference, result.pvalue) == (0, 1)


@pytest.mark.parametrize(("name", "options"), [v for v in variants() if v.values[0] in MIRRORS])
def test_swapped_classes_give_the_mirrored_measure(name, options, scores):
    truth, _, y = scores
    turned = options | {"threshold": options["threshold"] and 1 - CUT}
    mirror, plain = (
        estimate(1 - truth, 1 - y, MIRRORS[name], **turned),
        estimate(truth, y, name, **options),
    )
    assert summary(mirror) == pytest.approx(summary(plain), rel=1e-4)


@every_measure
def test_influence_agrees_with_the_jackknife(name, options, rng):
    """Deleting every tenth case moves the value by their summed influence, or nearly."""
    truth = np.tile([0, 1], 3000)
    score = expit(np.round(rng.normal(size=6000) * (1 + truth / 3) + 1.4 * truth - 0.7, 1))
    whole, part = estimate(truth, score, name, **options), rng.permutation(6000) % 20
    changes = [
        whole.value - estimate(truth[part != k], score[part != k], name, **options).value
        for k in range(20)
    ]
    assert np.linalg.norm(changes - np.bincount(part, whole.influence) / 0.95) < 0.15 * whole.se


@every_measure
@pytest.mark.parametrize("clustered", [False, True])
def test_a_count_gives_what_repeated_rows_give(name, options, clustered, scores, rng):
    count, cluster = rng.integers(0, 4, 160), np.arange(160) // 3
    rows, y = np.repeat(np.arange(160), count), scores[2]
    y[:25] = np.nan
    counted = compare_scores(
        *scores, name, **options, count=count, cluster=cluster if clustered else None
    )
    repeated = compare_scores(
        *np.array(scores)[:, rows], name, **options, cluster=cluster[rows] if clustered else None
    )
    assert verdict(counted) == pytest.approx(verdict(repeated), rel=1e-6)
    assert counted.n_shared == repeated.n_shared


@every_measure
def test_weights_have_the_value_of_counts_on_any_scale(name, options, scores, rng):
    weight = rng.integers(1, 4, 160)
    small, large = (estimate(*scores[:2], name, **options, weight=weight * k) for k in (1e-3, 50))
    counted = estimate(*scores[:2], name, **options, count=weight)
    assert summary(small) == pytest.approx(summary(large), rel=1e-6)
    assert small.value == pytest.approx(counted.value, rel=1e-5)
    assert small.se > counted.se


@every_measure
@pytest.mark.parametrize(
    "rows",
    [
        ([], []),
        ([1, 1], [0.2, 0.9]),
        ([0, 0, 1], [0.1, 0.6, 0.5]),
        ([0, 0, 1, 1], [0, 0.1, 0.9, 1]),
        ([0, 0, 1, 1], [0.5] * 4),
    ],
)
def test_awkward_samples_give_a_value_or_a_reason(name, options, rows):
    result = estimate(*rows, name, **options)
    low, high = result.confidence_interval()
    assert result.reason or np.isfinite(result.value)
    assert np.isnan(low) or low - 1e-12 <= result.value <= high + 1e-12
    assert compare_scores(*rows, rows[1][::-1], name, **options).status


@pytest.mark.parametrize(("name", "options"), [v for v in variants() if "proper" not in v.id])
def test_every_design_takes_it(name, options, scores):
    table = pd.DataFrame(dict(zip(("truth", "a", "b"), scores, strict=True)))
    table = table.assign(
        b=table["b"].mask(table.index < 40), site=table.index // 2 % 2, patient=table.index // 4
    )
    report = rocstrata.compare(
        table, measure=name, **options, by="site", margin=0.1, bootstrap=20, pairing="joint"
    )
    direct = estimate(table["truth"], table["a"], name, **options, cluster=table["patient"])
    row = report.tables["estimates"].query("condition == 'a' and group == 'all'").iloc[0]
    assert row[["estimate", "se", "ci_low", "ci_high"]].tolist() == pytest.approx(summary(direct))
    assert report.tables["comparisons"]["pvalue"].notna().all()
    assert report.render()


def mean_positive_score(sample, measure):
    tally = sample.tally(sample.value_starts)
    score = sample.score[tally.starts]

    def formula(table):
        mean = table[1] @ score / table[1].sum()
        return mean, np.array([0 * score, (score - mean) / table[1].sum()])

    return from_formula(sample, tally, formula, Rule(IDENTITY, by_class=True))


def test_a_new_measure_needs_one_function_and_one_line(monkeypatch, rng):
    from scipy import stats

    monkeypatch.setitem(MEASURES, "toy", Measure("toy", "mean positive score", mean_positive_score))
    truth, (a, b) = np.tile([0, 1], 400), rng.normal(size=(2, 800))
    table = pd.DataFrame({"truth": truth, "a": a, "b": a + b, "site": np.arange(800) // 400})
    copies = pd.concat([table.assign(patient=table.index)] * 3)
    tables = rocstrata.compare(copies, measure="toy", by="site").tables
    expected = table[truth == 1].groupby("site")["a"].agg(["mean", "sem"]).to_numpy()
    assert tables["estimates"][["estimate", "se"]][:2].to_numpy() == pytest.approx(expected)
    paired = stats.ttest_rel(a[truth == 1], (a + b)[truth == 1])
    assert tables["comparisons"]["statistic"][0] == pytest.approx(paired.statistic)
